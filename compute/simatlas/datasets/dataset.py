"""The in-memory representation of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from simatlas.core.tasks import Task
from simatlas_db.reading import ANSWER_KEY

CONTEXT_ORDER_GROUPING, CONTEXT_ORDER_SUBSETS = "occurrence", ("first", "second")
"""In a task with contexts, this grouping links the two items of a word pair whose change in rating is scored."""


def _create_empty_frame_factory(*columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=list(columns))


@dataclass(frozen=True)
class Dataset:
    """Each DataFrame has the columns of the database table of the same name, without `dataset`."""

    name: str
    task: Task
    language: str
    items: pd.DataFrame
    """item, option, word1 to word4, correct, pos. One row per item or, if the task has options, one per option
    (numbered from 1, with its word in word4). `pos` is N, V, A or R. Columns that do not apply may be omitted."""
    raters: str = ANSWER_KEY
    """The rater group that judged these stimuli, not a translation of them. Models are ranked against it."""
    rater_groups: pd.DataFrame = field(default_factory=_create_empty_frame_factory("raters", "language", "description"))
    ratings: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "raters", "rating"))
    """Each group's mean rating. An item that a group did not rate has no row."""
    answers: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "raters", "rater", "rating"))
    """Individual raters' answers, if available. Noise ceilings are computed from them. They are never published."""
    groupings: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "grouping", "subset"))
    item_sets: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "item_set"))
    """The members of named item sets, such as `common`. `maximal` contains every item and has no rows."""
    person_accuracy: pd.DataFrame = field(
        default_factory=_create_empty_frame_factory("person", "grouping", "subset", "accuracy")
    )
    """Each participant's proportion correct. For the whole dataset, `grouping` and `subset` are `all`."""
    within_grouping: str | None = None
    """The grouping within whose subsets the ratings compare. If None, they compare across all items."""
    choice_counts: pd.DataFrame = field(
        default_factory=_create_empty_frame_factory("item", "option", "n_choices", "n_people")
    )
    """People's choices among each item's options, for a task without an answer key."""
    item_accuracy: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "accuracy"))
    """The share of people who chose the correct option."""
    item_covariates: pd.DataFrame = field(default_factory=_create_empty_frame_factory("item", "covariate", "value"))
    """The values of the user's covariates. An item without a value has no row."""
    reading_report: str = ""
    """A report of the detected format and column roles, which is logged before scoring."""
    missing_source_warnings: tuple[str, ...] = ()
    """One warning for each unavailable source that the dataset was built without."""
