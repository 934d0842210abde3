"""What a run adds, replaces, keeps and rejects in an existing database."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest

from simatlas import catalogue
from simatlas.resources import sources
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.stats.steps import estimates_step
from simatlas_db.reading import get_file_version, open_database


@pytest.fixture
def call_counts(monkeypatch):
    """The numbers of units that were scored, and whose statistics were computed."""
    counts = {"score_items": 0, "tabulate_estimates": 0}
    for owner, name in [(CosineScorer, "score_items"), (estimates_step, "tabulate_estimates")]:

        def count_call(*arguments, name=name, original=getattr(owner, name)):  # noqa: B008
            counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(owner, name, count_call)
    return counts


def test_only_stale_scores_and_statistics_are_recomputed(project, call_counts):
    project.run_compute("good")
    output = project.run_compute("good", "poor")
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")
    assert "good − poor" in output
    assert call_counts == {"score_items": 2, "tabulate_estimates": 2}

    version = get_file_version(project.directory / "results.duckdb")
    assert "good − poor" in project.run_compute("good", "poor")
    assert get_file_version(project.directory / "results.duckdb") == version

    project.ratings.loc[0, "rating"] = 0.5
    project.write_files()
    project.run_compute("good")
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")
    assert call_counts == {"score_items": 2, "tabulate_estimates": 4}


def test_edited_model_is_recomputed_on_all_of_its_datasets(project):
    shutil.copy("ratings.csv", "other.csv")
    project.run_compute("good", "poor", options="--dataset other.csv")
    project.vectors["good"].iloc[:5] *= -1
    project.write_files()
    project.run_compute("good")
    assert (
        project.get_leaderboard()
        == project.get_leaderboard("other")
        == project.compute_expected_leaderboard("good", "poor")
    )
    [(difference,)] = project.run_query(
        "SELECT difference FROM comparisons WHERE dataset = 'other' AND model_a = 'good'"
    )
    assert difference == pytest.approx(project.get_leaderboard()["good"] - project.get_leaderboard()["poor"])


def test_other_models_keep_the_scores_of_unchanged_items_after_an_edit(project):
    project.run_compute("good", "poor")
    new_row = pd.DataFrame([["waa", "waa", 9.0]], columns=project.ratings.columns)
    project.ratings = pd.concat([new_row, project.ratings[5:]], ignore_index=True)
    project.write_files()
    assert "since it was scored by poor" in project.run_compute("good")
    scores, reasons = zip(
        *project.run_query("SELECT score, missing FROM item_scores WHERE model = 'poor' ORDER BY item"), strict=True
    )
    assert reasons == ("the item is new since this model was run", *[None] * 55)
    np.testing.assert_allclose(scores[1:], project.compute_cosines("poor")[1:], atol=1e-6)
    project.run_compute("poor")
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")


def test_name_conflict_is_rejected_and_leaves_the_database_unchanged(project):
    project.run_compute("good")
    version = get_file_version(project.directory / "results.duckdb")
    (project.directory / "b").mkdir()
    shutil.copy("poor.txt", "b/good.txt")
    project.ratings[:30].to_csv("b/ratings.csv", index=False)
    assert "remove --model good" in project.run_compute("vectors:b/good.txt", status=1)
    assert "remove --dataset ratings" in project.run_command(
        "compute --dataset b/ratings.csv --model vectors:good.txt", 1
    )
    assert "--language en" in project.run_compute("good", options="--language ro", status=1)
    assert get_file_version(project.directory / "results.duckdb") == version


def test_one_model_under_two_names_is_a_tie(project):
    shutil.copy("good.txt", "copy.txt")
    project.run_compute("good", "copy", "poor")
    assert project.run_query("SELECT position, tier FROM leaderboard ORDER BY model") == [(1, 1), (1, 1), (3, 2)]
    assert project.run_query("SELECT difference, p FROM comparisons WHERE model_a = 'good' AND model_b = 'copy'") == [
        (0, 1)
    ]


def test_remove_deletes_all_derived_rows(project):
    project.run_compute("good", "poor")
    assert "Did you mean good" in project.run_command("remove --model goood", 1)
    project.run_command("remove --model good")
    assert project.run_query("SELECT model, position FROM leaderboard") == [("poor", 1)]
    assert project.run_query("FROM comparisons") == []
    project.run_command("remove --dataset ratings")
    assert project.run_query("SELECT model FROM models UNION SELECT dataset FROM scores") == []


def test_new_database_has_rater_statistics_even_if_every_model_fails(project):
    answers = {f"rater{index}": project.ratings["rating"] + index for index in range(3)}
    project.ratings[["word1", "word2"]].assign(**answers).to_csv("ratings.csv", index=False)
    (project.directory / "invalid.txt").write_text("")
    project.run_compute("invalid", options=f"--raters {','.join(answers)}", status=1)
    assert project.run_query("SELECT value FROM ceilings WHERE method = 'pairwise'") == [(pytest.approx(1),)]


@pytest.mark.parametrize("file_type", ["text", "empty", "duckdb"])
def test_file_that_is_not_a_results_database_is_not_modified(project, file_type):
    path = project.directory / "mine.duckdb"
    if file_type == "duckdb":
        with duckdb.connect(path) as connection:
            connection.execute("CREATE TABLE meta AS SELECT 'a' AS key, 'b' AS value")
    else:
        path.write_text("notes" * (file_type == "text"))
    content = path.read_bytes()
    assert "not a simatlas database" in project.run_compute("good", options="--db mine.duckdb", status=1)
    assert path.read_bytes() == content


def test_reader_keeps_its_snapshot_while_a_run_replaces_the_file(project):
    project.run_compute("good")
    with open_database(project.directory / "results.duckdb") as reader:
        project.run_compute("poor")
        assert reader.sql("SELECT model FROM models").fetchall() == [("good",)]
        assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")


def test_an_unknown_word_is_null_with_a_reason(project):
    (project.directory / "ratings.csv").write_text("waa,wab,1\nwaa,wac,2\nzzqx,wad,3\nwab,wac,4\n")
    output = project.run_compute("good")
    assert "3 of 4" in output
    assert "unscored: out of vocabulary (1)" in output
    assert "good lacks: zzqx" in output
    assert project.run_query("SELECT item, missing FROM item_scores WHERE score IS NULL") == [(3, "out of vocabulary")]


def test_small_sample_has_a_difference_but_no_significance_test(project):
    project.ratings = project.ratings[:4]
    project.write_files()
    output = project.run_compute("good", "poor")
    assert "on 4 shared items, too few to test" in output
    assert "nan" not in output


def test_study_without_models_is_rejected(project):
    (project.directory / "study.toml").write_text('datasets = ["ratings.csv"]')
    assert "study.toml has no models" in project.run_command("compute --study study.toml", 1)


def test_analogy_tie_scores_one_half_and_an_unscored_option_excludes_the_item(project):
    (project.directory / "v.txt").write_text("a 1 0\nb 0 1\nsame 0 1\nfar -1 0\n")
    rows = ["a,b,a,b,far,b", "a,b,a,b,same,b", "a,b,a,far,b,far", "a,b,a,b,far,b", "a,b,a,b,zzqx,b"]
    (project.directory / "ratings.csv").write_text("\n".join(["A,B,C,option1,option2,correct", *rows]))
    project.run_compute("v", options="--task analogy")
    assert project.run_query("SELECT value, n FROM results") == [(2.5 / 4, 4)]


def test_exclusions_define_the_headline_and_persist_in_runs_without_the_study(project):
    answers = {f"rater{index}": project.ratings["rating"] + noise for index, noise in enumerate([0, 0.25])}
    answers["careless"] = np.random.default_rng(1).integers(10, size=60)
    project.ratings[["word1", "word2"]].assign(**answers).to_csv("ratings.csv", index=False)
    (project.directory / "study.toml").write_text("""
        title = "A study"
        models = ["vectors:good.txt"]
        [[datasets]]
        path = "ratings.csv"
        raters = ["rater0", "rater1", "careless"]
        aggregates_only = true
        exclude = { items = [1, 2], raters = ["careless"], reason = "failed the attention check" }
    """)
    project.run_command("compute --study study.toml")
    project.run_compute("poor", options="--raters rater0,rater1,careless")
    (project.directory / "other.toml").write_text("seed = 7")
    project.run_compute("poor", options="--raters rater0,rater1,careless --study other.toml")
    assert project.run_query("SELECT analysis ->> 'seed' FROM datasets") == [("7",)]
    project.ratings = project.ratings[2:].reset_index(drop=True)
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")
    assert project.run_query("SELECT DISTINCT raters, item_set, n FROM leaderboard") == [("en-cleaned", "cleaned", 58)]
    assert project.run_query("SELECT count(DISTINCT (raters, item_set)) FROM results") == [(4,)]
    assert project.run_query("SELECT n_items, n_raters FROM exclusions") == [(2, 1)]
    assert project.run_query("SELECT aggregates_only FROM datasets") == [(True,)]
    assert project.run_query("SELECT value FROM ceilings WHERE raters = 'en-cleaned' AND method = 'pairwise'") == [(1,)]


def test_language_must_be_a_code(project):
    assert "such as en or ro" in project.run_compute("good", options="--language romanian", status=1)


@pytest.mark.data
def test_published_scores_apply_only_to_matching_items(project):
    rows = (
        catalogue.create_dataset_entry("simlex")
        .load_dataset()
        .items[["word1", "word2"]]
        .assign(rating=np.arange(999) % 10)
    )
    pd.concat([rows[:499], rows[:498:-1]]).to_csv("simlex.csv", index=False)
    project.run_command("compute --dataset simlex.csv --model pwn-path-published")
    assert project.run_query("SELECT max(item) FROM item_scores WHERE score IS NOT NULL") == [(499,)]


@pytest.fixture
def offline(project, monkeypatch):
    """Remove the data directory and the URL of every source."""
    monkeypatch.setenv("SIMATLAS_DATA", str(project.directory / "no-data"))
    for name, source in sources.get_known_sources().items():
        monkeypatch.setitem(sources.get_known_sources(), name, sources.Source(name, None, source.sha256))


@pytest.mark.usefixtures("offline")
def test_unavailable_source_is_reported_and_skipped(project):
    command = "compute --dataset simlex --dataset relsim --model control-length --model pwn-path"
    output = project.run_command(command)
    assert "relsim_mean_ratings.csv" in output
    assert "SIMATLAS_DATA" in output
    assert project.run_query("SELECT dataset, model, n FROM leaderboard") == [("simlex", "control-length", 999)]
    assert project.run_query("SELECT DISTINCT name FROM problems ORDER BY 1") == [
        ("pwn-path",),
        ("relsim",),
        ("simlex",),
    ]
    project.run_command(f"{command} --strict", 1)
    assert "Nothing could be computed" in project.run_command("compute --dataset relsim --model control-length", 1)
