"""The `ItemScorer` of `similarity-best`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from simatlas.core.items import ItemBatch
from simatlas.core.normalization import fold_word
from simatlas.core.protocols import Detail, ItemScores
from simatlas.models.hybrid.meanings import Meaning
from simatlas.models.hybrid.pair_probe import PairProbe
from simatlas.models.hybrid.scorer import HybridScorer, PairPredictions, describe_unlisted_words
from simatlas.models.vectors.table import OUT_OF_VOCABULARY

if TYPE_CHECKING:
    from simatlas.models.hybrid.ensemble_entry import ProbeWeights

_PROBE_ONLY = "not in the wordnet; scored by the language model alone"


def _translate_word(word: str, meaning: Meaning, language: str) -> tuple[str, float]:
    """Return the most probable English translation of `word`, and its probability."""
    if language == "en":
        return word, 1
    return max(meaning.english_weights.items(), key=lambda translation: translation[1])


@dataclass(frozen=True)
class EnsembleScorer:
    """Both regressions predict a pair's rating without the training rows that overlap with it."""

    hybrid: HybridScorer
    probe: PairProbe
    probe_weights: "ProbeWeights"

    def score_items(self, items: ItemBatch) -> ItemScores:
        predictions = self.hybrid.predict_pairs(items)
        probe_values, weights, missing = self._predict_with_probe(predictions, items.language)
        values = predictions.values + weights * (probe_values - predictions.values)
        details = [
            Detail(detail.row, detail.position, "spelling", _PROBE_ONLY) if weights[detail.row] == 1 else detail
            for detail in describe_unlisted_words(items, predictions.meanings)
        ]
        return ItemScores(values.round(6), missing, details, environment=self.probe.state_cache.environment)

    def _predict_with_probe(
        self, predictions: PairPredictions, language: str
    ) -> tuple[np.ndarray, np.ndarray, list[str | None]]:
        """Return, for each pair, the probe's prediction, its weight, and the reason that the score is missing."""
        pairs, weights, excluded_rows = [], [], []
        for words, meanings, rows, _ in zip(*predictions, strict=True):
            (a, probability_a), (b, probability_b) = map(_translate_word, words, meanings, [language] * 2)
            pairs.append((a, b))
            excluded_rows.append([*rows, *self.hybrid.overlap_index.find_rows(a, (), b, ())])
            is_same_word = fold_word(a, "en") == fold_word(b, "en")  # the probe was trained on no such pair
            weights.append(0 if is_same_word else self._get_weight(meanings, language) * probability_a * probability_b)
        values, probe_missing = self.probe.predict_ratings(pairs, excluded_rows)
        missing = [
            reason or (None if weight == 1 or (first.is_known and second.is_known) else OUT_OF_VOCABULARY)
            for reason, weight, (first, second) in zip(probe_missing, weights, predictions.meanings, strict=True)
        ]
        return values, np.array(weights), missing

    def _get_weight(self, meanings: tuple[Meaning, Meaning], language: str) -> float:
        if language != "en" or all(meaning.listed_senses for meaning in meanings):
            return self.probe_weights.listed
        return self.probe_weights.unlisted if all(meaning.is_known for meaning in meanings) else 1
