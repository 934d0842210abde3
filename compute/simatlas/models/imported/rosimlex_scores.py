"""The per-item scores that Barbu & Barbu Mititelu published with RoSimLex-999, to two decimals."""

from dataclasses import dataclass
from typing import ClassVar

from simatlas.core.items import ItemBatch
from simatlas.core.protocols import ItemScorer, ItemScores
from simatlas.core.runtime import Runtime
from simatlas.core.settings import TaskSetting
from simatlas.core.tasks import WORD_TASK, Task
from simatlas.datasets.simlex import read_rosimlex_table
from simatlas.models.imported.published_answers import NOT_SCORED
from simatlas.models.model_entry import ModelEntry


class RoSimLexScores(ModelEntry):
    """One column of the authors' table."""

    supported_tasks: ClassVar[tuple[Task, ...]] = (WORD_TASK,)

    tasks: tuple[TaskSetting, ...] = (WORD_TASK,)
    column: str

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        return _ColumnScorer(self.column)


@dataclass(frozen=True)
class _ColumnScorer:
    column: str

    def score_items(self, items: ItemBatch) -> ItemScores:
        """Match by item number and by words, because a user's dataset may have the same name as the catalogue's."""
        rows = read_rosimlex_table().reindex(items.item_numbers)
        words = rows[[f"word_{items.language}_1", f"word_{items.language}_2"]].to_numpy()
        scores = rows[self.column].where((words == items.get_texts()).all(axis=1))
        missing = [NOT_SCORED if is_missing else None for is_missing in scores.isna()]
        return ItemScores(scores.to_numpy(float), missing)
