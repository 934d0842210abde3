"""Reduce a log of any task to its trials: decode the answers, and skip instructions and fixation screens."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from simatlas.core.errors import InputError
from simatlas.datasets.files import cells, names
from simatlas.datasets.files.context_items import has_context_columns, infer_context_columns
from simatlas.datasets.files.layout import COLUMN_OPTIONS, Layout
from simatlas.datasets.files.marked_rows import check_unrecognised_labels, reject_marked_rows
from simatlas.datasets.files.rating_column import find_rating_candidates
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.row_filter import Condition, format_conditions
from simatlas.datasets.files.rows import format_cell
from simatlas.datasets.files.table import Column, Table

_STIMULUS_OPTIONS = ("words", "contexts", "anchor")
_ANSWER_OPTIONS = ("rating", "raters", "correct", "choice", "counts")
_MAX_SUGGESTED_VALUES = 3
_SKIP_REASON = "rows skipped for no stimulus and no answer"


def select_trials(table: Table, layout: Layout) -> Table:
    """Return `table` with decoded answers, and without the rows that have neither a stimulus nor an answer.

    Raises:
        InputError: A row has an answer but no stimulus, or is marked as one that should not be analysed.
    """
    table = _convert_columns(table, table.columns, _unwrap_json_answer)
    roles = Roles(table, layout.model_dump(include=COLUMN_OPTIONS))
    stimuli = _find_stimulus_columns(roles, layout)
    answers = [column for option in _ANSWER_OPTIONS for column in roles.assigned.get(option, [])]
    answers = answers or [
        column
        for column in roles.find_unassigned()
        if column.role in {"rating", "raters", "correct"} or names.normalize_header(column.header or "") == "choice"
    ]
    table = _convert_columns(table, answers, cells.extract_labelled_number)
    if layout.missing:
        codes = set(map(cells.fold_value, layout.missing))
        others = [column for column in roles.find_unassigned() if column.role != "rater"]
        table = _convert_columns(
            table, [*answers, *others], lambda cell: "" if cells.fold_value(cell) in codes else cell
        )

    has_answer = _has_answer(table, answers or find_rating_candidates(roles, required=True), require_all=not answers)
    if stimuli:
        table = _skip_other_rows(table, stimuli, has_answer, layout.split)
    elif has_answer.any():  # the item reader finds the stimuli among the columns that every answered row fills
        is_empty = pd.DataFrame(
            {column.number: column.cells == "" for column in roles.find_text_columns()}, has_answer.index
        )
        is_skipped = is_empty.loc[:, ~is_empty[has_answer].any()].sum(axis="columns").ge(2) & ~has_answer
        table = table.select_rows(~is_skipped, _SKIP_REASON)

    content = {column.number for column in [*stimuli, *answers]}
    labels = [column for column in table.columns if column.number not in content and column.role != "option"]
    reject_marked_rows(table, labels, layout.where)
    if raters := roles.assigned.get("rater") or roles.find_by_role("rater"):
        unassigned = {column.number for column in roles.find_unassigned()}
        labels = [column for column in labels if column.number in unassigned]
        notes = check_unrecognised_labels(table, labels, table.columns[raters[0].number - 1], layout.where)
        table = replace(table, notes=(*table.notes, *notes))
    return table


def _skip_other_rows(table: Table, stimuli: Sequence[Column], has_answer: pd.Series, separator: str | None) -> Table:
    is_trial = _has_stimulus(stimuli, separator)
    if not is_trial.any():
        return table
    if (~is_trial & has_answer).any():
        raise _create_missing_stimulus_error(table, stimuli, is_trial, has_answer, separator)
    placeholders = pd.concat([column.cells.str.lower().isin(cells.NO_ANSWER) for column in stimuli], axis="columns")
    return table.select_rows(has_answer | (is_trial & ~placeholders.all(axis="columns")), _SKIP_REASON)


def _convert_columns(table: Table, columns: Sequence[Column], convert: Callable[[str], str]) -> Table:
    numbers = {column.number for column in columns}

    def convert_column(column: Column) -> Column:
        values = {cell: convert(cell) for cell in column.cells.unique()}
        is_unchanged = all(cell == value for cell, value in values.items())
        return column if is_unchanged else replace(column, cells=column.cells.map(values).astype(object))

    return replace(table, columns=[convert_column(one) if one.number in numbers else one for one in table.columns])


def _unwrap_json_answer(cell: str) -> str:
    """Return the value of a JSON object with one key, such as `{"Q0":4}`, which may be in an array of one."""
    if not cell.startswith(('{"', '[{"')):
        return cell
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return cell
    members = list(value.values() if isinstance(value, dict) else value[0].values() if len(value) == 1 else [])
    return format_cell(members[0], ".").strip() if len(members) == 1 else cell


def _find_stimulus_columns(roles: Roles, layout: Layout) -> list[Column]:
    """Return the columns of the stimuli before any split, or none if only the item reader can tell."""
    separator = layout.split
    named = [column for option in _STIMULUS_OPTIONS for column in roles.assigned.get(option, [])]
    if named:
        return named
    if separator is not None:
        counts = {
            column: column.cells.str.contains(separator, regex=False).sum() for column in roles.find_text_columns()
        }
        return [column for column, count in counts.items() if count and 2 * count >= max(counts.values())]
    if layout.task.has_contexts if layout.task else has_context_columns(roles):
        return infer_context_columns(roles)
    try:
        roles.resolve_pos_column()
        return roles.resolve_word_columns()
    except InputError:
        return []


def _has_stimulus(stimuli: Sequence[Column], separator: str | None) -> pd.Series:
    texts = pd.concat([column.cells for column in stimuli], axis="columns", ignore_index=True)
    if separator is not None:
        has_separator = texts.apply(lambda column: column.str.contains(separator, regex=False))
        if has_separator.any(axis=None):
            return has_separator.any(axis="columns")
    return (texts != "").any(axis="columns") & (texts != "NA").any(axis="columns")  # R writes an empty cell as NA


def _has_answer(table: Table, answers: Sequence[Column], *, require_all: bool) -> pd.Series:
    """`require_all` is for mere candidates, which include counters and timestamps that every row has."""
    is_filled = pd.DataFrame(
        {one.number: ~table.columns[one.number - 1].cells.str.lower().isin(cells.NO_ANSWER) for one in answers},
        index=table.cell_index,
    )
    return is_filled.all(axis="columns") if require_all and answers else is_filled.any(axis="columns")


def _create_missing_stimulus_error(
    table: Table, stimuli: Sequence[Column], is_trial: pd.Series, has_answer: pd.Series, separator: str | None
) -> InputError:
    is_invalid = ~is_trial & has_answer
    line, stimulus = is_invalid.idxmax(), table.columns[stimuli[0].number - 1]
    suggestions = [[Condition(stimulus, value, is_negated=True) for value in stimulus.cells[is_invalid].unique()]]
    for column in table.columns:
        values = column.cells[is_trial].unique()
        is_label = len(values) <= _MAX_SUGGESTED_VALUES and all(values) and not column.is_numeric
        if is_label and is_trial.sum() > len(values) and not column.cells[is_invalid].isin(values).any():
            suggestions.insert(-1, [Condition(column, value) for value in values])
    shortest = min(suggestions, key=len)
    problem = f"{stimulus} is empty" if separator is None else f"{stimulus.cells[line][:40]!r} has no {separator!r}"
    return table.create_input_error(
        f"this row has an answer, but {problem}. Correct it or, if it is not a trial, add "
        f"{format_conditions(table, shortest)} to keep only the trials.",
        line,
    )
