"""The qualifiers of a dataset's headline results: exclusions, ceilings, and the tests of the first rank."""

from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlencode

from simatlas_dashboard import formatting
from simatlas_dashboard.blocks import Anchor, Block, Text
from simatlas_dashboard.pages.shared_controls import get_rater_labels
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.comparisons import get_model_comparisons
from simatlas_db.queries.datasets import get_exclusions, get_problems
from simatlas_db.queries.leaderboards import CHANCE_METHOD, NOISE_CEILING_METHOD, get_ceilings

_AGREEMENT_METHOD_LABELS = {
    "pairwise": "rater with rater",
    "one-vs-rest": "one rater with the rest",
    "split-half": "split-half",
}


def build_exclusion_warnings(reader: ResultsReader, dataset: Row) -> Iterator[Text]:
    """Yield a warning for each exclusion that the study declares on `dataset`, after any note on its categories."""
    if dataset["within_grouping"]:
        yield Text(
            "These ratings compare only within a category, so a result over several categories is the mean of their "
            "correlations, and percentiles are within a category.",
            "note",
        )
    for row in reader.fetch_rows(get_exclusions(dataset["dataset"])):
        counts = [formatting.format_count(row[f"n_{noun}s"], noun) for noun in ("item", "rater") if row[f"n_{noun}s"]]
        yield Text(
            f"The study leaves {formatting.format_list(counts) or 'nothing'} out of the headline: {row['reason']}",
            "warning",
        )


def fetch_ceiling_lines(reader: ResultsReader, dataset: Row, raters: str) -> Rows:
    """Return the rows of `get_ceilings`, each with the `name` of its reference line."""
    return reader.fetch_display_rows(get_ceilings(dataset["dataset"], raters)).assign_columns(name=_format_line_name)


def _format_line_name(row: Row) -> str:
    value = formatting.format_number(row["value"])
    if row["method"] == NOISE_CEILING_METHOD:
        return f"Noise ceiling {value}" + " (published)" * bool(row["source"])
    if row["method"] == CHANCE_METHOD:
        return f"Chance {value}"
    method = _AGREEMENT_METHOD_LABELS.get(row["method"], row["method"])
    return f"Raters’ agreement {value} ({method}{', published' * bool(row['source'])})"


def describe_lines(lines: Rows) -> str:
    """Return caption sentences for the reference `lines` that a chart draws."""
    methods = {row.get("method") for row in lines}
    sources = sorted({row["source"] for row in lines if row["source"]})
    has_agreement = bool(methods & set(_AGREEMENT_METHOD_LABELS))
    ceiling_text = " The noise ceiling is the correlation that a perfect model would have with these mean ratings."
    if any(row.get("metric") == "accuracy" for row in lines):
        ceiling_text = (
            " The noise ceiling is the share of choices that equal the most frequent of the other choices on their "
            "triplet. With few choices a triplet it is too low, and a model can exceed it."
        )
    return (
        ceiling_text * (NOISE_CEILING_METHOD in methods)
        + " Raters’ agreement is not an upper bound: a model can exceed it." * has_agreement
        + f" Published values: {'; '.join(sources)}." * bool(sources)
    )


def describe_ranking_basis(reader: ResultsReader, dataset: Row) -> str:
    """Return a phrase that names the raters and the items on which the models of `dataset` are ranked."""
    raters_label = get_rater_labels(reader, dataset).get(dataset["raters"])
    return f"{raters_label}, on {formatting.format_item_set(dataset['item_set'])}"


def format_result(dataset: Row, row: Row) -> str:
    """Return a model's estimate and interval, with its item count unless it scores every item."""
    coverage = f", on {row['n']:,} of {dataset['n_items']:,} items" * (row["n"] < dataset["n_items"])
    return formatting.format_estimate(row, dataset["metric"]) + coverage


def describe_first_rank(reader: ResultsReader, dataset: Row, model: str) -> str:
    """Return sentences on the paired comparisons of the first-ranked `model` with each other model."""
    comparisons = reader.fetch_display_rows(get_model_comparisons(dataset["dataset"], model))
    predicates: dict[str, Callable[[Row], bool]] = {
        "It does clearly worse than {}, on the items that both score.": (
            lambda row: row["clear"] and row["difference"] < 0
        ),
        "It shows no clear difference from {}.": lambda row: row["p_adjusted"] is not None and not row["clear"],
        "It shares too few scored items with {} for a test.": lambda row: row["p_adjusted"] is None,
    }
    sentences = [
        template.format(formatting.format_list(rows.get_column("label")))
        for template, predicate in predicates.items()
        if (rows := comparisons.filter_rows(predicate))
    ]
    if comparisons and not sentences:
        return "It is clearly ahead of each other model, on the items that both score."
    return " ".join(sentences)


def describe_ranking(reader: ResultsReader, dataset: Row, ranking: Rows) -> str:
    """Return sentences on the first row of `ranking`, the rows of `get_ranking`."""
    scored_rows = ranking.filter_rows(lambda row: row["value"] is not None)
    if not scored_rows:
        return f"No model has a result on {dataset['title']}. Its leaderboard says why."
    best, *others = scored_rows
    result = format_result(dataset, best)
    if not others:
        return f"On {dataset['title']}, {best['label']} reaches {result}."
    comparison_text = describe_first_rank(reader, dataset, best["model"])
    return f"On {dataset['title']}, {best['label']} ranks first of {len(scored_rows)} ({result}). {comparison_text}"


def build_series_notes(reader: ResultsReader, results: Rows) -> Iterator[Block]:
    """Yield a note for each model in the leaderboard rows `results` that stands for a series."""
    for name, dataset_name in {row["model"]: row["dataset"] for row in results}.items():
        if series := reader.models[name]["series"]:
            anchor = Anchor("Every member", f"series?{urlencode({'dataset': dataset_name, 'series': series})}")
            text = f"{reader.get_label(name)} is the last member of the series {series}, and the only one ranked."
            yield Text(text, "note", anchors=(anchor,))


def build_problem_warning(reader: ResultsReader) -> Iterator[Block]:
    """Yield a warning that names the datasets and models that were not computed in full, if any."""
    names_by_message: dict[str, list[str]] = {}
    for row in reader.fetch_rows(get_problems()):
        names_by_message.setdefault(row["message"], []).append(row["name"])
    if names_by_message:
        names = formatting.format_list(dict.fromkeys(name for names in names_by_message.values() for name in names))
        text = "\n\n".join(f"{', '.join(names)}: {message}" for message, names in names_by_message.items())
        yield Text(text, "warning", summary=f"⚠ Not computed in full: {names}" if len(names_by_message) > 2 else "")


def build_study_exclusion_warnings(reader: ResultsReader, dataset_names: Iterable[str]) -> Iterator[Block]:
    """Yield the blocks of `build_exclusion_warnings` for several datasets, each prefixed by its datasets' titles."""
    titles_by_block: dict[tuple[str, str], list[str]] = {}
    for dataset in (reader.datasets[name] for name in dataset_names):
        for block in build_exclusion_warnings(reader, dataset):
            titles_by_block.setdefault((block.text, block.role), []).append(dataset["title"])
    for (text, role), titles in titles_by_block.items():
        yield Text(f"{'; '.join(titles)}: {text}", "warning" if role == "warning" else "note")
