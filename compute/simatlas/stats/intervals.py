"""95% confidence intervals and p-values of estimates, as the columns of the statistics tables."""

from typing import Any

import numpy as np
from scipy import special

from simatlas.stats.estimate import Estimate

Row = dict[str, float]
_QUANTILE = 0.975
_Z = float(special.ndtri(_QUANTILE))
_TOLERANCE = 1e-9  # differences below this are rounding errors


def summarise_metric(estimate: Estimate, metric: str) -> Row:
    """`value`, `ci_low` and `ci_high` of a single estimate of `metric`."""
    return summarise_accuracy(estimate) if metric == "accuracy" else summarise_correlation(estimate)


def summarise_correlation(estimate: Estimate) -> Row:
    """`summarise_correlations` of a single estimate."""
    return summarise_correlations(estimate)[0]


def summarise_correlations(estimate: Estimate) -> list[Row]:
    """`value`, `ci_low` and `ci_high` of each correlation in `estimate`, by Student's t on Fisher's z."""
    values, item_count = np.ravel(estimate.value).clip(-1, 1), estimate.sample.item_count
    variances, _, degrees = map(np.ravel, estimate.compute_variance())
    has_variance = ~np.isnan(variances)
    is_perfect = has_variance & (np.abs(values) > 1 - _TOLERANCE)
    values = np.where(is_perfect, np.sign(values), values)
    lows, highs = (np.where(is_perfect | np.isnan(values), values, limit) for limit in (-1, 1))
    if (is_regular := has_variance & ~is_perfect).any():
        errors = np.sqrt(_correct_correlation_variance(variances[is_regular], item_count))
        margins = special.stdtrit(degrees[is_regular], _QUANTILE) * errors / (1 - values[is_regular] ** 2)
        lows[is_regular], highs[is_regular] = np.tanh(np.arctanh(values[is_regular]) + np.array([-margins, margins]))
    rows = np.transpose([values, lows, highs]).tolist()
    return [{"value": value, "ci_low": low, "ci_high": high} for value, low, high in rows]


def summarise_accuracy(estimate: Estimate) -> Row:
    """Wilson's interval at the effective sample size, which is n for independent items.

    An accuracy near 0 or 1 carries little information about the design effect, so the estimated design effect is shrunk
    towards its maximum, with the weight of one item. It is adjusted for its degrees of freedom (Korn & Graubard 1998).
    """
    sample, value = estimate.sample, float(np.clip(estimate.value, 0, 1))
    item_count = sample.item_count
    design_effect = sample.max_design_effect
    variance, independent, degrees = estimate.compute_variance()
    if not np.isnan(variance):
        prior_weight = 1 / item_count**2
        design_effect = (variance + prior_weight * design_effect) / (independent + prior_weight)
        design_effect *= (special.stdtrit(degrees, _QUANTILE) / special.stdtrit(item_count - 1, _QUANTILE)) ** 2
    effective_count = item_count / design_effect
    return compute_wilson_interval(value * effective_count, effective_count) | {"value": value}


def summarise_choice_share(estimate: Estimate, choice_counts: np.ndarray) -> Row:
    """Wilson's interval for a share of choices, of which each item has `choice_counts`.

    The effective sample size is the one that reproduces the estimated variance, adjusted for its degrees of freedom
    (Korn & Graubard 1998). It is at most the number of choices.
    """
    if choice_counts.max() == 1:
        return summarise_accuracy(estimate)
    value = float(np.clip(estimate.value, 0, 1))
    variance, _, degrees = estimate.compute_variance()
    if not (variance > _TOLERANCE**2 and 0 < value < 1):
        return summarise_accuracy(estimate)
    adjustment = (_Z / special.stdtrit(degrees, _QUANTILE)) ** 2
    effective_count = min(value * (1 - value) / variance * adjustment, choice_counts.sum())
    return compute_wilson_interval(value * effective_count, effective_count) | {"value": value}


def summarise_difference(estimate: Estimate, metric: str, limit: float = 2) -> Row:
    """`difference`, its Student's t interval within ±`limit` (±1 for accuracy), the two-sided `p`, and `n`."""
    difference, item_count = float(estimate.value), estimate.sample.included_count
    if np.isnan(difference):
        return dict.fromkeys(["difference", "ci_low", "ci_high", "p"], np.nan) | {"n": item_count}
    standard_error, degrees = compute_standard_error(estimate, metric)
    limit = 1 if metric == "accuracy" else limit
    if np.isnan(standard_error):
        return {"difference": difference, "ci_low": -limit, "ci_high": limit, "p": np.nan, "n": item_count}
    margin = special.stdtrit(degrees, _QUANTILE) * standard_error
    return {
        "difference": difference,
        "ci_low": max(difference - margin, -limit),
        "ci_high": min(difference + margin, limit),
        "p": 1.0 if abs(difference) < _TOLERANCE else 2 * special.stdtr(degrees, -abs(difference) / standard_error),
        "n": item_count,
    }


def compute_standard_error(estimate: Estimate, metric: str) -> tuple[float, float]:
    """Return the standard error of a difference in `metric`, and its degrees of freedom. Both may be NaN.

    For accuracy, one pseudo-item in favour of each side is added to the variance, which would otherwise be too small
    when the sides differ on few items.
    """
    variance, _, degrees = estimate.compute_variance()
    if np.isnan(variance):
        return np.nan, np.nan
    item_count = estimate.sample.item_count
    if metric == "accuracy":
        variance = variance + 2 / item_count**2
    else:
        variance = _correct_correlation_variance(variance, item_count)
    return max(float(np.sqrt(variance)), _TOLERANCE), float(degrees)


def square_interval(row: Row) -> Row:
    """Return `value`, `ci_low` and `ci_high` of the square of the correlation in `row`."""
    limits = np.array([row["ci_low"], row["ci_high"]])
    low = 0 if limits.prod() < 0 else (limits**2).min()
    return {"value": row["value"] ** 2, "ci_low": low, "ci_high": (limits**2).max()}


def describe_sampling(estimate: Estimate, group_count: int = 1) -> dict[str, Any]:
    """Return the column `interval_covers` of a statistic of the mean ratings of `group_count` groups."""
    if not estimate.raters:
        return {"interval_covers": "stimuli"}
    return {
        "interval_covers": "stimuli and raters" if len(estimate.raters) >= group_count else "stimuli and some raters"
    }


def _correct_correlation_variance(variance: np.ndarray, item_count: int) -> np.ndarray:
    """Replace the denominator n − 1 by Fisher's n − 3."""
    return variance * (item_count - 1) / (item_count - 3)


def compute_wilson_interval(successes: float, count: float) -> Row:
    """Return the proportion of `successes` in `count` independent trials, with Wilson's score interval."""
    centre = (successes + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * np.sqrt(successes * (count - successes) / count + _Z**2 / 4) / (count + _Z**2)
    value = successes / count
    return {"value": value, "ci_low": np.clip(centre - margin, 0, value), "ci_high": np.clip(centre + margin, value, 1)}


def adjust_holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. A NaN does not count as a test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
