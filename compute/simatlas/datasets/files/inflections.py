"""Detect marked targets that are inflected forms of one word, which intervals would treat as independent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from simatlas.core.normalization import fold_word
from simatlas.datasets.files.table import Table

_MIN_STEM_LENGTH = 3
_MAX_SUFFIX_LENGTH = 4
_MAX_VARIANT_SHARE = 0.1
"""The share of the targets that may resemble a more frequent one by chance, as `card` resembles `car`."""


def check_inflections(table: Table, forms: Sequence[str], language: str) -> list[str]:
    """Return a note if a few of the marked `forms` resemble one another. Raise InputError if many do."""
    counts = Counter(fold_word(form, language) for form in forms)
    forms_by_prefix = defaultdict(list)
    for form, _ in counts.most_common():
        forms_by_prefix[form[:_MIN_STEM_LENGTH]].append(form)
    variants = {
        rarer: commoner
        for group in forms_by_prefix.values()
        for commoner, rarer in combinations(group, 2)
        if _differ_in_suffix(commoner, rarer)
    }
    if not variants:
        return []
    examples = "; ".join(f"{commoner!r} and {rarer!r}" for rarer, commoner in list(variants.items())[:3])
    if sum(counts[form] for form in variants) <= _MAX_VARIANT_SHARE * len(forms):
        return [f"similar targets read as different words: {examples} (--words names a column of base forms)"]
    raise table.create_input_error(
        f"the marked targets seem to be inflected ({examples}). Items that share a word are statistically dependent, "
        "so add a column with each target's base form, and name it with --words."
    )


def _differ_in_suffix(first: str, second: str) -> bool:
    """A word of five or more letters may also lose its last one, as `knjiga` does in `knjige`."""
    shorter, longer = sorted([first, second], key=len)
    stem = shorter[:-1] if len(shorter) > _MIN_STEM_LENGTH + 1 else shorter
    return longer.startswith(stem) and len(longer) - len(stem) <= _MAX_SUFFIX_LENGTH - (stem != shorter)
