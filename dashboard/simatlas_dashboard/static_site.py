"""The static site: one HTML file a page, and a script of data for each view. It needs no server."""

import base64
import bisect
import hashlib
import shutil
import zlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from simatlas_dashboard.blocks import Text
from simatlas_dashboard.notices import write_notices
from simatlas_dashboard.output_directory import get_directory_size, replace_output_directory
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import MAX_PLOTTED_ITEMS, ResultsReader
from simatlas_dashboard.view import (
    ASSETS,
    Page,
    build_renderer_script,
    build_vega_script,
    encode_view,
    group_pages,
    to_json,
)
from simatlas_db.public import materialize_views, open_public_view

MAX_ITEM_SCORES = 1_200_000
"""The most item scores in a site. Above it, the largest datasets are sampled."""
MAX_BYTES = 30_000_000
"""A larger site is built again with half the sample, down to `MIN_SAMPLE_SIZE` a dataset."""
MIN_SAMPLE_SIZE = 100
_THREAD_COUNT = 3
_MAX_INLINE_COLUMN_LENGTH = 3_000  # a longer column is a separate shard, which views can share


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _compute_item_limit(reader: ResultsReader) -> int:
    def count_scores(item_limit: int) -> int:
        return sum(min(item_limit, dataset["n_listed"]) * dataset["n_series"] for dataset in reader.datasets.values())

    max_limit = min(MAX_PLOTTED_ITEMS, max((dataset["n_listed"] for dataset in reader.datasets.values()), default=0))
    return max(1, bisect.bisect_right(range(1, max_limit + 1), MAX_ITEM_SCORES, key=count_scores))


class _ContentAddressedFiles:
    """Names files by their hash, which deduplicates them and invalidates browser caches."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory / "data"
        self.directory.mkdir()

    def write_asset(self, text: str, suffix: str) -> str:
        name = _compute_digest(text) + suffix
        (self.directory / name).write_text(text, "utf-8")
        return f"data/{name}"

    def write_shard(self, text: str) -> str:
        """Write the JSON `text`, compressed, as a script for assets/site.js, and return its stem."""
        path = self.directory / f"{_compute_digest(text)}.js"
        if not path.exists():
            payload = base64.b64encode(zlib.compress(text.encode())).decode()
            path.write_text(f'simatlasShard("{path.stem}","{payload}");\n', "utf-8")
        return path.stem


class _ColumnStore:
    """Moves the long columns of one page's views to shards."""

    def __init__(self, files: _ContentAddressedFiles) -> None:
        self._files = files
        self._last_list_column: tuple[Any, Any] = (None, None)

    def store_column(self, column: Any) -> Any:
        """Return `column`, or the reference to its shard. A column of lists is not encoded twice in succession."""
        if column == self._last_list_column[0]:
            return self._last_list_column[1]
        text = to_json(column)
        stored = {"shard": self._files.write_shard(text)} if len(text) > _MAX_INLINE_COLUMN_LENGTH else column
        if text.startswith("[["):
            self._last_list_column = column, stored
        return stored


def _write_views(files: _ContentAddressedFiles, reader: ResultsReader, page: Page) -> dict[str, Any]:
    """Write each view of `page`. Return the template variables `views` (their shards), `finding` and `is_empty`."""
    views, finding, is_empty = list[dict[str, Any]](), "", True
    columns = _ColumnStore(files)
    for view in page.iterate_views(reader.copy_with_new_cursor()):
        is_empty &= view.is_empty
        if not views:
            texts = (block for block in view.get_default_blocks() if isinstance(block, Text))
            finding = next((block.text for block in texts if block.role == "finding"), "")
        values = [(control.key, control.value) for control in view.controls if control.coarse]
        content = to_json(encode_view(view, include_sql=False, store_column=columns.store_column))
        views.append({"values": values, "shard": files.write_shard(content)})
    return {"views": views, "finding": finding, "is_empty": is_empty}


def _write_site(directory: Path, reader: ResultsReader) -> int:
    """Write the pages and their data, and return the size of `directory` in bytes."""
    files = _ContentAddressedFiles(directory)
    pages = {f"{page.slug if index else 'index'}.html": page for index, page in enumerate(PAGES)}
    # DuckDB releases the GIL during a query, so the pages are built concurrently, each with its own cursor.
    pool = ThreadPoolExecutor(_THREAD_COUNT)
    try:
        page_variables = dict(zip(pages, pool.map(partial(_write_views, files, reader), PAGES), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    scripts = [build_vega_script(), f"(() => {{\n{build_renderer_script('site')}}})();\n"]
    site_variables = {
        "title": reader.title,
        "abstract": reader.meta.get("abstract"),
        "default_slug": PAGES[0].slug,
        "stylesheet": files.write_asset(
            "".join((ASSETS / css).read_text("utf-8") for css in ("site.css", "view.css")), ".css"
        ),
        "scripts": [files.write_asset(code, ".js") for code in scripts],
    }
    template = jinja2.Template((ASSETS / "page.html").read_text("utf-8"), autoescape=True)
    file_names = {page: name for name, page in pages.items()}
    for name, page in pages.items():
        listed_pages = (other for other in PAGES if other is page or not page_variables[file_names[other]]["is_empty"])
        menu = {
            group: {file_names[member]: member for member in members}
            for group, members in group_pages(listed_pages).items()
        }
        html = template.render(site_variables | page_variables[name], page=page, menu=menu)
        (directory / name).write_text(html, "utf-8")
    (directory / ".nojekyll").touch()  # GitHub Pages then serves the files as they are
    return get_directory_size(directory)


def build_site(database: Path, output_directory: Path, aggregates_only: Collection[str] = ()) -> ResultsReader:
    """Write the static site.

    Args:
        database: The results file.
        output_directory: A new or empty directory, or that of an earlier site.
        aggregates_only: Further datasets whose items are withheld.

    Returns:
        A reader of the public results that the site shows.

    Raises:
        DatabaseError: `database` cannot be read, or lacks a dataset in `aggregates_only`.
        OutputDirectoryError: A file that simatlas did not write would be overwritten.
    """
    connection = open_public_view(database, aggregates_only)
    materialize_views(connection)
    reader = ResultsReader(connection)
    reader.site_item_limit = _compute_item_limit(reader)
    with replace_output_directory(output_directory, "site") as directory:
        write_notices(directory, reader, includes_scripts=True)
        while _write_site(directory, reader) > MAX_BYTES and reader.site_item_limit > MIN_SAMPLE_SIZE:
            shutil.rmtree(directory / "data")
            reader.site_item_limit = max(MIN_SAMPLE_SIZE, reader.site_item_limit // 2)
    return reader
