"""The catalogue entry of `similarity-best`."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator

from simatlas.core.protocols import ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.core.settings import Settings, TaskSetting
from simatlas.core.tasks import Task
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.hybrid.hybrid_entry import HybridEntry
from simatlas.models.model_entry import ModelEntry, ModelKind
from simatlas.models.nested_entries import NestedModel

_Weight = Annotated[float, Field(ge=0, lt=1)]
_TRAINING_ONLY_SETTINGS = ("penalty", "probe_weights")


class ProbeWeights(Settings):
    """The weight of the probe in a score. The rest is the hybrid's. benchmarks/select_ensemble.py selected them."""

    listed: _Weight = 0.6
    """For a translated pair, it is multiplied by the probability of the translation."""
    unlisted: _Weight = 0.8
    """For an English pair with a word that WordNet lacks."""


class EnsembleEntry(CheckpointEntry):
    """The weighted mean of the hybrid and of a probe of a prompted causal language model."""

    has_lm_head: ClassVar[bool] = True
    supported_tasks: ClassVar[tuple[Task, ...]] = HybridEntry.supported_tasks

    kind: ModelKind = "hybrid"
    tasks: tuple[TaskSetting, ...] = HybridEntry.supported_tasks
    languages: tuple[Literal["en", "ro"], ...] = ("en", "ro")

    hybrid: NestedModel
    prompt: str = Field(min_length=1)
    """The text before the two English words, each of which is appended after a space."""
    layer: NonNegativeInt
    penalty: PositiveFloat = 2
    probe_weights: ProbeWeights = ProbeWeights()

    @field_validator("hybrid")
    @classmethod
    def _require_hybrid(cls, entry: ModelEntry) -> ModelEntry:
        if not isinstance(entry, HybridEntry):
            raise ValueError(f"{entry.name} is not of the family hybrid")
        return entry

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        return runtime.resolve_auto_to_fp32()  # the precision of the hybrid's inputs

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        return super().get_fingerprint(runtime) | {"hybrid": self.hybrid.get_fingerprint(runtime)}

    def get_state_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        """Return the part of the fingerprint that determines the language model's states."""
        fingerprint = super().get_fingerprint(runtime)
        return {name: value for name, value in fingerprint.items() if name not in _TRAINING_ONLY_SETTINGS}

    def download_files(self) -> None:
        super().download_files()
        self.hybrid.download_files()

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        from simatlas.models.hybrid.ensemble import EnsembleScorer
        from simatlas.models.hybrid.pair_probe import PairProbe

        assert isinstance(self.hybrid, HybridEntry)
        hybrid = self.hybrid.load_scorer(runtime)
        return EnsembleScorer(hybrid, PairProbe(self, runtime, hybrid.training_rows), self.probe_weights)
