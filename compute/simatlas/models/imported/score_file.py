"""A file of per-item scores: `scores:FILE`. Rows are matched to items by their words, never by their order."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch, Stimulus
from simatlas.core.normalization import canonicalize_word, match_words
from simatlas.core.protocols import ItemScores
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import Task
from simatlas.datasets.files import names
from simatlas.datasets.files.context_items import has_context_columns, read_stimuli
from simatlas.datasets.files.layout import ColumnName, Direction, TableLayout
from simatlas.datasets.files.punctuation import remove_punctuation
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.table import Column, Table, format_columns, select_by_header
from simatlas.datasets.files.table_reader import read_table
from simatlas.datasets.files.words import read_words
from simatlas.models.file_model_entry import FileModelEntry
from simatlas.resources.cache import CacheEntry, load_or_compute_entry

_NO_SCORE = "no score in the file"


class ScoreFile(FileModelEntry, TableLayout):
    """A table with the words or contexts of each item, its score, and optionally its layer and item number."""

    method_version: ClassVar[int] = 2
    score: ColumnName | None = None
    layer: ColumnName | None = None

    def can_score(self, dataset: str, task: Task, language: str) -> bool:
        if not super().can_score(dataset, task, language):
            return False
        runtime = Runtime()

        def read_shape() -> CacheEntry:
            scorer = self.load_scorer(runtime)
            return {"words": scorer.words.shape[1], "has_contexts": scorer.has_contexts}

        shape = load_or_compute_entry("score-files", self.get_fingerprint(runtime), read_shape)
        word_count = 2 if task.has_word_pair_options else task.stimulus_count
        return shape["words"] == word_count and (task.has_contexts or not shape["has_contexts"])

    def load_scorer(self, runtime: Runtime) -> "_ScoreTable":
        path = self.fetch_file()
        try:
            return self._read_scores(path)
        except InputError as error:
            note = " For scores, which are matched to items by their words, such options are settings in a study file."
            raise InputError(f"{error}{note * ('--' in str(error))}") from error

    def _read_scores(self, path: Path) -> "_ScoreTable":
        roles = Roles(
            read_table(path, self), self.model_dump(include={"words", "contexts", "score", "layer"}), self.split
        )
        table, has_contexts = roles.table, has_context_columns(roles)
        words = read_stimuli(roles, "und")[0].map(_format_occurrence) if has_contexts else _read_item_words(roles)
        layer = roles.assign_column("layer", roles.find_by_role("layer"))
        item = select_by_header(table.columns, "item")
        scores = table.parse_numbers(_find_score_column(roles, self.direction))
        rows = pd.DataFrame(
            {
                "score": 0 - scores if self.direction == "distance" else scores,
                "layer": _parse_layers(table, layer) if layer else 0,
                "item": table.parse_numbers(item[0]) if item and item[0].is_numeric else np.nan,
            }
        )
        return _ScoreTable(table, words, rows, layer is not None, has_contexts)


def _read_item_words(roles: Roles) -> pd.DataFrame:
    columns = roles.resolve_word_columns()
    if len(columns) == 3:
        columns = columns + roles.find_option_columns()
    if len(columns) not in {2, 4}:
        raise roles.table.create_input_error("scores need two words or four, and for analogies one row per option.")
    return read_words(roles.table, columns, "und")[0]


def _format_occurrence(stimulus: Stimulus) -> str:
    return f"{stimulus.context}\t{stimulus.span}"


def _find_score_column(roles: Roles, direction: Direction | None) -> Column:
    table = roles.table
    matches = roles.assigned.get("score") or select_by_header(table.columns, "score") or roles.find_numeric_columns()
    if len(matches) != 1:
        problem = f"{format_columns(matches)} could each be the score" if matches else "no column holds scores"
        column = (matches[0].header or matches[0].number) if matches else "COLUMN"
        raise table.create_input_error(f'{problem}. Name it after the file, as in "scores:{table.name}#{column}".')
    if direction is None and "score" not in roles.explicit and names.is_distance(matches[0].header):
        raise table.create_input_error(
            f"{matches[0]} seems to be higher for less similar items, but a score is higher for more similar. "
            'In a study file, set direction = "distance" or direction = "similarity" for this model.'
        )
    return matches[0]


def _parse_layers(table: Table, column: Column) -> pd.Series:
    layers = table.parse_numbers(column)
    if set(layers) != set(range(layers.nunique())):
        raise table.create_input_error(f"the layers in {column} must be numbered from 0, without gaps or empty cells.")
    return layers.astype(int)


@dataclass(frozen=True)
class _ScoreTable:
    table: Table
    words: pd.DataFrame
    rows: pd.DataFrame
    """The columns score, layer and item, indexed by line like `words`."""
    has_layers: bool
    has_contexts: bool
    """Whether `words` holds the results of `_format_occurrence`."""
    scores_whole_items = True

    def score_items(self, items: ItemBatch) -> ItemScores:
        language = items.language
        words = self.words
        if not self.has_contexts:  # as the dataset's reader did, unless the dataset has the punctuated word
            words = remove_punctuation(words)[0].mask(words.isin({one.text for one in items.stimuli}), words)
        keys = _build_keys(words.to_numpy(), language)
        distinct_keys = list(dict.fromkeys(keys))
        texts = items.get_texts()
        if self.has_contexts:
            texts = np.array(list(map(_format_occurrence, items.stimuli)), object)[items.stimulus_indices]
        if items.task.has_word_pair_options:  # the file may have an option's pair in either order
            orders = (
                match_words(_build_keys(texts[:, pair], language), distinct_keys, language) for pair in ([0, 1], [1, 0])
            )
            indices = [backward if forward is None else forward for forward, backward in zip(*orders, strict=True)]
        else:
            indices = match_words(_build_keys(texts, language), distinct_keys, language)
        requested = pd.DataFrame(
            {"key": [None if index is None else distinct_keys[index] for index in indices]}, dtype=object
        )
        requested = requested.assign(row=range(len(items)), requested_item=items.item_numbers)
        matches = requested.merge(self.rows.assign(key=np.array(keys, object), line=self.rows.index), on="key")
        # If the same words have several scores, prefer the row with the item's number.
        has_item_number = (matches["item"] == matches["requested_item"]) & (not items.task.has_word_pair_options)
        matches = matches[has_item_number | ~has_item_number.groupby(matches["row"]).transform("any")].drop_duplicates(
            ["row", "layer", "score"]
        )
        if (conflicts := matches[matches.duplicated(["row", "layer"])]).size:
            raise self.table.create_input_error(
                "these words already have another score. Remove one, or add a column `item` with each item's number.",
                conflicts["line"].iloc[0],
            )
        values = np.full((len(items), self.rows["layer"].max() + 1), np.nan)
        values[matches["row"], matches["layer"]] = matches["score"]
        missing = [None if count else _NO_SCORE for count in np.isfinite(values).sum(axis=1)]
        return ItemScores(values if self.has_layers else values[:, 0], missing, non_finite_reason=_NO_SCORE)


def _build_keys(words: np.ndarray, language: str) -> list[str]:
    return [canonicalize_word("\t".join(row), language) for row in words]
