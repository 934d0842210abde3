"""The catalogue entry of the hybrid."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import field_validator

from simatlas.core.runtime import Runtime
from simatlas.core.settings import TaskSetting
from simatlas.core.tasks import TASKS, Task
from simatlas.datasets.dataset_entry import DatasetEntry
from simatlas.models.hybrid.training_sets import TRAINING_SETS, load_training_pairs
from simatlas.models.model_entry import EncoderEntry, ModelEntry, ModelKind, require_encoder
from simatlas.models.nested_entries import NestedDatasets, NestedModel
from simatlas.models.wordnet.readers import get_rowordnet_path
from simatlas.resources.cache import CacheEntry, compute_file_hash, load_or_compute_entry

if TYPE_CHECKING:
    from simatlas.models.hybrid.features import PairFeatureExtractor
    from simatlas.models.hybrid.scorer import HybridScorer

_INPUT_FIELDS = ("static", "glosses", "multilingual")
_SINGLE_WORD_TASKS = tuple(task for task in TASKS.values() if task.operand_size == 1)


class HybridEntry(ModelEntry):
    """The hybrid's three input models, each given by its catalogue name."""

    method_version: ClassVar[int] = 2
    supported_tasks: ClassVar[tuple[Task, ...]] = _SINGLE_WORD_TASKS

    kind: ModelKind = "hybrid"
    tasks: tuple[TaskSetting, ...] = _SINGLE_WORD_TASKS
    languages: tuple[Literal["en", "ro"], ...] = ("en", "ro")

    static: NestedModel
    """English word vectors."""
    glosses: NestedModel
    """The English sentence encoder for glosses."""
    multilingual: NestedModel
    """The encoder for words of every language."""
    training_sets: NestedDatasets = tuple(TRAINING_SETS)  # type: ignore[arg-type]
    """Resolved by the catalogue. It cannot be changed: the regression has indicator features for these datasets."""

    @field_validator(*_INPUT_FIELDS, mode="before")
    @classmethod
    def _reject_settings_table(cls, value: Any) -> Any:
        if isinstance(value, Mapping):
            raise ValueError("must be the name of a catalogue model, not a table of settings")
        return value

    _require_encoder = field_validator(*_INPUT_FIELDS)(require_encoder)

    @field_validator("training_sets")
    @classmethod
    def _reject_other_training_sets(cls, entries: tuple[DatasetEntry, ...]) -> tuple[DatasetEntry, ...]:
        if [entry.name for entry in entries] != list(TRAINING_SETS):
            raise ValueError(f"cannot be changed from {', '.join(TRAINING_SETS)}")
        return entries

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        input_runtime = runtime.resolve_auto_to_fp32()
        inputs = {field: entry.get_fingerprint(input_runtime) for field, entry in self._get_input_entries().items()}
        packages = {"rowordnet": compute_file_hash(get_rowordnet_path()), "wordfreq": version("wordfreq")}
        return super().get_fingerprint(runtime) | inputs | packages

    def download_files(self) -> None:
        super().download_files()
        for entry in self._get_input_entries().values():
            entry.download_files()

    def create_feature_extractor(self, runtime: Runtime) -> "PairFeatureExtractor":
        """Load WordNet and return an extractor on the three input models."""
        from simatlas.models.hybrid.embeddings import CachingTextEncoder
        from simatlas.models.hybrid.features import PairFeatureExtractor

        runtime = runtime.resolve_auto_to_fp32()  # bf16 could change a word's nearest neighbours.
        encoders = {field: CachingTextEncoder(entry, runtime) for field, entry in self._get_input_entries().items()}
        return PairFeatureExtractor(**encoders)

    def load_training_features(self, runtime: Runtime, extractor: "PairFeatureExtractor") -> CacheEntry:
        """Return `extract_training_features` of all training pairs. It is cached, as it dominates training time."""
        from simatlas.models.hybrid.training import extract_training_features

        pairs = load_training_pairs(self.training_sets)
        cache_key = [self.get_fingerprint(runtime), pairs]
        return load_or_compute_entry("hybrid", cache_key, lambda: extract_training_features(pairs, extractor))

    def load_scorer(self, runtime: Runtime) -> "HybridScorer":
        from simatlas.models.hybrid.scorer import HybridScorer

        extractor = self.create_feature_extractor(runtime)
        training = self.load_training_features(runtime, extractor)
        return HybridScorer(extractor, training["rows"], training["evidence"])

    def _get_input_entries(self) -> dict[str, EncoderEntry]:
        return {field: getattr(self, field) for field in _INPUT_FIELDS}
