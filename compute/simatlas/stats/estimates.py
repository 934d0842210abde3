"""The metrics of one model on one dataset, by layer, group of raters, subset and item set."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from simatlas.stats.categories import MIN_CATEGORY_ITEMS
from simatlas.stats.estimate import Estimate
from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import (
    describe_sampling,
    summarise_choice_share,
    summarise_correlation,
    summarise_correlations,
)
from simatlas.stats.judgments import MIN_ITEMS, WHOLE, Judgments, group_by_coverage
from simatlas.stats.rater_panel import RaterPanel
from simatlas.stats.spline import BASIS_SIZE, Spline

Row = dict[str, Any]
MIN_SPLINE_ITEMS = 5 * BASIS_SIZE
_SPLINE_METRIC = "spline_r"


def tabulate_estimates(scores: pd.DataFrame, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `estimates`, from items × layers. Each layer is evaluated on the items that it scores."""
    values, layers = np.ascontiguousarray(scores.to_numpy(float).T), scores.columns.tolist()
    metrics = [metric for metric in judgments.task.metric_names if metric != _SPLINE_METRIC]

    def compute_rows(mask: np.ndarray, ratings: np.ndarray, panel: RaterPanel | None, is_whole: bool) -> Iterator[Row]:
        for indices, scored in group_by_coverage(values, mask):
            rows = {}
            for metric in metrics:
                estimate = judgments.estimate_metric(values[indices], scored, ratings, metric, panel)
                rows[metric] = _summarise_or_explain(estimate, metric, ratings, scored, judgments)
            if is_whole and _SPLINE_METRIC in judgments.task.metric_names:
                rows[_SPLINE_METRIC] = [
                    {"n": scored.sum()} | _summarise_spline(values[index], ratings, panel, scored, judgments)
                    for index in indices
                ]
            for metric, metric_rows in rows.items():
                for index, row in zip(indices, metric_rows, strict=True):
                    yield {"layer": layers[index], "metric": metric} | row

    return _tabulate_cells(compute_rows, judgments)


def tabulate_standings(model: HeldOutModel) -> pd.DataFrame:
    """Return the rows of `standings`: the held-out headline metric."""
    judgments = model.judgments

    def compute_rows(mask: np.ndarray, ratings: np.ndarray, panel: RaterPanel | None, is_whole: bool) -> Iterator[Row]:
        mask = mask & model.scored
        estimate = model.estimate_statistic(partial(judgments.estimate_metric, ratings=ratings, panel=panel), mask)
        [row] = _summarise_or_explain(estimate, judgments.metric, ratings, mask, judgments)
        yield {"metric": judgments.metric} | row

    return _tabulate_cells(compute_rows, judgments)


def _tabulate_cells(
    compute_rows: Callable[[np.ndarray, np.ndarray, RaterPanel | None, bool], Iterator[Row]], judgments: Judgments
) -> pd.DataFrame:
    """Call `compute_rows(mask, ratings, panel, is_whole)` for each rated item set, subset and group of raters."""
    rows: list[Row] = []
    cache: dict[tuple[str, bytes, bool], list[Row]] = {}  # item sets often coincide within a subset
    ratings = {raters: column.to_numpy() for raters, column in judgments.ratings.items()}
    for subset, item_set, raters in product(judgments.subsets, judgments.item_sets, ratings):
        mask = judgments.item_sets[item_set] & judgments.subsets[subset] & ~np.isnan(ratings[raters])
        if mask.any():
            if (key := (raters, np.packbits(mask).tobytes(), subset == WHOLE)) not in cache:
                cache[key] = list(compute_rows(mask, ratings[raters], judgments.panels.get(raters), subset == WHOLE))
            labels = {"raters": raters, "item_set": item_set, "grouping": subset[0], "subset": subset[1]}
            rows += [labels | row for row in cache[key]]
    return pd.DataFrame(rows)


def _summarise_or_explain(
    estimate: Estimate, metric: str, ratings: np.ndarray, mask: np.ndarray, judgments: Judgments
) -> list[Row]:
    """Return one row for each value of `estimate`: its interval, or the reason why it is undefined."""
    is_defined, rows = ~np.isnan(np.ravel(estimate.value)), []
    if metric != "accuracy":
        rows = summarise_correlations(estimate)
    elif is_defined.any():
        shares = [estimate[index] for index in range(len(is_defined))] if np.ndim(estimate.value) else [estimate]
        rows = [summarise_choice_share(share, ratings[mask]) for share in shares]
    labels = {"n": estimate.sample.included_count} | describe_sampling(estimate)
    missing = {} if is_defined.all() else {"n": mask.sum(), "missing": _explain_missing(ratings, mask, judgments)}
    return [rows[index] | labels if has_value else missing for index, has_value in enumerate(is_defined)]


def _explain_missing(ratings: np.ndarray, mask: np.ndarray, judgments: Judgments) -> str:
    if mask.sum() < MIN_ITEMS:
        return f"fewer than {MIN_ITEMS} scored items"
    if not judgments.split_items(mask):
        return f"fewer than {MIN_CATEGORY_ITEMS} scored items in every category"
    return "constant ratings" if np.ptp(ratings[mask]) == 0 else "constant score"


def _summarise_spline(
    scores: np.ndarray, ratings: np.ndarray, panel: RaterPanel | None, mask: np.ndarray, judgments: Judgments
) -> Row:
    """The in-sample correlation of the ratings with their fitted curve, with an interval that allows for the fitting.

    The lower limit first discounts the R² that the whole basis reaches on noise with these clusters (the 97.5th
    percentile of an F distribution). It is at least the lower limit for a straight line, which the basis contains.
    """

    def estimate_correlations(predictors: np.ndarray) -> Estimate:
        rows = np.zeros((len(predictors), len(mask)))
        rows[:, mask] = predictors
        return judgments.estimate_metric(rows, mask, all_ratings, "pearson", panel)

    if judgments.within is not None:
        return {"missing": "the ratings compare only within a category"}
    all_ratings, scores, ratings = ratings, scores[mask], ratings[mask]
    if len(scores) < MIN_SPLINE_ITEMS:
        return {"missing": f"fewer than {MIN_SPLINE_ITEMS} scored items"}
    if np.ptp(scores) == 0 or np.ptp(ratings) == 0:
        return {"missing": "constant score" if np.ptp(scores) == 0 else "constant ratings"}
    if len(np.unique(scores)) < BASIS_SIZE:
        return {"missing": f"fewer than {BASIS_SIZE} distinct scores"}
    spline = Spline(scores)
    curve, edf = spline.fit_curve(ratings)
    fitted = estimate_correlations(curve[None])[0]
    components = estimate_correlations(np.vstack([scores, spline.basis.T]))
    variances, _, degrees = components.compute_variance()
    critical_ratio = len(variances) * special.fdtri(len(variances), degrees.mean(), 0.975)
    noise_r2 = (critical_ratio - special.fdtri(1, degrees.mean(), 0.95)) * variances.mean()
    discounted = replace(fitted, value=np.sqrt(np.maximum(fitted.value**2 - noise_r2, 0)))
    low = max(summarise_correlation(estimate)["ci_low"] for estimate in (discounted, components[0]))
    row = summarise_correlation(fitted)
    return row | {"ci_low": min(low, row["ci_low"]), "edf": edf} | describe_sampling(fitted)
