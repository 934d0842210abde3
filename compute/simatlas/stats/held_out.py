"""A model's best layer, evaluated out of bag: on items that share no cluster with the items that chose it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from cachetools import LRUCache

from simatlas.stats.estimate import Estimate, sum_rater_influences
from simatlas.stats.judgments import Judgments, cache_by_mask, group_by_coverage

Statistic = Callable[[np.ndarray, np.ndarray], Estimate]
"""From scores (layers × items) and a mask of items that all of those layers score, to one value a layer."""

_CACHED_ESTIMATE_COUNT = 4
_CHOICE_VARIANCE_SHARE = 0.6  # calibrated by simulation on independent layers, where 0 covers 80% and 1 over 99%


@dataclass(frozen=True)
class HeldOutModel:
    """The layers that some bootstrap resample chose. A model without layers has one, labelled NaN."""

    judgments: Judgments
    layers: np.ndarray
    scores: np.ndarray
    """layers × items."""
    layer_weights: np.ndarray
    """The share of the resamples that chose each layer."""
    item_weights: np.ndarray
    """layers × items: the same share, among the resamples in which the item was out of bag."""
    peak: tuple[float, float] | None = None
    """The layer with the highest in-sample value, and that value."""
    _estimates: LRUCache = field(default_factory=partial(LRUCache, _CACHED_ESTIMATE_COUNT), init=False, repr=False)

    @property
    def scored(self) -> np.ndarray:
        """The mask of the items that the most frequently chosen layer scores."""
        return ~np.isnan(self.scores[self.layer_weights.argmax()])

    @cache_by_mask("_estimates")
    def estimate_metric(self, mask: np.ndarray) -> Estimate:
        """Return the held-out headline metric on `mask`, a subset of `scored`."""
        return self.estimate_statistic(self.judgments.estimate_metric, mask)

    def estimate_statistic(self, statistic: Statistic, mask: np.ndarray) -> Estimate:
        """Return the held-out value of `statistic` on `mask`, a subset of `scored`.

        It is the mean over items of the layers' jackknife pseudo-values, weighted by `item_weights`. Its influence
        values are the weighted mean of the layers'. The variance of the choice, which becomes `extra_variance`, is
        proportional to the variance of the layers' errors around their weighted mean.
        """
        if len(self.layers) == 1:
            return statistic(self.scores, mask)[0]
        by_layer = _estimate_layers(statistic, self.scores, mask, self.judgments)
        is_defined = ~np.isnan(by_layer.value)
        weights = self.layer_weights * is_defined
        if weights.sum() < 0.5:
            return Estimate(np.array(np.nan), np.zeros(mask.sum()), by_layer.sample)
        weights /= weights.sum()
        item_weights = _normalise_columns(self.item_weights[:, mask] * is_defined[:, None], weights)
        value = (item_weights * np.nan_to_num(_compute_pseudo_values(by_layer))).sum(axis=0).mean()
        influence = weights @ by_layer.influence
        variances = by_layer.sample.estimate_variance(
            np.vstack([influence, by_layer.influence]), by_layer.is_linear
        ).total
        choice_variance = _CHOICE_VARIANCE_SHARE * np.maximum(weights @ variances[1:] - variances[0], 0)
        raters = by_layer.map_raters(partial(np.matmul, weights))
        return Estimate(value, influence, by_layer.sample, choice_variance, raters, by_layer.is_linear)

    def tabulate_scores(self) -> pd.DataFrame:
        """Return the rows of `held_out_scores`: each item at the layer most often chosen without it, indexed by item.

        Layers differ in the level and spread of their scores, so each is standardised, which uses no ratings.
        """
        values = pd.DataFrame(self.scores.T)
        if self.peak and self.judgments.categories is not None:
            by_category = values.groupby(self.judgments.categories)
            values = by_category.rank(pct=True)
            if self.judgments.metric == "pearson":
                deviations = by_category.transform("std", ddof=0).replace(0, np.inf)
                values = (self.scores.T - by_category.transform("mean")) / deviations
        elif self.peak and self.judgments.metric == "spearman":
            values = values.rank(pct=True)
        elif self.peak and self.judgments.metric == "pearson":
            values = (values - values.mean()) / values.std(ddof=0)
        rows = np.flatnonzero(self.scored)
        chosen = np.where(np.isnan(self.scores), -1, self.item_weights).argmax(axis=0)[rows]
        columns = {"layer": self.layers[chosen], "value": values.to_numpy()[rows, chosen]}
        return pd.DataFrame(columns, index=self.judgments.items[rows].rename("item"))

    def tabulate_choice(self) -> pd.DataFrame:
        """Return the row of `layer_choices`, if the model has layers."""
        if self.peak is None:
            return pd.DataFrame()
        layer = self.layers[self.layer_weights.argmax()]
        return pd.DataFrame([{"layer": layer, "peak_layer": self.peak[0], "peak_value": self.peak[1]}])


def select_layers(scores: pd.DataFrame, judgments: Judgments) -> HeldOutModel:
    """Choose the best layer of `scores` (items × layers) in each bootstrap resample of the clusters."""
    values, layers = np.ascontiguousarray(scores.to_numpy(float).T), scores.columns.to_numpy(float)
    if np.isnan(layers).all():
        return _select_widest_layer(values, layers, judgments)
    mask = judgments.headline & ~np.isnan(values).all(axis=0)
    by_layer = _estimate_layers(judgments.estimate_metric, values, mask, judgments)
    if not len(candidates := np.flatnonzero(~np.isnan(by_layer.value))):
        return _select_widest_layer(values, layers, judgments)

    # A layer's advantage on an item is relative to the other layers' mean, and 0 if it has no score. An empty cell
    # therefore does not disqualify a layer, and a layer cannot win by omitting difficult items.
    pseudo_values = np.ma.array(_compute_pseudo_values(by_layer), mask=np.isnan(values[:, mask]))[candidates]
    advantages = np.zeros((len(candidates), len(mask)), np.float32)
    advantages[:, mask] = (pseudo_values - pseudo_values.mean(axis=0)).filled(0)
    choice_counts, item_counts = _count_choices(advantages, judgments)

    is_chosen, peak_index = choice_counts > 0, np.nanargmax(by_layer.value)
    layer_weights, chosen = choice_counts[is_chosen] / choice_counts.sum(), candidates[is_chosen]
    item_weights = _normalise_columns(item_counts[is_chosen], layer_weights)
    peak = layers[peak_index], by_layer.value[peak_index]
    return HeldOutModel(judgments, layers[chosen], values[chosen], layer_weights, item_weights, peak)


def _select_widest_layer(values: np.ndarray, layers: np.ndarray, judgments: Judgments) -> HeldOutModel:
    """The layer that scores the most items, for a model without layers or without a defined metric."""
    index = [int((~np.isnan(values)).sum(axis=1).argmax())]
    return HeldOutModel(judgments, layers[index], values[index], np.ones(1), np.ones((1, values.shape[1])))


def _count_choices(advantages: np.ndarray, judgments: Judgments) -> tuple[np.ndarray, np.ndarray]:
    """How many resamples chose each layer: in all, and for each item (layers × items) while it was out of bag."""
    layer_count, item_count = advantages.shape
    choice_counts, item_counts = np.zeros(layer_count), np.zeros((item_count, layer_count), np.float32)
    for weights, is_out_of_bag in judgments.bootstrap.get_chunks():
        layer_totals = (advantages @ weights).T
        choices = np.eye(layer_count, dtype=np.float32)[layer_totals.argmax(axis=1)]
        if (is_informative := layer_totals.any(axis=1)).any():  # an empty resample has no best layer
            choices[~is_informative] = 0
        choice_counts += choices.sum(axis=0)
        item_counts += is_out_of_bag.astype(np.float32) @ choices
    return choice_counts, item_counts.T.astype(float)


def _estimate_layers(statistic: Statistic, scores: np.ndarray, mask: np.ndarray, judgments: Judgments) -> Estimate:
    """`statistic` of each layer on the items of `mask` that it scores. Its other items have influence 0."""
    sample, rater_parts, is_linear = judgments.get_sample(mask), [], False
    value, influence = np.empty(len(scores)), np.zeros((len(scores), sample.item_count))
    for indices, scored in group_by_coverage(scores, mask):
        estimate = statistic(scores[indices], scored)
        value[indices], influence[np.ix_(indices, scored[mask])] = estimate.value, estimate.influence
        is_linear |= estimate.is_linear
        selection = np.eye(len(scores))[:, indices]
        rater_parts.append((estimate.map_raters(partial(np.matmul, selection)), 1.0, scored[mask]))
    raters = sum_rater_influences(rater_parts, sample.item_count)
    return Estimate(value, influence, sample, raters=raters, is_linear=is_linear)


def _compute_pseudo_values(estimate: Estimate) -> np.ndarray:
    """Per-item values whose mean is the estimate. For accuracy they are the items' credits."""
    return estimate.value[:, None] + estimate.sample.item_count * estimate.influence


def _normalise_columns(weights: np.ndarray, default: np.ndarray) -> np.ndarray:
    """`weights` scaled to column sums of 1, with `default` in place of each all-zero column."""
    totals = weights.sum(axis=0)
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), default[:, None])
