"""The slope of a model's error on continuous properties of the items."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from simatlas.stats.categories import average_categories
from simatlas.stats.correlation import compute_transform_influence, compute_z_scores, transform_values
from simatlas.stats.estimate import Estimate
from simatlas.stats.intervals import adjust_holm, describe_sampling, summarise_difference
from simatlas.stats.judgments import Judgments

MIN_SLOPE_ITEMS = 20
_BIN_COUNT = 5
_MIN_BIN_ITEMS = 4  # the mean of a smaller bin would disclose too much of an aggregates-only dataset


def tabulate_covariate_effects(
    scores: np.ndarray, covariates: pd.DataFrame, judgments: Judgments
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one model's rows of `covariate_slopes` and of `covariate_bins`.

    `scores` has one value per item, and `covariates` is items × covariates. Both have NaN for a missing value.
    """
    rows, bins = [], []
    for name in covariates:
        values = covariates[name].to_numpy(float)
        mask = judgments.headline & ~np.isnan(scores) & ~np.isnan(values)
        item_count = judgments.count_included_items(mask)
        row = {"covariate": name, "n": item_count, "p": np.nan}
        if item_count < MIN_SLOPE_ITEMS:
            rows.append(row | {"missing": f"fewer than {MIN_SLOPE_ITEMS} scored items have a value"})
            continue
        if not judgments.task.has_options and np.ptp(scores[mask]) == 0:
            rows.append(row | {"missing": "constant score"})
            continue
        variables = np.vstack([values, scores, judgments.headline_ratings])[:, mask]
        estimate = _estimate_slope(variables, mask, judgments)
        if np.isnan(estimate.value):
            rows.append(row | {"missing": "constant covariate"})
            continue
        summary = summarise_difference(estimate, judgments.metric, np.inf)
        row |= {"slope": summary.pop("difference"), "covariate_sd": variables[0].std()}
        rows.append(row | summary | describe_sampling(estimate))
        bins += [
            {"covariate": name} | one for one in _compute_bins(variables, judgments.split_items(mask), judgments.metric)
        ]
    slopes = pd.DataFrame(rows)
    return slopes.assign(p_adjusted=adjust_holm(slopes["p"].to_numpy())) if rows else slopes, pd.DataFrame(bins)


def _estimate_slope(variables: np.ndarray, mask: np.ndarray, judgments: Judgments) -> Estimate:
    """The rows of `variables` are the covariate, the scores and the ratings of the items in `mask`."""
    compute = partial(_compute_slope, judgments.metric)
    value, influence = average_categories(
        lambda indices: compute(variables[:, indices])[:2], list(judgments.split_items(mask)), (1, variables.shape[1])
    )
    panel = None if judgments.task.has_options else judgments.panels.get(judgments.raters)
    raters = judgments.compute_rater_influence(
        panel, mask, lambda indices: compute(variables[:, indices])[2], judgments.metric
    )
    return Estimate(value, influence, judgments.get_sample(mask), raters=raters)[0]


def _compute_signed_errors(scores: np.ndarray, ratings: np.ndarray, metric: str) -> np.ndarray:
    """For accuracy, a score is the item's credit, so the error is the share of the choices that the model missed."""
    return 1 - scores if metric == "accuracy" else transform_values(scores, metric) - transform_values(ratings, metric)


def _compute_slope(metric: str, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slope, its influence values and its gradient with respect to the standardised ratings, each as one row."""
    covariate, scores, ratings = compute_z_scores(variables[0]), variables[1], variables[2]
    signed_errors, item_count = _compute_signed_errors(scores, ratings, metric), len(covariate)
    products = covariate * (np.abs(signed_errors) - np.abs(signed_errors).mean())
    slope = products.mean()
    influence = (products - slope * (covariate**2 + 1) / 2) / item_count
    gradient = covariate * np.sign(signed_errors) / item_count
    if metric != "accuracy":
        influence += compute_transform_influence(scores, gradient, metric)
        influence -= compute_transform_influence(ratings, gradient, metric)
    return np.array([slope if covariate.any() else np.nan]), influence[None], -gradient[None]


def _compute_bins(variables: np.ndarray, members: Sequence[np.ndarray], metric: str) -> Iterator[dict[str, Any]]:
    """The mean error in each quintile of the covariate, within categories. Equal values share a quintile."""
    quintiles, errors = np.zeros(variables.shape[1], int), np.zeros(variables.shape[1])
    for indices in members:
        values, scores, ratings = variables[:, indices]
        quintiles[indices] = (pd.Series(values).rank().to_numpy() - 0.5) * _BIN_COUNT // len(values) + 1
        errors[indices] = np.abs(_compute_signed_errors(scores, ratings, metric))
    for quintile in range(1, _BIN_COUNT + 1):
        if (is_member := quintiles == quintile).sum() >= _MIN_BIN_ITEMS:
            means = {"mean_value": variables[0, is_member].mean(), "mean_error": errors[is_member].mean()}
            yield {"quintile": quintile, "n": is_member.sum()} | means
