"""The time of all stored statistics, for many models and for many raters. The inputs are drawn at random."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import simatlas
from benchmarks.harness import BenchmarkResult, measure_cli_command, time_call
from benchmarks.simulations import draw_random_tuples
from simatlas.models.transformer.reference_text import get_frequent_words
from simatlas.pipeline.persistence import open_transaction
from simatlas.stats.refresh import refresh_statistics
from simatlas.stats.steps.covariates_step import WORD_COVARIATES_STEP

ITEM_COUNT, MODEL_COUNT, LAYER_COUNT = 1000, 100, 13
RATER_COUNT, ANSWERS_PER_RATER = 2000, 100
_DIMENSION_COUNT = 8
_INCOMPLETE_MODEL_STEP = 10


class NoisyModel:
    """The true word vectors with independent noise in each layer. Every tenth model lacks 1% of the words."""

    def __init__(self, vectors: dict[str, np.ndarray], seed: int) -> None:
        self.vectors, self.seed = vectors, seed

    def word_vectors(self, words: Sequence[str], language: str) -> list[np.ndarray | None]:
        return [self._encode_word(word) for word in words]

    def _encode_word(self, word: str) -> np.ndarray | None:
        rng = np.random.default_rng([self.seed, *word.encode()])
        layers = self.vectors[word] + rng.normal(size=(LAYER_COUNT, _DIMENSION_COUNT))
        return None if self.seed % _INCOMPLETE_MODEL_STEP == 0 and rng.random() < 0.01 else layers


def measure_statistics(database: Path) -> float:
    """Return the seconds that recomputing every statistic of `database` takes."""
    with open_transaction(database) as connection:
        connection.execute("DELETE FROM steps WHERE step <> ?", [WORD_COVARIATES_STEP])
        return time_call(refresh_statistics, connection)[1]


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    rng = np.random.default_rng(0)
    words = np.array([word for word in get_frequent_words("en", 2 * ITEM_COUNT) if word.isalpha()][:ITEM_COUNT])
    vectors = rng.normal(size=(len(words), _DIMENSION_COUNT))
    pairs = draw_random_tuples(ITEM_COUNT, len(words), 2, rng)
    items = pd.DataFrame(words[pairs], columns=["word1", "word2"])
    items["rating"] = vectors[pairs].prod(axis=1).sum(axis=1)
    models = {f"model-{seed}": NoisyModel(dict(zip(words, vectors, strict=True)), seed) for seed in range(MODEL_COUNT)}

    database = output_directory / "models.duckdb"
    evaluate_models = partial(simatlas.evaluate_models, database=database, verbose=False)
    run_seconds = time_call(evaluate_models, models, {"pairs": items})[1]
    label = f"statistics of {MODEL_COUNT} models of {LAYER_COUNT} layers on {ITEM_COUNT:,} items"
    yield BenchmarkResult(label, measure_statistics(database), target=25)
    yield BenchmarkResult("the whole run that scores and stores them", run_seconds)
    site_usage = measure_cli_command("site", "--db", database, "--out", output_directory / "site")
    yield BenchmarkResult("their site", site_usage.seconds, target=15)

    answered = np.concatenate([rng.choice(ITEM_COUNT, ANSWERS_PER_RATER, replace=False) for _ in range(RATER_COUNT)])
    trials = items.iloc[answered].assign(participant=np.repeat(np.arange(RATER_COUNT), ANSWERS_PER_RATER))
    trials["rating"] = (trials["rating"] + rng.normal(0, 2, len(trials))).round()
    database = output_directory / "raters.duckdb"
    simatlas.evaluate_models(
        {"model-1": models["model-1"]}, {"trials": trials}, database=database, rater="participant", verbose=False
    )
    label = f"statistics of {RATER_COUNT:,} raters with {ANSWERS_PER_RATER} answers each, and one model"
    yield BenchmarkResult(label, measure_statistics(database), target=15)
