"""The pages' figures without a browser: controls at their defaults, and data inline. For exports and notebooks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import duckdb

from simatlas_dashboard.blocks import Chart, Figure, NothingToShowError
from simatlas_dashboard.charts.theme import THEMES
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.pages.folding import FOLD_CONTROL_KEY
from simatlas_dashboard.results_reader import ResultsReader, Rows
from simatlas_dashboard.view import View

AltairChart = alt.LayerChart | alt.FacetChart


def iterate_default_figures(view: View) -> Iterator[Figure]:
    """Yield the figures that `view` shows, with the rows that they show, while its controls have their defaults.

    No model is folded away, since a reader of the figure has no control to restore it.
    """
    for block in view.get_default_blocks():
        if isinstance(block, Figure):
            yield _filter_figure_rows(block, view.get_default_values())


def build_standalone_spec(chart: Chart) -> dict[str, Any]:
    """Return the Vega-Lite specification of `chart` with inline data and the light theme, sized for print."""
    spec = chart.spec | {"datasets": {"rows": chart.rows.records, "lines": chart.lines.records}}
    if "facet" in spec:
        spec["spec"] = {"width": 280 if "field" in spec["facet"] else 420} | spec["spec"]
    else:
        spec["width"] = 620
    theme = THEMES["light"]
    return spec | {"config": theme | {"background": "white", "legend": theme["legend"] | {"columns": 2}}}


def build_leaderboard_chart(connection: duckdb.DuckDBPyConnection, dataset_name: str) -> AltairChart:
    """Return the leaderboard of `dataset_name`.

    Raises:
        NothingToShowError: No model has a result on the dataset.
    """
    return _build_first_chart(connection, "overview", dataset_name, "No model has a result")


def build_layer_chart(connection: duckdb.DuckDBPyConnection, dataset_name: str) -> AltairChart:
    """Return the layer curves on `dataset_name`, for its headline raters, item set and metric.

    Raises:
        NothingToShowError: No model with layers has a result on the dataset.
    """
    return _build_first_chart(connection, "layers", dataset_name, "No model with layers has a result")


def _filter_figure_rows(figure: Figure, control_values: Mapping[str, list[str]]) -> Figure:
    filters = {name: control_values[key] for name, key in figure.by.items() if key != FOLD_CONTROL_KEY}
    rows = _expand_lists(figure).filter_rows(
        lambda row: all(row[name] is None or str(row[name]) in values for name, values in filters.items())
    )
    return replace(figure, rows=rows, along=None)


def _expand_lists(figure: Figure) -> Rows:
    """Join each row with each row of `figure.along`, whose index selects from the row's lists."""
    if figure.along is None:
        return figure.rows
    records = [
        {name: value[index] if isinstance(value, list) else value for name, value in row.items()} | axis_row
        for row in figure.rows
        for index, axis_row in enumerate(figure.along)
    ]
    return replace(figure.rows, records=records)


def _build_first_chart(
    connection: duckdb.DuckDBPyConnection, page_slug: str, dataset_name: str, empty_message: str
) -> AltairChart:
    page = next(page for page in PAGES if page.slug == page_slug)
    view = page.build_view(ResultsReader(connection), {"dataset": dataset_name})
    chart = next((figure for figure in iterate_default_figures(view) if isinstance(figure, Chart)), None)
    # A page falls back to its default dataset if `dataset_name` is not among its options.
    if chart is None or view.controls[0].value != dataset_name:
        raise NothingToShowError(f"{empty_message} on dataset {dataset_name!r}.")
    spec = build_standalone_spec(chart)
    spec["title"] = chart.title
    del spec["config"]["legend"]["layout"]  # Vega accepts this key, but the schema that Altair validates does not
    with alt.utils.schemapi.debug_mode(False):  # otherwise each nested object is validated as it is constructed
        return _convert_to_altair(spec)


def _convert_to_altair(spec: dict[str, Any]) -> Any:
    """`from_dict` alone would give nested charts Altair's schema classes, which lack methods such as `interactive`."""
    chart_type = alt.FacetChart if "facet" in spec else alt.LayerChart if "layer" in spec else alt.Chart
    chart = chart_type.from_dict(spec, validate=False)
    if "facet" in spec:
        chart.spec = _convert_to_altair(spec["spec"])
    elif "layer" in spec:
        chart.layer = [_convert_to_altair(layer) for layer in spec["layer"]]
    return chart
