"""Each published number beside the recomputed one."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from simatlas_dashboard.blocks import Block, Column, NothingToShowError, Table, Text
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import build_footnotes, format_count, format_language, format_number, format_subset
from simatlas_dashboard.marks import get_model_title
from simatlas_dashboard.pages.bart_specifications import build_specification_blocks
from simatlas_dashboard.results_reader import ResultsReader, Row, Rows
from simatlas_db.queries.replication import find_replicated_papers, get_replication
from simatlas_db.replication import IMPORTED_BASIS, VERDICTS, format_paper_summary

_MATCHING_RULE = (
    "A number matches if ours is within the tolerance given under its table, which allows for the paper’s rounding, "
    "and rests on the same number of items where the paper states one. Otherwise it is “explained” if the cause of the "
    "difference is known, “not replicated” if a search for the cause failed, and “differs” if nothing is recorded."
)
_VALUE_COLUMNS = ("published", "ours", "difference")
_SCOPE_FORMATTERS: dict[str, Callable[[str], str]] = {
    "dataset": str,
    "raters": lambda raters: f"{format_language(raters)} raters" if raters != "key" else "answer key",
    "subset": partial(format_subset, "pos"),
    "item_set": "{} set".format,
}


def build_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
    """Add the page's controls, and yield its blocks."""
    papers = reader.fetch_column(find_replicated_papers(), "paper")
    if not papers:
        raise NothingToShowError("None of these results has a published counterpart. `simatlas compute` adds them.")
    paper = controls.add_select("paper", "Paper", {paper: paper for paper in papers})
    rows = reader.fetch_display_rows(get_replication(paper))
    yield Text(describe_paper(reader, paper, rows.records), "finding")
    if {IMPORTED_BASIS, "model"} <= set(rows.get_column("basis")):
        yield Text(
            "A number that was both checked against the authors’ scores and recomputed from a model has two rows "
            "below. It counts once, with the worse verdict."
        )

    yield Text(_MATCHING_RULE, "note")
    rows = rows.assign_columns(reason=partial(_get_reason, reader))
    verdict_counts = Counter(rows.get_column("verdict"))
    options = {
        name: f"{name} ({format_count(verdict_counts[name], 'row')})" for name in VERDICTS if verdict_counts[name]
    }
    controls.add_filter("verdict", "Verdicts", options, list(options), kind="many")
    yield from (_build_part_table(paper, part, rows) for part in dict.fromkeys(rows.get_column("part")))
    yield from build_specification_blocks(rows)


def describe_paper(reader: ResultsReader, paper: str, rows: list[Row]) -> str:
    """Return the summary of `rows`, with the titles of the models and datasets that it names."""

    def replace_names(row: Row) -> Row:
        if row["verdict"] != "not replicated" or row["model"] not in reader.models:
            return row
        model_title = get_model_title(reader.models[row["model"]])
        return row | {"model": model_title, "dataset": reader.datasets[row["dataset"]]["title"]}

    return format_paper_summary(paper, list(map(replace_names, rows)))


def _get_reason(reader: ResultsReader, row: Row) -> str | None:
    """Return the recorded reason for a difference, or what these results lack for a number that was not run."""
    if row["verdict"] != "not run":
        return row["reason"]
    if row["dataset"] not in reader.datasets:
        return f"The dataset {row['dataset']} is not in these results."
    if row["model"] and row["dataset"] not in reader.models.get(row["model"], {}).get("datasets", ()):
        return f"{row['model']} was not run on {row['dataset']}."
    return "These results lack the raters, items or statistic that this number needs."


def _build_part_table(paper: str, part: str, rows: Rows) -> Table:
    part_rows = rows.filter_rows(lambda row: row["part"] == part)
    markers, footnotes = build_footnotes(part_rows.get_column("reason"))
    tolerances = [f"{tolerance:g}" for tolerance in sorted(set(part_rows.get_column("tolerance")))]
    varying_columns = [name for name in _SCOPE_FORMATTERS if len(set(part_rows.get_column(name)) - {None}) > 1]
    return Table(
        f"{paper}, {part}",
        part_rows.assign_columns(
            _verdict=lambda row: f"{row['verdict']} {markers.get(row['reason'], '')}".strip(),
            _scope=lambda row: ", ".join(_SCOPE_FORMATTERS[name](row[name]) for name in varying_columns if row[name]),
            **{f"_{name}": partial(_format_value, name) for name in _VALUE_COLUMNS},
        ),
        [
            Column("quantity", "Quantity"),
            *[Column("label", "Model")] * any(part_rows.get_column("model")),
            *[Column("_scope", "On")] * bool(varying_columns),
            *(Column(f"_{name}", name.capitalize(), 3) for name in _VALUE_COLUMNS),
            Column("_verdict", "Verdict"),
            *[Column("published_n", "Published n", 0), Column("n", "Our n", 0)]
            * any(part_rows.get_column("published_n")),
            Column("basis", "Ours is from"),
        ],
        by={"verdict": "verdict"},
        when={"verdict": list(dict.fromkeys(part_rows.get_column("verdict")))},
        page_size=24,
        caption=f"Tolerance: {' or '.join(tolerances)}.\n{footnotes}".strip(),
    )


def _format_value(name: str, row: Row) -> str:
    """Format `row[name]`. Integers (counts, layers) get no decimals, and a published value keeps its two."""
    is_integer = all(float(row[column] or 0).is_integer() for column in _VALUE_COLUMNS)
    has_two_decimals = name == "published" and round(row[name], 2) == row[name]
    return format_number(row[name], 0 if is_integer else 2 if has_two_decimals else 3)
