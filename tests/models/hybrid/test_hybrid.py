"""The hybrid on the real wordnets and ratings."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from benchmarks.fit_hybrid_translations import (
    ChoiceSet,
    build_choice_sets,
    fit_conditional_logit,
    load_development_translations,
)
from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS, ItemBatch
from simatlas.core.tasks import TRIPLET_TASK, WORD_TASK
from simatlas.models.contract import check_scorer
from simatlas.models.hybrid.embeddings import normalize_rows
from simatlas.models.hybrid.meanings import TRANSLATION_COEFFICIENTS, MeaningResolver, Word
from simatlas.models.hybrid.overlap import TrainingOverlapIndex
from simatlas.models.hybrid.scorer import HybridScorer
from simatlas.scoring.word_pair_adapter import score_batch
from tests.models.hybrid.helpers import RandomTextEncoder, get_english_pairs, score_pairs

pytestmark = pytest.mark.data


@pytest.fixture(scope="module")
def french_choice_sets(extractor):
    """Development choice sets, with an encoder that maps each French word near its English original."""
    translations = load_development_translations("fr")[::4]
    originals = {word.spelling: original for word, original in translations}

    class AlignedTextEncoder(RandomTextEncoder):
        def encode_texts(self, texts, language="en"):
            aligned = [originals[text] for text in texts] if language == "fr" else texts
            return normalize_rows(super().encode_texts(aligned) + 2 * super().encode_texts(texts))

    return list(build_choice_sets(MeaningResolver(extractor.graph, AlignedTextEncoder()), translations, "fr"))


def test_every_training_pair_leaves_out_all_rows_of_its_original_and_of_its_spelling(rated_pairs):
    rows = rated_pairs
    overlap = TrainingOverlapIndex(rows.assign(senses1=[()] * len(rows), senses2=[()] * len(rows)))
    original = get_english_pairs(rows)
    spelling_keys = pd.Series(map(frozenset, zip(rows["word1"], rows["word2"], strict=True)))
    by_original, by_spelling = (rows.groupby(keys, sort=False).indices for keys in (original, spelling_keys))
    for row in rows.index[rows["dataset"].isin(["simlex", "rosimlex"])]:
        translations = by_original[original[row]]
        expected = {other for translation in translations for other in by_spelling[spelling_keys[translation]]}
        assert expected <= set(overlap.find_rows(rows["word2"][row], (), rows["word1"][row], ()))


def test_every_romanian_pair_leaves_out_its_rows_when_typed_without_diacritics(rated_pairs):
    rows = rated_pairs
    overlap = TrainingOverlapIndex(rows.assign(senses1=[()] * len(rows), senses2=[()] * len(rows)))
    to_ascii = str.maketrans("ăâîșțşţ", "aaistst")
    for row, word1, word2 in rows.loc[rows["dataset"] == "rosimlex", ["word1", "word2"]].itertuples():
        assert row in overlap.find_rows(word1.translate(to_ascii), (), word2.translate(to_ascii), ())


def test_romanian_words_get_their_dictionary_translations(extractor):
    expected = {
        Word("câine", "n"): "dog",
        Word("pâine", "n"): "bread",
        Word("școală", "n"): "school",
        Word("doctor", "n"): "doctor",
        Word("cal", "n"): "horse",
        Word("bea", "v"): "drink",
    }
    meanings = extractor.meaning_resolver.resolve_meanings(list(expected), "ro")
    assert {word: next(iter(meaning.english_weights)) for word, meaning in meanings.items()} == expected


@pytest.mark.parametrize("feature", TRANSLATION_COEFFICIENTS)
def test_negating_any_translation_coefficient_lowers_the_development_likelihood(french_choice_sets, feature):
    def compute_log_likelihood(coefficients):
        values = np.array(list(coefficients.values()))
        return sum(log_softmax(features @ values)[index] for features, index in french_choice_sets)

    negated = TRANSLATION_COEFFICIENTS | {feature: -TRANSLATION_COEFFICIENTS[feature]}
    assert compute_log_likelihood(TRANSLATION_COEFFICIENTS) > compute_log_likelihood(negated)


def test_the_conditional_logit_on_two_candidates_equals_logistic_regression():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 2, 3))
    choices = (features @ [1, -2, 0.5] + rng.gumbel(size=(200, 2))).argmax(axis=1)
    expected = LogisticRegression(C=1e10, fit_intercept=False, tol=1e-10).fit(features[:, 1] - features[:, 0], choices)
    fitted = fit_conditional_logit(list(map(ChoiceSet, features, choices)))
    np.testing.assert_allclose(fitted, expected.coef_[0], atol=1e-3)


@pytest.mark.parametrize(
    ("language", "pair", "original"),
    [
        ("en", ("dog", "cat", "N"), {"cat", "dog"}),
        ("en", ("Cats", "dogs", None), {"cat", "dog"}),
        ("ro", ("pisică", "câine", "N"), {"cat", "dog"}),
        ("ro", ("autostradă", "automobil", None), {"car", "highway"}),  # RoSimLex has mașină
        ("ro", ("pisica", "caine", "N"), {"cat", "dog"}),
        ("ro", ("pisica", "ciine", None), {"cat", "dog"}),
        ("ro", ("autostrada", "automobil", None), {"car", "highway"}),
        ("ro", ("autostradă", "masinarie", "N"), {"car", "highway"}),  # mașinărie is a synonym of mașină
    ],
)
def test_corrupting_a_pairs_ratings_in_every_language_does_not_change_its_score(
    extractor, training, scorer, language, pair, original
):
    rows = training["rows"]
    is_same = get_english_pairs(rows) == frozenset(original)
    assert rows["dataset"][is_same].nunique() >= 4
    corrupted_scorer = HybridScorer(
        extractor, rows.assign(rating=rows["rating"].mask(is_same, 1000)), training["evidence"]
    )
    other = ("cal", "vacă", "N") if language == "ro" else ("lion", "tiger", "N")
    before, after = (score_pairs(candidate, [pair, other], language).values for candidate in (scorer, corrupted_scorer))
    assert after[0] == pytest.approx(before[0], abs=2e-6)
    assert abs(after[1] - before[1]) > 0.1


def test_training_helps_with_true_ratings_but_not_with_shuffled_ratings(extractor, training, scorer):
    rows, features = training["rows"], training["evidence"]
    test_rows = rows[rows["dataset"] == "simverb"]

    def compute_correlation(values):
        return spearmanr(values, test_rows["rating"]).statistic

    untrained = compute_correlation(features["walk, mean"][test_rows.index])
    shuffled = HybridScorer(
        extractor, rows.assign(rating=np.random.default_rng(0).permutation(rows["rating"])), features
    )
    assert (
        compute_correlation(score_pairs(shuffled, test_rows).values)
        < untrained / 2
        < untrained
        < compute_correlation(score_pairs(scorer, test_rows).values)
    )


@pytest.mark.parametrize(
    ("language", "pairs"),
    [
        ("en", [("glad", "cheerful", "A"), ("sofa", "couch", None), ("selfie", "photo", "N"), ("slowly", "fast", "R")]),
        ("ro", [("școală", "liceu", None), ("aparat foto", "lentilă", "N"), ("cartofi", "morcov", "N")]),
    ],
)
def test_scorer_satisfies_the_contract_and_ignores_word_order(scorer, language, pairs):
    items = pd.DataFrame(pairs, columns=["word1", "word2", "pos"]).assign(item=range(len(pairs)))
    check_scorer(scorer, items=ItemBatch.from_frame(items, WORD_TASK, language), tolerance=1e-5)
    expected = score_pairs(scorer, pairs, language)
    assert not any(expected.missing)
    swapped = score_pairs(scorer, [(b, a, pos) for a, b, pos in pairs], language).values
    np.testing.assert_allclose(swapped, expected.values, atol=1e-5)


def test_antonyms_score_below_synonyms_and_a_non_word_has_no_score(scorer):
    scores = score_pairs(scorer, [("huge", "vast", "A"), ("huge", "tiny", "A"), ("huge", "zzqx", "A")])
    assert scores.values[0] > scores.values[1] + 0.3
    assert scores.missing == [None, None, "out of vocabulary"]
    assert [detail[:3] for detail in scores.details] == [(2, 2, "unknown")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"training_sets": ["simlex"]}, "training_sets: .*cannot be changed"),
        ({"static": {"like": "word2vec"}}, "static: .*must be the name of a catalogue model"),
        ({"glosses": "bart"}, "glosses: .*bart has no word vectors"),
    ],
)
def test_invalid_settings_are_rejected(settings, message):
    with pytest.raises(InputError, match=message):
        catalogue.create_model_entry("hybrid", settings)


def test_a_triplet_option_scores_like_its_word_pair(scorer):
    rows = pd.DataFrame(
        [(1, "sofa", "couch", "photo"), (1, "sofa", "photo", "couch")], columns=["item", *WORD_COLUMNS[:3]]
    )
    scores = score_batch(scorer, ItemBatch.from_frame(rows, TRIPLET_TASK, "en"))
    expected = score_pairs(scorer, [("sofa", "couch", None), ("sofa", "photo", None)], "en")
    assert scores.values == pytest.approx(expected.values)
