"""Influence values, variances and intervals, against SciPy, explicit jackknives and arithmetic."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK, WORD_TASK
from simatlas.stats.correlation import compute_correlation
from simatlas.stats.estimate import Estimate, combine_disjoint, estimate_mean
from simatlas.stats.intervals import (
    adjust_holm,
    compute_wilson_interval,
    summarise_accuracy,
    summarise_correlation,
    summarise_difference,
)
from simatlas.stats.judgments import assign_clusters
from simatlas.stats.sample import Sample

SCIPY = {"spearman": stats.spearmanr, "pearson": stats.pearsonr}


def build_independent_sample(item_count):
    return Sample(np.arange(item_count)[:, None])


@pytest.mark.filterwarnings("ignore:An input array is constant")
@pytest.mark.parametrize("metric", SCIPY)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=3, max_size=30))
def test_correlations_equal_scipys(metric, rows):
    *layers, ratings = np.array(rows, float).T
    value, influence = compute_correlation(np.array(layers), ratings, metric)
    assert value == pytest.approx([SCIPY[metric](layer, ratings).statistic for layer in layers], nan_ok=True)
    assert influence.sum(axis=1) == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize("metric", SCIPY)
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_influence_values_approximate_leave_one_out_differences(metric, decimals):
    x, noise = np.random.default_rng(1).normal(size=(2, 400))
    x, y = np.round([x, x + noise], decimals)
    value, influence = compute_correlation(np.array([noise, x]), y, metric)
    expected = [value[1] - SCIPY[metric](np.delete(x, item), np.delete(y, item)).statistic for item in range(50)]
    assert influence[1, :50] == pytest.approx(expected, rel=0.05, abs=3e-5)


def test_independent_items_get_students_t_test_with_fishers_denominator():
    values = np.random.default_rng(2).normal(0.2, 0.5, size=25)
    row = summarise_difference(estimate_mean(values, build_independent_sample(25)), "pearson")
    expected = stats.ttest_1samp(values.mean() + stats.zscore(values) * values.std() * np.sqrt(24 / 22), 0)
    assert (row["ci_low"], row["ci_high"], row["p"]) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )


@pytest.mark.parametrize("first_cluster", [np.arange(40, 80), np.full(40, 99)], ids=["unique", "in every item"])
def test_a_cluster_that_is_unique_or_universal_adds_no_variance(first_cluster):
    values = np.random.default_rng(3).normal(size=40)
    variance = estimate_mean(values, Sample(np.column_stack([first_cluster, np.arange(40)]))).compute_variance()
    assert (variance.total, variance.degrees_of_freedom) == pytest.approx((stats.sem(values) ** 2, 39))


@pytest.mark.parametrize("width", [1, 2, 3])
def test_repeating_every_item_does_not_reduce_the_variance(width):
    values, clusters = np.random.default_rng(4).normal(size=300), np.arange(300 * width).reshape(300, width)
    variance = estimate_mean(values.repeat(4), Sample(clusters.repeat(4, axis=0))).compute_variance()
    assert variance.total == pytest.approx(stats.sem(values) ** 2, rel=0.04)


def test_disjoint_subsets_that_share_clusters_are_paired():
    rng = np.random.default_rng(5)
    effects, clusters = rng.normal(size=30).repeat(5), np.arange(30).repeat(5)[:, None]
    a, b = (estimate_mean(effects + rng.normal(size=150), Sample(clusters)) for _ in range(2))
    total, difference = (combine_disjoint([a, b], [1, sign]).compute_variance().total for sign in (1, -1))
    assert total > 3 * difference


def test_clusters_ignore_case_and_the_order_within_a_pair():
    items = pd.DataFrame(
        [["a", "b", "c", "d"], ["B", "a", "a", "c"], ["d", "c", "c", "d"]], columns=["word1", "word2", "word3", "word4"]
    )
    assert assign_clusters(items, WORD_TASK).tolist() == [[0, 1], [1, 0], [3, 2]]
    assert assign_clusters(items, RELATION_TASK).tolist() == [[0, 2], [0, 1], [2, 2]]
    assert assign_clusters(items, ANALOGY_TASK).tolist() == [[0], [0], [1]]


def test_fewer_than_ten_items_give_the_whole_range_and_no_test():
    estimate = Estimate(*compute_correlation(np.arange(4.0), np.arange(4.0), "pearson"), build_independent_sample(4))
    assert summarise_correlation(estimate) == pytest.approx({"value": 1, "ci_low": -1, "ci_high": 1})
    assert np.isnan(summarise_difference(estimate, "pearson")["p"])


@given(st.integers(0, 80), st.integers(1, 80))
def test_accuracy_on_independent_items_gets_wilsons_interval(right_count, wrong_count):
    count = right_count + wrong_count
    expected = stats.binomtest(right_count, count).proportion_ci(method="wilson")
    estimate = estimate_mean(np.repeat([1.0, 0], [right_count, wrong_count]), build_independent_sample(count))
    for row in (compute_wilson_interval(right_count, count), summarise_accuracy(estimate)):
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=1e-9)


def test_perfect_accuracy_counts_stems_rather_than_items():
    row = summarise_accuracy(estimate_mean(np.ones(120), Sample(np.arange(12).repeat(10)[:, None])))
    assert row["ci_low"] == pytest.approx(stats.binomtest(12, 12).proportion_ci(method="wilson").low)


@pytest.mark.parametrize("gain_count", [0, 4, 8])
def test_accuracy_verdicts_on_few_discordant_items_agree_with_the_sign_test(gain_count):
    gains = estimate_mean((np.arange(20) < gain_count).astype(float), build_independent_sample(20))
    expected = gain_count > 0 and stats.binomtest(gain_count, gain_count).pvalue < 0.05
    assert (summarise_difference(gains, "accuracy")["ci_low"] > 0) == expected


def test_holm_by_arithmetic():
    adjusted = adjust_holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.03 * 3, 0.01 * 4, np.nan, 0.03 * 3, 0.6])
