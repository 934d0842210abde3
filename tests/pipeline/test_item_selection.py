"""Unrated items, and the choice of those on which two models disagree."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import simatlas
from simatlas.core.errors import InputError
from simatlas.pipeline.item_selection import _select_layer
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_db.public import open_public_view

MODELS = ["vectors:good.txt", "vectors:poor.txt"]


def compute_all_cosines(project):
    project.ratings = pd.DataFrame(combinations(project.words, 2), columns=["word1", "word2"])
    return project.ratings.assign(**{name: project.compute_cosines(name) for name in project.vectors})


def test_selection_alternates_between_the_extremes_and_caps_reuse(project):
    (project.directory / "words.txt").write_text("\n".join([*project.words, "unknown", "waa"]))
    command = "select --dataset words.txt --model vectors:good.txt --model vectors:poor.txt --count 20"
    assert "Wrote 20 items" in project.run_command(command)
    items, pairs = pd.read_csv("selected.csv"), compute_all_cosines(project).set_index(["word1", "word2"])
    chosen = pd.MultiIndex.from_frame(items[["word1", "word2"]])
    differences = pairs["good"].rank() - pairs["poor"].rank()
    assert differences[chosen[:2]].tolist() == [differences.max(), differences.min()]
    assert items["higher_in"].tolist() == ["good", "poor"] * 10
    assert items["poor_score"].tolist() == pytest.approx(pairs["poor"][chosen].tolist(), abs=1e-5)
    assert items[["word1", "word2"]].stack().value_counts().max() == 2
    assert "exists" in project.run_command(command, status=1)

    pairs.index.to_frame().to_csv("pairs.csv", index=False)
    pd.testing.assert_frame_equal(simatlas.select_items(MODELS, "pairs.csv", 20), items, check_dtype=False, atol=1e-5)
    with pytest.raises(InputError, match=r"Only 1\d of 20 items"):
        simatlas.select_items(MODELS, "words.txt", 20, max_reuse=1)


def test_a_layer_is_required_only_by_a_model_with_layers():
    values = np.arange(6).reshape(2, 3)
    assert _select_layer(values, 1, "model", 2).tolist() == [2, 5]
    for dimension_count, layer, message in [(1, None, "layers 0 to 2"), (1, 3, "layers 0 to 2"), (2, 0, "no layers")]:
        with pytest.raises(InputError, match=message):
            _select_layer(values, dimension_count, "model", layer)


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("Word\ncat\nice cream\ndog\n", ["cat-ice cream", "cat-dog", "ice cream-dog"]),
        ("cat\r\ndog\r\n\r\ncat\r\n", ["cat-dog"]),
        ("word,frequency\ncat,3\ndog,4\n", ["cat-dog"]),
        ("word1,word2\ncat,dog\nsun,moon\n", ["cat-dog", "sun-moon"]),
        ("cat dog\nsun moon\n", ["cat-dog", "sun-moon"]),
    ],
)
def test_unrated_files_are_read(tmp_path, text, pairs):
    (path := tmp_path / "list.txt").write_text(text)
    items = simatlas.load_dataset(path, unrated=True).get_items()
    assert (items["word1"] + "-" + items["word2"]).tolist() == pairs


def test_unrated_items_are_stored_with_scores_and_no_statistics(project):
    (project.directory / "words.txt").write_text("\n".join(project.words))
    project.run_compute("good", "poor")
    command = "compute --dataset words.txt --unrated --model vectors:good.txt --model vectors:poor.txt"
    assert "no effect" in project.run_command(f"{command} --scale 1,7", status=1)
    cosines = compute_all_cosines(project)["good"]
    expected_row = f"good 435 of 435 {np.min(cosines):.3f} {np.median(cosines):.3f} {np.max(cosines):.3f}"
    assert expected_row in " ".join(project.run_command(command).split())
    scores = project.run_query("SELECT score FROM item_scores WHERE dataset = 'words' AND model = 'good' ORDER BY item")
    assert np.ravel(scores) == pytest.approx(compute_all_cosines(project)["good"], abs=1e-5)
    assert project.run_query("SELECT DISTINCT dataset FROM leaderboard") == [("ratings",)]
    reader = ResultsReader(open_public_view(project.directory / "results.duckdb"))
    assert [view for page in PAGES for view in page.iterate_views(reader, depth=1)]
