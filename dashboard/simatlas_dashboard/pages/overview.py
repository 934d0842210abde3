"""Each dataset's leaderboard, and its qualifiers."""

from collections.abc import Callable, Iterator

from simatlas_dashboard.blocks import Block, Chart, Column, Link, Table, Text
from simatlas_dashboard.charts.intervals import build_forest_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    METRIC_LABELS,
    build_footnotes,
    format_difference,
    format_interval,
    format_metric_axis_title,
    format_number,
)
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.dataset_introduction import build_introduction
from simatlas_dashboard.pages.planned import build_planned_comparison_blocks
from simatlas_dashboard.pages.shared_controls import get_model_labels, select_dataset
from simatlas_dashboard.pages.shared_text import (
    CLEAR_NOTE,
    DIFFERENCE_COLUMNS,
    HELD_OUT_NOTE,
    INTERVAL_COLUMN,
    ITEM_COUNT_COLUMN,
    MODEL_COLUMN,
    describe_interval_coverage,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.comparisons import get_kind_effects
from simatlas_db.queries.datasets import ResultKind, find_datasets
from simatlas_db.queries.leaderboards import (
    NOISE_CEILING_METHOD,
    UNTRAINED_PANEL,
    find_low_coverage_excerpts,
    get_added_value,
    get_first_ranked_models,
    get_missing_words,
    get_overall_human_accuracy,
    get_ranking,
)

_KIND_LABELS = {"vectors": "word vectors", "wordnet": "wordnets", "transformer": "transformers"}


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    if not reader.fetch_rows(find_datasets(ResultKind.LEADERBOARD)):
        yield from headline.build_problem_warning(reader)
    dataset = select_dataset(
        reader, controls, ResultKind.LEADERBOARD, "No model has been scored yet. Run `simatlas compute`."
    )
    yield from build_introduction(reader, dataset)
    ranking = reader.fetch_display_rows(get_ranking(dataset["dataset"]))
    yield Text(headline.describe_ranking(reader, dataset, ranking), "finding")
    yield from headline.build_problem_warning(reader)
    yield from headline.build_exclusion_warnings(reader, dataset)
    for message in reader.fetch_column(find_low_coverage_excerpts(dataset["dataset"]), "message"):
        yield Text(message, "note")
    yield from headline.build_series_notes(reader, ranking.assign_columns(dataset=lambda _: dataset["dataset"]))
    if planned_blocks := list(build_planned_comparison_blocks(reader, dataset)):
        yield from (*planned_blocks, Text("All models", "heading"))
    yield from _build_leaderboard(reader, dataset, ranking)
    yield from _build_kind_comparisons(reader, dataset)
    yield from _build_added_value_table(reader, dataset)
    yield from _build_missing_words_table(reader, dataset)
    yield from build_first_rank_table(reader)


def _build_leaderboard(reader: ResultsReader, dataset: Row, ranking: Rows) -> Iterator[Block]:
    lines = headline.fetch_ceiling_lines(reader, dataset, dataset["raters"]) or reader.fetch_display_rows(
        get_overall_human_accuracy(dataset["dataset"], "People’s mean and its interval (not a ceiling)")
    )
    scored_rows = ranking.filter_rows(lambda row: row["value"] is not None)
    has_layers = any(row["peak_layer"] is not None for row in ranking)
    link = Link("items", {"dataset": dataset["dataset"]}, ("model", "layer"))
    if not dataset["n_listed"]:
        link = Link("model", columns=("model",))
    if scored_rows:
        has_panels = set(scored_rows.get_column("panel")) != {UNTRAINED_PANEL}
        has_ceiling = any(row.get("method") == NOISE_CEILING_METHOD for row in lines)
        yield Chart(
            f"Leaderboard of {dataset['title']}",
            Rows(sorted(scored_rows, key=lambda row: row["kind"] == "control"), scored_rows.sql),
            build_forest_plot(
                format_metric_axis_title(dataset),
                panels="stacked" if has_panels else None,
                show_peaks=has_layers,
                show_lines=bool(lines),
                solid_first_line=has_ceiling,
            ),
            lines,
            link=link,
            caption="Dots are estimates and bars are 95% intervals, on the items that each model scores. "
            f"They allow for items that share a word, pair or stem. {describe_interval_coverage(scored_rows)}"
            + f" {HELD_OUT_NOTE}" * has_layers
            + " A shaded band is the 95% interval of its vertical line."
            * any(row["ci_low"] is not None for row in lines)
            + headline.describe_lines(lines),
        )
    layer_columns = [Column("layer", "Held-out layer", 0), Column("_peak", "In-sample peak (layer)", 3)]
    yield Table(
        f"Ranks on {dataset['title']}",
        ranking.assign_columns(_peak=_format_peak),
        [
            MODEL_COLUMN,
            Column("position", "Rank", 0),
            Column("value", METRIC_LABELS[dataset["metric"]], 3),
            INTERVAL_COLUMN,
            Column("_rank_interval", "Possible ranks", 0),
            Column("tier", "Tier", 0),
            ITEM_COUNT_COLUMN,
            Column("percent_covered", "Coverage, %", 1),
            *layer_columns * has_layers,
            *[Column("missing", "Why there is no result")] * any(ranking.get_column("missing")),
        ],
        link=link,
        page_size=100,
        caption="Ranks come from paired comparisons on the items that both models score, so they need not follow the "
        "estimates. The possible ranks are 95% intervals that hold for all models at once, so they can widen as "
        "models are added. A tier goes on until its first model clearly beats the next one. "
        f"Against {headline.describe_ranking_basis(reader, dataset)}. {describe_interval_coverage(ranking)}",
    )


def _format_peak(row: Row) -> str | None:
    return None if row["peak_value"] is None else f"{format_number(row['peak_value'], 3)} ({row['peak_layer']})"


def _create_label_formatter(reader: ResultsReader, column: str) -> Callable[[Row], str]:
    """Return a function that replaces the model names in a row's `column` by their labels."""
    return lambda row: ", ".join(get_model_labels(reader, row[column].split(", ")).values())


def _build_kind_comparisons(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    effects = reader.fetch_display_rows(get_kind_effects(dataset["dataset"]))
    if effects:
        names = [[_KIND_LABELS.get(row[kind], str(row[kind])) for kind in ("kind_a", "kind_b")] for row in effects]
        yield Text("Kinds of model", "heading")
        for row, (label_a, label_b) in zip(effects, names, strict=True):
            verdict = f"{label_a.capitalize()} do {'better' if row['difference'] > 0 else 'worse'} than {label_b}"
            yield Text(
                f"{verdict if row['clear'] else f'There is no clear difference between {label_a} and {label_b}'} "
                f"({format_difference(row)})."
            )
        yield Table(
            f"Kinds of model compared on {dataset['title']}",
            effects.assign_columns(
                models_a=_create_label_formatter(reader, "models_a"),
                models_b=_create_label_formatter(reader, "models_b"),
            ),
            [
                Column("models_a", "Models A"),
                Column("models_b", "Models B"),
                Column("value_a", "Mean A", 3),
                Column("value_b", "Mean B", 3),
                *DIFFERENCE_COLUMNS,
                ITEM_COUNT_COLUMN,
            ],
            caption="Mean results, on the items that all of these models score. "
            f"A model of low coverage is left out. {CLEAR_NOTE} {describe_interval_coverage(effects)}",
        )


def _build_added_value_table(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    if added_rows := reader.fetch_display_rows(get_added_value(dataset["dataset"])):
        added_rows = added_rows.assign_columns(given=_create_label_formatter(reader, "given"))
        markers, footnotes = build_footnotes(added_rows.get_column("given"))
        yield Table(
            f"What each model adds on {dataset['title']}",
            added_rows.assign_columns(
                _added=lambda row: format_interval(row["added_low"], row["added_high"]),
                _given=lambda row: markers.get(row["given"]),
            ),
            [
                MODEL_COLUMN,
                Column("partial_r", "Partial correlation", 3),
                INTERVAL_COLUMN,
                Column("added_r2", "Added variance", 3),
                Column("_added", "95% interval", 3),
                ITEM_COUNT_COLUMN,
                Column("_given", "Given"),
            ],
            caption=f"{describe_interval_coverage(added_rows)} "
            f"How much of people’s ratings a model explains that these do not:\n{footnotes}",
        )


def _build_missing_words_table(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    if missing_rows := reader.fetch_display_rows(get_missing_words(dataset["dataset"])):
        yield Table(
            f"Missing words in {dataset['title']}",
            missing_rows,
            [MODEL_COLUMN, Column("n_words", "Words", 0), Column("words", "Those that cost the most items")],
            link=Link("items", {"dataset": dataset["dataset"]}, ("model",)),
            caption="An item with a word that a model lacks has no score. It is never counted as zero.",
        )


def build_first_rank_table(reader: ResultsReader) -> Iterator[Block]:
    """Yield a table of each dataset's first-ranked model, if there are several datasets."""
    first_ranked_rows = reader.fetch_display_rows(get_first_ranked_models())
    if len(first_ranked_rows) > 1:
        yield Table(
            "The first-ranked model on each dataset",
            first_ranked_rows.assign_columns(_metric=lambda row: METRIC_LABELS[row["metric"]]),
            [
                Column("title", "Dataset"),
                MODEL_COLUMN,
                Column("_metric", "Measure"),
                Column("value", "Value", 3),
                INTERVAL_COLUMN,
                ITEM_COUNT_COLUMN,
                Column("level_with", "Others in its tier", 0),
            ],
            link=Link("overview", columns=("dataset",)),
            caption="The others in its tier are the next-ranked models that it does not clearly beat. Datasets differ "
            "in difficulty and in the models that were run, so their values do not compare.",
        )
