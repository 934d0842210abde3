"""Pearson's and Spearman's correlations with their influence values. Items are on the last axis of every array."""

import math
from typing import NamedTuple

import numpy as np


class _Ranking(NamedTuple):
    ranks: np.ndarray
    """Midranks minus 1/2. They are exact, so equal ranks give equal z-scores."""
    tie_groups: np.ndarray
    """Each item's index into the flattened rows of ascending distinct values, each row padded to the item count."""


def compute_z_scores(values: np.ndarray) -> np.ndarray:
    """z-scores along the last axis. A constant row becomes 0."""
    centred = values - values.mean(axis=-1, keepdims=True)
    deviation = np.sqrt((centred**2).mean(axis=-1, keepdims=True))
    return centred / np.where(np.ptp(values, axis=-1, keepdims=True) > 0, deviation, np.inf)


def transform_values(values: np.ndarray, metric: str) -> np.ndarray:
    """Return z-scores along the last axis, of the ranks for Spearman's metric."""
    return compute_z_scores(_compute_ranking(values).ranks if metric == "spearman" else values)


def compute_correlation(x: np.ndarray, y: np.ndarray, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the "pearson" or "spearman" correlation of each row of x with y, and its influence values.

    y is one vector, or has the shape of x. The correlation with a constant is NaN, with influence 0.
    """
    if metric == "pearson":
        return correlate_scaled_values(compute_z_scores(x), compute_z_scores(y))
    x_ranking, y_ranking = _compute_ranking(x), _compute_ranking(y)
    x, y = compute_z_scores(x_ranking.ranks), compute_z_scores(y_ranking.ranks)
    value, influence = correlate_scaled_values(x, y)
    slope = np.nan_to_num(value)[..., None]
    influence += _compute_rank_influence(x_ranking, y - slope * x) + _compute_rank_influence(y_ranking, x - slope * y)
    return value, np.where(np.isnan(value)[..., None], 0, influence)


def compute_transform_influence(values: np.ndarray, gradient: np.ndarray, metric: str) -> np.ndarray:
    """Return each item's influence on a statistic through the z-scores of `values` (of their ranks, for "spearman").

    `gradient` is the derivative of the statistic with respect to those z-scores. Both arrays are vectors.
    """
    ranking = _compute_ranking(values) if metric == "spearman" else None
    z_scores, item_count = compute_z_scores(values if ranking is None else ranking.ranks), len(values)
    shift, stretch = gradient.sum(), gradient @ z_scores
    influence = -(shift * z_scores + stretch * (z_scores**2 - 1) / 2) / item_count
    if ranking is not None:
        influence += _compute_rank_influence(ranking, item_count * gradient - shift - stretch * z_scores)
    return influence


def correlate_scaled_values(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean product of rows whose mean square is 1 or 0, and its influence values."""
    products = x * y
    value = products.mean(axis=-1).clip(-1, 1)
    influence = (products - value[..., None] * (x**2 + y**2) / 2) / y.shape[-1]
    return np.where(x.any(axis=-1) & y.any(axis=-1), value, np.nan), influence


def _compute_ranking(values: np.ndarray) -> _Ranking:
    order = np.argsort(values, axis=-1)
    ascending = np.take_along_axis(values, order, axis=-1)
    tie_groups = np.zeros(values.shape, int)
    np.put_along_axis(
        tie_groups, order[..., 1:], np.cumsum(ascending[..., 1:] != ascending[..., :-1], axis=-1), axis=-1
    )
    tie_groups += _get_row_offsets(values.shape)
    return _Ranking(_sum_below(tie_groups, np.ones(values.shape)), tie_groups)


def _get_row_offsets(shape: tuple[int, ...]) -> np.ndarray:
    return np.arange(0, math.prod(shape), shape[-1]).reshape(*shape[:-1], 1)


def _sum_below(tie_groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each item, the sum of `weights` over the items with a lower value, plus half of it over those that tie."""
    if tie_groups.shape != weights.shape:
        tie_groups = tie_groups + _get_row_offsets(weights.shape)
    sums = np.bincount(tie_groups.ravel(), weights.ravel(), weights.size).reshape(weights.shape)
    return (np.cumsum(sums, axis=-1) - sums / 2).ravel()[tie_groups]


def _compute_rank_influence(ranking: _Ranking, residuals: np.ndarray) -> np.ndarray:
    """The part of an item's influence that comes from shifting the ranks of the other items."""
    deviation = ranking.ranks.std(axis=-1, keepdims=True)
    sums = _sum_below(ranking.tie_groups, residuals)
    return (sums.mean(axis=-1, keepdims=True) - sums) / (np.where(deviation > 0, deviation, np.inf) * sums.shape[-1])
