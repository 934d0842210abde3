"""All layers of a transformer for word pairs, compared with minicons. Load times are excluded.

minicons runs each batch on its own, so its time is measured on a random sample of the pairs and scaled.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import BenchmarkResult, time_fastest_call, time_in_new_process
from simatlas import catalogue
from simatlas.core.items import Pair
from simatlas.core.runtime import Precision, Runtime
from simatlas.inference.templates import fill_template

TEMPLATE = " {a} is related to {b}"
PEER_BATCH_SIZE = 64
PEER_SAMPLE_SIZE = 128
Timings = list[tuple[np.ndarray, float]]


def load_distinct_pairs(*datasets: str) -> list[Pair]:
    """Return the distinct word pairs of the named catalogue datasets, shuffled with a fixed seed."""
    pairs = []
    for name in datasets:
        items = catalogue.create_dataset_entry(name).load_dataset().items
        for side in (["word1", "word2"], ["word3", "word4"]):
            pairs += map(tuple, items.reindex(columns=side).dropna().to_numpy())
    distinct_pairs = list(dict.fromkeys(pairs))
    return random.Random(0).sample(distinct_pairs, len(distinct_pairs))


def load_peer(name: str, device: str = "cpu") -> Any:
    """Load the checkpoint of catalogue model `name` in minicons."""
    import torch
    import transformers
    from minicons.cwe import CWE

    torch.set_grad_enabled(False)  # minicons does not, and would be slower
    transformers.logging.disable_progress_bar()
    checkpoint = catalogue.create_model_entry(name).get_checkpoint()
    return CWE(checkpoint.name, device, revision=checkpoint.revision)


def split_into_batches(texts: Sequence[Any], batch_size: int = PEER_BATCH_SIZE) -> list[Sequence[Any]]:
    return [texts[start : start + batch_size] for start in range(0, len(texts), batch_size)]


def compute_peer_pair_vectors(peer: Any, pairs: Sequence[Pair], batch_size: int = PEER_BATCH_SIZE) -> np.ndarray:
    """Return A − B from minicons, as pairs × layers × units."""
    texts, parts = [fill_template(TEMPLATE, a=a, b=b) for a, b in pairs], []
    for batch in split_into_batches([(text.text, *text.spans) for text in texts], batch_size):
        first, second = peer.extract_paired_representations(batch, layer="all")
        parts.append(np.stack([(a - b).numpy() for a, b in zip(first, second, strict=True)], axis=1))
    return np.concatenate(parts)


def compute_adjacent_cosines(differences: np.ndarray) -> np.ndarray:
    unit_vectors = differences / np.linalg.norm(differences, axis=-1, keepdims=True)
    return np.vecdot(unit_vectors[:-1], unit_vectors[1:])


def _time_inputs(compute_differences: Callable[[list[Pair]], np.ndarray], inputs: list[list[Pair]]) -> Timings:
    compute_differences([("ox", "cart"), ("sun", "moon")])
    return [
        (compute_adjacent_cosines(values), seconds)
        for values, seconds in (time_fastest_call(compute_differences, pairs) for pairs in inputs)
    ]


def _time_peer(name: str, inputs: list[list[Pair]]) -> Timings:
    peer = load_peer(name)
    samples = [pairs[:PEER_SAMPLE_SIZE] for pairs in inputs]
    timings = _time_inputs(partial(compute_peer_pair_vectors, peer), samples)
    return [
        (cosines, seconds * len(pairs) / len(sample))
        for (cosines, seconds), pairs, sample in zip(timings, inputs, samples, strict=True)
    ]


def _time_simatlas(name: str, precision: Precision, inputs: list[list[Pair]]) -> Timings:
    encoder = catalogue.create_model_entry(name, {"units": "raw"}).load_encoder(
        Runtime(precision=precision, device="cpu")
    )
    return _time_inputs(lambda pairs: encoder.encode_pairs(pairs, "en").values.numpy(), inputs)


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    import torch

    from simatlas.inference.devices import has_native_bf16

    paper_pairs, simverb_pairs = load_distinct_pairs("relsim", "ucla-vat"), load_distinct_pairs("simverb")
    settings: list[tuple[Precision, float, float]] = [("fp32", 2, 1e-3)]
    settings += [("bf16", 6, 0.02)] if has_native_bf16(torch.device("cpu")) else []
    for name, inputs in [
        ("bert-base-uncased", [paper_pairs, simverb_pairs[:50], simverb_pairs]),
        ("gpt2-large", [paper_pairs]),
    ]:
        peer_timings, _ = time_in_new_process(_time_peer, name, inputs)
        for precision, target, tolerance in settings:
            timings, _ = time_in_new_process(_time_simatlas, name, precision, inputs)
            for pairs, (expected, peer_seconds), (actual, seconds) in zip(inputs, peer_timings, timings, strict=True):
                # minicons searches for a word's tokens, and finds the wrong span if they occur twice
                is_unambiguous = np.array([a not in f"is related to {b}" for a, b in pairs[:PEER_SAMPLE_SIZE]])
                rows = np.flatnonzero(is_unambiguous[:-1] & is_unambiguous[1:])
                np.testing.assert_allclose(actual[rows], expected[rows], atol=tolerance)
                yield BenchmarkResult(
                    f"all layers, {len(pairs):,} pairs, {name}, {precision}", seconds, peer=peer_seconds, target=target
                )
