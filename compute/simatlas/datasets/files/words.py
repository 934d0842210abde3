"""Read the words of rated or scored items, which a file may write as `dog:puppy` or as `sun-n`."""

import re
from collections.abc import Sequence

import pandas as pd

from simatlas.datasets.files.layout import LetterCase
from simatlas.datasets.files.letter_case import normalize_case
from simatlas.datasets.files.punctuation import remove_punctuation
from simatlas.datasets.files.table import Column, Table

_SENTENCE = re.compile(r"\S+(\s+\S+){3,}|\S+\s.*\w{2}[.!?][\"”']?|.+[。！？]", re.DOTALL)
"""Four or more tokens, or text that ends in sentence punctuation."""


def read_words(table: Table, columns: Sequence[Column], language: str) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return one column for each word, and each line's part of speech if every word has a suffix for it."""
    return _extract_pos_suffixes(_split_colon_pairs(table.parse_words(columns, language)))


def normalize_words(
    table: Table, words: pd.DataFrame, language: str, case: LetterCase | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return `words` without stray punctuation and in `case`, and notes for the user. `keep` changes nothing."""
    if case == "keep":
        return words, []
    words, punctuation_notes = remove_punctuation(words)
    words, case_notes = normalize_case(table, words, language, case)
    return words, [*punctuation_notes, *case_notes]


def reject_sentences(table: Table, columns: Sequence[Column]) -> None:
    """Raise InputError if most cells of one of `columns` are sentences."""
    for column in columns:
        sentences = [cell for cell in column.cells.unique() if _SENTENCE.fullmatch(cell.replace(" : ", ":"))]
        if 2 * len(sentences) > column.cells.nunique():
            raise table.create_input_error(
                f"{column} holds sentences, such as {sentences[0][:60]!r}, and no task measures sentence similarity. "
                "Name the columns of single words with --words or, if these are fixed phrases, set --task. For a word "
                "that was rated in two sentences, use --words TARGET --contexts A,B."
            )


def _split_colon_pairs(words: pd.DataFrame) -> pd.DataFrame:
    """Convert two columns of cells like `dog:puppy` to four columns."""
    pairs = [words[column].str.extract(r"^([^:]+?) ?: ?([^:]+)$") for column in words]
    if len(pairs) != 2 or any(pair.isna().any(axis=None) for pair in pairs):
        return words
    return pd.concat(pairs, axis="columns", ignore_index=True)


def _extract_pos_suffixes(words: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series | None]:
    """If every word ends in a part of speech, as in `sun-n`, return the words without it and each row's tag."""
    if not all(words[column].str.fullmatch(r".+-[nvjar]", case=False).all() for column in words):
        return words, None
    tags = words.apply(lambda column: column.str[-1].str.lower())
    return words.apply(lambda column: column.str[:-2]), tags[0].where(tags.nunique(axis="columns") == 1, "mixed")
