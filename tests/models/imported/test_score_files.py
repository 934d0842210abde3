import re
from pathlib import Path

import pytest

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK, WORD_TASK
from simatlas.models.contract import check_scorer
from tests.scoring.batches import create_batch, get_scores_or_reasons

MANUAL = Path(__file__).parents[3] / "docs" / "your-models.md"
PAIRS = ["cat dog", "sun moon", "cat zzqx"]


@pytest.fixture
def score_file(tmp_path):
    def create_entry(content, **settings):
        (tmp_path / "scores.csv").write_text(content)
        return catalogue.create_model_entry("m", {"family": "scores", "path": tmp_path / "scores.csv", **settings})

    return create_entry


@pytest.mark.parametrize(
    "content",
    [
        "word1,word2,score\nsun,moon,0.25\nox,cow,9\ncat,dog,0.5\n",
        "Sun;Moon;0,25\ncat;dog;0,5\nCat;Dog;9\ncat;zzqx;NA\n",
        "item,word1,word2,rating,score,distance\n7,sun,moon,3,.25,.75\n8,cat,dog,7,.5,.5\n9,cat,dog,7,.5,.5\n",
    ],
)
def test_scores_are_matched_by_their_words(score_file, content):
    assert get_scores_or_reasons(score_file(content)) == [0.5, 0.25, "no score in the file"]


def test_a_repeated_pair_with_two_scores_needs_item_numbers(score_file):
    repeated_pairs = ["cat dog", "cat dog"]
    assert get_scores_or_reasons(score_file("item,w1,w2,score\n2,cat,dog,8\n1,cat,dog,9\n"), repeated_pairs) == [9, 8]
    with pytest.raises(InputError, match=r"line 3.*`item`"):
        get_scores_or_reasons(score_file("w1,w2,score\ncat,dog,8\ncat,dog,9\n"), repeated_pairs)


def test_an_empty_cell_of_a_layered_file_is_one_missing_score(score_file):
    entry = score_file("w1,w2,layer,score\ncat,dog,0,1\ncat,dog,1,\nsun,moon,0,3\nsun,moon,1,4\n")
    assert get_scores_or_reasons(entry, PAIRS[:2]) == [1, "no score in the file", 3, 4]


def test_a_scores_file_accepts_split_and_direction(score_file):
    entry = score_file("pair,distance\nCAT/DOG,0.5\nSUN/MOON,2\n", split="/", direction="distance")
    assert get_scores_or_reasons(entry) == [-0.5, -2, "no score in the file"]


def test_layers_are_ordered_by_their_numbers(score_file):
    model = score_file("w1,w2,layer,score\ncat,dog,1,2\ncat,dog,0,1\nsun,moon,0,3\nsun,moon,1,4\n").load_scorer(
        Runtime()
    )
    assert model.score_items(create_batch(PAIRS[:2])).values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("header", "mark"),
    [("word1,word2,word3,word4,score", ","), ("a,b,c,option,score", ","), ("pair1,pair2,score", ":")],
)
def test_four_words_score_the_relation_tasks_alone(score_file, header, mark):
    entry = score_file(f"{header}\nhot{mark}cold,wet{mark}damp,1\nhot{mark}cold,wet{mark}dry,2\n")
    assert [entry.can_score("any", task, "en") for task in (WORD_TASK, RELATION_TASK, ANALOGY_TASK)] == [
        False,
        True,
        True,
    ]
    assert get_scores_or_reasons(entry, ["hot cold wet dry", "hot cold wet damp"], ANALOGY_TASK) == [2, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,score\n1,0.5\n2,0.25\n", "by their words"),
        ("w1,w2,distance\ncat,dog,0.5\n", "higher for more similar"),
        ("w1,w2,bert,gpt\ncat,dog,1,2\n", "'bert'.*'gpt'"),
        ("w1,w2,layer,score\ncat,dog,1,2\n", "numbered from 0"),
    ],
)
def test_scores_that_could_be_mismatched_are_refused(score_file, content, message):
    with pytest.raises(InputError, match=message):
        get_scores_or_reasons(score_file(content))


def test_the_example_of_the_manual_gives_its_scores(score_file):
    [content] = re.findall(r"```csv\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    assert get_scores_or_reasons(score_file(content), ["cat dog"]) == [0.61, 0.74]


def test_score_files_satisfy_the_contract(score_file):
    check_scorer(score_file("w1,w2,score\ncat,dog,1\nsun,moon,3\n"), items=create_batch(PAIRS))


@pytest.mark.data
def test_published_scores_satisfy_the_contract_and_need_matching_words():
    entry = catalogue.create_model_entry("m", {"family": "rosimlex-scores", "column": "path (en)"})
    dataset = catalogue.create_dataset_entry("simlex").load_dataset()
    check_scorer(entry, items=ItemBatch.from_frame(dataset.items[200:204], WORD_TASK, "en"))
    assert get_scores_or_reasons(entry, ["cat dog"] * 201)[-1] == "not scored by the authors"


def test_punctuated_words_match_with_or_without_their_punctuation(score_file):
    entry = score_file("word1,word2,score\ncat,dog.,0.5\nsun,moon.,0.25\n")
    assert get_scores_or_reasons(entry, ["cat dog", "sun moon."]) == [0.5, 0.25]
