"""The effect of a model's settings (template, scaling, first token) on its results."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_count, format_difference, format_difference_axis_title
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.layer_charts import build_headline_layer_charts
from simatlas_dashboard.pages.shared_controls import get_model_labels, get_ranked_models, select_dataset
from simatlas_dashboard.pages.shared_text import CLEAR_NOTE, DIFFERENCE_COLUMNS, ITEM_COUNT_COLUMN, MODEL_COLUMN
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_db.queries.comparisons import get_variant_comparisons
from simatlas_db.queries.datasets import ResultKind


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "No model here has variants with other settings. `simatlas compute --study extended` adds them."
    dataset = select_dataset(reader, controls, ResultKind.VARIANT_COMPARISONS, empty_message)
    base_models = get_ranked_models(reader, dataset, ResultKind.VARIANT_COMPARISONS)
    default_model = next((model for model in base_models if reader.models[model]["layered"]), None)
    base_model = controls.add_select("model", "Base model", get_model_labels(reader, base_models), default_model)
    comparisons = reader.fetch_display_rows(get_variant_comparisons(dataset["dataset"], base_model))
    clear_rows = comparisons.filter_rows(lambda row: row["clear"])
    largest_row = max(clear_rows or comparisons, key=lambda row: abs(row["difference"]))
    label, variant_count = reader.get_label(base_model), format_count(len(comparisons), "variant")
    verdict = (
        f"{label} clearly differs from {len(clear_rows)} of its {variant_count}. The largest clear move"
        if clear_rows
        else f"there is no clear difference between {label} and its {variant_count}. The largest move"
    )
    yield Text(
        f"On {dataset['title']}, {verdict} is to {largest_row['label']} ({format_difference(largest_row)}).", "finding"
    )
    yield from headline.build_exclusion_warnings(reader, dataset)

    related_models = [base_model, *comparisons.get_column("model")]
    yield from build_headline_layer_charts(
        reader,
        controls,
        dataset,
        related_models,
        title=f"{label} and its variants on {dataset['title']}",
        caption="Each curve is the same model with other settings.",
    )
    yield Chart(
        f"Each variant minus {label} on {dataset['title']}",
        comparisons,
        build_forest_plot(format_difference_axis_title(dataset), "difference"),
        caption="At held-out layers, on the items that both score. Bars are 95% intervals, not corrected.",
    )
    yield Table(
        f"Variants of {label} on {dataset['title']}",
        comparisons,
        [
            MODEL_COLUMN,
            Column("value", METRIC_LABELS[dataset["metric"]], 3),
            *DIFFERENCE_COLUMNS,
            ITEM_COUNT_COLUMN,
            Column("description", "Settings"),
        ],
        caption=f"At held-out layers, on the items that both the variant and {label} score. {CLEAR_NOTE}",
    )
