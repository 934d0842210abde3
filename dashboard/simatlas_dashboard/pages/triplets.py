"""The share of people's choices on triplets that each model matches, between chance and the ceiling."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    format_grouping,
    format_interval,
    format_item_set,
    format_metric_axis_title,
    format_number,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.parts import build_subset_table, fetch_subset_standings
from simatlas_dashboard.pages.shared_controls import select_dataset, select_grouping, select_item_set
from simatlas_dashboard.results_reader import ResultsReader, Rows
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.leaderboards import CHANCE_METHOD, NOISE_CEILING_METHOD


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "These results have no triplets. Add some with `simatlas compute --dataset things-triplets`."
    dataset = select_dataset(reader, controls, ResultKind.CHOICE_SHARES, empty_message)
    grouping = select_grouping(reader, controls, dataset)
    item_set = select_item_set(reader, controls, dataset, dataset["raters"])
    rows = fetch_subset_standings(reader, dataset, dataset["raters"], item_set, grouping)
    scored_rows = rows.filter_rows(lambda row: row["value"] is not None)
    lines = headline.fetch_ceiling_lines(reader, dataset, dataset["raters"])
    is_headline = item_set == dataset["item_set"]

    finding = f"No model has a result on {format_item_set(item_set)} of {dataset['title']}."
    if scored_rows:
        result = headline.format_result(dataset, scored_rows[0])
        finding = f"On {dataset['title']}, {scored_rows[0]['label']} ranks first ({result})."
    yield Text(finding + _describe_baselines(lines) * is_headline, "finding")
    yield from headline.build_exclusion_warnings(reader, dataset)

    title = f" by {format_grouping(grouping)}" * (grouping != "all") + f" on {dataset['title']}"
    if grouping != "all" or not is_headline:  # the ceiling is that of the headline items
        lines = lines.filter_rows(lambda row: row["method"] == CHANCE_METHOD)
    if scored_rows:
        yield Chart(
            f"Choices matched{title}",
            scored_rows,
            build_forest_plot(
                format_metric_axis_title(dataset),
                panels=None if grouping == "all" else "beside",
                show_lines=grouping == "all",
                solid_first_line=len(lines) > 1,
            ),
            lines,
            caption="A model chooses the pair that it scores highest, and tied pairs are averaged. Bars are 95% "
            "intervals that allow for triplets that share a word, and a shaded band is that of its line."
            + headline.describe_lines(lines),
        )
    yield build_subset_table(f"Accuracy{title}", rows, format_item_set(item_set))


def _describe_baselines(lines: Rows) -> str:
    by_method = {row["method"]: row for row in lines}
    text = f" Chance is {format_number(by_method[CHANCE_METHOD]['value'])}."
    if (ceiling := by_method.get(NOISE_CEILING_METHOD)) is None:
        return f"{text} There is no ceiling, because too few triplets were judged by several people."
    interval = format_interval(ceiling["ci_low"], ceiling["ci_high"], 2)
    return f"{text} The ceiling is {format_number(ceiling['value'])} (95% interval {interval})."
