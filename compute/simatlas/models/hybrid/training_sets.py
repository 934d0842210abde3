"""The rated pairs on which the hybrid is trained."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simatlas.datasets.dataset_entry import DatasetEntry


class TrainingSet(NamedTuple):
    """What the hybrid needs to know of a dataset beyond its catalogue entry."""

    english_original: str
    """The dataset that has the same items in English."""
    max_rating: int


TRAINING_SETS = {
    "simlex": TrainingSet("simlex", 10),
    "rosimlex": TrainingSet("simlex", 10),
    "simverb": TrainingSet("simverb", 10),
    "multisimlex-en": TrainingSet("multisimlex-en", 6),
    "multisimlex-fr": TrainingSet("multisimlex-en", 6),
}
"""French is included so that the reliability of features obtained by translation is also fitted outside SimLex."""


def load_training_pairs(entries: Sequence[DatasetEntry]) -> pd.DataFrame:
    """Load and concatenate the datasets of `TRAINING_SETS`, given their `entries`.

    Returns:
        The item columns, and `dataset`, `language`, `english1`, `english2` and `rating`, which is scaled to [0, 1].
    """
    datasets = {entry.name: entry.load_dataset() for entry in entries}
    tables = []
    for name, (english_original, max_rating) in TRAINING_SETS.items():
        dataset = datasets[name]
        ratings = dataset.ratings.loc[dataset.ratings["raters"] == dataset.raters, ["item", "rating"]]
        originals = datasets[english_original].items[["item", "word1", "word2"]]
        originals = originals.set_axis(["item", "english1", "english2"], axis=1)
        table = dataset.items.merge(ratings, on="item").merge(originals, on="item")
        tables.append(table.assign(dataset=name, language=dataset.language, rating=table["rating"] / max_rating))
    return pd.concat(tables, ignore_index=True)


def append_dataset_indicators(
    features: np.ndarray | pd.DataFrame, datasets: pd.Series | str, languages: pd.Series | str
) -> np.ndarray:
    """Append indicators of each row's language and dataset, since rater groups use the scale differently."""
    indicators = [
        np.asarray(languages) != "en",
        np.isin(datasets, ["multisimlex-en", "multisimlex-fr"]),
        np.asarray(datasets) == "simverb",
    ]
    return np.column_stack([features, *(np.broadcast_to(values, len(features)) for values in indicators)])
