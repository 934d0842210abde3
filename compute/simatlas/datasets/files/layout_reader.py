"""The interface of readers that reshape a file to a table with one row per item or answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from simatlas.datasets.files.layout import Layout
from simatlas.datasets.files.table import Table


@dataclass(frozen=True)
class LayoutReader:
    """Each function returns None unless `Layout.layout` names this reader, or is unset and the data has its shape."""

    read_file: Callable[[Path, Layout], Table | None]
    """Called for each file of a dataset, before the files are concatenated."""
    reshape_frame: Callable[[Table, Layout], Table | None]
    """Called with the table of a DataFrame."""
