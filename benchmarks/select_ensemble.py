"""`python -m benchmarks.select_ensemble`: the weights of similarity-best on the hybrid's development pairs."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import wordfreq

from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.models.hybrid.ensemble import EnsembleScorer
from simatlas.models.hybrid.ensemble_entry import ProbeWeights
from simatlas.models.hybrid.meanings import MeaningResolver

WEIGHTS = np.array([0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
RARE_ZIPF_FREQUENCY = 3


def correlate_by_weight(scorer: EnsembleScorer, pairs: pd.DataFrame) -> pd.Series:
    """Return Spearman's ρ for each of `WEIGHTS`. A score is linear in the weight, so the networks run only once."""
    items = ItemBatch.from_frame(pairs, WORD_TASK, pairs["language"].iloc[0])
    hybrid_scores = scorer.hybrid.score_items(items).values
    half_scores = replace(scorer, probe_weights=ProbeWeights(listed=0.5, unlisted=0.5)).score_items(items).values
    scores = pd.DataFrame(hybrid_scores[:, None] + np.outer(half_scores - hybrid_scores, 2 * WEIGHTS), columns=WEIGHTS)
    return scores.corrwith(pairs["rating"].reset_index(drop=True), method="spearman")


def correlate_with_hidden_words(scorer: EnsembleScorer, pairs: pd.DataFrame) -> tuple[str, pd.Series]:
    """Score the English pairs that have a rare word, as if WordNet lacked every rare word."""
    find_listed_senses = MeaningResolver.find_listed_senses
    words = pairs[["word1", "word2"]]
    is_rare = words.map(lambda word: wordfreq.zipf_frequency(word, "en") < RARE_ZIPF_FREQUENCY)
    rare_words = set(words.to_numpy()[is_rare])
    rare_pairs = pairs[is_rare.any(axis=1)]
    # The overlap by spelling still excludes each pair's own rows.
    with patch.object(
        MeaningResolver,
        "find_listed_senses",
        lambda self, word, wordnet: [] if word.spelling in rare_words else find_listed_senses(self, word, wordnet),
    ):
        return f"multisimlex-en, rare words hidden ({len(rare_pairs)})", correlate_by_weight(scorer, rare_pairs)


if __name__ == "__main__":
    ensemble = catalogue.create_model_entry("similarity-best").load_scorer(Runtime())
    assert isinstance(ensemble, EnsembleScorer)
    rows, group_ids = ensemble.hybrid.training_rows, ensemble.hybrid.overlap_index.group_ids
    development = rows[~np.isin(group_ids, group_ids[rows["dataset"] == "simlex"])]
    results = dict([correlate_with_hidden_words(ensemble, development.query("dataset == 'multisimlex-en'"))])
    for name, table in development.groupby("dataset"):
        results[f"{name} ({len(table)})"] = correlate_by_weight(ensemble, table)
    print(pd.DataFrame(results).T.round(3).to_string())
