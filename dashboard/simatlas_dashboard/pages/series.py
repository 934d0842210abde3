"""How a model's fit changes along a series of checkpoints, revisions or vector files."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Link, Table, Text
from simatlas_dashboard.charts.series import build_series_curve, build_series_heat_map
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_estimate, format_metric_axis_title
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.shared_controls import select_dataset
from simatlas_dashboard.pages.shared_text import (
    HELD_OUT_NOTE,
    INTERVAL_COLUMN,
    ITEM_COUNT_COLUMN,
    MODEL_COLUMN,
    describe_interval_coverage,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.series import find_series, get_series_layers, get_series_results

_MIN_LOG_SCALE_RATIO = 30
"""The axis is logarithmic by default if its highest value is this many times its lowest positive one."""


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "No series has been scored. In a study, give a model an `axis` and a `spec` with * or a list."
    dataset = select_dataset(reader, controls, ResultKind.SERIES, empty_message)
    names = reader.fetch_column(find_series(dataset["dataset"]), "series")
    series = controls.add_select("series", "Series", {name: name for name in names})
    members = reader.fetch_display_rows(get_series_results(dataset["dataset"], series))
    last_member = next(row for row in members if row["is_last"])
    scored_members = members.filter_rows(lambda row: row["value"] is not None)
    layer_rows = reader.fetch_display_rows(get_series_layers(dataset["dataset"], series))
    axis, subject = last_member["axis"], f"{series} on {dataset['title']}"
    link = Link("items", {"dataset": dataset["dataset"]}, ("model", "layer"))

    yield Text(_describe_series(dataset, series, last_member, scored_members), "finding")
    yield from headline.build_exclusion_warnings(reader, dataset)
    if scored_members:
        axis_values = tuple(scored_members.get_column("axis_value"))
        lowest_positive = min((value for value in axis_values if value > 0), default=1)
        default_scale = "log" if max(axis_values) >= _MIN_LOG_SCALE_RATIO * lowest_positive else "linear"
        controls.add_filter("scale", "Scale", {"linear": "Linear", "log": "Logarithmic"}, default_scale)
        colour = reader.get_mark(last_member["model"]).colour
        for scale, log_ticks in {"linear": (), "log": axis_values}.items():
            yield Chart(
                f"Fit of {subject}, by {axis}",
                scored_members,
                build_series_curve(axis, format_metric_axis_title(dataset), colour, log_ticks),
                when={"scale": scale},
                link=link,
                caption="The band joins each member’s 95% interval, on the items that it scores. "
                f"{describe_interval_coverage(scored_members)}{f' {HELD_OUT_NOTE}' * bool(layer_rows)}",
            )
    if layer_rows:
        yield Chart(
            f"Layers of {subject}, by {axis}",
            layer_rows,
            build_series_heat_map(axis, METRIC_LABELS[dataset["metric"]]),
            caption="Each cell is one layer of one member. The highest cell, picked after the fact, is optimistic.",
        )
    yield Table(
        f"Members of {subject}",
        members.assign_columns(_axis_value=lambda row: f"{row['axis_value']:,.15g}"),
        [
            MODEL_COLUMN,
            Column("_axis_value", axis),
            Column("value", METRIC_LABELS[dataset["metric"]], 3),
            INTERVAL_COLUMN,
            ITEM_COUNT_COLUMN,
            *[Column("layer", "Held-out layer", 0)] * bool(layer_rows),
            *[Column("missing", "Why there is no result")] * any(members.get_column("missing")),
        ],
        link=link,
        caption="Only the last member is ranked and compared with other models.",
    )


def _describe_series(dataset: Row, series: str, last_member: Row, scored_members: Rows) -> str:
    result = "no result" if last_member["value"] is None else headline.format_result(dataset, last_member)
    text = (
        f"On {dataset['title']}, the series {series} ends with {result}. That member, {last_member['model']}, is its "
        "row on the leaderboard."
    )
    peak = max(reversed(scored_members.records), key=lambda row: row["value"], default=last_member)
    if peak["is_last"]:
        return text
    return (
        f"{text} The highest is {peak['model']} ({format_estimate(peak, dataset['metric'])}), but a member picked "
        "after the fact is optimistic."
    )
