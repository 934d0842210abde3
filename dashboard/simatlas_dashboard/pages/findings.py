"""The front page's findings. Each is another page's own sentence, with an excerpt of that page's first chart."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlencode

from simatlas_dashboard.blocks import Anchor, Block, Chart, Text
from simatlas_dashboard.charts.intervals import build_forest_plot, build_verdict_bars
from simatlas_dashboard.formatting import format_count, format_metric_axis_title
from simatlas_dashboard.pages import languages, layers, parts
from simatlas_dashboard.pages.folding import find_folded_models
from simatlas_dashboard.pages.replication import describe_paper
from simatlas_dashboard.results_reader import ResultsReader, Rows
from simatlas_dashboard.view import BlockBuilder, Page, View
from simatlas_db.queries.replication import find_replicated_papers, get_replication
from simatlas_db.queries.subsets import get_subset_effects
from simatlas_db.replication import VERDICTS, count_published_numbers

_MAX_CURVES = 6
_MAX_SUBSET_MODELS = 3
_MAX_LANGUAGE_MODELS = 6
_MAX_PANELS = 4
_CURVE_HEIGHT = 220


def build_findings(reader: ResultsReader) -> Iterator[Block]:
    """Yield a heading, a sentence and a small chart for each analysis that has results."""
    for build_finding in (_build_layer_finding, _build_subset_finding, _build_language_finding, _build_replication):
        yield from build_finding(reader)


def _build_default_view(reader: ResultsReader, build_blocks: BlockBuilder) -> tuple[View, Chart | None]:
    view = Page("", "", build_blocks).build_view(reader, {})
    return view, next((block for block in view.get_default_blocks() if isinstance(block, Chart) and block.rows), None)


def _build_sentence(view: View, heading: str, anchor_text: str, slug: str) -> Iterator[Block]:
    finding = next(block for block in view.get_default_blocks() if isinstance(block, Text) and block.role == "finding")
    query = urlencode({control.key: control.value for control in view.controls if control.coarse})
    yield Text(heading, "heading")
    yield Text(finding.text, anchors=(Anchor(anchor_text, f"{slug}?{query}"),))


def _select_main_models(
    reader: ResultsReader, rows: Rows, max_count: int, named_model: str | None = None
) -> tuple[Rows, str]:
    """Return the rows of the best-ranked main models and of `named_model`, and a sentence if any model is omitted."""
    models = list(dict.fromkeys(rows.get_column("model")))
    folded_models = find_folded_models(reader, models, models[:1])
    main_models = [name for name in models if name not in folded_models and reader.models[name]["kind"] != "control"]
    selected_models = (main_models or models)[:max_count]
    note = f" It shows the first {len(selected_models)} main models by rank, of {len(models)} models in all"
    if named_model in models and named_model not in selected_models:
        selected_models.append(named_model)
        note += ", and the one named above"
    return rows.filter_rows(lambda row: row["model"] in selected_models), f"{note}." * (
        len(selected_models) < len(models)
    )


def _build_layer_finding(reader: ResultsReader) -> Iterator[Block]:
    view, chart = _build_default_view(reader, layers.build_blocks)
    rows = chart.rows.filter_rows(lambda row: row["layer"] is not None and row["value"] is not None) if chart else None
    if chart is None or not rows:
        return
    default_models = view.get_default_values()["models"]
    peak_model = max(rows, key=lambda row: row["value"])["model"]
    models = dict.fromkeys([peak_model, *(row["model"] for row in rows if row["model"] in default_models)])
    selected_models = list(models)[:_MAX_CURVES]
    model_count = len(set(rows.get_column("model")))
    yield from _build_sentence(view, "Which layer fits best?", "All layer curves", "layers")
    yield replace(
        chart,
        rows=rows.filter_rows(lambda row: row["model"] in selected_models).assign_columns(spline_r=lambda _: None),
        spec=chart.spec | {"height": _CURVE_HEIGHT},
        by={},
        when={},
        link=None,
        caption="Bands are 95% intervals."
        + f" It shows {len(selected_models)} of {model_count} models with layers."
        * (len(selected_models) < model_count),
    )


def _build_subset_finding(reader: ResultsReader) -> Iterator[Block]:
    view, chart = _build_default_view(reader, parts.build_blocks)
    if chart is None or not (subset_rows := chart.rows.filter_rows(lambda row: row["grouping"] != "all")):
        return
    panels = list(dict.fromkeys(subset_rows.get_column("panel")))
    [dataset_name], [grouping] = (view.get_default_values()[key] for key in ("dataset", "grouping"))
    effect = parts.find_largest_clear_effect(
        reader, reader.fetch_display_rows(get_subset_effects(dataset_name, grouping))
    )
    rows, note = _select_main_models(reader, chart.rows, _MAX_SUBSET_MODELS, effect["model"] if effect else None)
    heading = f"Does the {'part of speech' if grouping == 'pos' else 'kind of item'} matter?"
    yield from _build_sentence(view, heading, "All models by group", "parts")
    if rows := rows.filter_rows(lambda row: row["grouping"] != "all" and row["panel"] in panels[:_MAX_PANELS]):
        panel_note = f" Only the first {_MAX_PANELS} groups are drawn." * (len(panels) > _MAX_PANELS)
        rows = rows.assign_columns(panel=lambda row: row["label"], label=lambda row: row["panel"])
        spec = build_forest_plot(format_metric_axis_title(reader.datasets[dataset_name]), panels="stacked")
        yield replace(chart, rows=rows, spec=spec, caption=f"Bars are 95% intervals.{note}{panel_note}")


def _build_language_finding(reader: ResultsReader) -> Iterator[Block]:
    view, chart = _build_default_view(reader, languages.build_blocks)
    if chart is None or not (overall_rows := chart.rows.filter_rows(lambda row: row.get("grouping") == "all")):
        return
    rows, note = _select_main_models(reader, overall_rows, _MAX_LANGUAGE_MODELS)
    yield from _build_sentence(view, "Does the raters’ language matter?", "All language effects", "languages")
    spec = build_forest_plot("Difference in correlation", "difference")
    yield replace(chart, rows=rows, spec=spec, caption=chart.caption + note)


def _build_replication(reader: ResultsReader) -> Iterator[Block]:
    if not (papers := reader.fetch_column(find_replicated_papers(), "paper")):
        return
    yield Text("Do the published numbers replicate?", "heading")
    records = []
    for paper in papers:
        rows = reader.fetch_rows(get_replication(paper)).records
        anchor = Anchor("Every number", f"replication?{urlencode({'paper': paper})}")
        yield Text(describe_paper(reader, paper, rows), anchors=(anchor,))
        counts = count_published_numbers(rows).verdicts
        records += [{"paper": paper, "verdict": VERDICTS[name], "count": count} for name, count in counts.items()]
    yield Chart(
        f"Published numbers of {format_count(len(papers), 'paper')}, by verdict", Rows(records), build_verdict_bars()
    )
