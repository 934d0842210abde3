"""Extract a table's header and columns from a file's rows, skipping titles and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simatlas.core.errors import InputError
from simatlas.datasets.files import cells, names
from simatlas.datasets.files.layout import TableLayout
from simatlas.datasets.files.records import RECORD_FORMATS
from simatlas.datasets.files.rows import MAX_CELLS, Row, read_rows
from simatlas.datasets.files.table import Column, Table

_MAX_TITLE_ROWS = 30
_LOG_HEADER = re.compile(r"rt|trial[_.]\w+|\w+\.thisN")


class _RecordTable(Table):
    def format_location(self, line: Any) -> str:
        return f"record {line}"


def read_table(path: Path, layout: TableLayout, *, is_first_row_header: bool = False) -> Table:
    """Return the table in the file `path`. Raise InputError if it is unreadable, empty, ambiguous or too large."""
    rows, form = read_rows(path, layout)
    has_records = path.suffix.lower() in RECORD_FORMATS
    positional_header = _find_positional_header(rows, layout)
    if has_records:
        header: Row | None = rows[0]
    elif is_first_row_header:
        header = next((row for row in rows if not _is_note(row)), rows[0])
    else:
        header = positional_header or _find_header(path, rows, layout)
    body = rows[1:] if has_records else _extract_body(rows, header)
    if not body:
        raise InputError(f"{path} has no rows of data. It needs one row per item, such as: cat,dog,7.5")
    headers = _get_column_headers(path, None if positional_header else header, body)
    lines = pd.Index([row.line for row in body])
    if len(body) * len(headers) > MAX_CELLS:
        raise InputError(
            f"{path}: {len(body):,} rows of {len(headers):,} cells exceed the limit of {MAX_CELLS:,} cells."
        )
    grid = pd.DataFrame([row.cells + [""] * (len(headers) - len(row.cells)) for row in body], lines, dtype=object)
    columns = [Column(index + 1, name, grid[index]) for index, name in enumerate(headers)]
    if has_records:
        columns = [replace(one, has_native_numbers=not one.cells.str.contains(",").any()) for one in columns]
        return _RecordTable(str(path), columns, form, layout.decimal)
    form += ", no header" if header is None else f", header on line {header.line}"
    if skipped := sorted({row.line for row in rows if row is not header}.difference(lines)):
        form += f", titles and notes skipped (line {', '.join(map(str, skipped[:10]))}{' …' * (len(skipped) > 10)})"
    return Table(str(path), columns, form, layout.decimal)


def _is_note(row: Row) -> bool:
    return row.count_filled_cells() == 1 or re.match(r"#(\s|$)", row.cells[0]) is not None


def _find_positional_header(rows: list[Row], layout: TableLayout) -> Row | None:
    """Return the first row if it only numbers the columns, as pandas' default header `0,1,2` does."""
    table_rows = [row for row in rows[:_MAX_TITLE_ROWS] if not _is_note(row)]
    if layout.header is False or len(table_rows) < 2:
        return None
    labels = table_rows[0].cells if table_rows[0].cells[0] else table_rows[0].cells[1:]  # an index has no label
    numbers = [cells.parse_number(label, None) if cells.is_bounded_number(label) else None for label in labels]
    is_sequence = any(numbers == list(range(start, start + len(labels))) for start in (0, 1))
    has_text_below = any(cell and not cells.is_number(cell) for row in table_rows[1:] for cell in row.cells)
    return table_rows[0] if is_sequence and has_text_below else None


def _find_header(path: Path, rows: list[Row], layout: TableLayout) -> Row | None:
    if layout.header is False:
        return None
    top = rows[:_MAX_TITLE_ROWS]
    for index, row in enumerate(top):
        is_certain = any(names.infer_role(cell) == "rating" for cell in row.cells)  # then a title may look like an item
        if _has_word_headers(row, layout) and sum(map(_is_data, top[:index])) <= 2 * is_certain:
            return row
    modal_width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    first = next(
        (row for row in top if row.count_filled_cells() >= max(2, min(3, modal_width)) and not _is_note(row)), None
    )
    if first is None or layout.header:
        return first
    roles = set(map(names.infer_role, first.cells))
    has_log_fields = {"rater", "rating"} <= roles or any(map(_LOG_HEADER.fullmatch, first.cells))
    if has_log_fields and len(first.cells) > 3 and not any(map(cells.is_number, first.cells)):
        return first  # in a log, most rows may have no number under the answer's header
    # Text above a numeric column is either an unrecognised header or a first item with an invalid rating.
    below = [row for row in top if row.line > first.line and not _is_note(row)]
    above_numbers = [
        cell
        for index, cell in enumerate(first.cells)
        if 2 * sum(index < len(row.cells) and cells.is_number(row.cells[index]) for row in below) > len(below)
    ]
    if any(names.infer_role(cell) == "rating" or names.is_distance(cell) for cell in above_numbers):
        return first
    if sum(names.infer_role(cell) in {"option", "correct"} for cell in first.cells) >= 2:
        return first
    if above_numbers and not any(cells.is_number(cell) or cell.lower() in cells.NO_ANSWER for cell in above_numbers):
        raise InputError(
            f"{path}, line {first.line}: {above_numbers[0][:40]!r} is not a number, so this line is a header or an "
            "item with an invalid rating. Use --header, or correct it."
        )
    return None


def _is_data(row: Row) -> bool:
    return row.count_filled_cells() >= 3 and not _is_note(row) and any(map(cells.is_number, row.cells))


def _has_word_headers(row: Row, layout: TableLayout) -> bool:
    """True if `row` holds the headers of word columns. Rows such as `left, right, 2.5` and `a, b, 7` are data."""
    requested = {name.strip().lower() for name in layout.list_column_names() if not re.fullmatch(r"[\d\s-]+", name)}
    requested -= {"file"}  # the column that a directory adds
    if requested and requested <= {cell.lower() for cell in row.cells}:
        return True
    numbers = [cell for cell in row.cells if cells.is_number(cell)]
    has_rater_numbers = len(numbers) > 1 and all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    return bool(names.find_word_series(row.cells)) and (not numbers or has_rater_numbers)


def _extract_body(rows: list[Row], header: Row | None) -> list[Row]:
    if header is not None:  # concatenated files repeat their header
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    items = [index for index, row in enumerate(rows) if not _is_note(row)]
    if not items:
        return []
    # A single cell between items or directly below the last one is more likely a truncated item than a note.
    end = items[-1] + 1
    while end < len(rows) and rows[end].line == rows[end - 1].line + 1:
        end += 1
    return [row for row in rows[0 if header else items[0] : end] if not re.match(r"#\s|```", row.cells[0])]


def _get_column_headers(path: Path, header: Row | None, body: list[Row]) -> Sequence[str | None]:
    """Return one header for each column. Raise InputError for a row with more cells than `header`."""
    width = max(len(row.cells) for row in body)
    if header is None:
        return [None] * width
    headers = header.cells
    has_row_numbers = all(row.cells[0] == str(number) for number, row in enumerate(body, 1))
    if width == len(headers) + 1 and has_row_numbers and names.infer_role(headers[0]) != "id":
        headers = ["", *headers]  # R's write.table gives its row numbers no header
    for row in body:
        if len(row.cells) > len(headers):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the header names {len(headers)}. Name every "
                "column, and put a phrase or a number like 7,5 in quotes if it holds the delimiter (see --delimiter)."
            )
    return headers
