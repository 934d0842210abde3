"""The public copy of a results database: no local path, exception text, single rater's answer or aggregates-only item.

It is built from allowlists of tables, columns and settings. `open_public_view` applies them, and
`write_public_copy` saves the result.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import duckdb

from simatlas_db.reading import NEW_FILE_OPTIONS, check_dataset_names, open_database, quote_sql_literal
from simatlas_db.schema import Visibility, create_schema, list_tables

AGGREGATE_TABLES = list_tables(Visibility.AGGREGATE)
ITEM_TABLES = list_tables(Visibility.ITEM)
_LARGE_TABLES = {"item_rows", "choice_counts", "scores", "details", "held_out_scores", "relation_probabilities"}
"""`open_public_view` exposes these as views instead of copying them."""

REDACTED_MESSAGE = "Not computed in full. `simatlas dashboard --private` shows the cause."
REDACTED_VALUE = "[not published]"

_PUBLIC_TEXT_SETTINGS = {
    "acceleration", "checkpoint", "column", "device", "examples", "family", "heading", "layer", "measure", "method",
    "pair_vector", "pooling", "precision", "prompt", "property", "ranking", "raters", "reference", "revision", "scale",
    "score", "source", "template", "templates", "units", "without", "wordnet",
}  # fmt: skip
"""The keys of `provenance` and `environment` whose text is public. None of them may store a path or a credential."""
_REFERENCE_WORDS_KEY = re.compile("reference words for [a-z]+")
_DIGEST_OR_VERSION = re.compile(r"[0-9a-f]{32,64}|\d+(\.\d+)+[\w.+]*")


def _copy_columns(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_MAY_QUOTE_WITHHELD_ITEMS = """model IN (
    SELECT model FROM atlas.models JOIN atlas.units USING (model) WHERE dataset IN (FROM withheld)
    AND (json_array_length(provenance, 'examples') > 0 OR (provenance ->> 'prompt') IS NOT NULL))"""
"""If a model scored an aggregates-only dataset, its examples and its custom prompt may hold that dataset's items."""


def _build_settings_expression(column: str) -> str:
    """Return the SQL that filters the JSON `column` of a model's row."""
    members = ", ".join(
        f"'{key}', if(({column} ->> '{key}') IS NOT NULL, {quote_sql_literal(REDACTED_VALUE)}, NULL)"
        for key in ("examples", "prompt")
    )
    redacted = f"json_merge_patch({column}, json_object({members}))"
    return f"filter_settings(if({_MAY_QUOTE_WITHHELD_ITEMS}, {redacted}, {column})::TEXT)::JSON"


_ENTRY_COLUMNS = _copy_columns("description citation bibtex licence") | {
    "provenance": "filter_settings(provenance::TEXT)::JSON",
    "origin": "if(origin = 'catalogue', origin, 'user')",
    "key": "''",
}
PUBLIC_COLUMNS = {
    "problems": {
        "subject": "subject",
        # The name of a model that failed to load can be derived from a mistyped path.
        "name": rf"if(regexp_full_match(name, '[^/\\]*'), name, {quote_sql_literal(REDACTED_VALUE)})",
        "message": quote_sql_literal(REDACTED_MESSAGE),
    },
    "datasets": {
        **_copy_columns("dataset title task response_type operand_size language alignment n_items raters item_set"),
        **_copy_columns("has_contexts"),
        **_copy_columns("question metric within_grouping legacy_statistics"),
        **_ENTRY_COLUMNS,
        "aggregates_only": "dataset IN (FROM withheld)",
        "analysis": "json_object('resamples', analysis->'resamples', 'seed', analysis->'seed')",
        "items_key": "''",  # The empty key identifies a public copy to the migration.
    },
    "models": {
        **_copy_columns("model kind published trained_on caveat variant_of published_copy_of series axis axis_value"),
        **_ENTRY_COLUMNS,
        "provenance": _build_settings_expression("provenance"),
    },
    "units": {
        **_copy_columns("dataset model n_layers computed_at"),
        "environment": _build_settings_expression("environment"),
        "key": "''",
    },
    "exclusions": _copy_columns("dataset name n_items n_raters reason"),
}
"""For each table that describes a run, the SQL expression of each column. An unlisted column is omitted."""

_PUBLIC_RATINGS = """
    (dataset, item, raters) NOT IN (SELECT (dataset, item, raters) FROM atlas.answers GROUP BY ALL
                                    HAVING count(DISTINCT rater) = 1)
    AND (dataset, raters) NOT IN (
        SELECT (d.dataset, g.raters) FROM atlas.datasets d JOIN atlas.rater_groups g USING (dataset)
        -- The source of a group's ratings is the dataset itself, or the translation whose words they rated.
        JOIN atlas.datasets source
        ON source.dataset = d.dataset OR (source.alignment = d.alignment AND source.language = g.language)
        WHERE g.raters != d.raters AND (
            source.dataset IN (FROM withheld)
            -- The means with and without the excluded raters would reveal those raters' answers.
            OR source.dataset IN (SELECT dataset FROM atlas.exclusions WHERE n_raters > 0)))
"""
_PUBLIC_ROW_CONDITIONS = {
    "meta": "key IN ('format_version', 'title', 'authors', 'abstract')",
    "ratings": _PUBLIC_RATINGS,
    "human_accuracy": "n > 1",
    "matrix_words": "NOT has_single_answers",
    "matrix_maps": """(dataset, subset) IN (
        SELECT (dataset, subset) FROM atlas.matrix_words WHERE NOT has_single_answers)""",
    "choice_counts": "n_people > 1",
    # A model's credit on an item, together with its scores, would reveal the choice.
    "held_out_scores": """NOT EXISTS (
        FROM atlas.choice_counts c
        WHERE c.dataset = held_out_scores.dataset AND c.item = held_out_scores.item AND n_people = 1)""",
}


def filter_settings(value: Any, key: str = "") -> Any:
    """Return the JSON `value` with each string redacted, unless it is a digest, a version or under an allowed `key`."""
    if isinstance(value, dict):
        return {name: filter_settings(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [filter_settings(element, key) for element in value]
    if not isinstance(value, str) or _DIGEST_OR_VERSION.fullmatch(value):
        return value
    return value if key in _PUBLIC_TEXT_SETTINGS or _REFERENCE_WORDS_KEY.fullmatch(key) else REDACTED_VALUE


def _build_public_query(table: str, withheld_datasets: Collection[str]) -> str:
    columns = ", ".join(f"{expression} AS {name}" for name, expression in PUBLIC_COLUMNS.get(table, {}).items())
    withheld = ", ".join(map(quote_sql_literal, withheld_datasets))
    dataset_condition = f"dataset NOT IN ({withheld})" if withheld and table in ITEM_TABLES else "true"
    return f"""
        WITH withheld AS (SELECT unnest([{withheld}]::TEXT[]))
        SELECT {columns or "*"} FROM atlas.{table}
        WHERE {dataset_condition} AND {_PUBLIC_ROW_CONDITIONS.get(table, "true")}
    """


def open_public_view(path: Path, aggregates_only: Collection[str] = ()) -> duckdb.DuckDBPyConnection:
    """Return a connection whose default database has the whole schema but only the public content of `path`.

    The private file stays attached, so untrusted queries must run on the output of `write_public_copy` instead.
    """
    if aggregates_only:
        check_dataset_names(path, aggregates_only)
    connection = open_database(path)
    flagged = connection.execute("SELECT dataset FROM datasets WHERE aggregates_only").fetchall()
    withheld_datasets = sorted({*aggregates_only, *(name for (name,) in flagged)})
    connection.create_function("filter_settings", _filter_serialized_settings)
    connection.execute("USE memory")
    create_schema(connection)
    for table in (*AGGREGATE_TABLES, *ITEM_TABLES):
        query = _build_public_query(table, withheld_datasets)
        if table in _LARGE_TABLES:
            connection.execute(f"DROP TABLE memory.{table}; CREATE VIEW memory.{table} AS {query}")
        else:
            connection.execute(f"DELETE FROM memory.{table}; INSERT INTO memory.{table} BY NAME {query}")
    connection.remove_function("filter_settings")
    return connection


def materialize_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Replace the views with the most joins by tables, on a connection from `open_public_view`.

    Planning those joins takes longer than running most queries.
    """
    for view in ("items", "item_categories", "leaderboard"):
        connection.execute(f"""
            CREATE TABLE memory.view_rows AS FROM memory.{view};
            DROP VIEW memory.{view};
            ALTER TABLE memory.view_rows RENAME TO {view}
        """)


def _filter_serialized_settings(settings: str) -> str:
    return json.dumps(filter_settings(json.loads(settings)))


def write_public_copy(path: Path, target: Path, aggregates_only: Collection[str] = ()) -> None:
    """Write the public copy to the new file `target`, so that its free blocks hold no deleted private row."""
    with open_public_view(path, aggregates_only) as connection:
        connection.execute(
            f"ATTACH {quote_sql_literal(target)} AS copy (TYPE duckdb, {NEW_FILE_OPTIONS}); USE copy; BEGIN"
        )
        create_schema(connection)
        connection.execute("DELETE FROM copy.meta")
        for table in (*AGGREGATE_TABLES, *ITEM_TABLES):
            connection.execute(f"INSERT INTO copy.{table} BY NAME FROM memory.{table}")
        connection.execute("COMMIT; CHECKPOINT copy")
