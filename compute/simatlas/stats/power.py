"""The projection of a pilot's comparison to other numbers of items, stimuli and raters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from simatlas.stats.attenuation import MIN_RELIABILITY, ReliableGroup
from simatlas.stats.estimate import Estimate
from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import compute_standard_error, describe_sampling
from simatlas.stats.planned_study import PlannedStudy, compute_variance_ratios
from simatlas.stats.rater_panel import MAX_RATER_BLOCKS, RaterVariance

DEFAULT_FACTORS = (1, 2, 4)
"""The multiples of the pilot's numbers of items and of raters that are projected unless others are given."""
_MIN_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Pilot:
    """The difference between two `models`, or the result of one, on the headline items that they score.

    `group` is the headline group, if its reliability is known.
    """

    models: Sequence[HeldOutModel]
    group: ReliableGroup | None = None

    @cached_property
    def mask(self) -> np.ndarray:
        return np.logical_and.reduce([self.models[0].judgments.headline, *(model.scored for model in self.models)])

    @cached_property
    def estimate(self) -> Estimate:
        first, *others = (model.estimate_metric(self.mask) for model in self.models)
        return first - others[0] if others else first

    @cached_property
    def standard_error(self) -> float:
        """NaN if the pilot has no interval."""
        if np.isnan(self.estimate.value):
            return np.nan
        return compute_standard_error(self.estimate, self.models[0].judgments.metric)[0]

    @cached_property
    def reliability(self) -> float:
        """Of the mean rating. NaN without single answers, or below MIN_RELIABILITY."""
        if self.group is None or not self.estimate.raters:
            return np.nan
        return float(self.group.get_ceiling(self.mask).value) ** 2

    @cached_property
    def rater_count(self) -> float:
        """The harmonic mean number of raters of an item. NaN if `reliability` is, since it cannot be varied then."""
        if self.group is None or self.group.panel is None or np.isnan(self.reliability):
            return np.nan
        counts = self.group.panel.answer_counts[self.mask]
        return float(stats.hmean(counts[counts > 0]))

    @cached_property
    def stimulus_count(self) -> int:
        """The number of distinct clusters: words, word pairs or stems."""
        return len(np.unique(self.estimate.sample.clusters))

    def explain_fixed_raters(self) -> str:
        """Return the reason why `rater_count` is NaN."""
        if self.estimate.raters:
            return f"the reliability of its mean ratings is under {MIN_RELIABILITY}"
        return "it has no single raters' ratings"

    def compute_gain(self, rater_count: float) -> float:
        """Return the factor by which `rater_count` raters change the reliability, by the Spearman–Brown formula."""
        ratio = self._compute_rater_ratio(rater_count)
        return 1.0 if ratio == 1 else ratio / (1 + (ratio - 1) * self.reliability)

    def project_study(self, item_count: int, rater_count: float, stimulus_count: int) -> PlannedStudy:
        """Return the variance components in a study of another size.

        The items' own variance falls with `item_count`, and that of the clusters with `stimulus_count`. More raters
        raise the reliability, and so the correlations, whose variance changes as under normality. The raters' own
        variance falls with their number. Each variance is a vector: the projection of this pilot's, and then those
        of the resampled pilots that `_correct_bias` requires.
        """
        estimate, gain = self.estimate, self.compute_gain(rater_count)
        item_ratio, stimulus_ratio = item_count / estimate.sample.item_count, stimulus_count / self.stimulus_count
        pilot_variance = float(estimate.compute_variance().total)
        total, independent, degrees = estimate.compute_stimulus_variance()
        variance = independent / item_ratio + (total - independent + estimate.extra_variance) / stimulus_ratio
        if gain != 1:
            variance *= self._compute_normal_variance(gain) / self._compute_normal_variance(1)
        # The small-sample correction of the pilot's variance is inversely proportional to the item count.
        correction = 1 + (self.standard_error**2 / pilot_variance - 1) / item_ratio if pilot_variance else 1
        variance = float(variance * correction) or (self.standard_error / item_ratio) ** 2
        variances = variance * np.append(1, compute_variance_ratios(self._variance_degrees, is_permuted=True))

        raters = None
        for influence in estimate.raters.values():  # there is at most one group
            jackknife, noise, rater_degrees = influence.compute_variance()
            rater_ratio = self._compute_rater_ratio(rater_count)
            jackknives = jackknife * np.append(1, compute_variance_ratios(rater_degrees))
            scale = correction * gain / rater_ratio
            excess, noise = scale * np.maximum(jackknives - noise, 0), scale * noise / item_ratio
            rater_degrees = float(np.clip((rater_degrees + 1) * rater_ratio, 2, MAX_RATER_BLOCKS)) - 1
            raters = RaterVariance(excess + noise, noise, rater_degrees)
        return PlannedStudy(variances, max(float(degrees) * min(item_ratio, stimulus_ratio), 1), raters)

    @cached_property
    def _variance_degrees(self) -> float:
        """The degrees of freedom of the pilot's variance over stimuli, which heavy-tailed influence values reduce."""
        squares = self.estimate.influence**2
        degrees = float(self.estimate.compute_stimulus_variance().degrees_of_freedom)
        return min(degrees, 2 * len(squares) * squares.mean() ** 2 / squares.var()) if squares.var() else degrees

    def _compute_rater_ratio(self, rater_count: float) -> float:
        return 1.0 if np.isnan(self.rater_count) else rater_count / self.rater_count

    def _compute_normal_variance(self, gain: float) -> float:
        """n times the statistic's variance under normality (Steiger 1980), with the reliability times `gain`."""
        a, *others = np.clip(np.sqrt(gain) * self._correlations[:-1], -0.99, 0.99)
        if not others:
            return float((1 - a**2) ** 2)
        b, between = others[0], self._correlations[-1]
        covariance = between * (1 - a**2 - b**2) - a * b * (1 - a**2 - b**2 - between**2) / 2
        return max(float((1 - a**2) ** 2 + (1 - b**2) ** 2 - 2 * covariance), 1e-12)

    @cached_property
    def _correlations(self) -> np.ndarray:
        """Each model's correlation with the ratings, and then that of the first model with the last."""
        first, last = (model.scores[model.layer_weights.argmax()] for model in (self.models[0], self.models[-1]))
        between = self.models[0].judgments.estimate_metric(first[None], self.mask, last).value[0]
        return np.array([*(model.estimate_metric(self.mask).value for model in self.models), between])


def tabulate_power(
    pilot: Pilot,
    item_counts: Iterable[int] = (),
    rater_counts: Iterable[int] = (),
    stimulus_count: int | None = None,
    difference: float | None = None,
    margin: float | None = None,
) -> pd.DataFrame:
    """Return the rows of `power_projections`: one for each combination of `item_counts` and `rater_counts`.

    Args:
        pilot: It must have a standard error.
        item_counts: By default, the pilot's number times DEFAULT_FACTORS.
        rater_counts: Raters of each item, with the same default. They require `pilot.rater_count`.
        stimulus_count: By default it grows in proportion to the items, so that each is reused as often as in the pilot.
        difference: The true difference in the new study. By default it is the pilot's, at the new reliability.
        margin: Adds the power of the equivalence test.
    """
    pilot_item_count = pilot.estimate.sample.item_count
    item_counts = list(item_counts) or [factor * pilot_item_count for factor in DEFAULT_FACTORS]
    raters = [np.nan] if np.isnan(pilot.rater_count) else [round(k * pilot.rater_count) for k in DEFAULT_FACTORS]
    rows = []
    for item_count, rater_count in product(item_counts, list(rater_counts) or raters):
        stimuli = stimulus_count or max(round(pilot.stimulus_count * item_count / pilot_item_count), 1)
        study = pilot.project_study(item_count, rater_count, stimuli)
        projected_value = float(pilot.estimate.value * np.sqrt(pilot.compute_gain(rater_count)))
        value = projected_value if difference is None else difference
        row = {"n_items": item_count, "n_stimuli": stimuli, "n_raters": rater_count, "difference": value}
        row["interval_width"] = _correct_bias(study.compute_interval_width(), np.log, np.exp)
        row["power"] = _correct_probability_bias(study.compute_power(value))
        if margin is not None:
            row["margin"] = margin
            row["equivalence_power"] = _correct_probability_bias(study.compute_equivalence_power(value, margin))
        rows.append(row)
    return pd.DataFrame(rows).assign(**describe_sampling(pilot.estimate))


def _correct_bias(projections: np.ndarray, link: Callable[..., Any], inverse_link: Callable[..., Any]) -> float:
    """Return the first of `projections`, less its bias on the scale of `link`. The rest are its parametric bootstrap.

    A small pilot gives a noisy variance, and a low power is convex in it, so that the plain projection is too high.
    """
    return float(inverse_link(2 * link(projections[0]) - link(projections[1:].mean())))


def _correct_probability_bias(probabilities: np.ndarray) -> float:
    return _correct_bias(np.clip(probabilities, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY), special.logit, special.expit)
