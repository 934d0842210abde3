"""Locate target words in a sentence or paragraph, by their marks or by their spelling."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import permutations
from typing import NamedTuple

from simatlas.core.items import Stimulus
from simatlas.core.normalization import canonicalize_word, fold_word, normalize_spelling
from simatlas.datasets.files.cells import normalize_spacing

Span = tuple[int, int]
MAX_CONTEXT_LENGTH = 100_000

_TAG_MARK = re.compile(r"<(b|strong)>(.*?)</\1>", re.IGNORECASE | re.DOTALL)
_ASTERISK_MARK = re.compile(r"(\*\*?)(?=[^*]*[^\W\d_])([^*]+)\1")
_UNPADDED_ASTERISK_MARK = re.compile(r"(\*\*?)(?=\w)([^*]+)(?<! )\1")
_TAG = re.compile(r"</?(b|strong)>", re.IGNORECASE)
_INVALID_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_MIN_INFLECTION_SIMILARITY = 0.5
_MARK_HINT = "Mark the target, as in *bank* or <b>bank</b>"


class MarkedContext(NamedTuple):
    """A context without its marks, and the spans that they enclosed."""

    text: str
    spans: tuple[Span, ...]


def has_inner_mark(cell: str) -> bool:
    """Return whether `cell` has a mark with other words around it."""
    match = _TAG_MARK.search(cell) or _ASTERISK_MARK.search(cell)
    return match is not None and any(map(str.isalpha, cell[: match.start()] + cell[match.end() :]))


def parse_context(cell: str, language: str) -> MarkedContext:
    """Return `cell` in standard spelling, with single spaces and no marks.

    Beside tags, asterisks are text. So are asterisks between spaces, beside a mark without padding.

    Raises:
        ValueError: With a predicate that completes an error message.
    """
    if len(cell) > MAX_CONTEXT_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_CONTEXT_LENGTH:,} characters for a context")
    source = normalize_spelling(normalize_spacing(cell), language)
    if not source:
        raise ValueError("is empty. Fill it in, or remove the row")
    if _INVALID_CHARACTER.search(source):
        raise ValueError("holds a control character, or has lost a letter. Export the file again as UTF-8")
    asterisk_mark = _UNPADDED_ASTERISK_MARK if _UNPADDED_ASTERISK_MARK.search(source) else _ASTERISK_MARK
    text, spans, position = "", [], 0
    for match in (_TAG_MARK if _TAG.search(source) else asterisk_mark).finditer(source):
        text, marked, position = text + source[position : match.start()], match[2], match.end()
        if not marked.strip():
            raise ValueError(f"has an empty mark. {_MARK_HINT}")
        # A space inside a mark is padding, unless it is all that separates the target from its neighbour.
        text += " " * (marked[0] == " " and re.fullmatch(r"[\w,.;:!?]", text[-1:]) is not None)
        spans.append((len(text), len(text) + len(marked.strip())))
        text += marked.strip() + " " * (marked[-1] == " " and source[position : position + 1].isalnum())
    text += source[position:]
    if tag := _TAG.search(text):
        raise ValueError(f"has an unmatched or nested {tag[0]}. {_MARK_HINT}")
    return MarkedContext(text, tuple(spans))


def locate_targets(context: MarkedContext, words: Sequence[str], count: int, language: str) -> list[Stimulus]:
    """Return the `count` stimuli of `context`.

    Args:
        context: The result of `parse_context`.
        words: The `count` target words, or none if the marks define them. A mark belongs to the word that it most
            resembles, so it may enclose an inflected form. A word without a mark must occur exactly once.
        count: The number of targets in this context.
        language: The language code, for letter case.

    Raises:
        ValueError: With a predicate that completes an error message.
    """
    text, marks = context
    if len(marks) > count or (len(marks) < count and not words):
        remedy = "Remove the other marks" if len(marks) > count else f"{_MARK_HINT}, or name its column with --words"
        raise ValueError(f"has {len(marks)} marked target{'s' * (len(marks) != 1)}, not {count}. {remedy}")
    if not words:
        return [Stimulus(text[slice(*span)], text, span) for span in marks]

    def compute_similarity(index: int, span: Span) -> float:
        return SequenceMatcher(None, fold_word(words[index], language), fold_word(text[slice(*span)], language)).ratio()

    marked_indices = max(
        permutations(range(count), len(marks)), key=lambda indices: sum(map(compute_similarity, indices, marks))
    )
    spans = dict(zip(marked_indices, marks, strict=True))
    for index, word in enumerate(words):
        occurrences = [span for span in _find_occurrences(text, word, language) if span not in marks]
        if index in spans:
            if occurrences and compute_similarity(index, spans[index]) < _MIN_INFLECTION_SIMILARITY:
                raise ValueError(f"marks {text[slice(*spans[index])][:40]!r}, not its target {word!r}. Move the mark")
        elif not occurrences:
            raise ValueError(f"does not contain the target {word!r}. If it is inflected there: {_MARK_HINT.lower()}")
        elif len(occurrences) > 1:
            raise ValueError(f"contains the target {word!r} {len(occurrences)} times. {_MARK_HINT}")
        else:
            spans[index] = occurrences[0]
    if len(set(spans.values())) < count:
        raise ValueError(f"contains {words[0]!r} only once, but needs {count} targets. Name two columns of contexts")
    return [Stimulus(word, text, spans[index]) for index, word in enumerate(words)]


def _find_occurrences(text: str, word: str, language: str) -> list[Span]:
    """Return the spans where `word` occurs in any letter case, other than inside a longer word."""
    pattern = "[ _]".join(map(re.escape, canonicalize_word(word, language).split(" ")))
    return [
        match.span()
        for match in re.finditer(pattern, text, re.IGNORECASE)
        if fold_word(match[0], language) == fold_word(word, language)
        and _is_word_boundary(text, match.start())
        and _is_word_boundary(text, match.end())
    ]


def _is_word_boundary(text: str, offset: int) -> bool:
    return offset in (0, len(text)) or any(
        unicodedata.category(character)[0] not in "LMN" or unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
        for character in text[offset - 1 : offset + 1]
    )
