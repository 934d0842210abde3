"""The variance that an estimate owes to the sampling of raters: a delete-one jackknife over one group's raters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from cachetools import LRUCache, cachedmethod
from scipy import sparse

from simatlas.stats.correlation import transform_values

MAX_RATER_BLOCKS = 50
"""More raters are dealt at random into this many blocks, which are deleted whole. The cost is then linear."""
_MIN_RATER_BLOCKS = 10
_MAX_MATRIX_SIZE = 5_000_000  # blocks × items; it bounds the block count and the cache
MEAN_DECIMALS = 12  # means are rounded so that equal ones tie


class RaterVariance(NamedTuple):
    jackknife: np.ndarray
    noise: np.ndarray
    """The part of `jackknife` that the stimuli's variance also contains."""
    degrees: float
    """The effective number of blocks minus 1."""


@dataclass(frozen=True)
class RaterInfluence:
    """The dependence of a statistic, or an array of them, on one group's raters."""

    by_block: np.ndarray
    """Shape (..., blocks): the scaled change on deleting each block. The sum of squares is the jackknife variance."""
    by_item: np.ndarray
    """Shape (..., items). The sum of squares is `RaterVariance.noise`."""
    workloads: np.ndarray
    """The weight of each block's answers in the mean ratings."""

    def apply_linear_map(self, function: Callable[[np.ndarray], np.ndarray]) -> "RaterInfluence":
        """Return the influence of `function` of the statistics, where `function` is linear in the leading axes."""
        return RaterInfluence(function(self.by_block), function(self.by_item), self.workloads)

    def compute_variance(self) -> RaterVariance:
        weights = self.workloads**2
        degrees = max(float(weights.sum() ** 2 / (weights**2).sum()) - 1, 1)
        return RaterVariance((self.by_block**2).sum(axis=-1), (self.by_item**2).sum(axis=-1), degrees)


class _Jackknife(NamedTuple):
    changes: np.ndarray
    """blocks × items: the scaled change of each standardised mean rating on deleting each block."""
    deviations: np.ndarray
    """The root of each column's sum of squares."""
    ratings: np.ndarray
    workloads: np.ndarray


class RaterPanel:
    """The single answers of one group of raters.

    Args:
        name: The group's name.
        answers: The columns item, rater and rating. There must be at least two raters.
        ratings: The group's mean rating, indexed by item. It stands in for an item without answers.
        seed: The seed of the assignment of raters to blocks.
    """

    def __init__(self, name: str, answers: pd.DataFrame, ratings: pd.Series, seed: int) -> None:
        self.name, self._ratings = name, ratings.to_numpy(float)
        self.answers = answers[answers["item"].isin(ratings.index)]
        self._item_indices = ratings.index.get_indexer(self.answers["item"])
        self._rater_indices, raters = pd.factorize(self.answers["rater"], sort=True)
        block_limit = np.clip(_MAX_MATRIX_SIZE // len(ratings), _MIN_RATER_BLOCKS, MAX_RATER_BLOCKS)
        self.block_count = int(min(len(raters), block_limit))
        self._blocks = (np.random.default_rng(seed).permutation(len(raters)) % self.block_count)[self._rater_indices]
        self._counts = self._sum_by_block(np.ones(len(self.answers)))
        self._totals = self._sum_by_block(self.answers["rating"].to_numpy(float))
        cache_size = max(_MAX_MATRIX_SIZE, 2 * self.block_count * len(ratings))
        self._jackknives: LRUCache = LRUCache(cache_size, getsizeof=lambda jackknife: jackknife.changes.size)

    @cached_property
    def answer_counts(self) -> np.ndarray:
        """The number of answers to each item."""
        return self._counts.sum(axis=0)

    def compute_influence(self, gradient: np.ndarray, items: np.ndarray, metric: str) -> RaterInfluence:
        """Return the raters' influence on a statistic of the items with the indices `items`.

        `gradient` (..., items) is the statistic's derivative with respect to `transform_values` of the mean ratings.
        """
        changes, deviations, ratings, workloads = self._get_jackknife(items, metric)
        tangent = gradient - (gradient @ ratings)[..., None] * ratings / len(items)  # z-scores cannot change in scale
        return RaterInfluence(gradient @ changes.T, tangent * deviations, workloads)

    def compute_reliability_influence(self, items: np.ndarray) -> RaterInfluence:
        """Return the raters' influence on the logarithm of the mean rating's reliability.

        The reliability without each block is 1 minus the means' squared standard error over their variance.
        """
        counts, means, remaining_means = self._delete_blocks(items)
        remaining_counts = counts.sum(axis=0) - counts
        sums, squares = (_subtract_from_total(part[:, items].toarray()) for part in self._residual_moments)
        is_defined = remaining_counts > 1
        size = np.where(is_defined, remaining_counts, 2)
        errors = ((squares - sums**2 / size) / (size - 1) / size * is_defined).sum(axis=1)
        errors /= np.maximum(is_defined.sum(axis=1), 1)
        reliabilities = 1 - errors / np.maximum(remaining_means.var(axis=1), np.finfo(float).tiny)
        is_present = counts.any(axis=1)
        mean = reliabilities[is_present].mean() if is_present.any() else 0
        changes = is_present * (reliabilities / mean - 1) * _compute_scale(counts) if mean > 0 else 0.0 * is_present
        return RaterInfluence(np.asarray(changes), np.zeros(len(means)), _compute_workloads(counts))

    @cachedmethod(attrgetter("_jackknives"), key=lambda self, items, metric: (metric, items.tobytes()))
    def _get_jackknife(self, items: np.ndarray, metric: str) -> _Jackknife:
        counts, means, remaining_means = self._delete_blocks(items)
        ratings, is_present = transform_values(means, metric), counts > 0
        changes = transform_values(remaining_means, metric) - ratings
        changes -= is_present * changes.sum(axis=0) / np.maximum(is_present.sum(axis=0), 1)
        changes *= _compute_scale(counts)
        return _Jackknife(changes, np.linalg.norm(changes, axis=0), ratings, _compute_workloads(counts))

    def _delete_blocks(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The answer counts (blocks × items), the mean ratings, and the means without each block.

        An item with no answer left keeps its mean.
        """
        counts, totals = self._counts[:, items].toarray(), self._totals[:, items].toarray()
        item_counts, remaining_counts = counts.sum(axis=0), _subtract_from_total(counts)
        means = np.divide(totals.sum(axis=0), item_counts, out=self._ratings[items], where=item_counts > 0)
        remaining_means = np.tile(means, (self.block_count, 1))
        np.divide(_subtract_from_total(totals), remaining_counts, out=remaining_means, where=remaining_counts > 0)
        return counts, means.round(MEAN_DECIMALS), remaining_means.round(MEAN_DECIMALS)

    @cached_property
    def _residual_moments(self) -> Sequence[sparse.csc_array]:
        """The sums and the sums of squares of the answers, less each item's mean and each rater's offset."""
        residuals = self.answers["rating"] - self.answers.groupby("item")["rating"].transform("mean")
        residuals -= residuals.groupby(self._rater_indices).transform("mean")
        return [self._sum_by_block(residuals.to_numpy(float) ** power) for power in (1, 2)]

    def _sum_by_block(self, values: np.ndarray) -> sparse.csc_array:
        shape = self.block_count, len(self._ratings)
        return sparse.csc_array((values, (self._blocks, self._item_indices)), shape=shape)


def _subtract_from_total(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=0) - values


def _compute_answer_weights(counts: np.ndarray) -> np.ndarray:
    """Each block's weight in the mean of each item that several blocks answered. No other item compares raters."""
    shared_counts = counts[:, np.count_nonzero(counts, axis=0) > 1]
    return shared_counts / shared_counts.sum(axis=0)


def _compute_workloads(counts: np.ndarray) -> np.ndarray:
    return _compute_answer_weights(counts).sum(axis=1)


def _compute_scale(counts: np.ndarray) -> float:
    """The root of the factor that makes the jackknife unbiased if each block has the same effect on all of its items.

    The factor is (k − 1) / k if groups of k blocks answer the same items. It is nearer to 1 if the groups are mixed.
    """
    if not (weights := _compute_answer_weights(counts)).size:
        return 0.0
    leverages = weights / (1 - weights)
    changes = np.diag(leverages.sum(axis=1)) - leverages @ weights.T  # deleted block × the block whose effect changes
    return float(np.linalg.norm(weights.sum(axis=1)) / np.linalg.norm(changes))
