"""The front page: the study's question, its planned comparisons and main findings, and every model's results."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlencode

from simatlas_dashboard.blocks import Anchor, Block, Column, Link, Table, Text
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    METRIC_LABELS,
    METRIC_SYMBOLS,
    TASK_LABELS,
    format_count,
    format_list,
    format_number,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.citation import DEFAULT_TITLE, build_citation_blocks
from simatlas_dashboard.pages.findings import build_findings
from simatlas_dashboard.pages.folding import find_folded_models
from simatlas_dashboard.pages.overview import build_first_rank_table
from simatlas_dashboard.pages.planned import build_planned_comparison_blocks
from simatlas_dashboard.pages.shared_text import HELD_OUT_NOTE, MODEL_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.introductions import get_headline_results
from simatlas_db.queries.leaderboards import get_ranking

_MAX_DESCRIBED_DATASETS = 5
_TABLE_PAGE_SIZE = 30


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Yield the page's blocks. It has no controls."""
    yield Text(reader.meta.get("title") or DEFAULT_TITLE, "title")
    if reader.meta.get("authors"):
        yield Text(reader.meta["authors"], "byline")
    if reader.meta.get("abstract"):
        yield Text(reader.meta["abstract"])
    results = reader.fetch_display_rows(get_headline_results())
    yield Text(_describe_study(reader, results), "finding")
    yield from headline.build_problem_warning(reader)
    for name, dataset in reader.datasets.items():
        if dataset["is_unrated"] and dataset["n_listed"] and dataset["n_series"]:
            anchor = Anchor("Its scores", f"items?{urlencode({'dataset': name})}")
            yield Text(f"{dataset['title']} has no ratings, so no model is ranked on it.", "note", anchors=(anchor,))
    if not results:
        return
    model_counts = Counter(sorted(results.get_column("dataset")))
    datasets = [reader.datasets[name] for name, _ in model_counts.most_common()]
    yield from build_planned_comparison_blocks(reader)
    yield from _build_first_ranks(reader, datasets)
    yield from headline.build_study_exclusion_warnings(reader, model_counts)
    yield from build_findings(reader)
    yield _build_results_matrix(reader, datasets, results)
    yield from headline.build_series_notes(reader, results)
    yield from build_citation_blocks(reader)


def _describe_study(reader: ResultsReader, results: Rows) -> str:
    if not results:
        return "No model has been compared with people’s judgments yet. Run `simatlas compute`."
    datasets = [reader.datasets[name] for name in sorted(set(results.get_column("dataset")))]
    tasks = dict.fromkeys(TASK_LABELS.get(dataset["task"], "meaning") for dataset in datasets)
    return (
        f"People judged {format_list(tasks, len(tasks))}, and models of meaning scored the same items. These pages "
        f"measure how well each model predicts the judgments: "
        f"{format_count(len(set(results.get_column('model'))), 'model')} on {format_count(len(datasets), 'dataset')}."
    )


def _build_first_ranks(reader: ResultsReader, datasets: list[Row]) -> Iterator[Block]:
    yield Text("Which model fits best?", "heading")
    if len(datasets) > _MAX_DESCRIBED_DATASETS:
        yield from build_first_rank_table(reader)
        return
    for dataset in datasets:
        ranking = reader.fetch_display_rows(get_ranking(dataset["dataset"]))
        anchor = Anchor("Leaderboard", f"overview?{urlencode({'dataset': dataset['dataset']})}")
        yield Text(headline.describe_ranking(reader, dataset, ranking), anchors=(anchor,))


def _build_results_matrix(reader: ResultsReader, datasets: list[Row], results: Rows) -> Table:
    """Pivot `results` to one row per model and one column per dataset, by kind. Folded models come last."""
    models = list(dict.fromkeys(results.get_column("model")))
    folded_models = find_folded_models(reader, models, {row["model"] for row in results if row["position"] == 1})
    kinds = sorted(dict.fromkeys(reader.models[name]["kind"] for name in models), key=lambda kind: kind == "control")
    models.sort(key=lambda name: (name in folded_models, kinds.index(reader.models[name]["kind"])))
    result_by_cell = {(row["model"], row["dataset"]): row for row in results}
    records = []
    for model in models:
        record = {"model": model, "label": reader.get_label(model), "_colour": reader.get_mark(model).colour}
        for dataset in datasets:
            record |= _build_cell(dataset, result_by_cell.get((model, dataset["dataset"])))
        records.append(record)
    columns = [
        Column(f"_on {dataset['dataset']}", f"{dataset['title']} ({METRIC_SYMBOLS[dataset['metric']]})", 2)
        for dataset in datasets
    ]
    metrics = format_list(dict.fromkeys(METRIC_LABELS[dataset["metric"]] for dataset in datasets))
    return Table(
        "Every model on every dataset",
        Rows(records, results.sql),
        [MODEL_COLUMN, *columns],
        link=Link("model", columns=("model",)),
        page_size=min(_TABLE_PAGE_SIZE, len(models) - len(folded_models)),
        caption=f"{metrics}. Higher is better, and has a stronger shade. Compare within a column only, and see its "
        "leaderboard for the intervals. A name links to the model’s card, and a value to its details."
        + " An empty cell was not run." * (len(results) < len(models) * len(datasets))
        + " A dash has no result." * (None in results.get_column("value"))
        + " † The model scores only some of the items." * any(map(_is_partial, results))
        + f" {HELD_OUT_NOTE}" * any(row["layer"] is not None for row in results)
        + " Variants and imported copies come after the main models." * bool(folded_models),
    )


def _is_partial(result: Row) -> bool:
    return result["value"] is not None and result["n"] < result["n_items"]


def _build_cell(dataset: Row, result: Row | None) -> Row:
    """Return the value of one cell with its text, shade and link. The keys are those that `Table` describes."""
    key = f"on {dataset['dataset']}"
    if result is None:
        return {key: None, f"_{key}": "", f"__{key}_shade": None, f"__{key}_target": None}
    target = f"overview?{urlencode({'dataset': dataset['dataset']})}"
    if dataset["n_listed"] and result["value"] is not None:
        target = f"items?{urlencode({'dataset': dataset['dataset'], 'model': result['model']})}"
    return {
        key: result["value"],
        f"_{key}": "† " * _is_partial(result) + format_number(result["value"]),
        f"__{key}_shade": max(0, result["value"] or 0),
        f"__{key}_target": target,
    }
