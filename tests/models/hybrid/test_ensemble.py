"""similarity-best with a tiny language model, against a plain forward pass and scikit-learn's ridge."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler, normalize

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.models.contract import check_scorer
from simatlas.models.hybrid.ensemble import EnsembleScorer
from simatlas.models.hybrid.pair_probe import PairProbe, format_query
from simatlas.models.hybrid.scorer import HybridScorer
from tests.models.hybrid.helpers import get_english_pairs, score_pairs
from tests.tiny_checkpoints import compute_reference_states

pytestmark = pytest.mark.data

PROMPT = "Rate.\n-"


@pytest.fixture(scope="module")
def entry(create_checkpoint):
    settings = {"checkpoint": create_checkpoint("Llama"), "layer": 3, "prompt": PROMPT}
    return catalogue.create_model_entry("similarity-best", settings)


def create_ensemble(entry, hybrid):
    return EnsembleScorer(hybrid, PairProbe(entry, Runtime(), hybrid.training_rows), entry.probe_weights)


@pytest.fixture(scope="module")
def ensemble(entry, scorer):
    return create_ensemble(entry, scorer)


def test_query_has_the_more_frequent_word_first_and_hyphens_in_a_phrase():
    assert format_query(("okapi", "dog")) == format_query(("dog", "okapi")) == " dog okapi"
    assert format_query(("fire_ truck", "car")) == " car fire-truck"


def test_state_equals_a_plain_forward_pass(entry, ensemble):
    queries = [" dog cat", " dog okapi"]  # a training pair and a new one
    for query, state in zip(queries, ensemble.probe.state_cache.get_states(queries).values, strict=True):
        _, expected = compute_reference_states(entry.checkpoint, f"<|endoftext|>{PROMPT}{query}")
        np.testing.assert_allclose(state, expected[3, -1], atol=1e-3)


def test_score_is_the_weighted_mean_of_the_hybrid_and_a_ridge_refitted_without_the_pair(scorer, ensemble):
    rows = scorer.training_rows.query("language == 'en'")
    pairs = [("cat", "dog", "N"), ("selfie", "photo", "N"), ("zzqx", "photo", "N"), ("Cat", "cat", "N")]
    training_states, states = (
        ensemble.probe.state_cache.get_states([format_query(pair[:2]) for pair in table]).values.astype(float)
        for table in (rows[["word1", "word2"]].to_numpy(), pairs)
    )
    scaler = StandardScaler().fit(training_states)
    indicators = [np.ones(len(rows)), rows["dataset"] == "simverb", rows["dataset"] == "multisimlex-en"]
    design = np.column_stack([normalize(scaler.transform(training_states)), *indicators])
    inputs = np.column_stack([normalize(scaler.transform(states)), np.tile([1, 0, 0], (len(pairs), 1))])
    items = pd.DataFrame(pairs, columns=["word1", "word2", "pos"]).assign(item=range(len(pairs)))
    hybrid = scorer.predict_pairs(ItemBatch.from_frame(items, WORD_TASK, "en"))
    actual = score_pairs(ensemble, pairs)
    for index, weight in enumerate([0.6, 0.8, 1, 0]):
        is_kept = ~rows.index.isin(hybrid.excluded_rows[index])
        ridge = Ridge(2, fit_intercept=False).fit(design[is_kept], rows["rating"][is_kept])
        expected = weight * ridge.predict(inputs[[index]])[0] + (1 - weight) * hybrid.values[index]
        assert actual.values[index] == pytest.approx(expected, abs=1e-5)
    assert not any(actual.missing)
    assert actual.details[-1][:4] == (2, 1, "spelling", "not in the wordnet; scored by the language model alone")


def test_weight_of_a_translated_pair_is_multiplied_by_the_translations_probability(scorer, ensemble):
    items = pd.DataFrame({"item": [1], "word1": "pisică", "word2": "câine", "pos": "N"})
    hybrid = scorer.predict_pairs(ItemBatch.from_frame(items, WORD_TASK, "ro"))
    first, second = hybrid.meanings[0]
    weight = 0.6 * first.english_weights["cat"] * second.english_weights["dog"]
    [probe_value], _ = ensemble.probe.predict_ratings([("cat", "dog")], hybrid.excluded_rows)
    assert 0.1 < weight < 0.59
    expected = weight * probe_value + (1 - weight) * hybrid.values[0]
    assert score_pairs(ensemble, items, "ro").values[0] == pytest.approx(expected, abs=1e-5)


def test_corrupting_a_pairs_ratings_in_every_language_does_not_change_its_score(entry, extractor, training, ensemble):
    rows = training["rows"]
    ratings = rows["rating"].mask(get_english_pairs(rows) == frozenset({"cat", "dog"}), 1000)
    corrupted = create_ensemble(entry, HybridScorer(extractor, rows.assign(rating=ratings), training["evidence"]))
    for language, pairs in {
        "en": [("dog", "cat", "N"), ("Cats", "dogs", None), ("lion", "tiger", "N")],
        "ro": [("pisică", "câine", "N"), ("pisica", "caine", None), ("cal", "vacă", "N")],
    }.items():
        before, after = (score_pairs(candidate, pairs, language).values for candidate in (ensemble, corrupted))
        np.testing.assert_allclose(after[:2], before[:2], atol=2e-6)
        assert abs(after[2] - before[2]) > 0.1


def test_scorer_satisfies_the_contract_and_ignores_word_order(ensemble):
    pairs = [("glad", "cheerful", "A"), ("sofa", "couch", None), ("selfie", "photo", "N")]
    items = pd.DataFrame(pairs, columns=["word1", "word2", "pos"]).assign(item=range(len(pairs)))
    check_scorer(ensemble, items=ItemBatch.from_frame(items, WORD_TASK, "en"), tolerance=1e-5)
    swapped = score_pairs(ensemble, [(b, a, pos) for a, b, pos in pairs]).values
    np.testing.assert_allclose(swapped, score_pairs(ensemble, pairs).values, atol=1e-5)


def test_no_word_of_the_prompt_is_in_a_training_set(rated_pairs):
    examples = catalogue.create_model_entry("similarity-best").prompt.splitlines()[1:-1]
    words = {word for line in examples for word in line.split()[1:3]}
    assert len(words) == 28
    assert words.isdisjoint(rated_pairs[["english1", "english2"]].to_numpy().ravel())


def test_a_nested_model_of_another_family_is_rejected():
    with pytest.raises(InputError, match="word2vec is not of the family hybrid"):
        catalogue.create_model_entry("similarity-best", {"hybrid": "word2vec"})
