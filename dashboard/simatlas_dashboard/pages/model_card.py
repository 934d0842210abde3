"""One model: what it is, its results on every dataset, its settings, its prompts and its credit."""

import json
from collections.abc import Iterator

from simatlas_dashboard.blocks import Block, Column, Link, NothingToShowError, Table, Text
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_count, format_list
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.shared_controls import get_model_labels
from simatlas_dashboard.pages.shared_text import HELD_OUT_NOTE, INTERVAL_COLUMN, ITEM_COUNT_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.introductions import get_headline_results, get_model_prompts


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's control, and yield its blocks."""
    if not reader.models:
        raise NothingToShowError("No model has been scored yet. Run `simatlas compute`.")
    labels = dict(sorted(get_model_labels(reader, reader.models).items(), key=lambda entry: entry[1].casefold()))
    name = controls.add_select("model", "Model", labels)
    model = reader.models[name]
    description = model["description"] or f"Run on {format_count(len(model['datasets']), 'dataset')}."
    yield Text(labels[name], "heading")
    yield Text(description, "finding")
    yield Text(" ".join(_describe_model(reader, model)))
    yield from _build_results_table(reader, model)
    yield from _build_settings_table(labels[name], model)
    if prompts := reader.fetch_rows(get_model_prompts(name)):
        yield Text("Prompts", "heading")
        for row in prompts:
            yield Text(f"On {format_list(reader.datasets[key]['title'] for key in row['datasets'])}", "subheading")
            yield Text(row["prompt"], "code")
    yield Text("Credit", "heading")
    yield Text(". ".join(filter(None, [model["citation"].rstrip("."), f"Licence: {model['licence']}."])))
    if model["bibtex"]:
        yield Text(model["bibtex"].strip(), "code", summary="BibTeX")


def _describe_model(reader: ResultsReader, model: Row) -> Iterator[str]:
    yield f"Its name in commands, downloads and SQL is “{model['model']}”."
    if model["published"]:
        yield "Its scores were computed by its authors and imported."
    if model["published_copy_of"] in reader.models:
        yield f"The version computed here is {reader.get_label(model['published_copy_of'])}."
    if model["variant_of"]:
        yield f"It is a variant of {reader.get_label(model['variant_of'])}."
    if model["kind"] == "control":
        yield "It is a control: a simple baseline that a model of meaning should beat."
    if model["trained_on"]:
        yield f"Trained on: {model['trained_on'].rstrip('.')}."


def _build_results_table(reader: ResultsReader, model: Row) -> Iterator[Block]:
    if not (rows := reader.fetch_display_rows(get_headline_results(model["model"]))):
        return
    has_layers = any(row["layer"] is not None for row in rows)
    yield Table(
        f"Results of {reader.get_label(model['model'])}",
        rows.assign_columns(
            title=lambda row: reader.datasets[row["dataset"]]["title"],
            _metric=lambda row: METRIC_LABELS[row["metric"]],
            _position=lambda row: None if row["value"] is None else f"{row['position']} of {row['n_ranked']}",
        ),
        [
            Column("title", "Dataset"),
            Column("_metric", "Measure"),
            Column("value", "Value", 3),
            INTERVAL_COLUMN,
            Column("_position", "Rank", 0),
            Column("_rank_interval", "Possible ranks", 0),
            ITEM_COUNT_COLUMN,
            *[Column("layer", "Held-out layer", 0)] * has_layers,
            *[Column("missing", "Why there is no result")] * any(rows.get_column("missing")),
        ],
        link=Link("overview", columns=("dataset",)),
        caption="On the items that this model scores. Each dataset links to its leaderboard."
        + f" {HELD_OUT_NOTE}" * has_layers,
    )
    yield from headline.build_study_exclusion_warnings(reader, rows.get_column("dataset"))


def _build_settings_table(label: str, model: Row) -> Iterator[Block]:
    """Yield the plain settings. Source hashes, the version of the method and nested models are collapsed below them."""
    provenance = json.loads(model["provenance"])
    records = [
        {"setting": key, "value": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}
        for key, value in provenance.items()
        if not isinstance(value, dict) and value not in (None, []) and not key.endswith("sha256") and key != "method"
    ]
    if records:
        yield Table(f"Settings of {label}", Rows(records), [Column("setting", "Setting"), Column("value", "Value")])
    yield Text(json.dumps(provenance, indent=2, ensure_ascii=False), "code", summary="All settings and source hashes")
