"""The interface between a table and the reader of one task's items."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files.layout import Layout, Scale
from simatlas.datasets.files.roles import Roles


class TableEntry(DatasetEntry, Layout):
    """A dataset's name, language and reading options."""

    scale: Scale | None = None  # redeclared, because the field of `DatasetEntry` would hide that of `Layout`
    rater_group: str | None = None
    """The name of its raters, where the language code would not distinguish them from those of an aligned dataset."""


@dataclass(frozen=True)
class ParsedItems:
    dataset: Dataset
    """Without its groupings and its reading report."""
    item_ids: pd.Series
    """The item of each line."""
    pos_tags: pd.Series | None
    """The part of speech of each line."""
    item_description: str
    """The plural noun for the items in the reading report, such as `word pairs`."""
    summary: str
    notes: list[str]


@dataclass(frozen=True)
class ItemReader:
    """Reads items from `Roles.table`, whose files are already concatenated and whose rows are already filtered."""

    is_selected: Callable[[Roles, TableEntry], bool]
    read_items: Callable[[Roles, TableEntry], ParsedItems]
