"""Differences in a model's correlation between subsets and between rater languages, and their interaction."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from simatlas.stats.estimate import Estimate, combine_disjoint
from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import describe_sampling, summarise_correlation, summarise_difference
from simatlas.stats.judgments import MIN_ITEMS, Judgments
from simatlas.stats.rater_panel import RaterPanel

MAX_SUBSETS = 12
"""A grouping with more is a label rather than a factor, and its subsets are not tested against one another."""


def tabulate_subset_effects(model: HeldOutModel) -> pd.DataFrame:
    """Return the rows of `subset_effects`, without `p_adjusted`."""
    rows, judgments = [], model.judgments
    scored = judgments.headline & model.scored
    for grouping in dict.fromkeys(grouping for grouping, _ in judgments.subsets):
        if 1 < len(subsets := judgments.select_subsets(grouping)) <= MAX_SUBSETS:
            estimates = {subset: model.estimate_metric(mask & scored) for (_, subset), mask in subsets.items()}
            rows += [{"grouping": grouping} | row for row in _contrast_subsets(estimates, judgments.metric)]
    return pd.DataFrame(rows)


def tabulate_language_effects(
    model: HeldOutModel, other_ratings: pd.DataFrame, languages: Mapping[str, str], panels: Mapping[str, RaterPanel]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows of `language_effects` and `language_interactions`.

    `other_ratings` is items × groups. `languages` has each group's language, and `panels` its answers, if any.
    """
    judgments, effects = model.judgments, []
    by_pos: dict[str, dict[str, Estimate]] = {raters: {} for raters in other_ratings}
    for labels, ratings, mask in iterate_language_cells(other_ratings, languages, judgments, model.scored):
        panel = panels.get(labels["other_raters"])
        effect = model.estimate_statistic(partial(_estimate_language_effect, judgments, ratings, panel), mask)
        value = float(model.estimate_metric(mask).value)
        other_value = float(model.estimate_statistic(partial(judgments.estimate_metric, ratings=ratings), mask).value)
        values = {"value": value, "other_value": other_value}
        effects.append(labels | values | summarise_difference(effect, judgments.metric) | describe_sampling(effect, 2))
        if labels["grouping"] == "pos":
            by_pos[labels["other_raters"]][labels["subset"]] = effect
    interactions = [
        {"other_raters": raters} | row
        for raters, estimates in by_pos.items()
        for row in _contrast_subsets(estimates, judgments.metric, group_count=2)
    ]
    return pd.DataFrame(effects), pd.DataFrame(interactions)


def tabulate_group_agreement(
    other_ratings: pd.DataFrame, languages: Mapping[str, str], panels: Mapping[str, RaterPanel], judgments: Judgments
) -> pd.DataFrame:
    """Return the rows of `rater_agreement`: the headline group's mean ratings against each group of `other_ratings`."""
    rows = []
    for labels, ratings, mask in iterate_language_cells(other_ratings, languages, judgments, judgments.headline):
        estimate = judgments.estimate_metric(ratings[None], mask)[0]
        if panel := panels.get(labels["other_raters"]):
            reverse = judgments.estimate_metric(judgments.headline_ratings[None], mask, ratings, panel=panel)[0]
            estimate = replace(estimate, raters={**estimate.raters, **reverse.raters})
        rows.append(
            labels
            | summarise_correlation(estimate)
            | {"n": estimate.sample.included_count}
            | describe_sampling(estimate, 2)
        )
    return pd.DataFrame(rows)


def _estimate_language_effect(
    judgments: Judgments, other_ratings: np.ndarray, panel: RaterPanel | None, scores: np.ndarray, mask: np.ndarray
) -> Estimate:
    return judgments.estimate_metric(scores, mask) - judgments.estimate_metric(scores, mask, other_ratings, panel=panel)


def iterate_language_cells(
    other_ratings: pd.DataFrame, languages: Mapping[str, str], judgments: Judgments, scored: np.ndarray
) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray]]:
    """The labels, ratings and item mask of each other group, for the whole set and each part of speech."""
    for (grouping, subset), members in judgments.select_subsets("all", "pos").items():
        for raters in other_ratings:
            ratings = other_ratings[raters].to_numpy(float)
            if (mask := members & judgments.headline & scored & ~np.isnan(ratings)).sum() >= MIN_ITEMS:
                labels = {"raters": judgments.raters, "other_raters": raters, "other_language": languages[raters]}
                yield labels | {"grouping": grouping, "subset": subset}, ratings, mask


def _contrast_subsets(
    estimates: Mapping[str, Estimate], metric: str, group_count: int = 1
) -> Iterator[dict[str, object]]:
    """Each of `estimates` is a sum of `group_count` correlations, one for each group of raters."""
    for (name_a, a), (name_b, b) in combinations(estimates.items(), 2):
        if np.isfinite(a.value - b.value):
            difference = combine_disjoint([a, b], [1, -1])
            row = summarise_difference(difference, metric, limit=2 * group_count)
            yield {"subset_a": name_a, "subset_b": name_b, **row, **describe_sampling(difference, group_count)}
