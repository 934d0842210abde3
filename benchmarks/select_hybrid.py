"""`python -m benchmarks.select_hybrid`: the hybrid on its development pairs, which share no pair with SimLex-999."""

import numpy as np
import pandas as pd

from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.models.hybrid.hybrid_entry import HybridEntry
from simatlas.models.hybrid.scorer import HybridScorer


def format_correlations(scorer: HybridScorer, pairs: pd.DataFrame) -> str:
    results = []
    for (name, language), items in pairs.groupby(["dataset", "language"]):
        scores = pd.Series(scorer.score_items(ItemBatch.from_frame(items, WORD_TASK, language)).values, items.index)
        results.append(f"{name} {scores.corr(items['rating'], 'spearman'):.3f} (n = {len(items)})")
    return ", ".join(results)


def print_simlex_checks(scorer: HybridScorer, rows: pd.DataFrame, in_simlex: np.ndarray) -> None:
    """Print how the SimLex correlations depend on SimLex's own words and raters. No setting was selected on them."""
    design, ratings = scorer.ridge.design_matrix, rows["rating"].to_numpy()
    gram, is_evaluated = (
        scorer.ridge.gram,
        rows["dataset"].isin(["simlex", "rosimlex"]),
    )

    def predict_without_rows(is_excluded: np.ndarray) -> np.ndarray:
        excluded_design = design[is_excluded]
        return design @ np.linalg.solve(
            gram - excluded_design.T @ excluded_design, design.T @ ratings - excluded_design.T @ ratings[is_excluded]
        )

    folds = rows["item"].map(dict(enumerate(np.random.default_rng(0).permutation(999) % 20, 1))).where(is_evaluated)
    english, new_words = rows[["english1", "english2"]], np.zeros(len(rows))
    for _, fold in english.groupby(folds):
        new_words[fold.index] = predict_without_rows(english.isin(fold.to_numpy().ravel()).any(axis=1).to_numpy())[
            fold.index
        ]
    predictions = {
        "new words": new_words,
        "development alone": predict_without_rows(in_simlex),
        "in-sample": design @ scorer.ridge.weights,
    }
    by_dataset = pd.DataFrame(predictions)[is_evaluated].groupby(rows["dataset"])
    print(by_dataset.apply(lambda scores: scores.corrwith(rows["rating"], method="spearman")).round(3))


if __name__ == "__main__":
    entry, runtime = catalogue.create_model_entry("hybrid"), Runtime()
    assert isinstance(entry, HybridEntry)
    extractor = entry.create_feature_extractor(runtime)
    training = entry.load_training_features(runtime, extractor)
    rows, features = training["rows"], training["evidence"]
    trained_scorer = HybridScorer(extractor, rows, features)
    group_ids = trained_scorer.overlap_index.group_ids
    in_simlex = np.isin(group_ids, group_ids[rows["dataset"] == "simlex"])
    development = rows[~in_simlex]
    print("trained:", format_correlations(trained_scorer, development))
    print("without parts of speech:", format_correlations(trained_scorer, development.assign(pos=None)))
    shuffled = rows.assign(rating=np.random.default_rng(0).permutation(rows["rating"]))
    print("trained on shuffled ratings:", format_correlations(HybridScorer(extractor, shuffled, features), development))
    print_simlex_checks(trained_scorer, rows, in_simlex)
