"""The catalogue entries of the models that are trained on the SemEval norms."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from simatlas.core.protocols import ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.core.settings import Language, Settings, TaskSetting
from simatlas.core.tasks import TASKS, Task
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.model_entry import ModelEntry, ModelKind
from simatlas.models.nested_entries import NestedModel
from simatlas.models.relations.folds import Folds
from simatlas.models.relations.semeval import read_norms
from simatlas.scoring.cosine_scorer import CosineScorer

_WORD_PAIR_TASKS = tuple(task for task in TASKS.values() if task.operand_size == 2)


class RelationEntry(ModelEntry):
    """A model that is trained on the SemEval norms and scores tasks whose operands are word pairs."""

    supported_tasks: ClassVar[tuple[Task, ...]] = _WORD_PAIR_TASKS

    kind: ModelKind = "relation"
    tasks: tuple[TaskSetting, ...] = _WORD_PAIR_TASKS
    languages: tuple[Language, ...] = ("en",)
    sources: tuple[str, ...] = ("semeval2012/",)

    folds: Folds | None = None
    """If None, one model is trained on all pairs, including any that it later scores."""


class BartSettings(Settings):
    """Hyperparameters that the papers do not state. The defaults were selected by benchmarks/select_bart.py."""

    scale: Annotated[float, Field(gt=0, le=100)] | Literal["raw"] = 1.5
    """The norm to which each word vector is scaled. With `raw`, each vector keeps its own."""
    strength: float = Field(default=0.1, gt=0)
    l1_ratio: float = Field(default=0.01, gt=0, le=1)
    ranking: Literal["signed", "size"] = "signed"
    positives: int = Field(default=20, ge=1, le=100)


class BartEntry(RelationEntry):
    """BART on the word vectors of another model."""

    input: NestedModel
    """The word vectors: a catalogue name, or a table of a model's settings."""
    layer: int | None = Field(default=None, ge=0)
    """The layer of `input` to use. It is required if and only if `input` has layers."""
    training: BartSettings = BartSettings()

    def download_files(self) -> None:
        super().download_files()
        self.input.download_files()

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        return super().get_fingerprint(runtime) | {"input": self.input.get_fingerprint(runtime.resolve_auto_to_fp32())}

    def get_unused_settings(self, task: Task, language: str) -> set[str]:
        return {f"input.{name}" for name in self.input.get_unused_settings(task, "en")}

    def get_origin(self) -> str:
        return self.input.get_origin()

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        from simatlas.models.relations.bart import BartEncoder, BartScorer

        return BartScorer(BartEncoder(self, runtime, read_norms()))


class RidgeSettings(Settings):
    """The defaults were selected by benchmarks/select_ridge.py."""

    penalty: float = Field(default=2, gt=0)
    shares: tuple[NonNegativeFloat, NonNegativeFloat, PositiveFloat] = (0.45, 0.2, 0.35)
    """The weights in the cosine of the relation scores, the relation type scores and the untrained states."""


class PromptedEntry(RelationEntry, CheckpointEntry):
    """A ridge regression on the hidden states of a prompted causal language model."""

    has_lm_head: ClassVar[bool] = True

    prompt: str = Field(min_length=1)
    """Lines of the form ` A : B -> relation`. The scored pair is appended as a further line."""
    layers: tuple[NonNegativeInt, ...] = Field(min_length=1)
    training: RidgeSettings = RidgeSettings()
    without: tuple[str, ...] = ()
    """SemEval relations, such as `1a`, that are excluded from training."""

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        from simatlas.models.relations.prompted import PromptedEncoder

        return CosineScorer(PromptedEncoder(self, runtime, read_norms()))


class FinetunedEntry(RelationEntry, CheckpointEntry):
    """An encoder that is fine-tuned to classify relations."""

    method_version: ClassVar[int] = 2

    epochs: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=2e-4, gt=0)

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        """Fine-tuning always runs the unmodified network in fp32."""
        return Runtime(precision="fp32", device=runtime.device, acceleration="off")

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        from simatlas.models.relations.finetuned import FinetunedEncoder

        return CosineScorer(FinetunedEncoder(self, runtime, read_norms()))
