"""The command that chooses the items of the next experiment."""

from pathlib import Path
from typing import Annotated, Any

import typer

from simatlas.cli.reading_options import add_reading_options
from simatlas.core.errors import InputError

commands = typer.Typer()


@commands.command("select")
@add_reading_options
def select_items(
    dataset: Annotated[str, typer.Option(metavar="FILE", help="Words, word pairs or pairs of pairs.")],
    models: Annotated[list[str], typer.Option("--model", metavar="SPEC", help="Give two.")],
    count: Annotated[int, typer.Option(metavar="N", help="The number of items.")] = 100,
    max_reuse: Annotated[int, typer.Option(metavar="N", help="The most items that may contain one word.")] = 2,
    layers: Annotated[
        list[str] | None, typer.Option("--layer", metavar="MODEL=NUMBER", help="For each model that has layers.")
    ] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Choose from a random sample of the items.")] = None,
    study: Annotated[str, typer.Option(metavar="NAME|FILE.toml", help="Where the models are defined.")] = "default",
    device: Annotated[str, typer.Option(metavar="DEVICE", help="auto, cpu, cuda, cuda:1, mps...")] = "auto",
    output_path: Annotated[Path, typer.Option("--out", metavar="FILE", help="A new CSV file.")] = Path("selected.csv"),
    **reading_options: Any,
) -> None:
    """Write the unrated items on which two models disagree most, in both directions."""
    from simatlas.api import selection

    if output_path.exists() or not output_path.parent.is_dir():
        raise InputError(f"{output_path} exists, or its directory does not. Name a new file with --out.")
    options: dict[str, Any] = {"layers": dict(map(_parse_layer, layers or [])), "sample": sample}
    items = selection.select_items(
        models, dataset, count, max_reuse=max_reuse, study=study, device=device, **options, **reading_options
    )
    items.to_csv(output_path, index=False, mode="x")
    counts = "; ".join(f"{size:,} higher in {name}" for name, size in items["higher_in"].value_counts().items())
    typer.echo(f"Wrote {len(items):,} items to {output_path}: {counts}.")


def _parse_layer(text: str) -> tuple[str, int]:
    name, _, number = text.rpartition("=")
    if not name or not number.isdecimal():
        raise InputError(f"--layer {text} is not MODEL=NUMBER.")
    return name, int(number)
