"""BART's specification curve: its accuracy on `ucla-vat` under each combination of the unpublished settings.

python -m benchmarks.bart_specifications [OUTPUT.csv]

The default output is the file that the Replication page draws. The settings are scored on the test itself, so none of
them may become a default.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from simatlas import catalogue
from simatlas.core.runtime import Runtime
from simatlas.models.relations.bart import RATING_POWER
from simatlas.models.relations.bart_input import BartInput
from simatlas.models.relations.classifiers import RelationClassifiers
from simatlas.models.relations.entries import BartSettings
from simatlas.models.relations.semeval import read_norms

DEFAULT_OUTPUT = Path(__file__).parents[1] / "dashboard" / "simatlas_dashboard" / "bart_specifications.csv"
SCALES, RANKINGS, POSITIVES = (1.5, 3, 8), ("signed", "size"), (20, 40)
ELASTIC_NETS = ((0.1, 0.01), (0.1, 0.1), (0.03, 0.5))
"""Pairs of `strength` and `l1_ratio`."""


def transform_probabilities(probabilities: np.ndarray, reference: np.ndarray) -> dict[str, np.ndarray]:
    """Return each form of a pair's vector. `reference` has the probabilities of the SemEval pairs."""
    centred, deviations = probabilities - reference.mean(axis=0), reference.std(axis=0)
    return {
        "raw": probabilities,
        "fifth power": probabilities**RATING_POWER,
        "logit": special.logit(probabilities.clip(1e-9, 1 - 1e-9)),
        "centred": centred,
        "z-scored": centred / np.where(deviations > 1e-9, deviations, np.inf),  # a classifier may keep no feature
    }


def compute_similarities(stems: np.ndarray, options: np.ndarray) -> dict[str, np.ndarray]:
    """Return each measure of the similarity of corresponding rows."""
    lengths = np.linalg.norm(stems, axis=1) * np.linalg.norm(options, axis=1)
    cosines = (stems * options).sum(axis=1) / np.where(lengths > 0, lengths, np.inf)
    return {"cosine": cosines, "Euclidean": -np.linalg.norm(stems - options, axis=1)}


def evaluate_specifications() -> Iterator[dict[str, Any]]:
    """Yield the settings of each specification, and how many of the covered items it solves. A tie is not solved."""
    encoder, norms = BartInput(catalogue.create_model_entry("bart"), Runtime()), read_norms()
    examples = encoder.encode_pair_words(norms.pairs)
    is_known = pd.isna(np.array(examples.missing, object))
    norms, example_vectors = norms.select_examples(is_known), examples.values[is_known]

    items = catalogue.create_dataset_entry("ucla-vat").load_dataset().items
    pairs = [tuple(pair) for pair in np.vstack([items[["word1", "word2"]], items[["word3", "word4"]]])]
    words = encoder.encode_pair_words(pairs)
    items["is_known"] = pd.isna(np.array(words.missing, object)).reshape(2, -1).all(axis=0)
    is_covered = items.groupby("item")["is_known"].transform("all").to_numpy()
    vectors = np.concatenate([np.nan_to_num(words.values), example_vectors])

    for scale, (strength, l1_ratio), ranking, positives in itertools.product(SCALES, ELASTIC_NETS, RANKINGS, POSITIVES):
        settings = BartSettings(scale=scale, strength=strength, l1_ratio=l1_ratio, ranking=ranking, positives=positives)
        classifiers = RelationClassifiers(norms, example_vectors, settings, None)
        predicted = classifiers.predict_probabilities(classifiers.fit_parameters(), [*pairs, *norms.pairs], vectors)
        for transform, values in transform_probabilities(*np.split(predicted, [len(pairs)])).items():
            for measure, scores in compute_similarities(*np.split(values, 2)).items():
                options = items.assign(score=scores)[is_covered]
                best = options.pivot_table(index="item", columns="correct", values="score", aggfunc="max")
                is_default = settings == BartSettings() and (transform, measure) == ("raw", "cosine")
                labels = {"transform": transform, "measure": measure, "is_default": is_default}
                yield settings.model_dump() | labels | {"n_solved": (best[True] > best[False]).sum(), "n": len(best)}
        print(settings, file=sys.stderr, flush=True)


if __name__ == "__main__":
    table = pd.DataFrame(evaluate_specifications())
    table.to_csv(sys.argv[1] if sys.argv[1:] else DEFAULT_OUTPUT, index=False)
    print(table["n_solved"].describe().to_string())
