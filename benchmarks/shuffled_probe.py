"""How often a probe of shuffled ratings is clearly above or below zero: `python -m benchmarks.shuffled_probe`."""

import numpy as np
import pandas as pd

from benchmarks.simulations import build_judgments, draw_all_pairs, draw_random_tuples
from simatlas.core.items import ItemBatch
from simatlas.core.tasks import WORD_TASK
from simatlas.models.probes import ridge
from simatlas.models.probes.folds import create_folds
from simatlas.stats.intervals import summarise_metric


def simulate_shuffled_runs(run_count: int, unit_count: int) -> pd.DataFrame:
    """Return the `value`, `ci_low` and `ci_high` of `run_count` runs for a matrix and for a sparse list of pairs."""
    rng, rows = np.random.default_rng(0), []
    for design, pairs in {"matrix": draw_all_pairs(16, rng), "list": draw_random_tuples(120, 150, 2, rng)}.items():
        frame = pd.DataFrame(pairs.astype(str), columns=["word1", "word2"]).assign(item=range(len(pairs)))
        folds = create_folds(ItemBatch.from_frame(frame, WORD_TASK, "en"))
        components = ridge.compute_components(rng.normal(size=(150, unit_count))[pairs].prod(axis=1))
        for _ in range(run_count):
            judgments = build_judgments(rng.permutation(components.sum(axis=1)), WORD_TASK, pairs)
            scores = ridge.predict_out_of_fold(components, judgments.headline_ratings, folds)
            estimate = judgments.estimate_metric(scores[None], judgments.headline)[0]
            rows.append(summarise_metric(estimate, "spearman") | {"design": design})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    runs = simulate_shuffled_runs(run_count=500, unit_count=20)
    runs = runs.assign(above=runs["ci_low"] > 0, below=runs["ci_high"] < 0)
    print(runs.groupby("design")[["value", "above", "below"]].agg(["mean", "sem"]).round(3))
