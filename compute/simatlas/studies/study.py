"""A study: its datasets, models and settings, from a TOML file, the caller's arguments, or both."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from simatlas import catalogue
from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.runtime import Precision
from simatlas.datasets.analysis import Analysis
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.models.model_entry import ModelEntry
from simatlas.studies.entry_requests import (
    EntryRequest,
    RequestParser,
    Selection,
    create_named_file_request,
    index_requests,
    parse_dataset_spec,
    parse_model_spec,
    select_requests,
)
from simatlas.studies.prompt_variants import expand_prompt_variants
from simatlas.studies.series import expand_series
from simatlas.studies.study_file import StudyFile, find_built_in_study, read_study_file
from simatlas.studies.study_file import list_built_in_studies as list_built_in_studies


@dataclass(frozen=True)
class Study:
    """The input of a run.

    Attributes:
        datasets: The datasets to score.
        models: The models to score them with.
        analyses: By dataset, the explicit `Analysis` settings. The others keep their stored values.
        precision: The precision that applies unless the caller overrides it.
        metadata: The title, authors and abstract.
        has_explicit_models: Whether the user listed the models, so that one without a compatible dataset is reported.
        user_model_settings: By model, the settings that the user gave, excluding those of a built-in study.
    """

    datasets: Sequence[DatasetEntry]
    models: Sequence[ModelEntry]
    analyses: dict[str, dict[str, Any]] = field(default_factory=dict)
    precision: Precision = "auto"
    metadata: dict[str, str] = field(default_factory=dict)
    has_explicit_models: bool = False
    user_model_settings: dict[str, dict[str, Any]] = field(default_factory=dict)


def load_study(
    name: str = "default",
    datasets: Selection = (),
    models: Selection = (),
    reading_options: dict[str, Any] | None = None,
    dataset_name: str | None = None,
) -> Study:
    """Return a study with validated entries. No dataset or model is loaded.

    Args:
        name: The name of a built-in study, or the path of a .toml file.
        datasets: Replaces the study's datasets unless it is empty. It is a sequence, or a mapping by name, of text
            specs, tables of settings or entries. A text spec may be the name or the file of one of the study's entries.
        models: The same for the models.
        reading_options: How to read those files in `datasets` that the study does not list.
        dataset_name: The name for a file that is the only element of `datasets`.

    Raises:
        InputError: The study, a spec or a setting is invalid, or a reading option applies to no dataset.
    """
    is_user_file = name.lower().endswith(".toml")
    path = Path(name).expanduser() if is_user_file else find_built_in_study(name)
    study_file = read_study_file(path)
    include_chain = [study_file]
    while include_chain[0].include:
        include_chain.insert(0, read_study_file(find_built_in_study(include_chain[0].include)))

    def parse_section(section_name: str, parse_spec: RequestParser) -> dict[str, EntryRequest]:
        requests: dict[str, EntryRequest] = {}
        for file in include_chain:
            is_built_in = not (is_user_file and file is study_file)
            parsed_requests = (parse_spec(spec, path.parent) for spec in getattr(file, section_name))
            requests |= index_requests(
                section_name,
                (replace(request, is_in_study=True, is_built_in=is_built_in) for request in parsed_requests),
            )
        return requests

    study_datasets, study_models = (
        parse_section("datasets", parse_dataset_spec),
        parse_section("models", parse_model_spec),
    )
    if dataset_name is None:
        dataset_requests = select_requests("datasets", datasets, study_datasets, parse_dataset_spec)
    else:
        dataset_requests = [create_named_file_request(datasets, dataset_name, study_datasets)]
    dataset_entries, analyses = _create_dataset_entries(dataset_requests, study_file, reading_options or {})
    model_requests = select_requests("models", models, study_models, parse_model_spec)
    members = (member for request in model_requests for member in expand_series(request))
    variants = (variant for request in members for variant in expand_prompt_variants(request))
    model_requests = list(index_requests("models", variants).values())
    _check_analysed_models(analyses, {*study_models, *(request.name for request in model_requests)})
    metadata = {"title": study_file.title, "authors": ", ".join(study_file.authors), "abstract": study_file.abstract}
    return Study(
        dataset_entries,
        [_create_model_entry(request) for request in model_requests],
        analyses,
        next((file.precision for file in reversed(include_chain) if file.precision), "auto"),
        {key: value for key, value in metadata.items() if value},
        has_explicit_models=bool(models) or (is_user_file and not study_file.include and not datasets),
        user_model_settings={request.name: request.settings for request in model_requests if not request.is_built_in},
    )


def _check_analysed_models(analyses: dict[str, dict[str, Any]], model_names: Collection[str]) -> None:
    for dataset, settings in analyses.items():
        analysis = Analysis.model_validate(settings)
        for names in (*(comparison.models for comparison in analysis.comparisons), *analysis.partitions):
            if unknown := [name for name in names if name not in model_names]:
                raise InputError(
                    f"dataset {dataset}: a comparison or partition names {unknown[0]!r}, which is not one of the "
                    f"study's models. {format_valid_choices(unknown[0], model_names)}"
                )


def _create_model_entry(request: EntryRequest) -> ModelEntry:
    if request.entry is not None:
        return cast(ModelEntry, request.entry)
    return catalogue.create_model_entry(request.name, request.settings, request.base_directory)


def _create_dataset_entries(
    requests: Sequence[EntryRequest], study_file: StudyFile, reading_options: dict[str, Any]
) -> tuple[list[DatasetEntry], dict[str, dict[str, Any]]]:
    """Return the entries, and the explicit `Analysis` settings of each by name."""
    shared_analysis = study_file.model_dump(include=set(Analysis.model_fields), exclude_none=True)
    unlisted_file_names = {request.name for request in requests if request.get_path() and not request.is_in_study}
    entries, analyses = [], {}
    for request in requests:
        settings = (reading_options if request.name in unlisted_file_names else {}) | request.settings
        analysis = {key: settings.pop(key) for key in Analysis.model_fields if key in settings}
        analyses[request.name] = shared_analysis | analysis
        entry = request.entry or catalogue.create_dataset_entry(request.name, settings, request.base_directory)
        entries.append(cast(DatasetEntry, entry))
        Analysis.parse_fields(analyses[request.name], f"dataset {request.name}")
    if not unlisted_file_names:
        _reject_unused_reading_options(reading_options, entries)
    return entries, analyses


def _reject_unused_reading_options(reading_options: dict[str, Any], entries: Sequence[DatasetEntry]) -> None:
    for option, value in reading_options.items():
        if any(getattr(entry, option, None) != value for entry in entries):
            raise InputError(
                f"--{option.replace('_', '-')} would change nothing: it applies to a file given with --dataset, not to "
                "the datasets of the catalogue or of a study. Remove it, or set it in the study file."
            )
