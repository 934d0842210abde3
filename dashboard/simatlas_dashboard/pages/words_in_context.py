"""Words in context: results by sense or another grouping, the change between two contexts, and the sentences."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.charts.layers import build_layer_curves
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_estimate, format_grouping, format_item_set, format_list
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.item_listing import build_item_link, build_item_scope, build_sample_note
from simatlas_dashboard.pages.parts import build_subset_table, fetch_subset_standings
from simatlas_dashboard.pages.shared_controls import select_dataset
from simatlas_dashboard.pages.shared_text import HELD_OUT_NOTE, INTERVAL_COLUMN, MODEL_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.datasets import ResultKind, find_groupings
from simatlas_db.queries.words_in_context import get_context_change_curves, get_context_changes, get_items_with_contexts

_MAX_PANELS = 6
_CHANGE_METRIC_LABEL = "Uncentered r"


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "These results have no words in context. Add some with `simatlas compute --dataset raw-c`."
    dataset = select_dataset(reader, controls, ResultKind.CONTEXT_STANDINGS, empty_message)
    groupings = reader.fetch_column(find_groupings(dataset["dataset"]), "grouping") or ["all"]
    grouping = controls.add_select("grouping", "Split by", {name: format_grouping(name) for name in groupings}, "sense")
    rows = fetch_subset_standings(reader, dataset, dataset["raters"], dataset["item_set"], grouping)

    yield Text(_describe_results(reader, dataset, rows), "finding")
    yield from headline.build_exclusion_warnings(reader, dataset)
    split = "" if grouping == "all" else f" by {format_grouping(grouping)}"
    title = f"{METRIC_LABELS[dataset['metric']]}{split} on {dataset['title']}"
    panels = list(dict.fromkeys(rows.get_column("panel")))[:_MAX_PANELS]
    if plotted_rows := rows.filter_rows(lambda row: row["value"] is not None and row["panel"] in panels):
        caption = "Bars are 95% intervals, which allow for items that share a target word."
        if grouping == "sense":
            caption += " Ratings vary less within one kind of pair, which lowers every correlation there."
        spec = build_forest_plot(METRIC_LABELS[dataset["metric"]], panels="beside")
        yield Chart(title, plotted_rows, spec, caption=caption)
    yield build_subset_table(title, rows, format_item_set(dataset["item_set"]))
    yield from _build_change_blocks(reader, dataset)
    if dataset["n_listed"]:
        yield from _build_item_blocks(reader, controls, dataset, grouping)


def _describe_results(reader: ResultsReader, dataset: Row, rows: Rows) -> str:
    whole_rows = rows.filter_rows(lambda row: row["grouping"] == "all")
    sentences = [f"No model has a result on {dataset['title']}."]
    if first := next((row for row in whole_rows if row["value"] is not None), None):
        sentences = [
            f"On {dataset['title']}, {first['label']} ranks first ({headline.format_result(dataset, first)}).",
            headline.describe_first_rank(reader, dataset, first["model"]),
        ]
    if labels := [row["label"] for row in whole_rows if row["missing"] == "constant score"]:
        sentences.append(f"Every item gets the same score from {format_list(labels)}, so there is no correlation.")
    return " ".join(filter(None, sentences))


def _build_change_blocks(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    rows = reader.fetch_display_rows(get_context_changes(dataset["dataset"]))
    if not rows:
        return
    yield Text("The change between two contexts", "heading")
    if rows[0]["value"] is not None:
        yield Text(
            "Each word pair was rated in two contexts. The highest correlation with the change in its rating is that "
            f"of {rows[0]['label']} (uncentered {format_estimate(rows[0], 'pearson')})."
        )
    if curves := reader.fetch_display_rows(get_context_change_curves(dataset["dataset"])):
        yield Chart(
            f"Predicting the change, by layer, on {dataset['title']}",
            curves,
            build_layer_curves(_CHANGE_METRIC_LABEL, "layer"),
            caption="Bands are 95% intervals.",
        )
    columns = [Column("value", _CHANGE_METRIC_LABEL, 3), INTERVAL_COLUMN, Column("n", "Word pairs", 0)]
    columns += [Column("missing", "Why it is missing")] * any(rows.get_column("missing"))
    yield Table(
        f"Predicting the change on {dataset['title']}",
        rows,
        [MODEL_COLUMN, Column("layer", "Layer", 0), *columns],
        caption=f"The correlation is uncentered, so the direction of a change counts. {HELD_OUT_NOTE}",
    )


def _build_item_blocks(reader: ResultsReader, controls: Controls, dataset: Row, grouping: str) -> Iterator[Block]:
    controls.add_search_box("Search the contexts")
    rows = reader.fetch_rows(get_items_with_contexts(build_item_scope(reader, dataset), grouping))
    columns = [Column("context1", "Context")]
    if any(rows.get_column("context2")):
        columns = [Column("context1", "First context"), Column("context2", "Second context")]
    columns += [Column("subset", format_grouping(grouping).capitalize())] * (grouping != "all")
    yield from build_sample_note(reader, dataset)
    yield Table(
        "The targets in their contexts",
        rows,
        [Column("target", "Target"), *columns, Column("rating", "People’s rating", 2)],
        page_size=15,
        search=("target", "context1", "context2", "subset"),
        link=build_item_link(dataset),
    )
