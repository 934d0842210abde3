"""Charts with one labelled row for each estimate."""

from typing import Any, Literal

import altair as alt

from simatlas_dashboard.charts.theme import (
    LINES_DATA,
    ROWS_DATA,
    build_colour_encoding,
    build_tooltips,
    cache_specification,
    facet_by_panel,
)
from simatlas_dashboard.marks import GREY, PALETTE
from simatlas_db.replication import VERDICTS

_LABEL_ENCODING = alt.Y("label:N", sort=None, title=None)
_DASH_LEGEND = alt.Legend(symbolSize=500, columns=1)


def _build_x_encoding(field: str, title: str, **scale: Any) -> alt.X:
    return alt.X(
        f"{field}:Q",
        title=title,
        scale=alt.Scale(**scale),
        axis=alt.Axis(tickCount=6, labelFlush=12, labelSeparation=8),
    )


@cache_specification
def build_forest_plot(
    title: str,
    value_column: str = "value",
    *,
    panels: Literal["beside", "stacked"] | None = None,
    show_peaks: bool = False,
    show_lines: bool = False,
    solid_first_line: bool = False,
) -> Any:
    """Return a chart with a point and its interval for each row.

    Args:
        title: The title of the x axis.
        value_column: The column with the estimate.
        panels: How to arrange one panel for each value of the column `panel`, or None for a single panel.
        show_peaks: Whether to add each model's in-sample best layer.
        show_lines: Whether to draw the dataset `lines` as vertical reference lines.
        solid_first_line: Whether the first reference line is solid. The others are dashed.
    """
    tooltips = build_tooltips(label="Name", **{value_column: "Estimate"}, _interval="95% interval", n="n")
    rows = alt.Chart().encode(y=_LABEL_ENCODING, color=build_colour_encoding(), tooltip=tooltips)
    x = _build_x_encoding(value_column, title, zero=True, nice=False, padding=14)
    origin = alt.Chart().transform_aggregate(rows="count()").transform_calculate(zero="0")
    layers = [
        rows.mark_point(filled=True, size=80, opacity=1).encode(x=x),
        rows.mark_rule(strokeWidth=2.2, strokeCap="round").encode(x="ci_low:Q", x2="ci_high:Q"),
        origin.mark_rule(opacity=0.6).encode(x="zero:Q"),
    ]
    if show_peaks:
        name = "Best layer in sample (optimistic)"
        layers.append(
            rows.transform_filter("isValid(datum.peak_value)")
            .transform_calculate(mark=repr(name))
            .mark_point(size=260, strokeWidth=1.1, opacity=1)
            .encode(
                x="peak_value:Q",
                shape=alt.Shape("mark:N", title=None, scale=alt.Scale(range=["diamond"])),
                tooltip=build_tooltips(label="Model", peak_layer="Layer", peak_value=name),
            )
        )
    if show_lines:
        reference_lines = alt.Chart(LINES_DATA).encode(
            tooltip=build_tooltips(name="Line", value="Value", _interval="95% interval")
        )
        dash_scale = alt.Scale(range=[*[[1, 0]] * solid_first_line, [7, 3], [2, 2], [10, 3, 2, 3], [1, 5], [14, 4]])
        layers += [
            reference_lines.mark_rect(opacity=0.1).encode(x="ci_low:Q", x2="ci_high:Q"),
            reference_lines.mark_rule(strokeWidth=1.4).encode(
                x="value:Q",
                strokeDash=alt.StrokeDash("name:N", title=None, sort=None, scale=dash_scale, legend=_DASH_LEGEND),
            ),
        ]
    if panels:
        return facet_by_panel(alt.layer(*layers), stacked=panels == "stacked")
    return alt.layer(*layers, data=ROWS_DATA)


@cache_specification
def build_bar_chart(title: str, value_column: str, colour: str) -> Any:
    """Return a bar chart of the ten largest values of `value_column`, on a scale from 0 to 1."""
    return (
        alt.Chart(ROWS_DATA)
        .mark_bar(size=10, color=colour, cornerRadiusEnd=3)
        .encode(
            x=_build_x_encoding(value_column, title, domain=[0, 1]),
            y=alt.Y("label:N", sort=alt.EncodingSortField("place", op="min"), title=None),
            tooltip=build_tooltips(label="Relation", definition="Definition", **{value_column: title}),
        )
        .transform_window(place="row_number()", sort=[alt.SortField(value_column, "descending")])
        .transform_filter("datum.place <= 10")
    )


@cache_specification
def build_percentile_plot() -> Any:
    """Return a chart of one item's percentile in each model, with a line at its percentile in the ratings."""
    title = "Percentile among the dataset’s items"
    dots = (
        alt.Chart()
        .mark_point(filled=True, size=80, opacity=1)
        .encode(
            x=_build_x_encoding("percentile", title, domain=[0, 100]),
            y=_LABEL_ENCODING,
            color=build_colour_encoding(),
            tooltip=build_tooltips(label="Model", percentile="Percentile", people_percentile="People’s percentile"),
        )
    )
    human_line = alt.Chart().transform_aggregate(at="max(people_percentile)").transform_calculate(name="'People'")
    human_line = human_line.transform_filter("isValid(datum.at)")
    dash = alt.StrokeDash("name:N", title=None, scale=alt.Scale(range=[[7, 3]]), legend=_DASH_LEGEND)
    return alt.layer(dots, human_line.mark_rule(strokeWidth=1.4).encode(x="at:Q", strokeDash=dash), data=ROWS_DATA)


@cache_specification
def build_difference_matrix(x_title: str, y_title: str, title: str) -> Any:
    """Return a heat map of `difference` by `row` and `column`, with `_text` in each cell.

    assets/chart.js reads `usermeta`, and lets the chart scroll if its columns would be narrower.
    """
    cells = alt.Chart(ROWS_DATA).encode(
        x=alt.X("column:N", title=x_title, axis=alt.Axis(orient="top", labelAngle=-35, ticks=False, domain=False)),
        y=alt.Y("row:N", title=y_title, axis=alt.Axis(labelAlign="right", labelPadding=6, labelOffset=0, grid=False)),
        tooltip=build_tooltips(
            row=y_title, column=x_title, difference=title, _interval="95% interval", _p="Corrected p"
        ),
    )
    scale = alt.Scale(domain=[-0.2, 0, 0.2], range=["#e08a3c", "#f2f2f2", "#4a9bd6"], clamp=True, interpolate="lab")
    cell_labels = cells.mark_text(color="#16181d", fontSize=12)
    return alt.layer(
        cells.mark_rect().encode(color=alt.Color("difference:Q", scale=scale, title=title)),
        cell_labels.encode(text="_text:N"),
    ).properties(height=alt.Step(32), usermeta={"column_field": "column", "min_column_width": 38})


@cache_specification
def build_verdict_bars() -> Any:
    """Return a bar for each `paper`, divided by the `count` of each replication `verdict`."""
    colours = {"matches": PALETTE[0], "explained": PALETTE[4], "differs": PALETTE[1], "not replicated": PALETTE[5]}
    colour_by_label = {VERDICTS[name]: colour for name, colour in (colours | {"not run": GREY}).items()}
    scale = alt.Scale(domain=list(colour_by_label), range=list(colour_by_label.values()))
    return (
        alt.Chart(ROWS_DATA)
        .transform_calculate(_order=f"indexof({list(colour_by_label)}, datum.verdict)")
        .mark_bar(size=12)
        .encode(
            x=_build_x_encoding("count", "Published numbers"),
            y=alt.Y("paper:N", sort=None, title=None),
            color=alt.Color("verdict:N", title=None, scale=scale),
            order="_order:Q",
            tooltip=build_tooltips(paper="Paper", verdict="Verdict", count="Numbers"),
        )
    )
