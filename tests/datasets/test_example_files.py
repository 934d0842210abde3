"""The files in `files/`, run through the command line. Each has a known correlation."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from simatlas import catalogue
from simatlas.cli import main
from simatlas.core.errors import InputError
from simatlas_db.reading import open_database

FILES = Path(__file__).parent / "files"


def load_file(name):
    return catalogue.create_dataset_entry("mine", {"reader": "file", "path": FILES / name}).load_dataset()


@pytest.fixture
def run_compute(tmp_path, capsys, monkeypatch):
    """Return a function that runs `simatlas compute`, and returns its output and its (correlation, item count)."""
    database = tmp_path / "results.duckdb"
    monkeypatch.chdir(FILES)

    def run_command(dataset, options="", model="vectors:plain.vec", expected_status=0):
        arguments = ["compute", "--dataset", dataset, "--model", model, "--db", str(database), *shlex.split(options)]
        monkeypatch.setattr(sys, "argv", ["simatlas", *arguments])
        with pytest.raises(SystemExit) as exit_info:
            main()
        output = "".join(capsys.readouterr())
        assert exit_info.value.code == expected_status, output
        if expected_status:
            return output, None
        with open_database(database) as connection:
            [result] = connection.sql("SELECT round(value::DOUBLE, 3), n FROM leaderboard").fetchall()
        return output, result

    return run_command


@pytest.mark.parametrize(
    ("dataset", "options", "vectors", "expected"),
    [
        ("upper-case-stimuli.csv", "", "upper-case-stimuli.vec", (0.855, 12)),
        ("upper-case-stimuli.csv", "--case keep", "upper-case-stimuli.vec", (0.346, 12)),
        ("turkish-capitals.csv", "--language tr", "turkish-capitals.vec", (0.952, 8)),
        ("norm-column-taken-for-answers.csv", "", "plain.vec", (0.855, 12)),
        ("repeated-trial-becomes-item.csv", "", "plain.vec", (0.840, 12)),
        ("pandas-numbered-header.csv", "", "plain.vec", (0.855, 12)),
    ],
)
def test_file_gives_expected_correlation(run_compute, dataset, options, vectors, expected):
    output, result = run_compute(dataset, options, f"vectors:{vectors}")
    assert result == expected
    assert f"{expected[1]} of {expected[1]}" in output
    assert "--direction" not in output


@pytest.mark.parametrize(
    ("dataset", "suggestion_pattern"),
    [
        ("unrecognised-rater-one-repeat.csv", r"--rater \d+"),
        ("stimulus-and-trial-type-as-words.csv", r'--words \d+ --split ".+?"'),
        ("pair-in-one-cell.csv", r'--split ".+?"'),
    ],
)
def test_option_suggested_by_refusal_gives_expected_correlation(run_compute, dataset, suggestion_pattern):
    output, _ = run_compute(dataset, expected_status=1)
    assert run_compute(dataset, re.search(suggestion_pattern, output)[0])[1] == (0.855, 12)


@pytest.mark.parametrize(
    ("name", "rater_count"),
    [
        ("non-trial-rows.csv", 4),
        ("index-only-last-row.csv", 0),
        ("text-column-named-like-rater.csv", 0),
        ("tab-header-space-rows.txt", 0),
        ("headerless-mean-and-raters.txt", 4),
        ("raters-not-noticed.csv", 4),
    ],
)
def test_file_has_the_items_of_the_plain_file(name, rater_count):
    actual, expected = (load_file(one) for one in (name, "plain.csv"))
    assert actual.items.equals(expected.items)
    assert actual.ratings.equals(expected.ratings)
    assert actual.answers["rater"].nunique() == rater_count


def test_square_matrix_has_six_pairs():
    assert len(load_file("square-matrix.csv").items) == 6


def test_analogies_without_options_are_refused():
    with pytest.raises(InputError, match="Analogies need answer options"):
        load_file("sectioned-analogies.txt")


def test_rejected_work_is_refused_until_it_is_removed(run_compute):
    output, _ = run_compute("mturk.csv", expected_status=1)
    assert run_compute("mturk.csv", re.search(r"--where \S+", output)[0])[1] == (0.863, 12)


@pytest.mark.parametrize("name", ["prefixed-keys.vec", "pos-suffixed-keys.vec"])
def test_spec_suggested_for_unmatched_keys_gives_expected_correlation(run_compute, name):
    output, _ = run_compute("plain.csv", model=f"vectors:{name}", expected_status=1)
    assert re.search(r"look like '\S*river\S*'", output)
    assert run_compute("plain.csv", model=re.search(r'"(vectors:.+?)"', output)[1])[1] == (0.855, 12)


@pytest.mark.parametrize("name", ["vectors-as-table.csv", "bzip2.vec.bz2", "whitespace-token.vec"])
def test_vector_file_gives_expected_correlation(run_compute, name):
    assert run_compute("plain.csv", model=f"vectors:{name}")[1] == (0.855, 12)


def test_spec_suggested_for_several_score_columns_selects_one(run_compute, tmp_path):
    scores = pd.read_csv(FILES / "plain.csv").eval("first = rating * 2\nsecond = -rating").drop(columns="rating")
    scores.assign(word1=scores["word1"].str.upper()).to_csv(tmp_path / "scores.csv", index=False)
    output, _ = run_compute("plain.csv", model=f"scores:{tmp_path / 'scores.csv'}", expected_status=1)
    assert run_compute("plain.csv", model=re.search(r'"(scores:.+?)"', output)[1])[1] == (1, 12)


def test_negative_result_suggests_direction_option(run_compute):
    output, result = run_compute("distance-called-score.tsv")
    assert result == (-0.839, 12)
    assert "--direction distance" in output
    output, result = run_compute("distance-called-score.tsv", "--direction distance")
    assert result == (0.839, 12)
    assert "--direction" not in output


def test_negative_scores_file_suggests_direction_setting(run_compute):
    output, (correlation, _) = run_compute("plain.csv", model="scores:distance-called-score.tsv")
    assert correlation < -0.9
    assert 'If its scores are distances, set its direction = "distance"' in output
