"""The settings of a transformer model: its checkpoint, input contexts, pooling and standardization."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from simatlas.core.runtime import Runtime
from simatlas.core.settings import UserPath
from simatlas.core.tasks import RELATION_TASK, Task
from simatlas.inference.templates import find_placeholders
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.models.model_entry import EncoderEntry, ModelKind
from simatlas.models.transformer import reference_text
from simatlas.models.wordnet.readers import PRINCETON_SOURCE
from simatlas.resources.cache import compute_file_hash
from simatlas.scoring.embeddings import WordEncoder

LEE_HASH_KEY = "lee_sha256"
_CONDITIONAL_SETTINGS = {
    "templates", "leading_space", "bos", "word_bos", "pooling", "pair_vector",
    "reference", "reference_sentences", "reference_words", "wordfreq", LEE_HASH_KEY,
}  # fmt: skip


def _check_template(template: str) -> str:
    if find_placeholders(template) != {"a", "b"}:
        raise ValueError(f"{template!r} must contain the placeholders {{a}} and {{b}}, and no others")
    return template


class TransformerEntry(CheckpointEntry, EncoderEntry):
    """A transformer whose hidden states give a vector at each layer. docs/methods.md describes the settings."""

    kind: ModelKind = "transformer"
    cost: float = 30

    templates: tuple[Annotated[str, AfterValidator(_check_template)], ...] = ()
    """The contexts of a pair; several are averaged. The default is the paper's in English, else `{a} : {b}`."""
    leading_space: bool = True
    """Prepend a space, so that a byte-level tokenizer treats the first word like any other."""
    bos: bool = False
    """Start a pair's text or a context with the BOS token, unless the tokenizer does. The paper did not."""
    word_bos: bool = True
    """The same for a word that starts its text, which would otherwise have a causal model's atypical first position."""
    pooling: Literal["mean", "first", "last"] = "mean"
    units: Literal["z-scored", "raw"] = "z-scored"
    pair_vector: Literal["difference", "last-token"] = "difference"
    contexts: int = Field(default=0, ge=0)
    """If not 0, a word's vector is its mean over this many corpus occurrences, and no template is used."""
    reference: Literal["lee", "webtext"] | UserPath = Field(default="lee", union_mode="left_to_right")
    reference_sentences: int = Field(default=300, ge=10)
    reference_words: int = Field(default=2000, ge=100)

    def get_source_names(self) -> list[str]:
        if self.contexts and not isinstance(self.reference, Path):
            return [reference_text.WEBTEXT, PRINCETON_SOURCE]
        return [reference_text.WEBTEXT] if self.reference == "webtext" else []

    def download_files(self) -> None:
        super().download_files()
        reference_text.get_lee_corpus_path()

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        fingerprint = super().get_fingerprint(runtime)
        if isinstance(self.reference, Path):
            fingerprint["reference"] = compute_file_hash(self.reference)
        elif any(LEE_HASH_KEY in self._get_used_settings(task, "en") for task in (RELATION_TASK, *self.tasks)):
            fingerprint[LEE_HASH_KEY] = compute_file_hash(reference_text.get_lee_corpus_path())
        return fingerprint | {"wordfreq": version("wordfreq")}

    def get_unused_settings(self, task: Task, language: str) -> set[str]:
        return _CONDITIONAL_SETTINGS - self._get_used_settings(task, language)

    def _get_used_settings(self, task: Task, language: str) -> set[str]:
        """Return the members of `_CONDITIONAL_SETTINGS` that the encoder reads for `task` and `language`."""
        has_user_corpus = isinstance(self.reference, Path)
        corpus_settings = {"reference", LEE_HASH_KEY} if self.reference == "lee" else {"reference"}
        if self.contexts:
            used_settings = {"bos", "pooling", "reference" if has_user_corpus else LEE_HASH_KEY}
            z_score_settings = {"leading_space", "reference_sentences", *corpus_settings}
        elif task.has_contexts:
            used_settings = {"leading_space", "bos", "word_bos", "pooling"}
            uses_corpus = language == "en" or has_user_corpus
            z_score_settings = {"reference_sentences", *(corpus_settings if uses_corpus else ["wordfreq"])}
        elif task.operand_size == 1:
            used_settings = {"leading_space", "word_bos", "pooling"}
            z_score_settings = {"reference_words", "wordfreq"}
        else:
            is_difference = self.pair_vector == "difference"
            used_settings = {
                "templates",
                "leading_space",
                "bos",
                "pair_vector",
                *(["pooling"] if is_difference else []),
            }
            uses_corpus = is_difference and (language == "en" or has_user_corpus)
            z_score_settings = {"reference_sentences", *(corpus_settings if uses_corpus else ["wordfreq"])}
        return used_settings | z_score_settings if self.units == "z-scored" else used_settings

    def load_encoder(self, runtime: Runtime) -> WordEncoder:
        from simatlas.models.transformer.context_encoder import ContextEncoder
        from simatlas.models.transformer.encoders import CorpusEncoder

        return (CorpusEncoder if self.contexts else ContextEncoder)(self, runtime)
