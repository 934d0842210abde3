"""Commonality analysis: the variance in the ratings that is unique to each of several models, or shared by them."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from simatlas.stats.estimate import apply_function
from simatlas.stats.intervals import describe_sampling, square_interval, summarise_correlation, summarise_difference
from simatlas.stats.judgments import Judgments
from simatlas.stats.sample import MIN_INTERVAL_ITEMS

_MIN_EIGENVALUE = 1e-4  # of the models' correlation matrix; below it, one model is a copy or a sum of the others
Members = tuple[int, ...]


def tabulate_variance_partition(scores: Mapping[str, np.ndarray], judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `variance_components` for the models with the per-item `scores`, on the items of all.

    Every component is a function of the correlations among the models and the ratings, in the dataset's metric.
    """
    names, values = list(scores), np.array(list(scores.values()))
    count, mask = len(names), judgments.headline & ~np.isnan(values).any(axis=0)
    if mask.sum() < MIN_INTERVAL_ITEMS + count:
        return build_missing_partition(f"fewer than {MIN_INTERVAL_ITEMS + count} shared items")
    estimates = [judgments.estimate_metric(values[[index]], mask)[0] for index in range(count)]
    estimates += [judgments.estimate_metric(values[[a]], mask, values[b])[0] for a, b in combinations(range(count), 2)]
    correlations = np.array([estimate.value for estimate in estimates])
    if np.isnan(correlations).any():
        return build_missing_partition("a score or the rating is constant")
    if np.linalg.eigvalsh(_build_matrix(count, correlations))[0] < _MIN_EIGENVALUE:
        return build_missing_partition("the models' scores are collinear")

    rows: list[dict[str, Any]] = []
    for members in _iterate_subsets(tuple(range(count))):
        labels = {"members": ", ".join(names[index] for index in members)}
        if len(members) == 1:  # a square has no slope at 0, so the interval is that of the signed root
            root = apply_function(partial(_compute_semipartial, count, members[0]), estimates)
            rows.append({"component": "unique", **labels, **square_interval(summarise_correlation(root))})
        else:
            shared = apply_function(partial(_compute_commonality, count, members), estimates)
            rows.append({"component": "shared", **labels, **summarise_difference(shared, judgments.metric, limit=1)})
    total = apply_function(partial(_compute_r2, count, tuple(range(count))), estimates)
    row = summarise_difference(total, judgments.metric, limit=1)
    rows.append({"component": "total", "members": ", ".join(names), **row, "ci_low": max(row["ci_low"], 0)})
    table = pd.DataFrame(rows)
    table["value"] = table["value"].fillna(table["difference"])
    columns = ["component", "members", "value", "ci_low", "ci_high"]
    return table[columns].assign(n=total.sample.included_count, **describe_sampling(total))


def build_missing_partition(reason: str) -> pd.DataFrame:
    """Return the one row of a partition that could not be computed."""
    return pd.DataFrame([{"component": "total", "missing": reason}])


def _iterate_subsets(members: Members) -> Iterator[Members]:
    """Yield the nonempty subsets, smallest first."""
    for size in range(1, len(members) + 1):
        yield from combinations(members, size)


def _build_matrix(count: int, correlations: np.ndarray) -> np.ndarray:
    """`correlations` has each of the `count` models' with the ratings, and then those of each pair of models."""
    matrix = np.zeros((count, count))
    matrix[np.triu_indices(count, 1)] = correlations[count:]
    return matrix + matrix.T + np.eye(count)


def _compute_r2(count: int, members: Members, correlations: np.ndarray) -> float:
    indices = list(members)
    matrix = _build_matrix(count, correlations)[np.ix_(indices, indices)]
    return float(correlations[indices] @ np.linalg.solve(matrix, correlations[indices]))


def _compute_semipartial(count: int, member: int, correlations: np.ndarray) -> float:
    inverse = np.linalg.inv(_build_matrix(count, correlations))
    return float(inverse[member] @ correlations[:count] / np.sqrt(inverse[member, member]))


def _compute_commonality(count: int, members: Members, correlations: np.ndarray) -> float:
    """The variance that `members` share with each other and with no other model, by inclusion-exclusion."""
    others = tuple(index for index in range(count) if index not in members)
    return sum(
        (-1) ** (len(subset) + 1) * _compute_r2(count, others + subset, correlations)
        for subset in [(), *_iterate_subsets(members)]
    )
