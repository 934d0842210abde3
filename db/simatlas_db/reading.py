"""Read-only access to a results file, which a concurrent run may replace."""

from collections.abc import Collection
from pathlib import Path

import duckdb

FORMAT_VERSION = 2
NEW_FILE_OPTIONS = "BLOCK_SIZE 32768, STORAGE_VERSION 'v1.2.0'"
"""ATTACH options. Each table takes at least one block (256 KB by default), and DuckDB 1.x cannot open 2.0 storage."""
ANSWER_KEY = "key"
"""The value of `datasets.raters` for a dataset that is scored against an answer key."""
ALPHA = 0.05
"""The significance level. Intervals have coverage 1 - ALPHA."""

_HEADER_BYTES = 3 * 4096


class DatabaseError(Exception):
    """The file is absent or is not a results database. The message names the fix."""


def quote_sql_literal(text: str | Path) -> str:
    """Return `text` as an SQL string literal, for statements that accept no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def create_connection() -> duckdb.DuckDBPyConnection:
    """Return a connection to a new DuckDB instance. Starting an instance costs more than attaching a small file."""
    connection = duckdb.connect(":memory:", config={"autoinstall_known_extensions": False})
    # DuckDB enables its progress bar in a child process. In Jupyter without ipywidgets, it rejects any change to it.
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
        connection.execute("SET enable_progress_bar = false")
    return connection


def attach_database(
    path: Path, *, read_only: bool, connection: duckdb.DuckDBPyConnection | None = None
) -> duckdb.DuckDBPyConnection:
    """Return a connection whose default database, `atlas`, is the file `path`. A writer creates a missing file.

    A second `duckdb.connect(path)` in one process would still see a file that has since been replaced. This does not.
    `connection` defaults to a new one, and must have no database called `atlas`.
    """
    connection = connection or create_connection()
    option = ", READ_ONLY" if read_only else "" if path.exists() else f", {NEW_FILE_OPTIONS}"
    connection.execute(f"ATTACH {quote_sql_literal(path)} AS atlas (TYPE duckdb{option}); USE atlas")
    return connection


def open_database(path: Path) -> duckdb.DuckDBPyConnection:
    """Open a file of the current format read-only. For any format, pass the result of `get_readable_path`."""
    connection, version = _open_and_validate(path)
    if version < FORMAT_VERSION:
        connection.close()
        raise DatabaseError(f"{path} has format {version}. Migrate it to format {FORMAT_VERSION} before opening it.")
    return connection


def read_format_version(path: Path, connection: duckdb.DuckDBPyConnection | None = None) -> int:
    """Return the format of `path`. It is attached temporarily to `connection`, which defaults to a new one.

    Raises:
        DatabaseError: This version can neither open nor migrate the file.
    """
    attached_connection, version = _open_and_validate(path, connection)
    attached_connection.execute("USE memory; DETACH atlas")
    return version


def check_dataset_names(path: Path, names: Collection[str]) -> None:
    """Raises `DatabaseError` unless `path`, of any format, has a dataset for each of `names`."""
    connection, _ = _open_and_validate(path)
    with connection:
        known_names = [name for (name,) in connection.execute("SELECT dataset FROM datasets ORDER BY ALL").fetchall()]
    if unknown_names := sorted(set(names) - set(known_names)):
        raise DatabaseError(f"{path} has no dataset {unknown_names[0]!r}. Its datasets are: {', '.join(known_names)}.")


def _open_and_validate(
    path: Path, connection: duckdb.DuckDBPyConnection | None = None
) -> tuple[duckdb.DuckDBPyConnection, int]:
    if not path.exists():
        raise DatabaseError(f"There are no results in {path} yet. Run `make compute` or `simatlas compute` first.")
    initial_size = path.stat().st_size  # a writer may replace the file before or after it is attached
    try:
        connection = attach_database(path, read_only=True, connection=connection)
        [(version,)] = connection.execute("SELECT value::INTEGER FROM meta WHERE key = 'format_version'").fetchall()
        if version > FORMAT_VERSION:
            connection.close()
            raise DatabaseError(
                f"{path} was written by a newer simatlas (format {version}). Upgrade simatlas to open it."
            )
        connection.execute("FROM units LIMIT 0")
        size_query = "SELECT used_blocks, block_size FROM pragma_database_size() WHERE database_name = 'atlas'"
        [(block_count, block_size)] = connection.execute(size_query).fetchall()
    except (duckdb.Error, ValueError) as error:
        if is_corruption_error(error):
            raise create_corruption_error(path) from error
        if "could not set lock" in str(error).lower() or "already open" in str(error):  # POSIX, Windows
            raise DatabaseError(f"{path} is open for writing in another program. Close it there.") from error
        raise DatabaseError(f"{path} is not a simatlas database. Name another file.") from error
    body_sizes = [size - _HEADER_BYTES for size in (initial_size, path.stat().st_size)]
    if all(size < block_count * block_size or size % block_size for size in body_sizes):
        raise create_corruption_error(path)
    return connection, version


def is_corruption_error(error: BaseException) -> bool:
    """True if DuckDB read past the end of a file, or found a block with a wrong checksum."""
    messages = ("Could not read enough bytes", "Could not read all bytes", "Corrupt database file")
    return isinstance(error, duckdb.Error) and any(message in str(error) for message in messages)


def create_corruption_error(path: Path | str) -> DatabaseError:
    return DatabaseError(
        f"{path} is truncated or corrupt. Copy or download it again, or move it away and run `simatlas compute`, "
        "which reuses the cached scores."
    )


def get_file_version(path: Path) -> tuple[int, int]:
    """Return the inode and mtime of `path`: a cache key that changes whenever a run replaces the file."""
    stat = path.stat()
    return stat.st_ino, stat.st_mtime_ns
