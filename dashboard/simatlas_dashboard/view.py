"""A view is a page with one selection. This module builds views and encodes them for assets/rows.js."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import vl_convert

from simatlas_dashboard.blocks import Block, Link, NothingToShowError, Text
from simatlas_dashboard.charts.theme import THEMES
from simatlas_dashboard.controls import Control, Controls
from simatlas_dashboard.results_reader import ResultsReader, Rows

ASSETS = Path(__file__).parent / "assets"
_RENDERER_SCRIPTS = ("rows", "table", "chart", "controls", "view", "navigation")
_VEGA_EXPORT_STATEMENT = "window.vegaEmbed = vegaEmbed;"
BlockBuilder = Callable[[ResultsReader, Controls], Iterator[Block]]
MenuGroup = Literal["Results", "Items", "Analyses", "Tasks", "Reference"]
"""The headings of the menu, in order. `Tasks` holds the pages that apply to one task only."""


@dataclass(frozen=True)
class View:
    title: str
    controls: list[Control]
    blocks: list[Block]
    is_empty: bool = False
    """True if the database has no results for the page."""
    redirects: Mapping[str, str] = field(default_factory=dict)
    """See `Page.redirects`."""

    def get_default_values(self) -> dict[str, list[str]]:
        """Return each control's value as a list, by key. A filter control has its default."""
        return {control.key: _to_list(control.value) for control in self.controls}

    def get_default_blocks(self) -> list[Block]:
        """Return the blocks that are visible while the filter controls have their defaults."""
        values = self.get_default_values()
        blocks = [
            block
            for block in self.blocks
            if all(set(_to_list(allowed)) & set(values[key]) for key, allowed in block.when.items())
        ]
        first_alternative = next((block for block in blocks if block.is_alternative), None)
        return [block for block in blocks if not block.is_alternative or block is first_alternative]


def _to_list(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Page:
    slug: str
    title: str
    build_blocks: BlockBuilder
    group: MenuGroup = "Analyses"
    redirects: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Maps a query key to the slug of the page that takes over a URL with that key."""

    def build_view(self, reader: ResultsReader, selection: Mapping[str, str]) -> View:
        """Return the view for `selection`, which maps control keys to values. Other controls have their defaults."""
        controls, blocks = Controls(selection), list[Block](_build_legacy_warnings(reader))
        try:
            blocks.extend(self.build_blocks(reader, controls))
        except NothingToShowError as error:
            return View(self.title, controls.declared, [*blocks, Text(str(error), "finding")], is_empty=True)
        return View(self.title, controls.declared, blocks, redirects=self.redirects)

    def iterate_views(
        self, reader: ResultsReader, depth: int | None = None, fixed_values: Mapping[str, str] = {}
    ) -> Iterator[View]:
        """Yield a view for each combination of the first `depth` coarse controls (None: all), the default first.

        `fixed_values` holds the values of the leading coarse controls, which are not varied.
        """
        view = self.build_view(reader, fixed_values)
        yield view
        selection = dict(fixed_values)
        for control in [control for control in view.controls if control.coarse][len(fixed_values) : depth]:
            for value, _ in control.options:
                if value != control.value:
                    yield from self.iterate_views(reader, depth, selection | {control.key: value})
            selection[control.key] = str(control.value)


def group_pages(pages: Iterable[Page]) -> dict[str, list[Page]]:
    """Return `pages` by menu group, in the menu's order. An empty group is omitted."""
    groups: dict[str, list[Page]] = {group: [] for group in get_args(MenuGroup)}
    for page in pages:
        groups[page.group].append(page)
    return {group: members for group, members in groups.items() if members}


def _build_legacy_warnings(reader: ResultsReader) -> Iterator[Text]:
    for scope, subject in {"all": "The statistics", "raters": "The statistics of single raters"}.items():
        if names := [name for name, dataset in reader.datasets.items() if dataset["legacy_statistics"] == scope]:
            yield Text(
                f"{subject} of {', '.join(names)} were computed by the earlier method of simatlas 0.1, whose "
                "intervals can be too narrow. This public copy lacks the data to recompute them.",
                "warning",
            )


def to_json(value: Any) -> str:
    """Serialize `value` as compact JSON."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _encode_column(values: list[Any]) -> Any:
    """Dictionary-encode a text column of over 20 `values` if under half are distinct."""
    if len(values) > 20 and isinstance(next(filter(None, values), None), str):
        levels = {value: code for code, value in enumerate(dict.fromkeys(values))}
        if len(levels) < len(values) / 2:
            return {"levels": list(levels), "codes": [levels[value] for value in values]}
    return values


def encode_view(
    view: View, *, include_sql: bool, store_column: Callable[[Any], Any] = lambda column: column
) -> dict[str, Any]:
    """Return `view` as JSON-compatible data. Blocks refer to their rows by an index into `data`.

    Args:
        view: The view to encode.
        include_sql: Whether to include the SQL that produced each set of rows.
        store_column: Receives each encoded column, and returns it or a reference to where it was stored.
    """
    index_by_rows_id: dict[int, int] = {}
    data: list[dict[str, Any]] = []

    def encode_field(value: Any) -> Any:
        if isinstance(value, Link):
            return vars(value)
        if not isinstance(value, Rows):
            return value
        if id(value) not in index_by_rows_id:
            index_by_rows_id[id(value)] = len(data)
            column_names = value[0] if value else ()
            columns = [[name, store_column(_encode_column(value.get_column(name)))] for name in column_names]
            data.append({"length": len(value), "columns": columns, "sql": value.sql if include_sql else ""})
        return index_by_rows_id[id(value)]

    blocks = [
        {"type": type(block).__name__} | {name: encode_field(value) for name, value in vars(block).items()}
        for block in view.blocks
    ]
    controls = list(map(vars, view.controls))
    return {"title": view.title, "controls": controls, "blocks": blocks, "data": data, "redirects": view.redirects}


def build_renderer_script(host: str) -> str:
    """Return the JavaScript that renders a view, followed by that of its `host`: `site` or `live`."""
    sources = [(ASSETS / f"{name}.js").read_text("utf-8") for name in (*_RENDERER_SCRIPTS, host)]
    return "\n".join([f"const THEMES = {to_json(THEMES)};", *sources])


@cache
def build_vega_script() -> str:
    """Return Vega, Vega-Lite and Vega-Embed, wrapped in a function so that only `vegaEmbed` is global."""
    return f"(() => {{\n{vl_convert.javascript_bundle(_VEGA_EXPORT_STATEMENT)}\n}})();\n"
