"""Parse people's choices on triplets as counts by option: from one choice per row, or from columns of counts."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import pandas as pd

from simatlas.core.normalization import to_lowercase
from simatlas.datasets.files import cells
from simatlas.datasets.files.table import Column, Table, format_columns

_MAX_COUNT = 1_000_000


def parse_counts(table: Table, columns: Sequence[Column], options: Sequence[Column]) -> np.ndarray:
    """Return rows × options counts. An empty cell is 0."""
    if len(columns) != len(options):
        raise table.create_input_error(
            f"--counts names {len(columns)} columns, but needs one for each of {format_columns(options)}, in order."
        )
    counts = []
    for column in columns:
        values = table.parse_numbers(column).fillna(0)
        if (is_invalid := ~values.between(0, _MAX_COUNT) | (values % 1 != 0)).any():
            line = is_invalid.idxmax()
            raise table.create_input_error(
                f"{column.cells[line]!r} in {column} is not a count: a whole number from 0 to {_MAX_COUNT:,}.", line
            )
        counts.append(values)
    return np.column_stack(counts)


def parse_choices(
    table: Table, choice: Column, options: Sequence[Column], words: pd.DataFrame, language: str, base: int | None
) -> tuple[np.ndarray, str]:
    """Return rows × options booleans, and how the choices were written. A row without an answer is all False.

    Args:
        table: The table of the columns.
        choice: Each cell is an option's word, its position, its letter, or the header of its column.
        options: The columns of the options.
        words: The parsed cells of `options`.
        language: The language code of `words`.
        base: The position of the first option, if the user stated it.
    """

    def parse_answer(cell: str) -> str:
        return cell and to_lowercase(cells.parse_word(cell, language), language)

    answers = table.convert_cells(choice, parse_answer)
    is_answered = ~answers.isin(cells.NO_ANSWER)
    lowercase = {word: to_lowercase(word, language) for word in pd.unique(words.to_numpy().ravel())}
    is_chosen = np.column_stack([words[column].map(lowercase) == answers for column in words])
    labels = dict(zip(ascii_lowercase, range(len(options)), strict=False))
    labels |= {column.header.lower(): index for index, column in enumerate(options) if column.header}
    is_position = all(map(cells.is_number, answers[is_answered].unique()))
    is_position = is_position and not is_chosen[is_answered].any(axis=1).all()
    description = "a word"
    if is_position:
        positions = table.parse_numbers(choice)
        base = _infer_base(table, choice, positions, len(options)) if base is None else base
        is_chosen = positions.to_numpy()[:, None] - base == np.arange(len(options))
        description = f"a position from {base} to {base + len(options) - 1}"
    elif base is not None:
        raise table.create_input_error(f"--choice-base applies to positions, and {choice} holds none. Remove it.")
    elif is_answered.any() and answers[is_answered].isin(labels).all() and not is_chosen[is_answered].any(1).all():
        is_chosen = answers.map(labels).to_numpy(float)[:, None] == np.arange(len(options))
        description = "an option's letter or header"
    if (is_invalid := is_answered & ~is_chosen.any(axis=1)).any():
        line = is_invalid.idxmax()
        raise table.create_input_error(
            f"{choice.cells[line][:40]!r} in {choice} is not {description} of the options "
            f"{', '.join(words.loc[line])}. Correct it, or empty the cell if there was no answer.",
            line,
        )
    return is_chosen, description


def _infer_base(table: Table, choice: Column, positions: pd.Series, option_count: int) -> int:
    has_zero, has_last = (positions == 0).any(), (positions == option_count).any()
    if has_zero != has_last:
        return int(has_last)
    if has_zero:
        raise table.create_input_error(
            f"{choice} has both 0 and {option_count}, but there are {option_count} options. If one of them means no "
            "answer, empty those cells.",
            (positions == 0).idxmax(),
        )
    raise table.create_input_error(
        f"{choice} has neither 0 nor {option_count}, so its positions may count from 0 or from 1. "
        "Use --choice-base 0 or --choice-base 1."
    )
