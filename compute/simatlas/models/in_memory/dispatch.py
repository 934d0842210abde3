"""Selects the model family for a Python object."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from simatlas.core.errors import InputError
from simatlas.models.in_memory.object_entry import create_object_entry, implements_model_interface
from simatlas.models.in_memory.table_entry import create_table_entry, is_keyed_vectors
from simatlas.models.model_entry import ModelEntry
from simatlas.models.plugins.adapter import has_method


def create_in_memory_entry(name: str, model: Any) -> ModelEntry:
    """Describe a Python object as a model. The object is not modified.

    Tables of vectors and networks are fingerprinted by their content at the time of this call, so create a new entry
    after changing one. The state of any other object is unknown, so its scores are never reused.

    Args:
        name: The model's name in the results.
        model: A mapping from word to vector, a DataFrame indexed by word, gensim `KeyedVectors` (or a gensim model
            that has them as `wv`), a transformers `(model, tokenizer)` tuple, a dict of settings with that tuple as its
            `checkpoint`, an object with `encode(texts)`, an instance with the plug-in methods, an `ItemScorer` or a
            `StimulusEncoder`.

    Returns:
        An entry that refers to `model`.

    Raises:
        InputError: `model` is none of these, or its words or vectors are invalid.
    """
    if isinstance(model, type):
        raise InputError(f"model {name}: {model.__name__} is a class. Pass an instance: {model.__name__}().")
    has_settings = isinstance(model, dict) and _is_network(model.get("checkpoint"))
    if has_settings or (isinstance(model, tuple) and len(model) == 2):
        from simatlas.models.in_memory.network_entry import create_network_entry

        settings = dict(model) if has_settings else {"checkpoint": model}
        network, tokenizer = settings.pop("checkpoint")
        return create_network_entry(name, network, tokenizer, **settings)
    if implements_model_interface(model):
        return create_object_entry(name, model)
    if isinstance(model, pd.DataFrame | pd.Series | Mapping) or is_keyed_vectors(model):
        return create_table_entry(name, model)
    if is_keyed_vectors(getattr(model, "wv", None)):
        return create_table_entry(name, model.wv)
    is_text_or_tokenizer = isinstance(model, str) or has_method(model, "convert_ids_to_tokens")
    if has_method(model, "encode") and not is_text_or_tokenizer:
        return create_object_entry(name, model)
    raise InputError(
        f"model {name}: an object of type {type(model).__name__} is not a model. Pass a mapping from word to vector, "
        "a DataFrame indexed by word, gensim KeyedVectors, a transformers (model, tokenizer) tuple, or an object with "
        "one of the methods encode, word_vectors, pair_vectors and scores."
    )


def _is_network(value: object) -> bool:
    """`checkpoint` may also be a word, whose vector is a tuple of numbers."""
    return isinstance(value, tuple) and len(value) == 2 and has_method(value[0], "state_dict")
