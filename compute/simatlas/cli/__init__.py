"""The `simatlas` command. Each command defers its imports, so that `--help` loads no large library."""

import atexit
import gc
import io
import sys
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from simatlas.cli import computing, inspecting, power, publish, selection, senses
from simatlas.core.errors import SimatlasError


class _PlainFlags:
    def get_params(self, ctx: Any) -> list[Any]:
        """Omit the `<bool>` that Typer's help shows after a flag, which takes no value."""
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class _Command(_PlainFlags, TyperCommand):
    pass


class _Group(_PlainFlags, TyperGroup):
    pass


app = typer.Typer(
    cls=_Group,
    help="How well do models of word meaning predict what people judge?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (computing, publish, inspecting, power, selection):
    app.add_typer(module.commands)
app.add_typer(senses.commands, name="senses", cls=_Group)
for module in (computing, publish, inspecting, power, selection, senses):
    for command in module.commands.registered_commands:
        command.cls = _Command


def main() -> None:
    """Run the command in `sys.argv`. An expected error is printed without a traceback, with exit code 1."""
    # Importing the libraries allocates about a million long-lived objects, which garbage collection scans for 2 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    import duckdb

    from simatlas.api.errors import KeywordInputError
    from simatlas_db.reading import DatabaseError, create_corruption_error, is_corruption_error

    if isinstance(sys.stdout, io.TextIOWrapper):  # the encoding of a Windows pipe lacks ρ and most non-ASCII letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="simatlas")
    except (SimatlasError, DatabaseError, OSError) as error:
        typer.echo(f"Error: {error.original if isinstance(error, KeywordInputError) else error}", err=True)
        raise SystemExit(1) from None
    except duckdb.Error as error:
        if not is_corruption_error(error):
            raise
        typer.echo(f"Error: {create_corruption_error('The database')}", err=True)
        raise SystemExit(1) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB converts KeyboardInterrupt to this exception
            raise SystemExit(130) from None
        raise
