"""Scoring of datasets with models."""

import os
import warnings
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from simatlas.api.arguments import DatasetsArgument, ModelsArgument, convert_datasets_argument, convert_models_argument
from simatlas.api.datasets import normalize_reading_options
from simatlas.api.errors import (
    EvaluationError,
    IncompleteResultsWarning,
    convert_database_errors,
    name_keyword_arguments,
)
from simatlas.api.log_output import print_log_messages
from simatlas.api.results import Results
from simatlas.api.summary import format_problems
from simatlas.core.errors import InputError
from simatlas.core.runtime import Acceleration, Precision, Runtime
from simatlas.datasets.files.keyword_arguments import format_keyword_arguments
from simatlas.pipeline.execution import RunReport, execute_study
from simatlas.studies.study import load_study

NO_SCORES_MESSAGE = "No model scored any item. The column `missing` of the view item_scores gives the reasons."


def evaluate_models(
    models: ModelsArgument,
    datasets: DatasetsArgument,
    *,
    database: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Results:
    """Score every dataset with every model that supports its task and language.

    Args:
        models: A list of catalogue names and specs, or a mapping from name to spec, study entry or in-memory model.
            An in-memory model is a mapping from word to vector, a DataFrame indexed by word, gensim's `KeyedVectors`,
            a transformers `(model, tokenizer)` tuple, an object with `encode`, or an instance with plug-in methods.
            `{"checkpoint": (model, tokenizer), "family": "prompt"}` prompts the network; `probe` probes it.
        datasets: A list of catalogue names and paths, or a mapping from name to any of those, a DataFrame, a study
            entry or the result of `load_dataset`.
        database: The results file to create or update. With None, the results are held in memory.
        **options: The reading options, such as `language`, and the other keyword parameters of `run_study`.

    Returns:
        The results, including any that `database` held before.

    Raises:
        InputError: A model, dataset or option is invalid.
        EvaluationError: A model failed, or no item was scored. Its attribute `results` holds the completed results.
        DatabaseError: `database` cannot be read or written.
    """
    return run_study("default", models=models, datasets=datasets, database=database, **options)


@name_keyword_arguments()
def run_study(
    name_or_path: str | os.PathLike[str] = "default",
    *,
    models: ModelsArgument | None = None,
    datasets: DatasetsArgument | None = None,
    database: str | os.PathLike[str] | None = None,
    precision: Precision | None = None,
    device: str = "auto",
    acceleration: Acceleration = "auto",
    scheduler: str | None = None,
    strict: bool = False,
    verbose: bool = True,
    name: str | None = None,
    **reading_options: Any,
) -> Results:
    """Run a study, as `simatlas compute` does.

    Args:
        name_or_path: The name of a built-in study, or the path of a `.toml` file.
        models: Replaces the study's models. See `evaluate_models`.
        datasets: Replaces the study's datasets. See `evaluate_models`.
        database: The results file to create or update. With None, the results are held in memory.
        precision: `auto`, `fp32` or `bf16`. It defaults to the study's.
        device: `auto`, or a torch device such as `cuda:1`.
        acceleration: `off` runs each network unmodified, in fp32.
        scheduler: The address of a Dask scheduler that executes the jobs.
        strict: Also raise `EvaluationError` if a model or dataset is unavailable or incompatible.
        verbose: Print how each dataset was read, and a line for each completed model.
        name: The name of the dataset, if `datasets` is a single file.
        **reading_options: Applied to each DataFrame in `datasets`, and to each file that the study does not list.

    Returns:
        The results, including any that `database` held before.

    Raises:
        InputError: The study, a model, a dataset or an option is invalid.
        EvaluationError: A model failed, or no item was scored. Its attribute `results` holds the completed results.
        DatabaseError: `database` cannot be read or written.
    """
    study_name = os.fspath(name_or_path)
    model_specs = convert_models_argument([] if models is None else models)
    dataset_specs, file_options = convert_datasets_argument(
        [] if datasets is None else datasets, normalize_reading_options(reading_options)
    )
    for parameter, argument, specs in [("models", models, model_specs), ("datasets", datasets, dataset_specs)]:
        if argument is not None and not specs:
            raise InputError(f"{parameter} is empty. It requires at least one element.")
    study = load_study(study_name, dataset_specs, model_specs, file_options, name)
    for noun, entries in [("dataset", study.datasets), ("model", study.models)]:
        if not entries:
            raise InputError(f"{study_name} has no {noun}s. List some under `{noun}s`, or give --{noun}.")
    settings = {"precision": precision or study.precision, "device": device, "acceleration": acceleration}
    runtime = Runtime.parse_fields(settings, "options")

    def execute_run(path: Path) -> RunReport:
        with print_log_messages(format_keyword_arguments) if verbose else nullcontext(), convert_database_errors():
            return execute_study(study, path, runtime, scheduler)

    if database is None:
        with TemporaryDirectory(prefix="simatlas-") as directory:
            report = execute_run(temporary_path := Path(directory, "results.duckdb"))
            results = Results(temporary_path.read_bytes(), report)
    else:
        report = execute_run(path := Path(database).expanduser())
        results = Results(path.absolute(), report)
    _check_report(report, results, strict=strict)
    return results


def _check_report(report: RunReport, results: Results, *, strict: bool) -> None:
    """Raise `EvaluationError` for a failed run. Issue a warning for each model or dataset that was only skipped."""
    problems = list(map(format_keyword_arguments, format_problems(report.problems)))
    if not report.units:
        causes = problems or ["No model supports a dataset's task and language."]
        raise EvaluationError("\n".join(["Nothing could be computed.", *causes]), results)
    if not report.has_scores:
        raise EvaluationError("\n".join([NO_SCORES_MESSAGE, *problems]), results)
    if report.has_failures or (strict and problems):
        raise EvaluationError("\n".join(problems), results)
    for problem in problems:
        warnings.warn(problem, IncompleteResultsWarning, stacklevel=3)
