"""Privacy settings, exclusions and datasets are never replaced implicitly, and a run without scores fails."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from simatlas.core.errors import UnavailableError
from simatlas.datasets.files.reader import FileDataset
from simatlas.pipeline.item_keys import compute_item_keys
from simatlas_db.public import open_public_view

pytestmark = pytest.mark.usefixtures("skip_statistics")

EXCLUSION = 'exclude = { items = [3, 17], reason = "ambiguous" }'


def run_study(project, settings="", status=0):
    Path("study.toml").write_text(
        f'resamples = 100\nmodels = ["vectors:good.txt"]\n[[datasets]]\npath = "ratings.csv"\n{settings}'
    )
    return project.run_command("compute --study study.toml", status)


def get_excluded_pairs(project):
    return project.run_query("SELECT word1, word2 FROM items ANTI JOIN item_sets USING (dataset, item) ORDER BY ALL")


def get_pairs(project, *items):
    return sorted(tuple(project.ratings.loc[item - 1, ["word1", "word2"]]) for item in items)


def insert_first_row(project):
    project.ratings = pd.concat([project.ratings[:1].assign(word1="waa", word2="waa"), project.ratings])
    project.ratings = project.ratings.reset_index(drop=True)
    project.write_files()


def test_only_explicit_settings_replace_stored_ones(project):
    run_study(project, f'aggregates_only = true\nlicence = "CC BY 4.0"\n{EXCLUSION}')
    run_study(project)
    query = "SELECT aggregates_only, n_items, licence FROM datasets"
    assert project.run_query(query) == [(True, 58, "CC BY 4.0")]
    assert open_public_view(Path("results.duckdb")).sql("FROM item_scores").fetchall() == []
    run_study(project, "exclude = false")
    assert project.run_query(query) == [(True, 60, "CC BY 4.0")]
    run_study(project, "aggregates_only = false")
    assert project.run_query(query) == [(False, 60, "CC BY 4.0")]


def test_aggregates_only_applies_while_the_source_is_unavailable(project, monkeypatch):
    def raise_unavailable(entry):
        raise UnavailableError("No connection.")

    run_study(project)
    monkeypatch.setattr(FileDataset, "load_dataset", raise_unavailable)
    run_study(project, "aggregates_only = true", status=1)
    assert project.run_query("SELECT aggregates_only, analysis ->> 'aggregates_only' FROM datasets") == [(True, "true")]


def test_aggregates_only_extends_to_another_name_for_the_file(project):
    run_study(project, "aggregates_only = true")
    project.run_compute("good", options="--name copy")
    assert project.run_query("SELECT dataset FROM datasets WHERE aggregates_only ORDER BY ALL") == [
        ("copy",),
        ("ratings",),
    ]


@pytest.mark.parametrize("settings", ["", EXCLUSION], ids=["stored", "repeated in the study"])
def test_exclusion_follows_its_words(project, settings):
    run_study(project, EXCLUSION)
    expected_pairs = get_pairs(project, 3, 17)
    insert_first_row(project)
    assert "[3, 17] is now [4, 18]" in run_study(project, settings)
    assert get_excluded_pairs(project) == expected_pairs

    complete_ratings = project.ratings
    project.ratings = complete_ratings.drop(index=[3, 17])
    project.write_files()
    run_study(project, settings)
    assert project.run_query("SELECT n_items FROM datasets") == [(59,)]
    project.ratings = complete_ratings[::-1]
    project.write_files()
    run_study(project, settings)
    assert get_excluded_pairs(project) == expected_pairs


def test_edited_exclusion_with_stale_numbers_is_rejected(project):
    run_study(project, EXCLUSION)
    insert_first_row(project)
    assert "are now [4, 18]" in run_study(project, EXCLUSION.replace("3, 17", "3, 17, 30"), status=1)
    run_study(project, EXCLUSION.replace("3, 17", "4, 18, 30"))
    assert get_excluded_pairs(project) == get_pairs(project, 4, 18, 30)


def test_corrected_spelling_stays_excluded(project):
    run_study(project, EXCLUSION)
    project.ratings.loc[2, "word1"] = "corrected"
    project.write_files()
    run_study(project)
    assert get_excluded_pairs(project) == get_pairs(project, 3, 17)


def test_item_keys_ignore_case_and_option_order_and_distinguish_repeats():
    stem = {"word1": "a", "word2": "b", "word3": "c"}
    keys = compute_item_keys(pd.DataFrame({"item": [1, 1, 2, 2], **stem, "word4": ["x", "y", "x", "y"]}))
    assert keys[1] != keys[2]
    assert compute_item_keys(pd.DataFrame({"item": [7, 7], **stem, "word4": ["Y", "X"]})) == {7: keys[1]}


def test_second_sheet_is_rejected_without_a_name(project):
    with pd.ExcelWriter("book.xlsx") as workbook:
        project.ratings[:40].to_excel(workbook, sheet_name="Exp1", index=False)
        project.ratings[40:].to_excel(workbook, sheet_name="Exp2", index=False)
    command = "compute --dataset book.xlsx --model vectors:good.txt --sheet"
    project.run_command(f"{command} Exp1")
    assert "another --sheet" in project.run_command(f"{command} Exp2", 1)
    project.run_command(f"{command} Exp2 --name exp2")
    assert project.run_query("SELECT dataset, n_items FROM datasets ORDER BY ALL") == [("book", 40), ("exp2", 20)]


def test_second_rating_column_is_rejected_but_an_edited_one_is_not(project):
    project.ratings["relatedness"] = project.ratings["rating"].to_numpy()[::-1]
    project.write_files()
    project.run_compute("good", options="--rating rating")
    assert "--name" in project.run_compute("good", options="--rating relatedness", status=1)
    project.ratings["rating"] = 10 - project.ratings["rating"]
    project.write_files()
    project.run_compute("good", options="--rating rating")
    stored_ratings = [rating for (rating,) in project.run_query("SELECT rating FROM ratings ORDER BY item")]
    assert stored_ratings == pytest.approx(project.ratings["rating"].tolist())


@pytest.mark.parametrize("datasets", ["", "--dataset simlex", "--dataset ratings.csv --dataset other.csv"])
def test_name_requires_exactly_one_file(project, datasets):
    assert "exactly one --dataset" in project.run_command(f"compute {datasets} --name mine", 1)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("exiting/model.py", "import sys\nsys.exit(0)"),
        ("exiting/model.py", "import sys\nclass Model:\n    def word_vectors(self, *_):\n        sys.exit(0)"),
        ("exiting/__init__.py", "import sys\nsys.exit(0)"),
    ],
    ids=["module import", "method", "package import"],
)
def test_sys_exit_in_a_plugin_fails_only_that_model(project, path, source):
    Path("exiting").mkdir()
    Path("exiting/model.py").touch()
    Path(path).write_text(source)
    try:
        assert "sys.exit(0)" in project.run_compute("python:exiting.model:Model", "good", status=1)
    finally:
        for module in ("exiting.model", "exiting"):
            sys.modules.pop(module, None)
    assert project.run_query("SELECT model, count(score) FROM scores GROUP BY ALL") == [("good", 60)]


def test_run_without_any_score_exits_with_1(project):
    Path("foreign.txt").write_text("uno 1 0\ndos 0 1\n")
    for _ in ("computed", "up to date"):
        assert "No model scored any item" in project.run_compute("foreign", status=1)
