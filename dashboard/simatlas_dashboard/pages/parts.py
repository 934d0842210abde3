"""Results by part of speech, or by any other grouping of the items."""

from collections.abc import Iterator
from functools import partial

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    METRIC_LABELS,
    format_contrast,
    format_count,
    format_difference,
    format_grouping,
    format_item_set,
    format_list,
    format_number,
    format_subset,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.shared_controls import select_dataset, select_grouping, select_item_set, select_raters
from simatlas_dashboard.pages.shared_text import (
    CLEAR_NOTE,
    DIFFERENCE_COLUMNS,
    HELD_OUT_NOTE,
    MODEL_COLUMN,
    describe_interval_coverage,
    format_corrected_count,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.subsets import (
    find_dataset_with_most_subset_effects,
    find_unscored_subsets,
    get_subset_effects,
    get_subset_standings,
)

_MAX_PANELS = 12


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = (
        "No dataset here has parts of speech or other groups of items. A ratings file can give them in a column."
    )
    default = next(iter(reader.fetch_column(find_dataset_with_most_subset_effects(), "dataset")), None)
    dataset = select_dataset(reader, controls, ResultKind.SUBSET_CORRELATIONS, empty_message, default)
    grouping = select_grouping(reader, controls, dataset)
    raters, raters_label = select_raters(reader, controls, dataset, ResultKind.STANDINGS)
    item_set = select_item_set(reader, controls, dataset, raters)
    rows = fetch_subset_standings(reader, dataset, raters, item_set, grouping)
    effects = reader.fetch_display_rows(get_subset_effects(dataset["dataset"], grouping))
    effects = effects.assign_columns(contrast=partial(format_contrast, grouping))
    has_tests = effects and (raters, item_set) == (dataset["raters"], dataset["item_set"])

    yield Text(
        _describe_subset_effects(reader, dataset, grouping, effects)
        if has_tests
        else _describe_subset_range(dataset, rows),
        "finding",
    )
    yield from headline.build_exclusion_warnings(reader, dataset)
    title = f"by {format_grouping(grouping)} on {dataset['title']}"
    panels = list(dict.fromkeys(rows.get_column("panel")))
    if plotted_rows := rows.filter_rows(lambda row: row["value"] is not None and row["panel"] in panels[:_MAX_PANELS]):
        yield Chart(
            f"Models {title}",
            plotted_rows,
            build_forest_plot(METRIC_LABELS[dataset["metric"]], panels="beside"),
            caption=f"Correlation with {raters_label}, on {format_item_set(item_set)}. Bars are 95% intervals."
            + f" The first {_MAX_PANELS} of {len(panels)} groups are drawn; the table has all."
            * (len(panels) > _MAX_PANELS),
        )
    yield build_subset_table(
        f"{METRIC_LABELS[dataset['metric']]} {title}", rows, f"{format_item_set(item_set)}, against {raters_label}"
    )
    if has_tests:
        columns = [MODEL_COLUMN, Column("contrast", "Contrast"), *DIFFERENCE_COLUMNS]
        yield Table(
            f"Differences {title}",
            effects,
            columns,
            caption=f"{CLEAR_NOTE} {describe_interval_coverage(effects)}",
            page_size=20,
        )


def fetch_subset_standings(reader: ResultsReader, dataset: Row, raters: str, item_set: str, grouping: str) -> Rows:
    """Return the rows of `get_subset_standings`, each with its subset's label as `panel`.

    If a model scores no item of a subset, `missing` is the reason that it gives for those items.
    """
    rows = reader.fetch_display_rows(get_subset_standings(dataset["dataset"], raters, item_set, grouping))
    unscored_subsets = reader.fetch_rows(find_unscored_subsets(dataset["dataset"], grouping))
    reasons = {(row["model"], row["subset"]): row["reason"] for row in unscored_subsets}
    return rows.assign_columns(
        panel=lambda row: format_subset(row["grouping"], row["subset"]),
        missing=lambda row: reasons.get((row["model"], row["subset"])) or row["missing"],
    )


def build_subset_table(title: str, rows: Rows, basis: str) -> Table:
    """Pivot `rows` to one row per model and two columns per subset. `basis` names the items in the caption."""
    rows_by_model: dict[str, Row] = {}
    panels = list(dict.fromkeys(rows.get_column("panel")))
    empty_cells = dict.fromkeys(f"{panel}: {name}" for panel in panels for name in ("value", "ci_low", "ci_high", "n"))
    for row in rows:
        cells = rows_by_model.setdefault(
            row["model"], {name: row[name] for name in ("model", "label", "_colour")} | empty_cells
        )
        cells |= {f"{row['panel']}: {name}": row[name] for name in ("value", "ci_low", "ci_high", "n")}
    columns = [
        column for panel in panels for column in (Column(f"{panel}: value", panel, 3), Column(f"{panel}: n", "n", 0))
    ]
    labels_by_reason: dict[tuple[str, str], list[str]] = {}
    for row in rows.filter_rows(lambda row: row["missing"]):
        labels_by_reason.setdefault((row["panel"], row["missing"]), []).append(row["label"])
    panels_by_note: dict[tuple[str, str], list[str]] = {}
    for (panel, reason), labels in labels_by_reason.items():
        panels_by_note.setdefault((format_list(labels), reason), []).append(panel)
    caption = f"On {basis}. {HELD_OUT_NOTE} Each estimate is followed by its number of items." + "".join(
        f"\nNo result on {format_list(note_panels)} for {models}: {reason}."
        for (models, reason), note_panels in list(panels_by_note.items())[:_MAX_PANELS]
    )
    return Table(
        title, Rows(list(rows_by_model.values()), rows.sql), [MODEL_COLUMN, *columns], caption=caption, page_size=100
    )


def _omit_controls(reader: ResultsReader, effects: Rows) -> Rows:
    return effects.filter_rows(lambda row: reader.models[row["model"]]["kind"] != "control") or effects


def find_largest_clear_effect(reader: ResultsReader, effects: Rows) -> Row | None:
    """Return the row of `effects` that the page's finding names, if any is clear."""
    clear_rows = _omit_controls(reader, effects).filter_rows(lambda row: row["clear"])
    return max(clear_rows, key=lambda row: abs(row["difference"]), default=None)


def _describe_subset_effects(reader: ResultsReader, dataset: Row, grouping: str, effects: Rows) -> str:
    effects = _omit_controls(reader, effects)
    models = format_count(len(set(effects.get_column("model"))), "model")
    clear_rows = effects.filter_rows(lambda row: row["clear"])
    if (largest_row := find_largest_clear_effect(reader, effects)) is None:
        return f"On {dataset['title']}, there is no clear difference by {format_grouping(grouping)} in {models}."
    label_a, label_b = (format_subset(grouping, largest_row[side]) for side in ("subset_a", "subset_b"))
    clear_model_count = len(set(clear_rows.get_column("model")))
    direction = "better" if largest_row["difference"] > 0 else "worse"
    return (
        f"On {dataset['title']}, {format_grouping(grouping)} clearly matters for {clear_model_count} of {models}. "
        f"The largest clear gap is that of {largest_row['label']}, which does {direction} on {label_a} than on "
        f"{label_b} ({format_difference(largest_row)}). {format_corrected_count(clear_rows)}"
    )


def _describe_subset_range(dataset: Row, rows: Rows) -> str:
    subset_rows = rows.filter_rows(lambda row: row["grouping"] != "all" and row["value"] is not None)
    if not subset_rows:
        return f"No subset of {dataset['title']} has enough scored items for a result."
    model_rows = sorted(
        subset_rows.filter_rows(lambda row: row["model"] == subset_rows[0]["model"]), key=lambda row: row["value"]
    )
    low, high = (f"{format_number(row['value'])} on {row['panel']}" for row in (model_rows[0], model_rows[-1]))
    clause = f"ranges from {low} to {high}. That gap is not tested here" if len(model_rows) > 1 else f"reaches {high}"
    return f"On {dataset['title']}, {model_rows[0]['label']} {clause}."
