"""The item reader of triplets: the odd one out of three words, or the nearer of two words to an anchor."""

import numpy as np
import pandas as pd

from simatlas.core.tasks import TRIPLET_TASK
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files import names
from simatlas.datasets.files.cells import normalize_labels
from simatlas.datasets.files.item_reader import ItemReader, ParsedItems, TableEntry
from simatlas.datasets.files.letter_case import merge_uppercase_trials
from simatlas.datasets.files.roles import PARTS_OF_SPEECH, Roles
from simatlas.datasets.files.table import Column, format_columns, select_by_header
from simatlas.datasets.files.triplet_choices import parse_choices, parse_counts
from simatlas.datasets.files.words import normalize_words
from simatlas.datasets.triplet_frames import build_triplet_tables

_TRIPLET_OPTIONS = ("choice", "counts", "anchor", "choice_base")
_INAPPLICABLE_OPTIONS = ("rating", "raters", "correct", "accuracy", "direction", "scale", "contexts", "unrated")
_ODD_ONE_OUT_HEADER = "odd(one|word)?(out)?"
_CHOICE_HEADER = f"{_ODD_ONE_OUT_HEADER}|choice|chosen|selected|selection|response|answer"
_ANCHOR_LIKE_HEADER = "ref(erence)?|target|cue|probe|query|head|standard|sample"


def _find_set_flags(entry: TableEntry, options: tuple[str, ...]) -> list[str]:
    values = entry.model_dump(include=set(options), exclude_defaults=True)
    return [f"--{option.replace('_', '-')}" for option in values]


def _is_triplet_table(roles: Roles, entry: TableEntry) -> bool:
    flags = _find_set_flags(entry, _TRIPLET_OPTIONS)
    if flags and entry.task not in (None, TRIPLET_TASK):
        raise roles.table.create_input_error(f"{flags[0]} applies to triplets, not to --task {entry.task}.")
    if flags or entry.task is not None:
        return bool(flags) or entry.task == TRIPLET_TASK
    has_choice_header = bool(select_by_header(roles.find_unassigned(), _ODD_ONE_OUT_HEADER))
    return has_choice_header and not _find_set_flags(entry, _INAPPLICABLE_OPTIONS)


def _assign_response_columns(roles: Roles, entry: TableEntry) -> Column | None:
    """Return the column of choices, or None if there are columns of counts."""
    if flags := _find_set_flags(entry, _INAPPLICABLE_OPTIONS):
        raise roles.table.create_input_error(f"{flags[0]} does not apply to triplets. Use --choice or --counts.")
    if "counts" in roles.explicit:
        if flags := _find_set_flags(entry, ("choice", "choice_base")):
            raise roles.table.create_input_error(f"{flags[0]} and --counts exclude each other. Remove one.")
        return None
    if choice := roles.assign_column("choice", select_by_header(roles.find_unassigned(), _CHOICE_HEADER)):
        return choice
    raise roles.table.create_input_error(
        "no column identifies people's choices. Name it with --choice, or the columns of counts with --counts."
    )


def _assign_word_columns(roles: Roles, entry: TableEntry) -> tuple[Column | None, list[Column]]:
    """Return the anchor's column, if any, and the options' columns in the order that positions and counts follow."""
    candidates = [*roles.find_unassigned(), *roles.assigned.get("words", [])]
    anchor = roles.assign_column("anchor", select_by_header(candidates, "anchor"))
    option_count = 2 if anchor else 3
    word_roles = {None, "option", "correct"}  # the header `right` has the role "correct"
    texts = [column for column in roles.find_unassigned() if not column.is_numeric and column.role in word_roles]
    if len(texts) == option_count and entry.split is None:
        series = names.find_word_series([column.header or "" for column in texts])
        indices = next((indices for indices in series if len(indices) == option_count), range(option_count))
        by_number = roles.find_option_columns()
        roles.assign_columns("words", by_number if len(by_number) == option_count else [texts[i] for i in indices])
    elif len(roles.find_option_columns()) == option_count:
        roles.assign_columns("words", roles.find_option_columns())
    options = [column for column in roles.resolve_word_columns() if column is not anchor]
    if len(options) != option_count:
        expected = "two words beside the anchor" if anchor else "three words"
        raise roles.table.create_input_error(f"a triplet needs {expected}, not {format_columns(options)} (--words).")
    return anchor, options


def _check_for_undeclared_anchor(roles: Roles, options: list[Column], counts: np.ndarray) -> list[str]:
    """Raise InputError or return a note if one of three words is never chosen, as an anchor would be."""
    unchosen = [column for column, total in zip(options, counts.sum(axis=0), strict=True) if total == 0]
    if anchors := select_by_header(unchosen, _ANCHOR_LIKE_HEADER):
        raise roles.table.create_input_error(
            f"{anchors[0]} is never chosen, so it seems to be an anchor. Name it with --anchor, or else rename it."
        )
    if len(unchosen) == 1:
        return [f"{unchosen[0]} is never chosen; if people chose the word nearer to it, use --anchor"]
    return []


def _read_triplet_items(roles: Roles, entry: TableEntry) -> ParsedItems:
    table, choice = roles.table, _assign_response_columns(roles, entry)
    rater = roles.assign_column("rater", roles.find_by_role("rater"))
    anchor, options = _assign_word_columns(roles, entry)
    if anchor and choice and select_by_header([choice], _ODD_ONE_OUT_HEADER):
        raise table.create_input_error(
            f"with an anchor, the choice is the nearer word, but {choice} is an odd one out."
        )
    parsed_words = table.parse_words([anchor, *options] if anchor else options, entry.language)
    words, notes = normalize_words(table, parsed_words, entry.language, entry.case)
    if entry.case is None and rater:
        words = merge_uppercase_trials(words, entry.language)
    folded = [words[column].str.casefold() for column in words]
    if (has_repeat := (folded[0] == folded[1]) | (folded[0] == folded[2]) | (folded[1] == folded[2])).any():
        raise table.create_input_error("a triplet needs three different words.", has_repeat.idxmax())
    if choice:
        option_words = parsed_words.iloc[:, -len(options) :]
        counts, form = parse_choices(table, choice, options, option_words, entry.language, entry.choice_base)
        notes.append(f"each choice is {form}")
    else:
        counts = parse_counts(table, roles.assigned["counts"], options)
    is_answered = counts.any(axis=1)
    if not is_answered.any():
        raise table.create_input_error("no row has a choice.")
    if not is_answered.all():
        notes.append(f"rows without a choice, skipped: {(~is_answered).sum():,}")
    if not anchor:
        notes += _check_for_undeclared_anchor(roles, options, counts)

    raters = normalize_labels(rater.cells).to_numpy()[is_answered] if rater else None
    tables = build_triplet_tables(words.to_numpy(object)[is_answered], counts[is_answered], raters)
    item_ids, items = pd.Series(tables.item_ids, index=words.index[is_answered]), tables.items
    if pos := roles.resolve_pos_column():
        items = items.assign(
            pos=items["item"].map(pos.cells.str.lower().map(PARTS_OF_SPEECH).groupby(item_ids).first())
        )
    group, question = entry.rater_group or entry.language, "word nearer to the anchor" if anchor else "odd one out"
    summary = f"{int(counts.sum()):,} choices of the {question}"
    dataset = Dataset(
        entry.name,
        TRIPLET_TASK,
        entry.language,
        items,
        raters=group,
        rater_groups=frames.build_rater_groups((group, entry.language, summary)),
        choice_counts=tables.choice_counts,
    )
    return ParsedItems(dataset, item_ids, pos.cells if pos else None, "triplets", summary, notes)


TRIPLET_READER = ItemReader(_is_triplet_table, _read_triplet_items)
