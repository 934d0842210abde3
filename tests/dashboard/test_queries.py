"""The named queries on a plain connection."""

from collections import defaultdict
from itertools import product

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_db.public import open_public_view
from simatlas_db.queries import results
from simatlas_db.queries.query import build_query
from simatlas_db.reading import open_database
from tests.dashboard.own_study import MODEL

PARAMETER_TEXT = st.text(st.sampled_from("a'\"\\$;- \nș")) | st.sampled_from(["$text", "$texts", "$absent"])


@pytest.fixture(scope="module")
def memory_connection():
    return duckdb.connect()


@given(text=PARAMETER_TEXT, texts=st.lists(PARAMETER_TEXT, max_size=3))
def test_parameters_round_trip_as_literals(memory_connection, text, texts):
    query = build_query(
        "SELECT $text AS a, $texts AS b, $none AS c, $size AS d", text=text, texts=texts, none=None, size=3
    )
    assert query.fetch_records(memory_connection) == [{"a": text, "b": texts, "c": None, "d": 3}]


@pytest.mark.parametrize(
    ("query", "view", "expected_values"),
    [
        (results.get_leaderboard(), "leaderboard", {}),
        (results.get_leaderboard("secret"), "leaderboard", {"dataset": "secret"}),
        (results.get_item_scores("mine", MODEL), "item_scores", {"dataset": "mine", "model": MODEL}),
        (results.get_comparisons(model_a=MODEL), "comparisons", {"model_a": MODEL}),
        (results.get_results("mine", metric="pearson"), "results", {"dataset": "mine", "metric": "pearson"}),
    ],
)
def test_frame_has_the_views_columns_and_matching_rows_at_full_precision(own_database, query, view, expected_values):
    connection = open_database(own_database)
    expected = connection.table(view).df()
    for name, value in expected_values.items():
        expected = expected[expected[name] == value]
    assert len(expected) > 0
    actual, expected = (
        frame.sort_values(list(frame.columns), ignore_index=True) for frame in (query.fetch_frame(connection), expected)
    )
    assert_frame_equal(actual, expected, check_exact=True, check_dtype=False)


def test_each_batch_holds_the_rows_of_its_single_queries(large_database, monkeypatch):
    connection = open_public_view(large_database)
    reader, queries_by_batch = ResultsReader(connection, site_item_limit=100), defaultdict(set)
    fetch_rows = reader.fetch_rows

    def record_query(query):
        queries_by_batch[query.batch_sql].add(query)
        return fetch_rows(query)

    monkeypatch.setattr(reader, "fetch_rows", record_query)
    for page, selection in product(PAGES, [{"model": "deep"}, {"model": "flat", "subset": "pos:V"}]):
        page.build_view(reader, {"dataset": "pairs"} | selection)
    del queries_by_batch[""]
    assert sum(len(queries) > 1 for queries in queries_by_batch.values()) >= 10
    live_reader = ResultsReader(connection)
    for query in set().union(*queries_by_batch.values()):
        assert fetch_rows(query) == live_reader.fetch_rows(query)
