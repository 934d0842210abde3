"""A table of text cells, with the look-up of its columns and the parsing of their cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.datasets.files import cells, names


@dataclass(frozen=True, eq=False)
class Column:
    number: int
    header: str | None
    cells: pd.Series
    """Text, indexed by line number in a file and by row position in a DataFrame."""
    label: str | int | None = None
    """Its label in a DataFrame, if that is unique."""
    has_native_numbers: bool = False
    """True if its numbers were never text, so that their decimal mark is unambiguous."""
    fixed_role: names.Role | None = None
    """Overrides the role that `header` indicates."""
    question: str | None = None
    """The question text in a survey's second header row."""

    @property
    def reference(self) -> str:
        """The value with which an option selects this column."""
        return str(self.number) if self.label is None else repr(self.label)

    def __str__(self) -> str:
        if self.label is not None:
            return f"column {self.reference[:60]}"
        return f"{self.header[:60]!r} (column {self.number})" if self.header else f"column {self.number}"

    @cached_property
    def role(self) -> names.Role | None:
        return self.fixed_role or (None if self.header is None else names.infer_role(self.header))

    @cached_property
    def is_numeric(self) -> bool:
        """True if most non-missing cells are numbers, so that one typo is an error and the word 007 remains a word."""
        answers = [cell for cell in self.cells.iloc[:1000] if cell.lower() not in cells.NO_ANSWER]
        return 2 * sum(map(cells.is_number, answers)) > len(answers)


def select_by_header(columns: Iterable[Column], pattern: str) -> list[Column]:
    """Return the `columns` whose normalised header matches the regular expression `pattern`."""
    return [column for column in columns if re.fullmatch(pattern, names.normalize_header(column.header or ""))]


def format_columns(columns: Iterable[Column]) -> str:
    labels = [str(column) for column in columns]
    return ", ".join(labels if len(labels) <= 8 else [*labels[:3], "…", f"{labels[-1]}: {len(labels)} in all"])


@dataclass(frozen=True)
class Table:
    name: str
    """The start of error messages: the path of a file."""
    columns: list[Column]
    form: str
    """A description of the file's format, such as its delimiter and header line."""
    decimal: str | None
    scale: tuple[float, ...] | None = field(default=None, kw_only=True)
    """The lowest and the highest valid rating, if they were declared."""
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    """Lines for the reading report, about the rows that were removed or reshaped."""

    @property
    def cell_index(self) -> pd.Index:
        """The index of every column's cells."""
        return self.columns[0].cells.index

    def select_rows(self, is_kept: pd.Series, reason: str) -> Self:
        """Return the rows where `is_kept` is true, with a note of `reason` and the number of the others."""
        if is_kept.all():
            return self
        columns = [replace(column, cells=column.cells[is_kept]) for column in self.columns]
        return replace(self, columns=columns, notes=(*self.notes, f"{reason}: {(~is_kept).sum():,}"))

    def check_columns_present(self, columns: Iterable[Column]) -> None:
        """Raise InputError if one of the files that make up this table lacks one of `columns`."""

    def create_input_error(self, message: str, line: Any = None) -> InputError:
        """Return an error whose message names the table and, if given, the `line` (an index of `Column.cells`)."""
        location = "" if line is None else f", {self.format_location(line)}"
        return InputError(f"{self.name}{location}: {self.format_message(message)}")

    def format_location(self, line: Any) -> str:
        return f"line {line}"

    def format_message(self, message: str) -> str:
        """Adapt `message`, which names command-line options, to the interface through which the table was given."""
        return message

    def find_columns(self, requested: Sequence[str] | str | None, option: str) -> list[Column]:
        """Return the columns that `option` names. A number is a position, since raters' headers can be numbers."""
        found = []
        for name in [requested] if isinstance(requested, str) else requested or ():
            if labelled := [
                column for column in self.columns if column.label is not None and str(column.label) == name
            ]:
                found.append(labelled[0])
            elif span := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", name.strip()):
                first, last = int(span[1]), int(span[2] or span[1])
                if not 1 <= first <= last <= len(self.columns):
                    raise self.create_input_error(
                        f"{option} {name}: the columns are numbered 1 to {len(self.columns)}."
                    )
                found += self.columns[first - 1 : last]
            else:
                found.append(self._find_by_header(name.strip(), option))
        return found

    def _find_by_header(self, name: str, option: str) -> Column:
        headers = {column: column.header for column in self.columns if column.header}
        found = [column for column, header in headers.items() if header == name]
        found = found or [column for column, header in headers.items() if header.lower() == name.lower()]
        if len(found) > 1:
            raise self.create_input_error(
                f"{option} {name} could be {format_columns(found)}. Give the column's number."
            )
        if not found:
            hint = (
                format_valid_choices(name, headers.values())
                if headers
                else "It was read without a header: give its number."
            )
            raise self.create_input_error(f"{option}: no column is named {name!r}. {hint}")
        return found[0]

    def convert_cells(self, column: Column, convert: Callable[[str], Any]) -> pd.Series:
        """Apply `convert` to each cell. Report a ValueError with the cell's line and column."""
        values = {}
        for cell in column.cells.unique():
            try:
                values[cell] = convert(cell)
            except ValueError as error:
                cell_description = f"{cell[:40]!r} in" if cell else "the cell in"
                raise self.create_input_error(
                    f"{cell_description} {column} {error}.", (column.cells == cell).idxmax()
                ) from error
        return column.cells.map(values)

    def parse_words(self, columns: Sequence[Column], language: str) -> pd.DataFrame:
        words = [self.convert_cells(column, lambda cell: cells.parse_word(cell, language)) for column in columns]
        return pd.concat(words, axis="columns", ignore_index=True)

    def parse_numbers(self, column: Column) -> pd.Series:
        may_be_ambiguous = self.decimal is None and not column.has_native_numbers
        if may_be_ambiguous and (cell := cells.find_ambiguous_number(set(column.cells.unique()))):
            raise self.create_input_error(
                f"the mark in {cell!r} may separate decimals or thousands. Use --decimal . or --decimal ,",
                (column.cells == cell).idxmax(),
            )
        return self.convert_cells(column, lambda cell: cells.parse_number(cell, self.decimal)).astype(float)
