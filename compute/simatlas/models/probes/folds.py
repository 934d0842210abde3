"""Cross-validation folds in which no training item shares a word with a test item."""

import hashlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from simatlas.core.items import ItemBatch
from simatlas.core.normalization import fold_word

_GROUP_COUNTS = {1: 10, 2: 9, 3: 6}
"""By the number of cluster keys of a task. Each gives at most 45 combinations of groups, as does the default."""
_DEFAULT_GROUP_COUNT = 5


class Fold(NamedTuple):
    train_rows: np.ndarray
    test_rows: np.ndarray


def create_folds(items: ItemBatch) -> list[Fold]:
    """Return folds whose test rows partition `items`.

    The task's clusters (words or pairs) are dealt into groups, and the items with the same combination of groups form
    a test set. A test set of random items would contain nearly every word of a matrix, and leave no training item.
    """
    words = np.array([fold_word(stimulus.text, items.language) for stimulus in items.stimuli], object)
    row_words = words[items.stimulus_indices]
    clusters = [["\t".join(sorted(row)) for row in row_words[:, key]] for key in items.task.cluster_keys]
    shuffled = sorted(
        {name for names in clusters for name in names}, key=lambda name: hashlib.sha256(name.encode()).digest()
    )
    group_count = _GROUP_COUNTS.get(len(clusters), _DEFAULT_GROUP_COUNT)
    groups = {name: index % group_count for index, name in enumerate(shuffled)}
    rows_by_groups = defaultdict(list)
    for row, names in enumerate(zip(*clusters, strict=True)):
        rows_by_groups[frozenset(groups[name] for name in names)].append(row)

    word_ids = pd.factorize(words)[0][items.stimulus_indices]
    folds = []
    for test_rows in rows_by_groups.values():
        overlapping_items = items.item_numbers[np.isin(word_ids, word_ids[test_rows]).any(axis=1)]
        folds.append(Fold(np.flatnonzero(~np.isin(items.item_numbers, overlapping_items)), np.array(test_rows)))
    return folds
