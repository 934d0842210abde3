"""Read a survey: one row per participant and one column per item."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simatlas.datasets.files import cells, names
from simatlas.datasets.files.layout import COLUMN_OPTIONS, AnyLayout, Layout
from simatlas.datasets.files.layout_reader import LayoutReader
from simatlas.datasets.files.marked_rows import reject_marked_rows
from simatlas.datasets.files.rating_column import coerce_numbers
from simatlas.datasets.files.row_filter import Condition, format_conditions
from simatlas.datasets.files.survey_items import find_survey_items
from simatlas.datasets.files.table import Column, Table, format_columns
from simatlas.datasets.files.table_reader import read_table

_IMPORT_ID = r"""\{["']ImportId["']"""
"""The start of each cell in the third header row of a Qualtrics export."""
_SUMMARY_LABEL = re.compile(r"(totals?|sum|mean|average|median|stdev|std):?", re.IGNORECASE)
_MIN_SUMMARY_COLUMNS = 3
_ROUNDING_TOLERANCE = 0.0051  # for a mean given to two decimals
_INAPPLICABLE_OPTIONS = sorted(COLUMN_OPTIONS - {"words", "rater"})


@dataclass(frozen=True)
class _LongSurveyTable(Table):
    """One row for each cell of the item columns of `source`, ordered by item."""

    source: Table
    item_columns: list[Column]

    def format_location(self, line: Any) -> str:
        item_index, row_index = divmod(line, len(self.source.cell_index))
        return f"{self.source.format_location(self.source.cell_index[row_index])}, {self.item_columns[item_index]}"

    def format_message(self, message: str) -> str:
        return self.source.format_message(message.replace(f" in {self.columns[-1]} ", " "))


def reshape_survey(table: Table, layout: AnyLayout) -> tuple[Table, AnyLayout]:
    """Return a table with one row per answer, and the options with which to read it.

    Raises:
        InputError: The item columns are ambiguous, or an option names a column that a survey does not have.
    """
    if inapplicable := [option for option in _INAPPLICABLE_OPTIONS if getattr(layout, option)]:
        raise table.create_input_error(
            f"--{inapplicable[0]} does not apply to a survey, whose item columns are named with --words. Remove it."
        )
    raters = table.find_columns(layout.rater, "--rater") or _find_rater_columns(table)
    items = find_survey_items(table, layout, raters)
    metadata = [column for column in table.columns if column not in items]
    reject_marked_rows(table, metadata, layout.where)
    _reject_summary_rows(table, list(items), metadata)

    rater_ids = raters[0].cells if raters else pd.Series([f"row {index + 1}" for index in range(len(table.cell_index))])
    stimuli = np.repeat(np.array(list(items.values()), object), len(table.cell_index), axis=0)
    answers = np.concatenate([column.cells.to_numpy(object) for column in items])
    stimulus_option = "contexts" if layout.task and layout.task.has_contexts else "words"
    word_headers = [f"{stimulus_option[:-1]}{number}" for number in range(1, stimuli.shape[1] + 1)]
    answer_header = "choice" if stimuli.shape[1] == 3 else "rating"
    values = {
        "rater": np.tile(rater_ids.to_numpy(object), len(items)),
        **dict(zip(word_headers, stimuli.T, strict=True)),
        answer_header: answers,
    }
    is_native = all(column.has_native_numbers for column in items)
    columns = [
        Column(number, header, pd.Series(column_values, dtype=object), has_native_numbers=is_native)
        for number, (header, column_values) in enumerate(values.items(), 1)
    ]
    unused = [column for column in metadata if column not in raters and column.cells.any()]
    notes = (
        *table.notes,
        f"survey items: {format_columns(items)}; the first is {next(iter(items.values()))}",
        f"survey raters: {raters[0] if raters else 'one for each row'}",
        *([f"survey columns not used: {format_columns(unused)}"] if unused else []),
    )
    long_table = _LongSurveyTable(table.name, columns, table.form, table.decimal, table, list(items), notes=notes)
    # A participant who was shown only some items leaves the rest empty. An item without any answer is still refused.
    is_stimulus = np.any(
        [column.cells.str.lower() == columns[-1].cells.str.lower() for column in columns[1:-1]], axis=0
    )
    is_empty = columns[-1].cells.str.lower().isin(cells.NO_ANSWER) & ~is_stimulus  # the word `none` may be chosen
    is_unanswered_item = is_empty.groupby(is_empty.index // len(table.cell_index)).transform("all")
    options: dict[str, Any] = dict.fromkeys(["words", "split", "where"])
    options |= {"rater": "rater", stimulus_option: tuple(word_headers), answer_header: answer_header}
    return long_table.select_rows(~is_empty | is_unanswered_item, "empty answers"), layout.model_copy(update=options)


def _reject_summary_rows(table: Table, items: list[Column], metadata: list[Column]) -> None:
    """Raise InputError for a row that is labelled as a total or a mean, or a last row that equals one."""
    line = table.cell_index[-1]
    for column in metadata[:1]:
        if labels := [cell for cell in column.cells.unique() if _SUMMARY_LABEL.fullmatch(cell)]:
            conditions = format_conditions(table, [Condition(column, label, is_negated=True) for label in labels])
            message = f"{labels[0]!r} is a summary, not a participant. Remove it, or add {conditions}"
            raise table.create_input_error(message, (column.cells == labels[0]).idxmax())
    values = pd.concat(map(coerce_numbers, items), axis="columns", ignore_index=True)
    last, others = values.iloc[-1], values.iloc[:-1]
    if (others.std() > 0).sum() >= _MIN_SUMMARY_COLUMNS and any(
        ((last - summary).abs() < _ROUNDING_TOLERANCE).all() for summary in (others.sum(), others.mean())
    ):
        raise table.create_input_error("this row is the sum or the mean of the others. Remove it.", line)


def _find_rater_columns(table: Table) -> list[Column]:
    """A column identifies the raters if it has a value in each row, and does not have one value in most rows."""
    return [
        column
        for column in table.columns
        if (column.role == "rater" or names.normalize_header(column.header or "") == "responseid")
        and column.cells.all()
        and 2 * column.cells.nunique() > len(column.cells)
    ][:1]


def _extract_question_rows(table: Table, layout: Layout) -> Table | None:
    """Move a first row of question texts to `Column.question`, and remove a row of import IDs."""
    if layout.layout != "survey":
        return None
    top = pd.DataFrame({column.number: column.cells.iloc[:2] for column in table.columns})
    is_import_row = top.apply(lambda column: column.str.match(_IMPORT_ID)).any(axis="columns")
    has_questions = len(top) > 1 and not is_import_row.iloc[0] and (is_import_row.iloc[1] or _has_question_row(table))
    if has_questions:
        table = replace(table, columns=[replace(column, question=column.cells.iloc[0]) for column in table.columns])
    header_lines = [*top.index[: int(has_questions)], *top.index[is_import_row]]
    if len(header_lines) == len(table.cell_index):
        raise table.create_input_error("the survey has no responses.")
    return table.select_rows(pd.Series(~table.cell_index.isin(header_lines), table.cell_index), "further header rows")


def _has_question_row(table: Table) -> bool:
    """True if the first row has no number, and its cells are distinct texts that no other row repeats."""
    filled = [column for column in table.columns if column.cells.iloc[0]]
    texts = [column.cells.iloc[0] for column in filled]
    unique_count = sum((column.cells == column.cells.iloc[0]).sum() == 1 for column in filled)
    has_answers = any(cells.is_number(cells.extract_labelled_number(text)) for text in texts)
    return not has_answers and unique_count == len(filled) and 2 * sum(" " in text for text in texts) > len(texts)


def _read_survey_file(path: Path, layout: Layout) -> Table | None:
    if layout.layout != "survey":
        return None
    return _extract_question_rows(read_table(path, layout, is_first_row_header=True), layout)


SURVEY_READER = LayoutReader(_read_survey_file, _extract_question_rows)
