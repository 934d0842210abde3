"""Part of the default study on an idle machine, and beside one busy loop per core."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.harness import BenchmarkResult, measure_cli_command, use_empty_cache

MODELS = ("word2vec", "paraphrase-multilingual-MiniLM-L12-v2", "pwn-wup", "rown-wup")


@contextmanager
def run_busy_loops(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(process.kill)
        yield


def _time_study(directory: Path) -> float:
    directory.mkdir()
    use_empty_cache(directory / "cache")
    study_path = directory / "study.toml"
    study_path.write_text(f'datasets = ["simlex", "rosimlex", "relsim", "ucla-vat"]\nmodels = {list(MODELS)}\n')
    return measure_cli_command("compute", "--study", study_path, "--db", directory / "results.duckdb").seconds


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    idle_seconds = _time_study(output_directory / "idle")
    with run_busy_loops(os.cpu_count() or 1):
        busy_seconds = _time_study(output_directory / "busy")
    yield BenchmarkResult(f"{len(MODELS)} models of the default study, idle", idle_seconds)
    yield BenchmarkResult("the same beside one busy loop per core", busy_seconds)
    yield BenchmarkResult("busy time over idle time", busy_seconds / idle_seconds, "×", target=2.5)
