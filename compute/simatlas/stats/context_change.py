"""The change in a word pair's rating between two contexts, as in subtask 1 of SemEval-2020 Task 3."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simatlas.datasets.analysis import MAXIMAL_ITEM_SET
from simatlas.datasets.dataset import CONTEXT_ORDER_GROUPING, CONTEXT_ORDER_SUBSETS
from simatlas.stats.correlation import correlate_scaled_values
from simatlas.stats.estimate import Estimate
from simatlas.stats.held_out import select_layers
from simatlas.stats.intervals import summarise_correlation
from simatlas.stats.judgments import MIN_ITEMS, WHOLE, Judgments, group_by_coverage
from simatlas.stats.rater_panel import RaterPanel

_SCORE_TOLERANCE = 2e-6  # cosines are rounded to six decimals


@dataclass(frozen=True)
class ChangeJudgments(Judgments):
    """One item per word pair, whose rating is a difference. The metric is the uncentered Pearson correlation.

    Unlike Pearson's r, it rewards the right sign, and does not depend on which context of a pair is the first. The
    mean ratings are taken as given, so an interval covers the sampling of words only.
    """

    def estimate_metric(
        self,
        scores: np.ndarray,
        mask: np.ndarray,
        ratings: np.ndarray | None = None,
        metric: str | None = None,
        panel: RaterPanel | None = None,
    ) -> Estimate:
        sample = self.get_sample(mask)
        if sample.item_count < MIN_ITEMS:
            return Estimate(np.full(len(scores), np.nan), np.zeros((len(scores), sample.item_count)), sample)
        x, y = _scale_to_unit_power(scores[:, mask]), _scale_to_unit_power(self.headline_ratings[mask])
        return Estimate(*correlate_scaled_values(x, y), sample)


def _scale_to_unit_power(values: np.ndarray) -> np.ndarray:
    root_mean_square = np.sqrt((values**2).mean(axis=-1, keepdims=True))
    return values / np.where(root_mean_square > 0, root_mean_square, np.inf)


def match_items(judgments: Judgments) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the first and the second item of each word pair whose items are both in the headline.

    If a word pair occurs several times, its k-th first item is matched with its k-th second item.
    """
    sides = []
    for subset in CONTEXT_ORDER_SUBSETS:
        indices = np.flatnonzero(judgments.subsets.get((CONTEXT_ORDER_GROUPING, subset), []))
        side = pd.DataFrame(np.sort(judgments.clusters[indices], axis=1), columns=["word1", "word2"])
        side = side.assign(repetition=side.groupby(["word1", "word2"]).cumcount(), **{subset: indices})
        sides.append(side[judgments.headline[indices]])
    first, second = sides[0].merge(sides[1])[list(CONTEXT_ORDER_SUBSETS)].to_numpy(int).T
    return first, second


def tabulate_changes(scores: pd.DataFrame, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `context_changes` from items × layers. There are none if no items are matched."""
    first, second = match_items(judgments)
    if not len(first):
        return pd.DataFrame()
    every_pair, ratings = np.ones(len(first), bool), judgments.headline_ratings
    changes = ChangeJudgments(
        items=judgments.items[first],
        ratings=pd.DataFrame({judgments.raters: ratings[second] - ratings[first]}),
        subsets={WHOLE: every_pair},
        item_sets={MAXIMAL_ITEM_SET: every_pair},
        clusters=judgments.clusters[first],
        task=judgments.task,
        raters=judgments.raters,
        item_set=MAXIMAL_ITEM_SET,
        metric="pearson",
        resamples=judgments.resamples,
        seed=judgments.seed,
    )
    first_scores, second_scores = scores.to_numpy(float)[first].T, scores.to_numpy(float)[second].T
    differences = second_scores - first_scores
    is_rounding_error = np.isclose(second_scores, first_scores, rtol=_SCORE_TOLERANCE, atol=0)
    differences[is_rounding_error] = 0

    def summarise_change(estimate: Estimate, mask: np.ndarray) -> dict[str, Any]:
        if not np.isnan(estimate.value):
            return {"n": mask.sum()} | summarise_correlation(estimate)
        subject = "score" if changes.headline_ratings[mask].any() else "rating"
        is_too_small = mask.sum() < MIN_ITEMS
        reason = f"fewer than {MIN_ITEMS} scored pairs" if is_too_small else f"the {subject} is equal in both contexts"
        return {"n": mask.sum(), "missing": reason}

    model = select_layers(pd.DataFrame(differences.T, columns=scores.columns), changes)
    rows = [
        {"layer": model.layers[model.layer_weights.argmax()] if model.peak else np.nan, "is_held_out": True}
        | summarise_change(model.estimate_metric(model.scored), model.scored)
    ]
    if scores.columns.notna().all():
        for indices, mask in group_by_coverage(differences, every_pair):
            estimate = changes.estimate_metric(differences[indices], mask)
            rows += [
                {"layer": layer, "is_held_out": False} | summarise_change(estimate[index], mask)
                for index, layer in enumerate(scores.columns[indices])
            ]
    return pd.DataFrame(rows)
