from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from simatlas import catalogue
from simatlas.core.errors import UnavailableError
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.resources import sources

pytestmark = pytest.mark.data

EXPECTED_ITEM_COUNTS = {"rosimlex": 997, "relsim": 6194, "ucla-vat": 80, "multisimlex-et": 1887, "simverb": 3500}
EXPECTED_ITEM_COUNTS |= {"wordsim353": 353, "men": 3000, "rg65": 65, "simlex": 999, "multisimlex": 1888}
EXPECTED_ITEM_COUNTS |= {"raw-c": 672, "saw-c": 812, "things-48": 48 * 47 // 2, "things-triplets": 1000}
EXPECTED_ITEM_COUNTS |= {"leuven": 5723, "leuven-en": 5720, "spa-verb": 29721, "dutch-analogies": 100}
EXPECTED_ITEM_COUNTS |= {"cosimlex-en": 2 * 340, "cosimlex-hr": 2 * 112, "cosimlex-sl": 2 * 111, "cosimlex-fi": 2 * 24}


def load_dataset(name):
    return catalogue.create_dataset_entry(name).load_dataset()


def pivot_ratings(dataset):
    return dataset.ratings.pivot(index="item", columns="raters", values="rating")


@pytest.mark.parametrize("name", catalogue.list_entry_names("datasets"))
def test_dataset_has_its_published_size_and_a_rating_for_each_item(name):
    entry, dataset = catalogue.create_dataset_entry(name), load_dataset(name)
    assert dataset.items["item"].nunique() == EXPECTED_ITEM_COUNTS.get(
        name, EXPECTED_ITEM_COUNTS.get(name.partition("-")[0])
    )
    assert all([entry.title, entry.citation, entry.bibtex, entry.get_source_names()])
    assert dataset.missing_source_warnings == ()
    if not dataset.task.has_options:
        assert pivot_ratings(dataset)[dataset.raters].dropna().index.tolist() == dataset.items["item"].tolist()


def test_romanian_english_agreement_matches_the_paper():
    dataset = load_dataset("rosimlex")
    assert set(range(1, 1000)) - set(dataset.items["item"]) == {144, 154}
    assert dataset.item_sets["item_set"].value_counts().to_dict() == {"common": 788}
    table = pivot_ratings(dataset).join(dataset.items.set_index("item")["pos"])
    by_pos = {pos: spearmanr(rows["en"], rows["ro"]).statistic for pos, rows in table.groupby("pos")}
    assert by_pos == pytest.approx({"A": 0.88, "N": 0.84, "V": 0.83}, abs=0.005)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("simlex-et", 0.777),
        ("simlex-en-leviant", 0.526),
        ("simlex-de", 0.423),
        ("simlex-it", 0.591),
        ("simlex-ru", 0.565),
        ("wordsim353", 0.677),
    ],
)
def test_individual_answers_give_the_expected_pairwise_agreement(name, expected):
    answers = load_dataset(name).answers.pivot(index="item", columns="rater", values="rating")
    answers = answers.loc[:, ~answers.columns.str.startswith("set2")]
    pairwise = answers.corr("spearman").to_numpy()[np.triu_indices(answers.shape[1], 1)]
    assert pairwise.mean() == pytest.approx(expected, abs=0.001)


def test_simverb_individual_ratings_are_joined_to_the_correct_pairs():
    dataset = load_dataset("simverb")
    assert (dataset.answers.groupby("item")["rating"].mean() - pivot_ratings(dataset)["en"]).abs().median() < 0.05


def test_relsim_reversal_count_and_vat_participant_accuracy():
    assert len(load_dataset("relsim").item_sets) == 6194 - 29
    accuracies = load_dataset("ucla-vat").person_accuracy.query("grouping == 'all'")["accuracy"]
    assert (len(accuracies), accuracies.mean()) == (57, pytest.approx(0.844, abs=0.001))


def test_simlex_falls_back_to_gensim_when_sources_are_unavailable(monkeypatch, tmp_path):
    complete = load_dataset("simlex")
    monkeypatch.setenv("SIMATLAS_DATA", str(tmp_path))
    monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path))
    for name, source in sources.get_known_sources().items():
        monkeypatch.setitem(sources.get_known_sources(), name, replace(source, url=None))
    fallback = load_dataset("simlex")
    assert fallback.items.equals(complete.items)
    assert pivot_ratings(fallback).equals(pivot_ratings(complete)[["en"]])
    assert len(fallback.missing_source_warnings) == 2
    with pytest.raises(UnavailableError, match="RoSimLex-Maximal"):
        load_dataset("rosimlex")
    with pytest.raises(UnavailableError, match=r"corola\.400\.5\.vec.*SIMATLAS_DATA"):
        catalogue.create_model_entry("corola-400").get_fingerprint(Runtime())


@pytest.mark.parametrize(
    ("model", "name", "scored_count", "published"),
    [
        ("corola-400", "rosimlex", 966, 0.28),
        ("corola-300", "rosimlex", 965, 0.24),
        ("fasttext-ro", "rosimlex", 967, 0.37),
        ("conll-ro", "rosimlex", 966, 0.26),
        ("rown-path", "rosimlex", 789, 0.48),
        ("rown-lch", "rosimlex", 789, 0.47),
        ("rown-wup", "rosimlex", 789, 0.51),
        ("pwn-path", "simlex", 888, 0.52),
        ("pwn-lch", "simlex", 888, 0.55),
        ("pwn-wup", "simlex", 888, 0.48),
    ],
)
def test_imported_scores_give_the_papers_correlations(model, name, scored_count, published):
    dataset = load_dataset(name)
    scorer = catalogue.create_model_entry(f"{model}-published").load_scorer(Runtime())
    scores = scorer.score_items(ItemBatch.from_frame(dataset.items, dataset.task, dataset.language))
    assert scores.missing.count(None) == scored_count
    rho = spearmanr(scores.values, pivot_ratings(dataset)[dataset.raters], nan_policy="omit").statistic
    assert rho == pytest.approx(published, abs=0.006)
