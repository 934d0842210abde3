"""The operations on a results file that score nothing: removing entries, and the manual check of word senses."""

from collections.abc import Sequence
from pathlib import Path

from simatlas.core.errors import InputError
from simatlas.pipeline import persistence, sense_verdicts
from simatlas.pipeline.migration import get_readable_path
from simatlas.pipeline.public_removal import remove_model_from_public_statistics
from simatlas_db.reading import open_database, read_format_version


def remove_entries(database: Path, *, datasets: Sequence[str] = (), models: Sequence[str] = ()) -> None:
    """Delete `datasets` and `models` from `database`, with all of their results.

    Raises:
        InputError: No name is given, or a name is not in `database`. Nothing is deleted.
    """
    if not datasets and not models:
        raise InputError("Name what to remove, with --dataset or --model.")
    read_format_version(database)
    with persistence.open_transaction(database) as connection:
        for subject, names in [("model", models), ("dataset", datasets)]:
            for name in names:
                persistence.remove_entry(connection, subject, name)
        for name in models:
            remove_model_from_public_statistics(connection, name)
        persistence.update_statistics(connection)


def write_sense_sample(database: Path, dataset: str, model: str, seed: int, output_path: Path) -> int:
    """Write a random sample of the senses that `model` chose on `dataset` to a workbook, and return its pair count."""
    with open_database(get_readable_path(database)) as connection:
        return sense_verdicts.write_sample(connection, dataset, model, seed, output_path)


def store_sense_verdicts(database: Path, workbook_path: Path) -> None:
    """Store the verdicts in a completed workbook of `write_sense_sample`, and update `sense_precision`."""
    read_format_version(database)
    with persistence.open_transaction(database) as connection:
        sense_verdicts.load_verdicts(connection, workbook_path)
        persistence.update_statistics(connection)
