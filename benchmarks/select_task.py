"""The development task on which the relation models' settings are selected. It has no evaluation pair or rating.

It is made of SemEval pairs that are in neither `relsim` nor `ucla-vat`, in either order, and of the 59 relations that
keep at least 20 such pairs. A model is trained on these alone, and encodes each of them out of fold.
"""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from simatlas import catalogue
from simatlas.core.items import Pair
from simatlas.models.relations.folds import get_unordered_key
from simatlas.models.relations.semeval import RelationNorms, read_norms

COMPARISON_COUNT = 40_000


def load_evaluation_pairs() -> list[Pair]:
    """Return every word pair of `relsim` and `ucla-vat`."""
    items = pd.concat([catalogue.create_dataset_entry(name).load_dataset().items for name in ("relsim", "ucla-vat")])
    return [*zip(items.word1, items.word2, strict=True), *zip(items.word3, items.word4, strict=True)]


def load_development_norms() -> RelationNorms:
    """Return the examples that the module docstring describes."""
    norms, evaluation_keys = read_norms(), set(map(get_unordered_key, load_evaluation_pairs()))
    norms = norms.select_examples([get_unordered_key(pair) not in evaluation_keys for pair in norms.pairs])
    return norms.select_examples(norms.examples.groupby("relation").relation.transform("size") >= 20)


class DevelopmentTask:
    """Proxies for the two evaluation datasets.

    Ratings: half of the comparisons are within a relation, a quarter within a type and a quarter between types. Their
    target is 1, ½ or 0, times the geometric mean of the pairs' typicality (as a rank, scaled from ½ to 1).

    Analogies: A:B and C:D are in the more typical half of one relation, and the foil is a pair from that half of
    another type's relation that shares a word with C:D.
    """

    def __init__(self, norms: RelationNorms) -> None:
        examples = norms.examples.merge(norms.relations[["relation", "type"]], how="left")
        relation, relation_type = (pd.factorize(examples[column])[0] for column in ("relation", "type"))
        typicality_rank = examples.groupby("relation").typicality.rank(pct=True).to_numpy()
        words = pd.factorize(examples[["word1", "word2"]].to_numpy().ravel())[0].reshape(-1, 2)
        shared_word_counts = sum(words[:, i, None] == words[:, j] for i in (0, 1) for j in (0, 1))
        closeness = ((relation[:, None] == relation).astype(int) + (relation_type[:, None] == relation_type)) / 2
        rng = np.random.default_rng(0)

        def sample_index_pairs(mask: np.ndarray, size: int) -> np.ndarray:
            return rng.choice(np.argwhere(mask), size)

        sample_sizes = {1: COMPARISON_COUNT // 2, 0.5: COMPARISON_COUNT // 4, 0: COMPARISON_COUNT // 4}
        samples = [
            sample_index_pairs((closeness == level) & (shared_word_counts < 2), size)
            for level, size in sample_sizes.items()
        ]
        self.left, self.right = np.concatenate(samples).T
        self.target = (
            closeness[self.left, self.right]
            * np.sqrt((1 + typicality_rank[self.left]) * (1 + typicality_rank[self.right]))
            / 2
        )

        are_typical = (typicality_rank[:, None] > 0.5) & (typicality_rank > 0.5)
        is_foil = are_typical & (closeness == 0) & (shared_word_counts == 1)
        self.stem, self.answer = sample_index_pairs(
            are_typical & (closeness == 1) & (shared_word_counts == 0) & is_foil.any(axis=1), COMPARISON_COUNT
        ).T
        self.foil = np.array([rng.choice(np.flatnonzero(is_foil[row])) for row in self.answer])

    def evaluate_vectors(self, vectors: np.ndarray, power: float = 1) -> dict[str, float]:
        """Return the rating correlation (of `vectors ** power`) and analogy accuracy, given one vector per example."""
        rating_cosines, choice_cosines = (
            unit_vectors @ unit_vectors.T for unit_vectors in (normalize(vectors**power), normalize(vectors))
        )
        return {
            "ratings": np.corrcoef(rating_cosines[self.left, self.right], self.target)[0, 1],
            "analogies": (choice_cosines[self.stem, self.answer] > choice_cosines[self.stem, self.foil]).mean(),
        }
