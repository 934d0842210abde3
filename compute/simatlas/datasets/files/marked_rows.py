"""Refuse to pool rows that a table marks as rejected work, practice trials, checks or other events."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from simatlas.datasets.files import cells, names
from simatlas.datasets.files.row_filter import Condition, format_conditions, parse_conditions
from simatlas.datasets.files.table import Column, Table

_MARK = r"rejected|practi[cs]e|(attention|attn)checks?|catchtrials?|surveypreview"
_AMBIGUOUS_MARK = r"catch|attention|attn|check|prac|training|warmup|example|preview|spam|excluded?"
"""Also plausible as a category of words, so it counts only under one of `_LABEL_HEADER_TOKENS`."""
_LABEL_HEADER_TOKENS = {
    "type", "trialtype", "trial", "task", "phase", "block", "condition", "part", "display", "status", "stage",
    "section", "screen", "channel",
}  # fmt: skip
_FLAG_HEADER = re.compile(rf"(is)?({_MARK}|{_AMBIGUOUS_MARK})(trial)?")
_PRACTICE_LOOP_HEADER = re.compile(r"\w*(prac|train)\w*\.thisN", re.IGNORECASE)
"""PsychoPy fills this column only in the rows of the loop that it names."""
_EVENT_HEADER_TOKENS = {"type", "task", "question", "zone", "event", "measure", "scale"}
_TRUE_VALUES = {"1", "true", "yes", "y"}
_FALSE_VALUES = {"0", "false", "no", "n", *cells.NO_ANSWER}
_MAX_LABEL_COUNT = 20
_MAX_MARKED_RATIO = 0.5
"""Of the number of rows with a label that may be a mark, to that of the next rarest label."""


def reject_marked_rows(table: Table, columns: Iterable[Column], where: Sequence[str] | None) -> None:
    """Raise InputError, with the conditions that remove them, if `columns` mark rows that `where` does not select."""
    selected = {
        (condition.column.number, cells.fold_value(condition.value))
        for condition in parse_conditions(table, where)
        if not condition.is_negated
    }
    descriptions, conditions = [], []
    for column in columns:
        values = list(column.cells.unique())
        marks = [
            mark for mark in _find_marks(column, values) if (column.number, cells.fold_value(mark)) not in selected
        ]
        others = [value for value in values if value not in marks]
        if marks and others:
            descriptions.append(f"{column} has {marks[0][:40]!r} ({column.cells.isin(marks).sum():,} marked rows)")
            is_single = len(others) == 1
            conditions += [Condition(column, value, not is_single) for value in (others if is_single else marks)]
    if conditions:
        raise table.create_input_error(
            f"some rows are marked as rejected, practice or check trials: {'; '.join(descriptions)}. To leave them "
            f"out, add {format_conditions(table, conditions)} (to keep them, select every value of that column)."
        )


def check_unrecognised_labels(
    table: Table, columns: Iterable[Column], rater: Column, where: Sequence[str] | None
) -> list[str]:
    """Check a log's `columns` by their structure alone, which holds in any language.

    Returns:
        A note for each column in which few rows have the rarer of two labels, as rejected work and checks do.

    Raises:
        InputError: Each rater's rows start with a short block of one label, as practice trials do.
    """
    if 2 * rater.cells.nunique() > len(rater.cells):
        return []
    filtered = {condition.column.number for condition in parse_conditions(table, where)}
    notes = []
    for column in columns:
        has_label_header = not _LABEL_HEADER_TOKENS.isdisjoint(names.tokenize_header(column.header))
        if column.number in filtered or not (column.role is None or has_label_header):
            continue
        counts = column.cells.value_counts()
        if not 1 < len(counts) <= _MAX_LABEL_COUNT or counts.iloc[-1] > _MAX_MARKED_RATIO * counts.iloc[-2]:
            continue
        label = str(counts.index[-1])
        removal = format_conditions(table, [Condition(column, label, is_negated=True)])
        if _is_first_block(column.cells, label, rater.cells):
            raise table.create_input_error(
                f"each rater's first rows have {label[:40]!r} in {column}, so they may be practice trials. To leave "
                f"them out, add {removal} (to keep them, select every value of that column)."
            )
        if len(counts) == 2 and not column.is_numeric:
            notes.append(
                f"{counts.iloc[-1]:,} rows have {label[:40]!r} in {column}; if they are rejected work or checks, "
                f"add {removal}"
            )
    return notes


def _is_first_block(labels: pd.Series, label: str, raters: pd.Series) -> bool:
    """True if each rater's rows form one block for each of their labels, and the first block has `label`."""
    by_rater = labels.groupby(raters)
    block_count = (labels != by_rater.shift()).sum()
    return bool((by_rater.first() == label).all() and block_count == by_rater.nunique().sum())


def reject_mixed_events(
    table: Table, columns: Iterable[Column], keys: pd.DataFrame, where: Sequence[str] | None
) -> None:
    """Raise InputError if one rater's answers to an item are different events, such as a slider's first and last value.

    `keys` has the item and the rater of each answered row. A column that `where` selects from is not checked.
    """
    repeat_count = keys.duplicated().sum()
    if repeat_count < 0.2 * len(keys):
        return
    selected = {condition.column.number for condition in parse_conditions(table, where) if not condition.is_negated}
    for column in columns:
        if column.number in selected or _EVENT_HEADER_TOKENS.isdisjoint(names.tokenize_header(column.header)):
            continue
        events = column.cells[keys.index]
        if not column.is_numeric and 2 * keys.assign(event=events).duplicated().sum() <= repeat_count:
            raise table.create_input_error(
                f"a rater's answers to one item differ in {column}, so they are not repeats: "
                f"{', '.join(map(repr, events.unique()[:_MAX_LABEL_COUNT]))}. Select the ratings; for example, add "
                f"{format_conditions(table, [Condition(column, events.iloc[-1])])} (or select each to average them)."
            )


def _find_marks(column: Column, values: list[str]) -> list[str]:
    if _PRACTICE_LOOP_HEADER.fullmatch(column.header or ""):
        return [value for value in values if value]
    if len(values) > _MAX_LABEL_COUNT:
        return []
    if _FLAG_HEADER.fullmatch(names.normalize_header(column.header or "")) and all(
        cells.fold_value(value) in _TRUE_VALUES | _FALSE_VALUES for value in values
    ):
        return [value for value in values if cells.fold_value(value) in _TRUE_VALUES]
    has_label_header = not _LABEL_HEADER_TOKENS.isdisjoint(names.tokenize_header(column.header))
    if not has_label_header and 2 * len(values) > len(column.cells):  # a column of words, not of labels
        return []
    pattern = f"{_MARK}|{_AMBIGUOUS_MARK}" if has_label_header else _MARK

    def is_mark(value: str) -> bool:
        tokens = names.tokenize_header(value)
        if {"no", "non", "not", "post", "after", "passed"} & set(tokens):
            return False
        parts = ["".join(tokens), *(tokens if has_label_header and len(tokens) <= 4 else [])]
        return any(re.fullmatch(pattern, part) for part in parts)

    return list(filter(is_mark, values))
