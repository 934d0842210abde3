"""From 20,000 pairs to scores for all layers on a CUDA GPU, compared with minicons on the same GPU.

Load times are excluded. It also runs a random network of Llama 2 7B's shape in 16 GiB of the GPU's memory, which needs
14 GB of disk. Without such a GPU the section prints nothing.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import BenchmarkResult, time_call, time_fastest_call, time_in_new_process, use_empty_cache
from benchmarks.layers import compute_adjacent_cosines, compute_peer_pair_vectors, load_peer
from simatlas import catalogue
from simatlas.core.items import WORD_COLUMNS, ItemBatch, Pair
from simatlas.core.runtime import Precision, Runtime
from simatlas.core.tasks import RELATION_TASK
from simatlas.models.transformer.reference_text import get_frequent_words

PAIR_COUNT = 20_000
VOCABULARY_SIZE = 10_000
SAMPLE_SIZE = 200
"""The number of pairs on which the scores are compared with the CPU's and the peer's."""
PEER_BATCH_SIZES = (64, 256, 1024)
LARGE_MODEL_PAIR_COUNT = 2_000
LARGE_MODEL_GPU_BYTES = 16 * 2**30


def sample_pairs() -> list[Pair]:
    """Return distinct random pairs of frequent words. No word occurs twice in a text, which would mislead minicons."""
    words = [word for word in get_frequent_words("en", VOCABULARY_SIZE) if word.isascii() and word.isalpha()]
    generator, pairs = random.Random(0), {}
    while len(pairs) < PAIR_COUNT:
        first, second = generator.sample(words, 2)
        if first not in f"is related to {second}":
            pairs[first, second] = None
    return list(pairs)


def _score_adjacent_pairs(scorer: Any, pairs: Sequence[Pair]) -> np.ndarray:
    rows = pd.DataFrame(np.hstack([pairs[:-1], pairs[1:]]), columns=WORD_COLUMNS).assign(item=range(len(pairs) - 1))
    return scorer.score_items(ItemBatch.from_frame(rows, RELATION_TASK, "en")).values


def _time_peer(name: str, pairs: list[Pair]) -> tuple[np.ndarray, float]:
    """Return the scores of the sample, and the time for all pairs at the batch size that is fastest on 2,048."""
    peer = load_peer(name, "cuda")

    def score_pairs(pairs: list[Pair], batch_size: int) -> np.ndarray:
        return compute_adjacent_cosines(compute_peer_pair_vectors(peer, pairs, batch_size))

    scores = score_pairs(pairs[:SAMPLE_SIZE], PEER_BATCH_SIZES[0])
    batch_size = min(PEER_BATCH_SIZES, key=lambda size: time_call(score_pairs, pairs[:2048], size)[1])
    return scores, time_call(score_pairs, pairs, batch_size)[1]


def _score_sample(name: str, settings: dict[str, str], device: str, pairs: list[Pair]) -> np.ndarray:
    scorer = catalogue.create_model_entry(name, settings).load_scorer(Runtime(precision="fp32", device=device))
    return _score_adjacent_pairs(scorer, pairs[:SAMPLE_SIZE])


def _time_simatlas(name: str, precision: Precision, pairs: list[Pair]) -> tuple[np.ndarray, float]:
    """Return the z-scored scores of the sample, and the time for all pairs with the reference statistics cached."""
    scorer = catalogue.create_model_entry(name).load_scorer(Runtime(precision=precision, device="cuda"))
    _score_adjacent_pairs(scorer, pairs[:SAMPLE_SIZE])
    scores, seconds = time_fastest_call(_score_adjacent_pairs, scorer, pairs)
    return scores[: SAMPLE_SIZE - 1], seconds


def measure_model(name: str, pairs: list[Pair], output_directory: Path) -> Iterator[BenchmarkResult]:
    output_directory.mkdir()
    peer_scores, peer_seconds = time_in_new_process(_time_peer, name, pairs)[0]
    np.testing.assert_allclose(
        time_in_new_process(_score_sample, name, {"units": "raw"}, "cuda", pairs)[0], peer_scores, atol=1e-4
    )
    settings: list[tuple[Precision, float]] = [("fp32", 1e-5), ("bf16", 0.02)]
    results = [time_in_new_process(_time_simatlas, name, precision, pairs)[0] for precision, _ in settings]
    use_empty_cache(output_directory / "cpu-cache")  # so that the CPU computes its own reference statistics
    cpu_scores = time_in_new_process(_score_sample, name, {}, "cpu", pairs)[0]
    for (precision, tolerance), (scores, seconds) in zip(settings, results, strict=True):
        label = f"GPU, all layers, {len(pairs):,} pairs, {name}, {precision}"
        yield BenchmarkResult(label, seconds, peer=peer_seconds, target=10)
        yield BenchmarkResult(
            f"{label}: largest difference from the CPU", np.abs(scores - cpu_scores).max(), "", target=tolerance
        )


def _save_large_checkpoint(directory: Path) -> None:
    import torch
    import transformers

    with torch.device("cuda"):  # the default LlamaConfig has the shape of the 7B model
        network = transformers.AutoModelForCausalLM.from_config(transformers.LlamaConfig(), dtype=torch.bfloat16)
    network.save_pretrained(directory)
    catalogue.create_model_entry("bert-base-uncased").get_checkpoint().load_tokenizer().save_pretrained(directory)


def _run_large_model(directory: Path, precision: Precision, pairs: list[Pair]) -> tuple[float, float]:
    """Return the peak GPU gigabytes while loading, and the seconds to score `pairs`, with the reference text."""
    import torch

    unavailable_bytes = max(torch.cuda.mem_get_info()[0] - LARGE_MODEL_GPU_BYTES, 0)
    placeholder = torch.empty(unavailable_bytes, dtype=torch.uint8, device="cuda")
    entry = catalogue.create_model_entry("large", {"spec": f"hf:{directory}"})
    scorer = entry.load_scorer(Runtime(precision=precision, device="cuda"))
    gigabytes = (torch.cuda.max_memory_allocated() - placeholder.nbytes) / 1e9
    scores, seconds = time_call(_score_adjacent_pairs, scorer, pairs)
    assert np.isfinite(scores).all()
    return gigabytes, seconds


def measure_large_model(pairs: list[Pair], directory: Path) -> Iterator[BenchmarkResult]:
    time_in_new_process(_save_large_checkpoint, directory)
    for precision in ("auto", "bf16"):
        gigabytes, seconds = time_in_new_process(_run_large_model, directory, precision, pairs)[0]
        label = f"GPU, 7B parameters, precision {precision}"
        yield BenchmarkResult(f"{label}: peak memory while loading", gigabytes, "GB", target=14)
        yield BenchmarkResult(f"{label}: all layers, {len(pairs):,} pairs, in 16 GiB", seconds)


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    import torch

    if torch.cuda.is_available():
        for name in ("bert-base-uncased", "gpt2-large"):
            yield from measure_model(name, sample_pairs(), output_directory / name)
        yield from measure_large_model(sample_pairs()[:LARGE_MODEL_PAIR_COUNT], output_directory / "large")
