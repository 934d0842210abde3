"""The reader of stimuli without judgments: a list of items, or a list of words that stands for all of their pairs."""

from pathlib import Path

import numpy as np
import pandas as pd

from simatlas.core.errors import InputError
from simatlas.core.tasks import RELATION_TASK, WORD_TASK, Task
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files.item_reader import ItemReader, ParsedItems, TableEntry
from simatlas.datasets.files.layout import COLUMN_OPTIONS, Layout
from simatlas.datasets.files.layout_reader import LayoutReader
from simatlas.datasets.files.roles import PARTS_OF_SPEECH, Roles
from simatlas.datasets.files.rows import read_rows
from simatlas.datasets.files.table import Column, Table
from simatlas.datasets.files.table_reader import read_table
from simatlas.datasets.files.words import normalize_words, read_words

MAX_STORED_WORDS = 500
"""The longest word list whose pairs are stored. `simatlas select` stores nothing, and takes longer ones."""
TASK_BY_WORD_COUNT = {1: WORD_TASK, 2: WORD_TASK, 4: RELATION_TASK}

_WORD_LIST_HEADERS = {"word", "words", "stimulus", "stimuli", "item", "items"}
_JUDGMENT_OPTIONS = {*COLUMN_OPTIONS - {"words", "pos"}, "layout", "direction", "scale", "missing", "pool_orders"}


def _read_word_list(path: Path, layout: Layout) -> Table | None:
    """Return the table of an unrated file, which may have one cell per line, or None for any other file."""
    if not layout.unrated:
        return None
    # Without a delimiter of its own, a line of plain text is one word or phrase.
    is_text = path.suffix.lower() in {".txt", ".csv"} and layout.delimiter is None
    rows, form = read_rows(path, layout)
    if is_text and any(len(row.cells) == 1 for row in rows) and "space" in form:
        rows, form = read_rows(path, layout.model_copy(update={"delimiter": "\t"}))
    if not rows:
        return None
    headers = _WORD_LIST_HEADERS | {name.lower() for name in layout.words or ()}
    has_header = any(cell.lower() in headers for cell in rows[0].cells) if layout.header is None else layout.header
    if any(len(row.cells) > 1 for row in rows):
        return read_table(path, layout, is_first_row_header=has_header)
    cells = pd.Series({row.line: row.cells[0] for row in rows[has_header:]}, dtype=object)
    if cells.empty:
        raise InputError(f"{path} has no words.")
    form = "one word per line, " + (f"header on line {rows[0].line}" if has_header else "no header")
    return Table(str(path), [Column(1, rows[0].cells[0] if has_header else None, cells)], form, layout.decimal)


def read_unrated_stimuli(roles: Roles, entry: TableEntry) -> tuple[pd.DataFrame, pd.Series | None, Task]:
    """Return the distinct rows of 1, 2 or 4 words, indexed by line, with their parts of speech and their task."""
    table = roles.table
    if options := sorted(entry.model_dump(include={*_JUDGMENT_OPTIONS, "norms"}, exclude_defaults=True)):
        raise table.create_input_error(f"--{options[0].replace('_', '-')} has no effect with --unrated. Remove it.")
    if entry.split is None and len(text_columns := roles.find_text_columns()) == 1:
        roles.assign_columns("words", text_columns)
    words, tags = read_words(table, roles.resolve_word_columns(), entry.language)
    words, _ = normalize_words(table, words, entry.language, entry.case)
    task = TASK_BY_WORD_COUNT.get(words.shape[1])
    if task is None or entry.task not in {None, task}:
        raise table.create_input_error(
            f"--unrated takes a list of words, of word pairs or of pairs of pairs, and no other --task. Each row has "
            f"{words.shape[1]} words. Name the columns with --words."
        )
    if pos := roles.resolve_pos_column():
        tags = pos.cells
    if tags is None or words.shape[1] == 1:
        words, tags = words.drop_duplicates(), None
    else:
        words = words[~words.assign(pos=tags).duplicated()]
        tags = tags.loc[words.index].str.lower().map(PARTS_OF_SPEECH)
    if words.size < 2:
        raise table.create_input_error("a word list requires at least two different words.")
    return words, tags, task


def _read_unrated_items(roles: Roles, entry: TableEntry) -> ParsedItems:
    words, tags, task = read_unrated_stimuli(roles, entry)
    summary = "without ratings"
    if words.shape[1] == 1:
        if len(words) > MAX_STORED_WORDS:
            raise roles.table.create_input_error(
                f"the pairs of {len(words):,} words are too many to store: the limit is {MAX_STORED_WORDS} words. "
                "`simatlas select` takes a longer list."
            )
        summary += f": all pairs of {len(words):,} words"
        words = pd.DataFrame(words.to_numpy()[np.transpose(np.triu_indices(len(words), 1)), 0])
    items = frames.build_rated_items(frames.number_items(words), None if tags is None else frames.number_items(tags))
    roles.assign_columns("group", [])  # subsets only divide statistics
    dataset = Dataset(entry.name, task, entry.language, items, raters=entry.language)
    return ParsedItems(dataset, items["item"].set_axis(words.index), None, "items", summary, [])


WORD_LIST_READER = LayoutReader(_read_word_list, lambda table, layout: None)
UNRATED_READER = ItemReader(lambda roles, entry: bool(entry.unrated), _read_unrated_items)
