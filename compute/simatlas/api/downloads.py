"""Downloading of a study's sources and checkpoints ahead of an offline run."""

from collections.abc import Iterator, Sequence

from simatlas.core.errors import UnavailableError
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.pipeline.jobs import convert_exception_to_failure
from simatlas.pipeline.word_covariates import find_missing_covariate_sources
from simatlas.studies.study import load_study


def download_study(
    name_or_path: str, datasets: Sequence[str] = (), models: Sequence[str] = ()
) -> Iterator[tuple[str, str | None]]:
    """Download each dataset and model of a study. Yield its name, and an error message if it is unavailable."""
    study = load_study(name_or_path, datasets, models)
    for entry in [*study.datasets, *study.models]:
        try:
            entry.download_files()
            if isinstance(entry, DatasetEntry):
                for source in find_missing_covariate_sources(entry, study.analyses[entry.name]):
                    source.fetch_file()
        except (UnavailableError, ModuleNotFoundError) as error:
            yield entry.name, convert_exception_to_failure(error).message
        else:
            yield entry.name, None
