"""People's similarity matrix beside a model's, with their difference and a map of each."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.matrices import build_heat_maps, build_word_maps
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import METRIC_LABELS, format_count, format_estimate
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.shared_controls import (
    add_layer_filter,
    get_model_labels,
    get_ranked_models,
    select_dataset,
)
from simatlas_dashboard.pages.shared_text import HELD_OUT_NOTE, INTERVAL_COLUMN, ITEM_COUNT_COLUMN
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.matrices import find_matrices, get_category_results, get_matrix_cells, get_matrix_maps
from simatlas_db.queries.results import get_results

_EMPTY_MESSAGE = (
    "No similarity matrix is included here. `simatlas compute --dataset things-48` adds one. "
    "A single rater’s matrix is shown only by `simatlas dashboard --private`."
)


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    dataset = select_dataset(reader, controls, ResultKind.MATRICES, _EMPTY_MESSAGE, "things-48")
    model = controls.add_select("model", "Model", get_model_labels(reader, get_ranked_models(reader, dataset)))
    all_matrices = reader.fetch_rows(find_matrices(dataset["dataset"])).records
    matrices = {row["subset"]: row for row in _limit_matrices(all_matrices, reader.site_item_limit)}
    subset = next(iter(matrices))
    if dataset["within_grouping"]:
        subset = controls.add_select("subset", "Category", {name: name for name in matrices})
    matrix, layers = matrices[subset], add_layer_filter(reader, controls, dataset, model)
    subject = dataset["title"] + f" ({subset})" * bool(dataset["within_grouping"])

    yield from _build_findings(reader, dataset, model, subset, subject)
    yield from headline.build_exclusion_warnings(reader, dataset)
    if matrix["n_drawn"] < matrix["n_words"]:
        sample = f"A fixed random sample of {matrix['n_drawn']} of the {matrix['n_words']:,} words is drawn."
        yield Text(f"{sample} Every statistic uses all of them.", "note")
    if len(matrices) < len(all_matrices):
        yield Text(f"This site draws {len(matrices)} of the {len(all_matrices)} categories.", "note")

    cells, label = reader.fetch_rows(get_matrix_cells(dataset["dataset"], subset, model)), reader.get_label(model)
    options: dict[str, Any] = {"along": layers, "by": {"layer": "layer"} if len(layers) > 1 else {}}
    yield Chart(
        f"People and {label} on {subject}",
        cells,
        build_heat_maps(matrix["n_drawn"], is_difference=False),
        caption="Both matrices have the order of a clustering of people’s ratings. Colour is a pair’s percentile among "
        "the drawn pairs. A blank cell has no rating or no score.",
        **options,
    )
    yield Chart(
        f"Where {label} differs from people",
        cells,
        build_heat_maps(matrix["n_drawn"], is_difference=True),
        caption="The model finds orange pairs more similar than people do, and blue pairs less.",
        **options,
    )
    yield Chart(
        f"Maps of {subject}",
        reader.fetch_rows(get_matrix_maps(dataset["dataset"], subset, model)),
        build_word_maps(),
        caption="Classical multidimensional scaling of each matrix’s ranks, with the model’s map rotated to match "
        "people’s. Two dimensions show only part of a matrix, and the axes mean nothing. A word that has no "
        "room for its label shows it on a tap or under the pointer.",
        **options,
    )
    if dataset["within_grouping"]:
        yield _build_category_table(reader, dataset, model)


def _limit_matrices(matrices: list[Row], max_pairs: int | None) -> list[Row]:
    """Return the leading `matrices` whose drawn pairs total at most `max_pairs`, and at least one."""
    totals = accumulate(row["n_drawn"] * (row["n_drawn"] - 1) // 2 for row in matrices)
    return matrices if max_pairs is None else matrices[: max(1, sum(total <= max_pairs for total in totals))]


def _build_findings(reader: ResultsReader, dataset: Row, model: str, subset: str, subject: str) -> Iterator[Block]:
    basis = {name: dataset[name] for name in ("raters", "item_set", "metric")}
    query = get_results(dataset["dataset"], model, grouping=dataset["within_grouping"] or "all", **basis)
    for row in reader.fetch_display_rows(query).filter_rows(lambda row: row["subset"] == subset):
        scorer = row["label"] if row["layer"] is None else f"layer {row['layer']} of {row['label']}"
        result = (
            f"has no result: {row['missing']}"
            if row["value"] is None
            else f"reaches {format_estimate(row, dataset['metric'])}, on {format_count(row['n'], 'pair')}"
        )
        when = {} if row["layer"] is None else {"layer": str(row["layer"])}
        yield Text(f"On {subject}, {scorer} {result}.", "finding", when=when)


def _build_category_table(reader: ResultsReader, dataset: Row, model: str) -> Table:
    rows = reader.fetch_display_rows(get_category_results(dataset["dataset"], model))
    columns = [Column("subset", "Category"), Column("value", METRIC_LABELS[dataset["metric"]], 3), INTERVAL_COLUMN]
    ceilings = [Column("reliability", "Split-half reliability", 3), Column("noise_ceiling", "Noise ceiling", 3)]
    return Table(
        f"{reader.get_label(model)} in each category",
        rows,
        [*columns, ITEM_COUNT_COLUMN, *ceilings * any(rows.get_column("reliability"))],
        caption=HELD_OUT_NOTE * reader.models[model]["layered"],
    )
