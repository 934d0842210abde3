"""Similarity matrices in files, workbooks and DataFrames."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simatlas

WORDS = ["river", "stream", "chair", "bench"]
SQUARE = pd.DataFrame([[7, 6.3, 1.2, 1.6], [6.3, 7, 1.1, 1.4], [1.2, 1.1, 7, 5.4], [1.6, 1.4, 5.4, 7]], WORDS, WORDS)
EXPECTED = {pair: SQUARE.loc[pair] for pair in combinations(WORDS, 2)}
LOWER = np.tril(np.ones((4, 4), bool))
HEADER = ",river,stream,chair,bench\n"


def read_ratings(source, **options):
    items = simatlas.load_dataset(source, **options).get_items()
    assert not items.duplicated(["word1", "word2"]).any()
    return items.set_index(["word1", "word2"])["rating"].to_dict()


@pytest.fixture
def write_text(tmp_path):
    def write_file(text):
        (tmp_path / "matrix.csv").write_text(text)
        return tmp_path / "matrix.csv"

    return write_file


@pytest.fixture
def write_workbook(tmp_path):
    def write_file(**sheets):
        with pd.ExcelWriter(tmp_path / "matrix.xlsx") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name)
        return tmp_path / "matrix.xlsx"

    return write_file


DETECTED = {
    "square": SQUARE.to_csv(),
    "named corner": SQUARE.rename_axis("word").to_csv(),
    "no corner": SQUARE.to_csv(index_label=False, sep=" "),
    "decimal comma": SQUARE.to_csv(sep=";", decimal=","),
    "title and note": f"Pilot ratings\n\n{SQUARE.to_csv()}\nCollected in May\n",
    "other row order": SQUARE.iloc[[2, 0, 3, 1]].to_csv(),
    "no corner, other row order": SQUARE.iloc[[2, 0, 3, 1]].to_csv(index_label=False),
    "capitalised rows": SQUARE.rename(index=str.title).to_csv(),
    "text on the diagonal": SQUARE.to_csv().replace("7.0", "x"),
    "lower": SQUARE.where(LOWER).to_csv(),
    "upper": SQUARE.where(LOWER.T).to_csv(na_rep="NA"),
    "zero-filled": SQUARE.where(LOWER, 0).to_csv(),
    "lower without diagonal": SQUARE.mask(LOWER.T).to_csv(),
    "upper without diagonal": SQUARE.mask(LOWER).to_csv(),
    "trimmed lower": SQUARE.mask(LOWER.T).iloc[1:, :-1].to_csv(),
    "trimmed upper": SQUARE.mask(LOWER).iloc[:-1, 1:].to_csv(),
}


@pytest.mark.parametrize("form", DETECTED)
def test_matrix_is_read_without_options(write_text, form):
    assert read_ratings(write_text(DETECTED[form])) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [SQUARE.to_csv(index=False), SQUARE.to_csv(header=False), "river\nstream,6.3\nchair,1.2,1.1\nbench,1.6,1.4,5.4\n"],
)
def test_matrix_with_one_labelled_axis_is_read_with_layout(write_text, text):
    assert read_ratings(write_text(text), layout="matrix") == EXPECTED


def test_rectangle_of_two_word_lists_gives_every_cell(write_text):
    ratings = read_ratings(write_text(SQUARE.iloc[:2, 2:].to_csv()), layout="matrix")
    expected = {frozenset(pair): rating for pair, rating in SQUARE.iloc[:2, 2:].stack().items()}
    assert {frozenset(pair): rating for pair, rating in ratings.items()} == expected


@given(st.integers(3, 7), st.integers(0, 1000))
def test_asymmetric_frame_keeps_every_cell_outside_the_diagonal(word_count, seed):
    words = [f"word{letter}" for letter in "abcdefg"[:word_count]]
    frame = pd.DataFrame(np.random.default_rng(seed).random((word_count, word_count)), words, words)
    expected = {pair: value for pair, value in frame.stack().items() if pair[0] != pair[1]}
    assert read_ratings(frame, direction="similarity") == expected


def test_rounding_error_is_not_asymmetry():
    assert read_ratings(SQUARE + LOWER * 1e-7) == pytest.approx(EXPECTED, abs=1e-6)


def test_distances_require_a_direction(write_text):
    path = write_text((7 - SQUARE).to_csv())
    with pytest.raises(simatlas.InputError, match=r"diagonal has the lowest values.*direction='distance'"):
        simatlas.load_dataset(path)
    assert read_ratings(path, direction="distance") == pytest.approx({pair: EXPECTED[pair] - 7 for pair in EXPECTED})


@pytest.mark.parametrize(
    ("text", "options", "expected_message"),
    [
        (SQUARE.to_csv().replace("1.4,5.4", "1.4,5..4"), {}, r"line 5, under 'chair': '5\.\.4' is not a number"),
        (SQUARE.rename(index={"chair": "chiar"}).to_csv(), {}, "'chiar' labels a row but no column"),
        (SQUARE.to_csv() + "mean,4,4,4,4\n", {}, "'mean' labels a row but no column"),
        (SQUARE.to_csv() + "bench,4,4,4,4\n", {}, "line 6: two rows are labelled 'bench'"),
        (SQUARE.to_csv().replace("7.0\n", "7.0,3\n"), {}, "line 5: 5 ratings"),
        (HEADER + "river,6.3,1.2,1.6\nstream,1.1,1.4\nchair,5.4\n", {}, "not under their columns"),
        (SQUARE.to_csv(index=False, header=False), {"layout": "matrix"}, "requires the words"),
        (SQUARE.to_csv(), {"layout": "matrix", "rating": "river"}, "`rating` does not apply to a matrix"),
    ],
)
def test_invalid_matrix_is_refused(write_text, text, options, expected_message):
    with pytest.raises(simatlas.InputError, match=expected_message):
        simatlas.load_dataset(write_text(text), **options)


def create_rater_matrices():
    """Three raters whose mean is `SQUARE`, each with another word order or half."""
    offsets = pd.DataFrame(np.add.outer(range(4), range(4)) / 10, WORDS, WORDS)
    return {
        "ana": (SQUARE + offsets).where(LOWER),
        "ben": (SQUARE + offsets).iloc[::-1, ::-1],
        "cy": SQUARE - 2 * offsets,
    }


def test_sheets_are_raters_except_for_their_mean(write_workbook):
    path = write_workbook(**create_rater_matrices(), summary=SQUARE)
    assert read_ratings(path) == pytest.approx(EXPECTED)
    assert "by 3 raters" in repr(simatlas.load_dataset(path))
    assert read_ratings(path, sheet="summary") == EXPECTED


def test_files_are_raters(tmp_path):
    for name, frame in create_rater_matrices().items():
        frame.to_csv(tmp_path / f"{name}.csv")
    assert read_ratings(tmp_path) == pytest.approx(EXPECTED)
    assert "by 3 raters" in repr(simatlas.load_dataset(tmp_path))
    by_file = simatlas.load_dataset(tmp_path, within="file").entry.load_dataset()
    assert (len(by_file.items), len(by_file.answers), by_file.within_grouping) == (18, 0, "file")
    SQUARE.to_csv(tmp_path / "summary.csv")
    with pytest.raises(simatlas.InputError, match=r"summary\.csv is the mean"):
        simatlas.load_dataset(tmp_path)


def test_missing_code_is_not_an_asymmetry(write_text):
    assert read_ratings(write_text(SQUARE.where(LOWER, -1).to_csv()), missing="-1") == EXPECTED


def test_symmetric_rater_counts_in_both_halves_beside_an_asymmetric_one(write_workbook):
    ratings = read_ratings(write_workbook(ana=SQUARE.where(LOWER), ben=SQUARE + LOWER))
    assert ratings == pytest.approx(EXPECTED | {pair[::-1]: EXPECTED[pair] + 0.5 for pair in EXPECTED})


def test_another_table_in_the_workbook_is_skipped_only_with_layout(write_workbook):
    path = write_workbook(ana=SQUARE, people=pd.DataFrame({"age": [30, 41], "hand": ["left", "right"]}))
    with pytest.raises(simatlas.InputError, match="'people' another table"):
        simatlas.load_dataset(path)
    assert read_ratings(path, layout="matrix") == EXPECTED


def test_sheets_without_shared_pairs_are_categories_only_with_within(write_workbook):
    path = write_workbook(first=SQUARE, second=SQUARE.add_suffix("s").add_suffix("s", axis="index"))
    with pytest.raises(simatlas.InputError, match="within='sheet'"):
        simatlas.load_dataset(path)
    dataset = simatlas.load_dataset(path, within="sheet").entry.load_dataset()
    assert dataset.within_grouping == "sheet"
    assert dataset.groupings["subset"].value_counts().to_dict() == {"first": 6, "second": 6}


def test_pair_in_two_categories_is_two_items():
    rows = [
        ("cat", "dog", kind, rater, rating + shift)
        for kind, rating in [(1, 2), (2, 6)]
        for shift, rater in enumerate("ab")
    ]
    frame = pd.DataFrame(rows, columns=["word1", "word2", "kind", "rater", "rating"])
    assert simatlas.load_dataset(frame, within="kind").get_items()["rating"].tolist() == [2.5, 6.5]


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "item_count", "category_count"),
    [("things-48", 1128, 0), ("leuven", 5723, 15), ("leuven-en", 5720, 15), ("spa-verb", 29_721, 17)],
)
def test_catalogue_matrix_has_its_published_size(name, item_count, category_count):
    dataset = simatlas.load_dataset(name).entry.load_dataset()
    assert (len(dataset.ratings), dataset.groupings["subset"].nunique()) == (item_count, category_count)
    assert dataset.answers["rating"].between(1, 20).all()


def test_empty_columns_before_a_matrix_are_ignored(read_dataset):
    rows = [["", "cat", "dog", "sun"], ["cat", 7, 5, 1], ["dog", 5, 7, 2], ["sun", 1, 2, 7]]
    text = "".join(f",,{','.join(map(str, row))}\n" for row in rows)
    for content in ({"Sheet": [[None, *row] for row in rows]}, text):
        assert read_dataset(content).ratings["rating"].tolist() == [5, 1, 2]
