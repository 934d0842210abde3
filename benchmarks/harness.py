"""Timing calls and commands, optionally in a new process, and formatting the results as table rows."""

import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True)
class BenchmarkResult:
    """One row of the benchmark table."""

    label: str
    value: float
    unit: str = "s"
    peer: float | None = None
    target: float | None = None
    """The minimum of `peer / value`, or the maximum of `value` if `peer` is None."""

    def __str__(self) -> str:
        peer, ratio, target = "", "", ""
        if self.peer is not None:
            peer, ratio = f"{_format_number(self.peer)} {self.unit}", f"{self.peer / self.value:.1f}×"
        if self.target is not None:
            is_met = self.value <= self.target if self.peer is None else self.peer / self.value >= self.target
            target = f"{self.target:g}{f' {self.unit}' if self.peer is None else '×'}: {'met' if is_met else 'MISSED'}"
        return f"| {self.label} | {peer} | {_format_number(self.value)} {self.unit} | {ratio} | {target} |"


def _format_number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


class ResourceUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak resident memory."""


def time_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return the result of the call and its wall time in seconds."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def time_fastest_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return the result and the minimum time of three calls, or of those that start within 10 s."""
    runs = [time_call(function, *arguments)]
    while len(runs) < 3 and sum(seconds for _, seconds in runs) < 10:
        runs.append(time_call(function, *arguments))
    return runs[0][0], min(seconds for _, seconds in runs)


def time_on_sample(function: Callable[[list[Any]], Any], items: Sequence[Any], sample_size: int) -> float:
    """Return the seconds that `function` would take on `items`, scaled linearly from a random sample."""
    sample = random.Random(0).sample(list(items), min(sample_size, len(items)))
    return time_call(function, sample)[1] * len(items) / len(sample)


def time_in_new_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call `function` in a new process. Return the result and the wall time, including imports."""
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result(), time.perf_counter() - start


def measure_cli_command(*arguments: str | Path) -> ResourceUsage:
    """Measure one CLI command. A small intermediate process starts it, because `ru_maxrss` is inherited."""
    return time_in_new_process(_measure_command, arguments)[0]


def _measure_command(arguments: tuple[str | Path, ...]) -> ResourceUsage:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "simatlas", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"simatlas {' '.join(map(str, arguments))} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return ResourceUsage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def use_empty_cache(cache_directory: Path) -> None:
    """Point `SIMATLAS_CACHE` at the new `cache_directory`, which shares only the downloaded sources."""
    from simatlas.resources.cache import get_cache_directory

    downloads = get_cache_directory("sources").resolve()
    cache_directory.mkdir()
    (cache_directory / "sources").symlink_to(downloads)
    os.environ["SIMATLAS_CACHE"] = str(cache_directory)
