"""Counts of the `replication` table's verdicts, in which each published number counts once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Row = Mapping[Any, Any]

VERDICTS = {
    "not replicated": "not replicated",
    "differs": "different with no recorded reason",
    "explained": "different for a recorded reason",
    "matches": "matched",
    "not run": "not run here",
}
"""In reporting order. A number with two rows takes whichever of their verdicts comes first here."""
IMPORTED_BASIS = "imported scores"
_OTHER_BASES = {
    IMPORTED_BASIS: "checked only against the authors’ own per-item scores",
    "ratings": "computed from the human data",
}
_CELL_COLUMNS = ("paper", "part", "dataset", "raters", "subset", "item_set", "published")


@dataclass(frozen=True)
class ReplicationCounts:
    verdicts: Counter[str]
    bases: Counter[str]
    """Of the numbers that were run. One that was recomputed from a model counts only under `model`."""


def count_published_numbers(rows: Iterable[Row]) -> ReplicationCounts:
    """`rows` must be in `position` order, where a number's `model` row directly follows its `imported scores` row."""
    numbers: list[list[Row]] = []
    for row in rows:
        if numbers and _is_same_number(numbers[-1][-1], row):
            numbers[-1].append(row)
        else:
            numbers.append([row])
    return ReplicationCounts(
        Counter(min((row["verdict"] for row in number), key=list(VERDICTS).index) for number in numbers),
        Counter(number[-1]["basis"] for number in numbers if number[-1]["verdict"] != "not run"),
    )


def _is_same_number(previous: Row, row: Row) -> bool:
    is_recomputation = (previous["basis"], row["basis"]) == (IMPORTED_BASIS, "model")
    return is_recomputation and all(previous[column] == row[column] for column in _CELL_COLUMNS)


def format_unreplicated_number(row: Row) -> str:
    return (
        f"Not replicated: {row['model']}’s {row['quantity']} on {row['dataset']} "
        f"(ours {round(row['ours'], 2):g}, published {row['published']:g})."
    )


def format_paper_summary(paper: str, rows: Sequence[Row]) -> str:
    """Name the numbers that were not replicated, then count the verdicts and the bases of `rows`."""
    counts = count_published_numbers(rows)
    verdicts = [f"{counts.verdicts[name]} {label}" for name, label in VERDICTS.items() if counts.verdicts[name]]
    sentences = [format_unreplicated_number(row) for row in rows if row["verdict"] == "not replicated"]
    sentences.append(f"Of {counts.verdicts.total()} numbers in {paper}: {', '.join(verdicts)}.")
    if counts.bases:
        bases = [f"{counts.bases['model']} recomputed from models"]
        bases += [f"{counts.bases[name]} {label}" for name, label in _OTHER_BASES.items() if counts.bases[name]]
        sentences.append(f"Of the {counts.bases.total()} that were run: {', '.join(bases)}.")
    return " ".join(sentences)
