"""What a language model answers, what its cosines show, and what a probe reads out of it."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Link, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_metric_axis_title, format_number
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.layer_charts import build_headline_layer_charts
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
from simatlas_db.queries.language_models import (
    ANSWER_PANEL,
    COSINE_PANEL,
    PROBE_PANEL,
    PUBLISHED_PANEL,
    get_prompts,
    get_readouts,
)
from simatlas_db.queries.leaderboards import NOISE_CEILING_METHOD, get_overall_human_accuracy

_METHOD_NAMES = {ANSWER_PANEL: "answers", COSINE_PANEL: "cosines", PROBE_PANEL: "probe", PUBLISHED_PANEL: "published"}


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "No language model was prompted or probed. `simatlas compute --study llm` adds one."
    dataset = select_dataset(reader, controls, ResultKind.PROMPTS, empty_message)
    readouts = reader.fetch_display_rows(get_readouts(dataset["dataset"]))
    scored_rows = readouts.filter_rows(lambda row: row["value"] is not None)
    yield Text(_describe_best_readouts(dataset, scored_rows), "finding")
    if dataset["question"]:
        yield Text(f"People were asked, in short: {dataset['question']}", "note")
    yield from headline.build_exclusion_warnings(reader, dataset)
    if scored_rows:
        yield _build_readout_chart(reader, dataset, scored_rows)
        yield from _describe_prompt_sensitivity(reader, scored_rows)
        yield from _build_layer_curves(reader, controls, dataset, scored_rows)
    yield Table(
        f"Language models on {dataset['title']}",
        readouts.assign_columns(method=lambda row: _METHOD_NAMES[row["panel"]]),
        [
            MODEL_COLUMN,
            Column("method", "Method"),
            Column("value", METRIC_LABELS[dataset["metric"]], 3),
            INTERVAL_COLUMN,
            ITEM_COUNT_COLUMN,
            Column("layer", "Held-out layer", 0),
            *[Column("missing", "Why there is no result")] * any(readouts.get_column("missing")),
        ],
        link=Link("items", {"dataset": dataset["dataset"]}, ("model", "layer")),
        caption="An item is missing if the model puts too little probability on valid answers.",
    )
    yield Text("Prompts", "heading")
    yield Text(
        "Each is shown as the model receives it, with the item in braces. An example that shares a word or a pair with "
        "an item is left out of that item’s prompt.",
        "note",
    )
    for row in reader.fetch_display_rows(get_prompts(dataset["dataset"])):
        yield Text(row["prompt"], "code", ", from ".join(filter(None, [row["label"], row["method"]])))


def _describe_best_readouts(dataset: Row, rows: Rows) -> str:
    best_rows = {row["panel"]: row for row in reversed(rows.records) if row["panel"] != PUBLISHED_PANEL}
    results = [
        f"{name} ({headline.format_result(dataset, best_rows[panel])})"
        for panel, name in _METHOD_NAMES.items()
        if panel in best_rows
    ]
    if not results:
        return f"No prompted or probed model has a result on {dataset['title']}. The table gives the reasons."
    return f"On {dataset['title']}, the best result of each method, over the models run, is: {'; '.join(results)}."


def _build_readout_chart(reader: ResultsReader, dataset: Row, rows: Rows) -> Chart:
    lines = headline.fetch_ceiling_lines(reader, dataset, dataset["raters"]) or reader.fetch_display_rows(
        get_overall_human_accuracy(dataset["dataset"], "People’s mean and its interval (not a ceiling)")
    )
    has_ceiling = any(row.get("method") == NOISE_CEILING_METHOD for row in lines)
    return Chart(
        f"Answers, cosines and probes on {dataset['title']}",
        rows,
        build_forest_plot(
            format_metric_axis_title(dataset), panels="stacked", show_lines=bool(lines), solid_first_line=has_ceiling
        ),
        lines,
        link=Link("items", {"dataset": dataset["dataset"]}, ("model", "layer")),
        caption=f"Bars are 95% intervals, on the items that each model scores. {describe_interval_coverage(rows)} "
        f"{HELD_OUT_NOTE} A probe scores an item from a fit to items that share no word with it. Any language model "
        f"may have met a public dataset in pre-training.{headline.describe_lines(lines)}",
    )


def _describe_prompt_sensitivity(reader: ResultsReader, rows: Rows) -> Iterator[Text]:
    answers = rows.filter_rows(lambda row: row["panel"] == ANSWER_PANEL)
    for base_model in dict.fromkeys(answers.get_column("base_model")):
        if len(values := [row["value"] for row in answers if row["base_model"] == base_model]) > 1:
            low, high = format_number(min(values)), format_number(max(values))
            label = reader.get_label(base_model) if base_model in reader.models else base_model
            yield Text(f"Over its {len(values)} prompts, the result of {label} runs from {low} to {high}.")


def _build_layer_curves(reader: ResultsReader, controls: Controls, dataset: Row, readouts: Rows) -> Iterator[Block]:
    models = {row["model"] for row in readouts if row["panel"] != PUBLISHED_PANEL}
    yield from build_headline_layer_charts(
        reader,
        controls,
        dataset,
        models,
        title=f"Cosines and probes by layer on {dataset['title']}",
        caption="A model’s answers have no layer, so they are a horizontal line.",
    )
