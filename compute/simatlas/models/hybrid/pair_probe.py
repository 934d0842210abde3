"""A ridge regression from a prompted language model's state for an English word pair to the pair's rating."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import wordfreq

from simatlas.core.items import Pair
from simatlas.core.normalization import canonicalize_word
from simatlas.core.protocols import Embeddings
from simatlas.core.runtime import Runtime
from simatlas.inference.network_runner import NetworkRunner
from simatlas.inference.prompt_prefix import iterate_hidden_states, sort_valid_texts, tokenize_texts
from simatlas.models.hybrid.embeddings import normalize_rows
from simatlas.models.hybrid.regression import FeatureMap, LeaveOutRidge
from simatlas.models.hybrid.training_sets import append_dataset_indicators
from simatlas.models.state_cache import StateCache

if TYPE_CHECKING:
    from simatlas.models.hybrid.ensemble_entry import EnsembleEntry

_INDICATOR_COUNT = 3


def format_query(pair: Pair) -> str:
    """Return the text that follows the prompt. The more frequent word is first, so the order in `pair` has no effect.

    A space separates the two words, so hyphens join the parts of a phrase.
    """
    words = ["-".join(canonicalize_word(word, "en").split()) for word in pair]
    return "".join(f" {word}" for word in sorted(words, key=lambda word: (-wordfreq.zipf_frequency(word, "en"), word)))


def extract_query_states(entry: "EnsembleEntry", network: NetworkRunner, queries: Sequence[str]) -> Embeddings:
    """Return queries × units: the state of each query's last token at `entry.layer`, after `entry.prompt`."""
    texts = tokenize_texts(network.tokenizer, queries)
    rows = sort_valid_texts(texts)
    values = np.zeros((len(texts), network.model.config.get_text_config().hidden_size), np.float32)
    hidden_states = iterate_hidden_states(network, entry.prompt, [texts[row].ids for row in rows], [entry.layer])
    for row, states in zip(rows, hidden_states, strict=True):
        values[row] = states[-1, 0].cpu()
    return Embeddings(values, [text.missing for text in texts])


def fit_state_map(inputs: np.ndarray) -> FeatureMap:
    """Return the map to an intercept, the z-scored state at unit length, and the dataset indicators that follow it."""
    states = inputs[:, :-_INDICATOR_COUNT]
    means, scales = states.mean(axis=0), np.maximum(states.std(axis=0), 1e-9)

    def scale_features(rows: np.ndarray) -> np.ndarray:
        unit_states = normalize_rows((rows[:, :-_INDICATOR_COUNT] - means) / scales)
        return np.hstack([np.ones((len(rows), 1)), unit_states, rows[:, -_INDICATOR_COUNT:]])

    return scale_features


class PairProbe:
    """It is trained on the English members of `training_rows`."""

    def __init__(self, entry: "EnsembleEntry", runtime: Runtime, training_rows: pd.DataFrame) -> None:
        self._english_rows = np.flatnonzero(training_rows["language"] == "en")
        rows = training_rows.iloc[self._english_rows]
        queries = list(map(format_query, zip(rows["word1"], rows["word2"], strict=True)))
        fingerprint = entry.get_state_fingerprint(runtime)
        self.state_cache = StateCache(entry, runtime, fingerprint, queries, partial(extract_query_states, entry))
        inputs = append_dataset_indicators(
            self.state_cache.get_states(queries).values.astype(float), rows["dataset"], "en"
        )
        self._ridge = LeaveOutRidge(inputs, rows["rating"].to_numpy(), fit_state_map(inputs), entry.penalty)

    def predict_ratings(
        self, pairs: Sequence[Pair], excluded_rows: Sequence[Sequence[int]]
    ) -> tuple[np.ndarray, Sequence[str | None]]:
        """Return each pair's rating by SimLex's raters, fitted without its `excluded_rows`, and the missing reasons."""
        states = self.state_cache.get_states(list(map(format_query, pairs)))
        excluded = (np.flatnonzero(np.isin(self._english_rows, rows)).tolist() for rows in excluded_rows)
        inputs = append_dataset_indicators(states.values, "simlex", "en")
        return self._ridge.predict_targets(inputs, excluded), states.missing
