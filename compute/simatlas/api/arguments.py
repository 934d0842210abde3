"""Conversion of the `models` and `datasets` arguments to the specs and entries that `load_study` takes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simatlas import catalogue
from simatlas.api.datasets import LoadedDataset
from simatlas.core.errors import InputError

DatasetSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame | LoadedDataset | dict[str, Any]
DatasetsArgument: TypeAlias = DatasetSource | Sequence[DatasetSource] | Mapping[str, DatasetSource]
ModelsArgument: TypeAlias = str | Sequence[str] | Mapping[str, Any]
Specs: TypeAlias = list[Any] | dict[str, Any]


def convert_models_argument(models: ModelsArgument) -> Specs:
    """Return a list of specs, or a mapping from name to spec or entry.

    Raises:
        InputError: An in-memory model has no name, or is not of a supported type.
    """
    if isinstance(models, Mapping) and not isinstance(next(iter(models.values()), None), np.ndarray | list):
        return {name: _convert_model(name, model) for name, model in models.items()}
    specs = [models] if isinstance(models, str) else models
    if not isinstance(specs, list | tuple) or not all(isinstance(spec, str) for spec in specs):
        raise InputError(
            'models must be a list of specs, or a mapping from name to model, such as {"mine": embeddings}. '
            "An in-memory model requires a name."
        )
    return list(specs)


def _convert_model(name: str, model: Any) -> Any:
    # The values of a mapping from word to vector are never strings.
    is_study_entry = isinstance(model, dict) and any(
        isinstance(model.get(key), str) for key in ("spec", "like", "axis")
    )
    if is_study_entry and isinstance(model.get("checkpoint"), tuple):
        raise InputError(f'model {name}: beside a checkpoint in memory, give "family" in place of a spec or a name.')
    if isinstance(model, str) or is_study_entry:
        return model

    from simatlas.models.in_memory import create_in_memory_entry

    return create_in_memory_entry(name, model)


def convert_datasets_argument(
    datasets: DatasetsArgument, reading_options: dict[str, Any]
) -> tuple[Specs, dict[str, Any]]:
    """Return the specs and entries of `datasets`, and the reading options that remain to be applied to files.

    Raises:
        InputError: A dataset is not of a supported type, or a reading option is invalid.
    """
    specs: Specs
    if isinstance(datasets, Mapping):
        sources = list(datasets.values())
        specs = {name: _convert_dataset(name, source, reading_options) for name, source in datasets.items()}
    else:
        sources = list(datasets) if isinstance(datasets, list | tuple) else [datasets]
        specs = [_convert_dataset(None, source, reading_options) for source in sources]
    has_frames = any(isinstance(source, pd.DataFrame) for source in sources)
    paths = {os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)}
    has_path_entries = any(isinstance(source, dict) and "path" in source for source in sources)
    has_files = has_path_entries or bool(paths.difference(catalogue.list_entry_names("datasets")))
    return specs, {} if has_frames and not has_files else reading_options


def _convert_dataset(name: str | None, source: Any, reading_options: dict[str, Any]) -> Any:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, dict) and name is not None:
        return source
    if isinstance(source, LoadedDataset):
        return source.entry if name is None else source.entry.model_copy(update={"name": name})
    if isinstance(source, pd.DataFrame) and name is not None:
        from simatlas.datasets.frame_dataset import create_frame_entry

        return create_frame_entry(name, source, **reading_options)
    raise InputError(
        f"datasets has a value of type {type(source).__name__}. It must be a list of catalogue names and paths, or a "
        'mapping from name to dataset, such as {"pilot": ratings}. A DataFrame requires a name.'
    )
