"""Task definitions. A task is data: other code reads its fields and never compares its name."""

from dataclasses import dataclass
from enum import StrEnum

Positions = tuple[int, ...]
"""Zero-based indices into the stimuli of an item row. The database numbers the same positions from 1."""


class ResponseType(StrEnum):
    """What participants did with an item."""

    RATING = "rating"
    """They rated it. An item has one row."""
    CHOICE = "choice"
    """They chose an option. An item has one row per option."""


@dataclass(frozen=True)
class Task:
    """The structure of a judgment.

    Attributes:
        name: The value of `--task` and of `datasets.task`.
        operand_positions: The stimuli that form each side of the comparison.
        response_type: Whether an item is rated or has options.
        cluster_keys: Two items are statistically dependent if the stimulus texts at any of these keys are equal.
        metric_names: The metrics that are computed. The first ranks models.
        has_contexts: Whether each stimulus has a context and a span.
    """

    name: str
    operand_positions: tuple[Positions, Positions]
    response_type: ResponseType
    cluster_keys: tuple[Positions, ...]
    metric_names: tuple[str, ...]
    has_contexts: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def operand_size(self) -> int:
        """The number of stimuli in one operand: 1 for a word, 2 for a word pair."""
        return len(self.operand_positions[0])

    @property
    def stimulus_count(self) -> int:
        """The number of stimuli in one item row."""
        return 1 + max(max(positions) for positions in (*self.operand_positions, *self.cluster_keys))

    @property
    def has_options(self) -> bool:
        """Whether an item has one row per option."""
        return self.response_type is ResponseType.CHOICE

    @property
    def has_word_pair_options(self) -> bool:
        """Whether each option is a pair of words, which any model of word similarity can score."""
        return self.has_options and self.operand_size == 1


WORD_TASK = Task(
    name="word",
    operand_positions=((0,), (1,)),
    response_type=ResponseType.RATING,
    cluster_keys=((0,), (1,)),
    metric_names=("spearman", "pearson", "spline_r"),
)
RELATION_TASK = Task(
    name="relation",
    operand_positions=((0, 1), (2, 3)),
    response_type=ResponseType.RATING,
    cluster_keys=((0, 1), (2, 3)),
    metric_names=("pearson", "spearman", "spline_r"),
)
ANALOGY_TASK = Task(
    name="analogy",
    operand_positions=((0, 1), (2, 3)),
    response_type=ResponseType.CHOICE,
    cluster_keys=((0, 1),),
    metric_names=("accuracy",),
)
CONTEXT_TASK = Task(
    name="context",
    operand_positions=((0,), (1,)),
    response_type=ResponseType.RATING,
    cluster_keys=((0,), (1,)),
    metric_names=("spearman", "pearson", "spline_r"),
    has_contexts=True,
)
TRIPLET_TASK = Task(
    name="triplet",
    operand_positions=((0,), (1,)),
    response_type=ResponseType.CHOICE,
    cluster_keys=((0,), (1,), (2,)),
    metric_names=("accuracy",),
)
"""An option's row holds the pair that the option treats as the most similar, and then the remaining word."""

TASKS = {task.name: task for task in (WORD_TASK, RELATION_TASK, ANALOGY_TASK, CONTEXT_TASK, TRIPLET_TASK)}


def get_task(name: str | Task) -> Task:
    """Return the task called `name`. A `Task` is returned unchanged.

    Raises:
        ValueError: No task has that name.
    """
    if isinstance(name, Task):
        return name
    if not isinstance(name, str) or name not in TASKS:
        raise ValueError(f"Unknown task {name!r}. Valid tasks: {', '.join(TASKS)}.")
    return TASKS[name]
