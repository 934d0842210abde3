"""Execution of a run's plan. The database is replaced atomically after each model, or batch of quick models."""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path

import duckdb
import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.runtime import Runtime
from simatlas.models.model_entry import ModelEntry
from simatlas.pipeline import persistence
from simatlas.pipeline.background_process import BackgroundProcess
from simatlas.pipeline.item_validation import validate_alignments
from simatlas.pipeline.job_queue import JobQueue
from simatlas.pipeline.jobs import Job, JobResult, convert_exception_to_failure, execute_job
from simatlas.pipeline.planning import JobPlanner, RunPlan, plan_run
from simatlas.pipeline.run_report import Problem
from simatlas.pipeline.run_report import RunReport as RunReport
from simatlas.pipeline.time_estimate import format_time_left
from simatlas.resources.progress import ProgressBar
from simatlas.studies.study import Study
from simatlas_db import writing
from simatlas_db.reading import FORMAT_VERSION, open_database, read_format_version
from simatlas_db.schema import open_empty_database

log = logging.getLogger("simatlas")

_BACKGROUND_WRITE_MIN_SECONDS = 5
"""Results are stored by the background writer while the estimated cost of the remaining jobs is at least this."""
_UNBATCHED_JOB_COUNT = 8
_BATCH_SECONDS = 10
"""After the first jobs, a batch collects results for about this long: a write reloads every stored model to rank it."""
_BAR_FORMAT = "{desc}: |{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
"""It omits tqdm's own estimate, which assumes that all models take equally long."""


def execute_study(study: Study, path: Path, runtime: Runtime, scheduler: str | None = None) -> RunReport:
    """Compute the stale units of `study`, and store them with their statistics.

    Args:
        study: The datasets, models and settings.
        path: The results database. It is created, or migrated from an earlier format, if necessary.
        runtime: The requested precision, device and acceleration.
        scheduler: The address of a Dask scheduler. In-memory models run in this process regardless.

    Returns:
        The stored units, and the datasets and models that were skipped because they were unavailable or failed.

    Raises:
        InputError: A dataset or a setting is invalid, or a name conflicts with a stored one. No result is stored.
        DatabaseError: `path` is not a results database, or cannot be written.
    """
    report = RunReport()
    if scheduler:  # the cache keys are computed here, and this machine cannot probe the workers' devices
        runtime = runtime.resolve_auto_to_fp32()
    if path.exists() and (version := read_format_version(path)) < FORMAT_VERSION:
        log.info("Migrating %s from format %d to %d, and recomputing its statistics.", path, version, FORMAT_VERSION)
        with persistence.open_transaction(path) as connection:
            persistence.update_statistics(connection)
    with open_database(path) if path.exists() else open_empty_database() as connection:
        plan = plan_run(study, runtime, connection, report)

    has_jobs = bool(plan.jobs or plan.deferred_models)
    is_update_deferred = has_jobs and not path.exists()  # a new database has no statistics to become stale
    if plan.has_input_changes:
        with persistence.open_transaction(path) as connection:
            _store_inputs(connection, plan)
            _store_problems(connection, study, report)
            if not is_update_deferred:
                persistence.update_statistics(connection)
    if has_jobs:
        _execute_plan(plan, runtime, scheduler, path, report)

    with open_database(path) as connection:
        subjects = _get_subjects(study)
        stored_problems = {row for row in connection.sql("FROM problems").fetchall() if row[:2] in subjects}
        scored_units = connection.sql("SELECT DISTINCT dataset, model FROM scores WHERE score IS NOT NULL").fetchall()
    report.has_scores = not report.units.isdisjoint(scored_units)
    is_update_pending = is_update_deferred and not report.units
    if is_update_pending or stored_problems != set(report.problems):
        with persistence.open_transaction(path) as connection:
            _store_problems(connection, study, report)
            if is_update_pending:
                persistence.update_statistics(connection)
    return report


@cache
def _get_empty_database() -> writing.Connection:
    connection = duckdb.connect(":memory:")
    writing.create_schema(connection)
    return connection


def _store_inputs(connection: writing.Connection, plan: RunPlan) -> None:
    planned_units = {(items.dataset, job.entry.name) for job in plan.jobs for items in job.datasets}
    planned_units |= {(dataset, model.entry.name) for model in plan.deferred_models for dataset in plan.datasets}
    for record in plan.dataset_records:
        for model in persistence.store_dataset(connection, record):
            if (record.items.dataset, model) not in planned_units:
                message = (
                    "The results of %s on %s were removed, because they depend on judgments or a question that "
                    "changed. Run the model again."
                )
                log.warning(message, model, record.items.dataset)
    validate_alignments(connection, {record.row["dataset"] for record in plan.dataset_records})
    for name in plan.newly_withheld_datasets:
        persistence.set_aggregates_only(connection, name)
    for key, value in plan.changed_metadata.items():
        writing.replace_rows(connection, {"meta": pd.DataFrame({"value": [value]})}, key=key)


def _execute_plan(plan: RunPlan, runtime: Runtime, scheduler: str | None, path: Path, report: RunReport) -> None:
    def plan_deferred_job(entry: ModelEntry) -> Job | None:
        with open_database(path) as connection:
            return JobPlanner(plan.datasets, runtime, connection, report).plan_job(entry)

    with BackgroundProcess("downloads the large files") as downloader:
        queue = JobQueue(plan.jobs, plan.deferred_models, plan_deferred_job, downloader, report)
        _execute_and_store_jobs(queue, scheduler, path, report)


def _execute_and_store_jobs(queue: JobQueue, scheduler: str | None, path: Path, report: RunReport) -> None:
    run_start_time, previous_seconds, completed_cost = time.monotonic(), 0.0, 0.0
    pending_writes: deque[Future[RunReport]] = deque()
    batch: list[tuple[Job, JobResult]] = []
    last_write_time = run_start_time
    with (
        BackgroundProcess("stores the results") as writer,
        ProgressBar(desc="models", total=len(queue.models), bar_format=_BAR_FORMAT) as bar,
    ):
        for job_number, (job, result) in enumerate(_execute_jobs(queue, scheduler), 1):
            completed_cost += job.entry.cost
            remaining_cost = sum(entry.cost for entry in queue.models) - completed_cost
            batch.append((job, result))
            expected_batch_seconds = time.monotonic() - last_write_time + queue.estimate_next_job_seconds()
            if job_number <= _UNBATCHED_JOB_COUNT or expected_batch_seconds >= _BATCH_SECONDS:
                is_picklable = all(one.entry.is_picklable() for one, _ in batch)
                is_background_write = remaining_cost >= _BACKGROUND_WRITE_MIN_SECONDS and is_picklable
                while pending_writes and (pending_writes[0].done() or not is_background_write):
                    report.merge_report(pending_writes.popleft().result())
                if is_background_write:
                    pending_writes.append(writer.submit_call(_store_job_results, batch, path))
                else:
                    report.merge_report(_store_job_results(batch, path))
                batch, last_write_time = [], time.monotonic()
            work_seconds = time.monotonic() - run_start_time - queue.wait_seconds
            time_left = format_time_left(remaining_cost, completed_cost, work_seconds)
            timing = ", ".join(filter(None, [f"{work_seconds - previous_seconds:.0f} s", time_left]))
            previous_seconds, bar.total = work_seconds, len(queue.models)
            log.info(
                "[%d/%d] %s: %s (%s)", job_number, bar.total, job.entry.name, _summarize_job_result(result), timing
            )
            bar.set_postfix_str(time_left)
            bar.update(1)
        for write in pending_writes:
            report.merge_report(write.result())
        report.merge_report(_store_job_results(batch, path))


def _execute_jobs(jobs: Iterable[Job], scheduler: str | None) -> Iterator[tuple[Job, JobResult]]:
    if scheduler:
        from simatlas.pipeline.dask_execution import execute_jobs_on_cluster

        jobs = list(jobs)  # waits for all downloads
        yield from execute_jobs_on_cluster([job for job in jobs if job.entry.is_picklable()], scheduler)
    yield from ((job, execute_job(job)) for job in jobs if not (scheduler and job.entry.is_picklable()))


def _summarize_job_result(result: JobResult) -> str:
    if not result.units:
        return "not computed" if result.failures else "up to date"
    return ", ".join(result.units) if len(result.units) <= 4 else f"{len(result.units)} datasets"


def _store_job_results(batch: Sequence[tuple[Job, JobResult]], path: Path) -> RunReport:
    """Store `batch` in one transaction. If a result is rejected, each is stored alone, so that the others are kept."""
    report, failures = RunReport(), [(job, failure) for job, result in batch for failure in result.failures]
    if storable := [(job, result) for job, result in batch if result.units or not result.failures]:
        try:
            with persistence.open_transaction(path) as connection:
                for job, result in storable:
                    persistence.store_units(connection, job, result.units)
                persistence.update_statistics(connection)
            report.units = {(dataset, job.entry.name) for job, result in storable for dataset in result.units}
        except InputError as error:
            if len(batch) > 1:
                for job_and_result in batch:
                    report.merge_report(_store_job_results([job_and_result], path))
                return report
            failures.append((batch[0][0], convert_exception_to_failure(error)))
    for job, failure in failures:
        report.add_failure(job.entry.name, failure)
    return report


def _get_subjects(study: Study) -> set[tuple[str, str]]:
    return {("dataset", entry.name) for entry in study.datasets} | {("model", entry.name) for entry in study.models}


def _store_problems(connection: writing.Connection, study: Study, report: RunReport) -> None:
    for subject, name in _get_subjects(study):
        writing.delete_rows(connection, "problems", subject=subject, name=name)
    writing.insert_rows(connection, "problems", pd.DataFrame(report.problems, columns=list(Problem._fields)))
