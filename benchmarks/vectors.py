"""1,000 pairs against a generated vector file, compared with gensim's load and `evaluate_word_pairs`.

Both sides are timed as whole processes. The largest file takes 7.2 GB of disk, and gensim 8 GB of memory to read it.
"""

import shutil
import struct
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.harness import BenchmarkResult, measure_cli_command, time_in_new_process

FileFormat = Literal["word2vec text", "word2vec binary", "fastText .bin"]
FILES: list[tuple[FileFormat, int]] = [
    ("word2vec text", 100_000),
    ("word2vec binary", 3_000_000),  # the size of the Google News vectors
    ("fastText .bin", 2_000_000),  # that of the Common Crawl models
]
DIMENSION_COUNT = 300
BUCKET_COUNT = 2_000_000

_LETTERS = str.maketrans("0123456789", "aeikmnrstu")
_ENTRIES_PER_BLOCK = 2003


def generate_word(number: int) -> str:
    """Return a distinct word. As in the real files, many are capitalised phrases, and a few are not ASCII."""
    word = str(number + 10_000).translate(_LETTERS)
    return f"{word}é" if number % 100 == 99 else f"New_{word}" if number % 2 else word


def generate_file_blocks(
    file_format: FileFormat, words: list[str], dimension_count: int = DIMENSION_COUNT
) -> Iterator[bytes]:
    """Yield the bytes of a vector file. The vectors repeat, which is quick to write and no quicker to read."""
    pool = np.random.default_rng(0).normal(0, 0.1, (_ENTRIES_PER_BLOCK, dimension_count)).astype("<f4")
    if file_format == "fastText .bin":
        yield from _generate_fasttext_blocks(words, pool)
        return
    is_text = file_format == "word2vec text"
    rows = [" ".join(f"{x:.4f}" for x in row).encode() if is_text else row.tobytes() for row in pool]
    lines = (b"%s %s\n" % (word.encode(), row) for word, row in zip(words, cycle(rows)))
    yield b"%d %d\n" % (len(words), dimension_count)
    while block := b"".join(islice(lines, _ENTRIES_PER_BLOCK)):
        yield block


def _generate_fasttext_blocks(words: list[str], pool: np.ndarray) -> Iterator[bytes]:
    word_count, dimension_count = len(words), pool.shape[1]
    yield struct.pack("<2i12id", 793712314, 12, dimension_count, 5, 5, 1, 5, 1, 2, 2, BUCKET_COUNT, 5, 5, 100, 1e-4)
    yield struct.pack("<3i2q", word_count, word_count, 0, word_count, -1)
    count_and_type = struct.pack("<xqb", 1, 0)
    yield count_and_type.join(map(str.encode, words)) + count_and_type
    for row_count in (word_count + BUCKET_COUNT, word_count):
        yield struct.pack("<?2q", False, row_count, dimension_count)
        yield from (pool[: row_count - start].tobytes() for start in range(0, row_count, len(pool)))


def write_inputs(directory: Path, file_format: FileFormat, word_count: int) -> tuple[Path, Path]:
    """Write a vector file and 1,000 rated pairs of its words. Return both paths."""
    vectors_path, pairs_path = directory / f"vectors-{word_count}", directory / f"pairs-{word_count}.tsv"
    words = list(map(generate_word, range(word_count)))
    with vectors_path.open("wb") as file:
        file.writelines(generate_file_blocks(file_format, words))
    rng = np.random.default_rng(1)
    pairs = 2 * rng.integers(word_count // 2, size=(1000, 2))
    pairs_path.write_text("".join(f"{words[a]}\t{words[b]}\t{rng.uniform(0, 10):.2f}\n" for a, b in pairs))
    return vectors_path, pairs_path


def score_with_gensim(vectors_path: Path, file_format: FileFormat, pairs_path: Path) -> tuple[list[float], float]:
    """Return the cosines, and the CPU seconds of the process."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    if file_format == "fastText .bin":
        vectors = load_facebook_vectors(vectors_path)
    else:
        vectors = KeyedVectors.load_word2vec_format(vectors_path, binary=file_format == "word2vec binary")
    vectors.evaluate_word_pairs(pairs_path, restrict_vocab=len(vectors))
    cosines = [vectors.similarity(*line.split()[:2]) for line in pairs_path.read_text().splitlines()]
    return cosines, time.process_time()


def measure_file(directory: Path, file_format: FileFormat, word_count: int) -> Iterator[BenchmarkResult]:
    from simatlas.resources.cache import get_cache_directory
    from simatlas_db.reading import open_database

    vectors_path, pairs_path = write_inputs(directory, file_format, word_count)
    (expected, peer_cpu_seconds), peer_seconds = time_in_new_process(
        score_with_gensim, vectors_path, file_format, pairs_path
    )
    database = vectors_path.with_suffix(".duckdb")
    command = ["compute", "--dataset", str(pairs_path), "--model", f"vectors:{vectors_path}"]
    usage = measure_cli_command(*command, "--db", database)
    shutil.rmtree(get_cache_directory("units"))
    rerun_usage = measure_cli_command(*command, "--db", database.with_suffix(".second"))
    vectors_path.unlink()
    with open_database(database) as connection:
        np.testing.assert_allclose(connection.sql("FROM scores ORDER BY row_id").df()["score"], expected, atol=2e-6)
    label = f"1,000 pairs, {file_format}, {word_count:,} words"
    target = None if file_format == "word2vec text" else 10
    yield BenchmarkResult(f"{label}: the whole command", usage.seconds, peer=peer_seconds, target=target)
    yield BenchmarkResult(f"{label}: its CPU time", usage.cpu_seconds, peer=peer_cpu_seconds)
    yield BenchmarkResult(f"{label}: with the file's hash cached", rerun_usage.seconds, peer=peer_seconds)
    yield BenchmarkResult(f"{label}: its peak memory", usage.megabytes, "MB", target=500)


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    for file_format, word_count in FILES:
        yield from measure_file(output_directory, file_format, word_count)
