"""The built-in covariates: properties of an item's words, from lexical resources."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from simatlas.core.errors import UnavailableError
from simatlas.core.normalization import canonicalize_word
from simatlas.datasets.analysis import Analysis, get_default_settings
from simatlas.datasets.covariates import average_word_values
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.models.controls.word_property import measure_words
from simatlas.models.transformer.reference_text import has_word_frequencies
from simatlas.models.wordnet import readers
from simatlas.resources.sources import Source, fetch_source, get_known_sources
from simatlas.stats.dataset_context import DatasetContext, Tables, read_dataset_contexts
from simatlas.stats.steps.covariates_step import WORD_COVARIATES_STEP
from simatlas_db.items import read_items
from simatlas_db.writing import Connection

log = logging.getLogger("simatlas")

CONCRETENESS_SOURCE = "norms/brysbaert_2014_concreteness.csv"


def update_word_covariates(connection: Connection) -> None:
    """Update `word_covariates` for each dataset. A property is retried once its file or library is installed."""
    sources = [CONCRETENESS_SOURCE, readers.PRINCETON_SOURCE, readers.OMW_SOURCE]
    libraries = [find_spec(name) is not None for name in ("wordfreq", "rowordnet")]
    for context in filter(lambda context: context.has_judgments, read_dataset_contexts(connection)):
        requires_files = {"concreteness", "senses"}.intersection(context.analysis.word_properties)
        files = [get_known_sources()[name].is_local() for name in sources if requires_files]
        context.run_step(WORD_COVARIATES_STEP, [libraries, files], partial(_compute_tables, context))


def find_missing_covariate_sources(entry: DatasetEntry, analysis_settings: Mapping[str, Any]) -> list[Source]:
    """Return the files that the built-in covariates of `entry` require, and that are not on this machine."""
    properties = Analysis.model_validate(get_default_settings(entry) | dict(analysis_settings)).word_properties
    has_omw = entry.language in readers.OMW_FILES.keys() - {"ro"}
    requirements = {
        CONCRETENESS_SOURCE: "concreteness" in properties and entry.language == "en",
        readers.PRINCETON_SOURCE: "senses" in properties and (entry.language == "en" or has_omw),
        readers.OMW_SOURCE: "senses" in properties and has_omw,
    }
    sources = [get_known_sources()[name] for name, is_required in requirements.items() if is_required]
    return [source for source in sources if not source.is_local()]


def _compute_tables(context: DatasetContext) -> Tables:
    language, items = context.row["language"], read_items(context.connection, context.name)

    def measure_properties(words: list[str]) -> pd.DataFrame:
        columns = {}
        for name in context.analysis.word_properties:
            try:
                columns[name] = _MEASURES[name]([canonicalize_word(word, language) for word in words], language)
            except ModuleNotFoundError:  # an installation without the `models` extra
                continue
            except UnavailableError as error:
                log.warning("%s has no covariate %s: %s", context.name, name, error)
        return pd.DataFrame({name: values for name, values in columns.items() if values is not None}, index=words)

    return {"word_covariates": average_word_values(items, measure_properties)}


def _measure_frequency(words: list[str], language: str) -> np.ndarray | None:
    return measure_words("frequency", words, language) if has_word_frequencies(language) else None


def _measure_concreteness(words: list[str], language: str) -> np.ndarray | None:
    if language != "en":
        return None
    norms = pd.read_csv(fetch_source(CONCRETENESS_SOURCE), keep_default_na=False)  # `null` and `nan` are words
    ratings = norms["Conc.M"].groupby(norms["Word"].str.lower()).mean()
    return ratings.reindex([word.lower() for word in words]).to_numpy(float)


def _measure_senses(words: list[str], language: str) -> np.ndarray | None:
    """The base-2 logarithm of the number of senses, in all parts of speech."""
    loaders = {code: partial(readers.load_multilingual_wordnet, code) for code in readers.OMW_FILES}
    load_wordnet = (loaders | {"en": readers.load_princeton_wordnet, "ro": readers.load_romanian_wordnet}).get(language)
    if load_wordnet is None:
        return None
    wordnet = load_wordnet()
    return np.log2([sum(len(wordnet.find_senses(word, pos)) for pos in "nvar") or np.nan for word in words])


_MEASURES: dict[str, Callable[[list[str], str], np.ndarray | Sequence[float] | None]] = {
    "frequency": _measure_frequency,
    "length": partial(measure_words, "length"),
    "concreteness": _measure_concreteness,
    "senses": _measure_senses,
}
"""Each returns one value or NaN per word, or None if the language has no such resource."""
