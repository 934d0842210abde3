"""Persistence of datasets, models and units of work."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.items import ItemBatch
from simatlas.core.tasks import get_task
from simatlas.datasets.analysis import MAXIMAL_ITEM_SET
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.pipeline import sense_verdicts
from simatlas.pipeline.item_validation import exclude_known_errors
from simatlas.pipeline.jobs import DatasetItems, Job
from simatlas.pipeline.migration import update_statistics as update_statistics
from simatlas.pipeline.name_conflicts import (
    check_dataset_conflict,
    check_model_conflict,
    compute_selection_digests,
    create_conflict_error,
)
from simatlas.pipeline.row_judgments import JUDGMENT_TABLES
from simatlas.pipeline.stored_settings import ResolvedSettings, read_excluded_keys
from simatlas.resources.cache import CacheEntry, compute_cache_key
from simatlas_db import writing
from simatlas_db.items import read_items, replace_items
from simatlas_db.writing import Connection

STATISTICS_VERSION = 6
"""Increment it whenever a code change alters a stored statistic."""

Row = dict[str, Any]
_DATASET_TABLES = ("items", "rater_groups", "ratings", "answers", "groupings", "item_sets", "person_accuracy")
_OPTIONAL_TABLES = ("choice_counts", "item_accuracy", "item_covariates")
"""These enter a dataset's content digest only if they have rows, so that format 1's digests stay valid."""
_UNIT_TABLES = ("scores", "details", "relations", "relation_probabilities", "relation_map", "relation_neighbours")
_CREDIT_FIELDS = {"description", "citation", "bibtex", "licence"}


def open_transaction(path: Path) -> AbstractContextManager[Connection]:
    """Yield a writable connection to a temporary copy of `path`. On success, commit and atomically replace `path`.

    A missing file is created, and one of an earlier format is migrated. After changing datasets, scores or verdicts,
    call `update_statistics` before the block ends.

    Raises:
        DatabaseError: `path` is not a results file, or could not be written.
    """
    return writing.open_transaction(path, update_statistics)


def get_rows_by_name(connection: Connection, table: str) -> dict[str, Row]:
    """Return the rows of `table` (`datasets` or `models`), keyed by the name in their first column."""
    result = connection.execute(f"FROM {table}")
    columns = [column[0] for column in result.description]
    return {row[0]: dict(zip(columns, row, strict=True)) for row in result.fetchall()}


@dataclass(frozen=True)
class DatasetRecord:
    """A dataset as it is stored: its `datasets` row and its other tables, with the analysis settings applied."""

    row: Row
    tables: dict[str, pd.DataFrame]
    items: DatasetItems
    settings: ResolvedSettings

    @classmethod
    def from_dataset(cls, entry: DatasetEntry, dataset: Dataset, settings: ResolvedSettings) -> "DatasetRecord":
        items = DatasetItems.from_frame(dataset.name, dataset.task, dataset.language, dataset.items)
        optional_tables = [rows for table in _OPTIONAL_TABLES if len(rows := getattr(dataset, table))]
        content = compute_cache_key([getattr(dataset, table) for table in _DATASET_TABLES] + optional_tables)
        analysis = settings.analysis
        dataset, exclusion = analysis.apply_exclusion(dataset), analysis.exclude
        tables = {table: getattr(dataset, table) for table in (*_DATASET_TABLES, *_OPTIONAL_TABLES)}
        tables["items"] = dataset.items.assign(row_id=range(len(dataset.items)))
        tables["exclusions"] = pd.DataFrame(
            [(exclusion.name, len(set(exclusion.items)), len(set(exclusion.raters)), exclusion.reason)]
            if exclusion
            else [],
            columns=["name", "n_items", "n_raters", "reason"],
        )
        tables["excluded_items"] = pd.DataFrame(settings.excluded_keys.items(), columns=["declared_item", "item_key"])
        provenance = {
            "sources": {} if dataset.missing_source_warnings else entry.get_source_hashes(),
            "content": content,
            "selection": compute_selection_digests(entry),
            "published_ceilings": [ceiling.model_dump() for ceiling in entry.ceilings],
        }
        excluded_items = set(exclusion.items) if exclusion and analysis.item_set != MAXIMAL_ITEM_SET else set()
        row = entry.model_dump(include={*_CREDIT_FIELDS, "question", "alignment"}) | {
            "dataset": dataset.name,
            "title": entry.title or dataset.name,
            "task": dataset.task.name,
            "response_type": dataset.task.response_type.value,
            "operand_size": dataset.task.operand_size,
            "has_contexts": dataset.task.has_contexts,
            "language": dataset.language,
            "n_items": len(set(dataset.items["item"]) - excluded_items),
            "raters": dataset.raters,
            "item_set": analysis.item_set,
            "metric": dataset.task.metric_names[0],
            "within_grouping": dataset.within_grouping,
            "aggregates_only": analysis.aggregates_only,
            "provenance": json.dumps(provenance | ({"scale": entry.scale} if entry.scale else {})),
            "analysis": analysis.model_dump_json(),
            "origin": entry.get_origin(),
            "items_key": items.key,
            "legacy_statistics": None,
            "key": compute_cache_key(
                STATISTICS_VERSION,
                items.key,
                provenance,
                analysis.model_dump(exclude={"aggregates_only"}),
                dataset.within_grouping,
            ),
        }
        row, tables = exclude_known_errors(entry, row, tables)
        return cls(row, tables, items.add_model_inputs(row, tables), settings)

    def differs_from_stored(self, connection: Connection, stored: Row | None) -> bool:
        return self.row != stored or self.settings.excluded_keys != read_excluded_keys(connection, self.row["dataset"])


def build_model_row(job: Job) -> Row:
    """Return the `models` row of the model that `job` runs."""
    labels = {"kind", "published", "trained_on", "caveat", "variant_of", "published_copy_of"}
    fields = job.entry.model_dump(include=_CREDIT_FIELDS | labels)
    provenance = json.dumps(job.entry.remove_unused_settings(job.fingerprint, job.task_languages), sort_keys=True)
    series = job.entry.series
    return fields | {
        "model": job.entry.name,
        "series": series and series.name,
        "axis": series and series.axis,
        "axis_value": series and series.value,
        "provenance": provenance,
        "origin": job.entry.get_origin(),
        "key": job.model_key,
    }


def read_stored_items(connection: Connection, dataset: Row) -> DatasetItems:
    """Return the stored items of the dataset whose `datasets` row is `dataset`."""
    rows = read_items(connection, dataset["dataset"])
    items = DatasetItems.from_frame(dataset["dataset"], get_task(dataset["task"]), dataset["language"], rows)
    tables = {
        table: connection.execute(f"FROM {table} WHERE dataset = ?", [items.dataset]).df() for table in JUDGMENT_TABLES
    }
    return items.add_model_inputs(dataset, tables | {"items": rows})


def store_dataset(connection: Connection, record: DatasetRecord) -> list[str]:
    """Insert or replace a dataset. Unchanged items keep their scores and sense verdicts.

    Returns:
        The models whose results on it were deleted, because they depend on judgments or a question that changed.

    Raises:
        InputError: The name belongs to a different dataset, or a concurrent run changed the dataset's settings.
    """
    name = record.row["dataset"]
    stored = get_rows_by_name(connection, "datasets").get(name)
    check_dataset_conflict(connection, record.row, record.tables, stored)
    if stored and stored["analysis"] not in (record.settings.previous_analysis, record.row["analysis"]):
        raise InputError(f"Another run changed the settings of {name} while this one was reading it. Run again.")
    invalidated_models = _find_invalidated_models(connection, stored, record.items) if stored else []
    for model in invalidated_models:
        _delete_unit(connection, name, model)
    if stored and stored["items_key"] != record.items.key:
        _remap_scores_to_edited_items(connection, record.items)
        sense_verdicts.remap_verdicts(connection, name, record.items.rows)
    row = pd.DataFrame([record.row]).drop(columns="dataset")
    tables = {"datasets": row, **record.tables}
    replace_items(connection, name, tables.pop("items"))
    writing.replace_rows(connection, tables, dataset=name)
    return invalidated_models


def _find_invalidated_models(connection: Connection, stored: Row, new_items: DatasetItems) -> list[str]:
    """Return the models whose stored scores hold for no row of `new_items`.

    The entries of stored models are not available, so a unit's inputs are identified by reproducing its key.
    """
    query = """SELECT model, models.key, units.key, (environment ->> 'prompt') IS NOT NULL
               FROM units JOIN models USING (model) WHERE dataset = ? ORDER BY model"""
    units = connection.execute(query, [stored["dataset"]]).fetchall()
    if not units or not stored["items_key"]:  # a public copy has no keys
        return []
    old_items = read_stored_items(connection, stored)
    is_question_changed = stored["question"] != new_items.batch.question

    def is_invalidated(model_key: str, unit_key: str, has_prompt: bool) -> bool:
        for uses_question, is_fitted in product([False, True], repeat=2):
            inputs = {"uses_question": uses_question, "is_fitted": is_fitted}
            if unit_key == old_items.compute_unit_key(model_key, **inputs):
                if is_fitted:
                    return unit_key != new_items.compute_unit_key(model_key, **inputs)
                return uses_question and is_question_changed
        return has_prompt and is_question_changed  # the scores were carried over an edit of the items

    return [model for model, *unit in units if is_invalidated(*unit)]


def _delete_unit(connection: Connection, dataset: str, model: str) -> None:
    for table in writing.find_tables_with_columns(connection, "dataset", "model"):
        writing.delete_rows(connection, table, dataset=dataset, model=model)
    connection.execute("DELETE FROM model_pairs WHERE dataset = ? AND ? IN (model_a, model_b)", [dataset, model])
    connection.execute("DELETE FROM models WHERE model NOT IN (SELECT model FROM units)")


def set_aggregates_only(connection: Connection, dataset: str) -> None:
    """Withhold the items of the stored `dataset` from every public copy."""
    statement = """UPDATE datasets SET aggregates_only = true,
                   analysis = json_merge_patch(analysis, '{"aggregates_only": true}') WHERE dataset = ?"""
    connection.execute(statement, [dataset])


def _remap_scores_to_edited_items(connection: Connection, items: DatasetItems) -> None:
    """Move the scores of unchanged rows to their new `row_id`, and store NULL scores with a reason for new rows."""
    connection.register("edited", items.rows.reset_index(names="row_id"))
    old_rows = ItemBatch.from_frame(read_items(connection, items.dataset), items.batch.task, items.batch.language)
    connection.register("old_rows", old_rows.to_frame().reset_index(names="row_id").assign(dataset=items.dataset))
    join_condition = " AND ".join(f"old.{c} IS NOT DISTINCT FROM edited.{c}" for c in items.rows.columns.drop("item"))
    statements = f"""
        CREATE OR REPLACE TEMP TABLE moves AS
        SELECT edited.row_id AS target, arg_min(old.row_id, abs(old.row_id - edited.row_id)) AS row_id
        FROM edited LEFT JOIN (FROM old_rows WHERE dataset = $1) old ON {join_condition} GROUP BY ALL;
        CREATE OR REPLACE TEMP TABLE carried_scores AS
        SELECT dataset, model, target AS row_id, layers.layer, score, distance,
               if(moves.row_id IS NULL, 'the item is new since this model was run', missing) AS missing
        FROM moves CROSS JOIN (SELECT DISTINCT dataset, model, layer FROM scores WHERE dataset = $1) layers
        LEFT JOIN (SELECT dataset AS d, model AS m, * EXCLUDE (dataset, model) FROM scores) old
        ON (d, m, old.row_id) = (dataset, model, moves.row_id) AND old.layer IS NOT DISTINCT FROM layers.layer;
        CREATE OR REPLACE TEMP TABLE carried_details AS
        SELECT details.* REPLACE (target AS row_id) FROM details JOIN moves USING (row_id) WHERE dataset = $1;
        UPDATE units SET key = 'carried ' || md5(key) WHERE dataset = $1
    """
    for statement in statements.split(";"):
        connection.execute(statement, [items.dataset])
    for table in ("scores", "details"):
        writing.delete_rows(connection, table, dataset=items.dataset)
        connection.execute(f"INSERT INTO {table} BY NAME FROM carried_{table}")


def store_units(connection: Connection, job: Job, units: Mapping[str, CacheEntry]) -> None:
    """Insert or replace the model of `job` and its `units`, which are keyed by dataset name.

    Raises:
        InputError: The name belongs to a different model, or a concurrent run changed the items of a dataset.
    """
    row, name = build_model_row(job), job.entry.name
    stored, datasets = get_rows_by_name(connection, "models").get(name), get_rows_by_name(connection, "datasets")
    check_model_conflict(row, stored)
    scored_datasets = {
        dataset for (dataset,) in connection.execute("SELECT dataset FROM units WHERE model = ?", [name]).fetchall()
    }
    if stored and stored["key"] != row["key"] and (stale_datasets := scored_datasets - units.keys()):
        raise create_conflict_error(
            "model", name, f"with other settings, and results on {', '.join(sorted(stale_datasets))} not computed again"
        )
    writing.replace_rows(connection, {"models": pd.DataFrame([row]).drop(columns="model")}, model=name)
    for items in job.datasets:
        if (unit := units.get(items.dataset)) is None:
            continue
        if datasets.get(items.dataset, {}).get("items_key") != items.key:
            raise InputError(f"Another run changed {items.dataset} while {name} was scoring it. Run again.")
        unit_row = unit["about"] | {"environment": json.dumps(unit["about"]["environment"])}
        unit_row |= {"n_layers": unit["scores"]["layer"].nunique() or None, "key": job.get_unit_key(items)}
        tables = {table: unit.get(table, pd.DataFrame()) for table in _UNIT_TABLES}
        writing.replace_rows(
            connection, tables | {"units": pd.DataFrame([unit_row])}, dataset=items.dataset, model=name
        )


def remove_entry(connection: Connection, subject: str, name: str) -> None:
    """Delete the `subject` ("dataset" or "model") called `name`, and every row computed from it.

    Raises:
        InputError: The database has no such entry.
    """
    problems = connection.execute("SELECT name FROM problems WHERE subject = ?", [subject]).fetchall()
    if name not in (known := {*get_rows_by_name(connection, f"{subject}s"), *(row[0] for row in problems)}):
        raise InputError(f"The database has no {subject} named {name!r}. {format_valid_choices(name, known)}")
    for table in writing.find_tables_with_columns(connection, subject):
        writing.delete_rows(connection, table, **{subject: name})
    writing.delete_rows(connection, "problems", subject=subject, name=name)
    if subject == "model":
        connection.execute("DELETE FROM model_pairs WHERE ? IN (model_a, model_b)", [name])
    connection.execute("DELETE FROM models WHERE model NOT IN (SELECT model FROM units)")
