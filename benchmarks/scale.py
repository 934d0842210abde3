"""Large inputs, drawn at random: time and memory of a run, and the pages on 20 million scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import pages
from benchmarks.harness import BenchmarkResult, ResourceUsage, measure_cli_command
from simatlas.core.items import WORD_COLUMNS
from simatlas.models.transformer.reference_text import get_frequent_words


class RandomLayeredModel:
    """A model with 200 layers and negligible run time."""

    def word_vectors(self, words: Sequence[str], language: str) -> np.ndarray:
        return np.array([np.random.default_rng(list(word.encode())).normal(size=(200, 8)) for word in words])


def _write_random_comparisons(path: Path, row_count: int) -> Path:
    """Write a ratings file in which each pair occurs in about ten comparisons, and return `path`."""
    rng = np.random.default_rng(row_count)
    pairs = rng.choice([word for word in get_frequent_words("en", 20_000) if word.isalpha()], (row_count // 5, 2))
    table = pd.DataFrame(rng.choice(pairs, (row_count, 2)).reshape(row_count, 4), columns=WORD_COLUMNS)
    table.assign(rating=rng.uniform(1, 7, row_count).round(2)).to_csv(path, index=False)
    return path


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    bert_database = output_directory / "results.duckdb"

    def measure_run(row_count: int) -> ResourceUsage:
        path = _write_random_comparisons(output_directory / f"{row_count}.csv", row_count)
        return measure_cli_command(
            "compute", "--strict", "--db", bert_database, "--model", "bert-base-uncased", "--dataset", path
        )

    measure_run(100)  # caches the bf16 probe and the reference moments
    small, large = measure_run(10_000), measure_run(100_000)
    yield BenchmarkResult("10,000 comparisons, BERT's 13 layers", small.seconds)
    yield BenchmarkResult(
        "100,000 comparisons, in at most ten times that", large.seconds, target=round(10 * small.seconds)
    )
    yield BenchmarkResult("their peak memory", large.megabytes, "MB", target=4000)

    study, database = output_directory / "deep.toml", output_directory / "deep.duckdb"
    study.write_text(
        'resamples = 100\ndatasets = ["100000.csv"]\nmodels = ["python:benchmarks.scale:RandomLayeredModel"]'
    )
    measure_cli_command("compute", "--strict", "--study", study, "--db", database)
    for label, measured, unit, _ in pages.measure_pages(database):
        yield BenchmarkResult(f"20 million scores: {label}", measured, unit)
