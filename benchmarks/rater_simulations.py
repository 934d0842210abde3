"""Simulated studies whose raters weigh the items' features differently.

An item has four independent features. Each rater weighs them by the population's weights plus a deviation of their own,
and adds an offset and noise. The true value of a correlation is that in the population of such studies: with other
stimuli, and as many other raters. A value that is corrected for attenuation is that with infinitely many raters.
"""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.simulations import (
    DENSE,
    PAIRS_OF_PAIRS,
    SPARSE,
    Design,
    Generator,
    Outcome,
    Scenario,
    Study,
    read_outcome,
)
from simatlas.stats.added_value import tabulate_added_value
from simatlas.stats.attenuation import ReliableGroup, tabulate_corrected_language_effects, tabulate_explained_variance
from simatlas.stats.comparisons import compare_models
from simatlas.stats.effects import tabulate_language_effects
from simatlas.stats.estimates import tabulate_standings
from simatlas.stats.held_out import HeldOutModel, select_layers
from simatlas.stats.rater_panel import RaterPanel
from simatlas.stats.variance_partition import tabulate_variance_partition

WEIGHTS = np.array([0.6, 0.5, 0.5, np.sqrt(0.14)])
"""The population's weight of each feature. The vector has unit length."""
MODEL_LOADINGS = {"a": np.array([0.8, 0, 0.4, 0]), "b": np.array([0, 0.8, 0.4, 0])}
"""Each model's correlation with each feature. The rest of its variance is noise."""
_PANEL_COUNT = 20_000


@dataclass(frozen=True)
class Raters:
    count: int
    weight_deviation: float = 0.25
    noise_deviation: float = 0.8
    per_item: int | None = None
    """If given, a random set of this many raters answers each item."""


@cache
def compute_true_correlations(design: Design, raters: Raters) -> np.ndarray:
    """Return each model's metric (panels × models) for random panels of raters, with infinitely many items."""
    deviation, per_item = raters.weight_deviation, raters.per_item or raters.count
    weights = np.random.default_rng(0).normal(WEIGHTS, deviation / np.sqrt(raters.count), (_PANEL_COUNT, 4))
    noise = raters.noise_deviation**2 / per_item + 4 * deviation**2 * (1 / per_item - 1 / raters.count)
    loadings = np.array(list(MODEL_LOADINGS.values()))
    r = weights @ loadings.T / np.sqrt((weights**2).sum(axis=1, keepdims=True) + noise)
    return 6 / np.pi * np.arcsin(r / 2) if design.task.metric_names[0] == "spearman" else r


class RatedStudy:
    """One draw of a design, its raters, and the scores of the models in MODEL_LOADINGS."""

    def __init__(self, design: Design, raters: Raters, rng: Generator) -> None:
        self.study = Study(design, rng)
        self.features = np.array([self.study.draw_variable() for _ in WEIGHTS])
        ratings, panel = self.draw_ratings("en", raters)
        self.judgments = replace(self.study.judgments, ratings=ratings.to_frame("en"), panels={"en": panel})
        self.group = ReliableGroup(self.judgments, ratings.to_numpy(), panel)
        self.scores = {
            name: loadings @ self.features + np.sqrt(1 - loadings @ loadings) * self.study.draw_variable()
            for name, loadings in MODEL_LOADINGS.items()
        }

    def draw_ratings(self, name: str, raters: Raters) -> tuple[pd.Series, RaterPanel]:
        rng, shape = self.study.rng, (raters.count, self.features.shape[1])
        values = rng.normal(WEIGHTS, raters.weight_deviation, (raters.count, 4)) @ self.features
        values += rng.normal(0, raters.noise_deviation, shape)
        if raters.per_item is None:  # in a sparse design an offset would be further noise, and change the true value
            values, is_answered = values + rng.normal(size=(raters.count, 1)), np.ones(shape, bool)
        else:
            is_answered = rng.random(shape).argsort(axis=0) < raters.per_item
        rater_indices, items = np.nonzero(is_answered)
        answers = pd.DataFrame({"item": items, "rater": rater_indices, "rating": values[is_answered]})
        ratings = pd.Series(values.mean(axis=0, where=is_answered))
        return ratings, RaterPanel(name, answers, ratings, seed=0)

    def build_model(self, name: str) -> HeldOutModel:
        return select_layers(pd.DataFrame({np.nan: self.scores[name]}), self.judgments)

    def build_models(self) -> dict[str, HeldOutModel]:
        return {name: self.build_model(name) for name in self.scores}


def simulate_standing(design: Design, raters: Raters, rng: Generator) -> Outcome:
    table = tabulate_standings(RatedStudy(design, raters, rng).build_model("a"))
    return read_outcome(table, compute_true_correlations(design, raters)[:, 0].mean())


def compute_true_difference(design: Design, raters: Raters) -> float:
    return float(compute_true_correlations(design, raters).mean(axis=0) @ [1, -1])


def simulate_difference(design: Design, raters: Raters, rng: Generator) -> Outcome:
    study = RatedStudy(design, raters, rng)
    table = compare_models([("a", "b")], study.build_models(), study.judgments)
    return read_outcome(table, compute_true_difference(design, raters))


def simulate_added_value(raters: Raters, rng: Generator) -> Outcome:
    study = RatedStudy(PAIRS_OF_PAIRS, raters, rng)
    table = tabulate_added_value("a", study.build_model("a"), ["b"], [], study.scores)
    (a, b), between = compute_true_correlations(PAIRS_OF_PAIRS, raters).T, MODEL_LOADINGS["a"] @ MODEL_LOADINGS["b"]
    return read_outcome(table, np.mean((a - b * between) / np.sqrt((1 - b**2) * (1 - between**2))))


def simulate_partition(component: str, raters: Raters, rng: Generator) -> Outcome:
    study = RatedStudy(PAIRS_OF_PAIRS, raters, rng)
    table = tabulate_variance_partition(study.scores, study.judgments)
    (a, b), between = compute_true_correlations(PAIRS_OF_PAIRS, raters).T, MODEL_LOADINGS["a"] @ MODEL_LOADINGS["b"]
    total = (a**2 + b**2 - 2 * a * b * between) / (1 - between**2)
    truths = {"unique": total - b**2, "shared": a**2 + b**2 - total, "total": total}
    return read_outcome(table[table["component"] == component], truths[component].mean())


def simulate_explained_variance(design: Design, raters: Raters, rng: Generator) -> Outcome:
    study = RatedStudy(design, raters, rng)
    table = tabulate_explained_variance(study.build_model("a"), study.group)
    return read_outcome(table, study.study.convert_to_metric(MODEL_LOADINGS["a"] @ WEIGHTS) ** 2)


def simulate_language_effect(raters: Raters, other_raters: Raters, is_corrected: bool, rng: Generator) -> Outcome:
    """Both groups come from one population, so only their sizes can differ."""
    study, languages = RatedStudy(SPARSE, raters, rng), {"ro": "ro"}
    (ratings, panel), model = study.draw_ratings("ro", other_raters), study.build_model("a")
    if is_corrected:
        others = {"ro": ReliableGroup(study.judgments, ratings.to_numpy(), panel)}
        return read_outcome(tabulate_corrected_language_effects(model, study.group, others, languages), 0)
    return read_outcome(tabulate_language_effects(model, ratings.to_frame("ro"), languages, {"ro": panel})[0], 0)


_DESIGNS = {"sparse pairs": SPARSE, "all pairs": DENSE}
RATER_SCENARIOS: dict[str, Scenario] = {
    **{
        f"{count} raters: {statistic}, {name}": partial(simulate, design, Raters(count))
        for count in (3, 10, 30)
        for statistic, simulate in [("correlation", simulate_standing), ("difference", simulate_difference)]
        for name, design in _DESIGNS.items()
    },
    "3 raters with equal weights: difference": partial(simulate_difference, SPARSE, Raters(3, 0)),
    "10 raters with equal weights: difference": partial(simulate_difference, SPARSE, Raters(10, 0)),
    "80 raters, 5 for each item: difference": partial(simulate_difference, SPARSE, Raters(80, 0.4, per_item=5)),
    "30 raters, 10 for each item: correlation": partial(simulate_standing, SPARSE, Raters(30, per_item=10)),
    "10 raters, 3 for each item: difference": partial(simulate_difference, SPARSE, Raters(10, per_item=3)),
    "10 raters: added value": partial(simulate_added_value, Raters(10)),
    **{
        f"10 raters: {component} variance": partial(simulate_partition, component, Raters(10))
        for component in ("unique", "shared", "total")
    },
    "10 raters: explainable variance": partial(simulate_explained_variance, SPARSE, Raters(10)),
    "3 raters: explainable variance": partial(simulate_explained_variance, SPARSE, Raters(3)),
    **{
        f"{count} raters in each group: language effect": partial(
            simulate_language_effect, Raters(count), Raters(count), False
        )
        for count in (3, 10, 30)
    },
    "30 raters against 4: corrected language effect": partial(simulate_language_effect, Raters(30), Raters(4), True),
}
