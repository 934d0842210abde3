"""Reshape similarity matrices, one for each rater or category, to a table with one row per answer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.tasks import WORD_TASK
from simatlas.datasets.files.file_sets import FILE_HEADER
from simatlas.datasets.files.layout import COLUMN_OPTIONS, Layout
from simatlas.datasets.files.layout_reader import LayoutReader
from simatlas.datasets.files.matrix_grid import MAX_TITLE_ROWS, MAX_WORDS, Matrix, find_header_index, parse_matrix
from simatlas.datasets.files.rows import MAX_BYTES, Row, is_workbook, read_rows, read_sheets
from simatlas.datasets.files.table import Column, Table

_SHEET_COLUMN = "sheet"
_ROUNDING_TOLERANCE = 0.051  # for a mean given to one decimal


@dataclass(frozen=True)
class MatrixTable(Table):
    """The columns word1, word2, rating and, for several sheets, rater or sheet."""

    matrices: list[Matrix]
    origins: np.ndarray
    """For each row, the index of its matrix and the line of its cell."""

    def format_location(self, line: Any) -> str:
        matrix = self.matrices[self.origins[line, 0]]
        return (f"sheet {matrix.sheet!r}, " if matrix.sheet else "") + matrix.source.format_location(
            self.origins[line, 1]
        )

    def format_message(self, message: str) -> str:
        return self.matrices[0].source.format_message(message)


def align_matrix_tables(tables: list[Table], layout: Layout) -> list[Table]:
    """Rebuild the matrices among several files' `tables`, so that a pair has the same word order in all of them."""
    matrices = [matrix for table in tables if isinstance(table, MatrixTable) for matrix in table.matrices]
    are_raters = layout.within is None and layout.where is None and len(matrices) == len(tables) > 1
    if are_raters and (mean := _find_mean_matrix(str(Path(tables[0].name).parent), matrices, FILE_HEADER)):
        raise InputError(
            f"{mean.source.name} is the mean of the other matrices, not a rater. Move it, or select the raters' files "
            "with a glob."
        )
    return [
        _build_table(table.name, table.matrices, layout, peers=matrices)
        if isinstance(table, MatrixTable) and len(tables) > 1
        else table
        for table in tables
    ]


def _read_file(path: Path, layout: Layout) -> Table | None:
    if not _allows_matrix(layout, str(path)):
        return None
    if is_workbook(path) and layout.sheet is None:
        return _read_workbook(path, layout)
    if layout.layout is None and not is_workbook(path) and not _has_few_lines(path):
        return None
    rows, form = read_rows(path, layout)
    return _read_rows(Table(str(path), [], form, layout.decimal), _remove_empty_margin(rows), layout)


def _reshape_frame(table: Table, layout: Layout) -> Table | None:
    index = table.columns[0].cells.index
    if not _allows_matrix(layout, table.name) or (layout.layout is None and len(index) > MAX_WORDS):
        return None
    headers = [column.header or "" for column in table.columns]
    grid = np.transpose([column.cells.to_numpy(object) for column in table.columns]).tolist()
    rows = [Row(line, cells) for line, cells in zip(index, grid, strict=True)]
    return _read_rows(table, [Row(index[0], headers), *rows] if any(headers[1:]) else rows, layout)


def _read_rows(source: Table, rows: list[Row], layout: Layout) -> Table | None:
    if layout.layout is None and find_header_index(rows) is None:
        return None
    return _build_table(source.name, [parse_matrix(source, rows, layout)], layout)


def _remove_empty_margin(rows: list[Row]) -> list[Row]:
    """Remove the empty columns to the left of a table."""
    width = min((next(index for index, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(row.line, row.cells[width:]) for row in rows] if width else rows


def _allows_matrix(layout: Layout, name: str) -> bool:
    """False if an option implies another layout. Raise InputError if it contradicts an explicit `layout`."""
    options = sorted(
        layout.model_dump(include={*COLUMN_OPTIONS, "split", "header"} - {"within"}, exclude_defaults=True)
    )
    options += ["task"] * (layout.task not in (None, WORD_TASK))
    if options and layout.layout == "matrix":
        raise InputError(f"{name}: the option `{options[0]}` does not apply to a matrix. Remove it.")
    return not options and layout.layout in (None, "matrix")


def _has_few_lines(path: Path) -> bool:
    """Spares a long list of items a second parse. `read_rows` reports an unreadable or oversized file."""
    try:
        return path.stat().st_size > MAX_BYTES or path.read_bytes().count(b"\n") <= 5 * MAX_WORDS
    except OSError:
        return True


def _read_workbook(path: Path, layout: Layout) -> Table | None:
    previews = read_sheets(path, layout, max_rows=2 * MAX_TITLE_ROWS)
    tables = [name for name, rows in previews.items() if any(row.count_filled_cells() >= 3 for row in rows)]
    sheets = [name for name in tables if find_header_index(_remove_empty_margin(previews[name])) is not None]
    if layout.layout is None and not sheets:
        return None
    if layout.layout is None and (others := [name for name in tables if name not in sheets]):
        raise InputError(
            f"{path}: the sheet {sheets[0]!r} holds a matrix, and {others[0]!r} another table. Use --layout matrix to "
            "read only the matrices, or choose one sheet with --sheet."
        )
    if not (sheets := sheets or tables):
        raise InputError(f"{path}: no sheet holds a matrix.")
    contents = {name: _remove_empty_margin(rows) for name, rows in read_sheets(path, layout).items()}
    matrices = [
        parse_matrix(Table(f"{path}, sheet {name!r}", [], "a workbook", layout.decimal), contents[name], layout, name)
        for name in sheets
    ]
    if layout.within is None and len(matrices) > 1:
        mean = _find_mean_matrix(str(path), matrices, _SHEET_COLUMN)
        matrices = [matrix for matrix in matrices if matrix is not mean]
    skipped = [name for name in tables if name not in {matrix.sheet for matrix in matrices}]
    return _build_table(str(path), matrices, layout, skipped_sheets=skipped)


def _find_mean_matrix(name: str, matrices: list[Matrix], unit: str) -> Matrix | None:
    """Return the one of several raters' `matrices` that is the mean of the others. `unit` is `sheet` or `file`.

    Raises:
        InputError: The matrices have no pair in common, so they cannot be raters.
    """
    answers = pd.concat([matrix.to_frame().stack().dropna() for matrix in matrices], axis="columns", ignore_index=True)
    totals, counts = answers.sum(axis="columns"), answers.count(axis="columns")
    if counts.max() < 2:
        raise InputError(
            f"{name}: no two {unit}s have a pair of words in common, so they are not raters of one matrix. "
            f"If each is a category, use --within {unit}."
        )
    tolerance = min(_ROUNDING_TOLERANCE, 0.01 * (answers.max(axis=None) - answers.min(axis=None)))
    if len(matrices) > 2 and answers.std(axis="columns").max() > tolerance:
        for index, matrix in enumerate(matrices):
            if (answers[index] - (totals - answers[index]) / (counts - 1)).abs().max() <= tolerance:
                return matrix
    return None


def _build_table(
    name: str,
    matrices: list[Matrix],
    layout: Layout,
    peers: list[Matrix] | None = None,
    skipped_sheets: list[str] | None = None,
) -> MatrixTable:
    """`peers` are all the matrices of the dataset. If one is asymmetric, every one gives both orders of a pair."""
    peers, are_categories = peers or matrices, layout.within == _SHEET_COLUMN
    word_order = pd.Index([word for matrix in peers for word in matrix.words]).unique()
    has_asymmetric_peer = any(matrix.is_asymmetric for matrix in peers)
    parts = []
    for index, matrix in enumerate(matrices):
        values, positions = matrix.to_frame().to_numpy(), word_order.get_indexer(matrix.words)
        has_both_orders = matrix.is_asymmetric if layout.within else has_asymmetric_peer
        rows, columns = np.nonzero(~np.isnan(values) & (has_both_orders | (positions[:, None] < positions)))
        words, lines = matrix.words.to_numpy(object), matrix.lines
        part = {"word1": words[rows], "word2": words[columns], "rating": values[rows, columns], "matrix": index}
        line = np.where(np.isnan(matrix.values[rows, columns]), lines[columns], lines[rows])
        parts.append(pd.DataFrame(part | {"line": line, _SHEET_COLUMN if are_categories else "rater": matrix.sheet}))
    answers = pd.concat(parts, ignore_index=True)
    answers["rating"] = [
        repr(value).removesuffix(".0").replace(".", layout.decimal or ".") for value in answers["rating"].tolist()
    ]
    headers = ["word1", "word2", "rating", *answers.columns[-1:][: len(matrices) > 1]]
    table_columns = [
        Column(number, header, answers[header].astype(object), has_native_numbers=True)
        for number, header in enumerate(headers, 1)
    ]
    form = f"{matrices[0].source.form}, read as {'a matrix' if len(matrices) == 1 else f'{len(matrices)} matrices'}"
    form += f" of {len(word_order):,} words without the diagonal"
    form += "; asymmetric, so each half is kept" * has_asymmetric_peer
    form += f"; sheets skipped as a mean or no matrix: {', '.join(map(repr, skipped_sheets))}" if skipped_sheets else ""
    return MatrixTable(name, table_columns, form, layout.decimal, matrices, answers[["matrix", "line"]].to_numpy())


MATRIX_READER = LayoutReader(_read_file, _reshape_frame)
