"""A user's covariates: numeric columns of the dataset, and tables of word norms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS
from simatlas.core.normalization import canonicalize_word
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files.layout import TableLayout
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.table_reader import read_table

_COLUMNS = ["item", "covariate", "value"]


def read_covariate_columns(roles: Roles, item_ids: pd.Series) -> pd.DataFrame:
    """Return the rows of `item_covariates` for `--covariate`: each column's mean over the lines of an item."""
    means = {
        column.header or f"column {column.number}": roles.table.parse_numbers(column).groupby(item_ids).mean()
        for column in roles.assigned.get("covariate", [])
    }
    if len(means) < len(roles.assigned.get("covariate", [])):
        raise roles.table.create_input_error("--covariate: two of the columns have the same header. Rename one.")
    return _stack_covariates(pd.DataFrame(means))


def average_word_values(items: pd.DataFrame, get_values: Callable[[list[str]], pd.DataFrame]) -> pd.DataFrame:
    """Return item, covariate and value: the mean over an item's distinct words, if all of them have a value.

    `get_values` maps the distinct words of `items` to a table of words × covariates.
    """
    words = items.set_index("item").reindex(columns=WORD_COLUMNS).melt(value_name="word", ignore_index=False)
    words = words["word"].dropna().reset_index().drop_duplicates()
    word_indices, distinct_words = pd.factorize(words["word"])
    values = get_values(list(distinct_words)).iloc[word_indices].set_axis(words["item"])
    return _stack_covariates(values.groupby(level="item").mean(skipna=False))


def add_word_norms(dataset: Dataset, paths: Sequence[Path]) -> Dataset:
    """Return `dataset` with one more covariate for each numeric column of the tables at `paths`.

    Raises:
        InputError: A table is invalid, covers no item, or repeats the name of a covariate.
    """
    for path in paths:
        rows = _read_norms(path, dataset)
        if rows.empty:
            raise InputError(f"{path} has values for all the words of no item of {dataset.name}.")
        if repeated := sorted(set(rows["covariate"]) & set(dataset.item_covariates["covariate"])):
            raise InputError(f"{path}: {dataset.name} already has a covariate {repeated[0]!r}. Rename the column.")
        dataset = replace(dataset, item_covariates=pd.concat([dataset.item_covariates, rows], ignore_index=True))
    return dataset


def _read_norms(path: Path, dataset: Dataset) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"norms: {path} is not a file.")
    table = read_table(path, TableLayout(header=True))
    word_column = next((column for column in table.columns if not column.is_numeric and column.cells.any()), None)
    columns = {column.header: column for column in table.columns if column.is_numeric and column.header}
    if word_column is None or not columns:
        raise table.create_input_error("word norms require a header, a column of words and a column of numbers.")

    def normalize_word(word: str) -> str:
        return canonicalize_word(word, dataset.language).casefold()

    norms = pd.DataFrame({name: table.parse_numbers(column) for name, column in columns.items()})
    norms = norms.groupby(word_column.cells.map(normalize_word)).mean()
    return average_word_values(dataset.items, lambda words: norms.reindex([*map(normalize_word, words)]))


def _stack_covariates(values: pd.DataFrame) -> pd.DataFrame:
    """Convert items × covariates to rows, without the missing values."""
    rows = [
        pd.DataFrame({"item": column.index.astype(int), "covariate": name, "value": column.to_numpy(float)})
        for name, column in values.items()
    ]
    return pd.concat(rows, ignore_index=True).dropna() if rows else pd.DataFrame(columns=_COLUMNS)
