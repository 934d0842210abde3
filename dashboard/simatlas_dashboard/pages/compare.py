"""Two models on the items that both score."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.charts.scatter import build_scatter_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    METRIC_LABELS,
    format_count,
    format_difference,
    format_difference_axis_title,
    format_number,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.item_listing import (
    DENSE_POINT_COUNT,
    build_item_link,
    build_item_scope,
    build_sample_note,
)
from simatlas_dashboard.pages.shared_controls import get_model_labels, get_ranked_models, select_dataset
from simatlas_dashboard.pages.shared_text import (
    CLEAR_NOTE,
    DIFFERENCE_COLUMNS,
    ITEM_COUNT_COLUMN,
    ITEM_TEXT_COLUMN,
    describe_interval_coverage,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.comparisons import get_model_comparisons
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.items import find_model_disagreements, get_percentiles_by_model

_SECOND_MODEL_FILTER = {"second_model": "other"}


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "A comparison needs two models on one dataset. Add one with `simatlas compute --model SPEC`."
    dataset = select_dataset(reader, controls, ResultKind.COMPARISONS, empty_message)
    models = get_ranked_models(reader, dataset, ResultKind.COMPARISONS)
    model = controls.add_select("model", "First model", get_model_labels(reader, models))
    comparisons = reader.fetch_display_rows(get_model_comparisons(dataset["dataset"], model))
    comparisons = comparisons.assign_columns(first_model=lambda _: model)
    controls.add_filter("other", "Second model", get_model_labels(reader, comparisons.get_column("model")))
    first_label = reader.get_label(model)
    for row in comparisons:
        yield Text(describe_comparison(first_label, row), "finding", when={"other": row["model"]})
    yield from headline.build_exclusion_warnings(reader, dataset)
    if dataset["n_listed"]:
        yield from _build_item_blocks(reader, controls, dataset, model, models)
    metric_label = METRIC_LABELS[dataset["metric"]]
    yield Chart(
        f"{first_label} minus each other model on {dataset['title']}",
        comparisons.filter_rows(lambda row: row["difference"] is not None),
        build_forest_plot(format_difference_axis_title(dataset), "difference"),
        caption=f"Right of zero, {first_label} does better. Bars are 95% intervals, not corrected.",
    )
    yield Table(
        f"Paired comparisons with {first_label} on {dataset['title']}",
        comparisons,
        [
            Column("label", "Second model"),
            Column("value_a", "First", 3),
            Column("value_b", "Second", 3),
            *DIFFERENCE_COLUMNS,
            ITEM_COUNT_COLUMN,
        ],
        caption=f"{metric_label}, on the items that both models score. {CLEAR_NOTE} "
        + describe_interval_coverage(comparisons),
        page_size=100,
    )


def describe_comparison(first_label: str | None, row: Row) -> str:
    """Return a sentence on `row`, a display row of `get_model_comparisons` for the model labelled `first_label`."""
    shared_items = f"the {format_count(row['n'], 'item')} that both score"
    if row["difference"] is None:
        return f"{first_label} and {row['label']} cannot be compared on {shared_items}."
    values = f"{format_number(row['value_a'])} against {format_number(row['value_b'])}"
    if row["p_adjusted"] is None:
        return f"{first_label} and {row['label']} reach {values} on {shared_items}, which are too few for a test."
    claim = f"There is no clear difference between {first_label} and {row['label']}"
    if row["clear"]:
        claim = f"{first_label} does clearly {'better' if row['difference'] > 0 else 'worse'} than {row['label']}"
    return f"{claim} on {shared_items} ({values}; {format_difference(row)})."


def _build_item_blocks(
    reader: ResultsReader, controls: Controls, dataset: Row, model: str, models: list[str]
) -> Iterator[Block]:
    scope = build_item_scope(reader, dataset)
    link = build_item_link(dataset)
    yield from build_sample_note(reader, dataset)
    if scope.has_options:
        columns = [Column("first", "First model’s credit", 2), Column("second", "Second model’s credit", 2)]
    else:
        columns = [Column("first", "First model’s percentile", 1), Column("second", "Second model’s percentile", 1)]
        columns.append(Column("people", "People’s percentile", 1))
        controls.add_search_box("Search by word")
        rows, model_index = reader.fetch_rows(get_percentiles_by_model(scope, models)), models.index(model)
        rows = rows.assign_columns(first=lambda row: row["second"][model_index])
        axes = ("first", "Percentile in the first model", "second", "Percentile in the second model")
        yield Chart(
            f"Item by item: {reader.get_label(model)} against",
            rows,
            build_scatter_plot(
                *axes, reader.get_mark(model).colour, dense=len(rows) > DENSE_POINT_COUNT, diagonal=True
            ),
            along=Rows([{"first_model": model, "second_model": name} for name in models]),
            by=_SECOND_MODEL_FILTER,
            title_control="other",
            search=("words",),
            link=link,
            caption="Each model’s order of the items, from least to most similar. On the line, they agree.",
        )
    disagreements = reader.fetch_rows(find_model_disagreements(scope, model, 40 if scope.has_options else 10))
    yield Table(
        f"Where {reader.get_label(model)} disagrees most with",
        disagreements,
        [ITEM_TEXT_COLUMN, *columns],
        by=_SECOND_MODEL_FILTER,
        title_control="other",
        link=link,
        page_size=10,
        caption="A model’s credit is the share of people who chose as it does." * scope.has_choices
        or "A model’s credit is 1 for the right option, and a share of that in a tie." * scope.has_options,
    )
