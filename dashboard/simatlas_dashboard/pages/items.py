"""One model against people, item by item."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.scatter import build_scatter_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import format_count, format_estimate
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.item_listing import (
    DENSE_POINT_COUNT,
    NO_ITEMS_MESSAGE,
    build_item_link,
    build_item_scope,
    build_sample_note,
    is_sampled,
)
from simatlas_dashboard.pages.option_text import get_option_text
from simatlas_dashboard.pages.shared_controls import (
    add_layer_filter,
    get_model_labels,
    get_ranked_models,
    select_dataset,
    select_raters,
)
from simatlas_dashboard.pages.shared_text import ITEM_TEXT_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.item_scope import ItemScope
from simatlas_db.queries.items import find_largest_errors, get_model_scores
from simatlas_db.queries.results import get_results

_LARGEST_ERROR_COUNT = 10


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    dataset = select_dataset(reader, controls, ResultKind.ITEM_SCORES, NO_ITEMS_MESSAGE)
    model = controls.add_select("model", "Model", get_model_labels(reader, get_ranked_models(reader, dataset)))
    raters, raters_label = select_raters(reader, controls, dataset, ResultKind.RATINGS)
    scope = replace(build_item_scope(reader, dataset), raters=raters)
    layers = add_layer_filter(reader, controls, dataset, model)
    if reader.site_item_limit is None and is_sampled(reader, dataset):
        scope = replace(scope, search_text=controls.add_text_input("word", "Sample only items with the word").strip())
    controls.add_search_box("Search by word")

    yield from _build_findings(reader, dataset, model, raters, raters_label)
    yield from headline.build_exclusion_warnings(reader, dataset)
    yield from build_sample_note(reader, dataset)
    rows = reader.fetch_rows(get_model_scores(scope, model))
    figure_options: dict[str, Any] = {
        "by": {"layer": "layer"} if len(layers) > 1 else {},
        "link": build_item_link(dataset),
    }
    title, is_dense = f"{reader.get_label(model)} on {dataset['title']}", len(rows) > DENSE_POINT_COUNT
    text = get_option_text(scope)
    if scope.has_options:
        columns = [Column("score", text.target.capitalize(), 4), Column("rival", text.rival.capitalize(), 4)]
        axes = ("rival", f"Score of the {text.rival}", "score", f"Score of the {text.target}")
        spec = build_scatter_plot(*axes, reader.get_mark(model).colour, diagonal=True, dense=is_dense)
    else:
        columns = [Column("rating", "People’s rating", 2), Column("score", "Model’s score", 4)]
        spec = build_scatter_plot(
            "rating",
            f"Mean rating by {raters_label}",
            "score",
            "The model’s score",
            reader.get_mark(model).colour,
            dense=is_dense,
        )

    if scope.has_choices:  # the most chosen pair is unknown where the public copy withholds the choices
        has_responses = any(row["missing"] or row["score"][0] is not None for row in rows)
    else:
        has_responses = scope.has_options or any(rating is not None for rating in rows.get_column("rating"))
    if dataset["is_unrated"]:
        yield Text(f"{dataset['title']} has no ratings, so its scores are listed but not evaluated.", "finding")
        columns = columns[1:]
    elif has_responses:
        caption = f"Items above the line are {text.success}. " * scope.has_options
        yield Chart(title, rows, spec, along=layers, search=("words",), caption=caption, **figure_options)
        yield _build_error_table(reader, scope, model, columns, figure_options)
    elif rows:
        yield Text(
            "A single rater’s answers are never shown. `simatlas dashboard --private` shows them to you.", "note"
        )
    reason_columns = [Column("missing", "Why a score is missing")] * any(rows.get_column("missing"))
    yield Table(
        "Every item",
        rows,
        [ITEM_TEXT_COLUMN, Column("item", "Number", 0), *columns, *reason_columns],
        page_size=15,
        along=layers,
        search=("words",),
        caption=f"In an item, {text.order}. " * scope.has_options + "The search ignores case and diacritics.",
        **figure_options,
    )


def _build_findings(reader: ResultsReader, dataset: Row, model: str, raters: str, raters_label: str) -> Iterator[Block]:
    query = get_results(
        dataset["dataset"], model, raters=raters, grouping="all", item_set=dataset["item_set"], metric=dataset["metric"]
    )
    for row in reader.fetch_display_rows(query):
        subject = row["label"] if row["layer"] is None else f"Layer {row['layer']} of {row['label']}"
        result = (
            f"has no result: {row['missing']}"
            if row["value"] is None
            else f"reaches {format_estimate(row, dataset['metric'])}, against {raters_label} on {row['n']:,} of "
            + format_count(dataset["n_items"], "item")
        )
        yield Text(f"{subject} {result}.", "finding", when={} if row["layer"] is None else {"layer": str(row["layer"])})


def _build_error_table(
    reader: ResultsReader, scope: ItemScope, model: str, columns: list[Column], figure_options: dict[str, Any]
) -> Table:
    if scope.has_options:
        caption = f"The items on which the {get_option_text(scope).rival} is furthest ahead."
    else:
        columns = [*columns, Column("people_percentile", "People’s percentile", 1)]
        columns.append(Column("model_percentile", "Model’s percentile", 1))
        caption = (
            "The items that the model and people put furthest apart. Percentiles are among the scored items below."
        )
    rows = reader.fetch_rows(find_largest_errors(scope, model, _LARGEST_ERROR_COUNT))
    return Table("The largest misses", rows, [ITEM_TEXT_COLUMN, *columns], caption=caption, **figure_options)
