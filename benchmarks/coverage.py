"""Simulated studies: the coverage of intervals, the level of equivalence tests, and the accuracy of projections."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.covariate_simulations import COVARIATE_SCENARIOS
from benchmarks.harness import BenchmarkResult
from benchmarks.planning_simulations import Projection, measure_equivalence_level, measure_projection
from benchmarks.rater_simulations import RATER_SCENARIOS, Raters
from benchmarks.simulations import DENSE, SCENARIOS, SPARSE, measure_coverage
from simatlas.core.tasks import WORD_TASK

REPETITIONS = 500
_PILOT_COUNT = 150
_FRESH_STUDY_COUNT = 1500
_EQUIVALENCE_DESIGNS = {
    "3 raters, sparse pairs": (SPARSE, Raters(3)),
    "10 raters, sparse pairs": (SPARSE, Raters(10)),
    "30 raters, all pairs": (DENSE, Raters(30)),
    "10 raters, 3 for each item": (SPARSE, Raters(10, per_item=3)),
}
_PROJECTIONS = [
    Projection((150, 6), (600, 20)),
    Projection((150, 6), (600, 6)),
    Projection((300, 20), (600, 5)),
    Projection((200, 5), (400, 12), 0.1, WORD_TASK),
    Projection((250, 8), (1000, 16), 0.08),
]


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    for name, scenario in (SCENARIOS | RATER_SCENARIOS | COVARIATE_SCENARIOS).items():
        yield BenchmarkResult(f"interval coverage: {name}", 100 * measure_coverage(scenario, REPETITIONS), "%")
    yield from measure_equivalence_levels()
    yield from measure_projections()


def measure_equivalence_levels() -> Iterator[BenchmarkResult]:
    for name, (design, raters) in _EQUIVALENCE_DESIGNS.items():
        level = measure_equivalence_level(design, raters, REPETITIONS)
        yield BenchmarkResult(f"false verdicts of equivalence: {name}", 100 * level, "%")


def measure_projections() -> Iterator[BenchmarkResult]:
    for projection in _PROJECTIONS:
        for row in measure_projection(projection, _PILOT_COUNT, _FRESH_STUDY_COUNT).itertuples():
            label = (
                f"{row.Index} projected from (items, raters) = {projection.pilot_size} to {projection.size} "
                f"(quartiles {row.q1:.3f} and {row.q3:.3f}), against fresh studies"
            )
            yield BenchmarkResult(label, row.projected, "", peer=row.simulated)
