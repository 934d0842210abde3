"""A dataset that is given as a DataFrame."""

import hashlib
import json
from typing import Any

import pandas as pd
from pydantic import PrivateAttr

from simatlas.core.errors import InputError
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files.frame_table import FrameTable, convert_frame
from simatlas.datasets.files.layout import COLUMN_OPTIONS
from simatlas.datasets.files.reader import TableDataset

_FILE_OPTIONS = {"path", "reader", "sources", "sheet", "header", "delimiter", "encoding"}


class FrameDataset(TableDataset):
    """An entry that holds a copy of a DataFrame. Create it with `create_frame_entry`."""

    reader: str = "frame"
    _table: FrameTable = PrivateAttr()

    def load_dataset(self) -> Dataset:
        return self._read_dataset(self._reshape_frame(self._table), self.name)

    def get_origin(self) -> str:
        """Return an origin that is independent of the content, so that an edited frame updates the stored dataset."""
        return f"the DataFrame {self.name}"

    def get_source_hashes(self) -> dict[str, str]:
        content = [(column.header, column.cells.tolist()) for column in self._table.columns]
        return {"frame": hashlib.sha256(json.dumps(content).encode()).hexdigest()}


def create_frame_entry(name: str, frame: pd.DataFrame, **reading_options: Any) -> DatasetEntry:
    """Create the entry of a dataset that is in memory.

    Args:
        name: The name of the dataset in the results.
        frame: The judgments, in any shape that a ratings file may have. It is copied, and never modified.
        **reading_options: The keys of a dataset in a study file, such as `language`, `words` or `rating`. A column is
            given by its label or, failing that, by its position from 1.

    Returns:
        An entry whose `load_dataset` assigns the column roles and validates the cells.

    Raises:
        InputError: `frame` is not a DataFrame or is empty, or an option is invalid or applies only to files.
    """
    location = f"dataset {name!r}"
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{location}: expected a pandas DataFrame, got {type(frame).__name__}.")
    options = {option: value for option, value in reading_options.items() if value is not None}
    if file_options := sorted(options.keys() & _FILE_OPTIONS):
        raise InputError(f"{location}: `{file_options[0]}` applies only to files, not to a DataFrame. Remove it.")
    entry = FrameDataset.parse_fields(options | {"name": name}, location)
    selections = filter(None, entry.model_dump(include=COLUMN_OPTIONS).values())
    requested = {label for value in selections for label in ([value] if isinstance(value, str) else value)}
    entry._table = convert_frame(frame, location, entry.decimal, requested)
    return entry
