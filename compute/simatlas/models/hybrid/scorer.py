"""The hybrid's `ItemScorer`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from simatlas.core.items import ItemBatch
from simatlas.core.protocols import Detail, ItemScores
from simatlas.models.hybrid.features import PairFeatureExtractor
from simatlas.models.hybrid.meanings import Meaning
from simatlas.models.hybrid.overlap import TrainingOverlapIndex
from simatlas.models.hybrid.regression import LeaveOutRidge, fit_fourier_map
from simatlas.models.hybrid.training_sets import append_dataset_indicators
from simatlas.models.vectors.table import OUT_OF_VOCABULARY

RIDGE_PENALTY = 0.7


class PairPredictions(NamedTuple):
    """Each field has one element per item row."""

    words: np.ndarray
    meanings: list[tuple[Meaning, Meaning]]
    excluded_rows: list[list[int]]
    """The training rows that overlap with the pair."""
    values: np.ndarray


def get_word_positions(items: ItemBatch) -> list[int]:
    """Return the indices, in a row, of the two words that are compared."""
    return [position for (position,) in items.task.operand_positions]


def describe_unlisted_words(items: ItemBatch, meanings: list[tuple[Meaning, Meaning]]) -> list[Detail]:
    """Return how each word that its wordnet lacks was read."""
    return [
        Detail(row, position + 1, "spelling", f"not in the wordnet; read as {' or '.join(meaning.english_weights)}")
        if meaning.is_known
        else Detail(row, position + 1, "unknown")
        for row, pair_meanings in enumerate(meanings)
        for position, meaning in zip(get_word_positions(items), pair_meanings, strict=True)
        if not meaning.listed_senses
    ]


class HybridScorer:
    """Predicts a pair's rating, from about 0 to 1, without the training rows that overlap with the pair.

    `training_rows` and `training_features` are the two tables of `extract_training_features`.
    """

    def __init__(
        self, extractor: PairFeatureExtractor, training_rows: pd.DataFrame, training_features: pd.DataFrame
    ) -> None:
        self._extractor, self.training_rows = extractor, training_rows
        self.overlap_index = TrainingOverlapIndex(training_rows)
        inputs = append_dataset_indicators(training_features, training_rows["dataset"], training_rows["language"])
        self.ridge = LeaveOutRidge(inputs, training_rows["rating"].to_numpy(), fit_fourier_map(inputs), RIDGE_PENALTY)

    def predict_pairs(self, items: ItemBatch) -> PairPredictions:
        """Predict the rating that SimLex's raters would give to each row's two operands."""
        words = items.get_texts()[:, get_word_positions(items)]
        features, meanings = self._extractor.extract_features(words, items.parts_of_speech, items.language)
        excluded_rows = [
            self.overlap_index.find_rows(word1, first.get_possible_senses(), word2, second.get_possible_senses())
            for (word1, word2), (first, second) in zip(words, meanings, strict=True)
        ]
        inputs = append_dataset_indicators(features, "simlex", items.language)
        return PairPredictions(words, meanings, excluded_rows, self.ridge.predict_targets(inputs, excluded_rows))

    def score_items(self, items: ItemBatch) -> ItemScores:
        _, meanings, _, values = self.predict_pairs(items)
        missing = [None if first.is_known and second.is_known else OUT_OF_VOCABULARY for first, second in meanings]
        return ItemScores(values.round(6), missing, describe_unlisted_words(items, meanings))
