"""Charts along the axis of a series."""

from typing import Any

import altair as alt

from simatlas_dashboard.charts.theme import ROWS_DATA, build_tooltips, cache_specification

_AXIS_FORMAT = "abs(datum.value) >= 1e4 ? replace(format(datum.value, '~s'), 'G', 'B') : format(datum.value, '~g')"


@cache_specification
def build_series_curve(axis_title: str, title: str, colour: str, log_ticks: tuple[float, ...] = ()) -> Any:
    """Return a chart of `value` and its interval against `axis_value`.

    Args:
        axis_title: The title of the x axis.
        title: The title of the y axis.
        colour: The colour of the marks.
        log_ticks: If not empty, the x axis has these ticks, and is logarithmic above the smallest that is not 0.
    """
    scale = alt.Scale(zero=False, nice=False, padding=12)
    ticks: Any = alt.Undefined
    if log_ticks:
        constant = min((abs(value) for value in log_ticks if value), default=1)
        scale = alt.Scale(type="symlog", constant=constant, zero=False, nice=False, padding=12)
        ticks = list(log_ticks)
    axis = alt.Axis(grid=False, labelExpr=_AXIS_FORMAT, labelOverlap="greedy", labelSeparation=6, values=ticks)
    rows = alt.Chart().encode(x=alt.X("axis_value:Q", title=axis_title, scale=scale, axis=axis))
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=18), axis=alt.Axis(tickCount=6))
    tooltips = build_tooltips(label="Model", value=title, _interval="95% interval", n="Items")
    return alt.layer(
        rows.mark_area(opacity=0.13, color=colour).encode(y="ci_low:Q", y2="ci_high:Q"),
        rows.mark_line(strokeWidth=2, color=colour).encode(y=y),
        rows.mark_point(filled=True, size=60, opacity=1, color=colour, cursor="pointer").encode(y=y, tooltip=tooltips),
        data=ROWS_DATA,
    ).properties(height=340)


@cache_specification
def build_series_heat_map(axis_title: str, title: str) -> Any:
    """Return a heat map of `value`, with a column for each `axis_value` and a row for each `layer`."""
    axis = alt.Axis(labelAngle=0, labelExpr=_AXIS_FORMAT, labelOverlap="greedy", labelSeparation=6)
    return (
        alt.Chart(ROWS_DATA)
        .mark_rect()
        .encode(
            x=alt.X("axis_value:O", title=axis_title, axis=axis),
            # A quantitative axis, since narrow screens move the labels of a discrete one into the plot.
            y=alt.Y(
                "_low:Q",
                title="Layer (0 is the embedding layer)",
                scale=alt.Scale(nice=False, zero=False),
                axis=alt.Axis(grid=False, tickMinStep=1, format="d"),
            ),
            y2="_high:Q",
            color=alt.Color("value:Q", title=title, scale=alt.Scale(scheme="viridis")),
            tooltip=build_tooltips(label="Model", layer="Layer", value=title, _interval="95% interval"),
        )
        .transform_calculate(_low="datum.layer - 0.5", _high="datum.layer + 0.5")
        .properties(height=340)
    )
