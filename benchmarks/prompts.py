"""Prompted ratings after 14 examples, compared with minicons' scorer in fp32. Load times are excluded.

minicons gets its fastest route: one forward pass per item, by `next_word_distribution`. It runs the whole prompt for
each item, so its time is proportional to the item count and is measured on a sample.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import BenchmarkResult
from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.models.prompting.prompt_builder import PromptBuilder

CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"
PEER_BATCH_SIZE = 8


def measure_ratings(
    item_count: int, peer_item_count: int, clock: Callable[[], float] = time.perf_counter
) -> BenchmarkResult:
    """Rate the first `item_count` pairs of SimLex-999, and assert that both tools give the same log probabilities."""
    import torch
    from minicons.scorer import IncrementalLMScorer

    entry = catalogue.create_model_entry("SmolLM2-360M-Instruct-prompt-examples", {"checkpoint": CHECKPOINT})
    dataset = catalogue.create_dataset_entry("simlex").load_dataset()
    items = ItemBatch.from_frame(dataset.items[:item_count], dataset.task, dataset.language)
    scorer = entry.load_scorer(Runtime(precision="fp32", device="cpu"))
    start = clock()
    scorer.score_items(items)
    seconds = clock() - start

    peer = IncrementalLMScorer(CHECKPOINT, "cpu")
    peer.model.float()
    trials = PromptBuilder(entry, items).build_trials()[:peer_item_count]
    texts = [scorer.model.format_prompt(trial.prompt) for trial in trials]
    digit_ids = peer.tokenizer.convert_tokens_to_ids(list(trials[0].answers))
    start = clock()
    batches = [texts[index : index + PEER_BATCH_SIZE] for index in range(0, len(texts), PEER_BATCH_SIZE)]
    log_probabilities = torch.cat([peer.next_word_distribution(batch)[:, digit_ids] for batch in batches])
    peer_seconds = (clock() - start) * item_count / peer_item_count
    # The scorer also subtracts the invalid reply 10 from 1, so the check requests the digits alone.
    digits = scorer.model.score_continuations([trial.prompt for trial in trials], [trial.answers for trial in trials])
    np.testing.assert_allclose(digits, log_probabilities, atol=1e-3)
    label = f"{item_count} ratings after 14 examples, SmolLM2-135M-Instruct (minicons: scaled from {peer_item_count})"
    return BenchmarkResult(label, seconds, peer=peer_seconds, target=5)


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    yield measure_ratings(item_count=999, peer_item_count=64)
