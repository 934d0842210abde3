"""Correlations with matrices, their means over categories, and the stored order and maps."""

from dataclasses import replace
from itertools import combinations, pairwise

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import spatial, stats

import simatlas
from simatlas.core.tasks import WORD_TASK
from simatlas.pipeline.migration import _INCOMPLETE_DATASETS
from simatlas.stats.category_reliability import tabulate_category_ceilings
from simatlas.stats.estimates import tabulate_standings
from simatlas.stats.held_out import select_layers
from simatlas.stats.intervals import summarise_correlation, summarise_difference
from simatlas.stats.judgments import WHOLE, Judgments
from simatlas.stats.matrix_layout import MAX_DRAWN_WORDS, compute_map, tabulate_matrix_words
from simatlas_dashboard.blocks import Chart, Table, Text
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_dashboard.standalone_charts import iterate_default_figures
from simatlas_db.public import open_public_view, write_public_copy
from simatlas_db.reading import open_database

CATEGORY_SIZES = {"birds": 8, "fish": 10, "tools": 12}
WORDS = [f"{category}{letter}" for category, size in CATEGORY_SIZES.items() for letter in "abcdefghijkl"[:size]]
RATERS = ["r1", "r2", "r3", "r4"]


def compute_cosines(vectors, pairs):
    units = vectors.div(np.linalg.norm(vectors, axis=1), axis="index")
    return (units.loc[pairs["word1"]].to_numpy() * units.loc[pairs["word2"]].to_numpy()).sum(axis=1)


def average_spearman(pairs, first, second):
    return np.mean([stats.spearmanr(group[first], group[second]).statistic for _, group in pairs.groupby("kind")])


class Layered:
    """Layer 0 separates only the categories, so it wins a pooled correlation. Layer 1 is right within them."""

    def __init__(self, layers):
        self.layers = layers

    def word_vectors(self, words, language):
        return np.stack([layer.loc[list(words)].to_numpy() for layer in self.layers], axis=1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.normal(size=(len(WORDS), 6)), WORDS)
    offsets = np.repeat([0, 1.5, 4], list(CATEGORY_SIZES.values()))[:, None]
    vectors = {
        "good": truth + 0.4 * rng.normal(size=truth.shape),
        "poor": 0 * truth + offsets + rng.normal(size=truth.shape),
    }
    rows = [(*pair, kind) for kind in CATEGORY_SIZES for pair in combinations([w for w in WORDS if kind in w], 2)]
    pairs = pd.DataFrame(rows, columns=["word1", "word2", "kind"])
    signal = compute_cosines(truth, pairs) + pairs["kind"].map({"birds": 0, "fish": 5, "tools": 10})
    pairs = pairs.assign(**{rater: signal + 0.4 * rng.normal(size=len(pairs)) for rater in RATERS})
    matrix = pd.DataFrame(np.round(np.corrcoef(truth), 1), WORDS, WORDS)  # rounding creates ties
    datasets = {
        "categories": simatlas.load_dataset(pairs, raters=RATERS, within="kind"),
        "single": simatlas.load_dataset(pairs.drop(columns=RATERS[1:]), raters=["r1"], within="kind"),
        "matrix": simatlas.load_dataset(matrix),
    }
    database = tmp_path_factory.mktemp("matrices") / "results.duckdb"
    models = {
        "word2vec": vectors["poor"],
        "good": vectors["good"],
        "layered": Layered([vectors["poor"], vectors["good"]]),
    }
    results = simatlas.evaluate_models(models, datasets, database=database)
    pairs = pairs.assign(
        rating=pairs[RATERS].mean(axis=1), **{name: compute_cosines(vectors[name], pairs) for name in vectors}
    )
    return {"results": results, "database": database, "pairs": pairs, "matrix": matrix, "vectors": vectors}


@pytest.mark.parametrize(("metric", "method"), [("spearman", "spearman"), ("pearson", "corr")])
def test_matrix_correlation_agrees_with_rsatoolbox(study, metric, method):
    from rsatoolbox.rdm import RDMs, compare

    distances = spatial.distance.pdist(study["vectors"]["good"], "cosine")
    expected = compare(RDMs(distances[None]), RDMs(1 - study["matrix"].to_numpy()[None]), method).item()
    query = f"FROM results WHERE (dataset, model, metric, grouping) = ('matrix', 'good', '{metric}', 'all')"
    assert study["results"].run_query(query)["value"].item() == pytest.approx(expected, abs=1e-5)


def test_headline_comparison_and_best_layer_use_the_mean_over_categories(study):
    pairs, results = study["pairs"], study["results"]
    good, poor = (average_spearman(pairs, model, "rating") for model in ("good", "poor"))
    assert pairs["poor"].corr(pairs["rating"], "spearman") > pairs["good"].corr(pairs["rating"], "spearman")
    leaderboard = results.get_leaderboard().query("dataset == 'categories'").set_index("model")
    assert leaderboard["value"].to_dict() == pytest.approx({"good": good, "word2vec": poor, "layered": good}, abs=0.01)
    assert leaderboard.loc["good", "value"] == pytest.approx(good)
    assert leaderboard.loc["layered", "layer"] == 1
    query = "SELECT difference FROM comparisons WHERE (dataset, model_a, model_b) = ('categories', 'good', 'word2vec')"
    assert results.run_query(query)["difference"].item() == pytest.approx(good - poor)
    assert results.run_query("FROM results WHERE dataset = 'categories' AND metric = 'spline_r'")["value"].isna().all()


def test_added_value_and_agreement_use_the_mean_over_categories(study):
    pairs, results = study["pairs"], study["results"]
    precisions = [
        np.linalg.inv(group[["good", "rating", "poor"]].corr("spearman")) for _, group in pairs.groupby("kind")
    ]
    expected = np.mean([-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]) for precision in precisions])
    query = "FROM added_value WHERE dataset = 'categories' AND model = 'good'"
    assert results.run_query(query)["partial_r"].item() == pytest.approx(expected)
    ceilings = results.run_query("FROM ceilings WHERE dataset = 'categories'").set_index("method")["value"]
    assert ceilings["pairwise"] == pytest.approx(
        np.mean([average_spearman(pairs, *two) for two in combinations(RATERS, 2)])
    )
    others = pairs.assign(others=pairs[RATERS[1:]].mean(axis=1))
    agreement = results.run_query("FROM rater_quality WHERE dataset = 'categories' AND rater = 'r1'")["agreement"]
    assert agreement.item() == pytest.approx(average_spearman(others, "r1", "others"))
    reliabilities = results.run_query("FROM category_ceilings WHERE method = 'split-half'")["value"]
    assert ceilings["noise-ceiling"] == pytest.approx(np.sqrt(reliabilities).mean())


def test_a_public_copy_that_lacks_a_rating_is_incomplete_even_if_n_omits_an_item(study, tmp_path):
    write_public_copy(study["database"], tmp_path / "public.duckdb", [])
    with duckdb.connect(tmp_path / "public.duckdb") as connection:
        assert connection.execute(_INCOMPLETE_DATASETS).fetchall() == [("single",)]
        connection.execute("UPDATE estimates SET n = n - 1 WHERE dataset = 'categories'")
        connection.execute("DELETE FROM ratings WHERE dataset = 'categories' AND item = 1")
        assert set(connection.execute(_INCOMPLETE_DATASETS).fetchall()) == {("single",), ("categories",)}


def create_judgments(sizes):
    """All pairs within categories that have `sizes` words."""
    starts = np.cumsum([0, *sizes])
    clusters = np.array([pair for start, end in pairwise(starts) for pair in combinations(range(start, end), 2)])
    categories, items = np.searchsorted(starts, clusters[:, 0], "right"), pd.RangeIndex(len(clusters))
    subsets = {("kind", str(category)): categories == category for category in np.unique(categories)}
    ratings = pd.DataFrame({"en": np.arange(len(items), dtype=float)})
    return Judgments(
        items, ratings, subsets, {}, clusters, WORD_TASK, "en", "maximal", "pearson", 100, 0, within="kind"
    )


def test_small_category_is_omitted_and_constant_one_counts_as_zero():
    judgments = create_judgments([5, 5, 4])
    scores = np.concatenate([np.arange(10), np.ones(10), -np.arange(6)])
    estimate = judgments.estimate_metric(np.array([scores, 0 * scores]), np.ones(26, bool))
    assert estimate.value == pytest.approx([0.5, np.nan], nan_ok=True)
    assert summarise_difference(estimate[0], "pearson")["n"] == 20
    judgments = replace(
        judgments, item_sets={"maximal": np.ones(26, bool)}, subsets={WHOLE: np.ones(26, bool)} | judgments.subsets
    )
    standings = tabulate_standings(select_layers(pd.DataFrame({np.nan: scores}), judgments))
    assert standings["n"].tolist() == [20, 10, 10, 6]


@pytest.mark.parametrize("word_share", [0, 0.5])
def test_interval_of_the_mean_over_categories_covers(word_share):
    judgments, rng = create_judgments([15, 20, 30, 20, 25]), np.random.default_rng(0)
    clusters, mask = judgments.clusters, np.ones(len(judgments.items), bool)

    def draw_values():
        word_effects = rng.normal(size=clusters.max() + 1)[clusters].sum(axis=1) * np.sqrt(word_share / 2)
        return word_effects + rng.normal(size=len(clusters)) * np.sqrt(1 - word_share)

    def is_covered():
        scores = draw_values()
        ratings = 0.4 * scores + np.sqrt(1 - 0.4**2) * draw_values() + judgments.categories
        row = summarise_correlation(judgments.estimate_metric(scores[None], mask, ratings)[0])
        return row["ci_low"] < 0.4 < row["ci_high"]

    coverage = np.mean([is_covered() for _ in range(500)])
    assert 0.92 <= coverage <= 0.985


@pytest.mark.data
def test_leuven_mammals_have_the_reference_reliability():
    answers = simatlas.load_dataset("leuven").entry.load_dataset().answers
    answers = answers[answers["rater"].str.startswith("mammal")]
    judgments = create_judgments([30])
    judgments = replace(judgments, item_sets={"maximal": np.ones(435, bool)}, metric="spearman")
    means, _ = tabulate_category_ceilings(answers.assign(item=pd.factorize(answers["item"])[0]), judgments)
    values = means.set_index("method")["value"]
    assert values[["pairwise", "noise-ceiling"]].tolist() == pytest.approx([0.34, 0.947], abs=0.005)


def test_map_recovers_a_planar_configuration():
    points = np.random.default_rng(0).normal(size=(12, 2))
    recovered = compute_map(spatial.distance_matrix(points, points))
    assert spatial.distance.pdist(recovered) == pytest.approx(spatial.distance.pdist(points))


def test_large_matrix_is_sampled_with_each_cluster_contiguous_and_sparse_pairs_are_no_matrix():
    pairs = pd.DataFrame(combinations(range(80), 2), columns=["word1", "word2"])
    pairs = pairs.assign(rating=(pairs["word1"] % 3 == pairs["word2"] % 3) * 1.0, subset="all", is_single_answer=False)
    words = tabulate_matrix_words(pairs, seed=0)
    assert (len(words), words["n_words"].max()) == (MAX_DRAWN_WORDS, 80)
    assert np.count_nonzero(np.diff(words.sort_values("position")["word"] % 3)) == 2
    assert tabulate_matrix_words(pairs.iloc[::2], seed=0).empty


def build_view(connection, **selection):
    [page] = [page for page in PAGES if page.slug == "matrices"]
    return page.build_view(ResultsReader(connection), selection)


def test_page_shows_the_percentiles_of_one_category_by_layer(study):
    view = build_view(open_public_view(study["database"]), dataset="categories", model="layered", subset="fish")
    cells, _, maps = (pd.DataFrame(block.rows.records) for block in view.blocks if isinstance(block, Chart))
    fish = study["pairs"].query("kind == 'fish'").merge(cells, on=["word1", "word2"])
    assert len(fish) == len(cells) == 45
    for column, drawn in [("rating", fish["people"]), ("poor", fish["model"].str[0]), ("good", fish["model"].str[1])]:
        assert drawn.to_numpy() == pytest.approx(100 * fish[column].rank(pct=True), abs=2)
    assert maps["people_x"].corr(maps["model_x"].str[1]) > 0.6
    findings = [block.text for block in view.blocks if isinstance(block, Text) and block.when == {"layer": "1"}]
    assert f"ρ = {fish['good'].corr(fish['rating'], 'spearman'):.2f}" in findings[0]
    assert next(block for block in view.blocks if isinstance(block, Table)).rows.get_column("subset") == [
        *CATEGORY_SIZES
    ]


def test_exported_matrix_has_the_held_out_layer(study):
    view = build_view(open_public_view(study["database"]), dataset="categories", model="layered", subset="fish")
    cells = pd.DataFrame(next(iterate_default_figures(view)).rows.records)
    fish = study["pairs"].merge(cells, on=["word1", "word2"])
    assert fish["layer"].tolist() == [1] * 45
    assert fish["model"].corr(fish["good"], "spearman") == pytest.approx(1)


@pytest.mark.parametrize("table", ["matrix_words", "matrix_maps"])
def test_public_copy_lacks_the_maps_of_a_single_rater_and_of_withheld_items(study, table):
    query = f"SELECT DISTINCT dataset FROM {table} ORDER BY ALL"
    assert len(open_database(study["database"]).execute(query).fetchall()) == 3
    assert open_public_view(study["database"], ["matrix"]).execute(query).fetchall() == [("categories",)]
