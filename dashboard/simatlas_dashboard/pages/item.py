"""One item in every model and layer: its scores, tokens and senses, or the reason why it has none."""

import json
from collections.abc import Iterator
from dataclasses import replace

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_percentile_plot
from simatlas_dashboard.charts.layers import build_item_curves
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import format_interval, format_number
from simatlas_dashboard.pages.dataset_introduction import describe_rater_groups
from simatlas_dashboard.pages.item_listing import NO_ITEMS_MESSAGE, build_item_scope, build_sample_note
from simatlas_dashboard.pages.option_text import get_option_text
from simatlas_dashboard.pages.shared_controls import get_model_labels, get_rater_labels, select_dataset
from simatlas_dashboard.pages.shared_text import MODEL_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_db.queries.datasets import ResultKind, find_scored_models
from simatlas_db.queries.item_scope import ItemScope
from simatlas_db.queries.items import (
    find_block_starts,
    get_item_percentiles,
    get_items,
    get_ratings_by_group,
    get_scores_at_chosen_layers,
    get_scores_by_layer,
    get_word_details,
)
from simatlas_db.queries.layers import find_model_layers
from simatlas_db.queries.words_in_context import get_contexts

_ITEM_FILTER = {"item": "item"}


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    dataset = select_dataset(reader, controls, ResultKind.ITEM_SCORES, NO_ITEMS_MESSAGE)
    scope, is_site = build_item_scope(reader, dataset), reader.site_item_limit is not None
    if not is_site:  # the live dashboard loads one block at a time, so it needs no sample
        scope = replace(scope, sample_size=None)
    starts = reader.fetch_column(find_block_starts(scope), "_start")
    start = controls.add_range_select("start", "Item numbers", starts, scope.block_size, "item")
    scope = replace(scope, block_start=start)
    items = reader.fetch_rows(get_items(scope))
    controls.add_filter(
        "item", "Item", {str(row["item"]): f"{row['item']}. {row['words']}" for row in items}, parent_key="start"
    )

    raters_label = get_rater_labels(reader, dataset).get(dataset["raters"])
    scale = json.loads(dataset["provenance"]).get("scale")
    scale_text = f" on a scale from {scale[0]:g} to {scale[1]:g}".replace("-", "−") if scale else ""
    for row in items:
        if scope.has_options:
            clause = get_option_text(scope).order
        elif row["rating"] is None:
            clause = "there is no rating" if dataset["is_unrated"] else "no mean rating is published"
        else:
            clause = f"{raters_label} give {format_number(row['rating'])}{scale_text}"
        preposition = "In" if scope.has_options else "For"
        yield Text(f"{preposition} “{row['words']}”, {clause}.", "finding", when={"item": str(row["item"])})
    if scope.has_contexts:
        columns = [Column("context", "Context")]
        yield Table("The targets in their contexts", reader.fetch_rows(get_contexts(scope)), columns, by=_ITEM_FILTER)
    if is_site:
        yield from build_sample_note(reader, dataset)
    if not scope.has_options and not dataset["is_unrated"]:
        yield from _build_ratings_table(reader, dataset, scope)
        yield from _build_percentile_chart(reader, scope)
    yield from _build_score_blocks(reader, scope)
    yield from _build_details_table(reader, scope)


def _build_ratings_table(reader: ResultsReader, dataset: Row, scope: ItemScope) -> Iterator[Block]:
    labels = get_rater_labels(reader, dataset)
    if rows := reader.fetch_rows(get_ratings_by_group(scope)):
        yield Table(
            "People’s ratings",
            rows.assign_columns(
                _raters=lambda row: labels.get(row["raters"], row["raters"]),
                _range=lambda row: format_interval(row["lowest"], row["highest"], 2),
            ),
            [
                Column("_raters", "Raters"),
                Column("rating", "Mean rating", 2),
                Column("_range", "Range of the dataset’s means", 2),
                Column("percentile", "Percentile", 1),
            ],
            by=_ITEM_FILTER,
            caption="Higher is more similar. Each group has its own range, so compare groups by percentile."
            + "".join(f"\n{text}" for text in describe_rater_groups(reader, dataset, rows.get_column("raters"))),
        )


def _build_percentile_chart(reader: ResultsReader, scope: ItemScope) -> Iterator[Block]:
    models = reader.fetch_display_rows(find_scored_models(scope.dataset))
    yield Chart(
        "Where each model puts the item",
        reader.fetch_rows(get_item_percentiles(scope, models.get_column("model"))),
        build_percentile_plot(),
        along=models,
        by=_ITEM_FILTER,
        caption="100 is the most similar of the dataset’s items. A model with layers is read at the layer "
        "most often chosen without this item.",
    )


def _build_score_blocks(reader: ResultsReader, scope: ItemScope) -> Iterator[Block]:
    model_layers = reader.fetch_display_rows(find_model_layers(scope.dataset))
    title = f"Lead of the {get_option_text(scope).target}" if scope.has_options else "Score"
    if any(layer is not None for layer in model_layers.get_column("layer")):
        caption = (
            f"Above zero, the item is {get_option_text(scope).success}."
            if scope.has_options
            else "Higher is more similar."
        )
        rows = reader.fetch_rows(get_scores_by_layer(scope))
        yield Chart(
            "The item in every layer",
            rows,
            build_item_curves(title),
            caption=caption,
            along=model_layers,
            by=_ITEM_FILTER,
        )
    scores = reader.fetch_display_rows(get_scores_at_chosen_layers(scope))
    reason_columns = [Column("missing", "Why it is missing")] * any(scores.get_column("missing"))
    yield Table(
        "Each model’s score",
        scores,
        [MODEL_COLUMN, Column("layer", "Layer", 0), Column("score", title, 4), *reason_columns],
        by=_ITEM_FILTER,
        page_size=100,
        caption="Models have scales of their own, so their scores do not compare with each other.",
    )


def _build_details_table(reader: ResultsReader, scope: ItemScope) -> Iterator[Block]:
    kind_labels = {"tokens": "Tokens", "sense": "Senses", "spelling": "Found as", "unknown": "Unknown words"}
    rows = reader.fetch_rows(get_word_details(scope))
    if rows:
        yield Table(
            "How the models read the words",
            rows.assign_columns(
                models=lambda row: ", ".join(get_model_labels(reader, row["models"]).values()),
                kind=lambda row: kind_labels.get(row["kind"], row["kind"]),
            ),
            [Column("models", "Models"), Column("kind", "What"), Column("reading", "Reading")],
            by=_ITEM_FILTER,
            caption="In tokens, Ġ and ▁ mark the start of a word, and ## its continuation."
            * ("tokens" in rows.get_column("kind")),
        )
