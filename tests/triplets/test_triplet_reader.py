from itertools import permutations

import pandas as pd
import pytest

import simatlas
from simatlas.core.errors import InputError

EXPECTED_COUNTS = {("cat", "dog", "sun"): 2, ("cat", "sun", "dog"): 0, ("dog", "sun", "cat"): 1}


@pytest.fixture
def load_text(tmp_path):
    def load_triplets(text, **options):
        (path := tmp_path / "choices.csv").write_text(text.replace(";", "\n"))
        return simatlas.load_dataset(path, **options)

    return load_triplets


def get_counts(dataset):
    return dataset.get_items().set_index(["word1", "word2", "word3"])["n_choices"].to_dict()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("word1,word2,word3,choice;cat,dog,sun,sun;sun,cat,dog,SUN;dog,sun,cat,cat", {"task": "triplet"}),
        ("a,b,c,odd_one_out;cat,dog,sun,3;sun,cat,dog,1;dog,cat,sun,2", {}),
        ("a,b,c,pick;cat,dog,sun,2;sun,cat,dog,0;dog,cat,sun,1;dog,cat,sun,", {"choice": "pick"}),
        ("a,b,c,pick;cat,dog,sun,2.0;cat,sun,dog,1.0;dog,cat,sun,1.0", {"choice": "pick", "choice_base": 0}),
        ("left,middle,right,response;cat,dog,sun,right;sun,cat,dog,left;dog,cat,sun,middle", {"task": "triplet"}),
        ("w1,w2,w3,choice;CAT,DOG,SUN,c;SUN,CAT,DOG,a;DOG,CAT,SUN,b", {"task": "triplet"}),
        ("cat,dog,sun;dog,cat,sun;sun,dog,cat", {"words": "1,2,3", "choice": "3"}),
        ("w1,w2,w3,n1,n2,n3;sun,cat,dog,2,1,", {"counts": "n1,n2,n3"}),
        ("w1,w2,w3,n1,n2,n3;sun,cat,dog,1,1,0;dog,sun,cat,0,1,0", {"counts": "4-6"}),
    ],
)
def test_equivalent_files_give_the_same_counts(load_text, text, options):
    assert get_counts(load_text(text, **options)) == EXPECTED_COUNTS


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_counts_follow_their_words_in_a_frame(order):
    words, counts = ["cat", "dog", "sun"], [1, 0, 2]
    row = [words[index] for index in order] + [counts[index] for index in order]
    frame = pd.DataFrame([row], columns=["word1", "word2", "word3", "x", "y", "z"])
    assert get_counts(simatlas.load_dataset(frame, counts=["x", "y", "z"])) == EXPECTED_COUNTS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("anchor,option1,option2,choice;dog,sun,cat,cat;dog,cat,sun,cat;dog,cat,sun,sun", {"task": "triplet"}),
        ("w1,w2,w3,choice;sun,cat,dog,2;cat,sun,dog,1;cat,sun,dog,2", {"anchor": "w3", "words": "w1,w2,w3"}),
        ("w1,w2,w3,n1,n2;dog,sun,cat,1,2", {"anchor": "w1", "counts": "n1,n2"}),
    ],
)
def test_an_anchor_gives_two_options(load_text, text, options):
    assert get_counts(load_text(text, **options)) == {("dog", "cat", "sun"): 2, ("dog", "sun", "cat"): 1}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,c,choice;cat,dog,sun,1;cat,dog,sun,2", {}, "choice.base"),
        ("a,b,c,choice;cat,dog,sun,3;cat,dog,sun,0", {}, "line 3.*both 0 and 3"),
        ("a,b,c,choice;cat,dog,sun,3;cat,dog,sun,7", {}, "line 3.*position from 1 to 3"),
        ("a,b,c,choice;cat,dog,sun,sun;cat,dog,sun,moon", {}, "line 3.*moon"),
        ("a,b,c,choice;cat,Cat,sun,sun", {}, "line 2.*three different words"),
        ("a,b,c,choice;cat,dog,sun,sun", {"choice_base": 1}, "applies to positions"),
        ("a,b,c,choice;cat,dog,sun,sun", {"direction": "distance"}, "direction. does not apply"),
        ("a,b,c,choice;cat,dog,sun,sun", {"choice": "choice", "task": "word"}, "applies to triplets"),
        ("a,b,c;cat,dog,sun", {}, "no column identifies"),
        ("target,left,right,choice;cat,dog,sun,dog", {}, "seems to be an anchor"),
        ("a,b,c,x,y,z;cat,dog,sun,.5,.5,0", {"counts": "x,y,z"}, "line 2.*not a count"),
        ("a,b,c,x,y,z;cat,dog,sun,1,1,0", {"counts": "x,y"}, "one for each"),
    ],
)
def test_invalid_or_ambiguous_input_is_refused(load_text, text, options, message):
    with pytest.raises(InputError, match=message):
        load_text(text, **{"task": "triplet"} | options)


def test_a_skipped_row_does_not_break_a_grouping(load_text):
    text = "a,b,c,choice,kind;cat,dog,sun,sun,x;cat,dog,sky,,y;cat,dog,sea,cat,y"
    dataset = load_text(text, task="triplet", group="kind")
    assert dataset._dataset.groupings["subset"].tolist() == ["x", "y"]
    assert "skipped: 1" in repr(dataset)


def test_item_accuracy_is_a_share_or_a_percentage(load_text):
    template = "A,B,C,D,foil,p;a,b,c,dog,cat,{};a,b,e,dog,cat,{};a,b,f,dog,cat,"
    for values in ((0.5, 0.01), (50, 90)):
        accuracy = load_text(template.format(*values), accuracy="p")._dataset.item_accuracy
        assert accuracy["item"].tolist() == [1, 2]
        assert accuracy["accuracy"][0] == 0.5
    with pytest.raises(InputError, match="line 3"):
        load_text(template.format(50, 900), accuracy="p")
