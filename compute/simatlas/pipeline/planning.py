"""Comparison of a study with the database, to find what a run must store and compute. Nothing is written here."""

import logging
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from simatlas.core.errors import UnavailableError
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import get_task
from simatlas.datasets.analysis import Analysis
from simatlas.datasets.covariates import add_word_norms
from simatlas.models.model_entry import ModelEntry, TaskLanguage
from simatlas.pipeline import persistence
from simatlas.pipeline.jobs import DatasetItems, Job, convert_exception_to_failure
from simatlas.pipeline.name_conflicts import check_dataset_conflict, check_model_conflict
from simatlas.pipeline.run_report import RunReport
from simatlas.pipeline.stored_settings import inherit_credits, resolve_settings
from simatlas.resources.sources import Source
from simatlas.stats import replication
from simatlas.studies.study import Study
from simatlas_db.writing import Connection

log = logging.getLogger("simatlas")


class DeferredModel(NamedTuple):
    """A model that is planned once its large `sources` are downloaded, since its fingerprint has their hashes."""

    entry: ModelEntry
    sources: Sequence[Source]


@dataclass(frozen=True)
class RunPlan:
    """The changes that a run must make.

    Attributes:
        dataset_records: The datasets that are new or differ from the stored ones.
        newly_withheld_datasets: The stored datasets that become aggregates-only.
        changed_metadata: The rows of the `meta` table that are new or differ.
        jobs: The models with stale units or changed credits, in order of increasing cost.
        deferred_models: The models that lack a large source, in the same order.
        datasets: The items of each available dataset, by name.
    """

    dataset_records: Sequence[persistence.DatasetRecord]
    newly_withheld_datasets: Sequence[str]
    changed_metadata: dict[str, str]
    jobs: Sequence[Job]
    deferred_models: Sequence[DeferredModel]
    datasets: dict[str, DatasetItems]

    @property
    def has_input_changes(self) -> bool:
        """Whether anything must be stored before the jobs' results."""
        return bool(self.dataset_records or self.newly_withheld_datasets or self.changed_metadata)


def plan_run(study: Study, runtime: Runtime, connection: Connection, report: RunReport) -> RunPlan:
    """Load the datasets of `study`, and determine what is stale.

    Args:
        study: The datasets, models and settings.
        runtime: The requested precision, device and acceleration.
        connection: The database before the run. It is only read.
        report: Receives the units that are up to date, and the entries that are unavailable or incompatible.

    Raises:
        InputError: A dataset or a setting is invalid, or a name conflicts with a stored one.
    """
    records, datasets = _load_datasets(study, connection, report)
    stored_metadata = dict(connection.sql("FROM meta").fetchall())
    metadata = study.metadata | {"replication_key": replication.compute_published_key()}
    return RunPlan(
        records,
        _find_newly_withheld_datasets(study, connection),
        {key: value for key, value in metadata.items() if stored_metadata.get(key) != value},
        *_plan_models(study, datasets, runtime, connection, report),
        datasets,
    )


def _load_datasets(
    study: Study, connection: Connection, report: RunReport
) -> tuple[list[persistence.DatasetRecord], dict[str, DatasetItems]]:
    """Return the records that must be stored, and the items of every available dataset by name."""
    stored_rows = persistence.get_rows_by_name(connection, "datasets")
    records, datasets = [], {}
    for entry in study.datasets:
        try:
            dataset = add_word_norms(entry.load_dataset(), entry.norms)
        except UnavailableError as error:
            report.add_problem("dataset", entry.name, str(error))
            continue
        if dataset.reading_report and entry.get_origin() != "catalogue":
            log.info("%s", dataset.reading_report)
        stored_row = stored_rows.get(entry.name)
        settings = resolve_settings(connection, entry, dataset, study.analyses.get(entry.name, {}), stored_rows)
        record = persistence.DatasetRecord.from_dataset(inherit_credits(entry, stored_row), dataset, settings)
        check_dataset_conflict(connection, record.row, record.tables, stored_row)
        datasets[record.items.dataset] = record.items
        for message in dataset.missing_source_warnings:
            report.add_problem("dataset", entry.name, message)
        may_lose_stored_data = (
            dataset.missing_source_warnings and stored_row and stored_row["items_key"] == record.items.key
        )
        if record.differs_from_stored(connection, stored_row) and not may_lose_stored_data:
            records.append(record)
    return records, datasets


def _find_newly_withheld_datasets(study: Study, connection: Connection) -> list[str]:
    """`aggregates_only = true` applies to a stored dataset even if its source is unavailable in this run."""
    public_names = connection.sql("SELECT dataset FROM datasets WHERE NOT aggregates_only").fetchall()
    return [name for (name,) in public_names if Analysis.model_validate(study.analyses.get(name, {})).aggregates_only]


def select_compatible_datasets(entry: ModelEntry, datasets: dict[str, DatasetItems]) -> dict[str, DatasetItems]:
    """Return those of `datasets` whose name, task and language `entry` supports."""
    return {
        name: items for name, items in datasets.items() if entry.can_score(name, items.batch.task, items.batch.language)
    }


def _plan_models(
    study: Study, datasets: dict[str, DatasetItems], runtime: Runtime, connection: Connection, report: RunReport
) -> tuple[list[Job], list[DeferredModel]]:
    planner, jobs, deferred_models = JobPlanner(datasets, runtime, connection, report), [], []
    # A probe precedes a prompted model of the same cost, which then reuses its forward passes.
    for entry in sorted(study.models, key=lambda entry: (entry.cost, not entry.is_fitted())):
        if not select_compatible_datasets(entry, datasets):
            if study.has_explicit_models and datasets:
                report.add_problem("model", entry.name, _format_incompatibility_message(entry, list(datasets)))
            continue
        if len(datasets) == len(study.datasets):  # a setting may apply to a dataset that is unavailable
            settings = study.user_model_settings.get(entry.name, {})
            entry.check_settings_apply(settings, planner.get_task_languages(entry))
        if large_sources := [source for source in entry.find_missing_sources() if source.is_large]:
            deferred_models.append(DeferredModel(entry, large_sources))
        elif job := planner.plan_job(entry):
            jobs.append(job)
    return jobs, deferred_models


class JobPlanner:
    """Finds the stale units of models on `datasets`. `report` receives the other units, and the failures."""

    def __init__(
        self, datasets: dict[str, DatasetItems], runtime: Runtime, connection: Connection, report: RunReport
    ) -> None:
        self._datasets, self._runtime, self._connection, self._report = datasets, runtime, connection, report
        self._stored_models = persistence.get_rows_by_name(connection, "models")
        self._stored_datasets = persistence.get_rows_by_name(connection, "datasets")
        self._unit_keys: dict[str, dict[str, str]] = defaultdict(dict)
        for model, dataset, key in connection.sql("SELECT model, dataset, key FROM units").fetchall():
            self._unit_keys[model][dataset] = key

    def get_task_languages(self, entry: ModelEntry) -> set[TaskLanguage]:
        """Return those of the datasets on which `entry` has results after the run."""
        batches = [items.batch for items in select_compatible_datasets(entry, self._datasets).values()]
        stored_rows = [self._stored_datasets[name] for name in self._unit_keys[entry.name]]
        return {(batch.task, batch.language) for batch in batches} | {
            (get_task(row["task"]), row["language"]) for row in stored_rows
        }

    def plan_job(self, entry: ModelEntry) -> Job | None:
        """Return the job of `entry`, or None if it is up to date or unavailable.

        Raises:
            InputError: The name conflicts with a stored model's, or the work exceeds a limit of the model.
        """
        if (job := _create_job(entry, self._runtime, self.get_task_languages(entry), self._report)) is None:
            return None
        datasets, unit_keys = select_compatible_datasets(entry, self._datasets), self._unit_keys[entry.name]
        row, stored_row = persistence.build_model_row(job), self._stored_models.get(entry.name)
        check_model_conflict(row, stored_row)
        if stored_row and stored_row["key"] != row["key"]:  # one name must not mix the results of two models
            reason = "has no content fingerprint" if job.nonce else "or its settings have changed"
            log.info("%s %s, so all of its results are computed again.", entry.name, reason)
            for name in unit_keys:
                datasets[name] = self._datasets.get(name) or persistence.read_stored_items(
                    self._connection, self._stored_datasets[name]
                )
        stale_datasets = {
            name: items for name, items in datasets.items() if unit_keys.get(name) != job.get_unit_key(items)
        }
        self._report.units |= {(name, entry.name) for name in datasets.keys() - stale_datasets.keys()}
        if stale_datasets:
            entry.check_workload([items.batch for items in stale_datasets.values()])
        return replace(job, datasets=list(stale_datasets.values())) if stale_datasets or row != stored_row else None


def _create_job(
    entry: ModelEntry, runtime: Runtime, task_languages: set[TaskLanguage], report: RunReport
) -> Job | None:
    """Return a job without datasets, or None after adding a failure to `report`."""
    try:
        resolved_runtime = entry.resolve_runtime(runtime)
    except Exception as error:  # the bf16 probe loads the network, so it can fail like a job
        report.add_failure(entry.name, convert_exception_to_failure(error))
        return None
    try:
        fingerprint = entry.get_fingerprint(resolved_runtime)
    except (UnavailableError, ModuleNotFoundError, SystemExit) as error:  # locating a plug-in imports its package
        report.add_failure(entry.name, convert_exception_to_failure(error))
        return None
    nonce = None if entry.has_content_fingerprint() else uuid.uuid4().hex
    return Job(entry, fingerprint, resolved_runtime, task_languages=task_languages, nonce=nonce)


def _format_incompatibility_message(entry: ModelEntry, dataset_names: Sequence[str]) -> str:
    constraints = {"tasks": entry.tasks, "languages": entry.languages, "datasets": entry.datasets}
    requirements = "; ".join(f"{name}: {', '.join(map(str, values))}" for name, values in constraints.items() if values)
    return f"It supports none of this run's datasets ({', '.join(dataset_names)}). It requires {requirements}."
