"""Loading of one dataset, for inspection or to give it reading options of its own."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simatlas.api.errors import name_keyword_arguments
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.datasets.files.keyword_arguments import format_keyword_arguments
from simatlas.datasets.frame_dataset import create_frame_entry
from simatlas.studies.study import load_study


@dataclass(frozen=True, repr=False, eq=False)
class LoadedDataset:
    """A parsed dataset. `evaluate_models` and `run_study` accept it as a dataset."""

    entry: DatasetEntry
    _dataset: Dataset

    @property
    def name(self) -> str:
        """The name under which its results are stored, unless a mapping of datasets gives another."""
        return self.entry.name

    @property
    def task(self) -> str:
        """The name of its task."""
        return self._dataset.task.name

    @property
    def language(self) -> str:
        """The language code of its stimuli."""
        return self._dataset.language

    def get_items(self) -> pd.DataFrame:
        """Return one row per item with its mean `rating`, or per option with `correct` or `n_choices`."""
        items, ratings = self._dataset.items.dropna(axis="columns", how="all"), self._dataset.ratings
        headline_ratings = ratings.loc[ratings["raters"] == self._dataset.raters, ["item", "rating"]]
        if len(counts := self._dataset.choice_counts):
            items = items.merge(counts[["item", "option", "n_choices"]], on=["item", "option"])
        return items.copy() if headline_ratings.empty else items.merge(headline_ratings, on="item", how="left")

    def __repr__(self) -> str:
        item_count = self._dataset.items["item"].nunique()
        title = f"Dataset {self.name}: {item_count:,} items, task {self.task}, language {self.language}"
        return "\n".join(
            filter(
                None,
                [title, format_keyword_arguments(self._dataset.reading_report), *self._dataset.missing_source_warnings],
            )
        )


@name_keyword_arguments()
def load_dataset(
    source: str | os.PathLike[str] | pd.DataFrame, *, name: str | None = None, **reading_options: Any
) -> LoadedDataset:
    """Parse a dataset without scoring it.

    Args:
        source: A catalogue name, the path of a file, or a DataFrame.
        name: The dataset's name. It defaults to the catalogue name, the file's stem, or `ratings` for a DataFrame.
        **reading_options: The reading options of `simatlas compute`, such as `language` or `rating`.

    Returns:
        The dataset. Its `repr` reports how the columns were interpreted.

    Raises:
        InputError: `source` cannot be parsed, or a reading option is unknown or has no effect.
        UnavailableError: A catalogue dataset cannot be downloaded.
    """
    reading_options = normalize_reading_options(reading_options)
    if isinstance(source, pd.DataFrame):
        entry = create_frame_entry(name or "ratings", source, **reading_options)
    else:
        spec = os.fspath(source)
        # Selecting one control avoids importing the family of each model in the study.
        study = load_study("default", {name: spec} if name else [spec], ["control-length"], reading_options)
        [entry] = study.datasets
    return LoadedDataset(entry, entry.load_dataset())


def normalize_reading_options(reading_options: dict[str, Any]) -> dict[str, Any]:
    """Return `reading_options` without the values that are None, and with `language` in lowercase."""
    options = {name: value for name, value in reading_options.items() if value is not None}
    if isinstance(options.get("language"), str):
        options["language"] = options["language"].lower()
    return options
