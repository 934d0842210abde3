"""The choice of items for the next experiment."""

import os
from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from simatlas.api.arguments import ModelsArgument, convert_models_argument
from simatlas.api.datasets import normalize_reading_options
from simatlas.api.errors import name_keyword_arguments
from simatlas.core.errors import InputError
from simatlas.core.runtime import Runtime
from simatlas.core.settings import Settings
from simatlas.datasets.files.reader import FileDataset
from simatlas.pipeline.item_selection import Candidates, check_model, score_candidates, select_disagreements
from simatlas.studies.study import load_study


class _SelectionRequest(Settings):
    count: PositiveInt
    max_reuse: PositiveInt
    layers: dict[str, NonNegativeInt]
    sample: PositiveInt | None


@name_keyword_arguments()
def select_items(
    models: ModelsArgument,
    path: str | os.PathLike[str],
    count: int,
    *,
    max_reuse: int = 2,
    layers: Mapping[str, int] | None = None,
    sample: int | None = None,
    study: str | os.PathLike[str] = "default",
    device: str = "auto",
    **reading_options: Any,
) -> pd.DataFrame:
    """Choose the unrated items on which two models disagree most, as `simatlas select` does.

    Args:
        models: Two models, in any form that `evaluate_models` takes.
        path: A file of words, of word pairs or of pairs of pairs. A list of words stands for all of their pairs.
        count: The number of items. Each model ranks half of them higher than the other does.
        max_reuse: The largest number of chosen items that may contain one word.
        layers: The layer of each model that has layers, by the model's name.
        sample: Choose from a random sample of this many items.
        study: The study whose model names `models` may use.
        device: `auto`, or a torch device such as `cuda:1`.
        **reading_options: Such as `language` or `words`.

    Returns:
        One row per item: its words, the model that it is `higher_in`, and each model's score and percentile.

    Raises:
        InputError: An argument is invalid, a model cannot score the items, or too few items satisfy `max_reuse`.
        UnavailableError: A model cannot be downloaded.
    """
    settings = {"count": count, "max_reuse": max_reuse, "layers": dict(layers or {}), "sample": sample}
    request = _SelectionRequest.parse_fields(settings, "select")
    options = normalize_reading_options(reading_options) | {"unrated": True}
    specs = convert_models_argument(models)
    loaded = load_study(os.fspath(study), [os.fspath(path)], specs, options)
    if not specs or len(loaded.models) != 2:
        raise InputError("A selection requires exactly two different models.")
    if unknown := sorted(request.layers.keys() - {model.name for model in loaded.models}):
        names = " and ".join(model.name for model in loaded.models)
        raise InputError(f"A layer is given for {unknown[0]!r}, but the models are {names}.")
    [entry] = loaded.datasets
    if not isinstance(entry, FileDataset):
        raise InputError(f"{entry.name} is not a file of words or items.")
    candidates = Candidates.from_stimuli(*entry.load_unrated_stimuli(), entry.language, request.sample)
    for model in loaded.models:
        check_model(model, candidates, entry.name)
    runtime = Runtime.parse_fields({"precision": loaded.precision, "device": device}, "options")
    scores = {
        model.name: score_candidates(model, request.layers.get(model.name), candidates, runtime)
        for model in loaded.models
    }
    return select_disagreements(candidates, scores, request.count, request.max_reuse)
