"""The section of the Analyses page on where models fail."""

from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.covariates import build_error_curves
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.pages.shared_text import (
    INTERVAL_COLUMN,
    ITEM_COUNT_COLUMN,
    MODEL_COLUMN,
    describe_interval_coverage,
)
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_db.queries.covariates import get_covariate_bins, get_covariate_effects

_CURVE_COUNT = 3
_ERROR_DEFINITIONS = {
    "accuracy": "An item’s error is 1 minus the model’s accuracy on it.",
    "pearson": "An item’s error is the absolute difference between the z-scores of the model’s score and the rating.",
    "spearman": "An item’s error is the absolute difference between the z-scored ranks of the model’s score and the "
    "rating.",
}


def build_covariate_blocks(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    """Yield the heading, charts and table of the slopes on `dataset`, or nothing if it has none."""
    name, title = dataset["dataset"], dataset["title"]
    rows = reader.fetch_display_rows(get_covariate_effects(name))
    slopes = rows.filter_rows(lambda row: row["slope"] is not None)
    if not slopes:
        return
    definition = _ERROR_DEFINITIONS[dataset["metric"]]
    caption = (
        f"{definition} A covariate of words is their mean in the item. "
        "A positive slope means larger errors at higher values. Each covariate is taken alone, so "
        f"correlated ones share an effect. {describe_interval_coverage(slopes)}"
    )
    yield Text("Where do the models fail?", "heading")
    yield Chart(
        f"Slope of the error on each covariate on {title}",
        slopes.assign_columns(panel=lambda row: row["covariate"], value=lambda row: row["slope"]),
        build_forest_plot("Change in the error per standard deviation", panels="stacked"),
        caption=caption,
    )
    if bins := reader.fetch_display_rows(get_covariate_bins(name, _CURVE_COUNT)):
        yield Chart(
            f"Error by quintile of each covariate on {title}",
            bins.assign_columns(panel=lambda row: row["covariate"]),
            build_error_curves(),
            caption=f"For up to {_CURVE_COUNT} first-ranked models. {definition}",
        )
    yield Table(
        f"Covariate effects on {title}",
        rows,
        [
            Column("covariate", "Covariate"),
            MODEL_COLUMN,
            Column("slope", "Slope", 3),
            INTERVAL_COLUMN,
            Column("_p", "Corrected p", 3),
            ITEM_COUNT_COLUMN,
            *[Column("missing", "Why there is no result")] * any(rows.get_column("missing")),
        ],
        caption=f"{caption} Holm’s correction is over the covariates of one model.",
    )
