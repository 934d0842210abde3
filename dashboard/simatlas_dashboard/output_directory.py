"""Replacing the files of an earlier build, and no other file, in an output directory."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_SITE_DATA_FILE = re.compile(r"data/[0-9a-f]{16}\.(js|css)")
_EXPORT_SUFFIXES = {"figures": {".csv", ".pdf", ".svg", ".txt"}, "tables": {".csv", ".tex"}, "parquet": {".parquet"}}


class OutputDirectoryError(Exception):
    """The message names the cause and the fix."""


def get_directory_size(directory: Path) -> int:
    """Return the size in bytes, without hidden top-level entries such as `.git`."""
    paths = [*directory.glob("[!.]*"), *directory.glob("[!.]*/**/*")]
    return sum(path.stat().st_size for path in paths if path.is_file())


@contextmanager
def replace_output_directory(output_directory: Path, command: str) -> Iterator[Path]:
    """Yield an empty staging directory. On success, its files replace those of the previous build.

    The manifest `.simatlas-COMMAND` lists each file of a build. An unlisted file is neither removed nor overwritten,
    at any depth. On failure, `output_directory` keeps the previous build.
    """
    target = output_directory.resolve()
    manifest = Path(f".simatlas-{command}")
    if target.exists() and not (target / manifest).is_file() and (not target.is_dir() or any(target.iterdir())):
        raise OutputDirectoryError(
            f"{output_directory} was not written by `simatlas {command}`, and is unchanged. Name another directory."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as temporary_directory:
        staging, replaced = Path(temporary_directory, "staging"), Path(temporary_directory, "replaced")
        staging.mkdir()
        yield staging

        new_files = sorted(path.relative_to(staging) for path in staging.rglob("*") if path.is_file())
        listed_files, inferred_files = _find_previous_files(target, manifest)
        old_files = [*inferred_files, *listed_files]
        if conflicts := sorted(path for path in set(new_files) - set(old_files) if os.path.lexists(target / path)):
            raise OutputDirectoryError(
                f"{output_directory / conflicts[0]} was not written by `simatlas {command}`, and would be overwritten. "
                "Move or rename it."
            )
        (staging / manifest).write_text("".join(f"{path.as_posix()}\n" for path in new_files), "utf-8")
        if inferred_files:  # A user's file can resemble an exported one, so these files are kept.
            replaced = Path(tempfile.mkdtemp(prefix=f"{target.name}-backup-", dir=target.parent))
        # In this order, the manifest in `target` lists every file of simatlas even if the process is killed.
        _move_files_or_roll_back(
            [(target / path, replaced / path) for path in old_files]
            + [(staging / path, target / path) for path in (manifest, *new_files)]
        )
    for directory in {path.parent for path in old_files}:
        with suppress(OSError):  # It is not empty.
            (target / directory).rmdir()


def _find_previous_files(target: Path, manifest: Path) -> tuple[list[Path], list[Path]]:
    """Return the files that simatlas certainly wrote (`manifest` last), and those inferred from their names.

    A manifest of version 0.1 lists directories instead of their files.
    """
    if not (target / manifest).is_file():
        return [], []
    entries = [Path(line) for line in (target / manifest).read_text("utf-8").splitlines() if line]
    entries = [entry for entry in entries if not entry.anchor and ".." not in entry.parts]
    listed_files = [entry for entry in entries if (target / entry).is_file()]
    inferred_files = []
    for directory in (entry for entry in entries if (target / entry).is_dir()):
        files = {directory / path.name for path in (target / directory).iterdir() if path.is_file()}
        suffixes = _EXPORT_SUFFIXES.get(directory.name, set())
        for path in sorted(files):
            if _SITE_DATA_FILE.fullmatch(path.as_posix()):
                listed_files.append(path)
            elif path.suffix in suffixes and all(path.with_suffix(suffix) in files for suffix in suffixes):
                inferred_files.append(path)
    return [*listed_files, manifest], inferred_files


def _move_files_or_roll_back(moves: Sequence[tuple[Path, Path]]) -> None:
    completed_moves = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, destination)
            completed_moves.append((source, destination))
    except BaseException:
        for source, destination in reversed(completed_moves):
            shutil.move(destination, source)
        raise
