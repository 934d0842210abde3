"""Random vectors replace the embeddings, which would take minutes."""

import zlib

import numpy as np
import pandas as pd

from simatlas.core.items import ItemBatch
from simatlas.core.tasks import WORD_TASK
from simatlas.models.hybrid.embeddings import normalize_rows


class RandomTextEncoder:
    def encode_texts(self, texts, language="en"):
        seeds = np.array([zlib.crc32(text.encode()) for text in texts])
        return normalize_rows(np.sin(np.outer(seeds, np.arange(1, 17))))

    def encode_vocabulary(self, texts):
        return self.encode_texts(texts)


def score_pairs(scorer, items, language="en"):
    if not isinstance(items, pd.DataFrame):
        items = pd.DataFrame(items, columns=["word1", "word2", "pos"])
    return scorer.score_items(ItemBatch.from_frame(items.assign(item=range(len(items))), WORD_TASK, language))


def get_english_pairs(rows):
    return pd.Series(map(frozenset, zip(rows["english1"], rows["english2"], strict=True)), rows.index)
