"""The statistics tables, on constructed data whose expected values are known."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.simulations import build_judgments
from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK, WORD_TASK
from simatlas.stats import comparisons, effects, rater_reliability
from simatlas.stats.added_value import tabulate_added_value
from simatlas.stats.estimates import tabulate_estimates, tabulate_standings
from simatlas.stats.held_out import select_layers
from simatlas.stats.intervals import adjust_holm
from simatlas.stats.spline import Spline


def build_model(scores, judgments):
    return select_layers(pd.DataFrame({np.nan: np.asarray(scores)}), judgments)


def compare_and_rank(scores, judgments):
    models = {name: build_model(column, judgments) for name, column in scores.items()}
    pairs = comparisons.compare_models(combinations(sorted(models), 2), models, judgments)
    pairs["p_adjusted"] = adjust_holm(pairs["p"].to_numpy())
    return pairs.set_index(["model_a", "model_b"]), comparisons.rank_models(list(models), pairs).set_index("model")


def compute_ceilings(answers, task):
    rows = answers.reset_index(names="item").melt("item", var_name="rater", value_name="rating").dropna()
    agreement = rater_reliability.tabulate_ceilings(rows, build_judgments(answers.mean(axis=1).to_numpy(), task))
    return rater_reliability.append_noise_ceilings(agreement).set_index("method")


def test_each_layer_is_correlated_on_its_own_items_or_has_a_reason():
    rng = np.random.default_rng(0)
    ratings = rng.normal(size=40)
    scores = pd.DataFrame({0: ratings + rng.normal(size=40), 1: rng.normal(size=40), 2: 0.3, 3: np.nan, 4: np.nan})
    scores.loc[:9, 1], scores.loc[:1, 3] = np.nan, [1, 2]
    table = tabulate_estimates(scores, build_judgments(ratings))
    table = table.query("metric == 'spearman'").set_index("layer").sort_index()
    assert table["n"].tolist() == [40, 30, 40, 2, 0]
    assert table["value"][:2].tolist() == pytest.approx(
        [stats.spearmanr(scores[layer], ratings, nan_policy="omit").statistic for layer in (0, 1)]
    )
    assert table["missing"][2:].tolist() == ["constant score", *["fewer than 3 scored items"] * 2]


@pytest.mark.parametrize(("score", "reason"), [(0.3, "constant score"), (np.nan, "fewer than 3 scored items")])
def test_a_model_without_a_usable_layer_has_a_reason(score, reason):
    model = select_layers(pd.DataFrame(np.full((20, 3), score)), build_judgments(np.arange(20.0)))
    assert tabulate_standings(model)["missing"].tolist() == [reason]


def test_on_noise_the_held_out_layer_is_at_chance_and_the_peak_is_not():
    rng, values, peaks = np.random.default_rng(1), [], []
    judgments = build_judgments(np.ones(80), ANALOGY_TASK)
    for _ in range(100):
        model = select_layers(pd.DataFrame(rng.integers(2, size=(80, 37))), judgments)
        values.append(model.estimate_metric(judgments.headline).value)
        peaks.append(model.peak[1])
    assert np.mean(values) == pytest.approx(0.5, abs=0.015)
    assert np.mean(peaks) > 0.6


def test_on_noise_from_shared_words_the_held_out_layer_is_at_chance():
    rng, values = np.random.default_rng(2), []
    for _ in range(100):
        clusters = rng.integers(60, size=(500, 2))
        ratings, *layers = rng.normal(size=(60, 21))[clusters].sum(axis=1).T
        judgments = build_judgments(ratings, WORD_TASK, clusters)
        values.append(select_layers(pd.DataFrame(layers).T, judgments).estimate_metric(judgments.headline).value)
    assert np.mean(values) == pytest.approx(0, abs=0.03)  # the in-sample peak is about 0.25


@pytest.mark.parametrize("task", [WORD_TASK, RELATION_TASK])
@pytest.mark.parametrize(("empty_layers", "expected_count"), [([], 200), ([3], 199), ([0], 200), (range(5), 199)])
def test_the_best_layer_is_chosen_despite_empty_cells(task, empty_layers, expected_count):
    rng = np.random.default_rng(3)
    scores = pd.DataFrame(rng.normal(size=(200, 5)))
    judgments = build_judgments(scores[3].to_numpy() + 0.3 * rng.normal(size=200), task)
    for layer in empty_layers:
        scores.loc[layer, layer] = np.nan
    model = select_layers(scores, judgments)
    standing = tabulate_standings(model).iloc[0]
    assert model.tabulate_scores()["layer"].tolist() == [3] * expected_count
    assert standing["n"] == expected_count
    assert standing["value"] == pytest.approx(scores[3].corr(judgments.ratings["en"], judgments.metric))


def test_a_layer_does_not_win_by_omitting_difficult_items():
    easy = np.arange(200) < 100
    scores = pd.DataFrame({0: np.where(easy, np.arange(200) >= 10, np.nan), 1: easy.astype(float)})
    choice = select_layers(scores, build_judgments(np.ones(200), ANALOGY_TASK)).tabulate_choice().iloc[0]
    assert (choice["layer"], choice["peak_layer"]) == (1, 0)


def test_models_are_compared_and_ranked_on_shared_items_only():
    rng = np.random.default_rng(4)
    ratings, is_easy = rng.normal(size=400), np.arange(400) < 150
    good = ratings + np.where(is_easy, 0.2, 2) * rng.normal(size=400)
    easy_only = np.where(is_easy, ratings + 0.6 * rng.normal(size=400), np.nan)
    scores = pd.DataFrame({"good": good, "twin": good, "easy-only": easy_only, "noise": rng.normal(size=400)})
    assert scores["easy-only"].corr(pd.Series(ratings)) > scores["good"].corr(pd.Series(ratings))

    pairs, ranks = compare_and_rank(scores, build_judgments(ratings))
    expected = [stats.spearmanr(side[:150], ratings[:150]).statistic for side in (easy_only, good)]
    assert pairs.loc[("easy-only", "good"), ["difference", "n"]].tolist() == pytest.approx([-np.diff(expected)[0], 150])
    assert ranks.index.tolist() == ["good", "twin", "easy-only", "noise"]
    assert ranks.to_numpy().tolist() == [[1, 1, 1, 2], [1, 1, 1, 2], [3, 2, 3, 3], [4, 3, 4, 4]]


def test_unrelated_models_widen_rank_intervals_but_change_no_verdict():
    judgments = build_judgments(np.ones(100), ANALOGY_TASK)
    scores = {"a": np.arange(100) < 90, "b": np.arange(100) < 83}
    pairs, ranks = compare_and_rank(scores, judgments)
    rng = np.random.default_rng(5)
    more_pairs, more_ranks = compare_and_rank(scores | {f"r{i}": rng.random(100) < 0.5 for i in range(5)}, judgments)
    pair, same_pair = pairs.loc["a", "b"], more_pairs.loc["a", "b"]
    assert pair.drop("p_adjusted").equals(same_pair.drop("p_adjusted"))
    assert pair["ci_low"] > 0
    assert pair["p_adjusted"] < 0.05 < same_pair["p_adjusted"]
    assert ranks.loc["b"].tolist() == [2, 2, 2, 2]
    assert more_ranks.loc["b"].tolist() == [2, 2, 1, 2]


def test_a_model_of_low_coverage_does_not_shrink_other_models_tests():
    rng = np.random.default_rng(6)
    judgments = build_judgments(rng.normal(size=300))
    scores = {name: judgments.headline_ratings + rng.normal(size=300) for name in ("path", "full", "tiny", "control")}
    scores["path"][-90:], scores["tiny"][24:] = np.nan, np.nan
    models = {name: build_model(values, judgments) for name, values in scores.items()}
    expected, actual = (
        comparisons.compare_kinds({"wordnet": ["path"], "vectors": vectors}, models, judgments)
        for vectors in (["full"], ["tiny", "full"])
    )
    assert actual.equals(expected)
    assert actual["n"].tolist() == [210]
    row = tabulate_added_value("path", models["path"], ["tiny", "full"], ["tiny", "control"], scores).iloc[0]
    assert (row["given"], row["n"]) == ("full, control", 210)


def test_a_language_effect_in_the_verbs_only_is_found_there():
    rng = np.random.default_rng(5)
    scores, verbs = rng.normal(size=600), np.arange(600) < 300
    own = scores + rng.normal(size=600)
    other = pd.DataFrame({"ro": np.where(verbs, rng.normal(size=600), scores + rng.normal(size=600))})
    model = build_model(scores, build_judgments(own, subsets={("pos", "N"): ~verbs, ("pos", "V"): verbs}))
    table, interaction = effects.tabulate_language_effects(model, other, {"ro": "ro"}, {})
    table = table.set_index("subset")
    assert table["other_value"]["V"] == pytest.approx(stats.spearmanr(scores[verbs], other["ro"][verbs]).statistic)
    assert table["p"]["V"] < 0.001 < 0.05 < table["p"]["N"]
    assert interaction["difference"][0] == pytest.approx(table["difference"]["N"] - table["difference"]["V"])
    assert interaction["ci_high"][0] < 0
    assert effects.tabulate_subset_effects(model)["p"][0] > 0.05


def test_added_value_equals_two_regressions():
    rng = np.random.default_rng(6)
    scores = pd.DataFrame(rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3)), columns=["model", "base", "control"])
    ratings = scores.sum(axis=1).to_numpy() + rng.normal(size=200)

    def compute_residuals(y, *columns):
        design = np.column_stack([np.ones(200), *(scores[column] for column in columns)])
        return y - design @ np.linalg.lstsq(design, y)[0]

    model = build_model(scores["model"], build_judgments(ratings, RELATION_TASK))
    covariates = {name: scores[name].to_numpy() for name in ("base", "control")}
    row = tabulate_added_value("model", model, ["base"], ["control"], covariates).iloc[0]
    residuals = compute_residuals(ratings, *covariates)
    assert row["partial_r"] == pytest.approx(
        np.corrcoef(residuals, compute_residuals(scores["model"], *covariates))[0, 1]
    )
    assert row["added_r2"] == pytest.approx(
        (residuals.var() - compute_residuals(ratings, *scores).var()) / ratings.var()
    )


def test_agreement_and_the_noise_ceiling_recover_a_known_reliability():
    rng = np.random.default_rng(7)
    truth = rng.normal(size=(2000, 1))
    answers = pd.DataFrame(truth + rng.normal(size=(2000, 6)))  # two raters correlate at 1/2
    table = compute_ceilings(answers, RELATION_TASK)
    expected = {"split-half": 6 / 7, "pairwise": 0.5, "one-vs-rest": 2.4**-0.5, "noise-ceiling": (6 / 7) ** 0.5}
    assert table["ci_low"].lt(pd.Series(expected)).all()
    assert table["ci_high"].gt(pd.Series(expected)).all()
    assert (table["ci_high"] - table["ci_low"]).max() < 0.06
    assert table["value"]["noise-ceiling"] == pytest.approx(np.corrcoef(truth.T, answers.mean(axis=1))[0, 1], abs=0.01)


def test_agreement_with_gaps_and_zero_ratings_equals_pandas():
    rng = np.random.default_rng(8)
    answers = pd.DataFrame(rng.normal(size=(100, 1)) + rng.normal(size=(100, 6))).round()
    answers = answers.mask(rng.random((100, 6)) < 0.2)
    values = compute_ceilings(answers, WORD_TASK)["value"]
    against_rest = [answers[rater].corr(answers.drop(columns=rater).mean(axis=1), "spearman") for rater in answers]
    assert values["one-vs-rest"] == pytest.approx(np.mean(against_rest))
    assert values["pairwise"] == pytest.approx(answers.corr("spearman").to_numpy()[np.triu_indices(6, 1)].mean())


def test_the_spline_interval_detects_a_curve_that_a_line_misses():
    scores, noise = np.random.default_rng(9).normal(size=(2, 500))
    table = tabulate_estimates(pd.DataFrame(scores), build_judgments(np.abs(scores) + noise)).set_index("metric")
    assert table["ci_low"]["pearson"] < 0 < 0.3 < table["ci_low"]["spline_r"] < table["value"]["spline_r"]


@pytest.mark.parametrize(("bend", "r", "edf"), [(0, 0.6178, 1.00), (0.1, 0.6208, 4.86), (1, 0.7860, 7.81)])
def test_splines_agree_with_mgcv(bend, r, edf):
    """The expected values are mgcv 1.8-41's, from gam(y ~ s(x)) on these very numbers."""
    i = np.arange(1, 3001)
    x = np.sin(i) ** 3
    y = x + bend * np.cos(5 * x) + np.sin(i**2 % 1009)
    fitted, actual_edf = Spline(x).fit_curve(y)
    assert np.corrcoef(fitted, y)[0, 1] == pytest.approx(r, abs=0.001)
    assert actual_edf == pytest.approx(edf, abs=0.3)
