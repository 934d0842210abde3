"""The blocks that the page functions return, without a browser."""

import altair as alt
import numpy as np
import pytest
from scipy import stats

import simatlas
from simatlas.cli.terminal import print_run_summary
from simatlas.pipeline.execution import RunReport
from simatlas_dashboard import formatting
from simatlas_dashboard.blocks import Chart, NothingToShowError, Table, Text
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_dashboard.standalone_charts import build_layer_chart, build_leaderboard_chart
from simatlas_db.public import open_public_view
from simatlas_db.reading import open_database
from tests.dashboard.own_study import MODEL, write_ratings

PAGES_BY_SLUG = {page.slug: page for page in PAGES}


def build_view(database, slug, **selection):
    return PAGES_BY_SLUG[slug].build_view(ResultsReader(open_database(database)), selection)


def get_finding(view):
    return next(block.text for block in view.blocks if isinstance(block, Text) and block.role == "finding")


def get_first_block(view, block_type):
    return next(block for block in view.blocks if isinstance(block, block_type))


@pytest.mark.parametrize("ratings", [[1, 2], [1, 3, 2, 4]], ids=["no result", "one result"])
def test_every_page_builds_for_one_tiny_dataset_and_one_model(tmp_path, ratings):
    rows = [["a", f"b{index}", rating] for index, rating in enumerate(ratings)]
    write_ratings(tmp_path / "tiny.csv", ["word1", "word2", "rating"], rows)
    (tmp_path / "v.vec").write_text("5 2\na 1 0\nb0 1 9\nb1 1 3\nb2 1 2\nb3 1 1\n")
    database = tmp_path / "results.duckdb"
    simatlas.evaluate_models([f"vectors:{tmp_path / 'v.vec'}"], [str(tmp_path / "tiny.csv")], database=database)
    reader = ResultsReader(open_public_view(database))
    findings = {page.slug: get_finding(view) for page in PAGES for view in page.iterate_views(reader)}
    assert ("ρ = 0.80" if len(ratings) == 4 else "No model has a result") in findings["overview"]
    assert "needs two models" in findings["compare"]


@pytest.mark.parametrize(
    ("assignments", "expected_comparison", "expected_overview"),
    [
        ("difference = 0.05, ci_low = 0.01, ci_high = 0.09, p_adjusted = 0.3", "does clearly better", "clearly ahead"),
        ("difference = -0.05, ci_low = -0.09, ci_high = -0.01, p_adjusted = 0.3", "clearly worse", "clearly worse"),
        ("ci_low = -0.01, ci_high = 0.09, p_adjusted = 0.01", "no clear difference", "no clear difference"),
        ("ci_low = NULL, ci_high = NULL, p_adjusted = NULL", "too few for a test", "too few scored items"),
    ],
)
def test_verdict_depends_on_the_pairs_own_interval(
    create_modified_database, assignments, expected_comparison, expected_overview
):
    database = create_modified_database(f"""
        UPDATE ranks SET position = if(model IN (SELECT model_a FROM model_pairs), 1, 2);
        UPDATE model_pairs SET {assignments}
    """)
    assert expected_comparison in get_finding(build_view(database, "compare", dataset="mine"))
    assert expected_overview in get_finding(build_view(database, "overview", dataset="mine"))


def test_terminal_summary_depends_on_the_pairs_own_interval(create_modified_database, capsys):
    database = create_modified_database("""
        UPDATE model_pairs SET difference = 0.049, ci_low = 0.01, ci_high = 0.093, p = 0.02, p_adjusted = 0.3;
        UPDATE ranks SET rank_low = 1, rank_high = 2
    """)
    print_run_summary(RunReport(units={("mine", "cc.ro.300"), ("mine", MODEL)}), database)
    output = capsys.readouterr().out
    assert "p = 0.020: a clear difference" in output
    assert output.count("1 to 2") == 2


def test_leaderboard_shows_rank_intervals(create_modified_database):
    database = create_modified_database("UPDATE ranks SET rank_low = position, rank_high = 2")
    table = get_first_block(build_view(database, "overview"), Table)
    assert "Possible ranks" in [column.title for column in table.columns]
    assert table.rows.get_column("_rank_interval") == ["1 to 2", "2"]


def test_only_the_noise_ceiling_is_labelled_as_a_ceiling(create_modified_database):
    database = create_modified_database("""
        UPDATE estimates SET layer = 0;
        DELETE FROM agreement_ceilings;
        INSERT INTO agreement_ceilings BY NAME SELECT dataset, raters, method, value FROM datasets,
            (VALUES ('pairwise', 0.34), ('split-half', 0.9), ('noise-ceiling', 0.95)) lines(method, value)
    """)
    overview, layers = (get_first_block(build_view(database, slug), Chart) for slug in ("overview", "layers"))
    assert overview.lines.get_column("name") == [
        "Noise ceiling 0.95",
        "Raters’ agreement 0.34 (rater with rater)",
        "Raters’ agreement 0.90 (split-half)",
    ]
    assert [row["label"] for row in layers.rows if row["model"] is None] == ["Noise ceiling 0.95"]


@pytest.mark.parametrize("dataset", ["mine", "other"])
def test_excluded_items_are_not_listed_as_language_differences(create_modified_database, dataset):
    database = create_modified_database("""
        UPDATE datasets SET alignment = 'both' WHERE dataset = 'mine';
        INSERT INTO datasets SELECT * REPLACE ('other' AS dataset, 'de' AS language, 'de' AS raters,
                                               'maximal' AS item_set) FROM datasets WHERE dataset = 'mine';
        INSERT INTO item_rows SELECT * REPLACE ('other' AS dataset) FROM item_rows WHERE dataset = 'mine';
        INSERT INTO stimuli SELECT * REPLACE ('other' AS dataset) FROM stimuli WHERE dataset = 'mine';
        INSERT INTO ratings SELECT DISTINCT 'other', item, 'de', item FROM items WHERE dataset = 'mine';
        INSERT INTO language_effects BY NAME
        SELECT a.dataset, a.raters, 'cc.ro.300' AS model, b.raters AS other_raters, b.language AS other_language,
               'all' AS grouping, 'all' AS subset, 0.1 AS difference, 28 AS n
        FROM datasets a JOIN datasets b ON a.alignment = b.alignment AND a.dataset != b.dataset
    """)
    blocks = build_view(database, "languages", dataset=dataset).blocks
    [scatter_plot] = [block for block in blocks if isinstance(block, Chart) and "item by item" in block.title]
    assert scatter_plot.rows.get_column("item") == list(range(1, 29))  # `mine` excludes item 29


def test_pages_with_headline_results_state_exclusions(own_database):
    reader = ResultsReader(open_public_view(own_database))
    warning = Text("The study leaves 1 item and 1 rater out of the headline: failed the attention check", "warning")
    for slug in ("overview", "items", "compare", "contexts"):
        assert warning in PAGES_BY_SLUG[slug].build_view(reader, {"dataset": "mine"}).blocks


def test_incomplete_coverage_never_rounds_to_100_percent(create_modified_database):
    database = create_modified_database("UPDATE datasets SET n_items = 9999; UPDATE standings SET n = 9998")
    table = get_first_block(build_view(database, "overview"), Table)
    assert table.rows.get_column("percent_covered") == [99.9, 99.9]


def test_relative_depth_ends_at_one_when_layers_are_skipped(create_modified_database):
    sql = "UPDATE estimates SET layer = 12; INSERT INTO estimates SELECT * REPLACE (3 AS layer) FROM estimates"
    rows = get_first_block(build_view(create_modified_database(sql), "layers"), Chart).rows
    assert {(row["layer"], row["depth"]) for row in rows if row["model"]} == {(3, 0.25), (12, 1)}


def test_datasets_of_one_language_have_separate_matrix_cells(create_modified_database):
    database = create_modified_database("""
        UPDATE datasets SET alignment = 'all';
        INSERT INTO datasets SELECT * REPLACE ('other' AS dataset, 'ro' AS language) FROM datasets LIMIT 1;
        INSERT INTO language_effects BY NAME
        SELECT dataset, raters, 'cc.ro.300' AS model, 'de' AS other_raters, 'de' AS other_language, 'all' AS grouping,
               'all' AS subset, 0.1 AS difference, 20 AS n FROM datasets
    """)
    cells = build_view(database, "languages").blocks[-1].rows
    assert len({(cell["row"], cell["column"]) for cell in cells}) == len(cells) == 3


@pytest.mark.parametrize(
    ("difference", "ci_low", "ci_high", "expected"),
    [
        (0.1, 0.05, 0.15, "Word vectors do better than wordnets (difference 0.100, 95% interval 0.050 to 0.150)."),
        (-0.1, -0.15, -0.05, "Word vectors do worse than wordnets (difference −0.100, 95% interval −0.150 to −0.050)."),
        (
            0.1,
            -0.05,
            0.25,
            "There is no clear difference between word vectors and wordnets "
            "(difference 0.100, 95% interval −0.050 to 0.250).",
        ),
    ],
)
def test_overview_states_the_kind_effect(create_modified_database, difference, ci_low, ci_high, expected):
    sql = """
        INSERT INTO kind_effects BY NAME SELECT 'mine' AS dataset, 'vectors' AS kind_a, 'wordnet' AS kind_b,
            'a' AS models_a, 'b' AS models_b, ? AS difference, ? AS ci_low, ? AS ci_high, 20 AS n
    """
    database = create_modified_database(sql, difference, ci_low, ci_high)
    assert Text(expected) in build_view(database, "overview", dataset="mine").blocks


def test_pages_do_not_depend_on_the_name_of_the_task(own_database, create_modified_database):
    database = create_modified_database("UPDATE datasets SET task = 'renamed'")
    for slug in ("overview", "items", "item", "compare"):
        assert build_view(database, slug) == build_view(own_database, slug)


def test_standalone_chart_has_the_requested_datasets_rows(own_database):
    connection = open_database(own_database)
    rows = build_leaderboard_chart(connection, "secret").to_dict()["datasets"]["rows"]
    expected = dict(connection.execute("SELECT model, value FROM leaderboard WHERE dataset = 'secret'").fetchall())
    assert set(expected) == {"cc.ro.300", MODEL}
    assert {row["model"]: row["value"] for row in rows} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", ["vectors", "control"], ids=["one panel", "facets"])
def test_standalone_charts_can_be_made_interactive(create_modified_database, kind):
    connection = open_database(
        create_modified_database("UPDATE estimates SET layer = 0; UPDATE models SET kind = ?", kind)
    )
    for chart in (build_leaderboard_chart(connection, "mine"), build_layer_chart(connection, "mine")):
        spec = chart.interactive().to_dict()
        assert [parameter["bind"] for parameter in spec["params"]] == ["scales"]


def test_leaderboard_and_front_page_say_which_model_stands_for_a_series(create_modified_database):
    database = create_modified_database(
        "UPDATE models SET series = 'steps', axis = 'Step', axis_value = -length(model)"
    )
    for slug in ("overview", "summary"):
        [note] = [block for block in build_view(database, slug).blocks if "series" in getattr(block, "text", "")]
        assert note.text.startswith("cc.ro.300 is the last member of the series steps")
        assert note.anchors[0].target.endswith("&series=steps")


def test_unrated_dataset_lists_its_scores_without_a_comparison_with_people(create_modified_database):
    tables = ("rater_groups", "ratings", "answers", "estimates", "standings", "held_out_scores", "ranks")
    database = create_modified_database("".join(f"DELETE FROM {table} WHERE dataset = 'mine';" for table in tables))
    items, item = (build_view(database, slug, dataset="mine") for slug in ("items", "item"))
    assert get_finding(items) == "mine has no ratings, so its scores are listed but not evaluated."
    assert [column.key for column in get_first_block(items, Table).columns[:3]] == ["words", "item", "score"]
    assert not any(isinstance(block, Chart) for block in (*items.blocks, *item.blocks))
    assert len(get_first_block(item, Table).rows) == 2 * 29


def test_senses_page_omits_items_with_options(create_modified_database):
    database = create_modified_database("""
        INSERT INTO details SELECT dataset, model, 0, 1, 'sense', 'a', 'b' FROM units;
        UPDATE datasets SET response_type = 'choice' WHERE dataset = 'secret'
    """)
    assert build_view(database, "senses").controls[0].options == [("mine", "mine")]


def test_standalone_chart_never_falls_back_to_another_dataset(create_modified_database):
    connection = open_database(create_modified_database("UPDATE estimates SET layer = 0 WHERE dataset = 'mine'"))
    assert build_layer_chart(connection, "mine").to_dict()["title"] == "Layer curves on mine"
    with pytest.raises(NothingToShowError, match="No model with layers has a result on dataset 'secret'"):
        build_layer_chart(connection, "secret")


def test_numbers_round_half_away_from_zero_without_negative_zero():
    formatted = [formatting.format_number(value) for value in (0.625, -0.001, -0.5, None)]
    assert formatted == ["0.63", "0.00", "−0.50", "–"]


@pytest.mark.data
def test_every_chart_is_valid_vega_lite(quick_database):
    reader = ResultsReader(open_public_view(quick_database))
    charts = [block for page in PAGES for block in page.build_view(reader, {}).blocks if isinstance(block, Chart)]
    assert len(charts) > 10
    for chart in charts:
        chart_type = alt.FacetChart if "facet" in chart.spec else alt.LayerChart if "layer" in chart.spec else alt.Chart
        chart_type.validate(chart.spec)


@pytest.mark.data
def test_scatter_plot_of_each_layer_has_that_layers_stored_correlation(quick_database):
    connection = open_public_view(quick_database)
    selection = {"dataset": "simlex", "model": "all-MiniLM-L6-v2", "raters": "en"}
    rows = get_first_block(PAGES_BY_SLUG["items"].build_view(ResultsReader(connection), selection), Chart).rows
    scores_by_layer = np.array(rows.get_column("score")).T
    plotted_correlations = [stats.spearmanr(rows.get_column("rating"), scores)[0] for scores in scores_by_layer]
    [stored_correlations] = connection.execute(
        """
        SELECT list(value ORDER BY layer) FROM results WHERE (dataset, model, raters) = ($dataset, $model, $raters)
        AND grouping = 'all' AND item_set = 'maximal' AND metric = 'spearman'
        """,
        selection,
    ).fetchone()
    assert plotted_correlations == pytest.approx(stored_correlations, abs=1e-3)
