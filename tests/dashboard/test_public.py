import json

import duckdb
import pytest

import simatlas
from simatlas.api.maintenance import remove_entries
from simatlas_db import writing
from simatlas_db.public import (
    AGGREGATE_TABLES,
    ITEM_TABLES,
    PUBLIC_COLUMNS,
    REDACTED_MESSAGE,
    REDACTED_VALUE,
    open_public_view,
    write_public_copy,
)
from simatlas_db.reading import DatabaseError, open_database
from tests.dashboard.harness import read_site_text
from tests.dashboard.own_study import DIRECTORY_NAME, MODEL, RATERS

PRIVATE = [DIRECTORY_NAME, "secret3", "secret5", *RATERS]


def dump_tables(connection):
    return str(
        [connection.execute(f"FROM {table}").fetchall() for table in writing.find_tables_with_columns(connection)]
    )


def test_every_table_is_either_public_or_known_to_be_private():
    connection = duckdb.connect()
    writing.create_schema(connection)
    rest = set(writing.find_tables_with_columns(connection)) - {*AGGREGATE_TABLES, *ITEM_TABLES}
    rater_tables = {"answers", "person_accuracy", "rater_quality", "suggested_exclusions"}
    assert rest == rater_tables | {"steps", "excluded_items", "item_covariates", "word_covariates"}


def test_the_copy_and_the_site_hold_no_path_rater_or_withheld_word(own_database, own_site, tmp_path):
    write_public_copy(own_database, tmp_path / "public.duckdb")
    private, public = (dump_tables(open_database(path)) for path in (own_database, tmp_path / "public.duckdb"))
    site = read_site_text(own_site)
    for text in PRIVATE:
        assert text in private
        assert text not in public
        assert text not in site
    assert "școală" in public
    assert "școală" in site


def test_results_are_copied_unchanged_even_for_withheld_items(own_database):
    public = open_public_view(own_database, ["mine"])
    results = "FROM results ORDER BY ALL"
    assert public.execute(results).fetchall() == open_database(own_database).execute(results).fetchall()
    assert [table for table in ITEM_TABLES if public.execute(f"FROM {table}").fetchall()] == []


def test_no_mean_gives_one_raters_answer_away(own_database):
    rated = open_public_view(own_database).execute("SELECT raters, item FROM item_ratings").fetchall()
    # With the mean of all three beside the mean of two, the excluded rater's answers could be worked out.
    assert len({raters for raters, _ in rated}) == 1
    assert {item for _, item in rated} == set(range(1, 30)) - {11}


@pytest.mark.parametrize(
    "message",
    [
        "No such file: '/data/Lee, Ann/marker/x.vec'",
        "Cannot read /data/my marker",
        "Cannot read clients/marker/x.vec",
        r"Cannot read 'C:\Users\Lee; marker\x.vec'.",
        "It failed with KeyError: marker",
    ],
)
def test_no_exception_text_is_public(create_modified_database, message):
    copy = create_modified_database(
        "UPDATE datasets SET aggregates_only = false; INSERT INTO problems VALUES ('model', 'm', ?)", message
    )
    assert open_public_view(copy).execute("FROM problems").fetchall() == [("model", "m", REDACTED_MESSAGE)]


def test_a_model_name_derived_from_a_mistyped_path_is_not_public(create_modified_database):
    copy = create_modified_database("INSERT INTO problems VALUES ('model', 'ann@marker.example/models/bert', '')")
    assert "marker" not in dump_tables(open_public_view(copy))


def test_only_allowed_settings_keep_their_text(create_modified_database):
    allowed = {"family": "bart", "templates": ["{a} / {b} and /c/"], "sources": {"file": "0f" * 32}, "layer": 6}
    private = {"new_setting": "clients/marker, x", "input": {"paths": ["marker"], "pooling": "mean"}}
    copy = create_modified_database(
        "UPDATE units SET environment = ?", json.dumps({"torch": "2.13.0+cpu", "cache": "marker"})
    )
    with writing.open_transaction(copy) as connection:
        connection.execute("UPDATE models SET provenance = ?", [json.dumps(allowed | private)])
    public = open_public_view(copy)
    assert "marker" not in dump_tables(public)
    provenance, environment = public.execute("SELECT provenance, environment FROM models, units").fetchone()
    redacted = {"new_setting": REDACTED_VALUE, "input": {"paths": [REDACTED_VALUE], "pooling": "mean"}}
    assert json.loads(provenance) == allowed | redacted
    assert json.loads(environment) == {"torch": "2.13.0+cpu", "cache": REDACTED_VALUE}


@pytest.mark.data
def test_the_provenance_of_catalogue_entries_is_published_whole(quick_database):
    query = "SELECT provenance FROM models UNION SELECT provenance FROM datasets UNION SELECT environment FROM units"
    assert REDACTED_VALUE not in str(open_public_view(quick_database).execute(query).fetchall())


def test_a_description_is_published_as_written(create_modified_database):
    description = "Minimal pairs of /p/ and /b/, rated 1/7 to 7/7."
    copy = create_modified_database("UPDATE datasets SET description = ?", description)
    assert open_public_view(copy).execute("SELECT DISTINCT description FROM datasets").fetchall() == [(description,)]


def test_every_column_that_describes_a_run_has_a_public_expression():
    connection = duckdb.connect()
    writing.create_schema(connection)
    for table, expressions in PUBLIC_COLUMNS.items():
        assert set(connection.table(table).columns) == set(expressions)


def test_an_unlisted_column_is_not_public(create_modified_database):
    copy = create_modified_database("ALTER TABLE models ADD COLUMN command_line TEXT DEFAULT 'marker'")
    assert "marker" not in dump_tables(open_public_view(copy))


@pytest.mark.parametrize(
    ("change", "public"),
    [
        ("DELETE FROM exclusions", {"en", "en-experts", "ro"}),
        ("DELETE FROM exclusions; UPDATE datasets SET aggregates_only = dataset = 'mine'", {"ro"}),
        ("UPDATE exclusions SET n_raters = 1", {"ro"}),
    ],
)
def test_a_translation_carries_no_ratings_that_their_own_dataset_hides(create_modified_database, change, public):
    copy = create_modified_database(f"""
        UPDATE datasets SET alignment = 'both', aggregates_only = false;
        UPDATE datasets SET language = 'ro', raters = 'ro' WHERE dataset = 'secret';
        DELETE FROM rater_groups WHERE dataset = 'secret';
        DELETE FROM ratings WHERE dataset = 'secret';
        INSERT INTO rater_groups SELECT 'secret', name, name[:2], '' FROM unnest(['ro', 'en', 'en-experts']) g(name);
        INSERT INTO ratings SELECT dataset, 1, raters, 5 FROM rater_groups WHERE dataset = 'secret';
        {change}
    """)
    shown = open_public_view(copy).execute("SELECT raters FROM item_ratings WHERE dataset = 'secret'").fetchall()
    assert {raters for (raters,) in shown} == public


def test_a_mistyped_dataset_is_refused_rather_than_published(own_database):
    with pytest.raises(DatabaseError, match="mine, secret"):
        open_public_view(own_database, ["mien"])


def test_custom_prompt_of_a_model_that_scored_withheld_items_is_not_public(create_modified_database):
    copy = create_modified_database(
        "UPDATE models SET provenance = ?", json.dumps({"prompt": "secret5 and secret6: 3. {a} and {b}:"})
    )
    with writing.open_transaction(copy) as connection:
        connection.execute("UPDATE units SET environment = (SELECT any_value(provenance) FROM models)")
    assert "secret5" not in dump_tables(open_public_view(copy))
    with writing.open_transaction(copy) as connection:
        connection.execute("UPDATE datasets SET aggregates_only = false")
    assert "secret5 and secret6" in dump_tables(open_public_view(copy))


@pytest.mark.parametrize(
    ("table", "options", "expected_items"),
    [
        ("w1,w2,ann_mean;a,b,1;a,c,2;a,d,4", {}, [1, 2, 3]),
        ("w1,w2,rater1;a,b,1;a,c,2;a,d,4", {}, []),
        ("w1,w2,rater1,rater2;a,b,1,5;a,c,2,1;a,d,4,2", {"rating": "rater1"}, []),
        ("w1,w2,rating,n_raters;a,b,1,3;a,c,2,1;a,d,4,2", {}, [1, 3]),
        ("w1,w2,rating;a,b,1;a,c,2;" + "a,d,4;a,d,5;a,b,2;" * 2, {}, [1, 3]),
    ],
    ids=["means", "one rater's column", "one of several raters", "a count of raters", "unnamed raters"],
)
def test_one_persons_rating_in_a_single_column_is_not_public(tmp_path, skip_statistics, table, options, expected_items):
    (tmp_path / "pilot.csv").write_text(table.replace(";", "\n"))
    model, database = {"a": [1, 0], "b": [1, 1], "c": [1, 2], "d": [0, 1]}, tmp_path / "results.duckdb"
    simatlas.evaluate_models({"model": model}, [tmp_path / "pilot.csv"], database=database, **options)
    assert (
        open_public_view(database).sql("SELECT item FROM ratings ORDER BY ALL").df()["item"].tolist() == expected_items
    )


def test_removing_a_model_from_a_public_copy_ranks_the_rest_on_withheld_datasets(create_modified_database, tmp_path):
    private = create_modified_database("""
        INSERT INTO planned_tests BY NAME
        SELECT dataset, 1 AS position, model_a, model_b, difference, p FROM model_pairs WHERE dataset = 'secret';
        UPDATE ranks SET position = 2, tier = 2, rank_high = 2
    """)
    write_public_copy(private, tmp_path / "public.duckdb")
    remove_entries(tmp_path / "public.duckdb", models=[MODEL])
    connection = open_database(tmp_path / "public.duckdb")
    ranks = connection.sql("SELECT dataset, position, tier, rank_low, rank_high FROM leaderboard ORDER BY ALL")
    assert ranks.fetchall() == [("mine", 1, 1, 1, 1), ("secret", 1, 1, 1, 1)]
    assert connection.sql("SELECT p, missing FROM planned_tests").fetchall() == [(None, f"no scores from {MODEL}")]
    assert (
        connection.sql("FROM power_projections").fetchall()
        == connection.sql("FROM variance_components").fetchall()
        == []
    )
