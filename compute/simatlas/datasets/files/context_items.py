"""The item reader of rated words in context."""

import re
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from simatlas.core.items import Stimulus
from simatlas.core.normalization import fold_word, to_lowercase
from simatlas.core.tasks import CONTEXT_TASK
from simatlas.datasets import frames
from simatlas.datasets.files import names
from simatlas.datasets.files.inflections import check_inflections
from simatlas.datasets.files.item_reader import ItemReader, ParsedItems, TableEntry
from simatlas.datasets.files.layout import LetterCase
from simatlas.datasets.files.pooling import pool_orders
from simatlas.datasets.files.rated_items import build_rated_dataset
from simatlas.datasets.files.ratings import read_ratings
from simatlas.datasets.files.roles import PARTS_OF_SPEECH, Roles
from simatlas.datasets.files.table import Column, format_columns, select_by_header
from simatlas.datasets.files.targets import has_inner_mark, locate_targets, parse_context
from simatlas.datasets.files.words import normalize_words

_CONTEXT_HEADER = re.compile(r"(first|second)?(sentence|sent|context|paragraph|usage)[12ab]?")
_TARGET_HEADERS = ("target|targetword", "word", "lemma")
"""In order of precedence."""
_SAMPLE_SIZE = 200


def has_context_columns(roles: Roles) -> bool:
    """Return whether the table has contexts and targets, and cannot be a list of word pairs with example sentences."""
    if "contexts" in roles.explicit:
        return True
    contexts = infer_context_columns(roles)
    if "words" in roles.explicit:
        return len(roles.assigned["words"]) == 1 and len(contexts) == 2
    others = [column for column in roles.find_unassigned() if column not in contexts and not column.is_numeric]
    if not contexts or names.find_word_series([column.header or "" for column in others]):
        return False
    if len(contexts) == 1:
        return _is_marked(contexts[0]) and sum(column.role is None for column in others) < 2
    return all(map(_is_marked, contexts)) or bool(_infer_target_columns(roles))


def read_stimuli(roles: Roles, language: str, case: LetterCase | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Return the two `Stimulus` objects of each line, and notes for the user.

    Raises:
        InputError: The columns are ambiguous, or a target is absent or occurs several times without a mark.
    """
    table = roles.table
    context_columns = roles.assign_columns("contexts", infer_context_columns(roles))
    if len(context_columns) not in (1, 2):
        found = f"{format_columns(context_columns)} could be contexts" if context_columns else "no contexts were found"
        raise table.create_input_error(
            f"{found}. Name two columns with --contexts, or one if each of its cells holds both targets."
        )
    roles.assign_columns("words", _infer_target_columns(roles))
    word_columns = roles.resolve_word_columns() if roles.assigned["words"] else []
    if len(word_columns) > 2:
        raise table.create_input_error(
            f"{format_columns(word_columns)} could be targets. Name one column with --words, or two for two targets."
        )
    words, notes = pd.DataFrame(index=context_columns[0].cells.index), list[str]()
    if word_columns:
        words, notes = normalize_words(table, table.parse_words(word_columns, language), language, case)
        words = words.iloc[:, [0, -1]]
    elif case is not None:
        raise table.create_input_error("--case applies to the columns of --words, and there are none. Remove it.")

    count = 2 // len(context_columns)
    locate = cache(partial(locate_targets, count=count, language=language))
    rows: list[list[Stimulus]] = [[] for _ in words.index]
    for index, column in enumerate(context_columns):
        contexts = table.convert_cells(column, partial(parse_context, language=language))
        targets = words.to_numpy()[:, index : index + count]
        for row, (line, context), row_words in zip(rows, contexts.items(), targets, strict=True):
            try:
                row.extend(locate(context, tuple(row_words)))
            except ValueError as error:
                raise table.create_input_error(f"{context.text[:40]!r} in {column} {error}.", line) from error
    if not word_columns:
        rows = [_merge_letter_case(row, language) for row in rows]
    return pd.DataFrame(rows, index=words.index), notes


def _merge_letter_case(stimuli: list[Stimulus], language: str) -> list[Stimulus]:
    """Give two targets that differ only in case, as at the start of a sentence, the same word."""
    first, second = (stimulus.text for stimulus in stimuli)
    if first == second or fold_word(first, language) != fold_word(second, language):
        return stimuli
    return [replace(stimulus, text=to_lowercase(first, language)) for stimulus in stimuli]


def _is_marked(column: Column) -> bool:
    sample = column.cells[column.cells != ""].iloc[:_SAMPLE_SIZE]
    return 2 * sum(map(has_inner_mark, sample)) > len(sample)


def infer_context_columns(roles: Roles) -> list[Column]:
    def has_context_header(column: Column) -> bool:
        is_named = _CONTEXT_HEADER.fullmatch(names.normalize_header(column.header or "")) is not None
        return is_named and not column.is_numeric

    columns = [column for column in roles.find_unassigned() if has_context_header(column) or _is_marked(column)]
    if all(map(has_context_header, columns)):  # sentence1 belongs to word1, at any position
        columns.sort(key=lambda column: names.normalize_header(column.header or ""))
    return columns


def _infer_target_columns(roles: Roles) -> list[Column]:
    columns = [column for column in roles.find_unassigned() if not column.is_numeric and not _is_marked(column)]
    matches = (select_by_header(columns, f"({stem})[12ab]?") for stem in _TARGET_HEADERS)
    return sorted(next(filter(None, matches), []), key=lambda column: names.normalize_header(column.header or ""))


def _is_selected(roles: Roles, entry: TableEntry) -> bool:
    if entry.task is None:
        return has_context_columns(roles)
    if entry.contexts and entry.task != CONTEXT_TASK:
        raise roles.table.create_input_error(f"--contexts has no effect with --task {entry.task}. Remove one.")
    return entry.task == CONTEXT_TASK


def _read_context_items(roles: Roles, entry: TableEntry) -> ParsedItems:
    if "correct" in roles.explicit:
        raise roles.table.create_input_error("--correct applies to analogies, not to words in context. Remove it.")
    stimuli, notes = read_stimuli(roles, entry.language, entry.case)
    if not roles.assigned["words"]:
        forms = [stimulus.text for stimulus in stimuli.drop_duplicates().to_numpy().ravel()]
        notes += check_inflections(roles.table, forms, entry.language)
    if entry.pool_orders:
        stimuli = pool_orders(stimuli, [0], [1])
    stimulus_ids = pd.factorize(stimuli.to_numpy().ravel())[0].reshape(stimuli.shape)
    ratings = read_ratings(roles, pd.DataFrame(stimulus_ids, index=stimuli.index), entry)
    item_ids = ratings.item_ids.rename("item")
    pos_tags = column.cells if (column := roles.resolve_pos_column()) else None
    known_pos = None if pos_tags is None else pos_tags.str.lower().map(PARTS_OF_SPEECH).groupby(item_ids).first()
    items = frames.build_context_items(stimuli.groupby(item_ids).first(), known_pos)
    dataset, summary = build_rated_dataset(entry, CONTEXT_TASK, items, ratings)
    return ParsedItems(dataset, item_ids, pos_tags, "pairs of words in context", summary, [*notes, *ratings.notes])


CONTEXT_READER = ItemReader(_is_selected, _read_context_items)
