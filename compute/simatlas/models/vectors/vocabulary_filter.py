"""A single pass over a file's vocabulary that selects candidate entries and counts irregular ones."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from simatlas.core.normalization import fold_word
from simatlas.models.vectors.key_template import extract_words

_SAMPLE_SIZE = 200
MAX_DIMENSIONS = 50_000
TRUNCATION_ADVICE = "so the file is truncated. Download or copy it again"


class CorruptVectorFileError(Exception):
    """The content does not match the detected format. The message gives the cause and the fix, without the path."""


class VocabularyFilter:
    """Processes each batch of entries as one string, which avoids Python calls per entry.

    Attributes:
        language: The language whose spelling and case rules apply.
        entry_count: The number of entries seen so far.
        key_template: The form of the keys, if they hold more than the word.
        first_keys: A sample of the keys, as the file writes them.
    """

    def __init__(self, words: Sequence[str], language: str, key_template: str | None = None) -> None:
        self.language = language
        self.key_template = key_template
        self.first_keys: list[str] = []
        self.entry_count = 0
        # The text reader first splits the line `route 66 0.1` at `route`, so a phrase's first word is a key too.
        self._keys = {fold_word(part, language) for word in words for part in (word, word.partition(" ")[0])}
        self._hashes: list[np.ndarray] = []
        self._invalid_counts: Counter[str] = Counter()

    def select_candidates(self, entries: Sequence[bytes]) -> list[int]:
        """Return the indices of the `entries` that may match a requested word under some spelling.

        Raises:
            CorruptVectorFileError: An entry contains a newline.
        """
        text = b"\n".join(entries).decode(errors="replace")
        self.first_keys = self.first_keys or text.split("\n", _SAMPLE_SIZE)[:_SAMPLE_SIZE]
        text = extract_words(text, self.key_template) if self.key_template else text
        keys = fold_word(text, self.language).split("\n") if entries else []
        if len(keys) != len(entries):
            raise CorruptVectorFileError(
                f"the file is corrupt: a word after index {self.entry_count:,} contains a newline. Download it again"
            )
        self.entry_count += len(entries)
        self._hashes.append(np.fromiter(map(hash, entries), np.int64, len(entries)))
        if "\ufffd" in text:
            self._invalid_counts["not UTF-8, so never matched"] += sum("\ufffd" in key for key in keys)
        if " " in text or not text.replace("\n", "").isprintable():  # No other whitespace character is printable.
            self._invalid_counts["with a space inside"] += len(re.findall(r"[^\S\n].*", text))
        return list(compress(range(len(keys)), map(self._keys.__contains__, keys)))

    def summarize_invalid_entries(self) -> str:
        """Return the counts of duplicate, undecodable and space-containing entries, or "" if there are none."""
        hashes = np.sort(np.concatenate(self._hashes))
        duplicates = Counter({"repeated, of which the first is used": int((hashes[1:] == hashes[:-1]).sum())})
        return "; ".join(f"{count:,} {kind}" for kind, count in (self._invalid_counts + duplicates).items())
