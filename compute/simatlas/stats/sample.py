"""The variance of an estimate whose items share clusters (words, word pairs or analogy stems).

Clusters are an items × m integer array: each row lists the ids of the clusters that the item belongs to.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

NO_CLUSTER = -1
NO_STRATUM = -1
MIN_INTERVAL_ITEMS = 10
"""With fewer items there is no variance estimate: the interval is the statistic's whole range, and there is no p."""

_MAX_CLUSTER_SHARE = 0.5  # a cluster with a larger share of the items is a constant of the design, not a sampled unit
# Small-sample corrections for correlations, calibrated by simulation. Both vanish with many clusters.
_LEVERAGE_CORRECTION = 6  # influence values understate the effect of deleting an extreme cluster, by O(1 / clusters)
_KURTOSIS_CORRECTION = 3  # clusters' sums of products are heavy-tailed, so each gives less than a degree of freedom
_WORKING_CORRELATION = 0.25  # assumed between items of one cluster, for the degrees of freedom only


class Variance(NamedTuple):
    total: np.ndarray
    independent: np.ndarray
    """The variance that the estimate would have if no items shared a cluster."""
    degrees_of_freedom: np.ndarray


class Sample:
    """The items that an estimate is computed from, with their cluster structure.

    `strata` numbers, from 0, disjoint groups of items on which separate statistics are computed and then combined.
    Cluster sizes are taken relative to the stratum. An item with NO_STRATUM enters no statistic: it has influence 0,
    joins stratum 0, and is not in `included_count`.
    """

    def __init__(self, clusters: np.ndarray, strata: np.ndarray | None = None) -> None:
        self.clusters = clusters
        self.item_count = len(clusters)
        self.is_included = np.ones(self.item_count, bool) if strata is None else strata != NO_STRATUM
        self.included_count = int(self.is_included.sum())
        self.strata = np.zeros(self.item_count, int) if strata is None else np.where(self.is_included, strata, 0)
        self.stratum_sizes = np.bincount(self.strata, minlength=1)

    @classmethod
    def concatenate_samples(cls, samples: Sequence["Sample"]) -> "Sample":
        """Join samples that have no item in common. They may share clusters."""
        offsets = np.cumsum([0, *(len(sample.stratum_sizes) for sample in samples[:-1])])
        strata = [
            np.where(sample.is_included, sample.strata + offset, NO_STRATUM)
            for sample, offset in zip(samples, offsets, strict=True)
        ]
        return cls(np.concatenate([sample.clusters for sample in samples]), np.concatenate(strata))

    @cached_property
    def sampled_clusters(self) -> np.ndarray:
        """`clusters` reduced to the ids that make items dependent, renumbered from 0 and padded with NO_CLUSTER.

        An id is dropped if it is repeated within an item, occurs in one item only, or covers most of a stratum. An item
        with no id left gets its own. Rows are sorted in descending order, so column 0 is never NO_CLUSTER.
        """
        clusters = np.sort(self.clusters, axis=1)
        clusters[:, 1:][clusters[:, 1:] == clusters[:, :-1]] = NO_CLUSTER
        is_single = np.bincount(clusters.ravel() + 1)[clusters + 1] == 1
        clusters[is_single | (self._compute_shares(clusters) > _MAX_CLUSTER_SHARE)] = NO_CLUSTER
        isolated = np.flatnonzero((clusters == NO_CLUSTER).all(axis=1))
        clusters[isolated, 0] = clusters.max() + 1 + np.arange(len(isolated))
        is_member = clusters != NO_CLUSTER
        clusters[is_member] = np.unique(clusters[is_member], return_inverse=True)[1]
        return -np.sort(-clusters, axis=1)

    @cached_property
    def max_design_effect(self) -> float:
        """The factor by which a mean's variance grows if the items of each cluster are perfectly correlated."""
        return float((self._cluster_sizes**2).sum() / self._cluster_sizes.sum())

    def estimate_variance(self, influence: np.ndarray, is_linear: bool = False) -> Variance:
        """The linearised leave-one-cluster-out jackknife, for influence values of shape (..., items).

        The jackknife counts an item's own noise once for each of its clusters, so the repeats are subtracted. The
        result is at least the variance for independent items. It is NaN below MIN_INTERVAL_ITEMS items in a stratum.
        `is_linear` omits the small-sample corrections: a mean's influence values are exact, and are not products.
        """
        shape = influence.shape[:-1]
        if self.stratum_sizes.min() < MIN_INTERVAL_ITEMS:
            return Variance(*np.full((3, *shape), np.nan))
        columns = np.ascontiguousarray(influence.reshape(-1, self.item_count).T)
        sizes = self.stratum_sizes[self.strata]
        independent = (sizes / (sizes - 1)) @ columns**2
        matrix, signs = self._jackknife_terms
        excess = np.maximum(signs @ (matrix @ columns) ** 2 - independent, 0)
        leverage, kurtosis = (0, 1) if is_linear else (_LEVERAGE_CORRECTION, _KURTOSIS_CORRECTION)
        total = independent + excess * (1 + leverage / self._cluster_degrees)

        # Satterthwaite's approximation: the part in excess of `independent` is estimated from the clusters alone.
        independent_share = np.divide(independent, total, out=np.ones_like(total), where=total > 0) ** 2
        item_degrees = self.stratum_sizes.min() - 1
        cluster_degrees = max(self._cluster_degrees / kurtosis, 1)
        degrees = 1 / (independent_share / item_degrees + (1 - independent_share) / cluster_degrees)
        return Variance(total.reshape(shape), independent.reshape(shape), degrees.reshape(shape))

    def _compute_shares(self, clusters: np.ndarray) -> np.ndarray:
        """For each entry of `clusters`, the share of the item's stratum that is in that cluster."""
        keys = (clusters + 1) * len(self.stratum_sizes) + self.strata[:, None]
        return np.bincount(keys.ravel())[keys] / self.stratum_sizes[self.strata, None]

    @cached_property
    def _cluster_sizes(self) -> np.ndarray:
        return np.bincount(self.sampled_clusters[self.sampled_clusters != NO_CLUSTER]).astype(float)

    @cached_property
    def _cluster_degrees(self) -> float:
        """The effective number of clusters minus 1: the actual number if their sizes are equal, and otherwise less."""
        variances = self._cluster_sizes * (1 + _WORKING_CORRELATION * (self._cluster_sizes - 1))
        return float(np.clip(variances.sum() ** 2 / (variances**2).sum() - 1, 1, self.stratum_sizes.min() - 1))

    @cached_property
    def _jackknife_terms(self) -> tuple[sparse.csr_array, np.ndarray]:
        """A terms × items matrix of weights, and the coefficient of each term's squared weighted sum.

        By inclusion-exclusion, single clusters are added, intersections of two subtracted, and those of three added.
        """
        clusters = self.sampled_clusters
        cluster_count, width = len(self._cluster_sizes), clusters.shape[1]
        items, slots = np.nonzero(clusters != NO_CLUSTER)
        weights = 1 / (1 - self._compute_shares(clusters)[items, slots])
        blocks = [sparse.csr_array((weights, (clusters[items, slots], items)), shape=(cluster_count, self.item_count))]
        signs = [np.full(cluster_count, 1 - 1 / cluster_count)]
        for order in range(2, width + 1):
            members = np.concatenate([clusters[:, list(chosen)] for chosen in combinations(range(width), order)])
            if len(rows := np.flatnonzero(members[:, -1] != NO_CLUSTER)):
                terms = np.zeros(len(rows), int)
                for column in members[rows].T:
                    terms = pd.factorize(terms * cluster_count + column)[0]
                shape = (terms.max() + 1, self.item_count)
                blocks.append(sparse.csr_array((np.ones(len(rows)), (terms, rows % self.item_count)), shape=shape))
                signs.append(np.full(shape[0], (-1.0) ** (order - 1)))
        return sparse.vstack(blocks, format="csr"), np.concatenate(signs)
