"""Parse cells as words, labels and numbers."""

import re
import unicodedata

import pandas as pd

from simatlas.core.normalization import normalize_spelling

MAX_WORD_LENGTH = 200
NO_ANSWER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "."}
"""Cells that mark a missing rating. In a column of words they are ordinary words."""

_INVISIBLE_CHARACTERS = dict.fromkeys(
    map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff")
)  # not the joiners, which scripts need
_FULL_WIDTH_CHARACTERS = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_FULL_WIDTH_WORD = re.compile("[ -\u024f\uff01-\uff5e]+")
"""Only Latin letters: beside kana or hanzi, a full-width letter is a standard spelling."""
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # the Unicode category Cc
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LABEL = r"[^\W\d][^\d]*"
_LABELLED_NUMBERS = [
    re.compile(rf"(?P<number>[+−-]?\d+)(\s+[-–—]\s*|[-–—.]\s+|\s*[=:(\n]\s*){_LABEL}"),
    re.compile(rf"{_LABEL}?(\s[-–—]\s+|[=:(\n]\s*)(?P<number>[+−-]?\d+)\)?"),
]
"""They do not match `5-Jul`, which is a spreadsheet's conversion of 5.7."""


def normalize_spacing(cell: str) -> str:
    """Return `cell` with single spaces and without invisible characters."""
    return " ".join(cell.translate(_INVISIBLE_CHARACTERS).split())


def parse_word(cell: str, language: str) -> str:
    """Return `cell` in standard spelling. Raise ValueError with a predicate that completes an error message."""
    text = normalize_spelling(normalize_spacing(cell), language)
    if not text.isascii() and _FULL_WIDTH_WORD.fullmatch(text):
        text = text.translate(_FULL_WIDTH_CHARACTERS)
    if not text:
        raise ValueError("is empty. Fill it in, or remove the row")
    if len(text) > MAX_WORD_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_WORD_LENGTH} characters for a word")
    if "\n" in cell or "\t" in cell or _CONTROL_CHARACTER.search(text):
        raise ValueError("holds a line break, a tab or another control character. Remove it")
    if "\ufffd" in text:
        raise ValueError("has lost a letter to a wrong encoding. Export the file again as UTF-8")
    return text


def normalize_labels(labels: pd.Series) -> pd.Series:
    """Replace labels that differ only in case, spacing or Unicode form with the first of their spellings."""
    first_spellings: dict[str, str] = {}
    replacements = {}
    for label in labels.unique():
        spelling = unicodedata.normalize("NFC", normalize_spacing(label))
        # Without a language, the Turkish dotted and dotless i must fold together, as must comma below and cedilla.
        key = normalize_spelling(spelling.replace("İ", "i").replace("ı", "i").casefold(), "ro")
        replacements[label] = first_spellings.setdefault(key, spelling)
    return labels.map(replacements)


def _normalize_number(cell: str) -> str:
    if cell.isascii():  # the common case; str.translate dominates the time to parse a number
        return cell.removeprefix("'")
    return cell.translate(_INVISIBLE_CHARACTERS).replace("−", "-").replace("．", ".").removeprefix("'")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_normalize_number(cell)) is not None


def is_bounded_number(cell: str) -> bool:
    """True if `cell` is a number whose magnitude is at most 1e100."""
    return is_number(cell) and abs(float(_normalize_number(cell).replace(",", "."))) <= 1e100


def parse_number(cell: str, decimal: str | None) -> float:
    """Return NaN for a missing answer. Raise ValueError with a predicate that completes an error message."""
    text = _normalize_number(cell)
    if text.lower() in NO_ANSWER:
        return float("nan")
    if not is_bounded_number(cell):
        raise ValueError("is not a number. Correct it")
    if decimal is not None and (other := "," if decimal == "." else ".") in text:
        if not _GROUPED_THOUSANDS.fullmatch(text):
            raise ValueError(f"does not have the decimal mark {decimal!r}. Correct it, or leave out --decimal")
        return float(text.replace(other, ""))
    return float(text.replace(",", "."))


def extract_labelled_number(cell: str) -> str:
    """Return the number of a scale point such as `7 - very similar` or `very similar (7)`."""
    matches = (pattern.fullmatch(cell) for pattern in _LABELLED_NUMBERS)
    return next((match["number"] for match in matches if match), cell)


def fold_value(cell: str) -> str:
    """Return the key by which a cell is compared with an option's value: `TRUE` is `true`, and `1.0` is `1`."""
    return re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", cell).strip().casefold())


def find_ambiguous_number(cells: set[str]) -> str | None:
    """Return a cell such as 1,250 whose mark could separate decimals or thousands, given the other `cells`."""
    numbers = sorted(filter(is_number, cells))
    has_hundreds = any(re.match(r"[+-]?\d{3}", cell) for cell in numbers)
    marks = {mark for cell in numbers for mark in ".," if mark in cell and not _GROUPED_THOUSANDS.fullmatch(cell)}
    for cell in filter(_GROUPED_THOUSANDS.fullmatch, numbers):
        if cell[-4] not in marks and (marks or has_hundreds):
            return cell
    return None
