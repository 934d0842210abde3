"""The mean of a statistic over categories, for ratings that compare only within a category.

Categories are an integer array with one id per item. They are fixed by the design, and have equal weights.
"""

from collections.abc import Callable, Sequence

import numpy as np

from simatlas.stats.sample import MIN_INTERVAL_ITEMS, NO_STRATUM

NO_CATEGORY = -1
MIN_CATEGORY_ITEMS = MIN_INTERVAL_ITEMS
"""A category with fewer items is omitted from a mean over several."""


def split_categories(categories: np.ndarray, min_item_count: int = MIN_CATEGORY_ITEMS) -> list[np.ndarray]:
    """Return the item indices of each category that enters the mean. A sole category does so at any size."""
    members = [np.flatnonzero(categories == category) for category in np.unique(categories[categories != NO_CATEGORY])]
    return [indices for indices in members if len(indices) >= min_item_count or len(indices) == len(categories)]


def assign_strata(categories: np.ndarray) -> np.ndarray:
    """Return `Sample.strata`. An item that is omitted from the mean has NO_STRATUM."""
    strata = np.full(len(categories), NO_STRATUM)
    for stratum, indices in enumerate(split_categories(categories)):
        strata[indices] = stratum
    return strata


def average_categories(
    statistic: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    members: Sequence[np.ndarray],
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of `statistic` over the categories in `members`, and its influence values (rows × items).

    `statistic` maps item indices to a value and influence values for each row. A correlation that is undefined in some
    categories counts as 0 there, so that all models are averaged over the same categories.
    """
    values, influence = np.empty((len(members), shape[0])), np.zeros(shape)
    for index, indices in enumerate(members):
        values[index], influence[:, indices] = statistic(indices)
    count = max(len(members), 1)
    return np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0) / count), influence / count
