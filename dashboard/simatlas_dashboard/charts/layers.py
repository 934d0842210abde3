"""Charts along a model's layers."""

from typing import Any

import altair as alt

from simatlas_dashboard.charts.theme import ROWS_DATA, build_tooltips, cache_specification, facet_by_panel
from simatlas_dashboard.marks import SHAPES

_AXIS_TITLES = {"layer": "Layer (0 is the embedding layer)", "depth": "Relative depth (0 embeddings, 1 last layer)"}


def _build_x_encoding(axis: str) -> alt.X:
    ticks = alt.Axis(grid=False, tickMinStep=1 if axis == "layer" else 0.1, tickCount=8, format="~g")
    # The domain must not be empty when no curve is drawn.
    scale = alt.Scale(nice=False, padding=8, domain={"unionWith": [0, 1]})
    return alt.X(f"{axis}:Q", title=_AXIS_TITLES[axis], axis=ticks, scale=scale)


def build_stroke_encoding() -> alt.Stroke:
    return alt.Stroke("_colour:N", scale=None)


def build_model_points(chart: alt.Chart, size: int) -> Any:
    """Return each model's marks and their legend. A legend key is colour + shape index + label, so they stay paired."""
    legend = alt.Legend(
        symbolFillColor=alt.ExprRef("slice(datum.value, 0, 7)"),
        symbolType=alt.ExprRef(f"{list(SHAPES)}[slice(datum.value, 7, 8)]"),
        labelExpr="slice(datum.value, 8)",
        symbolSize=90,
        symbolStrokeWidth=0,
    )
    return (
        chart.transform_calculate(_key="datum._colour + datum._shape + datum.label")
        .mark_point(filled=True, size=size, shape=alt.ExprRef(f"{list(SHAPES)}[datum._shape]"), cursor="pointer")
        .encode(
            fill=alt.Fill("_colour:N", scale=None),
            opacity=alt.Opacity("_key:N", title=None, sort=None, scale=alt.Scale(range=[1, 1]), legend=legend),
        )
    )


@cache_specification
def build_layer_curves(title: str, axis: str, *, use_panels: bool = False, show_bands: bool = True) -> Any:
    """Return a chart with a curve for each layered model, and a horizontal line for each other row.

    A row with `q1` and `q3` describes people, and its interquartile range is shaded.

    Args:
        title: The title of the y axis.
        axis: The column on the x axis: `layer` or `depth`.
        use_panels: Whether to draw one panel for each value of the column `panel`.
        show_bands: Whether to shade each curve's interval.
    """
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=18), axis=alt.Axis(tickCount=6))
    tooltips = build_tooltips(label="Model", layer="Layer", value=title, _interval="95% interval", n="Items")
    layered = alt.Chart().transform_filter("isValid(datum.layer)").encode(x=_build_x_encoding(axis), detail="label:N")
    unlayered = alt.Chart().transform_filter("!isValid(datum.layer) && isValid(datum.value)")
    unlayered_tooltips = build_tooltips(label="Name", value=title, _interval="95% interval", n="n")
    layers = [
        unlayered.transform_filter("isValid(datum.q1)").mark_rect(opacity=0.13).encode(y="q1:Q", y2="q3:Q"),
        unlayered.mark_rule(strokeDash=[2, 3], strokeWidth=1.6).encode(y=y, stroke=build_stroke_encoding()),
        layered.mark_line(strokeWidth=2).encode(y=y, stroke=build_stroke_encoding()),
        layered.transform_filter("isValid(datum.spline_r)")
        .mark_line(strokeWidth=1.4, strokeDash=[6, 4])
        .encode(y="spline_r:Q", stroke=build_stroke_encoding()),
        build_model_points(layered, 18 if use_panels else 46).encode(y=y, tooltip=tooltips),
    ]
    if show_bands:
        fill = alt.Fill("_colour:N", scale=None)
        layers.insert(0, layered.mark_area(opacity=0.11).encode(y="ci_low:Q", y2="ci_high:Q", fill=fill))
    # A label on a line would overprint the curves, so each line starts with a mark that is in the legend.
    layers.append(build_model_points(unlayered, 70).encode(x=alt.value(0), y=y, tooltip=unlayered_tooltips))
    if use_panels:
        return facet_by_panel(alt.layer(*layers).properties(height=260))
    return alt.layer(*layers, data=ROWS_DATA).properties(height=400)


@cache_specification
def build_item_curves(title: str) -> Any:
    """Return a chart of one item's `score` at each layer of each model."""
    rows = alt.Chart(ROWS_DATA).transform_filter("isValid(datum.layer)")
    rows = rows.encode(
        x=_build_x_encoding("depth"), y=alt.Y("score:Q", title=title, scale=alt.Scale(zero=False)), detail="label:N"
    )
    return alt.layer(
        rows.mark_line(strokeWidth=1.8).encode(stroke=build_stroke_encoding()),
        build_model_points(rows, 36).encode(tooltip=build_tooltips(label="Model", layer="Layer", score=title)),
    ).properties(height=280)
