"""A control for relation tasks that uses only the similarity of single words."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simatlas.core.items import ItemBatch
from simatlas.core.protocols import ItemScorer, ItemScores
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.models.model_entry import ModelEntry, ModelKind
from simatlas.models.nested_entries import NestedModel
from simatlas.scoring.score_tables import build_tables


class PlainSimilarityEntry(ModelEntry):
    """The mean similarity of A with C and of B with D. In an analogy, the similarity of C with the option."""

    kind: ModelKind = "control"
    vectors: NestedModel = "word2vec"  # type: ignore[assignment]

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        return super().get_fingerprint(runtime) | {"vectors": self.vectors.get_fingerprint(runtime)}

    def download_files(self) -> None:
        self.vectors.download_files()

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        return _PlainSimilarityScorer(self.vectors.load_scorer(runtime))


@dataclass(frozen=True)
class _PlainSimilarityScorer:
    word_scorer: ItemScorer

    def score_items(self, items: ItemBatch) -> ItemScores:
        left, right = items.task.operand_positions
        is_analogy = items.task.has_options and items.task.operand_size == 2
        tables = [
            build_tables(self.word_scorer.score_items(_select_word_pair(items, positions)))["scores"]
            for positions in ([right] if is_analogy else zip(left, right, strict=True))
        ]
        reasons = tables[0]["missing"].fillna(tables[-1]["missing"])
        missing = [reason if isinstance(reason, str) else None for reason in reasons]
        return ItemScores(np.mean([table["score"] for table in tables], axis=0), missing)


def _select_word_pair(items: ItemBatch, positions: tuple[int, ...]) -> ItemBatch:
    return replace(items, task=WORD_TASK, stimulus_indices=items.stimulus_indices[:, positions])
