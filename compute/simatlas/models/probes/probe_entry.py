"""The entry of `probe:ID_OR_FOLDER`."""

from typing import ClassVar

from simatlas.core.protocols import FittedScorer
from simatlas.core.runtime import Runtime
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.model_entry import FITTED_TRAINING_DATA, ModelKind
from simatlas.models.prompting.prompt_settings import PromptSettings


class ProbeEntry(PromptSettings, CheckpointEntry):
    """A ridge regression from each layer of a local causal language model to the dataset's own judgments."""

    has_lm_head: ClassVar[bool] = True

    kind: ModelKind = "other"
    trained_on: str = FITTED_TRAINING_DATA
    cost: float = 60
    """That of `PromptEntry`, so that a probe runs first, and its forward passes also serve the answers."""

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        return runtime.resolve_auto_to_fp32()  # the precision in which the same prompt is answered

    def is_fitted(self) -> bool:
        return True

    def load_fitted_scorer(self, runtime: Runtime) -> FittedScorer:
        from simatlas.inference.transformers_backend import TransformersBackend
        from simatlas.models.probes.prompt_probe import PromptProbe

        return PromptProbe(self, TransformersBackend(self.get_checkpoint(), self.resolve_runtime(runtime)))
