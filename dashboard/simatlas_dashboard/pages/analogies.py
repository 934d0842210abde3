"""Accuracy on forced-choice analogies, by relation, beside people's accuracy."""

from collections.abc import Iterator
from dataclasses import replace

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    format_grouping,
    format_interval,
    format_item_set,
    format_metric_axis_title,
    format_number,
    format_subset,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.layer_charts import add_model_filter, append_human_rows, build_layer_charts
from simatlas_dashboard.pages.parts import build_subset_table, fetch_subset_standings
from simatlas_dashboard.pages.shared_controls import select_dataset, select_grouping
from simatlas_dashboard.pages.shared_text import INTERVAL_COLUMN, ITEM_COUNT_COLUMN, MODEL_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.choices import get_margin_correlations
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.layers import get_layer_curves
from simatlas_db.queries.subsets import get_human_accuracy


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "These results have no analogies. Add some with `simatlas compute --dataset ucla-vat`."
    dataset = select_dataset(reader, controls, ResultKind.ACCURACIES, empty_message)
    grouping = select_grouping(reader, controls, dataset)
    human_rows = reader.fetch_display_rows(get_human_accuracy(dataset["dataset"], grouping)).assign_columns(
        label=lambda _: "People", panel=lambda row: format_subset("all", row["subset"])
    )
    unit = "item" if any(human_rows.get_column("is_by_item")) else "person"
    rows = fetch_subset_standings(reader, dataset, dataset["raters"], dataset["item_set"], grouping)

    first_ranked = next(row for row in rows if row["value"] is not None)
    result = headline.format_result(dataset, first_ranked)
    finding = f"On {dataset['title']}, {first_ranked['label']} ranks first ({result})."
    finding = f"{finding} {headline.describe_first_rank(reader, dataset, first_ranked['model'])}".strip()
    if human_rows:
        finding += f" People solve {format_number(human_rows[0]['value'])} on average"
        finding += f" (95% interval {format_interval(human_rows[0]['ci_low'], human_rows[0]['ci_high'], 2)})."
    yield Text(finding, "finding")
    yield from _describe_subsets(grouping, rows, human_rows, first_ranked)
    yield from headline.build_exclusion_warnings(reader, dataset)

    layer_rows = reader.fetch_display_rows(
        get_layer_curves(dataset["dataset"], item_set=dataset["item_set"], metric="accuracy", grouping=grouping)
    )
    layer_rows = layer_rows.assign_columns(panel=lambda row: format_subset(grouping, row["subset"]))
    if any(row["layer"] is not None for row in layer_rows):
        add_model_filter(reader, controls, dataset, first_ranked["model"])
        yield from build_layer_charts(
            controls,
            f"Accuracy by layer and {format_grouping(grouping)} on {dataset['title']}",
            append_human_rows(
                layer_rows, human_rows.filter_rows(lambda row: row["subset"] in layer_rows.get_column("subset"))
            ),
            format_metric_axis_title(dataset),
            {"dataset": dataset["dataset"]},
            caption="Dotted lines are models without layers"
            + f" and people’s mean; the grey band holds the middle half, by {unit}" * bool(human_rows)
            + ". A tie between options earns a share of the item.",
            use_panels=True,
            show_bands=False,
        )
    yield Chart(
        f"Held-out accuracy by {format_grouping(grouping)} on {dataset['title']}",
        append_human_rows(rows, human_rows).filter_rows(lambda row: row["value"] is not None),
        build_forest_plot(format_metric_axis_title(dataset), panels="beside"),
        caption="Bars are 95% intervals. A model’s is Wilson’s, widened where analogies share a stem."
        + f" People’s is by {unit}." * bool(human_rows),
    )
    table = build_subset_table(
        f"Accuracy by {format_grouping(grouping)} on {dataset['title']}",
        append_human_rows(rows, human_rows),
        format_item_set(dataset["item_set"]),
    )
    yield replace(
        table,
        caption=table.caption
        + "\nIn the row of people, n is the number of people." * (bool(human_rows) and unit == "person"),
    )
    yield from _build_human_accuracy_table(dataset["title"], human_rows)
    yield from _build_margin_blocks(reader, dataset)


def _build_margin_blocks(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    if rows := reader.fetch_display_rows(get_margin_correlations(dataset["dataset"])):
        title = f"margin and people’s accuracy on {dataset['title']}"
        caption = (
            "A model’s margin is its score for the right option minus its best score for a wrong one. Right of zero, "
            "it is surer of the analogies that more people solve. A model with layers is read at its held-out layer."
        )
        yield Chart(f"Each model’s {title}", rows, build_forest_plot("Spearman’s ρ across items"), caption=caption)
        columns = [MODEL_COLUMN, Column("layer", "Layer", 0), Column("value", "Spearman’s ρ", 3)]
        yield Table(f"Correlation of {title}", rows, [*columns, INTERVAL_COLUMN, ITEM_COUNT_COLUMN], page_size=100)


def _describe_subsets(grouping: str, rows: Rows, human_rows: Rows, first_ranked: Row) -> Iterator[Block]:
    """Yield a sentence on the subsets in which the first-ranked model is most and least accurate."""
    subset_rows = rows.filter_rows(
        lambda row: row["model"] == first_ranked["model"] and row["grouping"] != "all" and row["value"] is not None
    )
    if len(subset_rows) < 2:
        return
    human_text = {row["subset"]: f"; people {format_number(row['value'])}" for row in human_rows}
    ordered_rows = sorted(subset_rows, key=lambda row: row["value"])
    lowest, highest = (
        f"{row['panel']} ({format_number(row['value'])} of {row['n']:,} items{human_text.get(row['subset'], '')})"
        for row in (ordered_rows[0], ordered_rows[-1])
    )
    yield Text(
        f"By {format_grouping(grouping)}, the accuracy of {first_ranked['label']} ranges from {lowest} to {highest}. "
        "That gap is not tested here."
    )


def _build_human_accuracy_table(title: str, human_rows: Rows) -> Iterator[Block]:
    if human_rows:
        yield Table(
            f"People’s accuracy on {title}",
            human_rows,
            [
                Column("panel", "Items"),
                Column("value", "Mean", 3),
                INTERVAL_COLUMN,
                Column("sd", "Standard deviation", 3),
                Column("q1", "Lower quartile", 2),
                Column("median", "Median", 2),
                Column("q3", "Upper quartile", 2),
                Column("n", "Number of items" if human_rows[0]["is_by_item"] else "People", 0),
            ],
            caption="People’s accuracy is a point of comparison, not a ceiling: a model may pass it.",
        )
