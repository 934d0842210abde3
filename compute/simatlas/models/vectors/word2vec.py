"""Formats that store each word before its vector: word2vec text and binary, GloVe, and fastText .vec."""

import re
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import takewhile
from typing import IO, cast

import numpy as np

from simatlas.models.vectors.table import VectorTable
from simatlas.models.vectors.vocabulary_filter import (
    MAX_DIMENSIONS,
    TRUNCATION_ADVICE,
    CorruptVectorFileError,
    VocabularyFilter,
)

_BLOCK_BYTES = 2**21  # Larger than the longest line, and small enough for the CPU cache.
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?(?i:nan|inf)")
_TRAILING_VALUE = re.compile(rb" -?\d\.\d{2,}\S*$")  # Matches a vector component, but not `route 66` or `web 2.0`.
_NUMBER_FIRST_BYTES = frozenset(b"-0123456789")

Entry = tuple[bytes, np.ndarray]


def read_word2vec(file: IO[bytes], vocabulary_filter: VocabularyFilter) -> VectorTable:
    """Return the entries that `vocabulary_filter` selects.

    Raises:
        CorruptVectorFileError: The file has another format, is truncated or contradicts its header.
    """
    prefix = file.read(_BLOCK_BYTES)
    if b"\n" not in prefix and b"\r" in prefix.strip():
        raise CorruptVectorFileError("its lines end in CR alone. Save it with LF or CRLF line endings")
    header = re.match(rb"(?:\xef\xbb\xbf)?(?:\s*(\d{1,12})[ \t]+(\d{1,12})[ \t\r]*\n|[ \t\r\n]*\n)?", prefix)
    assert header is not None  # Every group of the pattern is optional.
    first_line = prefix[header.end() :].partition(b"\n")[0]
    value_count = _count_values(first_line, int(header[2]) if header[2] else None)
    declared_count, dimensions = (int(header[1]), int(header[2])) if header[1] else (None, value_count)
    if not 0 < dimensions <= MAX_DIMENSIONS:
        raise CorruptVectorFileError(
            f"it is not a word2vec, GloVe, fastText, NumPy or CSV file of vectors with up to {MAX_DIMENSIONS:,} "
            "dimensions. A text file is UTF-8 and has one word per line, followed by its numbers. In a table, the "
            "first column holds the words, and every other column holds plain numbers. Unpack a tar archive first, "
            "and export a gensim model with save_word2vec_format"
        )
    is_text = value_count >= min(dimensions, 2)
    if is_text and value_count != dimensions:
        raise CorruptVectorFileError(
            f"its header declares {dimensions} dimensions, but its first word has {value_count}. Correct the header"
        )
    file.seek(header.end())
    read_entries = _read_text_entries if is_text else _read_binary_entries
    entries = list(read_entries(file, dimensions, vocabulary_filter))
    if declared_count is not None and vocabulary_filter.entry_count < declared_count:
        raise CorruptVectorFileError(
            f"it has {vocabulary_filter.entry_count:,} of the {declared_count:,} words that its header declares, "
            f"{TRUNCATION_ADVICE}, or if you shortened it, correct its first line"
        )
    values = np.array([vector for _, vector in entries], np.float32).reshape(-1, dimensions)
    return VectorTable([word.decode(errors="replace") for word, _ in entries], values)


def _count_values(line: bytes, declared_dimensions: int | None) -> int:
    fields = line.split()
    has_blank_word = line[:1].isspace() and declared_dimensions in (None, len(fields))
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(fields if has_blank_word else fields[1:])))


def _split_line(line: bytes, dimensions: int) -> list[bytes]:
    """Return the word and its values. A word that is itself whitespace is returned as one space."""
    fields = line.strip().rsplit(None, dimensions)
    has_blank_word = line[:1].isspace() and len(fields) == dimensions and _NUMBER.fullmatch(fields[0])
    return [b" ", *fields] if has_blank_word else fields


def _read_text_entries(file: IO[bytes], dimensions: int, vocabulary_filter: VocabularyFilter) -> Iterator[Entry]:
    remainder = last_line = b""
    while (block := file.read(_BLOCK_BYTES)) or remainder:
        # At the end of the file, add the newline that the last line may lack.
        block = remainder + (block.replace(b"\t", b" ") if b"\t" in block else block or b"\n")
        words, spans, start = [], [], 0
        while (end := block.find(b"\n", start)) >= 0:
            space_index = block.find(b" ", start, end)
            if space_index > start and block[space_index + 1] in _NUMBER_FIRST_BYTES:
                words.append(block[start:space_index])
                spans.append((start, end))
            elif fields := _split_line(block[start:end], dimensions):  # The word is a phrase or whitespace.
                words.append(fields[0])
                spans.append((start, end))
            start = end + 1
        for index in vocabulary_filter.select_candidates(words):
            yield _parse_line(block[slice(*spans[index])], dimensions)
        remainder, last_line = block[start:], block[slice(*spans[-1])] if spans else last_line
        if len(remainder) > _BLOCK_BYTES:
            raise CorruptVectorFileError(
                f"a line after word {vocabulary_filter.entry_count:,} exceeds the limit of {_BLOCK_BYTES:,} bytes"
            )
    if len(_split_line(last_line, dimensions)) <= dimensions:
        raise CorruptVectorFileError(f"its last line has fewer than {dimensions} numbers, {TRUNCATION_ADVICE}")


def _parse_line(line: bytes, dimensions: int) -> Entry:
    word, *values = _split_line(line, dimensions)
    try:
        if _TRAILING_VALUE.search(word):
            raise ValueError
        return word, np.array(values, np.float32).reshape(dimensions)
    except ValueError as error:
        raise CorruptVectorFileError(
            f"the line of {word[:40].decode(errors='replace')!r} does not have {dimensions} numbers. "
            "Correct or remove it"
        ) from error


def _read_binary_entries(file: IO[bytes], dimensions: int, vocabulary_filter: VocabularyFilter) -> Iterator[Entry]:
    vector_bytes = 4 * dimensions
    # The first alternative captures a word with its space, and skips the vector. The second consumes an incomplete
    # entry without capturing it, so that the search does not restart inside a vector.
    entry_pattern = re.compile(rb"([^ ]*+ ).{%d}|.+" % vector_bytes, re.DOTALL)
    buffer, remainder = memoryview(bytearray(_BLOCK_BYTES)), b""  # Reusing the buffer saves a copy of the file.
    while byte_count := cast(BufferedIOBase, file).readinto(buffer[len(remainder) :]):
        block = buffer[: len(remainder) + byte_count]
        joined_words = b"".join(entry_pattern.findall(block))
        word_ends = np.flatnonzero(np.frombuffer(joined_words, np.uint8) == ord(" ")) + 1
        # Some writers append a newline to each vector.
        words = (b" " + joined_words).replace(b" \n", b" ").split(b" ")[1:-1]
        for index in vocabulary_filter.select_candidates(words):
            yield words[index], np.frombuffer(block, "<f4", dimensions, word_ends[index] + index * vector_bytes).copy()
        remainder = bytes(block[len(joined_words) + len(words) * vector_bytes :])
        buffer[: len(remainder)] = remainder
    if remainder.strip():
        raise CorruptVectorFileError(f"it ends within entry {vocabulary_filter.entry_count + 1:,}, {TRUNCATION_ADVICE}")
