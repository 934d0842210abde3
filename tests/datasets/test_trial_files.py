"""Files with one row per answer, and files that fit no task."""

import unicodedata

import pandas as pd
import pytest

from simatlas.core.errors import InputError

PAIRS = [("cat", "dog"), ("sun", "moon"), ("pen", "cloud"), ("ox", "cart"), ("cup", "mug"), ("hat", "cap")]
ANSWERS = {"Ștefan": [7, 4, 1, 2, 6, 5], "Zoë": [5, 6, 2, 3, 7, 7]}
EXPECTED_MEANS = [6, 5, 1.5, 2.5, 6.5, 6]


@pytest.fixture
def trials():
    rows = [(rater, *pair, answer) for rater in ANSWERS for pair, answer in zip(PAIRS, ANSWERS[rater], strict=True)]
    return pd.DataFrame(rows, columns=["subject", "word1", "word2", "response"])


@pytest.fixture
def read_frame(read_dataset):
    return lambda frame, **options: read_dataset(frame.to_csv(index=False), **options)


def get_means(dataset):
    return dataset.ratings["rating"].tolist()


def get_subset_sizes(dataset, grouping):
    return dataset.groupings.loc[dataset.groupings["grouping"] == grouping, "subset"].value_counts().to_dict()


def test_spellings_of_a_rater_name_are_one_rater(read_frame, trials):
    trials.loc[[1, 2, 7, 8], "subject"] = ["ȘTEFAN", "Ştefan", unicodedata.normalize("NFD", "Zoë"), "zoë"]
    dataset = read_frame(trials)
    assert dataset.answers.groupby("rater")["rating"].agg(list).to_dict() == ANSWERS


def test_spellings_of_a_group_label_or_tag_are_one_subset(read_frame, trials):
    dataset = read_frame(trials.assign(category=["Old", "new"] * 3 + ["old", "NEW"] * 3, pos=["N"] * 6 + ["noun"] * 6))
    assert get_subset_sizes(dataset, "category") == {"Old": 3, "new": 3}


def test_trials_in_capitals_join_their_item_and_acronyms_are_kept(read_frame, trials):
    trials.loc[[0, 1], ["word1", "word2"]] = [["CAT", "DOG"], ["SUN", "moon"]]
    dataset = read_frame(trials.replace("pen", "US"))
    assert dataset.items["word1"].tolist() == ["cat", "sun", "US", "ox", "cup", "hat"]
    assert get_means(dataset) == EXPECTED_MEANS


def test_a_second_session_is_averaged_within_each_rater(read_frame, trials):
    dataset = read_frame(pd.concat([trials, trials.assign(response=trials["response"] - 1)]))
    assert get_means(dataset) == [mean - 0.5 for mean in EXPECTED_MEANS]


def test_a_within_rater_condition_named_by_group_makes_separate_items(read_frame, trials):
    second = trials.assign(condition="related", response=trials["response"] - 1)
    shuffled = pd.concat([trials.assign(condition="similar"), second]).sample(frac=1, random_state=0)
    dataset = read_frame(shuffled, group="condition")
    means = dataset.ratings.merge(dataset.groupings).groupby("subset")["rating"].agg(sorted)
    assert means.to_dict() == {"similar": sorted(EXPECTED_MEANS), "related": sorted(m - 1 for m in EXPECTED_MEANS)}


def test_answers_without_a_rater_column_are_averaged(read_frame, trials):
    assert get_means(read_frame(trials.drop(columns="subject"))) == EXPECTED_MEANS


def test_an_unrecognised_rater_column_is_requested_despite_partial_overlap(read_frame, trials):
    with pytest.raises(InputError, match="--rater 1"):
        read_frame(trials.rename(columns={"subject": "code"}).iloc[:9])


def test_a_column_that_is_constant_within_items_is_not_the_answer(read_frame, trials):
    trials = trials.assign(similarity=[1, 2, 3, 4, 5, 6] * 2)
    assert get_means(read_frame(trials)) == EXPECTED_MEANS
    with pytest.raises(InputError, match=r"never varies between raters.*'slider'"):
        read_frame(trials.rename(columns={"response": "slider"}))
    named = read_frame(trials, rating="similarity")
    assert get_means(named) == [1, 2, 3, 4, 5, 6]
    assert named.answers.empty


def test_direction_negates_means_and_answers(read_frame, trials):
    dataset = read_frame(trials.rename(columns={"response": "distance"}), direction="distance")
    assert get_means(dataset) == [-mean for mean in EXPECTED_MEANS]
    assert dataset.answers["rating"].tolist() == (-trials["response"]).tolist()


def test_a_continuous_group_column_is_divided_into_quartiles(read_frame):
    words = [first + second for first in "bcdfghjk" for second in "aeiou"]
    items = pd.DataFrame({"word1": words, "word2": words[::-1], "rating": 3, "imageability": range(40)})
    sizes = get_subset_sizes(read_frame(items, group="imageability"), "imageability")
    assert sizes == {"Q1: 0 to 9": 10, "Q2: 10 to 19": 10, "Q3: 20 to 29": 10, "Q4: 30 to 39": 10}
    sizes = get_subset_sizes(read_frame(items.assign(level=[1, 2, 3, 4, 5] * 8), group="level"), "level")
    assert sizes == dict.fromkeys("12345", 8)
    with pytest.raises(InputError, match="40 distinct labels for 40 items"):
        read_frame(items.assign(gloss=words), group="gloss")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("stimulus,rating\ncat / dog,7\nice cream / cone,3\n", {"split": " / "}, ["cat dog", "ice cream cone"]),
        ("pair,rating\ncat dog,7\nsun moon,3\n", {"split": " "}, ["cat dog", "sun moon"]),
        ("pair1,pair2,rating\ndog|puppy,cat|kitten,7\n", {"split": "|", "delimiter": ","}, ["dog puppy cat kitten"]),
        ("stem,correct,foil\nhot-cold-wet,dry,damp\n", {"split": "-"}, ["hot cold wet dry", "hot cold wet damp"]),
        ("0.0,1.0,2.0\ncat,dog,7\nsun,moon,3\n", {}, ["cat dog", "sun moon"]),
        (",0,1,2\n0,cat,dog,7\n1,sun,moon,3\n", {}, ["cat dog", "sun moon"]),
    ],
)
def test_words_are_extracted_from_cells(read_dataset, content, options, expected):
    assert [" ".join(row) for row in read_dataset(content, **options).items.filter(like="word").to_numpy()] == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("sentence1,sentence2,score\nA man is cooking,A person makes food,4\n", {}, "holds sentences"),
        ("text1,text2,score\nDogs bark.,Cats purr.,4\n", {"words": "1,2"}, "holds sentences"),
        ("word0,word1,word2,answer\ncat,dog,pen,2\nsun,ox,moon,1\n", {}, "no task fits.*3 words"),
        ("word1,word2,choice\ncat,dog,1\nsun,moon,2\n", {}, "no task fits.*chosen options"),
        ("prime,target,latency\ncat,dog,512\nsun,moon,604\n", {}, "no task fits.*response times"),
        ("prime,target,meanRT (ms)\ncat,dog,512\nsun,moon,604\n", {}, "no task fits.*response times"),
        ("pair1,pair2,rating\ndog / puppy,cat / kitten,7\nhot / cold,ox / cart,2\n", {}, '--words 1,2 --split " / "'),
        ("stimulus,rating\ncat / dog,7\nsun / moon,3\n", {}, '--split " / "'),
        ("task,stimulus,rating\n" + "".join(f"slider,{a} {b},3\n" for a, b in PAIRS), {}, '--words 2 --split " "'),
        ("stimulus,rating\ncat/dog,7\nsun,3\nox/cart,2\n", {"split": "/"}, "line 3: .*has no '/'"),
        ("word1,word2,rating\ncat,dog,7\n", {"split": "/"}, "no column of words contains '/'"),
        ("a,b,c,correct,foil\nhot,cold,wet,dry,damp\n", {"direction": "distance"}, "analogies have none"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_cause(read_dataset, content, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(content, **options)


def test_options_override_the_refusal_of_phrases_and_latencies(read_dataset):
    assert get_means(read_dataset("prime,target,latency\ncat,dog,512\n", rating="latency", direction="distance")) == [
        -512
    ]
    assert get_means(read_dataset("word1,word2,rating\nonce in a blue moon,rarely,7\n", task="word")) == [7]
