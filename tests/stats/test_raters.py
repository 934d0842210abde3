"""The variance over raters, against explicit jackknives and in seeded simulations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.planning_simulations import Projection, measure_equivalence_level, measure_projection
from benchmarks.rater_simulations import RATER_SCENARIOS, Raters
from benchmarks.simulations import SPARSE, build_judgments, measure_coverage
from simatlas.core.tasks import RELATION_TASK, WORD_TASK
from simatlas.stats.added_value import tabulate_added_value
from simatlas.stats.attenuation import ReliableGroup, tabulate_explained_variance
from simatlas.stats.estimates import tabulate_standings
from simatlas.stats.held_out import select_layers
from simatlas.stats.rater_panel import MAX_RATER_BLOCKS, RaterPanel
from simatlas.stats.variance_partition import tabulate_variance_partition

QUICK_SCENARIOS = [
    "3 raters: correlation, sparse pairs",
    "10 raters: difference, sparse pairs",
    "30 raters: difference, all pairs",
]


def build_rated_judgments(answers, task=WORD_TASK):
    """`answers` is raters × items, with NaN for no answer."""
    rows = pd.DataFrame(answers).stack().dropna().rename_axis(["rater", "item"]).reset_index(name="rating")
    ratings = pd.Series(np.nanmean(answers, axis=0))
    return replace(build_judgments(ratings.to_numpy(), task), panels={"en": RaterPanel("en", rows, ratings, seed=0)})


def draw_answers(rater_count, item_count):
    """Return two features, and integer answers whose raters weigh them differently."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2, item_count))
    return features, (
        rng.normal(1, 0.5, (rater_count, 2)) @ features + rng.normal(size=(rater_count, item_count))
    ).round()


def compute_jackknife_variance(answers, statistic):
    values = [statistic(np.delete(answers, rater, axis=0).mean(axis=0)) for rater in range(len(answers))]
    return np.var(values) * (len(answers) - 1)


@pytest.mark.parametrize(("task", "correlate"), [(WORD_TASK, stats.spearmanr), (RELATION_TASK, stats.pearsonr)])
def test_the_raters_variance_is_that_of_deleting_each_rater(task, correlate):
    features, answers = draw_answers(6, 80)
    judgments = build_rated_judgments(answers, task)
    estimate = judgments.estimate_metric(features, judgments.headline)
    variance = (estimate[0] - estimate[1]).raters["en"].compute_variance()
    expected = compute_jackknife_variance(
        answers, lambda means: correlate(features[0], means).statistic - correlate(features[1], means).statistic
    )
    assert (variance.jackknife, variance.degrees) == pytest.approx((expected, 5))


def test_within_categories_each_category_is_standardised_alone():
    features, answers = draw_answers(6, 80)
    is_first = np.arange(80) < 30
    answers[:, is_first] = 10 * answers[:, is_first] + 50
    subsets = {("category", "a"): is_first, ("category", "b"): ~is_first}
    judgments = replace(build_rated_judgments(answers), subsets=subsets, within="category")
    variance = judgments.estimate_metric(features, judgments.headline)[0].raters["en"].compute_variance()
    expected = compute_jackknife_variance(
        answers, lambda means: np.mean([stats.spearmanr(features[0, m], means[m]).statistic for m in subsets.values()])
    )
    assert variance.jackknife == pytest.approx(expected)


def test_a_held_out_layer_has_the_raters_variance_of_the_chosen_layers():
    features, answers = draw_answers(4, 300)
    judgments = build_rated_judgments(answers)
    layers = pd.DataFrame({0: features[0], 1: features[0] + 1e-3 * features[1], 2: -features[0]})
    layers.loc[0, 1] = np.nan
    layered, single = (tabulate_standings(select_layers(one, judgments)) for one in (layers, layers[[0]]))
    assert layered["ci_low"][0] == pytest.approx(single["ci_low"][0], abs=0.02)
    fixed = tabulate_standings(select_layers(layers, replace(judgments, panels={})))
    assert layered["ci_low"][0] < fixed["ci_low"][0] - 0.02


def test_many_raters_are_deleted_in_blocks():
    features, answers = draw_answers(400, 40)
    judgments = build_rated_judgments(answers, RELATION_TASK)
    influence = judgments.estimate_metric(features, judgments.headline)[0].raters["en"]
    expected = compute_jackknife_variance(answers, lambda means: np.corrcoef(features[0], means)[0, 1])
    assert influence.by_block.shape == (MAX_RATER_BLOCKS,)
    assert influence.compute_variance().jackknife == pytest.approx(expected, rel=0.5)


def test_raters_who_share_no_item_are_not_claimed_as_covered():
    features, answers = draw_answers(2, 40)
    answers[0, :20] = answers[1, 20:] = np.nan
    judgments = build_rated_judgments(answers)
    model = select_layers(pd.DataFrame({np.nan: features[0]}), judgments)
    assert tabulate_standings(model)["interval_covers"].tolist() == ["stimuli"]
    group = ReliableGroup(judgments, judgments.headline_ratings, judgments.panels["en"])
    assert "unknown" in tabulate_explained_variance(model, group)["missing"][0]


def test_raters_who_differ_only_by_noise_add_little_to_the_variance_over_stimuli():
    """Their noise is already in the variance over stimuli, of which it is 80% here."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    judgments = build_rated_judgments(truth + 12 * rng.normal(size=(36, 300)), RELATION_TASK)
    estimate = judgments.estimate_metric(truth + rng.normal(size=(20, 300)), judgments.headline)
    ratios = estimate.compute_variance().total / estimate.compute_stimulus_variance().total
    assert 1 <= ratios.mean() < 1.25


@pytest.mark.parametrize("is_mixed", [True, False], ids=["random triples", "fixed triples"])
def test_the_raters_variance_is_unbiased_when_each_item_has_three_of_the_raters(is_mixed):
    """The statistic is linear in the mean of 12 raters' weights. Each rater in turn has the only nonzero deviation."""
    rng, rater_count, item_count, deviation = np.random.default_rng(0), 12, 4000, 0.1
    common, feature = rng.normal(size=(2, item_count))
    is_answered = rng.random((rater_count, item_count)).argsort(axis=0) < 3
    if not is_mixed:
        is_answered = np.arange(rater_count)[:, None] // 3 == np.arange(item_count) % 4
    total = 0
    for weights in deviation * np.eye(rater_count):
        answers = np.where(is_answered, common + np.outer(weights, feature), np.nan)
        judgments = build_rated_judgments(answers, RELATION_TASK)
        total += (
            judgments.estimate_metric(feature[None], judgments.headline)[0].raters["en"].compute_variance().jackknife
        )
    assert total == pytest.approx(deviation**2 / rater_count, rel=0.1)


def test_a_published_reliability_is_used_and_marked():
    features, answers = draw_answers(3, 60)
    judgments = build_judgments(answers.mean(axis=0))
    model = select_layers(pd.DataFrame({np.nan: features[0]}), judgments)
    row = tabulate_explained_variance(model, ReliableGroup(judgments, judgments.headline_ratings, None, 0.8)).iloc[0]
    assert row["value"] == pytest.approx(stats.spearmanr(features[0], answers.mean(axis=0)).statistic ** 2 / 0.8)
    assert (row["is_ceiling_published"], row["interval_covers"]) == (True, "stimuli")


def test_unique_variance_and_added_value_agree():
    features, answers = draw_answers(8, 200)
    judgments, scores = (
        build_rated_judgments(answers, RELATION_TASK),
        {"a": features[0] + features[1] / 3, "b": features[1]},
    )
    unique = tabulate_variance_partition(scores, judgments).iloc[0]
    added = tabulate_added_value("a", select_layers(pd.DataFrame({np.nan: scores["a"]}), judgments), ["b"], [], scores)
    expected = added[["added_r2", "added_low", "added_high"]].iloc[0].tolist()
    assert unique[["value", "ci_low", "ci_high"]].tolist() == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(("second", "reason"), [(2, "collinear"), (0, "constant"), (np.nan, "fewer than 12")])
def test_a_partition_without_two_distinct_models_has_a_reason(second, reason):
    features, answers = draw_answers(3, 40)
    table = tabulate_variance_partition({"a": features[0], "b": second * features[0]}, build_rated_judgments(answers))
    assert reason in table["missing"][0]


@pytest.mark.parametrize("name", QUICK_SCENARIOS)
def test_intervals_cover_other_raters(name):
    assert measure_coverage(RATER_SCENARIOS[name], 80, seed=1) >= stats.binom.ppf(0.001, 80, 0.94) / 80


def test_equivalence_is_declared_at_the_margin_in_about_5_percent_of_studies():
    assert 0 < measure_equivalence_level(SPARSE, Raters(10), 100) <= stats.binom.ppf(0.999, 100, 0.05) / 100


def test_projections_agree_with_fresh_studies():
    table = measure_projection(Projection((150, 6), (600, 20)), pilot_count=20, repetitions=100)
    (width, power), (simulated_width, simulated_power) = table["projected"], table["simulated"]
    assert width == pytest.approx(simulated_width, rel=0.15)
    assert stats.binomtest(round(100 * simulated_power), 100, power).pvalue > 0.01
