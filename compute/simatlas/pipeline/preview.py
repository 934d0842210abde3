"""What a run would read, compute and download. Nothing is stored, and no source or checkpoint is downloaded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from simatlas.core.runtime import Runtime
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.pipeline.planning import plan_run, select_compatible_datasets
from simatlas.pipeline.run_report import RunReport
from simatlas.pipeline.word_covariates import find_missing_covariate_sources
from simatlas.resources.base_entry import Entry
from simatlas.resources.sources import Source
from simatlas.studies.study import Study
from simatlas_db.reading import FORMAT_VERSION, open_database, read_format_version
from simatlas_db.schema import open_empty_database


@dataclass(frozen=True)
class RunPreview:
    """The plan for the entries that need no download.

    Attributes:
        stale_units: By model, the datasets that it would score.
        report: The units that are up to date, and the entries that would be skipped.
        downloads: By the name of a dataset or model, the files and checkpoints that are not on this machine.
        requires_migration: Whether the database has an earlier format, so that its results were not considered.
    """

    stale_units: dict[str, list[str]]
    report: RunReport
    downloads: dict[str, list[str]]
    requires_migration: bool


def preview_run(study: Study, path: Path, runtime: Runtime) -> RunPreview:
    """Plan `study` against the database at `path`. Raise `InputError` wherever the run itself would."""
    downloads = {entry.name: list(dict.fromkeys(_find_downloads(entry))) for entry in [*study.datasets, *study.models]}
    datasets = [entry for entry in study.datasets if not downloads[entry.name]]
    local_study = replace(study, datasets=datasets, models=[one for one in study.models if not downloads[one.name]])
    if len(datasets) < len(study.datasets):  # a model or a setting may apply only to a dataset that is not loaded
        local_study = replace(local_study, has_explicit_models=False, user_model_settings={})
    report, requires_migration = RunReport(), path.exists() and read_format_version(path) < FORMAT_VERSION
    with open_database(path) if path.exists() and not requires_migration else open_empty_database() as connection:
        plan = plan_run(local_study, runtime, connection, report)
    if len(datasets) == len(study.datasets):
        for model in study.models:
            if downloads[model.name] and not select_compatible_datasets(model, plan.datasets):
                del downloads[model.name]
    covariate_sources = (
        source
        for entry in study.datasets
        for source in find_missing_covariate_sources(entry, study.analyses.get(entry.name, {}))
    )
    downloads["word covariates"] = list(dict.fromkeys(map(_format_source, covariate_sources)))
    return RunPreview(
        {job.entry.name: [items.dataset for items in job.datasets] for job in plan.jobs if job.datasets},
        report,
        {name: files for name, files in downloads.items() if files},
        requires_migration,
    )


def _find_downloads(entry: Entry) -> Iterator[str]:
    yield from map(_format_source, entry.find_missing_sources())
    for nested in entry.walk_entries():
        if isinstance(nested, CheckpointEntry) and not nested.get_checkpoint().is_local():
            yield f"{nested.checkpoint} (Hugging Face)"


def _format_source(source: Source) -> str:
    return source.url or f"{source.name} (no public address)"
