"""The default study from an empty cache, compared with the sum of the peers, and a rerun.

The peers only produce vectors and wordnet scores. simatlas also runs BART and the statistics, and writes the database.
minicons runs each batch on its own, so its time is measured on random samples and scaled. Its loading is timed whole.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import layers, wordnets
from benchmarks.harness import (
    BenchmarkResult,
    ResourceUsage,
    measure_cli_command,
    time_in_new_process,
    time_on_sample,
    use_empty_cache,
)
from simatlas import catalogue
from simatlas.models.transformer import reference_text
from simatlas.models.transformer.transformer_entry import TransformerEntry
from simatlas.resources.sources import fetch_source
from simatlas.studies.study import load_study

PEER_WORD_COUNT, PEER_PAIR_COUNT, PEER_SENTENCE_COUNT = 192, 64, 32


def list_transformer_entries() -> list[TransformerEntry]:
    return [entry for entry in load_study().models if isinstance(entry, TransformerEntry)]


def _estimate_peer_seconds(entry: TransformerEntry) -> tuple[float, float]:
    """Return minicons' estimated seconds for all texts of `entry`, and the seconds spent on that estimate."""
    peer = layers.load_peer(entry.name)
    start = time.perf_counter()

    def encode_texts(texts: Sequence[str]) -> None:
        for batch in layers.split_into_batches(texts):
            peer.encode_text(batch, layer="all")

    encode_texts(["A first pass reads the weights from the disk."])
    seconds = time.perf_counter() - start
    prefix = "<|endoftext|> " if entry.name.startswith("gpt2") else " "
    for dataset in (catalogue.create_dataset_entry(name).load_dataset() for name in ("simlex", "rosimlex")):
        if entry.can_score(dataset.name, dataset.task, dataset.language):
            words = np.unique(dataset.items[["word1", "word2"]]).tolist()
            words += reference_text.get_frequent_words(dataset.language, entry.reference_words)
            seconds += time_on_sample(encode_texts, [prefix + word for word in words], PEER_WORD_COUNT)
    if any(task.operand_size == 2 for task in entry.tasks):
        pairs = layers.load_distinct_pairs("relsim", "ucla-vat")
        seconds += time_on_sample(partial(layers.compute_peer_pair_vectors, peer), pairs, PEER_PAIR_COUNT)
        sentences = reference_text.read_sentences(entry.reference)[: entry.reference_sentences]
        seconds += time_on_sample(encode_texts, sentences, PEER_SENTENCE_COUNT)
    return seconds, time.perf_counter() - start


def measure_peer_transformer(entry: TransformerEntry) -> float:
    (estimated_seconds, sample_seconds), process_seconds = time_in_new_process(_estimate_peer_seconds, entry)
    return process_seconds - sample_seconds + estimated_seconds


def _run_peer_vectors(output_directory: Path) -> None:
    from gensim.models import KeyedVectors
    from gensim.test.utils import datapath

    shutil.unpack_archive(fetch_source("nltk_data/models/word2vec_sample.zip"), output_directory)
    vectors = KeyedVectors.load_word2vec_format(str(output_directory / "word2vec_sample" / "pruned.word2vec.txt"))
    vectors.evaluate_word_pairs(datapath("simlex999.txt"))


@cache
def run_default_study(root_directory: Path) -> tuple[Path, Path, ResourceUsage]:
    """Run it once for all sections. Return its database, its cache directory and its resource usage."""
    database, cache_directory = root_directory / "default.duckdb", root_directory / "default-cache"
    measure_cli_command("fetch")
    use_empty_cache(cache_directory)
    return database, cache_directory, measure_cli_command("compute", "--strict", "--db", database)


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    database, _, usage = run_default_study(output_directory.parent)
    yield BenchmarkResult("the default study, downloads in place", usage.seconds)
    yield BenchmarkResult("its CPU time", usage.cpu_seconds)
    yield BenchmarkResult("its peak memory", usage.megabytes, "MB", target=8000)
    rerun_usage = measure_cli_command("compute", "--strict", "--db", database)
    yield BenchmarkResult("a rerun with nothing changed", rerun_usage.seconds, target=3)
    peer_seconds = sum(map(measure_peer_transformer, list_transformer_entries()))
    peer_seconds += wordnets.measure_peers()[1] + time_in_new_process(_run_peer_vectors, output_directory)[1]
    yield BenchmarkResult("the default study beside the sum of its peers", usage.seconds, peer=peer_seconds, target=6)
