"""The choice of the unrated items on which two models disagree most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from simatlas.core.arrays import convert_to_numpy
from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS, ItemBatch, Stimulus
from simatlas.core.protocols import StimulusEncoder
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import Task
from simatlas.models.model_entry import EncoderEntry, ModelEntry
from simatlas.scoring.score_tables import COSINE_DECIMALS
from simatlas.scoring.word_pair_adapter import score_batch

MAX_PAIR_COUNT = 20_000_000
MAX_SCORED_ITEM_COUNT = 200_000
"""The limit for a model that scores each item separately, and not by the cosine of two words' vectors."""
_ENCODED_CHUNK_SIZE = 500
_SCORED_CHUNK_SIZE = 50_000
_CANDIDATE_BLOCK_SIZE = 20_000
_MAX_DISTINCT_COSINE = 1 - 1e-5


@dataclass(frozen=True)
class Candidates:
    """The items to choose from.

    Attributes:
        task: The structure of an item.
        language: The language of the words.
        words: The distinct words.
        word_indices: Items × positions indices into `words`.
        parts_of_speech: Each item's tag, if the list has tags.
        is_word_list: Whether the items are pairs that were formed from a list of words.
    """

    task: Task
    language: str
    words: np.ndarray
    word_indices: np.ndarray
    parts_of_speech: np.ndarray | None
    is_word_list: bool

    @classmethod
    def from_stimuli(
        cls, stimuli: pd.DataFrame, tags: pd.Series | None, task: Task, language: str, sample_size: int | None
    ) -> Self:
        """Create the candidates from rows of words. One column stands for all pairs. The sample has a fixed seed."""
        indices, words = pd.factorize(stimuli.to_numpy(object).ravel())
        word_indices, is_word_list = indices.reshape(stimuli.shape), stimuli.shape[1] == 1
        if is_word_list:
            if (pair_count := len(words) * (len(words) - 1) // 2) > MAX_PAIR_COUNT:
                raise InputError(f"{len(words):,} words form {pair_count:,} pairs. The limit is {MAX_PAIR_COUNT:,}.")
            word_indices = np.stack(np.triu_indices(len(words), 1), axis=1, dtype=np.int16, casting="unsafe")
        rows: slice | np.ndarray = slice(None)
        if sample_size is not None and sample_size < len(word_indices):
            rows = np.sort(np.random.default_rng(0).choice(len(word_indices), sample_size, replace=False))
        parts_of_speech = None if tags is None else tags.to_numpy(object)[rows]
        return cls(task, language, words, word_indices[rows], parts_of_speech, is_word_list)

    def build_frame(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the items with the indices `rows`, numbered from 1."""
        frame = pd.DataFrame(self.words[self.word_indices[rows]], columns=WORD_COLUMNS[: self.task.stimulus_count])
        frame.insert(0, "item", range(1, len(rows) + 1))
        return frame if self.parts_of_speech is None else frame.assign(pos=self.parts_of_speech[rows])


def check_model(entry: ModelEntry, candidates: Candidates, dataset: str) -> None:
    """Raise InputError if the model cannot score `candidates`. The model is not loaded."""
    if entry.is_fitted():
        raise InputError(f"{entry.name} is fitted to ratings, so it cannot score unrated items.")
    if not entry.can_score(dataset, candidates.task, candidates.language):
        raise InputError(f"{entry.name} does not support task {candidates.task} in language {candidates.language}.")
    if not _uses_word_vectors(entry, candidates) and len(candidates.word_indices) > MAX_SCORED_ITEM_COUNT:
        raise InputError(
            f"{entry.name} scores each item separately, and {len(candidates.word_indices):,} items exceed the limit of "
            f"{MAX_SCORED_ITEM_COUNT:,}. Choose from a random sample of them with --sample."
        )


def score_candidates(entry: ModelEntry, layer: int | None, candidates: Candidates, runtime: Runtime) -> np.ndarray:
    """Return one score or NaN per candidate. Only `layer` is retained from each chunk of a model's output."""
    runtime = entry.resolve_runtime(runtime)
    if isinstance(entry, EncoderEntry) and _uses_word_vectors(entry, candidates):
        return _compute_cosines(entry.load_encoder(runtime), entry.name, layer, candidates)
    scorer, scores = entry.load_scorer(runtime), np.empty(len(candidates.word_indices))
    for rows in np.array_split(np.arange(len(scores)), -(-len(scores) // _SCORED_CHUNK_SIZE)):
        batch = ItemBatch.from_frame(candidates.build_frame(rows), candidates.task, candidates.language)
        result = score_batch(scorer, batch)
        values = _select_layer(np.asarray(result.values, float), 1, entry.name, layer)
        scores[rows] = np.where(pd.isna(np.array(result.missing, object)), values, np.nan)
    return scores


def _uses_word_vectors(entry: ModelEntry, candidates: Candidates) -> bool:
    return candidates.is_word_list and isinstance(entry, EncoderEntry)


def _compute_cosines(encoder: StimulusEncoder, name: str, layer: int | None, candidates: Candidates) -> np.ndarray:
    """Two words with the same vector get NaN: it is an artefact of a tokenizer or of a spelling variant."""
    chunks, chunk_size = [], getattr(encoder, "first_chunk_size", _ENCODED_CHUNK_SIZE)
    for start in range(0, len(candidates.words), chunk_size):
        operands = [(Stimulus(word),) for word in candidates.words[start : start + chunk_size]]
        embeddings = encoder.encode_operands(operands, candidates.language)
        values = _select_layer(convert_to_numpy(embeddings.values), 2, name, layer).astype(float)
        chunks.append(np.where(pd.isna(np.array(embeddings.missing, object))[:, None], values, np.nan))
    vectors = np.concatenate(chunks)
    with np.errstate(invalid="ignore"):
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (vectors @ vectors.T)[tuple(candidates.word_indices.T)].round(COSINE_DECIMALS).astype(np.float32)
    cosines[cosines > _MAX_DISTINCT_COSINE] = np.nan
    return cosines


def _select_layer(values: np.ndarray, dimension_count: int, name: str, layer: int | None) -> np.ndarray:
    """`values` has `dimension_count` dimensions, or else layers on a further second axis."""
    if values.ndim == dimension_count:
        if layer is not None:
            raise InputError(f"{name} has no layers. Remove --layer {name}={layer}.")
        return values
    if layer is None or layer >= values.shape[1]:
        raise InputError(f"Choose one of the layers 0 to {values.shape[1] - 1} of {name}, with --layer {name}=NUMBER.")
    return values[:, layer]


def select_disagreements(
    candidates: Candidates, scores: dict[str, np.ndarray], count: int, max_reuse: int
) -> pd.DataFrame:
    """Return `count` items, taken in turn from each direction of the difference in the two models' percentiles.

    Raises:
        InputError: A model's score is constant, or fewer than `count` items satisfy `max_reuse`.
    """
    rows = np.flatnonzero(np.logical_and(*map(np.isfinite, scores.values())))
    percentiles = {}
    for name, values in scores.items():
        if len(rows) < 2 or np.ptp(values[rows]) == 0:
            raise InputError(f"The scores of {name} do not vary on the {len(rows):,} items that both models score.")
        percentiles[name] = (100 * (rankdata(values[rows]) - 0.5) / len(rows)).astype(np.float32)
    differences = np.subtract(*percentiles.values())
    chosen = np.array([*islice(_alternate_directions(differences, candidates.word_indices[rows], max_reuse), count)])
    if len(chosen) < count:
        raise InputError(
            f"Only {len(chosen):,} of {count:,} items can be chosen from the {len(rows):,} that both models score, "
            f"with each word in at most {max_reuse}. Lower --count, raise --max-reuse or add words."
        )
    columns = {"higher_in": np.where(differences[chosen] > 0, *scores)}
    for name, values in scores.items():
        columns[f"{name}_score"] = values[rows[chosen]].astype(float).round(COSINE_DECIMALS)
        columns[f"{name}_percentile"] = percentiles[name][chosen].astype(float).round(2)
    return candidates.build_frame(rows[chosen]).assign(**columns)


def _alternate_directions(differences: np.ndarray, word_indices: np.ndarray, max_reuse: int) -> Iterator[int]:
    """Yield item indices until either direction is exhausted, so that the directions stay balanced."""
    use_counts, order = np.zeros(word_indices.max() + 1, int), np.argsort(differences, kind="stable")

    def iterate_admissible(indices: np.ndarray) -> Iterator[int]:
        for start in range(0, len(indices), _CANDIDATE_BLOCK_SIZE):
            block = indices[start : start + _CANDIDATE_BLOCK_SIZE]
            for index in block[(use_counts[word_indices[block]] < max_reuse).all(axis=1)]:
                if (use_counts[word_indices[index]] < max_reuse).all():
                    use_counts[word_indices[index]] += 1  # a word that occurs twice in an item counts once
                    yield int(index)

    directions = [iterate_admissible(order[::-1][: (differences > 0).sum()])]
    directions.append(iterate_admissible(order[: (differences < 0).sum()]))
    while True:
        for direction in directions:
            if (index := next(direction, None)) is None:
                return
            yield index
