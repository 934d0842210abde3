"""Study files: their schema, and the built-in ones in this package."""

import tomllib
from pathlib import Path
from typing import Any

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.runtime import Precision
from simatlas.core.settings import Settings
from simatlas.datasets.analysis import Partitions, PlannedComparisons, WordCovariate

BUILT_IN_DIRECTORY = Path(__file__).parent
Spec = str | dict[str, Any]
"""The text that `--dataset` or `--model` takes, or a table of settings."""


class StudyFile(Settings):
    """The keys of a study file."""

    description: str = ""
    title: str | None = None
    authors: tuple[str, ...] = ()
    abstract: str | None = None
    include: str | None = None
    """A built-in study, whose datasets and models come first."""
    precision: Precision | None = None
    resamples: int | None = None
    seed: int | None = None
    baselines: tuple[str, ...] | None = None
    comparisons: PlannedComparisons | None = None
    partitions: Partitions | None = None
    word_properties: tuple[WordCovariate, ...] | None = None
    datasets: tuple[Spec, ...] = ()
    models: tuple[Spec, ...] = ()


def read_study_file(path: Path) -> StudyFile:
    """Return the validated contents of `path`. Raise `InputError` if it is unreadable or invalid."""
    try:
        return StudyFile.parse_fields(tomllib.loads(path.read_text("utf-8-sig")), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}.") from error


def list_built_in_studies() -> dict[str, str]:
    """Return the description of each built-in study, by name."""
    return {path.stem: read_study_file(path).description for path in sorted(BUILT_IN_DIRECTORY.glob("*.toml"))}


def find_built_in_study(name: str) -> Path:
    """Return the path of the built-in study `name`. Raise `InputError` if there is none."""
    if not (path := BUILT_IN_DIRECTORY / f"{name}.toml").is_file():
        choices = format_valid_choices(name, list_built_in_studies())
        raise InputError(f"{name!r} is neither a built-in study nor a .toml file. {choices}")
    return path
