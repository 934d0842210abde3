import numpy as np
import pandas as pd
from scipy.spatial.distance import cosine

from simatlas.core.items import WORD_COLUMNS, ItemBatch
from simatlas.core.protocols import Detail, Embeddings
from simatlas.core.tasks import RELATION_TASK, WORD_TASK
from simatlas.scoring import embedding_buffer, embeddings
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.scoring.embeddings import WordEncoder
from simatlas.scoring.score_tables import build_tables

PLANAR_VECTORS = {"east": [2, 0], "north": [0, 5], "west": [-1, 0], "between": [3, 4], "zero": [0, 0]}


class LookupEncoder(WordEncoder):
    first_chunk_size = 8

    def __init__(self, vectors):
        self.vectors, self.requests = vectors, []

    def encode_words(self, words, language):
        self.requests.append(words)
        zero_vector = np.zeros_like(next(iter(self.vectors.values())))
        return Embeddings(
            np.array([self.vectors.get(word, zero_vector) for word in words], np.float32),
            [None if word in self.vectors else "out of vocabulary" for word in words],
            [Detail(row, 1, "unknown") for row, word in enumerate(words) if word not in self.vectors],
        )


def score_rows(encoder, rows, task):
    items = pd.DataFrame(rows, columns=WORD_COLUMNS[: task.stimulus_count]).assign(item=range(len(rows)))
    return build_tables(CosineScorer(encoder).score_items(ItemBatch.from_frame(items, task, "en")))


def test_word_pair_has_a_cosine_or_a_missing_reason():
    rows = [("east", "between"), ("east", "west"), ("east", "zzqx"), ("zero", "east")]
    tables = score_rows(LookupEncoder(PLANAR_VECTORS), rows, WORD_TASK)
    np.testing.assert_array_equal(tables["scores"]["score"], [0.6, -1, np.nan, np.nan])
    np.testing.assert_array_equal(tables["scores"]["distance"], [0.4, 2, np.nan, np.nan])
    assert tables["scores"]["missing"].fillna("").tolist() == ["", "", "out of vocabulary", "zero vector"]
    assert tables["scores"]["layer"].isna().all()
    assert tables["details"][["row_id", "position", "kind"]].to_numpy().tolist() == [[2, 2, "unknown"]]


def test_pair_embedding_is_the_difference_of_unit_vectors():
    rows = [
        ("east", "north", "east", "west"),
        ("east", "north", "north", "east"),
        ("east", "east", "east", "north"),
        ("east", "north", "zzqx", "west"),
    ]
    tables = score_rows(LookupEncoder(PLANAR_VECTORS), rows, RELATION_TASK)
    np.testing.assert_allclose(tables["scores"]["score"], [0.5**0.5, -1, np.nan, np.nan], atol=1e-6)
    assert tables["scores"]["missing"].tolist()[2:] == ["zero vector", "out of vocabulary"]
    assert tables["details"][["row_id", "position"]].to_numpy().tolist() == [[3, 3]]


def test_each_word_is_encoded_once_in_bounded_chunks(monkeypatch):
    monkeypatch.setattr(embedding_buffer, "_CHUNK_BYTES", 1000)
    monkeypatch.setattr(embedding_buffer, "_BLOCKS_PER_MAPPING", 3)
    monkeypatch.setattr(embeddings, "_CPU_BLOCK_BYTES", 200)
    random = np.random.default_rng(0)
    vectors = {f"w{index}": random.normal(size=(3, 5)) for index in range(60)}
    encoder, rows = LookupEncoder(vectors), random.choice(list(vectors), (150, 2)).tolist()
    expected = [1 - cosine(vectors[a][layer], vectors[b][layer]) for a, b in rows for layer in range(3)]
    scores = score_rows(encoder, rows, WORD_TASK)["scores"]
    np.testing.assert_allclose(scores["score"], expected, atol=1e-6)
    assert scores["layer"].tolist() == [0, 1, 2] * 150
    assert sorted(word for request in encoder.requests for word in request) == sorted(set(np.ravel(rows)))
    assert max(map(len, encoder.requests)) == 1000 // (3 * 5 * 4)


def test_details_of_a_later_chunk_belong_to_their_rows():
    known_words = [f"w{index}" for index in range(LookupEncoder.first_chunk_size + 2)]
    encoder = LookupEncoder(dict.fromkeys(known_words, (1, 0)))
    rows = [*zip(known_words, reversed(known_words), strict=True), ("w9", "zzqx")]
    details = score_rows(encoder, rows, WORD_TASK)["details"]
    assert "zzqx" in encoder.requests[1]
    assert details[["row_id", "position", "kind"]].to_numpy().tolist() == [[len(rows) - 1, 2, "unknown"]]


def test_wide_vector_with_outlier_units_has_cosine_one_with_itself():
    vectors = np.random.default_rng(0).normal(size=(200, 2, 4096))
    vectors[..., :3] *= 300
    words = [f"word{index}" for index in range(len(vectors))]
    items = ItemBatch.from_frame(
        pd.DataFrame({"item": range(len(words)), "word1": words, "word2": words}), WORD_TASK, "en"
    )
    scores = CosineScorer(LookupEncoder(dict(zip(words, vectors, strict=True)))).score_items(items)
    assert np.unique(scores.values).tolist() == [1]
