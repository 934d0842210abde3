"""A mapping, DataFrame or gensim `KeyedVectors` as a model, fingerprinted by its words and values."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from simatlas.core.errors import InputError
from simatlas.core.normalization import canonicalize_word, normalize_spelling
from simatlas.core.protocols import Detail, Embeddings
from simatlas.core.runtime import Runtime
from simatlas.models.model_entry import EncoderEntry, ModelKind
from simatlas.models.plugins.adapter import convert_to_array
from simatlas.models.vectors.table import NGRAMS_ONLY, VectorTable
from simatlas.scoring.embeddings import WordEncoder

_HASH_BLOCK_BYTES = 2**21


class InMemoryTableEntry(EncoderEntry):
    """Word vectors in memory. Words are looked up as in a vector file."""

    is_in_memory: ClassVar[bool] = True

    family: str = "in-memory-vectors"
    kind: ModelKind = "vectors"
    content_hash: str
    encoder: Any = Field(exclude=True, repr=False)

    def get_origin(self) -> str:
        return "in memory"

    def load_encoder(self, runtime: Runtime) -> WordEncoder:
        return self.encoder


def is_keyed_vectors(model: object) -> bool:
    """Whether `model` has the attributes of gensim's `KeyedVectors`."""
    return hasattr(model, "index_to_key") and hasattr(model, "vectors")


def create_table_entry(name: str, model: Any) -> InMemoryTableEntry:
    """Create the entry of a mapping, Series, DataFrame or `KeyedVectors`.

    Raises:
        InputError: The keys are not words, or the values are not numeric vectors of one shape.
    """
    try:
        table = _convert_to_table(model)
    except (TypeError, ValueError) as error:
        raise InputError(f"model {name}: {error}.") from error
    encoder: WordEncoder = table
    arrays, ngram_lengths = [table.values], []
    if is_keyed_vectors(model) and hasattr(model, "vectors_ngrams") and model.bucket:
        encoder = _SubwordTable(table, model)
        arrays, ngram_lengths = [table.values, model.vectors_ngrams], [int(model.min_n), int(model.max_n)]
    content_hash = _compute_content_hash([table.vocabulary, ngram_lengths], arrays)
    fields = {
        "name": name,
        "description": "Word vectors in memory.",
        "content_hash": content_hash,
        "encoder": encoder,
    }
    return InMemoryTableEntry.parse_fields(fields, f"model {name}")


def _convert_to_table(model: Any) -> VectorTable:
    if isinstance(model, pd.DataFrame):
        words = _convert_keys(model.index.tolist())
        if text_columns := [label for label, dtype in model.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]:
            raise ValueError(f"column {text_columns[0]!r} is not numeric. Each column must be one dimension")
        values = model.to_numpy(np.float32, na_value=np.nan)
    elif is_keyed_vectors(model):
        words, values = _convert_keys(model.index_to_key), np.asarray(model.vectors)
    else:
        entries = [(key, vector) for key, vector in model.items() if vector is not None]
        words, values = _convert_keys([key for key, _ in entries]), _stack_vectors(entries)
    if values.ndim not in (2, 3) or not values.size:
        raise ValueError(f"each word needs a vector, or layers × dimensions, but has the shape {values.shape[1:]}")
    return VectorTable(words, values)


def _convert_keys(keys: Sequence[object]) -> list[str]:
    """Replace each key that is not text (pandas reads the word `null` as NaN) with one that matches no word."""
    words = [str(key) if isinstance(key, str) else "" for key in keys]
    if not any(words):
        problem = f"its first key is {keys[0]!r}" if len(keys) else "it is empty"
        raise ValueError(f"its keys must be words, but {problem}. For a DataFrame, use set_index on the word column")
    return words


def _stack_vectors(entries: Sequence[tuple[object, Any]]) -> np.ndarray:
    values = np.empty((len(entries), *np.shape(entries[0][1])), np.float32)
    for index, (word, vector) in enumerate(entries):
        array = vector if isinstance(vector, np.ndarray) else convert_to_array(vector)
        if array.shape != values.shape[1:]:
            raise ValueError(
                f"the vector of {word!r} has the shape {array.shape}, but the first has {values.shape[1:]}"
            )
        values[index] = array
    return values


def _compute_content_hash(metadata: object, arrays: Iterable[np.ndarray]) -> str:
    """Hash the values as row-major float32, which is how they are scored, without copying a whole array."""
    digest = hashlib.sha256(json.dumps(metadata).encode())
    for array in arrays:
        digest.update(str(array.shape).encode())
        block_size = max(_HASH_BLOCK_BYTES // array[0].nbytes, 1)
        for start in range(0, len(array), block_size):
            digest.update(np.ascontiguousarray(array[start : start + block_size], np.float32).data)
    return digest.hexdigest()


@dataclass(frozen=True)
class _SubwordTable(WordEncoder):
    """gensim's `FastTextKeyedVectors`. As for a .bin file, a word's own n-grams take precedence over another case."""

    table: VectorTable
    keyed_vectors: Any
    first_chunk_size = VectorTable.first_chunk_size

    def encode_words(self, words: Sequence[str], language: str) -> Embeddings:
        embeddings = self.table.encode_words(words, language)
        missing, details = list(embeddings.missing), list(embeddings.details)
        for index, detail in enumerate(details):
            word = words[detail.row]
            if canonicalize_word(detail.detail, language) == canonicalize_word(word, language):
                continue
            if (vector := self.keyed_vectors.get_vector(normalize_spelling(word, language))).any():
                embeddings.values[detail.row], missing[detail.row] = vector, None
                details[index] = Detail(detail.row, 1, "spelling", NGRAMS_ONLY)
        return Embeddings(embeddings.values, missing, details)
