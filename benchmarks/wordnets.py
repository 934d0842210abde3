"""Three measures in both languages, compared with NLTK and rowordnet. Each is timed as a whole process."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import BenchmarkResult, time_in_new_process
from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.datasets.simlex import read_rosimlex_table
from simatlas.models.wordnet.readers import get_rowordnet_path
from simatlas.models.wordnet.wordnet_entry import load_nltk_wordnet

MEASURES = ["path", "lch", "wup"]


def _score_best_sense_pairs(
    items: Any, senses: Callable[[str, str], list[Any]], measure: Callable[[Any, Any], float]
) -> np.ndarray:
    return np.array(
        [
            max((measure(*pair) or 0 for pair in product(senses(a, pos), senses(b, pos))), default=np.nan)
            if pos != "A"
            else np.nan
            for a, b, pos in items[["word1", "word2", "pos"]].to_numpy()
        ]
    )


def _compute_peer_scores() -> dict[str, np.ndarray]:
    from rowordnet import RoWordNet, Synset

    english, romanian = load_nltk_wordnet(), RoWordNet(filename=str(get_rowordnet_path()))
    tags = {"N": Synset.Pos.NOUN, "V": Synset.Pos.VERB}
    simlex, rosimlex = (catalogue.create_dataset_entry(name).load_dataset().items for name in ("simlex", "rosimlex"))
    scores = {}
    for name in MEASURES:
        method = f"{name}_similarity"
        scores[f"pwn-{name}"] = _score_best_sense_pairs(
            simlex, lambda word, pos: english.synsets(word, pos.lower()), getattr(english, method)
        )
        scores[f"rown-{name}"] = _score_best_sense_pairs(
            rosimlex, lambda word, pos: romanian.synsets(word, tags[pos], strict=True), getattr(romanian, method)
        )
    return scores


@cache
def measure_peers() -> tuple[dict[str, np.ndarray], float]:
    """Return the peers' scores by model, and their seconds. The section `study` uses the same measurement."""
    return time_in_new_process(_compute_peer_scores)


def _compute_simatlas_scores() -> dict[str, np.ndarray]:
    scores = {}
    for wordnet, dataset in [
        ("pwn", catalogue.create_dataset_entry("simlex").load_dataset()),
        ("rown", catalogue.create_dataset_entry("rosimlex").load_dataset()),
    ]:
        for name in MEASURES:
            model = catalogue.create_model_entry(f"{wordnet}-{name}").load_scorer(Runtime())
            scores[f"{wordnet}-{name}"] = model.score_items(
                ItemBatch.from_frame(dataset.items, WORD_TASK, dataset.language)
            ).values
    return scores


def run_benchmarks(directory: Path) -> Iterator[BenchmarkResult]:
    expected, peer = measure_peers()
    # The libraries' other four measures depart from the equations. rowordnet's must be the authors' scores instead.
    published = read_rosimlex_table().query("`ro pair accept` == 1")
    for name in MEASURES:
        is_published = published[f"{name} (ro)"].notna().to_numpy()
        agreement = np.isclose(expected[f"rown-{name}"], published[f"{name} (ro)"], atol=0.00501)[is_published].mean()
        assert agreement > 0.99, (name, agreement)
    for label, target in [("the first time", 4), ("with the index cached", 10)]:
        actual, seconds = time_in_new_process(_compute_simatlas_scores)
        for name in ("pwn-path", "pwn-lch"):
            np.testing.assert_allclose(actual[name], expected[name], atol=1e-9)
        yield BenchmarkResult(f"three wordnet measures, both languages, {label}", seconds, peer=peer, target=target)
