"""The commands that display and publish results."""

from pathlib import Path
from typing import Annotated

import typer

from simatlas.cli.options import DEFAULT_DATABASE, DatabaseOption
from simatlas.core.errors import InputError

commands = typer.Typer()

OutputDirectoryOption = Annotated[
    Path,
    typer.Option("--out", metavar="DIR", help="The output directory. It is replaced only if simatlas created it."),
]
AggregatesOnlyOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Withhold this dataset's items. Repeatable.")
]


@commands.command("dashboard")
def serve_dashboard(
    database: DatabaseOption = DEFAULT_DATABASE,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free port from 8501.")
    ] = None,
    address: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 accepts connections from other machines.")
    ] = "localhost",
    aggregates_only: AggregatesOnlyOption = None,
    private: Annotated[bool, typer.Option("--private", help="Also show private data.")] = False,
) -> None:
    """Browse the results in a browser. The pages update as a run stores results."""
    from simatlas_dashboard.live.server import run_server
    from simatlas_db.reading import check_dataset_names

    if private and (address != "localhost" or aggregates_only):
        raise InputError("--private shows everything, so it cannot be combined with --address or --aggregates-only.")
    if database.exists():
        check_dataset_names(database, aggregates_only or ())  # report an invalid file or name before the server starts
    arguments = [f"--db={database}", *(f"--aggregates-only={name}" for name in aggregates_only or ())]
    script_path = Path(__file__).parents[1] / "hosting" / "__main__.py"
    run_server(script_path, [*arguments, "--private"] if private else arguments, address, port)


@commands.command("site")
def build_site(
    database: DatabaseOption = DEFAULT_DATABASE,
    output_directory: OutputDirectoryOption = Path("site"),
    aggregates_only: AggregatesOnlyOption = None,
) -> None:
    """Build a static site of the results, for GitHub Pages or to open from disk."""
    from simatlas import open_results

    typer.echo(open_results(database).build_site(output_directory, aggregates_only=aggregates_only or ()).description)
    typer.echo(f"Open {output_directory / 'index.html'}, or copy the directory to any web server.")


@commands.command("export")
def export_files(
    database: DatabaseOption = DEFAULT_DATABASE,
    output_directory: OutputDirectoryOption = Path("export"),
    aggregates_only: AggregatesOnlyOption = None,
) -> None:
    """Write figures (PDF, SVG), tables (LaTeX, CSV), Parquet files and a database that is safe to host."""
    from simatlas import open_results

    typer.echo(open_results(database).export_files(output_directory, aggregates_only=aggregates_only or ()).description)
    typer.echo("It holds figures/, tables/, parquet/ and public.duckdb.")
