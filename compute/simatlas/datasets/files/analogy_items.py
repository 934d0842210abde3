"""The item reader of analogies."""

from dataclasses import replace

from simatlas.core.items import WORD_COLUMNS
from simatlas.core.tasks import ANALOGY_TASK
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files.analogies import read_analogies
from simatlas.datasets.files.item_accuracy import read_item_accuracy
from simatlas.datasets.files.item_reader import ItemReader, ParsedItems, TableEntry
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.table import format_columns
from simatlas.datasets.files.words import normalize_words, reject_sentences


def _is_analogy_table(roles: Roles, entry: TableEntry) -> bool:
    first_cells = roles.table.columns[0].cells
    if (is_section := first_cells.str.match(r":( |$)")).any():
        raise roles.table.create_input_error(
            "this is a list of open analogies in sections. Analogies need answer options: give each row A, B, C, the "
            "correct word and at least one foil, under the header a,b,c,correct,foil1.",
            is_section.idxmax(),
        )
    if "accuracy" in roles.explicit:
        if entry.task not in (None, ANALOGY_TASK):
            raise roles.table.create_input_error(f"--accuracy applies to analogies, not to --task {entry.task}.")
        return True
    if entry.task is not None:
        return entry.task == ANALOGY_TASK
    reject_sentences(roles.table, roles.resolve_word_columns())
    return _has_analogy_columns(roles)


def _has_analogy_columns(roles: Roles) -> bool:
    if roles.explicit & {"rating", "raters", "rater"}:
        return False
    if "correct" in roles.explicit:
        return True
    word_count, has_options = len(roles.resolve_word_columns()), bool(roles.find_option_columns())
    if word_count == 3 and not has_options:
        return False
    return word_count > 4 or sum([word_count > 2, bool(roles.find_by_role("correct")), has_options]) >= 2


def _read_analogy_items(roles: Roles, entry: TableEntry) -> ParsedItems:
    table, columns = roles.table, roles.resolve_word_columns()
    if len(columns) < 3:
        raise table.create_input_error(
            f"an analogy needs A, B, C and its options, not only {format_columns(columns)} (--words)."
        )
    if entry.direction is not None:
        raise table.create_input_error("--direction applies to ratings, and analogies have none. Remove it.")
    analogies = read_analogies(roles, entry.language)
    words, notes = normalize_words(table, analogies.options[WORD_COLUMNS], entry.language, entry.case)
    options = analogies.options.assign(**{name: words[name] for name in WORD_COLUMNS})
    pos = roles.resolve_pos_column()
    dataset = Dataset(entry.name, ANALOGY_TASK, entry.language, options)
    if accuracy := roles.assign_column("accuracy", []):
        dataset = replace(dataset, item_accuracy=read_item_accuracy(table, accuracy, analogies.item_ids))
    return ParsedItems(
        dataset,
        analogies.item_ids,
        pos.cells if pos else None,
        "analogies",
        f"up to {options['option'].max()} options; the right one is {analogies.key_description}",
        notes,
    )


ANALOGY_READER = ItemReader(_is_analogy_table, _read_analogy_items)
