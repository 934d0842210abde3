"""The expected interval width and the power of the tests in a study whose variance components are known."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from simatlas.stats.estimate import add_rater_variances
from simatlas.stats.rater_panel import RaterVariance
from simatlas_db.reading import ALPHA

_QUANTILE_COUNT = 21
_LATTICE_STEP = 13  # a Fibonacci lattice spreads the pairs of quantiles of two variances evenly
_MAX_DEGREES = 1e6


def compute_variance_ratios(degrees: float, is_permuted: bool = False) -> np.ndarray:
    """Return equally probable ratios of an estimated variance to the true one: quantiles of χ² / `degrees`.

    With `is_permuted`, their order is such that they are nearly independent of the ratios of another variance.
    """
    indices = np.arange(_QUANTILE_COUNT)
    if is_permuted:
        indices = (_LATTICE_STEP * indices + _QUANTILE_COUNT // 2) % _QUANTILE_COUNT
    return special.chdtri(degrees, (indices + 0.5) / _QUANTILE_COUNT) / degrees


class PlannedStudy(NamedTuple):
    """The true variance components of an estimate. The variances may be vectors, for as many studies."""

    stimulus_variance: np.ndarray
    stimulus_degrees: float
    raters: RaterVariance | None

    def compute_interval_width(self) -> np.ndarray:
        variances, degrees = self._simulate_variance_estimates()
        return 2 * (special.stdtrit(degrees, 1 - ALPHA / 2) * np.sqrt(variances)).mean(axis=0)

    def compute_power(self, difference: float) -> np.ndarray:
        """Return the probability that the two-sided test rejects 0, if the true value is `difference`."""
        return self._sum_rejection_rates(ALPHA / 2, difference, -difference).mean(axis=0)

    def compute_equivalence_power(self, difference: float, margin: float) -> np.ndarray:
        """Return the probability that both one-sided tests reject ±`margin`."""
        rates = self._sum_rejection_rates(ALPHA, margin + difference, margin - difference)
        return np.maximum(rates - 1, 0).mean(axis=0)

    def _simulate_variance_estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """The variance and the degrees of freedom that the study reports, at each quantile of its raters' variance."""
        variances = np.array([self.stimulus_variance])
        if self.raters is None:
            return variances, np.full(variances.shape, self.stimulus_degrees)
        jackknives = np.multiply.outer(compute_variance_ratios(self.raters.degrees), self.raters.jackknife)
        degrees = np.full(jackknives.shape, self.stimulus_degrees)
        return add_rater_variances(variances, degrees, [self.raters._replace(jackknife=jackknives)])

    def _sum_rejection_rates(self, level: float, *effects: float) -> np.ndarray:
        """The sum over `effects` of the power of a one-sided test, for each of `_simulate_variance_estimates`.

        Given the raters' estimated variance, the test statistic is a scaled noncentral t. Its degrees of freedom are
        those of the stimuli's variance, by Satterthwaite's approximation, and not those of the critical value.
        """
        variances, degrees = self._simulate_variance_estimates()
        excess = 0 if self.raters is None else self.raters.jackknife - self.raters.noise
        deviation = np.sqrt(self.stimulus_variance + excess)
        critical = special.stdtrit(degrees, 1 - level) * np.sqrt(variances) / deviation
        degrees = np.minimum(self.stimulus_degrees * (variances / self.stimulus_variance) ** 2, _MAX_DEGREES)
        noncentralities = np.clip([effect / deviation for effect in effects], -100, 100)  # beyond, the rate is 0 or 1
        return np.sum([stats.nct.sf(critical, degrees, noncentrality) for noncentrality in noncentralities], axis=0)
