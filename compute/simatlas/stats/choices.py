"""Statistics of people's responses to items with options: ceiling, chance, item accuracy and margin correlations."""

import numpy as np
import pandas as pd

from simatlas.stats.correlation import compute_correlation
from simatlas.stats.estimate import Estimate, estimate_mean
from simatlas.stats.intervals import summarise_choice_share, summarise_correlation, summarise_difference
from simatlas.stats.judgments import MIN_ITEMS, Judgments


def compute_held_out_matches(counts: np.ndarray) -> np.ndarray:
    """For each item of `counts` (items × options), the share of choices that equal the mode of its other choices.

    A tie among k options earns 1/k.
    """
    matches = np.zeros(len(counts))
    for option, held_out in enumerate(np.eye(counts.shape[1], dtype=int)):
        remaining = counts - held_out
        is_mode = remaining == remaining.max(axis=1, keepdims=True)
        matches += counts[:, option] * is_mode[:, option] / is_mode.sum(axis=1)
    return matches / counts.sum(axis=1)


def tabulate_choice_baselines(choice_counts: pd.DataFrame, judgments: Judgments) -> pd.DataFrame:
    """Return the `agreement_ceilings` rows `chance` and, if enough items have several choices, `noise-ceiling`."""
    if choice_counts.empty:
        return pd.DataFrame()
    counts = choice_counts["n_choices"].to_numpy().reshape(len(judgments.items), -1)  # sorted by item and option
    rows = [{"method": "chance", "value": 1 / counts.shape[1]}]
    mask = judgments.headline & (choice_counts["n_people"].to_numpy()[:: counts.shape[1]] > 1)
    if mask.sum() >= MIN_ITEMS:
        totals = counts[mask].sum(axis=1)
        estimate = estimate_mean(compute_held_out_matches(counts[mask]), judgments.get_sample(mask), totals)
        rows.append({"method": "noise-ceiling"} | summarise_choice_share(estimate, totals))
    return pd.DataFrame(rows).assign(raters=judgments.raters)


def tabulate_mean_item_accuracy(accuracy: np.ndarray, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `mean_item_accuracy`. `accuracy` has one value an item, which is NaN if unknown."""
    rows = []
    for (grouping, subset), members in judgments.subsets.items():
        if (mask := members & judgments.headline & ~np.isnan(accuracy)).sum() >= MIN_ITEMS:
            values = accuracy[mask]
            interval = summarise_difference(estimate_mean(values, judgments.get_sample(mask)), "accuracy")
            quartiles = dict(zip(["q1", "median", "q3"], np.quantile(values, [0.25, 0.5, 0.75]), strict=True))
            summary = {"value": values.mean(), "ci_low": max(interval["ci_low"], 0), "ci_high": interval["ci_high"]}
            labels = {"grouping": grouping, "subset": subset, "sd": values.std(ddof=1), "n": len(values)}
            rows.append(labels | summary | quartiles)
    return pd.DataFrame(rows)


def tabulate_margin_correlations(margins: pd.DataFrame, accuracy: np.ndarray, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `margin_correlations`, from one model's `margins` (item, layer, margin)."""
    rows = []
    for layer, layer_rows in margins.groupby("layer", dropna=False):
        values = layer_rows.set_index("item")["margin"].reindex(judgments.items).to_numpy(float)
        if (mask := judgments.headline & ~np.isnan(values + accuracy)).sum() >= MIN_ITEMS:
            estimate = Estimate(
                *compute_correlation(values[mask], accuracy[mask], "spearman"), judgments.get_sample(mask)
            )
            rows.append({"layer": layer, "n": mask.sum()} | summarise_correlation(estimate))
    return pd.DataFrame(rows)
