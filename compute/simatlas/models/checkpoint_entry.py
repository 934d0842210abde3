"""The base class of models that are built on one Hugging Face checkpoint."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, ValidationInfo, model_validator

from simatlas.core.runtime import Runtime
from simatlas.inference.checkpoint import Checkpoint
from simatlas.inference.precision import resolve_precision
from simatlas.models.model_entry import ModelEntry


def _resolve_checkpoint_path(name: str, info: ValidationInfo) -> str:
    directory = (info.context or {}).get("base_directory", Path()) / Path(name).expanduser()
    return str(directory.resolve()) if directory.is_dir() else name


class CheckpointEntry(ModelEntry):
    """A model that is built on one Hugging Face checkpoint."""

    method_version: ClassVar[int] = 3
    has_lm_head: ClassVar[bool] = False
    """Whether the family loads the checkpoint as a causal language model."""

    checkpoint: Annotated[str, AfterValidator(_resolve_checkpoint_path)]
    """A hub id or a directory."""
    revision: str | None = None

    @model_validator(mode="after")
    def _check_revision(self) -> Self:
        if self.revision and Path(self.checkpoint).is_dir():
            raise ValueError("revision has no effect when checkpoint is a directory. Remove it.")
        return self

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        return resolve_precision(self.get_checkpoint(), runtime, head=self.has_lm_head)

    def get_checkpoint(self) -> Checkpoint:
        """Return the checkpoint to load."""
        return Checkpoint(self.checkpoint, self.revision)

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        runtime_settings = self.resolve_runtime(runtime).model_dump(include={"precision", "acceleration"})
        return super().get_fingerprint(runtime) | self.get_checkpoint().get_fingerprint() | runtime_settings

    def download_files(self) -> None:
        super().download_files()
        self.get_checkpoint().download_files()

    def get_origin(self) -> str:
        return self.checkpoint
