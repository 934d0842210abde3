"""The commands that modify the database."""

import warnings
from typing import Annotated, Any, Literal

import typer

from simatlas.cli.options import DEFAULT_DATABASE, DatabaseOption
from simatlas.cli.reading_options import add_reading_options

commands = typer.Typer()


@commands.command("compute")
@add_reading_options
def compute_results(
    study: Annotated[str, typer.Option(metavar="NAME|FILE.toml", help="What to run: see `simatlas list`.")] = "default",
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", metavar="NAME|FILE", help="Replaces the study's datasets. Repeatable."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="SPEC",
            help="Replaces the study's models: a name; hf:, sentence:, prompt: or probe:ID_OR_FOLDER; openai: or "
            "openai-embeddings:MODEL; vectors: or scores:FILE; or python:MODULE:CLASS. Repeatable.",
        ),
    ] = None,
    precision: Annotated[
        Literal["auto", "fp32", "bf16"] | None, typer.Option(help="auto selects bf16 where it is fast and accurate.")
    ] = None,
    device: Annotated[str, typer.Option(metavar="DEVICE", help="auto, cpu, cuda, cuda:1, mps...")] = "auto",
    acceleration: Annotated[
        Literal["auto", "off"], typer.Option(help="off runs each network unmodified, in fp32, which is slower.")
    ] = "auto",
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Send the jobs to a Dask cluster.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if a model or dataset was skipped.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the reading and the plan, with its downloads, and stop.")
    ] = False,
    database: DatabaseOption = DEFAULT_DATABASE,
    **reading_options: Any,
) -> None:
    """Score datasets with models, and add the results to the database."""
    from simatlas import EvaluationError, IncompleteResultsWarning, run_study
    from simatlas.api.evaluation import NO_SCORES_MESSAGE
    from simatlas.api.log_output import print_log_messages
    from simatlas.cli import terminal

    if dry_run:
        from simatlas.api.preview import describe_plan

        settings = {"precision": precision, "device": device, "acceleration": acceleration}
        for line in describe_plan(study, datasets or [], models or [], database, settings, reading_options):
            terminal.print_line(line)
        return
    exit_code = 0
    try:
        # The summary lists the warnings, and `verbose` would name keyword arguments in place of options.
        with warnings.catch_warnings(action="ignore", category=IncompleteResultsWarning), print_log_messages():
            results = run_study(
                study,
                models=models or None,
                datasets=datasets or None,
                database=database,
                precision=precision,
                device=device,
                acceleration=acceleration,
                scheduler=scheduler,
                strict=strict,
                verbose=False,
                **reading_options,
            )
    except EvaluationError as error:
        results, exit_code = error.results, 1
    assert results.report is not None
    terminal.print_run_summary(results.report, database)
    if results.report.units and not results.report.has_scores:
        typer.echo(f"Error: {NO_SCORES_MESSAGE}", err=True)
    if exit_code:
        raise typer.Exit(exit_code)


@commands.command("remove")
def remove_entries(
    datasets: Annotated[list[str] | None, typer.Option("--dataset", metavar="NAME")] = None,
    models: Annotated[list[str] | None, typer.Option("--model", metavar="NAME")] = None,
    database: DatabaseOption = DEFAULT_DATABASE,
) -> None:
    """Delete datasets or models from the database, with all of their results."""
    from simatlas.api import maintenance

    datasets, models = datasets or [], models or []
    maintenance.remove_entries(database, datasets=datasets, models=models)
    typer.echo(f"Removed {', '.join(models + datasets)}.")
