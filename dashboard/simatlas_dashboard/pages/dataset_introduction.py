"""What people were asked in a dataset, example items, and who answered."""

from collections.abc import Collection, Iterator

from simatlas_dashboard.blocks import Block, Text
from simatlas_dashboard.controls import Controls
from simatlas_dashboard.formatting import format_count, format_language, format_number, format_rater_group
from simatlas_dashboard.pages.item_listing import build_item_scope
from simatlas_dashboard.pages.option_text import get_option_text
from simatlas_dashboard.pages.shared_controls import get_selected_value
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_dashboard.view import BlockBuilder
from simatlas_db.queries.datasets import get_exclusions, get_rater_groups
from simatlas_db.queries.introductions import find_example_items

_CATALOGUE_ITEM_SETS = {
    "common": "the pairs that every model of Barbu & Barbu Mititelu (2022) scores",
    "translated": "the pairs that have a Romanian translation",
    "without-reversals": "all items but those that compare a pair with its own reverse",
}


def build_introduction(reader: ResultsReader, dataset: Row) -> Iterator[Block]:
    """Yield the introduction of `dataset`, expanded."""
    yield Text("\n".join(_describe_dataset(reader, dataset)), "introduction")


def add_introduction(build_blocks: BlockBuilder) -> BlockBuilder:
    """Return `build_blocks` preceded by its dataset's collapsed introduction, and by notes on the selected codes."""

    def build_introduced_blocks(reader: ResultsReader, controls: Controls) -> Iterator[Block]:
        blocks = list(build_blocks(reader, controls))
        if dataset := reader.datasets.get(get_selected_value(controls, "dataset")):
            text = "\n".join(_describe_dataset(reader, dataset))
            yield Text(text, "introduction", summary=f"About {dataset['title']}")
            if notes := list(_explain_selection(reader, controls, dataset)):
                yield Text(" ".join(notes), "note")
        yield from blocks

    return build_introduced_blocks


def _describe_dataset(reader: ResultsReader, dataset: Row) -> Iterator[str]:
    size = f"{format_count(dataset['n_items'], 'item')} in {format_language(dataset['language'])}."
    yield f"{dataset['title']}: {dataset['description'] or size}"
    if dataset["question"]:
        yield f"People were asked, in short: “{dataset['question']}”"
    if not dataset["n_listed"]:
        yield "Its items are not published here, only results over them."
    elif dataset["is_unrated"]:
        yield "Its items have not been rated."
    elif examples := _describe_examples(reader, dataset):
        yield examples
    groups = reader.fetch_rows(get_rater_groups(dataset["dataset"])).filter_rows(lambda row: row["description"])
    for group in sorted(groups, key=lambda row: row["raters"] != dataset["raters"]):
        name = f"Raters “{group['raters']}”" + ", used for the ranking" * (group["raters"] == dataset["raters"])
        yield f"{name if len(groups) > 1 else 'Judged by'}: {group['description'].rstrip('.')}."


def _describe_examples(reader: ResultsReader, dataset: Row) -> str | None:
    scope = build_item_scope(reader, dataset)
    rows = reader.fetch_rows(find_example_items(scope, dataset["item_set"]))
    if not rows:
        return None
    if scope.has_options:
        return f"For example: {' and '.join(f'“{words}”' for words in rows.get_column('words'))}" + (
            f"; {get_option_text(scope).order}."
        )
    return f"For example: {' and '.join(map(_format_rated_item, rows))}."


def _format_rated_item(row: Row) -> str:
    return f"“{row['words']}” (mean {format_number(row['rating'])})"


def _explain_selection(reader: ResultsReader, controls: Controls, dataset: Row) -> Iterator[str]:
    """Yield a sentence for a selected item set or rater group whose name is a code."""
    item_set = get_selected_value(controls, "item_set")
    exclusion_names = reader.fetch_column(get_exclusions(dataset["dataset"]), "name")
    if dataset["origin"] == "catalogue" and item_set in _CATALOGUE_ITEM_SETS and item_set not in exclusion_names:
        yield f"The item set “{item_set}” is {_CATALOGUE_ITEM_SETS[item_set]}."
    selected_groups = {get_selected_value(controls, key) for key in ("raters", "other")} - {dataset["raters"]}
    yield from describe_rater_groups(reader, dataset, selected_groups)


def describe_rater_groups(reader: ResultsReader, dataset: Row, group_names: Collection[str]) -> Iterator[str]:
    """Yield a sentence on who is in each group of `group_names` that has a description."""
    for group in reader.fetch_rows(get_rater_groups(dataset["dataset"])):
        if group["raters"] in group_names and group["description"]:
            yield f"{format_rater_group(group['raters'], group['language'])}: {group['description'].rstrip('.')}."
