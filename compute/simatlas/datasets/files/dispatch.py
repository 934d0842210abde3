"""The lists of readers. In each list, the first reader that applies is used."""

from simatlas.datasets.files.analogy_items import ANALOGY_READER
from simatlas.datasets.files.context_items import CONTEXT_READER
from simatlas.datasets.files.item_reader import ItemReader
from simatlas.datasets.files.layout_reader import LayoutReader
from simatlas.datasets.files.matrices import MATRIX_READER
from simatlas.datasets.files.rated_items import RATED_READER
from simatlas.datasets.files.survey import SURVEY_READER
from simatlas.datasets.files.triplet_items import TRIPLET_READER
from simatlas.datasets.files.unrated_items import UNRATED_READER, WORD_LIST_READER

LAYOUT_READERS: list[LayoutReader] = [
    WORD_LIST_READER,
    MATRIX_READER,
    SURVEY_READER,
]
"""If none applies, the file already has one row per item or answer."""
ITEM_READERS: list[ItemReader] = [
    UNRATED_READER,
    TRIPLET_READER,
    CONTEXT_READER,
    ANALOGY_READER,
    RATED_READER,
]
