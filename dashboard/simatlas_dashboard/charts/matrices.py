"""Heat maps of similarity matrices, and maps of their words."""

from typing import Any

import altair as alt

from simatlas_dashboard.charts.theme import ROWS_DATA, cache_specification

_PEOPLE_PANEL, _MODEL_PANEL, _DIFFERENCE_PANEL = "People", "Model", "Model minus people"
_PANEL_TITLE = f"datum.key === 'people' ? '{_PEOPLE_PANEL}' : '{_MODEL_PANEL}'"
_HEADER = alt.Header(title=None, labelOrient="top", labelAnchor="start", labelPadding=6)


def _facet_panels(chart: Any, *titles: str) -> Any:
    panel = alt.Facet("panel:N", sort=list(titles), header=_HEADER)
    return chart.facet(panel, data=ROWS_DATA, spacing=22, columns=2)


@cache_specification
def build_heat_maps(word_count: int, *, is_difference: bool) -> Any:
    """Return people's matrix beside the model's or, if `is_difference`, the second minus the first."""
    size = min(44 * word_count, max(420, 10 * word_count))
    labels: dict[str, Any] = {
        "labelFontSize": min(12, size // word_count - 1),
        "labelLimit": 110,
        "labelPadding": 4,
        "labelOffset": 0,
    }
    labels |= {"title": None, "grid": False, "ticks": False, "domain": False}
    colour = alt.Color("value:Q", title="Percentile of similarity", scale=alt.Scale(scheme="viridis", domain=[0, 100]))
    if is_difference:
        scale = alt.Scale(scheme="blueorange", domain=[-100, 100])
        colour = alt.Color("value:Q", title="Difference in percentile", scale=scale)
    cells = (
        alt.Chart()
        .mark_rect()
        .encode(
            x=alt.X(
                "column:N",
                sort=alt.EncodingSortField("column_position", op="min"),
                scale=alt.Scale(range=[0, alt.ExprRef(f"min(child_width, {size})")]),
                axis=alt.Axis(labelAngle=-90, labelOverlap=alt.ExprRef(f"child_width < {8 * word_count}"), **labels),
            ),
            y=alt.Y(
                "row:N",
                sort=alt.EncodingSortField("row_position", op="min"),
                axis=alt.Axis(labelAlign="right", **labels),
            ),
            color=colour,
            tooltip=[
                alt.Tooltip("row:N", title="Row"),
                alt.Tooltip("column:N", title="Column"),
                alt.Tooltip("people:Q", title="People’s percentile"),
                alt.Tooltip("model:Q", title="Model’s percentile"),
            ],
        )
        .properties(width=size, height=size)
    )
    chart = (
        _facet_panels(cells, *([_DIFFERENCE_PANEL] if is_difference else [_PEOPLE_PANEL, _MODEL_PANEL]))
        .transform_calculate(half="datum._is_mirrored ? [0, 1] : [0]")
        .transform_flatten(["half"])
        .transform_calculate(
            row="datum.half ? datum.word2 : datum.word1",
            column="datum.half ? datum.word1 : datum.word2",
            row_position="datum.half ? datum.position2 : datum.position1",
            column_position="datum.half ? datum.position1 : datum.position2",
        )
    )
    if is_difference:
        difference = "isValid(datum.model) ? datum.model - datum.people : null"
        return chart.transform_calculate(value=difference, panel=repr(_DIFFERENCE_PANEL))
    return chart.transform_fold(["people", "model"]).transform_calculate(panel=_PANEL_TITLE)


@cache_specification
def build_word_maps() -> Any:
    """Return people's map beside the model's. A word has the same colour in both, from its clustered position."""
    scale = alt.Scale(zero=False, nice=False, padding=34)
    points = alt.Chart().encode(
        x=alt.X("x:Q", axis=None, scale=scale), y=alt.Y("y:Q", axis=None, scale=scale), tooltip="word:N"
    )
    colour = alt.Color("position:Q", legend=None, scale=alt.Scale(scheme="turbo"))
    layers = (
        points.mark_circle(size=70, opacity=0.9).encode(color=colour),
        points.mark_text(dy=-7, fontSize=10, limit=110, style="placed_label").encode(text="word:N"),
    )
    return (
        _facet_panels(alt.layer(*layers).properties(width=440, height=440), _PEOPLE_PANEL, _MODEL_PANEL)
        .transform_fold(["people_x", "model_x"], as_=["source", "x"])
        .transform_calculate(key="datum.source === 'people_x' ? 'people' : 'model'")
        .transform_calculate(y="datum.key === 'people' ? datum.people_y : datum.model_y", panel=_PANEL_TITLE)
    )
