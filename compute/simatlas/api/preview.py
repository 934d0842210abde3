"""The output of `simatlas compute --dry-run`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from simatlas.api.datasets import normalize_reading_options
from simatlas.api.errors import convert_database_errors
from simatlas.api.log_output import print_log_messages
from simatlas.api.summary import format_problems
from simatlas.core.runtime import Runtime
from simatlas.pipeline.preview import preview_run
from simatlas.studies.study import load_study


def describe_plan(
    study_name: str,
    datasets: Sequence[str],
    models: Sequence[str],
    database: Path,
    runtime_settings: dict[str, Any],
    reading_options: dict[str, Any],
) -> Iterator[str]:
    """Print how each of the user's datasets is read, and yield the lines of the plan."""
    options = normalize_reading_options(reading_options)
    dataset_name = options.pop("name", None)
    study = load_study(study_name, datasets, models, options, dataset_name)
    runtime = Runtime.parse_fields(
        runtime_settings | {"precision": runtime_settings["precision"] or study.precision}, "options"
    )
    with print_log_messages(), convert_database_errors():
        preview = preview_run(study, database.expanduser(), runtime)
    if preview.requires_migration:
        yield f"{database} would be migrated first. The plan below does not count the results that it holds."
    yield "Would compute:" if preview.stale_units else "Nothing to compute from the files on this machine."
    for model, names in preview.stale_units.items():
        yield f"  {model}: {', '.join(names)}"
    yield f"Results that are up to date: {len(preview.report.units):,}"
    yield "Would download, and then compute:" if preview.downloads else "Nothing to download."
    for name, files in preview.downloads.items():
        yield f"  {name}: {', '.join(files)}"
    yield from format_problems(preview.report.problems)
    yield f"This was a dry run: {database} was not changed."
