"""Simulated studies in which a model's error grows with a covariate."""

from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.rater_simulations import RatedStudy, Raters
from benchmarks.simulations import Design, Outcome, Scenario, draw_all_pairs, draw_random_tuples
from simatlas.core.tasks import RELATION_TASK, WORD_TASK, Task
from simatlas.stats.covariate_effects import tabulate_covariate_effects

_DESIGNS = {
    "all pairs of 30 words, 10 raters": (Design(WORD_TASK, partial(draw_all_pairs, 30)), Raters(10)),
    "300 pairs of 200 words, 3 raters": (Design(WORD_TASK, partial(draw_random_tuples, 300, 200, 2)), Raters(3)),
    "300 items of 100 pairs, 30 raters": (Design(RELATION_TASK, partial(draw_random_tuples, 300, 100, 2)), Raters(30)),
}
_REFERENCE_ITEM_COUNT = 2_000
_REFERENCE_REPETITIONS = 40


def _draw_slope(design: Design, raters: Raters, rng: np.random.Generator) -> pd.Series:
    """Return the slope's row for a model whose noise grows with the covariate."""
    study = RatedStudy(design, raters, rng)
    covariate = study.study.draw_variable()
    scores = study.features[0] + study.features[1] + np.exp(covariate / 2) * study.study.draw_variable()
    return tabulate_covariate_effects(scores, pd.DataFrame({"x": covariate}), study.judgments)[0].iloc[0]


@cache
def _estimate_true_slope(task: Task, raters: Raters) -> float:
    """Return the mean slope of large studies with few shared stimuli."""
    rng = np.random.default_rng(1)
    large = Design(task, partial(draw_random_tuples, _REFERENCE_ITEM_COUNT, _REFERENCE_ITEM_COUNT, 2))
    return float(np.mean([_draw_slope(large, raters, rng)["slope"] for _ in range(_REFERENCE_REPETITIONS)]))


def simulate_slope(design: Design, raters: Raters, rng: np.random.Generator) -> Outcome:
    row = _draw_slope(design, raters, rng)
    return Outcome(row["ci_low"], row["ci_high"], _estimate_true_slope(design.task, raters))


COVARIATE_SCENARIOS: dict[str, Scenario] = {
    f"covariate slope, {name}": partial(simulate_slope, *arguments) for name, arguments in _DESIGNS.items()
}
