"""Planned comparisons, variance partitions, attenuation and power, from a study file to the API and the terminal."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simatlas
from simatlas.core.errors import InputError
from simatlas.studies.study import load_study
from simatlas_dashboard.blocks import Table, Text
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_db.public import open_public_view
from tests.project import Project

STUDY = """
models = ["vectors:good.txt", "vectors:poor.txt", "vectors:twin.txt"]

[[datasets]]
path = "english.csv"
raters = ["r0", "r1", "r2", "r3", "r4"]
alignment = "pairs"
aggregates_only = true
comparisons = [{ models = ["poor", "good"] }, { models = ["good", "twin"], margin = 0.1 }]
partitions = [["good", "poor"], ["good", "poor", "twin"]]

[[datasets]]
path = "romanian.csv"
language = "ro"
raters = ["r0", "r1", "r2"]
alignment = "pairs"

[[datasets]]
path = "ratings.csv"
comparisons = [{ models = ["good", "poor"] }]
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project, rng = Project(tmp_path_factory.mktemp("planned"), None, None), np.random.default_rng(1)
    project.vectors["twin"] = (project.vectors["good"] + 0.05 * rng.normal(size=(30, 6))).round(3)
    project.write_files()
    for name, rater_count in [("english", 5), ("romanian", 3)]:
        answers = {f"r{index}": project.ratings["rating"] + 2 * rng.normal(size=60) for index in range(rater_count)}
        project.ratings[["word1", "word2"]].assign(**answers).to_csv(project.directory / f"{name}.csv", index=False)
    (project.directory / "study.toml").write_text(STUDY)
    return simatlas.run_study(project.directory / "study.toml", database=project.directory / "results.duckdb")


def test_planned_comparisons_are_corrected_among_themselves_across_datasets(results):
    planned = results.get_planned_comparisons()
    assert planned[["dataset", "model_a"]].to_numpy().tolist() == [
        ["english", "poor"], ["english", "good"], ["ratings", "good"]
    ]  # fmt: skip
    for row in planned.itertuples():
        unplanned = results.compare_models(row.model_a, row.model_b, row.dataset).iloc[0]
        assert (row.difference, row.ci_low, row.p) == pytest.approx(tuple(unplanned[["difference", "ci_low", "p"]]))
    ordered = planned.sort_values("p")
    assert ordered["p_adjusted"].tolist() == pytest.approx(np.maximum.accumulate(ordered["p"] * [3, 2, 1]).tolist())
    assert planned["is_equivalent"].isna().tolist() == [True, False, True]
    assert planned["is_equivalent"][1]
    assert -0.1 < planned["ci90_low"][1] < planned["ci90_high"][1] < 0.1
    assert planned["interval_covers"].tolist() == ["stimuli and raters"] * 2 + ["stimuli"]


def test_a_removed_model_leaves_its_comparison_untested_and_still_counted(results, project):
    results.save_database("results.duckdb")
    project.run_command("remove --model twin")
    planned = simatlas.open_results().get_planned_comparisons()
    assert planned["missing"][1] == "no scores from twin"
    assert np.isnan(planned["p_adjusted"][1])
    assert planned["p_adjusted"].min() == pytest.approx(3 * planned["p"].min())
    assert "good − twin was not tested" in repr(simatlas.open_results())


def test_the_stored_partition_equals_regressions_on_ranks(results):
    query = "SELECT item, model, score, rating FROM item_scores JOIN ratings USING (dataset, item) WHERE dataset = ?"
    rows = results.run_query(f"{query} AND raters = 'en'", ["english"])
    ranks = rows.pivot(index="item", columns="model", values="score").rank()
    target = rows.groupby("item")["rating"].first().rank()

    def compute_r2(*names):
        design = np.column_stack([np.ones(60), ranks[list(names)]])
        return 1 - np.linalg.lstsq(design, target)[1][0] / 60 / target.var(ddof=0)

    partition = results.get_variance_partition("english").set_index(["models", "component", "members"])["value"]
    total, good, poor = compute_r2("good", "poor"), compute_r2("good"), compute_r2("poor")
    assert partition["good, poor"].tolist() == pytest.approx([total - poor, total - good, good + poor - total, total])
    triple, total = partition["good, poor, twin"], compute_r2("good", "poor", "twin")
    assert len(triple) == 8
    assert [triple.iloc[:7].sum(), triple.iloc[7]] == pytest.approx([total, total])
    assert triple["unique", "poor"] == pytest.approx(total - compute_r2("good", "twin"))
    shared = compute_r2("good", "poor") + compute_r2("twin", "poor") - compute_r2("poor") - total
    assert triple["shared", "good, twin"] == pytest.approx(shared)


def test_corrections_divide_by_the_stored_noise_ceilings(results):
    board = results.get_leaderboard().set_index(["dataset", "model"])
    english, romanian = board.loc["english", "good"], board.loc["romanian", "good"]
    assert english["explained_share"] == pytest.approx((english["value"] / english["noise_ceiling"]) ** 2)
    assert np.isnan(board.loc[("ratings", "good"), "explained_share"])
    assert set(results.get_explained_variance()["dataset"]) == {"english", "romanian"}
    effect = results.get_corrected_language_effects("english").set_index("model").loc["good"]
    expected = english["value"] / english["noise_ceiling"] - romanian["value"] / romanian["noise_ceiling"]
    assert effect["difference"] == pytest.approx(expected)
    assert effect["uncorrected"] == pytest.approx(english["value"] - romanian["value"])
    assert effect["interval_covers"] == "stimuli and raters"


def test_the_summary_states_the_ceiling_the_language_effect_and_the_planned_comparisons(results):
    summary = repr(results)
    for text in (
        "Noise ceiling: 0.", "of the explainable variance", "cover the sampling of stimuli and raters",
        "(en − ro raters)", "corrected for attenuation", "Planned: poor − good = -0.", "Equivalent within ±0.1",
    ):  # fmt: skip
        assert text in summary


def test_a_projection_to_the_pilots_own_size_is_close_to_the_pilot(results):
    projections = results.project_power("english", ["poor", "good"])
    pilot, first = results.compare_models("poor", "good", "english").iloc[0], projections.iloc[0]
    assert (first["n_items"], first["n_raters"]) == (60, 5)
    assert first["difference"] == pytest.approx(pilot["difference"])
    assert first["interval_width"] == pytest.approx(pilot["ci_high"] - pilot["ci_low"], rel=0.05)
    stored = results.run_query("FROM power_projections WHERE dataset = 'english' AND model_a = 'poor'")
    pd.testing.assert_series_equal(stored["power"], projections["power"])
    large = results.project_power("ratings", items=[10**6], difference=0).iloc[0]
    assert large["power"] == pytest.approx(0.05)
    difference = large["interval_width"] / 2 / stats.norm.ppf(0.975) * (stats.norm.ppf(0.975) + stats.norm.ppf(0.8))
    assert results.project_power("ratings", items=[10**6], difference=difference)["power"][0] == pytest.approx(
        0.8, 0.02
    )


def test_the_power_command_prints_a_table_or_the_cause_of_its_refusal(results, project):
    command = f"power --db {results.path}"
    output = project.run_command(f"{command} --dataset english --items 100 --items 400 --raters 20 --difference 0.02")
    assert "good − twin on english" in output
    assert "power for equivalence" in output
    assert "400" in output
    assert "true correlation" in project.run_command(f"{command} --dataset ratings --model good")
    for options, message in [
        ("", "Name the pilot's dataset"),
        ("--dataset ratings --raters 10", "no single raters' ratings"),
        ("--dataset english --items 2", "items.0: Input should be greater"),
        ("--dataset english --model good --model good", "two different models"),
        ("--dataset english --model god", "no model 'god'"),
    ]:
        assert message in project.run_command(f"{command} {options}", 1)


def test_the_public_pages_show_the_analyses_of_an_aggregates_only_dataset(results):
    reader, pages = ResultsReader(open_public_view(results.path)), {page.slug: page for page in PAGES}
    for slug in ("overview", "analyses"):
        blocks = pages[slug].build_view(reader, {"dataset": "english"}).blocks
        text = " ".join(block.text for block in blocks if isinstance(block, Text))
        assert "poor does worse than good" in text
        assert "equivalent within ±0.1" in text
    row_counts = [len(block.rows) for block in blocks if isinstance(block, Table)]
    assert row_counts == [2, 3, 4, 8, 6, 3, 9, 9]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('comparisons = [{ models = ["word2vec", "word2vc"] }]', "names 'word2vc', which is not one of"),
        ('comparisons = [{ models = ["word2vec", "word2vec"] }]', "names a model twice"),
        ('comparisons = [{ models = ["word2vec"] }]', "at least 2"),
        ('comparisons = [{ models = ["word2vec", "pwn-path"], margin = 5 }]', "less than 1"),
        ('comparisons = [{ models = ["word2vec", "pwn-path"] }, { models = ["pwn-path", "word2vec"] }]', "twice"),
        ('partitions = [["a", "b", "c", "d"]]', "at most 3"),
    ],
)
def test_an_invalid_declaration_is_refused(tmp_path, setting, message):
    path = Path(tmp_path, "study.toml")
    path.write_text(f'datasets = ["simlex"]\nmodels = ["word2vec", "pwn-path"]\n{setting}')
    with pytest.raises(InputError, match=message):
        load_study(str(path))
