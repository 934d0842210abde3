"""The reader of Dutch SimLex-999."""

import pandas as pd

from simatlas.core.tasks import WORD_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.rated_dataset import create_rated_dataset
from simatlas.resources.sources import fetch_source

SIMLEX_ITEM_BY_ROW = {
    5: 20, 15: 5, 20: 15, 19: 43, 43: 110, 110: 19, 34: 35, 35: 34, 179: 699, 699: 179, 185: 466, 466: 689, 689: 185,
    324: 676, 475: 324, 676: 475, 353: 712, 712: 353, 778: 857, 843: 778, 857: 975, 975: 843, 831: 834, 834: 831,
}  # fmt: skip
"""The file's rows (from 1) that translate another row of SimLex-999. Each is exchanged with a pair that has the same
first English word. The list is model-labelled, from a comparison of the words of all 999 rows."""


class DutchSimLex(DatasetEntry):
    def load_dataset(self) -> Dataset:
        table = pd.read_csv(fetch_source("dutch-simlex/nl-simlex-999.txt"), sep="\t", keep_default_na=False)
        table = frames.number_items(table).rename(index=SIMLEX_ITEM_BY_ROW).sort_index()
        return create_rated_dataset(
            self,
            WORD_TASK,
            frames.build_rated_items(table[["word1", "word2"]].apply(lambda words: words.str.strip()), table["POS"]),
            table["SimLex999"],
            "Dutch speakers, who rated the Dutch words",
            groupings={"pos": table["POS"]},
        )
