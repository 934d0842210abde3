"""The model entry for a caller's live transformers model and tokenizer."""

from typing import Any, ClassVar

from pydantic import PrivateAttr

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.inference.checkpoint import Checkpoint
from simatlas.inference.in_memory_checkpoint import IN_MEMORY, InMemoryCheckpoint
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.model_entry import ModelEntry
from simatlas.models.probes.probe_entry import ProbeEntry
from simatlas.models.prompting.prompt_entry import PromptEntry
from simatlas.models.transformer.transformer_entry import TransformerEntry


class _InMemoryEntry(CheckpointEntry):
    is_in_memory: ClassVar[bool] = True

    _checkpoint: Checkpoint = PrivateAttr()

    def get_checkpoint(self) -> Checkpoint:
        return self._checkpoint


class _InMemoryTransformerEntry(_InMemoryEntry, TransformerEntry):
    pass


class _InMemoryPromptEntry(_InMemoryEntry, PromptEntry):
    pass


class _InMemoryProbeEntry(_InMemoryEntry, ProbeEntry):
    pass


_ENTRY_CLASSES: dict[str, type[_InMemoryEntry]] = {
    "transformer": _InMemoryTransformerEntry,
    "prompt": _InMemoryPromptEntry,
    "probe": _InMemoryProbeEntry,
}


def create_network_entry(
    name: str, model: Any, tokenizer: Any, /, family: str = "transformer", **settings: Any
) -> ModelEntry:
    """Return an entry that scores like `family` on the directory that `save_pretrained` would write.

    `model` and `tokenizer` are never modified. The fingerprint is a hash of the weights, configuration and tokenizer
    at the time of this call, so create a new entry after changing any of them.

    Args:
        name: The model's name in the results.
        model: A transformers `PreTrainedModel`. A head, hooks and an overridden `forward` are ignored.
        tokenizer: Its fast tokenizer.
        family: `transformer`, `prompt` or `probe`.
        settings: That family's settings, such as `pooling`.

    Raises:
        InputError: `model` or `tokenizer` has an unsupported type, or a setting is invalid.
    """
    if family not in _ENTRY_CLASSES:
        raise InputError(f"model {name}: unknown family {family!r}. {format_valid_choices(family, _ENTRY_CLASSES)}")
    fields = settings | {"name": name, "family": family, "checkpoint": IN_MEMORY}
    entry = _ENTRY_CLASSES[family].parse_fields(fields, f"model {name}")
    entry._checkpoint = InMemoryCheckpoint.from_objects(name, model, tokenizer)
    return entry
