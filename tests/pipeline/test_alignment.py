"""Declared alignments and known errors in published files."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.datasets.alignment import validate_alignment

STUDY = """
models = ["vectors:good.txt"]
datasets = [
  { path = "first.csv", alignment = "mine", rater_group = "first" },
  { path = "second.csv", alignment = "mine", rater_group = "second"%s },
]
"""
GERMAN_ERRORS = list(range(301, 311))


def simulate_translations(item_count, seed=0, noise_sd=0.5):
    random = np.random.default_rng(seed)
    truth = random.normal(size=item_count)
    index = pd.RangeIndex(1, item_count + 1)
    return [pd.Series(truth + noise_sd * random.normal(size=item_count), index) for _ in range(2)]


def write_translations(project, first, second, second_settings=""):
    pairs = pd.DataFrame(list(permutations(project.words, 2))[: len(first)], columns=["word1", "word2"])
    for name, ratings in {"first": first, "second": second}.items():
        pairs.assign(rating=(ratings.to_numpy() + 5).round(2)).to_csv(f"{name}.csv", index=False)
    (project.directory / "study.toml").write_text(STUDY % second_settings)


def load_ratings(name):
    dataset = catalogue.create_dataset_entry(name).load_dataset()
    return dataset.ratings[dataset.ratings["raters"] == dataset.raters].set_index("item")["rating"]


@pytest.mark.parametrize("item_count", [20, 100, 2000])
@pytest.mark.parametrize("noise_sd", [0.3, 0.8])
def test_correct_translations_are_accepted(item_count, noise_sd):
    rejected_seeds = []
    for seed in range(20):
        first, second = simulate_translations(item_count, seed, noise_sd)
        try:
            validate_alignment("second", second, "first", first)
        except InputError:
            rejected_seeds.append(seed)
    assert rejected_seeds == []


@pytest.mark.parametrize(
    ("reorder", "message"),
    [
        (lambda values: np.roll(values, 1), "offset of -1"),
        (lambda values: np.roll(values, -3), r"offset of \+3"),
        (lambda values: values[::-1], "do not correspond"),
    ],
)
@pytest.mark.parametrize(("start", "stop"), [(0, 80), (450, 530), (500, 1000)])
def test_a_misaligned_range_is_rejected_despite_the_overall_correlation(reorder, message, start, stop):
    first, second = simulate_translations(1000)
    second.iloc[start:stop] = reorder(second.to_numpy()[start:stop]).copy()
    assert first.corr(second) > 0.3
    with pytest.raises(InputError, match=message):
        validate_alignment("second", second, "first", first)


def test_any_alignment_is_validated_and_excluded_items_are_skipped(project):
    first, second = simulate_translations(200)
    second.loc[141:] = np.roll(second.loc[141:], 1)
    write_translations(project, first, second)
    assert "is not aligned with" in project.run_command("compute --study study.toml", 1)
    assert not (project.directory / "results.duckdb").exists()

    write_translations(project, first, second, f', exclude = {{ items = {list(range(141, 201))}, reason = "shifted" }}')
    project.run_command("compute --study study.toml")
    assert project.run_query("SELECT DISTINCT n FROM rater_agreement") == [(140,)]


def test_an_edited_dataset_is_validated_against_stored_datasets(project):
    first, second = simulate_translations(60)
    write_translations(project, first, second)
    project.run_command("compute --study study.toml")
    agreement = project.run_query("FROM rater_agreement ORDER BY ALL")
    write_translations(project, first, second[::-1])
    assert "correlate at r =" in project.run_command("compute --study study.toml --dataset second", 1)
    assert project.run_query("FROM rater_agreement ORDER BY ALL") == agreement


@pytest.mark.data
def test_a_simlex_translation_is_validated_without_simlex_in_the_database(project):
    rows = (
        catalogue.create_dataset_entry("simlex")
        .load_dataset()
        .items[["word1", "word2"]]
        .assign(rating=load_ratings("simlex").to_numpy())
    )
    rows.iloc[[*range(600), *range(601, 999), 600]].to_csv("mine.csv", index=False)
    study = 'models = ["vectors:good.txt"]\ndatasets = [{ path = "mine.csv", alignment = "simlex" }]'
    (project.directory / "study.toml").write_text(study)
    assert "offset of +1" in project.run_command("compute --study study.toml", 1)


@pytest.mark.data
def test_the_only_misalignment_in_the_catalogue_is_the_known_one():
    entries = [
        entry
        for name in catalogue.list_entry_names("datasets")
        if (entry := catalogue.create_dataset_entry(name)).alignment
    ]
    ratings = {entry.name: load_ratings(entry.name) for entry in entries}
    with pytest.raises(InputError, match=r"item 301 to item 31\d match simlex's at an offset of \+1"):
        validate_alignment("simlex-de", ratings["simlex-de"], "simlex", ratings["simlex"])
    assert [entry.name for entry in entries if entry.known_errors] == ["simlex-de"]
    ratings["simlex-de"] = ratings["simlex-de"].drop(GERMAN_ERRORS)
    for entry, other in permutations(entries, 2):
        if entry.alignment == other.alignment:
            validate_alignment(entry.name, ratings[entry.name], other.name, ratings[other.name])


@pytest.mark.data
@pytest.mark.parametrize("user_exclusions", [[], [1, 301]])
def test_known_errors_are_excluded_from_the_headline_and_the_language_tests(project, user_exclusions):
    exclude = f', exclude = {{ items = {user_exclusions}, reason = "practice" }}' * bool(user_exclusions)
    study = f'models = ["control-frequency"]\ndatasets = ["simlex-it", {{ name = "simlex-de"{exclude} }}]'
    (project.directory / "study.toml").write_text(study)
    project.run_command("compute --study study.toml")

    german = load_ratings("simlex-de").drop(sorted({*GERMAN_ERRORS, *user_exclusions}))
    expected = stats.spearmanr(german, load_ratings("simlex-it")[german.index]).statistic
    agreement = project.run_query("SELECT value, n FROM rater_agreement WHERE grouping = 'all'")
    assert agreement == [pytest.approx((expected, len(german)))] * 2
    assert project.run_query("SELECT dataset, n_items FROM leaderboard ORDER BY 1") == [
        ("simlex-de", len(german)),
        ("simlex-it", 999),
    ]
    assert project.run_query("SELECT dataset, n_items FROM exclusions WHERE reason LIKE '%shifted%'") == [
        ("simlex-de", 10)
    ]
