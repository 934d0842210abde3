"""DataFrames as datasets."""

import numpy as np
import pandas as pd
import pytest

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.datasets.frame_dataset import create_frame_entry

PAIRS = [["cat", "dog"], ["null", "void"], ["cup", "mug"], ["sun", "ice"]]
RATINGS = [0.1 + 0.2, 1.125, 100.0, 1e-7 / 3]


def create_frame():
    return pd.DataFrame(PAIRS, columns=["word1", "word2"]).assign(rating=RATINGS)


def load_frame(frame, **options):
    return create_frame_entry("pilot", frame, **options).load_dataset()


VARIANTS = {
    "unchanged": lambda frame: frame,
    "duplicate index": lambda frame: frame.set_axis([7, 7, 0, 0]),
    "text index": lambda frame: frame.set_axis(list("wxyz")),
    "date index": lambda frame: frame.set_axis(pd.date_range("2020", periods=4)),
    "named numeric index": lambda frame: frame.rename(columns={"rating": "y"}).rename_axis("order"),
    "one word in the index": lambda frame: frame.set_index("word1"),
    "both words in the index": lambda frame: frame.set_index(["word1", "word2"]),
    "words in index and columns": lambda frame: frame.set_index(["word1", "word2"], drop=False),
    "unnamed word index": lambda frame: pd.Series(dict(zip(map(tuple, PAIRS), RATINGS, strict=True))).to_frame(),
    "default labels": lambda frame: frame.set_axis(range(3), axis="columns"),
    "two label levels": lambda frame: (
        frame.groupby(["word1", "word2"], sort=False).agg({"rating": ["mean", "count"]}).reset_index()
    ),
    "categorical": lambda frame: frame.astype("category"),
    "object": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "bytes": lambda frame: frame.assign(word1=frame["word1"].str.encode("utf-8")),
    "numpy scalars": lambda frame: frame.assign(rating=pd.Series(map(np.float64, RATINGS), dtype=object)),
    "empty row and column": lambda frame: frame.reindex([0, 1, 9, 2, 3]).assign(extra=np.nan),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_frame_is_read_exactly_and_not_modified(variant):
    frame = VARIANTS[variant](create_frame())
    original = frame.copy(deep=True)
    dataset = load_frame(frame)
    assert dataset.items[["word1", "word2"]].to_numpy().tolist() == PAIRS
    assert dataset.ratings["rating"].tolist() == RATINGS
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize(
    "frame",
    [
        create_frame().drop(columns="rating").assign(P1=[1, 2, 3, 4], P2=[2, None, 4, 5], pos=list("NANN")),
        pd.DataFrame(PAIRS * 2, columns=["cue", "target"]).assign(subject=[1] * 4 + [2] * 4, response=range(8)),
        pd.DataFrame({"A": "up", "B": "down", "C": "hot", "option": ["cold", "warm"], "correct": [True, False]}),
    ],
    ids=["rater columns", "trials", "analogy"],
)
def test_frame_equals_the_same_table_in_a_file(frame, tmp_path):
    frame.to_csv(path := tmp_path / "pilot.csv", index=False)
    expected, dataset = (
        catalogue.create_dataset_entry("pilot", {"reader": "file", "path": path}).load_dataset(),
        load_frame(frame),
    )
    assert dataset.task == expected.task
    for table in ("items", "ratings", "answers", "groupings"):
        pd.testing.assert_frame_equal(getattr(dataset, table), getattr(expected, table))


def test_pivoted_frame_has_one_column_for_each_rater():
    trials = pd.DataFrame(PAIRS * 2, columns=["word1", "word2"]).assign(rater=[1] * 4 + [2] * 4, rating=range(8))
    frame = trials.pivot(index=["word1", "word2"], columns="rater", values="rating")
    for options in ({}, {"raters": frame.columns}):
        dataset = load_frame(frame, **options)
        assert dataset.ratings["rating"].tolist() == frame.mean(axis="columns").tolist()
        assert set(dataset.answers["rater"]) == {"1", "2"}


def test_integer_option_is_a_label_before_it_is_a_position():
    frame = create_frame().assign(other=[4, 3, 2, 1]).set_axis(range(4), axis="columns")
    assert load_frame(frame, words=[0, 1], rating=3).ratings["rating"].tolist() == [4, 3, 2, 1]


def test_entry_is_a_snapshot_whose_origin_survives_an_edit():
    frame = create_frame()
    entry = create_frame_entry("pilot", frame)
    frame.loc[0, "rating"] = 9.0
    edited = create_frame_entry("pilot", frame)
    assert entry.load_dataset().ratings["rating"].tolist() == RATINGS
    assert edited.get_origin() == entry.get_origin()
    assert edited.get_source_hashes() != entry.get_source_hashes()


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (create_frame().assign(rating=[1, None, 2, 3]).set_axis([9, 8, 7, 6]), {}, "row 8: there is no rating in"),
        (create_frame().assign(rating=[1, 2, np.inf, 3]).set_axis([0] * 4), {}, "row at position 2: 'inf' in"),
        (create_frame().replace("null", None), {}, "row 1: the cell in column 'word1' is empty"),
        (create_frame().assign(score=1), {}, "Choose one with `rating` or"),
        (create_frame().rename(columns={"rating": "distance"}), {}, "Use direction='distance' if it is"),
        (create_frame().assign(rating=["1,250", "100", "3", "4"]), {}, "decimal='.' or decimal=','"),
        (pd.DataFrame({"pair": ["a / b", "c / d"], "rating": [1, 2]}), {}, """words=['pair'], split=" / \""""),
        (create_frame(), {"rating": "ratin"}, "`rating`: no column is named 'ratin'. Did you mean rating?"),
        (create_frame(), {"task": "relation"}, "task='relation' does not fit this DataFrame"),
        (create_frame(), {"delimiter": ";"}, "`delimiter` applies only to files"),
        (create_frame(), {"ratings": "rating"}, "unknown setting 'ratings'"),
        (create_frame()[:0], {}, "has no rows of data"),
        (pd.DataFrame(), {}, "has no rows of data"),
        (PAIRS, {}, "expected a pandas DataFrame, got list"),
    ],
)
def test_error_names_rows_and_keyword_arguments(frame, options, expected):
    with pytest.raises(InputError) as error:
        load_frame(frame, **options)
    assert expected in str(error.value)
    assert "dataset 'pilot'" in str(error.value)
    assert "--" not in str(error.value)
