"""A dataset's judgments as arrays with one row per item, and the metric of scores against them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache, cachedmethod

from simatlas.core.items import WORD_COLUMNS
from simatlas.core.tasks import Task
from simatlas.stats.categories import MIN_CATEGORY_ITEMS, assign_strata, average_categories, split_categories
from simatlas.stats.correlation import compute_correlation, transform_values
from simatlas.stats.estimate import Estimate, RaterInfluences, estimate_mean, sum_rater_influences
from simatlas.stats.rater_panel import RaterPanel
from simatlas.stats.resampling import ClusterBootstrap
from simatlas.stats.sample import Sample

MIN_ITEMS = 3
MIN_SHARED_COVERAGE = 0.8
"""A model joins a test of several models only if at least this share of the test's items remains."""
WHOLE = ("all", "all")

_Result = TypeVar("_Result")
_CACHED_SAMPLE_COUNT = 16
_CACHED_ITEM_COUNT = 500_000  # a small dataset caches more samples, up to this many items in all


def cache_by_mask(attribute: str) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """Return a decorator that caches a method of one item mask in the instance's mapping `attribute`."""
    return cachedmethod(attrgetter(attribute), key=lambda self, mask: np.packbits(mask).tobytes())


@dataclass(frozen=True)
class Judgments:
    items: pd.Index
    ratings: pd.DataFrame
    """items × groups of raters. A task with options has one group, whose values weight the items: the number of
    people's choices, or 1 for an answer key."""
    subsets: dict[tuple[str, str], np.ndarray]
    """A mask for each grouping and subset."""
    item_sets: dict[str, np.ndarray]
    clusters: np.ndarray
    """items × m cluster ids."""
    task: Task
    raters: str
    item_set: str
    metric: str
    resamples: int
    seed: int
    within: str | None = None
    """The grouping within whose subsets the ratings compare. A metric is then the mean over those categories."""
    panels: Mapping[str, RaterPanel] = field(default_factory=dict)
    """The single answers of each group of `ratings` that has them."""

    @property
    def headline(self) -> np.ndarray:
        """The mask of the items on which models are ranked."""
        return self.item_sets[self.item_set] & ~np.isnan(self.headline_ratings)

    @cached_property
    def headline_ratings(self) -> np.ndarray:
        return self.ratings[self.raters].to_numpy()

    @cached_property
    def category_labels(self) -> pd.Series | None:
        """Each item's subset of the grouping `within`, or None if the ratings compare across all items."""
        if self.within is None:
            return None
        labels = pd.Series(None, self.items, object)
        for (_, subset), mask in self.select_subsets(self.within).items():
            labels[mask] = subset
        return labels

    @cached_property
    def categories(self) -> np.ndarray | None:
        """`category_labels` as ids from 0, with NO_CATEGORY for an item that has none."""
        return None if self.category_labels is None else pd.factorize(self.category_labels)[0]

    @cached_property
    def bootstrap(self) -> ClusterBootstrap:
        clusters = self.get_sample(np.ones(len(self.items), bool)).sampled_clusters
        return ClusterBootstrap(clusters, self.resamples, self.seed)

    @cached_property
    def _samples(self) -> LRUCache:
        return LRUCache(max(_CACHED_SAMPLE_COUNT, _CACHED_ITEM_COUNT // max(len(self.items), 1)))

    @cache_by_mask("_samples")
    def get_sample(self, mask: np.ndarray) -> Sample:
        """Return the sample of the items in `mask`."""
        return Sample(self.clusters[mask], None if self.categories is None else assign_strata(self.categories[mask]))

    def estimate_metric(
        self,
        scores: np.ndarray,
        mask: np.ndarray,
        ratings: np.ndarray | None = None,
        metric: str | None = None,
        panel: RaterPanel | None = None,
    ) -> Estimate:
        """The metric of each row of `scores` (rows × items) on the items in `mask`, which must have no NaN.

        `ratings` and `metric` default to the headline's. `panel` has the answers behind explicit `ratings`, which are
        otherwise taken as given. The value is NaN with fewer than MIN_ITEMS items.
        """
        sample, scores, metric = self.get_sample(mask), scores[:, mask], metric or self.metric
        if sample.item_count < MIN_ITEMS:
            return Estimate(np.full(len(scores), np.nan), np.zeros(scores.shape), sample)
        if ratings is None:
            ratings, panel = self.headline_ratings, self.panels.get(self.raters)
        if metric == "accuracy":
            return estimate_mean(scores, sample, ratings[mask])
        raters = self.compute_rater_influence(
            panel, mask, lambda indices: transform_values(scores[:, indices], metric) / len(indices), metric
        )
        return replace(self._estimate_correlation(scores, ratings[mask], mask, metric), raters=raters)

    def split_items(self, mask: np.ndarray, min_item_count: int = MIN_CATEGORY_ITEMS) -> Sequence[np.ndarray]:
        """Return, as indices among the items of `mask`, each set of items on which a statistic is computed."""
        if self.categories is None:
            return [np.arange(mask.sum())]
        return split_categories(self.categories[mask], min_item_count)

    def count_included_items(self, mask: np.ndarray, min_item_count: int = MIN_CATEGORY_ITEMS) -> int:
        """Return the number of items of `mask` in the sets of `split_items`."""
        return sum(map(len, self.split_items(mask, min_item_count)))

    def compute_rater_influence(
        self,
        panel: RaterPanel | None,
        mask: np.ndarray,
        compute_gradient: Callable[[np.ndarray], np.ndarray],
        metric: str,
        min_item_count: int = MIN_CATEGORY_ITEMS,
    ) -> RaterInfluences:
        """Return the influence of `panel` on the mean of a statistic over the sets of `split_items`.

        `compute_gradient` maps a set to the `gradient` of `RaterPanel.compute_influence`. The result is empty unless
        several raters answered one of the items.
        """
        if panel is None:
            return {}
        items, members, parts = np.flatnonzero(mask), self.split_items(mask, min_item_count), []
        for indices in members:
            influence = panel.compute_influence(compute_gradient(indices), items[indices], metric)
            if influence.workloads.any():
                parts.append(({panel.name: influence}, 1 / len(members), indices))
        return sum_rater_influences(parts, len(items))

    def _estimate_correlation(self, scores: np.ndarray, ratings: np.ndarray, mask: np.ndarray, metric: str) -> Estimate:
        """`scores` and `ratings` have only the items of `mask`."""
        sample = self.get_sample(mask)
        if self.categories is None:
            return Estimate(*compute_correlation(np.ascontiguousarray(scores), ratings, metric), sample)

        def correlate_category(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return compute_correlation(scores.take(indices, axis=1), ratings[indices], metric)

        members = split_categories(self.categories[mask])
        return Estimate(*average_categories(correlate_category, members, scores.shape), sample)

    def select_subsets(self, *groupings: str) -> dict[tuple[str, str], np.ndarray]:
        return {key: mask for key, mask in self.subsets.items() if key[0] in groupings}


def assign_clusters(items: pd.DataFrame, task: Task) -> np.ndarray:
    """Return items × m cluster ids. Case and word order are ignored, so a pair and its reverse are one cluster."""
    columns = [[WORD_COLUMNS[position] for position in key] for key in task.cluster_keys]
    spelling_ids, spellings = pd.factorize(items[np.ravel(columns)].to_numpy().ravel())
    word_ids = pd.factorize(pd.Series(spellings).str.casefold(), sort=True)[0][spelling_ids]
    word_ids = np.sort(word_ids.reshape(len(items) * len(columns), -1), axis=1)
    keys = np.ravel_multi_index(tuple(word_ids.T), (len(spellings),) * word_ids.shape[1])
    return np.unique(keys, return_inverse=True)[1].reshape(len(items), -1)


def group_by_coverage(rows: np.ndarray, mask: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """Yield the indices of the `rows` (rows × items) that cover the same items of `mask`, and those items as a mask."""
    groups: dict[bytes, tuple[list[int], np.ndarray]] = {}
    for index, present in enumerate(~np.isnan(rows) & mask):
        groups.setdefault(present.tobytes(), ([], present))[0].append(index)
    return iter(groups.values())


def select_covering_models(coverage: Mapping[str, np.ndarray], mask: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the models that together score MIN_SHARED_COVERAGE of `mask`, and the items that all of them score.

    `coverage` has each model's mask of scored items. Models are admitted in descending order of coverage.
    """
    selected, shared = set(), mask
    for name in sorted(coverage, key=lambda name: -(coverage[name] & mask).sum()):
        if (shared & coverage[name]).sum() >= MIN_SHARED_COVERAGE * mask.sum():
            selected.add(name)
            shared = shared & coverage[name]
    return [name for name in coverage if name in selected], shared
