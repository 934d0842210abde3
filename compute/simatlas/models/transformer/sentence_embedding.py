"""`sentence:ID_OR_FOLDER`: the output of a sentence-transformers model, after its pooling and Dense modules."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from simatlas.core.errors import InputError
from simatlas.core.normalization import normalize_spelling
from simatlas.core.protocols import Detail, Embeddings
from simatlas.core.runtime import Runtime
from simatlas.core.settings import TaskSetting
from simatlas.core.tasks import TASKS, Task
from simatlas.inference.checkpoint import Checkpoint
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.model_entry import EncoderEntry, ModelKind
from simatlas.resources.cache import compute_file_hash
from simatlas.scoring.embeddings import WordEncoder

_TASKS_WITHOUT_CONTEXTS = tuple(task for task in TASKS.values() if not task.has_contexts)


class SentenceEmbeddingEntry(CheckpointEntry, EncoderEntry):
    """One vector for each word or phrase, without layers or z-scoring."""

    supported_tasks: ClassVar[tuple[Task, ...]] = _TASKS_WITHOUT_CONTEXTS

    kind: ModelKind = "transformer"
    tasks: tuple[TaskSetting, ...] = _TASKS_WITHOUT_CONTEXTS
    cost: float = 10

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        return runtime.model_copy(update={"precision": "fp32", "acceleration": "off"})

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        """A commit covers the modules' subdirectories, but the hash of a local directory does not."""
        module_files = sorted(path for path in Path(self.checkpoint).glob("[0-9]*_*/*") if path.is_file())
        return super().get_fingerprint(runtime) | {"modules": [compute_file_hash(path) for path in module_files]}

    def download_files(self) -> None:
        self.load_encoder(Runtime(device="cpu"))

    def load_encoder(self, runtime: Runtime) -> WordEncoder:
        return _SentenceEncoder(self.get_checkpoint(), runtime)


class _SentenceEncoder(WordEncoder):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        from sentence_transformers import SentenceTransformer

        from simatlas.inference.devices import select_device

        if not (checkpoint.fetch_directory() / "modules.json").is_file():
            raise InputError(
                f"{checkpoint.name} is not a sentence-transformers model: it has no modules.json. Use hf:."
            )
        device = select_device(runtime.device)
        revision = None if Path(checkpoint.name).is_dir() else checkpoint.pin_revision().revision
        self.model = SentenceTransformer(checkpoint.name, revision=revision, device=str(device)).float()
        self.environment = {"precision": "fp32", "device": device.type}

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        from simatlas.inference.network_runner import UNKNOWN_TOKEN

        texts, tokenizer = [normalize_spelling(word, language) for word in words], self.model.tokenizer
        tokens = [tokenizer.tokenize(text) for text in texts]
        is_unknown = [not row or tokenizer.unk_token in row for row in tokens]
        return Embeddings(
            self.model.encode(texts, show_progress_bar=False),
            [UNKNOWN_TOKEN if flag else None for flag in is_unknown],
            [
                Detail(row, 1, "unknown" if flag else "tokens", " ".join(tokens[row]))
                for row, flag in enumerate(is_unknown)
            ],
        )
