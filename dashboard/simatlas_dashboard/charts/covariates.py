"""The chart of a model's error against a covariate."""

from typing import Any

import altair as alt

from simatlas_dashboard.charts.layers import build_model_points, build_stroke_encoding
from simatlas_dashboard.charts.theme import build_tooltips, cache_specification, facet_by_panel


@cache_specification
def build_error_curves() -> Any:
    """Return a chart of `mean_error` by `quintile`, with one line for each `label` and one panel for each `panel`."""
    base = alt.Chart().encode(
        x=alt.X(
            "quintile:Q",
            title="Quintile, from lowest to highest",
            scale=alt.Scale(domain=[0.7, 5.3], nice=False),
            axis=alt.Axis(values=[1, 2, 3, 4, 5], format="d"),
        ),
        y=alt.Y("mean_error:Q", title="Mean error", scale=alt.Scale(zero=False)),
        detail="label:N",
    )
    tooltips = build_tooltips(label="Model", mean_value="Mean of the covariate", mean_error="Mean error", n="n")
    points = build_model_points(base, 50).encode(tooltip=tooltips)
    return facet_by_panel(
        alt.layer(base.mark_line().encode(stroke=build_stroke_encoding()), points).properties(height=170)
    )
