"""Train relation models on SemEval's pairs with shuffled labels, and score them on `relsim` and `ucla-vat`.

python -m benchmarks.shuffled_labels bart-crossfit relation-best
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import pandas as pd

from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.protocols import ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.datasets.dataset import Dataset
from simatlas.models.relations import entries
from simatlas.models.relations.semeval import RelationNorms, read_norms
from simatlas.scoring.score_tables import build_tables


def shuffle_labels(norms: RelationNorms) -> RelationNorms:
    """Return `norms` with the word pairs permuted across all examples."""
    words = norms.examples[["word1", "word2"]].sample(frac=1, random_state=0).reset_index(drop=True)
    return replace(norms, examples=norms.examples.assign(**words))


def score_dataset(scorer: ItemScorer, dataset: Dataset) -> pd.DataFrame:
    """Return the items of `dataset` with a `score` column."""
    scores = scorer.score_items(ItemBatch.from_frame(dataset.items, dataset.task, dataset.language))
    return dataset.items.assign(score=build_tables(scores)["scores"].score.to_numpy())


def format_results(scorer: ItemScorer) -> str:
    relsim, vat = (catalogue.create_dataset_entry(name).load_dataset() for name in ("relsim", "ucla-vat"))
    rated, options = score_dataset(scorer, relsim), score_dataset(scorer, vat)
    rated = rated.merge(relsim.ratings)
    margins = options.pivot(index="item", columns="correct", values="score").diff(axis=1)[True].dropna()
    return f"relsim r = {rated.score.corr(rated.rating):.3f}, ucla-vat {(margins > 0).sum()} of {len(margins)}"


if __name__ == "__main__":
    with patch.object(entries, "read_norms", return_value=shuffle_labels(read_norms())):
        for name in sys.argv[1:]:
            print(f"{name}: {format_results(catalogue.create_model_entry(name).load_scorer(Runtime()))}", flush=True)
