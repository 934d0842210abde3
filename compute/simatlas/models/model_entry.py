"""The base classes of model entries. An entry holds a model's settings, and loads the model on request."""

import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, StrictBool, model_validator

from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch
from simatlas.core.protocols import FittedScorer, ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.core.settings import Language, Settings, TaskSetting
from simatlas.core.tasks import TASKS, Task
from simatlas.resources.base_entry import Entry
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.scoring.embeddings import WordEncoder

TaskLanguage = tuple[Task, str]
"""The task and language of a dataset, which determine the model settings that apply to it."""
ModelKind = Literal["vectors", "transformer", "wordnet", "relation", "generative", "hybrid", "control", "other"]
PRIVATE_FINGERPRINT_KEY = "private"
"""This key of a fingerprint, also of a nested model's, is part of the cache key but not of the provenance."""
FITTED_TRAINING_DATA = "the dataset's own judgments, in folds that share no word"


class SeriesPosition(Settings):
    """The series of which a model is a member, the title of its axis, and the model's value on that axis."""

    name: str
    axis: str
    value: float


class ModelEntry(Entry):
    """The settings of a model. Only the fields that a family adds determine the scores and the fingerprint."""

    method_version: ClassVar[int] = 1
    """Increment it in a family whenever a change to the code changes that family's scores."""
    supported_tasks: ClassVar[tuple[Task, ...]] = tuple(TASKS.values())
    """The values of `tasks` that the family implements."""
    is_in_memory: ClassVar[bool] = False
    """Whether the entry holds a caller's object. Such an entry is never sent to another process."""

    family: str
    kind: ModelKind = "other"
    tasks: tuple[TaskSetting, ...] = tuple(TASKS.values())
    languages: tuple[Language, ...] = ()
    """The supported languages. Empty means all."""
    datasets: tuple[str, ...] = ()
    """The names of the supported datasets. Empty means all."""
    published: bool = False
    """Whether the scores are imported from the model's authors instead of computed."""
    trained_on: str | None = None
    """The judgments or labelled relations on which the model was trained."""
    caveat: str | None = None
    """A short warning that is displayed beside the model's name."""
    variant_of: str | None = None
    """The model from which it differs only in settings."""
    published_copy_of: str | None = None
    """For imported scores, the model that recomputes them. Tests across models count only one of the two."""
    series: SeriesPosition | None = None
    """It is set by the expansion of a study's series."""
    cost: float = 1
    """The estimated run time in seconds. A run executes models in order of increasing cost."""

    @model_validator(mode="after")
    def _check_tasks(self) -> Self:
        if unsupported_tasks := [task for task in self.tasks if task not in self.supported_tasks]:
            raise ValueError(
                f"tasks: family {self.family} does not support {', '.join(map(str, unsupported_tasks))}. "
                f"It supports {', '.join(map(str, self.supported_tasks))}."
            )
        return self

    @model_validator(mode="after")
    def _check_nested_models(self) -> Self:
        if any(entry.is_fitted() for entry in self._get_nested_models()):
            raise ValueError("a nested model receives no judgments, so it cannot be a probe or have reweight = true.")
        return self

    def can_score(self, dataset: str, task: Task, language: str) -> bool:
        """Return whether the model supports the dataset named `dataset`, its task and its language."""
        return (
            task in self.tasks
            and (not self.languages or language in self.languages)
            and (not self.datasets or dataset in self.datasets)
        )

    def resolve_runtime(self, runtime: Runtime) -> Runtime:
        """Return `runtime` with precision `auto` replaced by the precision that this model uses on this machine."""
        return runtime.resolve_auto_to_fp32()

    def uses_question(self, task: Task) -> bool:
        """Return whether the scores depend on `ItemBatch.question`, which is then part of a unit's key."""
        return False

    def get_unused_settings(self, task: Task, language: str) -> set[str]:
        """Return the keys of the fingerprint that cannot affect a dataset. Keys of a nested model are dotted."""
        return set()

    def check_settings_apply(self, settings: Mapping[str, Any], task_languages: Collection[TaskLanguage]) -> None:
        """Raise `InputError` if one of the user's `settings` applies to none of the non-empty `task_languages`."""
        if names := sorted(self._find_unused_settings(task_languages).intersection(_flatten_keys(settings))):
            datasets = "; ".join(sorted({f"task {task}, language {language}" for task, language in task_languages}))
            raise InputError(
                f"model {self.name}: {', '.join(names)} would have no effect, given the model's other settings and "
                f"this run's datasets ({datasets}). Remove it; docs/methods.md lists where each setting applies."
            )

    def check_workload(self, batches: Sequence[ItemBatch]) -> None:
        """Raise `InputError` if scoring all of `batches` exceeds a limit. A run calls it before any model starts."""

    def remove_unused_settings(
        self, fingerprint: Mapping[str, Any], task_languages: Collection[TaskLanguage]
    ) -> dict[str, Any]:
        """Return the provenance: `fingerprint` without the settings that apply to none of `task_languages`."""
        return _remove_keys(fingerprint, self._find_unused_settings(task_languages))

    def _find_unused_settings(self, task_languages: Collection[TaskLanguage]) -> set[str]:
        unused_settings = [self.get_unused_settings(task, language) for task, language in task_languages]
        return set.intersection(*unused_settings) if unused_settings else set()

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        """Return every input of the scores except the items. Only an uncached `resolve_runtime` imports torch.

        It is the cache key and the published provenance, so it holds no local path: a family replaces a user's file
        by its hash. A family built on other models adds their fingerprints.
        """
        settings = self.model_dump(mode="json", exclude=set(ModelEntry.model_fields))
        return {"family": self.family, "method": self.method_version, "sources": self.get_source_hashes(), **settings}

    def has_content_fingerprint(self) -> bool:
        """Return whether `get_fingerprint` determines the scores. If not, they are never cached or reused."""
        return all(entry.has_content_fingerprint() for entry in self._get_nested_models())

    def is_picklable(self) -> bool:
        """Return whether the entry may be sent to another process."""
        return not self.is_in_memory and all(entry.is_picklable() for entry in self._get_nested_models())

    def _get_nested_models(self) -> list["ModelEntry"]:
        return [value for _, value in self if isinstance(value, ModelEntry)]

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        """Load the model. Each family implements this, or `load_fitted_scorer`."""
        raise NotImplementedError

    def is_fitted(self) -> bool:
        """Return whether the model is fitted to each dataset's judgments, which are then part of a unit's key."""
        return False

    def load_fitted_scorer(self, runtime: Runtime) -> FittedScorer:
        """Load the model. The pipeline calls this instead of `load_scorer` if `is_fitted` is true."""
        raise NotImplementedError


class EncoderEntry(ModelEntry):
    """A model that maps stimuli to vectors. Its score is their cosine."""

    reweight: StrictBool = Field(default=False, exclude_if=operator.not_)
    """Weight the terms of the cosine by a ridge regression on the dataset's own judgments."""

    @model_validator(mode="before")
    @classmethod
    def _label_reweighted_model(cls, fields: Any) -> Any:
        is_reweighted = isinstance(fields, dict) and fields.get("reweight")
        return fields | {"trained_on": fields.get("trained_on") or FITTED_TRAINING_DATA} if is_reweighted else fields

    def is_fitted(self) -> bool:
        return self.reweight

    def load_fitted_scorer(self, runtime: Runtime) -> FittedScorer:
        from simatlas.models.probes.reweighting import ReweightedScorer

        return ReweightedScorer(self.load_encoder(runtime))

    def load_encoder(self, runtime: Runtime) -> WordEncoder:
        """Load the encoder. Each family implements this."""
        raise NotImplementedError

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        return CosineScorer(self.load_encoder(runtime))


def require_encoder(entry: ModelEntry) -> ModelEntry:
    """Validate a nested model: raise `ValueError` unless it is an `EncoderEntry`."""
    if not isinstance(entry, EncoderEntry):
        raise ValueError(f"{entry.name} has no word vectors")
    return entry


def _flatten_keys(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        yield prefix + key
        if isinstance(value, Mapping):
            yield from _flatten_keys(value, f"{prefix}{key}.")


def _remove_keys(settings: Mapping[str, Any], dotted_keys: set[str], prefix: str = "") -> dict[str, Any]:
    return {
        key: _remove_keys(value, dotted_keys, f"{prefix}{key}.") if isinstance(value, Mapping) else value
        for key, value in settings.items()
        if prefix + key not in dotted_keys and key != PRIVATE_FINGERPRINT_KEY
    }
