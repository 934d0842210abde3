"""Files for a paper: the pages' figures and tables, the views as Parquet, and the public database."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import vl_convert

from simatlas_dashboard.blocks import Chart, Figure, Table, Text
from simatlas_dashboard.methods_document import write_methods
from simatlas_dashboard.methods_section import build_methods
from simatlas_dashboard.notices import write_notices
from simatlas_dashboard.output_directory import replace_output_directory
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.pages.headline import build_exclusion_warnings
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_dashboard.standalone_charts import build_standalone_spec, iterate_default_figures
from simatlas_dashboard.tables import ISOLATED_GREEK_LETTER, format_latex_table, write_csv
from simatlas_dashboard.view import View
from simatlas_db.public import AGGREGATE_TABLES, open_public_view, write_public_copy
from simatlas_db.queries.catalog import build_parquet_export, get_view_names

_MAX_STEM_BYTES = 120
_EXPORTED_PAGE_SLUGS = {
    "overview",
    "analyses",
    "layers",
    "language-models",
    "series",
    "words-in-context",
    "matrices",
    "parts",
    "languages",
    "analogies",
    "triplets",
    "contexts",
    "replication",
}


def _iterate_exported_figures(reader: ResultsReader) -> Iterator[Figure]:
    """Yield the figures of each dataset and paper, with every other control at its default."""
    for page in PAGES:
        for view in page.iterate_views(reader, depth=1) if page.slug in _EXPORTED_PAGE_SLUGS else ():
            exclusion_notes = _get_exclusion_notes(reader, view)
            for figure in iterate_default_figures(view):
                yield replace(figure, caption="\n".join(filter(None, [figure.caption, *exclusion_notes])))


def _get_exclusion_notes(reader: ResultsReader, view: View) -> list[str]:
    """Return the exclusions of the view's dataset. A page states them once, but each exported figure stands alone."""
    names = view.get_default_values().get("dataset", [])
    warnings = (block for name in names for block in build_exclusion_warnings(reader, reader.datasets[name]))
    return [block.text for block in warnings if isinstance(block, Text)]


def _allocate_file_stem(title: str, used_stems: set[str]) -> str:
    """Return a stem that is not in `used_stems`, and add it to them.

    It has hyphens, digits and letters of any script, without diacritics and without symbols such as ρ.
    """
    characters = unicodedata.normalize("NFKD", ISOLATED_GREEK_LETTER.sub("", title).lower())
    text = unicodedata.normalize("NFC", "".join(char for char in characters if char.isascii() or char.isalnum()))
    stem = "-".join(re.findall(r"[^\W_]+", text)).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    name = next(name for n in range(1, len(used_stems) + 2) if (name := stem + f"-{n}" * (n > 1)) not in used_stems)
    used_stems.add(name)
    return name


def _write_figure(figure: Figure, directory: Path, stem: str) -> None:
    path = directory / ("tables" if isinstance(figure, Table) else "figures") / stem
    write_csv(figure.rows, path.with_suffix(".csv"))
    if isinstance(figure, Table):
        path.with_suffix(".tex").write_text(format_latex_table(figure, f"tab:{stem}"), "utf-8")
    elif isinstance(figure, Chart):
        svg = vl_convert.vegalite_to_svg(build_standalone_spec(figure), allowed_base_urls=[])
        path.with_suffix(".txt").write_text(f"{figure.title}. {figure.caption}".strip() + "\n", "utf-8")
        path.with_suffix(".svg").write_text(svg, "utf-8")
        path.with_suffix(".pdf").write_bytes(vl_convert.svg_to_pdf(svg))


def export_results(database: Path, output_directory: Path, aggregates_only: Collection[str] = ()) -> ResultsReader:
    """Write the figures, tables, methods section, Parquet files, public database and notices.

    Args:
        database: The results file.
        output_directory: A new or empty directory, or that of an earlier export.
        aggregates_only: Further datasets whose items are withheld.

    Returns:
        A reader of the public results that were exported.

    Raises:
        DatabaseError: `database` cannot be read, or lacks a dataset in `aggregates_only`.
        OutputDirectoryError: A file that simatlas did not write would be overwritten.
    """
    connection = open_public_view(database, aggregates_only)
    reader = ResultsReader(connection)
    with replace_output_directory(output_directory, "export") as directory:
        for name in ("figures", "tables", "parquet"):
            (directory / name).mkdir()
        used_stems: dict[type, set[str]] = {Chart: set(), Table: set()}
        figures = {
            (type(figure), figure.title, figure.rows.sql): figure
            for figure in _iterate_exported_figures(reader)
            if figure.rows
        }
        for figure in figures.values():
            _write_figure(figure, directory, _allocate_file_stem(figure.title, used_stems[type(figure)]))
        for name in (*reader.fetch_rows(get_view_names()).get_column("view_name"), *AGGREGATE_TABLES):
            connection.execute(build_parquet_export(name, directory / "parquet" / f"{name}.parquet").sql)
        write_public_copy(database, directory / "public.duckdb", aggregates_only)
        write_methods(build_methods(reader), directory / "methods")
        write_notices(directory, reader, includes_scripts=False)
    return reader
