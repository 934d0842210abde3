"""A control for words in context that ignores word order: the mean of the static vectors around the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from simatlas.core.items import Operand, Stimulus
from simatlas.core.protocols import Embeddings, ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.core.settings import TaskSetting
from simatlas.core.tasks import CONTEXT_TASK, Task
from simatlas.models.model_entry import EncoderEntry, ModelEntry, ModelKind, require_encoder
from simatlas.models.nested_entries import NestedModel
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.scoring.embeddings import WordEncoder, normalize_embeddings

_WORD = re.compile(r"\w+")


class ContextAverageEntry(ModelEntry):
    """The cosine of two means of unit vectors, each over a target and the known words around it."""

    supported_tasks: ClassVar[tuple[Task, ...]] = (CONTEXT_TASK,)

    kind: ModelKind = "control"
    tasks: tuple[TaskSetting, ...] = (CONTEXT_TASK,)
    vectors: NestedModel = "word2vec"  # type: ignore[assignment]
    window: int = Field(default=10, ge=1)
    """The number of words on each side. Two targets in one paragraph would otherwise have the same mean."""

    _require_encoder = field_validator("vectors")(require_encoder)

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        return super().get_fingerprint(runtime) | {"vectors": self.vectors.get_fingerprint(runtime)}

    def download_files(self) -> None:
        self.vectors.download_files()

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        assert isinstance(self.vectors, EncoderEntry)
        return CosineScorer(_ContextAverageEncoder(self.vectors.load_encoder(runtime), self.window))


@dataclass(frozen=True)
class _ContextAverageEncoder:
    word_encoder: WordEncoder
    window: int

    def encode_operands(self, operands: Sequence[Operand], language: str) -> Embeddings:
        windows = [self._select_words(stimulus) for (stimulus,) in operands]
        words = sorted({word for window in windows for word in window})
        vectors = normalize_embeddings(self.word_encoder.encode_words(words, language))
        known_indices = {word: index for index, word in enumerate(words) if vectors.missing[index] is None}
        members = [[known_indices[word] for word in window if word in known_indices] for window in windows]
        return Embeddings(
            np.stack([vectors.values[indices].sum(axis=0) for indices in members]),
            [None if indices else "no word of the context is in the vocabulary" for indices in members],
        )

    def _select_words(self, stimulus: Stimulus) -> list[str]:
        assert stimulus.context is not None
        assert stimulus.span is not None
        before, after = stimulus.context[: stimulus.span[0]], stimulus.context[stimulus.span[1] :]
        return [*_WORD.findall(before)[-self.window :], stimulus.surface_form, *_WORD.findall(after)[: self.window]]
