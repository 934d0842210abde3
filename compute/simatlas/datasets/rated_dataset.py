"""Builds a dataset whose items were rated by one group."""

from collections.abc import Mapping

import pandas as pd

from simatlas.core.tasks import Task
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.dataset_entry import DatasetEntry


def create_rated_dataset(
    entry: DatasetEntry,
    task: Task,
    items: pd.DataFrame,
    means: pd.Series,
    rater_description: str,
    *,
    rater_language: str | None = None,
    rater_group: str | None = None,
    answers: pd.DataFrame | None = None,
    groupings: Mapping[str, pd.Series] | None = None,
) -> Dataset:
    """Return the dataset of `entry`.

    Args:
        entry: Gives the name and the language.
        task: A task of ratings.
        items: The value of `Dataset.items`.
        means: The mean ratings, indexed by item.
        rater_description: Who the raters were.
        rater_language: The language of the words that they saw. It defaults to that of `entry`.
        rater_group: The name of their group. It defaults to `rater_language`.
        answers: The columns item, rater and rating, if single raters' answers are known.
        groupings: The subset labels of each grouping, indexed by item.
    """
    language = rater_language or entry.language
    group = rater_group or language
    answers = frames.stack_columns({}, "rater", "rating") if answers is None else answers
    return Dataset(
        entry.name,
        task,
        entry.language,
        items,
        raters=group,
        rater_groups=frames.build_rater_groups((group, language, rater_description)),
        ratings=frames.stack_columns({group: means}, "raters", "rating"),
        answers=answers.assign(raters=group)[["item", "raters", "rater", "rating"]],
        groupings=frames.stack_columns(groupings or {}, "grouping", "subset"),
    )
