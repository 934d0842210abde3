"""Read rated items in wide format (one row per item) or long format (one row per answer)."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from simatlas.datasets import frames
from simatlas.datasets.files import names
from simatlas.datasets.files.cells import NO_ANSWER, normalize_labels
from simatlas.datasets.files.layout import Layout
from simatlas.datasets.files.marked_rows import reject_mixed_events
from simatlas.datasets.files.rating_column import (
    assign_rating_column,
    coerce_numbers,
    find_rating_candidates,
    parse_answers,
)
from simatlas.datasets.files.roles import Roles
from simatlas.datasets.files.table import Column, format_columns

_ROUNDING_TOLERANCE = 0.051  # for a mean given to one decimal
_MIN_REPEATED_ROWS = 5
"""Fewer repeated rows are no evidence about the file's format."""
_RATERS = "(rater|rating|participant|subject|annotator|judge|response|answer)"
_RATER_COUNT_HEADER = re.compile(f"(n|num|numberof){_RATERS}s|{_RATERS}count")


@dataclass(frozen=True)
class Ratings:
    item_ids: pd.Series
    """The item of each line."""
    means: pd.Series
    answers: pd.DataFrame
    """Columns: item, rater, rating."""
    notes: tuple[str, ...] = ()
    """What the reader merged or ignored, for the user."""


def read_ratings(roles: Roles, item_keys: pd.DataFrame, layout: Layout) -> Ratings:
    """Return ratings that are higher for more similar items. `item_keys` identifies each line's item."""
    direction = layout.direction
    rater = roles.assign_column("rater", [] if "raters" in roles.assigned else roles.find_by_role("rater"))
    rater_columns = roles.assign_columns("raters", [] if rater else _find_rater_columns(roles))
    if rater and rater_columns:
        raise roles.table.create_input_error(
            "--rater is for one row per rater, and --raters for one column per rater. Give only one."
        )
    if rater:
        if rater.fixed_role and "rater" not in roles.explicit:  # a file may hold the answers of several raters
            _has_anonymous_answers(roles, item_keys.assign(file=rater.cells))
        ratings = _read_long_format(roles, item_keys, rater, layout)
    else:
        ratings = _read_wide_format(roles, item_keys, rater_columns, layout)
    if direction != "distance":
        return ratings
    offset = sum(layout.scale or ())  # subtraction from 0, unlike unary minus, never gives -0.0
    conversion = "reversed on their scale" if layout.scale else "negated"
    return replace(
        ratings,
        means=offset - ratings.means,
        answers=ratings.answers.assign(rating=offset - ratings.answers["rating"]),
        notes=(*ratings.notes, f"the ratings are distances, and were {conversion}"),
    )


def _find_rater_columns(roles: Roles) -> list[Column]:
    """Return the columns headed as raters, or else the numeric columns of which one more is the mean."""
    by_header = [
        column
        for column in roles.find_by_role("raters")
        if column.is_numeric or column.cells.str.lower().isin(NO_ANSWER).all() or coerce_numbers(column).notna().any()
    ]
    columns = roles.find_numeric_columns()
    if by_header or roles.explicit & {"rating", "raters"} or len(columns) < 3:
        return by_header
    values = pd.DataFrame(dict(enumerate(map(coerce_numbers, columns))))
    means = [
        index
        for index in {0, len(columns) - 1}
        if (values[index] - values.drop(columns=index).mean(axis="columns")).abs().max() <= _ROUNDING_TOLERANCE
    ]
    has_spread = (values.std(axis="columns") > 4 * _ROUNDING_TOLERANCE).sum() >= _MIN_REPEATED_ROWS
    return (
        [column for index, column in enumerate(columns) if index != means[0]] if len(means) == 1 and has_spread else []
    )


def _read_wide_format(roles: Roles, item_keys: pd.DataFrame, rater_columns: list[Column], layout: Layout) -> Ratings:
    table, direction = roles.table, layout.direction
    has_unnamed_raters = "raters" not in roles.explicit and any(column.role != "raters" for column in rater_columns)
    candidates = find_rating_candidates(roles, required=not rater_columns or has_unnamed_raters)
    has_only_two_orders = layout.pool_orders and _number_items(item_keys).value_counts().max() <= 2
    rating = assign_rating_column(roles, candidates, direction) if candidates or not rater_columns else None
    if rating and not rater_columns and not has_only_two_orders and _has_anonymous_answers(roles, item_keys):
        item_ids = _number_items(item_keys)
        values = parse_answers(table, [rating]).iloc[:, 0]
        means = _average_by_item(roles, rating, values, item_ids)
        note = "the items repeat and no column names a rater, so each item's rows were averaged"
        return Ratings(item_ids, means, _build_single_answers(means[values.groupby(item_ids).count() == 1]), (note,))

    item_ids = pd.Series(range(1, len(item_keys) + 1), index=item_keys.index)
    answers = parse_answers(table, rater_columns)
    averages = answers.mean(axis="columns")
    means = parse_answers(table, [rating]).iloc[:, 0] if rating else averages
    if not rating and "raters" not in roles.explicit:
        _reject_unassigned_rater_columns(roles, answers)
    if rating and rater_columns and "raters" not in roles.explicit and not _matches_averages(means, averages):
        if "rating" not in roles.explicit:
            raise table.create_input_error(
                f"{rating} is not the mean of {format_columns(rater_columns)}. Use --rating {rating.reference} to read "
                "it alone, or list the raters' columns with --raters to use their mean."
            )
        answers, roles.assigned["raters"] = answers[[]], []
    if means.isna().any():
        raise table.create_input_error(
            f"there is no rating in {format_columns([rating] if rating else rater_columns)}. "
            "Fill it in, or remove the row.",
            means.isna().idxmax(),
        )
    if layout.pool_orders:
        item_ids = _number_items(item_keys)
    answers = answers.groupby(item_ids).mean()
    means = means.groupby(item_ids).mean() if rating else answers.mean(axis="columns")
    if rating and answers.columns.empty:
        is_single = _find_single_answers(roles, rating).groupby(item_ids).all()
        return Ratings(item_ids, means, _build_single_answers(means[is_single]))
    by_rater = {str(name): values for name, values in answers.items()}
    return Ratings(item_ids, means, frames.stack_columns(by_rater, "rater", "rating"))


def _find_single_answers(roles: Roles, rating: Column) -> pd.Series:
    """Return for each line whether `rating` is one person's: it is headed as a rater, or the count of raters is 1."""
    is_single = pd.Series(rating.role == "raters" and not str(rating.header).isdigit(), index=rating.cells.index)
    for column in roles.table.columns:
        if _RATER_COUNT_HEADER.fullmatch(names.normalize_header(column.header or "")):
            is_single |= coerce_numbers(column) == 1
    return is_single


def _build_single_answers(ratings: pd.Series) -> pd.DataFrame:
    """Return `ratings` as the answers of one rater, which keeps them out of the public copy."""
    return frames.stack_columns({"unnamed": ratings} if len(ratings) else {}, "rater", "rating")


def _read_long_format(roles: Roles, item_keys: pd.DataFrame, rater: Column, layout: Layout) -> Ratings:
    rater_ids = normalize_labels(rater.cells).astype(str)
    if (is_unnamed := rater_ids == "").any():
        raise roles.table.create_input_error(f"{rater} does not name the rater. Fill it in.", is_unnamed.idxmax())
    item_ids = _number_items(item_keys)
    for column in roles.assigned.get("group", []):  # a within-rater condition makes one item for each of its levels
        labels = normalize_labels(column.cells)
        if labels.groupby([item_ids, rater_ids]).nunique().max() > 1:
            item_ids = _number_items(pd.DataFrame({"item": item_ids, "condition": labels}))

    rating = assign_rating_column(roles, _find_answer_columns(roles, item_ids, rater_ids), layout.direction)
    trials = pd.DataFrame(
        {"item": item_ids, "rater": rater_ids, "rating": parse_answers(roles.table, [rating]).iloc[:, 0]}
    )
    reject_mixed_events(roles.table, roles.find_unassigned(), trials.dropna()[["item", "rater"]], layout.where)
    answers = trials.dropna().groupby(["item", "rater"], sort=False, as_index=False)[["rating"]].mean()
    means = answers.groupby("item")["rating"].mean()
    _reject_unrated_items(roles, rating, means, item_ids)

    notes = []
    if repeat_count := trials["rating"].count() - len(answers):
        notes.append(f"repeated answers averaged within their rater: {repeat_count:,}")
    if variant_count := rater.cells.nunique() - rater_ids.nunique():
        notes.append(f"rater names merged with one that differs only in case or Unicode form: {variant_count:,}")
    if _is_item_constant(rating, item_ids, rater_ids):
        notes.append(f"{rating} never varies between raters, so it was read as each item's mean")
        answers = answers.iloc[:0]
    return Ratings(item_ids, means, answers, tuple(notes))


def _find_answer_columns(roles: Roles, item_ids: pd.Series, rater_ids: pd.Series) -> list[Column]:
    """Return the rating candidates, without item properties (such as published norms) that are copied to each trial."""
    candidates = find_rating_candidates(roles, required=True)
    if "rating" in roles.explicit:
        return candidates
    varying = [column for column in candidates if not _is_item_constant(column, item_ids, rater_ids)]
    if varying or not candidates:
        return varying
    alternatives = [
        column
        for column in roles.find_numeric_columns()
        if not names.is_performance_measure(column.header) and not _is_item_constant(column, item_ids, rater_ids)
    ]
    by_header = [
        column for column in alternatives if "rating" in map(names.infer_role, names.tokenize_header(column.header))
    ]
    if len(by_header) == 1:
        return by_header
    suggestion = f", such as {format_columns(alternatives)}" if alternatives else ""
    raise roles.table.create_input_error(
        f"{candidates[0]} never varies between raters, so it does not hold their answers. Name the column that does "
        f"with --rating{suggestion}. To read it as each item's mean, use --rating {candidates[0].reference}."
    )


def _is_item_constant(column: Column, item_ids: pd.Series, rater_ids: pd.Series) -> bool:
    """True if every rater of an item has the same number in `column`, over enough answers to exclude chance."""
    trials = pd.DataFrame({"item": item_ids, "rater": rater_ids, "value": coerce_numbers(column)}).dropna()
    distinct_counts = trials.groupby("item").nunique()
    return bool((distinct_counts["rater"] - 1).sum() >= _MIN_REPEATED_ROWS and distinct_counts["value"].max() == 1)


def _has_anonymous_answers(roles: Roles, item_keys: pd.DataFrame) -> bool:
    """True if the rows are single answers with no rater column. Raise InputError if a column could name the rater.

    Single answers that were read as items would lower every correlation and narrow its interval.
    """
    row_count, repeat_count = len(item_keys), item_keys.duplicated().sum()
    if repeat_count < 2 or repeat_count < 0.2 * row_count or "group" in roles.explicit:
        return False
    remaining_repeats = {
        column: item_keys.assign(label=column.cells).duplicated().sum()
        for column in roles.find_unassigned()
        if column.role in {None, "id", "group"} and 2 * column.cells.nunique() <= row_count
    }
    best = min(remaining_repeats, key=lambda column: (remaining_repeats[column], column.is_numeric), default=None)
    if best is not None and remaining_repeats[best] <= 0.5 * repeat_count:
        is_condition = best.role == "group" and "session" not in names.tokenize_header(best.header)
        if is_condition and not remaining_repeats[best]:
            return False
        raise roles.table.create_input_error(
            f"the items repeat for different values of {best}. If it names the rater, use --rater {best.reference}; "
            f"if each row is a separate item, use --group {best.reference}."
        )
    return bool(repeat_count >= max(_MIN_REPEATED_ROWS, row_count / 3))


def _number_items(item_keys: pd.DataFrame) -> pd.Series:
    """Number the distinct rows of `item_keys` from 1, in order of first occurrence."""
    return item_keys.groupby(list(item_keys), sort=False).ngroup() + 1


def _average_by_item(roles: Roles, rating: Column, values: pd.Series, item_ids: pd.Series) -> pd.Series:
    means = values.groupby(item_ids).mean()
    _reject_unrated_items(roles, rating, means, item_ids)
    return means


def _reject_unrated_items(roles: Roles, rating: Column, means: pd.Series, item_ids: pd.Series) -> None:
    if (is_unrated := item_ids.map(means).isna()).any():
        raise roles.table.create_input_error(
            f"no rater has a rating in {rating} for this item. Add one, or remove it.", is_unrated.idxmax()
        )


def _reject_unassigned_rater_columns(roles: Roles, answers: pd.DataFrame) -> None:
    """Raise InputError for headers such as P1, P2 and Ana, where Ana would be omitted from the mean."""
    averages, low, high = answers.mean(axis="columns"), answers.min().min(), answers.max().max()
    for column in roles.find_numeric_columns():
        values = coerce_numbers(column)
        is_within_scale = values.nunique() > 2 and values.dropna().between(low, high).all()
        if column.role is None and is_within_scale and not _matches_averages(values, averages):
            raise roles.table.create_input_error(
                f"{column} could be one more rater, beside {format_columns(roles.assigned['raters'])}. "
                "List the raters' columns with --raters."
            )


def _matches_averages(means: pd.Series, averages: pd.Series) -> bool:
    """True if `means` equals `averages` up to rounding and a linear rescaling."""
    if (means - averages).abs().max() <= _ROUNDING_TOLERANCE:
        return True
    rescaled = (averages - averages.mean()) * means.std() / (averages.std() or 1) + means.mean()
    return bool((means - rescaled).abs().max() <= 0.01 * (means.max() - means.min()))
