"""Simulated studies with raters: the level of equivalence tests, and the accuracy of a pilot's projections."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.rater_simulations import RatedStudy, Raters, compute_true_correlations, compute_true_difference
from benchmarks.simulations import Design, draw_random_tuples
from simatlas.core.tasks import RELATION_TASK, Task
from simatlas.stats.held_out import select_layers
from simatlas.stats.intervals import summarise_difference
from simatlas.stats.planned_comparisons import compute_planned_test
from simatlas.stats.power import Pilot, tabulate_power
from simatlas_db.reading import ALPHA


def measure_equivalence_level(design: Design, raters: Raters, repetitions: int, seed: int = 0) -> float:
    """The share of false verdicts of equivalence when the true difference equals the margin.

    The second model is noise, so the margin is many standard errors wide. With a narrow one the test never rejects.
    """
    rng, margin = np.random.default_rng(seed), compute_true_correlations(design, raters)[:, 0].mean()
    p_values = []
    for _ in range(repetitions):
        study = RatedStudy(design, raters, rng)
        noise = study.study.draw_variable()
        models = study.build_model("a"), select_layers(pd.DataFrame({np.nan: noise}), study.judgments)
        p_values.append(compute_planned_test(*models, margin)["p_equivalence"])
    return float(np.mean(np.array(p_values) < ALPHA))


class Projection(NamedTuple):
    """Each size is a number of items and of raters. Each stimulus occurs in four items on average."""

    pilot_size: tuple[int, int]
    size: tuple[int, int]
    weight_deviation: float = 0.15
    task: Task = RELATION_TASK

    def build_design(self, item_count: int) -> Design:
        return Design(self.task, partial(draw_random_tuples, item_count, item_count // 2, 2))


def measure_projection(projection: Projection, pilot_count: int, repetitions: int, seed: int = 0) -> pd.DataFrame:
    """Return the `interval_width` and `power` of fresh studies, and the mean and quartiles of the pilots' projections.

    The projections are given the true difference.
    """
    (item_count, rater_count), (pilot_item_count, pilot_rater_count) = projection.size, projection.pilot_size
    design, raters = projection.build_design(item_count), Raters(rater_count, projection.weight_deviation)
    rng, projections, tests = np.random.default_rng(seed), [], []
    difference = compute_true_difference(design, raters)
    for _ in range(pilot_count):
        study = RatedStudy(projection.build_design(pilot_item_count), replace(raters, count=pilot_rater_count), rng)
        pilot = Pilot(list(study.build_models().values()), study.group)
        projections.append(tabulate_power(pilot, [item_count], [rater_count], difference=difference))
    for _ in range(repetitions):
        study = RatedStudy(design, raters, rng)
        estimate = study.judgments.estimate_metric(np.array(list(study.scores.values())), study.judgments.headline)
        tests.append(summarise_difference(estimate[0] - estimate[1], study.judgments.metric))
    fresh = pd.DataFrame(tests)
    observed = {"interval_width": (fresh["ci_high"] - fresh["ci_low"]).mean(), "power": (fresh["p"] < ALPHA).mean()}
    projected = pd.concat(projections)[list(observed)]
    quartiles = {"q1": projected.quantile(0.25), "q3": projected.quantile(0.75)}
    return pd.DataFrame({"projected": projected.mean(), "simulated": observed} | quartiles)
