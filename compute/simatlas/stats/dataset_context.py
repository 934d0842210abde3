"""The inputs that the statistics steps of one dataset share, and the staleness check of a step."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simatlas.core.tasks import Task, get_task
from simatlas.datasets.analysis import Analysis
from simatlas.resources.cache import compute_cache_key
from simatlas.stats.held_out import HeldOutModel, select_layers
from simatlas.stats.judgments import Judgments
from simatlas.stats.rater_panel import RaterPanel
from simatlas.stats.stored_inputs import read_judgments, read_panels, read_scores
from simatlas_db import writing
from simatlas_db.writing import Connection

Tables = dict[str, pd.DataFrame]
"""Rows by table name."""
_BATCH_ROW_COUNT = 200_000


@dataclass
class DatasetContext:
    """One stored dataset. Judgments and scores are read on first use, so an up-to-date step reads none.

    Attributes:
        connection: A writable connection, inside a transaction.
        row: The dataset's row of `datasets`.
        translations: The rows of the other datasets with the same `alignment`.
        models: The rows of `units` joined with `models`, indexed by model name. `key` is the unit's cache key.
        step_keys: The stored digest of each step's inputs, by dataset, model and step name.
    """

    connection: Connection
    row: pd.Series
    translations: pd.DataFrame
    models: pd.DataFrame
    step_keys: Mapping[tuple[Any, ...], str]
    _held_out_models: dict[str, HeldOutModel] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.row["dataset"]

    @property
    def task(self) -> Task:
        return get_task(self.row["task"])

    @property
    def has_judgments(self) -> bool:
        """False for a dataset that was read with `unrated`."""
        query = "SELECT 1 FROM rater_groups WHERE dataset = ?"
        return self.task.has_options or bool(self.connection.execute(query, [self.name]).fetchall())

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis.model_validate_json(self.row["analysis"])

    @cached_property
    def unit_keys(self) -> dict[str, str]:
        """By model name, a key that changes whenever the model's scores on this dataset do."""
        return dict(zip(self.models.index, self.models["key"], strict=True))

    @cached_property
    def translation_keys(self) -> list[str]:
        return self.translations["key"].tolist()

    @cached_property
    def control_names(self) -> list[str]:
        return self.models.index[self.models["kind"] == "control"].tolist()

    @cached_property
    def judgments(self) -> Judgments:
        return read_judgments(self.connection, self.name)

    @cached_property
    def other_raters(self) -> tuple[pd.DataFrame, dict[str, str]]:
        """The ratings (items × groups) and languages of the non-headline groups and of the translations' groups."""
        ratings = self.judgments.ratings.copy()
        languages = dict(self.read_rows("rater_groups")[["raters", "language"]].to_numpy())
        for other in self.translations.itertuples():
            if other.raters not in ratings:
                translation = read_judgments(self.connection, other.dataset)
                ratings[other.raters] = translation.ratings[other.raters][translation.headline]
                languages[other.raters] = other.language
        return ratings.drop(columns=self.judgments.raters), languages

    @cached_property
    def other_panels(self) -> dict[str, RaterPanel]:
        """The single answers of each group of `other_raters` that has them, here or in the translation."""
        ratings, panels = self.other_raters[0], dict(self.judgments.panels)
        for other in self.translations.itertuples():
            if other.raters in ratings and other.raters not in panels:
                panels |= read_panels(self.connection, other.dataset, ratings[[other.raters]], self.judgments.seed)
        return {name: panel for name, panel in panels.items() if name in ratings}

    def run_step(self, step: str, inputs: Any, compute_tables: Callable[[], Tables]) -> None:
        """Replace the dataset's rows of one step, unless the digest of its inputs equals the stored one.

        Args:
            step: A name that is unique among the steps.
            inputs: JSON values that identify everything that the step reads, apart from the dataset and its settings.
            compute_tables: Returns the new rows, without the `dataset` column.
        """
        key = compute_cache_key(self.row["key"], inputs)
        if self.step_keys.get((self.name, None, step)) != key:
            writing.replace_rows(self.connection, compute_tables(), dataset=self.name)
            writing.delete_rows(self.connection, "steps", dataset=self.name, model=None, step=step)
            self.connection.execute("INSERT INTO steps VALUES (?, NULL, ?, ?)", [self.name, step, key])

    def run_model_step(
        self, step: str, compute_tables: Callable[[str], Tables], inputs: Any = None, skip_controls: bool = False
    ) -> None:
        """Replace each model's rows of one step, unless its scores and `inputs` are unchanged.

        It is `run_step` for rows with a `model` column. `compute_tables` takes a model's name, and omits that column.
        """
        keys = {
            model: compute_cache_key(self.row["key"], unit_key, inputs)
            for model, unit_key in self.unit_keys.items()
            if not (skip_controls and model in self.control_names)
        }
        stale_models = [model for model, key in keys.items() if self.step_keys.get((self.name, model, step)) != key]
        batch: dict[str, Tables] = {}
        for model in stale_models:
            batch[model] = compute_tables(model)
            row_count = sum(len(rows) for tables in batch.values() for rows in tables.values())
            if row_count >= _BATCH_ROW_COUNT or model == stale_models[-1]:
                self._replace_model_rows(step, batch, keys)
                batch = {}

    def _replace_model_rows(self, step: str, batch: Mapping[str, Tables], keys: Mapping[str, str]) -> None:
        """Write each table once for all models of `batch`, because a statement costs as much as a small statistic."""
        scope, models = "dataset = ? AND model IN (SELECT unnest(?))", list(batch)
        for table in batch[models[0]]:
            self.connection.execute(f"DELETE FROM {table} WHERE {scope}", [self.name, models])
            if parts := {model: tables[table] for model, tables in batch.items() if len(tables[table])}:
                rows = pd.concat(parts, names=["model"]).reset_index("model")
                writing.insert_rows(self.connection, table, rows, dataset=self.name)
        self.connection.execute(f"DELETE FROM steps WHERE {scope} AND step = ?", [self.name, models, step])
        parameters = [self.name, models, step, [keys[model] for model in models]]
        self.connection.execute("INSERT INTO steps SELECT ?, unnest(?), ?, unnest(?)", parameters)

    def read_rows(self, table: str) -> pd.DataFrame:
        """Return the dataset's rows of `table`, sorted, without the `dataset` column."""
        query = f"SELECT * EXCLUDE dataset FROM {table} WHERE dataset = ? ORDER BY ALL"
        return self.connection.execute(query, [self.name]).df()

    def read_scores(self, model: str) -> pd.DataFrame:
        """Return the scores of `model` as items × layers."""
        return read_scores(self.connection, self.name, model, self.judgments)

    def load_model(self, model: str, scores: pd.DataFrame | None = None) -> HeldOutModel:
        """Return `model` with its layers selected. Pass the result of `read_scores` to avoid a second read.

        The selection is seeded, so repeating it reproduces the one behind the stored standings.
        """
        if model not in self._held_out_models:
            scores = self.read_scores(model) if scores is None else scores
            self._held_out_models[model] = select_layers(scores, self.judgments)
        return self._held_out_models[model]

    def load_held_out_scores(self, model: str) -> np.ndarray:
        """Return the value in `held_out_scores` of each item, which is NaN if `model` does not score it."""
        return self.load_model(model).tabulate_scores()["value"].reindex(self.judgments.items).to_numpy(float)

    def load_models(self, names: Iterable[str]) -> dict[str, HeldOutModel]:
        """Return `load_model` of each of `names`."""
        return {name: self.load_model(name) for name in names}


def read_dataset_contexts(connection: Connection) -> Iterator[DatasetContext]:
    """Yield the context of each stored dataset, in order of name."""
    datasets = connection.execute("FROM datasets ORDER BY dataset").df()
    query = "SELECT * EXCLUDE key, units.key FROM units JOIN models USING (model) ORDER BY model"
    units = connection.execute(query).df()
    step_rows = connection.execute("SELECT dataset, model, step, key FROM steps").fetchall()
    step_keys = {tuple(step_row[:3]): step_row[3] for step_row in step_rows}
    for _, row in datasets.iterrows():
        translations = datasets[(datasets["alignment"] == row["alignment"]) & (datasets["dataset"] != row["dataset"])]
        models = units[units["dataset"] == row["dataset"]].set_index("model")
        yield DatasetContext(connection, row, translations, models, step_keys)
