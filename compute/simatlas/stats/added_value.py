"""The partial correlation of a model's scores with the ratings, given a baseline and the controls."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from simatlas.stats.categories import average_categories
from simatlas.stats.correlation import compute_correlation, compute_z_scores, transform_values
from simatlas.stats.estimate import Estimate
from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import describe_sampling, square_interval, summarise_correlation
from simatlas.stats.judgments import Judgments, select_covering_models
from simatlas.stats.sample import MIN_INTERVAL_ITEMS

_MIN_RESIDUAL_VARIANCE = 1e-10  # of a standardised variable; less is rounding error


def tabulate_added_value(
    name: str, model: HeldOutModel, baselines: Sequence[str], controls: Sequence[str], scores: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Return the row of `added_value` for the model `name`. `scores` has the baselines' and controls' per-item scores.

    The covariates are the first baseline with enough coverage of the model's items, and the controls that have it.
    """
    judgments = model.judgments
    mask = judgments.headline & model.scored
    coverage = {other: ~np.isnan(values) for other, values in scores.items() if pd.Series(values).nunique() > 1}
    usable = [other for other in coverage if select_covering_models({other: coverage[other]}, mask)[0]]
    baseline = [other for other in baselines if other in usable][:1]
    candidates = [other for other in [*baseline, *controls] if other in usable and other != name]
    given, mask = select_covering_models({other: coverage[other] for other in candidates}, mask)
    if not given or mask.sum() < MIN_INTERVAL_ITEMS + len(given):
        return pd.DataFrame()

    statistic = partial(_estimate_partial_correlation, judgments, np.array([scores[other] for other in given]))
    estimates = [
        model.estimate_statistic(partial(statistic, is_semipartial=is_semipartial), mask)
        for is_semipartial in (False, True)
    ]
    partial_r, semipartial_r = map(summarise_correlation, estimates)
    added = square_interval(semipartial_r)
    row = {
        "given": ", ".join(given),
        "partial_r": partial_r["value"],
        "ci_low": partial_r["ci_low"],
        "ci_high": partial_r["ci_high"],
        "added_r2": added["value"],
        "added_low": added["ci_low"],
        "added_high": added["ci_high"],
        "n": judgments.count_included_items(mask, MIN_INTERVAL_ITEMS + len(given)),
    }
    return pd.DataFrame([row | describe_sampling(estimates[0])])


def _estimate_partial_correlation(
    judgments: Judgments, covariates: np.ndarray, scores: np.ndarray, mask: np.ndarray, is_semipartial: bool
) -> Estimate:
    """The correlation of each row of `scores` with the ratings, given `covariates`; on ranks for Spearman's metric.

    The square of the semipartial correlation is the R² that the scores add to a regression on the covariates.
    """
    sample = judgments.get_sample(mask)
    if sample.item_count < MIN_INTERVAL_ITEMS + len(covariates):
        return Estimate(np.full(len(scores), np.nan), np.zeros((len(scores), sample.item_count)), sample)
    variables = np.vstack([covariates, judgments.headline_ratings, scores])[:, mask]
    compute = partial(_compute_partial_correlation, len(covariates), judgments.metric, is_semipartial)
    min_item_count, shape = MIN_INTERVAL_ITEMS + len(covariates), (len(scores), sample.item_count)
    members, panel = judgments.split_items(mask, min_item_count), judgments.panels.get(judgments.raters)
    value, influence = average_categories(lambda indices: compute(variables[:, indices])[:2], members, shape)
    raters = judgments.compute_rater_influence(
        panel, mask, lambda indices: compute(variables[:, indices])[2], judgments.metric, min_item_count
    )
    return Estimate(value, influence, sample, raters=raters)


def _compute_partial_correlation(
    covariate_count: int, metric: str, is_semipartial: bool, variables: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, the influence values, and the gradient with respect to the standardised ratings.

    The rows of `variables` are the covariates, the ratings and the scores.
    """
    item_count = variables.shape[1]
    variables = transform_values(variables, metric)
    design, targets = np.split(variables, [covariate_count])
    residuals = targets - np.linalg.lstsq(design.T, targets.T)[0].T @ design
    residuals[residuals.var(axis=1) < _MIN_RESIDUAL_VARIANCE] = 0
    value, influence = compute_correlation(residuals[1:], residuals[0], "pearson")
    influence *= np.sqrt(item_count / (item_count - covariate_count))
    gradient, unexplained = compute_z_scores(residuals[1:]) / item_count, residuals[0].var()
    if not is_semipartial and unexplained > 0:
        gradient -= np.nan_to_num(value)[:, None] * compute_z_scores(residuals[0]) / item_count
        gradient /= np.sqrt(unexplained)
    if is_semipartial and unexplained > 0:
        log_influence = (residuals[0] ** 2 / unexplained - targets[0] ** 2) / item_count
        influence = np.sqrt(unexplained) * (influence + np.nan_to_num(value)[:, None] * log_influence / 2)
        value = np.sqrt(unexplained) * value
    return value, influence, gradient
