"""An SQL statement whose parameters are written as literals, so that the SQL shown is the SQL that ran."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import duckdb

from simatlas_db.reading import quote_sql_literal

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]
Parameter = str | float | Iterable[str] | None


BATCH_KEY_COLUMN = "_batch_key"


@dataclass(frozen=True)
class Query:
    """A complete statement, which any DuckDB client can run on the results database."""

    sql: str
    batch_sql: str = ""
    """If not empty, a statement that selects the rows of `sql` for every value of some of its parameters at once."""
    batch_key: tuple[Parameter, ...] = ()
    """The value of `BATCH_KEY_COLUMN` in those rows of `batch_sql` that `sql` selects."""

    def fetch_records(self, connection: duckdb.DuckDBPyConnection) -> list[Record]:
        """Run the query on `connection`, and return a dict for each row, with None for NULL."""
        cursor = connection.execute(self.sql)
        column_names = [column[0] for column in cursor.description]
        return [dict(zip(column_names, values, strict=True)) for values in cursor.fetchall()]

    def fetch_frame(self, connection: duckdb.DuckDBPyConnection) -> "pd.DataFrame":
        """Run the query on `connection`, and return its rows as a DataFrame, at full precision."""
        return connection.execute(self.sql).df()


def build_query(template: str, batch_by: Iterable[str] | None = None, /, **parameters: Parameter) -> Query:
    """Replace each `$name` in `template` by the SQL literal of `parameters[name]`, in one pass.

    Args:
        template: The SQL.
        batch_by: The parameters that `Query.batch_sql` leaves open, or None for no batch. Each must occur only as
            `name = $name`, and be part of every window's partition and of every grouping. The final select list
            must start with `$batch_key`.
        parameters: The values.

    Raises:
        KeyError: `template` names a parameter that is not given.
    """
    template = textwrap.dedent(template).strip()
    literals = {name: _format_literal(value) for name, value in parameters.items()}
    sql = _substitute_names(template.replace("$batch_key ", ""), literals)
    if batch_by is None:
        return Query(sql)
    columns = {name: name for name in batch_by}
    key_column = f"[{', '.join(columns)}]::TEXT[] AS {BATCH_KEY_COLUMN},"
    batch_sql = _substitute_names(template, literals | columns | {"batch_key": key_column})
    return Query(sql, batch_sql, tuple(parameters[name] for name in columns))


def _substitute_names(template: str, replacements: Mapping[str, str]) -> str:
    return re.sub(r"\$(\w+)", lambda match: replacements[match[1]], template)


def build_filtered_query(relation: str, order_by: str, **column_values: str | None) -> Query:
    """Return a query for the rows of `relation` that have `column_values`. A value of None matches every row."""
    conditions = " AND ".join(f"{name} = ${name}" for name, value in column_values.items() if value is not None)
    where_clause = f" WHERE {conditions}" if conditions else ""
    batch_by = ["model"] if column_values.get("model") else None
    template = f"SELECT $batch_key * FROM {relation}{where_clause} ORDER BY {order_by}"
    return build_query(template, batch_by, **column_values)


def _format_literal(value: Parameter) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, str):
        return quote_sql_literal(value.replace("\0", ""))
    return f"[{', '.join(map(_format_literal, value))}]::TEXT[]"
