"""Formats numbers and stored codes as text for the pages."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from simatlas_db.reading import ALPHA, ANSWER_KEY

METRIC_LABELS = {
    "spearman": "Spearman’s ρ", "pearson": "Pearson’s r", "spline_r": "Spline fit r", "accuracy": "Accuracy"
}  # fmt: skip
METRIC_SYMBOLS = {"spearman": "ρ", "pearson": "r", "spline_r": "r", "accuracy": "accuracy"}
TASK_LABELS = {
    "word": "word similarity",
    "relation": "relational similarity",
    "analogy": "analogies",
    "triplet": "triplets",
    "context": "words in context",
}
_SUBSET_LABELS = {"all": "all items", "N": "nouns", "V": "verbs", "A": "adjectives", "R": "adverbs"}
_LANGUAGE_NAMES = {
    "ar": "Arabic", "cmn": "Mandarin", "cy": "Welsh", "de": "German", "en": "English", "es": "Spanish",
    "et": "Estonian", "fi": "Finnish", "fr": "French", "he": "Hebrew", "it": "Italian", "nl": "Dutch",
    "hr": "Croatian", "pl": "Polish", "sl": "Slovene",
    "ro": "Romanian", "ru": "Russian", "sw": "Kiswahili", "yue": "Cantonese", "zh": "Mandarin",
}  # fmt: skip


def format_number(value: float | None, digits: int = 2) -> str:
    """Round `value` to `digits` decimals, half away from zero as the browser's tables do. None gives a dash."""
    if value is None:
        return "–"
    rounded = Decimal(repr(value)).quantize(Decimal(10) ** -digits, ROUND_HALF_UP)
    return str(rounded if rounded else abs(rounded)).replace("-", "−")


def format_interval(low: float | None, high: float | None, digits: int = 3) -> str | None:
    """Return text such as `0.400 to 0.520`, or None if either bound is None."""
    return None if low is None or high is None else f"{format_number(low, digits)} to {format_number(high, digits)}"


def format_p_value(p_value: float | None) -> str | None:
    """Return `p_value` at three decimals, or `< 0.001`. A value under `ALPHA` never rounds up to it."""
    if p_value is None:
        return None
    digits = next((digits for digits in range(3, 8) if round(p_value + 1e-12, digits) != ALPHA), 3)
    return "< 0.001" if p_value < 0.001 else format_number(p_value, digits if p_value < ALPHA else 3)


def is_clear(row: Mapping[str, Any]) -> bool:
    """Apply the rule of `comparisons.is_clear` to an effect: its own interval excludes zero."""
    return row["ci_low"] is not None and row["ci_high"] is not None and (row["ci_low"] > 0 or row["ci_high"] < 0)


def format_estimate(row: Mapping[str, Any], metric: str) -> str:
    """Return text such as `r = 0.46, 95% interval 0.40 to 0.52`."""
    interval = format_interval(row["ci_low"], row["ci_high"], 2)
    symbol = METRIC_SYMBOLS.get(metric, "r") + " =" * (metric != "accuracy")
    return f"{symbol} {format_number(row['value'])}" + (f", 95% interval {interval}" if interval else "")


def format_difference(row: Mapping[str, Any]) -> str:
    """Return text such as `difference 0.032, 95% interval 0.001 to 0.063`."""
    interval = format_interval(row["ci_low"], row["ci_high"])
    return f"difference {format_number(row['difference'], 3)}" + (f", 95% interval {interval}" if interval else "")


def format_rank_interval(row: Mapping[str, Any]) -> str | None:
    """Return text such as `1 to 3`, or `1` if both bounds are equal."""
    low, high = row["rank_low"], row["rank_high"]
    return None if low is None else str(low) if low == high else f"{low} to {high}"


def format_list(names: Iterable[str], max_names: int = 3) -> str:
    """Return text such as `a, b and c`, or `a, b, c and 4 others` if at least two exceed `max_names`."""
    parts = list(names)
    if len(parts) > max_names + 1:
        parts[max_names:] = [f"{len(parts) - max_names} others"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def build_footnotes(texts: Iterable[str | None]) -> tuple[dict[str, str], str]:
    """Return a marker such as `[1]` for each distinct text, and the footnotes, one per line."""
    markers = {text: f"[{number}]" for number, text in enumerate(dict.fromkeys(filter(None, texts)), 1)}
    return markers, "\n".join(f"{marker} {text}" for text, marker in markers.items())


def format_count(count: int, noun: str) -> str:
    """Return text such as `1 item` or `1,200 items`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_language(language_code: str) -> str:
    """Return the language's English name, or `language_code` if it is unknown."""
    return _LANGUAGE_NAMES.get(language_code, language_code)


def format_rater_group(raters: str, language_code: str) -> str:
    """Return text such as `Romanian raters`, followed by `raters` if that differs from `language_code`."""
    return f"{format_language(language_code)} raters" + f" ({raters})" * (raters != language_code)


def format_grouping(grouping: str) -> str:
    """Return the label of a grouping, such as `part of speech` for `pos`."""
    return "part of speech" if grouping == "pos" else grouping.replace("_", " ")


def format_subset(grouping: str, subset: str) -> str:
    """Return the label of a subset, such as `nouns` for `N`. A user's own subsets keep their names."""
    return _SUBSET_LABELS.get(subset, subset) if grouping in ("all", "pos") else subset


def format_contrast(grouping: str, row: Mapping[str, Any]) -> str:
    """Return text such as `nouns minus verbs`, from the row's `subset_a` and `subset_b`."""
    return f"{format_subset(grouping, row['subset_a'])} minus {format_subset(grouping, row['subset_b'])}"


def format_item_set(item_set: str) -> str:
    """Return a noun phrase for the items of `item_set`."""
    return "all the items that each model scores" if item_set == "maximal" else f"the item set “{item_set}”"


def format_metric_axis_title(dataset: Mapping[str, Any], metric: str | None = None) -> str:
    """Return the title of a chart axis that shows `metric`, by default the headline metric of `dataset`."""
    metric = metric or dataset["metric"]
    if metric != "accuracy":
        return f"{METRIC_LABELS[metric]} with people’s ratings"
    if dataset["raters"] != ANSWER_KEY:
        return "Share of people’s choices matched"
    return f"Share of {'analogies' if dataset['operand_size'] == 2 else 'items'} solved"


def format_difference_axis_title(dataset: Mapping[str, Any]) -> str:
    """Return the title of a chart axis that shows a difference in the headline metric of `dataset`."""
    return f"Difference in {'accuracy' if dataset['metric'] == 'accuracy' else METRIC_LABELS[dataset['metric']]}"
