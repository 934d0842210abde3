"""Writing of the static site and the export, with a description of what each one releases."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from simatlas.core.errors import InputError
from simatlas_dashboard.export import export_results
from simatlas_dashboard.notices import NOTICES_FILE, collect_resource_notices
from simatlas_dashboard.output_directory import OutputDirectoryError, get_directory_size
from simatlas_dashboard.pages.about import describe_included_items
from simatlas_dashboard.results_reader import ResultsReader
from simatlas_dashboard.static_site import build_site


@dataclass(frozen=True, repr=False)
class Publication:
    """A written site or export."""

    output_directory: Path
    description: str
    """The datasets and third-party works that `output_directory` contains, with their licences."""

    def __repr__(self) -> str:
        return self.description


def publish_site(database: Path, output_directory: Path, aggregates_only: Collection[str]) -> Publication:
    """Build the static site of `database`, a file of the current format."""
    return _write_publication(build_site, database, output_directory, aggregates_only, includes_scripts=True)


def publish_export(database: Path, output_directory: Path, aggregates_only: Collection[str]) -> Publication:
    """Write the export of `database`, a file of the current format."""
    return _write_publication(export_results, database, output_directory, aggregates_only, includes_scripts=False)


def _write_publication(
    write_directory: Callable[[Path, Path, list[str]], ResultsReader],
    database: Path,
    output_directory: Path,
    aggregates_only: Collection[str],
    *,
    includes_scripts: bool,
) -> Publication:
    withheld_datasets = [aggregates_only] if isinstance(aggregates_only, str) else list(aggregates_only)
    try:
        reader = write_directory(database, output_directory, withheld_datasets)
    except OutputDirectoryError as error:
        raise InputError(str(error)) from error
    except OSError as error:
        raise InputError(f"{output_directory} could not be written, and is unchanged: {error}.") from error
    lines = ["Publishing this directory releases:"]
    for name, dataset in reader.datasets.items():
        lines.append(f"  {name}: {describe_included_items(reader, dataset)}. Licence: {dataset['licence']}")
    if notices := collect_resource_notices(reader, includes_scripts=includes_scripts):
        lines.append("It also includes or derives from:")
        lines += [f"  {notice.title}. Licence: {notice.licence}" for notice in notices]
    lines += [
        f"Keep {NOTICES_FILE} and licences/ with any copy: they hold the notices and licence texts.",
        "To withhold a dataset's items, add --aggregates-only NAME (in Python, aggregates_only=[NAME]).",
        f"Wrote {output_directory} ({get_directory_size(output_directory) / 1e6:.1f} MB).",
    ]
    return Publication(output_directory, "\n".join(lines))
