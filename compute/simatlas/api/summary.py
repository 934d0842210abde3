"""The summary of results that the terminal prints and that a notebook displays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from simatlas.api.direction_hints import format_direction_hints
from simatlas.api.rater_summary import describe_raters
from simatlas.datasets.analysis import MAXIMAL_ITEM_SET
from simatlas_dashboard.formatting import format_p_value
from simatlas_db.queries import analyses, summaries
from simatlas_db.queries.choices import get_margin_correlations
from simatlas_db.queries.datasets import get_problems
from simatlas_db.queries.leaderboards import CHANCE_METHOD, find_low_coverage_excerpts, get_ceilings
from simatlas_db.queries.results import get_comparisons, get_leaderboard

_MAX_MODEL_COUNT = 6
_MAX_WORD_COUNT = 8
_METRIC_LABELS = {"spearman": "Spearman ρ", "pearson": "Pearson r", "accuracy": "accuracy"}


@dataclass(frozen=True)
class DatasetSummary:
    """The top of one dataset's leaderboard. Every string is plain text."""

    title: str
    table: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class Summary:
    datasets: list[DatasetSummary]
    warnings: list[str]

    def format_text(self) -> str:
        """Return the summary as plain text."""
        sections = ["\n".join([one.title, one.table.to_string(index=False), *one.notes]) for one in self.datasets]
        return "\n\n".join(sections + self.warnings) or "No results."

    def format_html(self) -> str:
        """Return the summary as HTML, with every name and word escaped."""
        parts = []
        for dataset in self.datasets:
            parts += [f"<h4>{escape(dataset.title)}</h4>", dataset.table.to_html(index=False, border=0)]
            parts += [f"<p>{escape(note)}</p>" for note in dataset.notes]
        parts += [f"<p><strong>{escape(warning)}</strong></p>" for warning in self.warnings]
        # These classes stop Jupyter from typesetting text between dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts) or "No results."}</div>'


def summarize_results(connection: Connection, units: Collection[tuple[str, str]] | None = None) -> Summary:
    """Summarize the (dataset, model) pairs in `units`. With None, summarize every result and every stored problem."""
    leaderboard, unrated = (
        rows if units is None else rows[pd.MultiIndex.from_frame(rows[["dataset", "model"]]).isin(list(units))]
        for rows in (get_leaderboard().fetch_frame(connection), summaries.find_unrated_units().fetch_frame(connection))
    )
    warnings = [
        f"{dataset} has been edited since it was scored by {', '.join(models)}. Run them for any new items."
        for dataset, models in summaries.find_models_with_remapped_scores().fetch_frame(connection).to_numpy()
    ]
    if units is None:
        warnings += format_problems(get_problems().fetch_frame(connection)[["subject", "name", "message"]].to_numpy())
    datasets = [_summarize_dataset(connection, str(name), rows) for name, rows in leaderboard.groupby("dataset")]
    datasets += [_summarize_unrated_dataset(connection, str(name), rows) for name, rows in unrated.groupby("dataset")]
    return Summary(datasets, warnings)


def format_problems(problems: Iterable[tuple[str, str, str]]) -> list[str]:
    """Return a line for each distinct message among the (subject, name, message) triples, with the affected names."""
    names_by_message = defaultdict(list)
    for _, name, message in problems:
        names_by_message[message].append(name)
    return [f"Not in full: {', '.join(names)}. {message}" for message, names in names_by_message.items()]


def _summarize_dataset(connection: Connection, dataset: str, leaderboard: pd.DataFrame) -> DatasetSummary:
    top_rows, first_row = leaderboard.head(_MAX_MODEL_COUNT), leaderboard.iloc[0]
    is_truncated = len(leaderboard) > len(top_rows)
    title = dataset + (f": the first {len(top_rows)} of {len(leaderboard)} models" if is_truncated else "")
    if first_row["item_set"] != MAXIMAL_ITEM_SET:
        title += f" (item set {first_row['item_set']})"
    columns = ["model", f"{_METRIC_LABELS[first_row['metric']]} [95% interval]", "items", "possible ranks", ""]
    table = pd.DataFrame([_format_model_row(row) for row in top_rows.itertuples()], columns=columns).fillna("")

    notes = [
        f"Each value is the mean of the correlations within each {row['within_grouping']}."
        for row in summaries.find_within_grouping(dataset).fetch_records(connection)
    ]
    if first_row["metric"] == "accuracy":
        notes += _describe_choice_statistics(connection, dataset, first_row["raters"], top_rows["model"].tolist())
    elif pd.notna(ceiling := first_row["noise_ceiling"]):
        notes.append(f"Noise ceiling: {ceiling:.3f} (a perfect model's correlation with these mean ratings).")
    if pd.notna(share := first_row["explained_share"]):
        notes.append(f"{first_row['model']} accounts for {share:.0%} of the explainable variance.")
    if coverage := leaderboard["interval_covers"].dropna().unique().tolist():
        notes.append(f"Intervals cover the sampling of {'; of '.join(coverage)}.")
    notes += _describe_language_effects(connection, dataset, first_row["model"])
    notes += format_direction_hints(connection, dataset, leaderboard)
    if planned := analyses.get_planned_comparisons(dataset).fetch_records(connection):
        notes += map(_describe_planned_comparison, planned)
    elif len(leaderboard) > 1:
        notes += _describe_comparison(connection, dataset, *leaderboard["model"].head(2))
    if not is_truncated:
        for model in leaderboard.loc[leaderboard["n"] < leaderboard["n_items"], "model"]:
            notes += _describe_missing_scores(connection, dataset, model)
    notes += find_low_coverage_excerpts(dataset).fetch_frame(connection)["message"].tolist()
    return DatasetSummary(title, table, [*notes, *describe_raters(connection, dataset)])


def _summarize_unrated_dataset(connection: Connection, dataset: str, units: pd.DataFrame) -> DatasetSummary:
    scores = units[["lowest", "median", "highest"]].map("{:.3f}".format, na_action="ignore").add_suffix(" score")
    counts = [f"{row.n} of {row.n_items}" for row in units.itertuples()]
    table = units[["model"]].assign(items=counts).join(scores).fillna("")
    notes = ["The view item_scores has each item's score. `simatlas select` finds those on which two models disagree."]
    for model in units.loc[units["n"] < units["n_items"], "model"]:
        notes += _describe_missing_scores(connection, dataset, model)
    return DatasetSummary(f"{dataset} has no ratings, so no model is ranked", table, notes)


def _describe_choice_statistics(connection: Connection, dataset: str, raters: str, models: list[str]) -> Iterator[str]:
    for row in get_ceilings(dataset, raters).fetch_records(connection):
        if row["method"] == CHANCE_METHOD:
            yield f"Chance: {row['value']:.3f}."
        else:
            yield f"Noise ceiling: {row['value']:.3f} (each choice predicted from the others on its triplet)."
    for row in get_margin_correlations(dataset).fetch_records(connection):
        if row["model"] in models:
            estimate = _format_estimate(row["value"], row["ci_low"], row["ci_high"])
            yield f"{row['model']}: margin against people's accuracy by item, Spearman ρ {estimate}."


def _format_model_row(row: Any) -> list[str]:
    labels = {
        f"held-out layer {row.layer}": pd.notna(row.layer),
        f"last of the series {row.series}": pd.notna(row.series),
        "published scores": row.published,
        "trained": pd.notna(row.trained_on) and pd.isna(row.caveat),
        row.caveat: pd.notna(row.caveat),
    }
    return [
        row.model,
        row.missing if pd.isna(row.value) else _format_estimate(row.value, row.ci_low, row.ci_high),
        f"{row.n} of {row.n_items}",
        _format_rank_interval(row.rank_low, row.rank_high),
        "; ".join(label for label, applies in labels.items() if applies),
    ]


def _format_estimate(value: float, ci_low: float, ci_high: float) -> str:
    return f"{value:.3f}" + ("" if pd.isna(ci_low) else f" [{ci_low:.3f}, {ci_high:.3f}]")


def _format_rank_interval(rank_low: float, rank_high: float) -> str:
    if pd.isna(rank_low):
        return ""
    return f"{rank_low:.0f}" if rank_low == rank_high else f"{rank_low:.0f} to {rank_high:.0f}"


def _describe_comparison(connection: Connection, dataset: str, model_a: str, model_b: str) -> Iterator[str]:
    for row in get_comparisons(dataset, model_a, model_b).fetch_records(connection):
        if row["difference"] is None:
            continue
        if pd.isna(row["p"]):
            verdict = "too few to test"
        else:
            verdict = _format_p_value(row["p"])
            verdict += ": a clear difference" if row["is_clear"] else ": no clear difference"
        estimate = _format_estimate(row["difference"], row["ci_low"], row["ci_high"])
        yield f"{model_a} − {model_b} = {estimate} on {row['n']} shared items, {verdict}."


def _format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {format_p_value(p_value)}"


def _describe_planned_comparison(row: dict[str, Any]) -> str:
    subject = f"Planned: {row['model_a']} − {row['model_b']}"
    if row["missing"]:
        return f"{subject} was not tested: {row['missing']}."
    estimate = _format_estimate(row["difference"], row["ci_low"], row["ci_high"])
    verdict = "they differ" if row["is_significant"] else "no difference shown"
    text = (
        f"{subject} = {estimate} on {row['n']} shared items, corrected {_format_p_value(row['p_adjusted'])}: {verdict}."
    )
    if row["margin"] is not None:
        verdict = "Equivalent" if row["is_equivalent"] else "Not shown to be equivalent"
        text += f" {verdict} within ±{row['margin']:g}, corrected {_format_p_value(row['p_equivalence_adjusted'])}."
    return text


def _describe_language_effects(connection: Connection, dataset: str, model: str) -> Iterator[str]:
    for row in analyses.get_overall_language_effects(dataset, model).fetch_records(connection):
        text = _format_estimate(row["difference"], row["ci_low"], row["ci_high"])
        if row["corrected"] is not None:
            corrected = _format_estimate(row["corrected"], row["corrected_low"], row["corrected_high"])
            text += f"; corrected for attenuation, {corrected}"
        yield f"Language effect of {model} ({row['raters']} − {row['other_raters']} raters): {text}."


def _describe_missing_scores(connection: Connection, dataset: str, model: str) -> Iterator[str]:
    if reasons := summaries.get_missing_reasons(dataset, model, MAXIMAL_ITEM_SET).fetch_records(connection):
        yield f"{model} leaves items unscored: " + "; ".join(
            f"{row['missing']} ({row['item_count']})" for row in reasons
        )
    if words := list(summaries.find_missing_words(dataset, model).fetch_frame(connection)["word"]):
        omitted_count = len(words) - _MAX_WORD_COUNT
        suffix = f" and {omitted_count} more (see the view missing_words)" if omitted_count > 0 else ""
        yield f"{model} lacks: {', '.join(words[:_MAX_WORD_COUNT])}{suffix}"
