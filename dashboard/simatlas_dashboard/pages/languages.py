"""Two languages' raters on the same items: against each other, and as the target of each model."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from simatlas_dashboard.blocks import Block, Chart, Column, Table, Text
from simatlas_dashboard.charts.intervals import build_difference_matrix, build_forest_plot
from simatlas_dashboard.charts.scatter import build_scatter_plot
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import (
    METRIC_LABELS,
    format_contrast,
    format_count,
    format_estimate,
    format_language,
    format_number,
    format_rater_group,
    format_subset,
)
from simatlas_dashboard.marks import PALETTE
from simatlas_dashboard.pages import headline
from simatlas_dashboard.pages.item_listing import (
    DENSE_POINT_COUNT,
    build_item_link,
    build_item_scope,
    build_sample_note,
)
from simatlas_dashboard.pages.shared_controls import get_model_labels, select_dataset
from simatlas_dashboard.pages.shared_text import (
    CLEAR_NOTE,
    DIFFERENCE_COLUMNS,
    INTERVAL_COLUMN,
    ITEM_COUNT_COLUMN,
    ITEM_TEXT_COLUMN,
    MODEL_COLUMN,
    describe_interval_coverage,
    format_corrected_count,
)
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.datasets import ResultKind
from simatlas_db.queries.languages import (
    find_other_rater_groups,
    find_rater_disagreements,
    get_language_effect_matrix,
    get_language_effects,
    get_language_interactions,
    get_paired_ratings,
    get_rater_agreement,
)

_DISAGREEMENT_COUNT = 25


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    empty_message = "No dataset here was rated in two languages. `simatlas compute --dataset rosimlex` adds one."
    dataset = select_dataset(reader, controls, ResultKind.LANGUAGE_EFFECTS, empty_message, "rosimlex")
    group_labels = {
        row["other_raters"]: format_rater_group(row["other_raters"], row["other_language"])
        for row in reader.fetch_rows(find_other_rater_groups(dataset["dataset"]))
    }
    other_raters = controls.add_select("other", "Against", group_labels, "ro" if dataset["language"] == "en" else "en")
    own_label, other_label = format_rater_group(dataset["raters"], dataset["language"]), group_labels[other_raters]
    agreement_rows = reader.fetch_display_rows(get_rater_agreement(dataset["dataset"], other_raters)).assign_columns(
        label=_format_row_subset
    )
    effects = reader.fetch_display_rows(get_language_effects(dataset["dataset"], other_raters)).assign_columns(
        panel=_format_row_subset
    )

    yield Text(_describe_language_effects(reader, dataset, own_label, other_label, agreement_rows, effects), "finding")
    yield from headline.build_exclusion_warnings(reader, dataset)
    yield Chart(
        f"The language effect on {dataset['title']}: {own_label} minus {other_label}",
        effects,
        build_forest_plot("Difference in correlation", "difference", panels="beside"),
        caption=f"The models read {format_language(dataset['language'])} words. Right of zero, a model is closer to "
        f"{own_label} than to {other_label}, on the same items. Bars are 95% intervals, not corrected.",
    )
    yield Table(
        f"Models against {own_label} and {other_label} on {dataset['title']}",
        effects,
        [
            MODEL_COLUMN,
            Column("panel", "Items"),
            Column("value", own_label, 3),
            Column("other_value", other_label, 3),
            *DIFFERENCE_COLUMNS,
            Column("n", "n", 0),
        ],
        caption=f"{CLEAR_NOTE} {describe_interval_coverage(effects)}",
        page_size=max(1, effects.get_column("grouping").count("all")),
    )
    yield from _build_interaction_table(reader, dataset, f"{own_label} minus {other_label}", other_raters)
    if agreement_rows:
        columns = [
            Column("label", "Part of speech"),
            Column("value", METRIC_LABELS[dataset["metric"]], 3),
            INTERVAL_COLUMN,
            ITEM_COUNT_COLUMN,
        ]
        yield Table(f"{own_label} against {other_label} on {dataset['title']}", agreement_rows, columns)
    yield from _build_item_blocks(reader, dataset, own_label, other_label, other_raters)
    yield from _build_matrix_charts(reader, controls, dataset)


def _format_row_subset(row: Row) -> str:
    return format_subset(row["grouping"], row["subset"])


def _describe_language_effects(
    reader: ResultsReader, dataset: Row, own_label: str, other_label: str, agreement_rows: Rows, effects: Rows
) -> str:
    agreement = (
        f"{own_label} and {other_label} agree at {format_estimate(agreement_rows[0], dataset['metric'])}. "
        if agreement_rows
        else ""
    )
    overall_effects = effects.filter_rows(
        lambda row: row["grouping"] == "all" and reader.models[row["model"]]["kind"] != "control"
    )
    models = f"{format_count(len(overall_effects), 'model')} of {format_language(dataset['language'])} words"
    if not overall_effects:
        return f"{agreement}No model has a result against both groups."
    clear_rows = overall_effects.filter_rows(lambda row: row["clear"])
    own_count = sum(row["difference"] > 0 for row in clear_rows)
    if not clear_rows:
        return f"{agreement}For {models}, there is no clear difference between the two groups over all items."
    return (
        f"{agreement}Over all items, the number of models clearly closer to {own_label} is {own_count} of "
        f"{len(overall_effects)}, and to {other_label} {len(clear_rows) - own_count}. "
        + format_corrected_count(clear_rows)
    )


def _build_interaction_table(
    reader: ResultsReader, dataset: Row, effect_label: str, other_raters: str
) -> Iterator[Block]:
    if rows := reader.fetch_display_rows(get_language_interactions(dataset["dataset"], other_raters)):
        clear_rows = rows.filter_rows(lambda row: row["clear"])
        yield Table(
            f"The language effect by part of speech on {dataset['title']}",
            rows.assign_columns(contrast=partial(format_contrast, "pos")),
            [MODEL_COLUMN, Column("contrast", "Contrast"), *DIFFERENCE_COLUMNS],
            page_size=6,
            caption=f"The effect ({effect_label}) in one part of speech minus that in another, "
            f"strongest evidence first. Clear in {len(clear_rows)} of {format_count(len(rows), 'contrast')}."
            + f" {format_corrected_count(clear_rows)}"
            * bool(clear_rows),
        )


def _build_item_blocks(
    reader: ResultsReader, dataset: Row, own_label: str, other_label: str, other_raters: str
) -> Iterator[Block]:
    scope = build_item_scope(reader, dataset)
    rows = reader.fetch_rows(get_paired_ratings(scope, dataset["alignment"], other_raters))
    if not rows:
        return
    axes = ("other_rating", f"Mean rating by {other_label}", "rating", f"Mean rating by {own_label}")
    link = build_item_link(dataset)
    yield from build_sample_note(reader, dataset)
    yield Chart(
        f"{own_label} and {other_label} on {dataset['title']}, item by item",
        rows,
        build_scatter_plot(*axes, PALETTE[0], dense=len(rows) > DENSE_POINT_COUNT),
        link=link,
    )
    disagreements = reader.fetch_rows(
        find_rater_disagreements(scope, dataset["alignment"], other_raters, _DISAGREEMENT_COUNT)
    )
    yield Table(
        f"Where the groups disagree most on {dataset['title']}",
        disagreements,
        [
            ITEM_TEXT_COLUMN,
            *[Column("translation", "Translation")] * any(disagreements.get_column("translation")),
            Column("rating", own_label, 2),
            Column("percentile", "Percentile", 1),
            Column("other_rating", other_label, 2),
            Column("other_percentile", "Percentile", 1),
        ],
        page_size=12,
        link=link,
        caption="Ordered by the gap in percentile, since the groups may have used different scales.",
    )


def _create_row_labeller(cells: Rows) -> Callable[[Row], str]:
    """Return a function that names a cell's dataset by its language, and by its name if another has that language."""
    dataset_counts = Counter(language for _, language in {(cell["row"], cell["language"]) for cell in cells})
    return lambda cell: format_language(cell["language"]) + f" ({cell['row']})" * (dataset_counts[cell["language"]] > 1)


def _build_matrix_charts(reader: ResultsReader, controls: Controls, dataset: Row) -> Iterator[Block]:
    if cells := reader.fetch_display_rows(get_language_effect_matrix(dataset["alignment"])):
        models = sorted(
            dict.fromkeys(cells.get_column("model")), key=lambda name: reader.models[name]["kind"] == "control"
        )
        controls.add_filter("model", "Model of the language matrix", get_model_labels(reader, models))
        cells = cells.assign_columns(
            _text=lambda row: format_number(row["difference"]).replace("0.", ".") + "*" * row["clear"],
            row=_create_row_labeller(cells),
            column=lambda row: format_language(row["column"]),
        )
        for model in models:
            yield Chart(
                f"The language effect of {reader.get_label(model)} in every pair of languages",
                cells,
                build_difference_matrix(
                    "Language of the other raters", "Language of the words", "Own raters minus the others"
                ),
                by={"model": "model"},
                when={"model": model},
                caption="Blue is closer to the raters of the words that the model "
                f"reads, and orange is closer to the others. A star marks a clear difference. {CLEAR_NOTE}",
            )
