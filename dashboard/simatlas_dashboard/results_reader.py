"""Runs named queries on one version of a results database, and prepares their rows for display."""

import copy
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import duckdb

from simatlas_dashboard import formatting, marks
from simatlas_db.queries.datasets import get_datasets, get_metadata, get_models
from simatlas_db.queries.query import BATCH_KEY_COLUMN, Query

Row = dict[str, Any]

MAX_PLOTTED_ITEMS = 7_000
"""A scatter plot of a larger dataset shows a sample of this size."""

_MAX_CACHED_ROWS = 300
_MAX_CACHED_QUERIES = 1_000


@dataclass(frozen=True)
class Rows:
    """A query's result, with None for NULL. A column whose name starts with `_` is omitted from downloads."""

    records: list[Row]
    sql: str = ""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Row:
        return self.records[index]

    def get_column(self, name: str) -> list[Any]:
        """Return the values of the column `name`, in row order."""
        return [row[name] for row in self.records]

    def filter_rows(self, predicate: Callable[[Row], Any]) -> Self:
        """Return a copy with the rows for which `predicate` is true."""
        return replace(self, records=[row for row in self.records if predicate(row)])

    def assign_columns(self, **columns: Callable[[Row], Any]) -> Self:
        """Return a copy with each of `columns` computed from the original row."""
        records = [row | {name: compute(row) for name, compute in columns.items()} for row in self.records]
        return replace(self, records=records)


class ResultsReader:
    """Thread-safe access to the results, with their metadata cached.

    Args:
        connection: A connection to a results database or to its public view.
        site_item_limit: The most items of one dataset that a static site holds, or None on the live dashboard.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, site_item_limit: int | None = None) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._cached_rows: dict[Query, Rows] = {}
        self._batches: dict[str, dict[tuple[Any, ...], list[Row]]] = {}
        self.site_item_limit = site_item_limit

    def copy_with_new_cursor(self) -> Self:
        """Return a reader that can run a query while this one does. It shares the cached rows, but no batch."""
        reader = copy.copy(self)
        reader._connection, reader._lock, reader._batches = self._connection.cursor(), threading.Lock(), {}
        return reader

    def fetch_rows(self, query: Query) -> Rows:
        """Run `query`, and return its rows with each DOUBLE column rounded to six significant digits.

        A site has every view of a page, so it runs `query.batch_sql` once instead of one query for each view.
        """
        is_site = self.site_item_limit is not None
        if is_site and query.batch_sql:
            return Rows(self._fetch_batch(query.batch_sql).get(query.batch_key, []), query.sql)
        if (cached_rows := self._cached_rows.get(query)) is not None:
            return cached_rows
        rows = Rows(self._fetch_records(query), query.sql)
        # The small queries behind controls recur in every view.
        if len(rows) <= _MAX_CACHED_ROWS and (is_site or len(self._cached_rows) < _MAX_CACHED_QUERIES):
            self._cached_rows[query] = rows
        return rows

    def _fetch_batch(self, sql: str) -> dict[tuple[Any, ...], list[Row]]:
        if sql not in self._batches:
            records_by_key = defaultdict(list)
            for record in self._fetch_records(Query(sql)):
                records_by_key[tuple(record.pop(BATCH_KEY_COLUMN))].append(record)
            self._batches[sql] = records_by_key
        return self._batches[sql]

    def _fetch_records(self, query: Query) -> list[Row]:
        with self._lock:
            records = query.fetch_records(self._connection)
            double_columns = [column[0] for column in self._connection.description if column[1] == "DOUBLE"]
        for name in double_columns:
            for row in records:
                row[name] = row[name] and float(f"{row[name]:.6g}")
        return records

    def fetch_column(self, query: Query, name: str) -> list[Any]:
        """Run `query`, and return the values of its column `name`."""
        return self.fetch_rows(query).get_column(name)

    def fetch_display_rows(self, query: Query) -> Rows:
        """Run `query`, and add the display columns that its columns allow: label, mark, intervals and p value."""
        rows = self.fetch_rows(query)
        column_names = set(rows[0] if rows else ())
        columns: dict[str, Callable[[Row], Any]] = {}
        if "model" in column_names:
            columns["label"] = lambda row: self.get_label(row["model"])
            columns["_colour"] = lambda row: self.get_mark(row["model"]).colour
            columns["_shape"] = lambda row: self.get_mark(row["model"]).shape_index
        if "ci_low" in column_names:
            columns["_interval"] = lambda row: formatting.format_interval(row["ci_low"], row["ci_high"])
        if "p_adjusted" in column_names:
            columns["_p"] = lambda row: formatting.format_p_value(row["p_adjusted"])
        if {"difference", "ci_low"} <= column_names and "clear" not in column_names:
            columns["clear"] = formatting.is_clear
        if "rank_low" in column_names:
            columns["_rank_interval"] = formatting.format_rank_interval
        return rows.assign_columns(**columns)

    @cached_property
    def meta(self) -> dict[str, str]:
        """The `meta` table as a dict."""
        return {row["key"]: row["value"] for row in self.fetch_rows(get_metadata())}

    @property
    def title(self) -> str:
        """The study's title, or the product's name."""
        return self.meta.get("title") or "simatlas"

    @cached_property
    def datasets(self) -> dict[str, Row]:
        """The rows of `get_datasets`, by name."""
        return {row["dataset"]: row for row in self.fetch_rows(get_datasets())}

    @cached_property
    def models(self) -> dict[str, Row]:
        """The rows of `get_models`, by name. Layered models are first, so their curves get the most distinct shapes."""
        return {row["model"]: row for row in self.fetch_rows(get_models())}

    @cached_property
    def _marks(self) -> dict[str, marks.Mark]:
        return marks.assign_marks(self.models.values())

    def get_mark(self, model: str | None) -> marks.Mark:
        """Return the colour and shape of `model`, or `HUMAN_MARK` if it is not a model's name."""
        return self._marks.get(model or "", marks.HUMAN_MARK)

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels = {name: _format_label(row, marks.get_model_title(row)) for name, row in self.models.items()}
        # Charts have one row per label, so models that share one are shown under their own names.
        counts = Counter(labels.values())
        return labels | {
            name: _format_label(row, name) for name, row in self.models.items() if counts[labels[name]] > 1
        }

    def get_label(self, model: str | None) -> str | None:
        """Return the readable name of `model` with its qualifiers, or `model` if it is not a model's name."""
        return self._labels.get(model or "", model)


def _format_label(model: Row, title: str) -> str:
    """Return `title` and, in brackets, the caveat of `model` and whether it is published or a control."""
    qualifiers: list[Any] = [
        model["caveat"] or (model["trained_on"] and "trained"),
        # A qualifier that the title already contains is not repeated.
        model["published"] and "published" not in title.split("-") and "published",
        model["kind"] == "control" and "control" not in title and "control",
    ]
    return f"{title} ({'; '.join(filter(None, qualifiers))})" if any(qualifiers) else title
