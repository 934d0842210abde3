"""The item reader of rated word pairs and rated pairs of pairs."""

import pandas as pd

from simatlas.core.tasks import RELATION_TASK, WORD_TASK, Task
from simatlas.datasets import frames
from simatlas.datasets.dataset import Dataset
from simatlas.datasets.files.item_reader import ItemReader, ParsedItems, TableEntry
from simatlas.datasets.files.letter_case import merge_uppercase_trials
from simatlas.datasets.files.pooling import pool_orders
from simatlas.datasets.files.ratings import Ratings, read_ratings
from simatlas.datasets.files.roles import PARTS_OF_SPEECH, Roles
from simatlas.datasets.files.splitting import format_split_hint
from simatlas.datasets.files.table import format_columns
from simatlas.datasets.files.within import read_category_labels
from simatlas.datasets.files.words import normalize_words, read_words
from simatlas.datasets.rated_dataset import create_rated_dataset

_ITEM_DESCRIPTIONS = {WORD_TASK: "word pairs", RELATION_TASK: "pairs of pairs"}
_RATED_TASK_BY_WORD_COUNT = {2: WORD_TASK, 4: RELATION_TASK}


def build_rated_dataset(entry: TableEntry, task: Task, items: pd.DataFrame, ratings: Ratings) -> tuple[Dataset, str]:
    """Return the dataset of any rated task, and the summary of its ratings for the reading report."""
    rater_count = ratings.answers["rater"].nunique()
    description = f"{rater_count} raters" if rater_count else "raters known only by their mean"
    dataset = create_rated_dataset(
        entry, task, items, ratings.means, description, rater_group=entry.rater_group, answers=ratings.answers
    )
    values = ratings.answers["rating"] if rater_count else ratings.means
    return dataset, f"rated from {values.min():g} to {values.max():g}" + (f" by {description}" if rater_count else "")


def _read_rated_items(roles: Roles, entry: TableEntry) -> ParsedItems:
    words, pos_tags = read_words(roles.table, roles.resolve_word_columns(), entry.language)
    task = _resolve_rated_task(roles, words.shape[1], entry.task)
    words, notes = normalize_words(roles.table, words, entry.language, entry.case)
    if entry.case is None and (entry.rater or roles.find_by_role("rater")):
        words = merge_uppercase_trials(words, entry.language)
    if entry.pool_orders:
        left, right = ([words.columns[position] for position in side] for side in task.operand_positions)
        words = pool_orders(words, left, right)
    if pos := roles.resolve_pos_column():
        pos_tags = pos.cells
    known_pos = None if pos_tags is None else pos_tags.str.lower().map(PARTS_OF_SPEECH)
    item_keys = words
    if pos_tags is not None and known_pos is not None:
        item_keys = words.assign(pos=known_pos.fillna(pos_tags.str.lower()))
    if (categories := read_category_labels(roles)) is not None:
        item_keys = item_keys.assign(category=categories)
    ratings = read_ratings(roles, item_keys, entry)
    item_ids = ratings.item_ids.rename("item")
    items = frames.build_rated_items(
        words.groupby(item_ids).first(), None if known_pos is None else known_pos.groupby(item_ids).first()
    )
    dataset, summary = build_rated_dataset(entry, task, items, ratings)
    summary += _describe_repeated_items(items, task)
    return ParsedItems(dataset, ratings.item_ids, pos_tags, _ITEM_DESCRIPTIONS[task], summary, [*notes, *ratings.notes])


def _resolve_rated_task(roles: Roles, word_count: int, requested_task: Task | None) -> Task:
    task = _RATED_TASK_BY_WORD_COUNT.get(word_count)
    if task is not None and requested_task in {None, task}:
        return task
    columns = roles.assigned["words"]
    problem = "no task fits this file" if task is None else f"--task {requested_task} does not fit this file"
    raise roles.table.create_input_error(
        f"{problem}: each item has {word_count} word{'s' * (word_count != 1)}, in {format_columns(columns)}. "
        "Rated word pairs have 2, rated pairs of pairs 4, and analogies 3 and at least two options."
        f"{' For choices among three words, use --task triplet.' * (word_count == 3)}"
        f"{format_split_hint(columns) if word_count == len(columns) else ''} Name other columns with --words."
    )


def _describe_repeated_items(items: pd.DataFrame, task: Task) -> str:
    distinct = items.drop(columns="item").drop_duplicates()
    description = ""
    if repeat_count := len(items) - len(distinct):
        description += f"; repeated items kept: {repeat_count:,}"
    pairs = set(zip(distinct["word1"], distinct["word2"], strict=True)) if task == WORD_TASK else set()
    if reversed_count := sum(first < second and (second, first) in pairs for first, second in pairs):
        description += f"; pairs in both orders, kept as two items: {reversed_count:,} (see --pool-orders)"
    return description


RATED_READER = ItemReader(lambda roles, entry: True, _read_rated_items)
