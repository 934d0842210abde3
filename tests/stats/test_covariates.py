"""The slopes of a model's error on covariates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simatlas
from benchmarks.covariate_simulations import COVARIATE_SCENARIOS
from benchmarks.simulations import build_judgments, measure_coverage
from simatlas.core.errors import InputError
from simatlas.core.tasks import ANALOGY_TASK
from simatlas.datasets.covariates import add_word_norms
from simatlas.pipeline.word_covariates import _measure_concreteness
from simatlas.stats.covariate_effects import _compute_slope, tabulate_covariate_effects
from simatlas_db.public import open_public_view


def compute_expected_slope(covariate, scores, ratings):
    errors = np.abs(stats.zscore(stats.rankdata(scores)) - stats.zscore(stats.rankdata(ratings)))
    return stats.linregress(stats.zscore(covariate), errors).slope


def test_columns_norms_and_built_in_properties_give_the_slopes_of_scipy(project):
    rng, ratings = np.random.default_rng(2), project.ratings
    ratings["rt"] = rng.normal(900, 100, 60).round()
    project.write_files()
    norms = pd.Series(rng.normal(size=29).round(2), project.words[1:], name="valence")
    norms.rename(str.upper).rename_axis("Word").to_csv("norms.csv")
    project.run_compute("good", options="--covariate rt --norms norms.csv")
    effects = simatlas.open_results("results.duckdb").get_covariate_effects().set_index("covariate")
    valence = (ratings["word1"].map(norms) + ratings["word2"].map(norms)) / 2
    for name, values in [("rt", ratings["rt"]), ("valence", valence)]:
        mask = values.notna().to_numpy()
        cosines = project.compute_cosines("good").round(6)
        expected = compute_expected_slope(values[mask], cosines[mask], ratings["rating"][mask])
        assert (effects["slope"][name], effects["n"][name]) == pytest.approx((expected, mask.sum()))
    assert effects["missing"]["length"] == "constant covariate"
    with open_public_view(project.directory / "results.duckdb", ["ratings"]) as connection:
        assert connection.sql("SELECT count(*) FROM covariate_effects").fetchall() == [(len(effects),)]
        assert connection.sql("FROM item_covariates").fetchall() == []


@pytest.mark.parametrize("metric", ["pearson", "spearman"])
def test_influence_values_match_the_change_from_duplicating_an_item(metric):
    rng = np.random.default_rng(0)
    covariate, ratings = rng.normal(size=(2, 2000))
    variables = np.vstack([covariate, ratings + covariate + np.exp(covariate / 3) * rng.normal(size=2000), ratings])
    slope, influence, _ = _compute_slope(metric, variables)
    changes = [_compute_slope(metric, np.c_[variables, variables[:, index]])[0][0] - slope[0] for index in range(20)]
    assert changes == pytest.approx(influence[0, :20], abs=0.03 * influence.std())


def test_the_error_of_a_choice_is_one_minus_its_credit():
    covariate = np.random.default_rng(0).normal(size=50)
    credit, judgments = (covariate < 0.3).astype(float), build_judgments(np.ones(50), ANALOGY_TASK)
    slopes, bins = tabulate_covariate_effects(credit, pd.DataFrame({"x": covariate}), judgments)
    assert slopes["slope"][0] == pytest.approx(stats.linregress(stats.zscore(covariate), 1 - credit).slope)
    assert bins["mean_error"].iloc[[0, -1]].tolist() == [0, 1]


def test_intervals_cover_the_true_slope_with_shared_words_and_sampled_raters():
    assert (
        0.9 <= measure_coverage(COVARIATE_SCENARIOS["covariate slope, all pairs of 30 words, 10 raters"], 150) <= 0.995
    )


@pytest.mark.parametrize(
    ("text", "message"), [("word,size\nzebra,1\nyak,2\n", "of no item"), ("word,kind\nwaa,x\nwab,y\n", "of numbers")]
)
def test_unusable_norms_are_refused(project, text, message):
    (path := project.directory / "norms.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        add_word_norms(simatlas.load_dataset("ratings.csv").entry.load_dataset(), [path])


@pytest.mark.data
def test_concreteness_is_read_for_english_including_the_word_null():
    values = _measure_concreteness(["Roadsweeper", "null", "qqq"], "en")
    assert values[0] == 4.85
    assert np.isnan(values).tolist() == [False, False, True]
    assert _measure_concreteness(["null"], "de") is None
