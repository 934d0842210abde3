"""Correlations corrected for the unreliability of the mean rating: explained variance, and the language effect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from simatlas.stats.effects import iterate_language_cells
from simatlas.stats.estimate import Estimate, combine_paired, sum_rater_influences
from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import describe_sampling, summarise_difference
from simatlas.stats.judgments import Judgments, cache_by_mask
from simatlas.stats.rater_panel import RaterPanel
from simatlas.stats.rater_reliability import estimate_agreement

MIN_RELIABILITY = 0.2
"""Below it, dividing by the ceiling is too unstable for an interval to hold."""


@dataclass(frozen=True)
class ReliableGroup:
    """A group of raters with a known reliability: from `panel`, or else the constant `published_reliability`."""

    judgments: Judgments
    ratings: np.ndarray
    panel: RaterPanel | None
    published_reliability: float = np.nan
    _ceilings: dict[bytes, Estimate] = field(default_factory=dict, init=False, repr=False)

    def estimate_corrected_metric(self, scores: np.ndarray, mask: np.ndarray) -> Estimate:
        """Return the metric of each row of `scores` divided by the ceiling, by the delta method."""
        metric = self.judgments.estimate_metric(scores, mask, self.ratings, panel=self.panel)
        if np.isnan((ceiling := self.get_ceiling(mask)).value):
            return replace(metric, value=metric.value * np.nan)
        expand = partial(np.outer, -np.nan_to_num(metric.value) / ceiling.value)
        change = Estimate(
            np.zeros(len(scores)), expand(ceiling.influence), metric.sample, 0, ceiling.map_raters(expand)
        )
        return combine_paired([metric, change], [1 / float(ceiling.value)] * 2)

    @cache_by_mask("_ceilings")
    def get_ceiling(self, mask: np.ndarray) -> Estimate:
        """Return the noise ceiling on the items of `mask`, or NaN if the reliability is under MIN_RELIABILITY."""
        sample, panel = self.judgments.get_sample(mask), self.panel
        influence = np.zeros(sample.item_count)
        undefined = Estimate(np.array(np.nan), influence, sample)
        if panel is None:
            reliability = self.published_reliability
            return replace(undefined, value=np.sqrt(reliability)) if reliability >= MIN_RELIABILITY else undefined
        items, members = np.flatnonzero(mask), self.judgments.split_items(mask)
        reliabilities, rater_parts = [], []
        for indices in members:
            labels = self.judgments.items[items[indices]]
            answers = panel.answers[panel.answers["item"].isin(labels)]
            halves = estimate_agreement(answers, self.judgments, "split-half").get("split-half")
            if halves is None or not halves.value > 0:
                return undefined
            reliabilities.append(reliability := float(2 * halves.value / (1 + halves.value)))
            weight = np.sqrt(reliability) / 2 / len(members)  # the derivative by the logarithm of the reliability
            answered = indices[labels.isin(answers["item"])]
            influence[answered] = weight * halves.influence / (halves.value * (1 + halves.value))
            rater_parts.append(({panel.name: panel.compute_reliability_influence(items[indices])}, weight, indices))
        if not members or np.mean(reliabilities) < MIN_RELIABILITY:
            return undefined
        raters = sum_rater_influences(rater_parts, sample.item_count)
        return Estimate(np.sqrt(reliabilities).mean(), influence, sample, raters=raters)


def tabulate_explained_variance(model: HeldOutModel, group: ReliableGroup) -> pd.DataFrame:
    """Return the row of `explained_variance`. A negative correlation explains nothing."""
    mask = model.judgments.headline & model.scored
    row: dict[str, object] = {
        "n": model.judgments.count_included_items(mask),
        "is_ceiling_published": group.panel is None,
    }
    if np.isnan(model.estimate_metric(mask).value):
        return pd.DataFrame([row | {"missing": "the model has no correlation"}])
    estimate = model.estimate_statistic(group.estimate_corrected_metric, mask)
    if np.isnan(estimate.value):
        return pd.DataFrame([row | {"missing": f"the mean rating's reliability is unknown or under {MIN_RELIABILITY}"}])
    corrected = summarise_difference(estimate, model.judgments.metric, limit=max(abs(float(estimate.value)), 1))
    value, low, high = np.maximum([corrected[name] for name in ("difference", "ci_low", "ci_high")], 0) ** 2
    row |= {"noise_ceiling": float(group.get_ceiling(mask).value), "corrected_r": corrected["difference"]}
    return pd.DataFrame([{**row, "value": value, "ci_low": low, "ci_high": high, **describe_sampling(estimate)}])


def tabulate_corrected_language_effects(
    model: HeldOutModel, own: ReliableGroup, others: Mapping[str, ReliableGroup], languages: Mapping[str, str]
) -> pd.DataFrame:
    """Return the rows of `corrected_language_effects`, without `p_adjusted`."""
    rows, judgments = [], model.judgments
    other_ratings = pd.DataFrame({name: group.ratings for name, group in others.items()})
    for labels, _, mask in iterate_language_cells(other_ratings, languages, judgments, model.scored):
        other = others[labels["other_raters"]]
        effect = model.estimate_statistic(partial(_estimate_corrected_effect, own, other), mask)
        if np.isnan(effect.value):
            continue
        value, other_value = (
            float(model.estimate_statistic(one.estimate_corrected_metric, mask).value) for one in (own, other)
        )
        values = {
            "value": value,
            "other_value": other_value,
            "noise_ceiling": float(own.get_ceiling(mask).value),
            "other_noise_ceiling": float(other.get_ceiling(mask).value),
            "is_ceiling_published": own.panel is None or other.panel is None,
        }
        rows.append(labels | values | summarise_difference(effect, judgments.metric) | describe_sampling(effect, 2))
    table = pd.DataFrame(rows)
    # A published reliability is that of the whole set, and does not hold for a subset.
    return table[(table["grouping"] == "all") | ~table["is_ceiling_published"]] if rows else table


def _estimate_corrected_effect(
    own: ReliableGroup, other: ReliableGroup, scores: np.ndarray, mask: np.ndarray
) -> Estimate:
    return own.estimate_corrected_metric(scores, mask) - other.estimate_corrected_metric(scores, mask)
