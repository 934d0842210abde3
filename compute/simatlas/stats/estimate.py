"""A statistic with its influence values, so that a function of several statistics has a variance too."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.optimize import approx_fprime

from simatlas.stats.rater_panel import RaterInfluence, RaterVariance
from simatlas.stats.sample import Sample, Variance

RaterInfluences = Mapping[str, RaterInfluence]
"""By the name of a group of raters. Groups are independent."""


@dataclass(frozen=True)
class Estimate:
    """One statistic, or an array of them, on one sample. A statistic that is undefined has the value NaN."""

    value: np.ndarray
    influence: np.ndarray
    """Shape (*value.shape, items): the derivative of the value with respect to each item's weight. It sums to 0."""
    sample: Sample
    extra_variance: np.ndarray | float = 0.0
    """Variance from the choice of a layer. Independent between estimates."""
    raters: RaterInfluences = field(default_factory=dict)
    """The groups whose raters count as sampled. The mean ratings of any other group are taken as given."""
    is_linear: bool = False
    """Whether the statistic is a mean over items, as an accuracy is, or a weighted sum of such means."""

    def __getitem__(self, index: int) -> "Estimate":
        extra_variance = np.broadcast_to(self.extra_variance, self.value.shape)[index]
        raters = self.map_raters(itemgetter(index))
        return Estimate(self.value[index], self.influence[index], self.sample, extra_variance, raters, self.is_linear)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return combine_paired([self, other], [1, -1])

    def map_raters(self, function: Callable[[np.ndarray], np.ndarray]) -> RaterInfluences:
        """Return `raters` for a linear `function` of the statistics."""
        return {name: influence.apply_linear_map(function) for name, influence in self.raters.items()}

    def compute_stimulus_variance(self) -> Variance:
        """Return the variance over stimuli, without `extra_variance`."""
        return self.sample.estimate_variance(self.influence, self.is_linear)

    def compute_variance(self) -> Variance:
        """Return the variance over stimuli and raters."""
        total, independent, degrees = self.compute_stimulus_variance()
        rater_variances = [influence.compute_variance() for influence in self.raters.values()]
        total, degrees = add_rater_variances(total + self.extra_variance, degrees, rater_variances)
        return Variance(total, independent, degrees)


def add_rater_variances(
    variance: np.ndarray, degrees: np.ndarray, groups: Sequence[RaterVariance]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the stimuli's `variance` plus that of the raters of `groups`, and its degrees of freedom.

    Each source's degrees of freedom are weighted by its share of the variance, and not by the square as in
    Satterthwaite's approximation: with 3 raters, the raters' share is often underestimated.
    """
    if not groups:
        return variance, degrees
    total = variance + sum(np.maximum(group.jackknife - group.noise, 0) for group in groups)
    weight = variance / degrees + sum(np.minimum(group.jackknife, total) / group.degrees for group in groups)
    return total, np.divide(total, weight, out=np.array(degrees, float), where=weight > 0).clip(min=1)


def estimate_mean(values: np.ndarray, sample: Sample, weights: np.ndarray | None = None) -> Estimate:
    """Return the mean over the last axis of `values`, weighted by the items' `weights` if they are given."""
    weights = np.ones(values.shape[-1]) if weights is None else weights
    mean = (values * weights).sum(axis=-1) / weights.sum()
    return Estimate(mean, (values - mean[..., None]) * weights / weights.sum(), sample, is_linear=True)


def combine_paired(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Return the weighted sum of estimates that are all computed on the same items."""
    return _combine_estimates(estimates, weights, [slice(None)] * len(estimates), estimates[0].sample)


def combine_disjoint(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Return the weighted sum of estimates on disjoint sets of items, which may share clusters and raters."""
    ends = np.cumsum([estimate.sample.item_count for estimate in estimates])
    items = [slice(end - estimate.sample.item_count, end) for estimate, end in zip(estimates, ends, strict=True)]
    return _combine_estimates(
        estimates, weights, items, Sample.concatenate_samples([estimate.sample for estimate in estimates])
    )


def apply_function(function: Callable[[np.ndarray], float], estimates: Sequence[Estimate]) -> Estimate:
    """Return `function` of the values of single `estimates` on the same items, by the delta method."""
    values = np.array([estimate.value for estimate in estimates], float)
    linear = combine_paired(estimates, approx_fprime(values, function))
    return Estimate(np.array(function(values)), linear.influence, linear.sample, linear.extra_variance, linear.raters)


def sum_rater_influences(parts: Iterable[tuple[RaterInfluences, float, Any]], item_count: int) -> RaterInfluences:
    """Return the weighted sum of `parts`: influences, a weight, and the indices of their items among `item_count`."""
    sums: dict[str, RaterInfluence] = {}
    for influences, weight, items in parts:
        for name, part in influences.items():
            if name not in sums:
                by_item = np.zeros((*part.by_item.shape[:-1], item_count))
                sums[name] = RaterInfluence(np.zeros_like(part.by_block), by_item, np.zeros_like(part.workloads))
            sums[name].by_block[...] += weight * part.by_block
            sums[name].by_item[..., items] += weight * part.by_item
            sums[name].workloads[...] += part.workloads
    return sums


def _combine_estimates(
    estimates: Sequence[Estimate], weights: Sequence[float], items: Sequence[slice], sample: Sample
) -> Estimate:
    terms = list(zip(estimates, weights, items, strict=True))
    value = np.sum([weight * estimate.value for estimate, weight, _ in terms], axis=0)
    influence = np.zeros((*value.shape, sample.item_count))
    for estimate, weight, indices in terms:
        influence[..., indices] += weight * estimate.influence
    extra_variance = sum(weight**2 * estimate.extra_variance for estimate, weight, _ in terms)
    parts = [(estimate.raters, weight, indices) for estimate, weight, indices in terms]
    raters, is_linear = sum_rater_influences(parts, sample.item_count), all(one.is_linear for one in estimates)
    return Estimate(value, influence, sample, extra_variance, raters, is_linear)
