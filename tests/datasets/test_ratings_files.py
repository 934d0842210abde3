import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.datasets.files import rows

EXPECTED_ROWS = [("cat", "dog", 7.5), ("sun", "moon", 4.25), ("pen", "cloud", 1.0)]
BODY = "cat,dog,7.5\nsun,moon,4.25\npen,cloud,1\n"
HEADER = "word1,word2,rating\n"


def get_rated_rows(dataset):
    table = dataset.items.merge(dataset.ratings, on="item").filter(regex="word|rating")
    return list(table.itertuples(index=False, name=None))


def get_subsets(dataset, grouping):
    return dataset.groupings.query("grouping == @grouping").set_index("item")["subset"].to_dict()


FILE_VARIANTS = {
    "clean": HEADER + BODY,
    "no header": BODY,
    "semicolons and decimal commas": "cat;dog;7,5\nsun;moon;4,25\npen;cloud;1\n",
    "quoted decimal commas": HEADER + 'cat,dog,"7,5"\nsun,moon,"4,25"\npen,cloud,1\n',
    "tabs": (HEADER + BODY).replace(",", "\t"),
    "spaces": (HEADER + BODY).replace(",", "   "),
    "spaces and decimal commas": BODY.replace(",", " ").replace(".", ","),
    "padded": (HEADER + BODY).replace(",", " , ").replace("cat", "\u00a0cat\u200b"),
    "title": "Pilot study, second wave\n\n" + HEADER + BODY,
    "title with commas": "Ratings, pilot, 2026\n" + HEADER + BODY,
    "title and no header": "Pilot study\n" + BODY,
    "comments": "# collected in May, by post, twice\n# Word 1,Word 2,Human (mean)\n" + BODY,
    "note below": HEADER + BODY + "\nCollected in May\n",
    "empty rows": "\n" + HEADER + BODY.replace("\n", "\n,,\n \n"),
    "BOM and CRLF": "\ufeff" + (HEADER + BODY).replace("\n", "\r\n"),
    "CR": BODY.replace("\n", "\r"),
    "sep line": "sep=;\n" + (HEADER + BODY).replace(",", ";"),
    "header repeated": HEADER + BODY.replace("\n", "\n" + HEADER, 1),
    "pandas index": ",w1,w2,sim\n0,cat,dog,7.5\n1,sun,moon,4.25\n2,pen,cloud,1\n",
    "R row names": '"w1" "w2" "sim"\n"1" "cat" "dog" 7.5\n"2" "sun" "moon" 4.25\n"3" "pen" "cloud" 1\n',
    "numbered, no header": "1,cat,dog,7.5\n2,sun,moon,4.25\n3,pen,cloud,1\n",
    "columns reversed": "rating,word2,word1\n7.5,dog,cat\n4.25,moon,sun\n1,cloud,pen\n",
    "other columns": "id,cue,target,Mean rating,SD,freq\n7,cat,dog,7.5,1,9\n8,sun,moon,4.25,2,8\n9,pen,cloud,1,1,7\n",
    "scale in the header": "word1,word2,similarity (0-10),letters\n" + BODY.replace("\n", ",6\n"),
    "Romanian header": "cuvânt 1,cuvânt 2,notă\n" + BODY,
    "workbook": {"Notes": [["Pilot study"]], "Data": [["Title"], [], [None, "Word A", "Word B", "Score"]]},
}
FILE_VARIANTS["workbook"]["Data"] += [[None, *row] for row in EXPECTED_ROWS]


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variant_gives_the_same_dataset(read_dataset, variant):
    dataset = read_dataset(FILE_VARIANTS[variant])
    assert get_rated_rows(dataset) == EXPECTED_ROWS
    assert dataset.items["item"].tolist() == [1, 2, 3]
    assert (dataset.task.name, dataset.raters) == ("word", "en")


INVALID_FILES = [
    (HEADER + "cat,dog,7.5\nsun,moon,high\npen,cloud,1\n", "line 3: 'high' in 'rating'.*not a number"),
    (HEADER + "cat,dog,inf\n", "line 2.*not a number"),
    (HEADER + "cat,dog,1e999\n", "line 2.*not a number"),
    (HEADER + "cat,dog,7.5\nsun,moon,\n", "line 3: there is no rating"),
    ("cat,dog,NA\nsun,moon,4\npen,cloud,1\n", "line 1: there is no rating"),
    ("cat,dog,high\nsun,moon,4\npen,cloud,1\n", "line 1.*--header"),
    ("cat,dog\nsun,moon,4\npen,cloud,1\n", "line 1: there is no rating"),
    ("cat,dog,7\nsun,moon,x\na,b,c\npen,cloud,1\nox,cow,2\n", "line 2.*not a number"),
    (HEADER + "cat,,7.5\n", "line 2.*'word2'.*empty"),
    (HEADER + BODY + "Total,,12.75\n", "line 5.*empty"),
    (HEADER + "walk\n" + BODY, "line 2.*empty"),
    (HEADER + BODY + "walk", "line 5.*empty"),
    ("word1,word2,similarity,relatedness\ncat,dog,1,2\n", "'similarity'.*'relatedness'.*--rating"),
    ("word1,word2,Ana,Ion\ncat,dog,1,2\n", "'Ana'.*'Ion'.*--raters"),
    ("cat,dog,7,5\nsun,moon,4,25\n", "column 3, column 4 could each be the rating"),
    (HEADER + "cat,dog,7,5\n", "line 2: 4 cells, but the header names 3"),
    ("w1,w2,mean,r1,r2\ncat,dog,1,1,1\nsun,moon,9,2,2\npen,ink,3,3,3\n", "not the mean of.*--raters"),
    ("word1,word2,mot1,mot2,rating\ncat,dog,chat,chien,7\n", "--words"),
    ("cat,dog,pet,7\nsun,moon,sky,3\n", "--words"),
    ("cat;dog;1.250\nsun;moon;980\n", "line 1.*'1.250'.*--decimal"),
    (HEADER + 'cat,"dog,7.5\nsun,moon,4\npen,cloud,1\n', "line 2: a quotation mark"),
    (HEADER + '"c\nat",dog,7.5\n', "line 2.*line break"),
    ((HEADER + "cat,dog,1\ncafé,tea,6\n").encode("cp1252"), "line 3.*not UTF-8.*--encoding"),
    ((HEADER + BODY).encode("utf-16-le"), "NUL.*--encoding"),
    ("word1,word2,rating,frequency\ncat,dog,,3\n", "line 2: there is no rating in 'rating'"),
    ("word1,word2,dissimilarity\n" + BODY, "higher for less similar.*--direction distance"),
    ("word1,word2,rank\n" + BODY, "higher for less similar"),
    ("word1,word2,closeness,frequency\ncat,dog,high,3\nsun,moon,low,2\n", "no column holds ratings"),
    ("w1,w2,P1,P2,Ana\ncat,dog,7,6,2\nsun,moon,3,4,5\npen,ink,1,2,7\n", "'Ana'.*one more rater.*--raters"),
    ("w1,w2,P1,P2\n" + "cat,dog,7,1\n" * 5 + "pen,ink,2,-99\n", "line 7: '-99' in 'P2'.*code for no answer.*1 to 7"),
    ("rater,w1,w2,sim\n" + "A,cat,dog,7\nB,cat,dog,1\n" * 5 + "C,cat,dog,99\n", "line 12: '99'.*code for no answer"),
    ("", "is empty"),
    (HEADER, "no rows of data"),
    ("word1,word2\ncat,dog\nsun,moon\n", "no column holds ratings"),
    ("who,w1,w2,rating\nAna,cat,dog,7\nAna,sun,moon,3\nIon,cat,dog,6\nIon,sun,moon,2\n", "--rater 1"),
    ({"May": EXPECTED_ROWS, "June": EXPECTED_ROWS}, "'May', 'June'.*--sheet"),
    (HEADER + "x" * 201 + ",dog,1\n", "line 2.*limit of 200 characters"),
    (HEADER + "x" * 100_001, "line 2.*limit of 100,000 characters"),
    ("\n" * (rows.MAX_ROWS + 1), "2,000,000 lines"),
]


@pytest.mark.parametrize(("content", "message"), INVALID_FILES, ids=[message for _, message in INVALID_FILES])
def test_invalid_or_ambiguous_file_is_refused_with_location_and_hint(read_dataset, content, message):
    with pytest.raises(InputError, match=rf"ratings\.(csv|xlsx).*{message}"):
        read_dataset(content)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("noun,other,closeness\n" + BODY, {"header": True}),
        ("x,y,a,b\ncat,dog,7.5,0\nsun,moon,4.25,0\npen,cloud,1,0\n", {"words": "x,y", "rating": "A"}),
        ("dog,pet,cat,7.5\nmoon,sky,sun,4.25\ncloud,odd,pen,1\n", {"words": [3, 1]}),
        ("cat,dog,7,8\nsun,moon,4,4.5\npen,cloud,1,\n", {"raters": ["3-4"]}),
        (BODY.encode("utf-16"), {"encoding": "utf-16"}),
        (BODY.replace(",", "/"), {"delimiter": "/"}),
        ({"May": [("ox", "cow", 9)], "June": EXPECTED_ROWS}, {"sheet": "June"}),
        ({"June": EXPECTED_ROWS}, {"decimal": ","}),
    ],
)
def test_reading_option_resolves_ambiguity(read_dataset, content, options):
    assert get_rated_rows(read_dataset(content, **options)) == EXPECTED_ROWS


def test_decimal_option_distinguishes_thousands_from_decimals(read_dataset):
    content = "cat;dog;1.250\nsun;moon;980\n"
    assert [read_dataset(content, decimal=mark).ratings["rating"][0] for mark in ".,"] == [1.25, 1250]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rating": "ratng"}, "Did you mean rating"),
        ({"rating": "9"}, "numbered 1 to 3"),
        ({"words": ["1", "1"]}, "named twice"),
        ({"task": "relation"}, "2 words"),
        ({"task": "analogy"}, "needs A, B, C"),
        ({"encoding": "klingon"}, "--encoding klingon"),
    ],
)
def test_option_incompatible_with_the_file_is_refused(read_dataset, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(HEADER + BODY, **options)


def test_oversized_or_corrupt_file_is_refused(write_file):
    path = write_file("")
    with path.open("wb") as file:
        file.truncate(rows.MAX_BYTES + 1)
    for file, message in [(path, "limit is 250 MB"), (write_file(BODY, "text.xlsx"), "not a valid .xlsx")]:
        with pytest.raises(InputError, match=message):
            catalogue.create_dataset_entry("mine", {"reader": "file", "path": file}).load_dataset()


@pytest.mark.parametrize("header", ["", HEADER])
def test_words_that_resemble_literals_or_markup_are_preserved(read_dataset, header):
    items = [("null", "nan", 1.0), ("NA", "none", 2.0), ("true", "007", 3.0), ("=1+1", "o'clock", 4.0)]
    items += [("<img src=x>", "**a**", 5.0), ("left", "right", 6.0), ("#tag", "score", 7.0)]
    assert get_rated_rows(read_dataset(header + "".join(f"{a},{b},{rating}\n" for a, b, rating in items))) == items


def test_columns_headed_as_words_may_hold_only_numerals(read_dataset):
    assert get_rated_rows(read_dataset(HEADER + "007,1984,7\n")) == [("007", "1984", 7)]


def test_spelling_normalization_depends_on_language(read_dataset):
    content = "şcoala\u0306,aparat  foto,1\n"
    assert get_rated_rows(read_dataset(content, language="ro")) == [("școală", "aparat foto", 1)]
    assert get_rated_rows(read_dataset(content, language="tr"))[0][0] == "şcoală"


WIDE = "w1,w2,rater1,rater2,rater3\ncat,dog,7,,8\nsun,moon,1,2,6\ncat,dog,5,NA,5\n"
LONG = (
    "participant,w1,w2,response\nrater1,cat,dog,7\nrater1,sun,moon,1\nrater1,cat,dog,5\nrater2,sun,moon,2\n"
    "rater2,cat,dog,\nrater3,cat,dog,8\nrater3,cat,dog,5\nrater3,sun,moon,6\n"
)


def test_repeated_answers_are_averaged_within_each_rater_first(read_dataset):
    dataset = read_dataset(LONG)
    assert get_rated_rows(dataset) == [("cat", "dog", 6.25), ("sun", "moon", 3)]
    assert dataset.answers.query("item == 1").set_index("rater")["rating"].to_dict() == {"rater1": 6, "rater3": 6.5}


def test_mean_skips_missing_answers_and_repeated_pair_is_retained(read_dataset):
    dataset = read_dataset(WIDE, language="de")
    assert get_rated_rows(dataset) == [("cat", "dog", 7.5), ("sun", "moon", 3), ("cat", "dog", 5)]
    answers = dataset.answers.sort_values("item").groupby(["raters", "rater"])["rating"].agg(list).to_dict()
    assert answers == {("de", "rater1"): [7, 1, 5], ("de", "rater2"): [2], ("de", "rater3"): [8, 6, 5]}
    assert "3 word pairs in de, rated from 1 to 8 by 3 raters" in dataset.reading_report


def test_99_is_a_rating_on_a_scale_to_100(read_dataset):
    dataset = read_dataset("w1,w2,P1,P2\n" + "cat,dog,80,4\n" * 5 + "pen,ink,97,99\n")
    assert dataset.ratings["rating"].tolist() == [42] * 5 + [98]


def test_other_numeric_columns_are_not_inferred_as_raters(read_dataset):
    dataset = read_dataset(
        "w1,w2,P1,P2,Media,year\ncat,dog,7,6,6.5,1990\nsun,moon,3,4,3.5,1991\npen,ink,1,2,1.5,1992\n"
    )
    assert dataset.answers["rater"].unique().tolist() == ["P1", "P2"]


def test_reversed_pair_is_a_separate_item_and_is_reported(read_dataset):
    assert "in both orders, kept as two items: 1" in read_dataset(BODY + "dog,cat,7\n").reading_report


def test_rescaled_mean_column_is_used_as_the_rating(read_dataset):
    dataset = read_dataset("Word 1,Word 2,Human (mean),1,2\ncat,dog,10,6,6\nsun,moon,5,2,4\npen,ink,0.83,0,1\n")
    assert dataset.ratings["rating"].tolist() == [10, 5, 0.83]
    assert len(dataset.answers) == 6


def test_part_of_speech_and_labels_become_groupings(read_dataset):
    dataset = read_dataset(
        "w1,w2,POS,type,sim,notes\ncat,dog,noun,x,7,a\nrun,go,V,y,5,a\nhe,she,PRON,,3,b\nox,cow,N,x,8,b\n"
    )
    assert dataset.items["pos"].fillna("-").tolist() == ["N", "V", "-", "N"]
    assert get_subsets(dataset, "pos") == {1: "N", 2: "V", 3: "PRON", 4: "N"}
    assert get_subsets(dataset, "type") == {1: "x", 2: "y", 4: "x"}
    assert set(dataset.groupings["grouping"]) == {"pos", "type"}
    assert "not used: 'notes' (column 6)" in dataset.reading_report


def test_pos_suffixes_are_extracted(read_dataset):
    dataset = read_dataset("sun-n moon-n 40\nred-j rose-n 30\n")
    assert get_rated_rows(dataset) == [("sun", "moon", 40), ("red", "rose", 30)]
    assert get_subsets(dataset, "pos") == {1: "N", 2: "mixed"}


@pytest.mark.parametrize(
    "content",
    [
        "dog,puppy,cat,kitten,7\nhot,cold,ox,cart,2\n",
        "A,B,C,D,rating\ndog,puppy,cat,kitten,7\nhot,cold,ox,cart,2\n",
        "pair1_word1,pair1_word2,pair2_word1,pair2_word2,mean_rating,num_ratings\n"
        "dog,puppy,cat,kitten,7,12\nhot,cold,ox,cart,2,10\n",
        "pair1,pair2,rating\ndog:puppy,cat:kitten,7\nhot : cold,ox : cart,2\n",
    ],
)
def test_pairs_of_pairs_are_read_as_relation_task(read_dataset, content):
    dataset = read_dataset(content)
    assert dataset.task.name == "relation"
    assert get_rated_rows(dataset) == [("dog", "puppy", "cat", "kitten", 7), ("hot", "cold", "ox", "cart", 2)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    items=st.lists(
        st.tuples(
            *[st.from_regex(r'[a-zăß][a-z,;"\'-]{0,4}( [a-z]{2})?[k-z]{4}', fullmatch=True)] * 2, st.floats(-9, 99)
        ),
        min_size=1,
        max_size=6,
    ),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_writer_output_round_trips(read_dataset, items, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("word1", "word2", "rating"), *items])
    assert get_rated_rows(read_dataset(text.getvalue())) == items
