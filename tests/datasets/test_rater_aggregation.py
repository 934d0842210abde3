"""How single raters' answers become an item's mean, checked by arithmetic."""

from simatlas.datasets.analysis import Analysis

HEADER = "participant,word1,word2,rating\n"


def test_a_rater_who_repeats_an_item_counts_once_in_its_mean(read_dataset):
    dataset = read_dataset(HEADER + "ann,cat,dog,1\nann,cat,dog,3\nbob,cat,dog,7\n")
    assert dataset.ratings["rating"].tolist() == [(2 + 7) / 2]


def test_distances_reverse_the_answers_and_the_mean_on_the_same_scale(read_dataset):
    dataset = read_dataset(HEADER + "ann,cat,dog,1\nbob,cat,dog,4\n", direction="distance", scale="1,7")
    assert dataset.answers["rating"].tolist() == [7, 4]
    assert dataset.ratings["rating"].tolist() == [5.5]


def test_an_exclusion_gives_the_mean_of_the_retained_raters(read_dataset):
    dataset = read_dataset("word1,word2,r1,r2,r3,r4\ncat,dog,1,2,6,7\n")
    dataset = Analysis(exclude={"raters": ["r4"], "reason": "typo"}).apply_exclusion(dataset)
    assert dataset.ratings.set_index("raters")["rating"].to_dict() == {"en": 4, dataset.raters: 3}


def test_one_persons_repeated_choices_count_as_one_person(read_dataset):
    rows = ["ann,cat,dog,sun,sun", "ann,dog,cat,sun,cat", "ann,ink,pen,oak,oak", "bob,ink,pen,oak,oak"]
    dataset = read_dataset("\n".join(["participant,word1,word2,word3,odd", *rows]))
    assert dataset.choice_counts.groupby("item")["n_people"].first().tolist() == [1, 2]
