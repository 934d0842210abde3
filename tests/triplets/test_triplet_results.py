from itertools import combinations

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies
from scipy import stats

import simatlas
from simatlas.api.maintenance import write_sense_sample
from simatlas.core.errors import InputError
from simatlas.stats.choices import compute_held_out_matches
from simatlas.stats.estimate import estimate_mean
from simatlas.stats.intervals import summarise_choice_share
from simatlas.stats.sample import Sample
from simatlas_db.public import write_public_copy

WORDS = [f"w{letter}" for letter in "abcdefghijkl"]
WORD_COLUMNS = ["word1", "word2", "word3"]
VECTORS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 5)), strict=True))


def compute_cosine(first, second):
    return VECTORS[first] @ VECTORS[second] / np.linalg.norm(VECTORS[first]) / np.linalg.norm(VECTORS[second])


def find_odd_word(words):
    return max(words, key=lambda word: compute_cosine(*(other for other in words if other != word)))


class PairScorer:
    def scores(self, items, task, language):
        assert task == "word"
        assert not items.duplicated(["word1", "word2"]).any()
        return list(map(compute_cosine, items["word1"], items["word2"]))


class LayeredModel:
    def word_vectors(self, words, language):
        return [[np.random.default_rng(list(word.encode())).normal(size=5), VECTORS[word]] for word in words]


@pytest.fixture(scope="module")
def trials():
    """Every fourth triplet has the choices of one person only, who may repeat it."""
    rng, rows = np.random.default_rng(1), []
    for index, words in enumerate(combinations(WORDS, 3)):
        for trial in range(1 + index % 7):
            choice = find_odd_word(words) if rng.random() < 0.6 else rng.choice(words)
            rows.append([*rng.permutation(words), choice, f"p{trial * bool(index % 4)}", f"half {index % 2}"])
    return pd.DataFrame(rows, columns=[*WORD_COLUMNS, "choice", "rater", "group"])


@pytest.fixture(scope="module")
def results(trials, tmp_path_factory):
    score_path = tmp_path_factory.mktemp("scores") / "pairs.csv"
    pairs = [(*pair[:: (-1) ** index], compute_cosine(*pair)) for index, pair in enumerate(combinations(WORDS, 2))]
    pd.DataFrame(pairs, columns=["word1", "word2", "score"]).to_csv(score_path, index=False)
    models = {"vectors": VECTORS, "plug-in": PairScorer(), "file": f"scores:{score_path}", "layered": LayeredModel()}
    models |= {"partial": {word: VECTORS[word] for word in WORDS[1:]}, "constant": "control-length"}
    datasets = {
        "odd": simatlas.load_dataset(trials, task="triplet"),
        "anchored": simatlas.load_dataset(trials[trials["choice"] != trials["word1"]], anchor="word1"),
    }
    return simatlas.evaluate_models(models, datasets)


def test_accuracy_is_the_share_of_all_choices_matched(trials, results):
    is_matched = trials[WORD_COLUMNS].apply(lambda words: find_odd_word(list(words)), axis=1) == trials["choice"]
    leaderboard = results.get_leaderboard().query("dataset == 'odd'").set_index("model")
    assert leaderboard.loc[["vectors", "plug-in", "file", "layered"], "value"].tolist() == pytest.approx(
        [is_matched.mean()] * 4, abs=0.02
    )
    assert leaderboard.loc[["vectors", "plug-in", "file"], "value"].tolist() == pytest.approx([is_matched.mean()] * 3)
    assert leaderboard.loc["layered", "layer"] == 1
    assert set(leaderboard["interval_covers"]) == {"stimuli"}  # although the trials name their raters
    assert leaderboard.loc["constant", "value"] == pytest.approx(1 / 3)
    is_covered = (trials[WORD_COLUMNS] != WORDS[0]).all(axis=1)
    assert leaderboard.loc["partial", "value"] == pytest.approx(is_matched[is_covered].mean())
    assert results.run_query("SELECT DISTINCT word FROM missing_words")["word"].tolist() == [WORDS[0]]


def test_an_anchored_model_chooses_the_nearer_word(trials, results):
    matches = [
        choice == max(options, key=lambda word: compute_cosine(anchor, word))
        for anchor, *options, choice in trials[[*WORD_COLUMNS, "choice"]].to_numpy()
        if choice != anchor
    ]
    value = results.get_leaderboard().set_index(["dataset", "model"]).loc[("anchored", "vectors"), "value"]
    assert value == pytest.approx(np.mean(matches))
    chance = results.run_query("SELECT value FROM ceilings WHERE method = 'chance' ORDER BY dataset")["value"]
    assert chance.tolist() == pytest.approx([1 / 2, 1 / 3])


def test_the_public_copy_has_no_single_persons_choice(trials, results, tmp_path):
    results.save_database(tmp_path / "private.duckdb")
    write_public_copy(tmp_path / "private.duckdb", tmp_path / "public.duckdb", ["anchored"])
    items = trials.groupby(trials[WORD_COLUMNS].apply(frozenset, axis=1), sort=False).ngroup() + 1
    person_counts = trials.groupby(items)["rater"].nunique()
    with duckdb.connect(tmp_path / "public.duckdb", read_only=True) as public:
        for table in ("item_choices", "held_out_scores"):
            rows = public.sql(f"SELECT DISTINCT dataset, item FROM {table}").fetchall()
            assert set(rows) == {("odd", item) for item in person_counts.index[person_counts > 1]}
        assert public.sql("SELECT count(correct) FROM items").fetchall() == [(0,)]


def test_the_site_shows_counts_and_baselines(results, tmp_path):
    from tests.dashboard.harness import read_site_text

    results.build_site(tmp_path / "site")
    text = read_site_text(tmp_path / "site")
    for expected in ("Chance is 0.33", "Chance is 0.50", "The ceiling is", "Most chosen pair", "choices matched"):
        assert expected in text
    assert "analogies solved" not in text


@given(strategies.lists(strategies.integers(0, 2), min_size=2, max_size=12))
def test_the_ceiling_predicts_each_choice_from_the_others(choices):
    credits = []
    for index, choice in enumerate(choices):
        modes = pd.Series(choices[:index] + choices[index + 1 :]).mode().tolist()
        credits.append((choice in modes) / len(modes))
    assert compute_held_out_matches(np.bincount(choices, minlength=3)[None]) == pytest.approx([np.mean(credits)])


def test_the_ceiling_of_random_choices_is_chance():
    counts = np.random.default_rng(0).multinomial(6, [1 / 3] * 3, 20_000)
    assert compute_held_out_matches(counts).mean() == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("word_effect", [0, 0.6])
def test_the_interval_of_a_share_covers(word_effect):
    """The match probability is symmetric about 0.5, and the numbers of choices are uneven."""
    rng, is_covered = np.random.default_rng(2), []
    for _ in range(300):
        clusters = rng.random((300, 60)).argsort(axis=1)[:, :3]
        logits = rng.normal(0, word_effect, 60)[clusters].sum(axis=1) + rng.normal(size=300)
        totals = rng.choice([1, 5, 40], 300)
        shares = rng.binomial(totals, 1 / (1 + np.exp(-logits))) / totals
        interval = summarise_choice_share(estimate_mean(shares, Sample(clusters), totals), totals)
        is_covered.append(interval["ci_low"] <= 0.5 <= interval["ci_high"])
    assert 0.92 <= np.mean(is_covered) <= 0.99


def test_the_margin_correlation_agrees_with_scipy():
    rng = np.random.default_rng(3)
    rows = [rng.permutation(WORDS)[:6] for _ in range(40)]
    frame = pd.DataFrame(rows, columns=["A", "B", "C", "D", "foil1", "foil2"]).assign(solved=rng.random(40))
    results = simatlas.evaluate_models({"mine": VECTORS}, {"own": simatlas.load_dataset(frame, accuracy="solved")})
    scores = results.get_item_scores().groupby(["correct", "item"])["score"].max()
    expected = stats.spearmanr(scores[True] - scores[False], frame["solved"]).statistic
    assert results.run_query("FROM margin_correlations")["value"].tolist() == pytest.approx([expected])
    assert results.run_query("FROM mean_item_accuracy")["value"].tolist() == pytest.approx([frame["solved"].mean()])


@pytest.mark.usefixtures("skip_statistics")
def test_another_choice_column_does_not_replace_the_stored_choices(tmp_path):
    (path := tmp_path / "choices.csv").write_text("a,b,c,x,y\ncat,dog,sun,sun,cat\ncat,dog,sky,sky,sky\n")

    def evaluate_choice(choice):
        dataset = simatlas.load_dataset(path, words="a,b,c", choice=choice)
        simatlas.evaluate_models(["control-length"], [dataset], database=tmp_path / "results.duckdb")

    evaluate_choice("x")
    with pytest.raises(InputError, match=r"another .*choice"):
        evaluate_choice("y")


@pytest.mark.data
def test_sense_sample_has_one_pair_per_triplet_since_an_item_has_one_verdict(tmp_path):
    triplets = pd.DataFrame(combinations(["dog", "cat", "table", "river", "apple"], 3), columns=WORD_COLUMNS)
    triplets.assign(odd_one_out=triplets["word3"]).to_csv(tmp_path / "choices.csv", index=False)
    simatlas.evaluate_models(["pwn-path"], [tmp_path / "choices.csv"], database=tmp_path / "results.duckdb")
    write_sense_sample(tmp_path / "results.duckdb", "choices", "pwn-path", 0, tmp_path / "senses.xlsx")
    assert sorted(pd.read_excel(tmp_path / "senses.xlsx")["item"]) == list(range(1, 11))
