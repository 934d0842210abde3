"""The answers to a reviewer's questions about one dataset: one function of `SECTIONS` for each."""

from collections.abc import Callable, Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import format_list, format_number, format_rater_group, format_subset
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.covariates import build_covariate_blocks
from simatlas_dashboard.pages.planned import build_planned_comparison_blocks
from simatlas_dashboard.pages.shared_controls import select_dataset
from simatlas_dashboard.pages.shared_text import (
    CLEAR_NOTE,
    DIFFERENCE_COLUMNS,
    INTERVAL_COLUMN,
    ITEM_COUNT_COLUMN,
    MODEL_COLUMN,
    describe_interval_coverage,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries import analyses as queries
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.leaderboards import get_ranking

_PUBLISHED_CEILING_NOTE = " A published reliability is used, and taken as exact."


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    planned_datasets = reader.fetch_column(queries.get_planned_comparisons(), "dataset")
    empty_message = "No model has been scored yet. Run `simatlas compute`."
    dataset = select_dataset(
        reader, controls, ResultKind.LEADERBOARD, empty_message, next(iter(planned_datasets), None)
    )
    yield Text(_describe_generalisation(reader, dataset), "finding")
    yield from headline.build_exclusion_warnings(reader, dataset)
    for build_section in SECTIONS:
        yield from build_section(reader, dataset)


def _describe_generalisation(reader: ResultsReader, dataset: Row) -> str:
    ranking = reader.fetch_rows(get_ranking(dataset["dataset"]))
    has_raters = "stimuli and raters" in ranking.get_column("interval_covers")
    return (
        f"These analyses look behind the ranking on {dataset['title']}. Their intervals and tests generalise to new "
        f"stimuli{' and new raters' if has_raters else ', and take people’s judgments as given'}."
    )


def _build_explained_variance(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    if not (rows := reader.fetch_display_rows(queries.get_explained_variance(dataset["dataset"]))):
        return
    yield Text("How much is left to explain?", "heading")
    yield Table(
        f"Share of the explainable variance on {dataset['title']}",
        rows,
        [
            MODEL_COLUMN,
            Column("value", "Share", 3),
            INTERVAL_COLUMN,
            Column("noise_ceiling", "Noise ceiling", 3),
            ITEM_COUNT_COLUMN,
            *[Column("missing", "Why there is no result")] * any(rows.get_column("missing")),
        ],
        caption="The squared correlation over the squared noise ceiling, both on the items that the model scores. "
        + describe_interval_coverage(rows)
        + _PUBLISHED_CEILING_NOTE * any(rows.get_column("is_ceiling_published")),
    )


def _build_variance_partitions(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    components = reader.fetch_display_rows(queries.get_variance_partition(dataset["dataset"]))
    if components:
        yield Text("What does each model add?", "heading")
    for models in dict.fromkeys(components.get_column("models")):
        rows, names = _select_rows(components, models=models), _format_models(reader, models)
        if rows[0]["missing"]:
            yield Text(f"The variance cannot be partitioned between {names}: {rows[0]['missing']}.", "note")
            continue
        rows = rows.assign_columns(
            label=lambda row: _format_component(reader, row),
            _colour=lambda row: reader.get_mark(row["members"] if row["component"] == "unique" else None).colour,
        )
        caption = (
            f"A regression of the ratings on {names}{', on ranks' * (dataset['metric'] == 'spearman')}, over the "
            f"{rows[0]['n']:,} items that all of them score. The parts add up to the total. A shared part is negative "
            f"if one model cancels another’s errors. {describe_interval_coverage(rows)}"
        )
        title = f"Unique and shared variance of {names} on {dataset['title']}"
        yield Chart(title, rows, build_forest_plot("Share of the variance in the ratings"), caption=caption)
        columns = [Column("label", "Variance"), Column("value", "Share", 3), INTERVAL_COLUMN]
        yield Table(
            f"Variance partition of {names} on {dataset['title']}",
            rows,
            columns,
            caption=describe_interval_coverage(rows),
        )


def _format_models(reader: ResultsReader, names: str) -> str:
    return format_list(str(reader.get_label(name)) for name in names.split(", "))


def _format_component(reader: ResultsReader, row: Row) -> str:
    names = _format_models(reader, row["members"])
    if row["component"] == "shared" and set(row["members"].split(", ")) == set(row["models"].split(", ")):
        names = "both" if row["models"].count(", ") == 1 else "all"
    return {"unique": f"Unique to {names}", "shared": f"Shared by {names}", "total": "Total"}[row["component"]]


def _build_corrected_language_effects(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    effects = reader.fetch_display_rows(queries.get_corrected_language_effects(dataset["dataset"]))
    if effects:
        yield Text("Does language matter beyond reliability?", "heading")
    own_label = format_rater_group(dataset["raters"], dataset["language"])
    for other_raters in dict.fromkeys(effects.get_column("other_raters")):
        rows = _select_rows(effects, other_raters=other_raters)
        other_label = format_rater_group(other_raters, rows[0]["other_language"])
        yield Table(
            f"{own_label} minus {other_label} on {dataset['title']}, corrected for attenuation",
            rows.assign_columns(_subset=lambda row: format_subset(row["grouping"], row["subset"])),
            [MODEL_COLUMN, Column("_subset", "Items"), Column("uncorrected", "Uncorrected", 3), *DIFFERENCE_COLUMNS],
            page_size=max(1, rows.get_column("grouping").count("all")),
            caption="Each correlation is divided by its group’s noise ceiling on the same items, so that a smaller or "
            f"noisier group is at no disadvantage. {CLEAR_NOTE} {describe_interval_coverage(rows)}"
            + _PUBLISHED_CEILING_NOTE
            * any(rows.get_column("is_ceiling_published")),
        )


def _build_power_projections(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    projections = reader.fetch_rows(queries.get_power_projections(dataset["dataset"]))
    if projections:
        yield Text("How many items and raters?", "heading")
    for model_a, model_b in dict.fromkeys((row["model_a"], row["model_b"]) for row in projections):
        rows = _select_rows(projections, model_a=model_a, model_b=model_b)
        margin = rows[0]["margin"]
        yield Table(
            f"{reader.get_label(model_a)} minus {reader.get_label(model_b)} in a new study like {dataset['title']}",
            rows,
            [
                Column("n_items", "Items", 0),
                *[Column("n_raters", "Raters per item", 0)] * bool(rows[0]["n_raters"]),
                Column("difference", "Assumed difference", 3),
                Column("interval_width", "Width of the 95% interval", 3),
                Column("power", "Power", 2),
                *[Column("equivalence_power", f"Power for ±{format_number(margin, 3)}", 2)] * bool(margin),
            ],
            caption="Projections for one test at the 5% level, with each stimulus reused as often as here. They assume "
            "that the observed difference is the true one, which flatters a pair that was picked for it. "
            "The command simatlas power takes other sizes and differences.",
        )


def _select_rows(rows: Rows, **values: str) -> Rows:
    return rows.filter_rows(lambda row: all(row[column] == value for column, value in values.items()))


SECTIONS: tuple[Callable[[ResultsReader, Row], Iterator[Block]], ...] = (
    build_planned_comparison_blocks,
    _build_explained_variance,
    _build_variance_partitions,
    build_covariate_blocks,
    _build_corrected_language_effects,
    _build_power_projections,
)
"""Each yields its own heading, or nothing if the dataset has no such result."""
