"""An object with model methods. Its state cannot be inspected, so its scores are never reused."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch
from simatlas.core.protocols import Embeddings, ItemScorer, ItemScores, StimulusEncoder
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import TASKS, Task
from simatlas.models.model_entry import ModelEntry
from simatlas.models.plugins.adapter import convert_rows, create_plugin_scorer, has_method, is_plugin
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.scoring.embeddings import WordEncoder


class InMemoryObjectEntry(ModelEntry):
    """An `ItemScorer`, a `StimulusEncoder`, a plug-in instance or an object with `encode`."""

    is_in_memory: ClassVar[bool] = True

    family: str = "in-memory-object"
    instance: Any = Field(exclude=True, repr=False)

    def has_content_fingerprint(self) -> bool:
        return False

    def get_origin(self) -> str:
        return "in memory"

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        instance = self.instance
        if isinstance(instance, ItemScorer):
            scorer = instance
        elif isinstance(instance, StimulusEncoder):
            scorer = CosineScorer(instance)
        elif is_plugin(instance):
            scorer = create_plugin_scorer(instance, type(instance).__name__)
        else:
            scorer = CosineScorer(_TextEncoder(instance))
        return _EvaluationModeScorer(scorer, instance)


def implements_model_interface(instance: object) -> bool:
    """Whether `instance` is an `ItemScorer`, a `StimulusEncoder` or a plug-in."""
    return isinstance(instance, ItemScorer | StimulusEncoder) or is_plugin(instance)


def create_object_entry(name: str, instance: object) -> InMemoryObjectEntry:
    """Create the entry of `instance`. A plug-in that cannot encode single words is limited to its methods' tasks."""
    is_limited = is_plugin(instance) and not any(has_method(instance, m) for m in ("word_vectors", "scores"))

    def has_task_method(task: Task) -> bool:
        if task.has_contexts:
            return has_method(instance, "context_vectors")
        return task.operand_size == 2 and has_method(instance, "pair_vectors")

    fields = {
        "name": name,
        "description": f"An instance of {type(instance).__name__} in memory.",
        "tasks": [task for task in TASKS.values() if not is_limited or has_task_method(task)],
        "instance": instance,
    }
    return InMemoryObjectEntry.parse_fields(fields, f"model {name}")


@dataclass(frozen=True)
class _TextEncoder(WordEncoder):
    """Calls `encode(texts)`, the interface of sentence-transformers and model2vec."""

    instance: Any

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        result = self.instance.encode(list(words))
        try:
            if len(result) != len(words):
                raise ValueError(f"it returned {len(result)} results for {len(words)} inputs")
            return convert_rows("word_vectors", list(result))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{type(self.instance).__name__}.encode must return one vector for each text in a list ({error})."
            ) from error


@dataclass(frozen=True)
class _EvaluationModeScorer:
    scorer: ItemScorer
    instance: object

    def score_items(self, items: ItemBatch) -> ItemScores:
        with _use_evaluation_mode(self.instance):
            return self.scorer.score_items(items)


@contextmanager
def _use_evaluation_mode(instance: Any) -> Iterator[None]:
    """Disable dropout if `instance` is a torch module, and restore the mode of each submodule afterwards."""
    is_module = has_method(instance, "modules") and has_method(instance, "eval")
    modes = [(module, module.training) for module in instance.modules()] if is_module else []
    try:
        if is_module:
            instance.eval()
        yield
    finally:
        for module, is_training in modes:
            module.training = is_training
