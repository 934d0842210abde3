"""Simulated studies with known true values, analysed by the functions that fill the statistics tables.

A scenario draws one study and returns its interval with the true value. `coverage.py` runs many repetitions of each,
and tests/stats/test_coverage.py runs fewer.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK, WORD_TASK, Task
from simatlas.datasets.analysis import MAXIMAL_ITEM_SET
from simatlas.stats.added_value import tabulate_added_value
from simatlas.stats.comparisons import compare_kinds, compare_models
from simatlas.stats.effects import tabulate_language_effects, tabulate_subset_effects
from simatlas.stats.estimates import tabulate_estimates, tabulate_standings
from simatlas.stats.held_out import HeldOutModel, select_layers
from simatlas.stats.judgments import WHOLE, Judgments
from simatlas.stats.rater_reliability import append_noise_ceilings, tabulate_ceilings

NOISE_LAYERS = (0.0,) * 13
PEAKED_LAYERS = tuple(0.4 - 0.2 * np.linspace(-1, 1, 13) ** 2)
Generator = np.random.Generator


@dataclass(frozen=True)
class Design:
    task: Task
    draw_clusters: Callable[[Generator], np.ndarray]
    cluster_share: float = 1 / 3
    """The share of every variable's variance that is due to the items' clusters."""


class Outcome(NamedTuple):
    ci_low: float
    ci_high: float
    truth: float


def build_judgments(
    ratings: np.ndarray,
    task: Task = WORD_TASK,
    clusters: np.ndarray | None = None,
    subsets: Mapping[tuple[str, str], np.ndarray] | None = None,
) -> Judgments:
    """Without `clusters`, the items are independent."""
    everything = np.ones(len(ratings), bool)
    return Judgments(
        items=pd.RangeIndex(len(ratings)),
        ratings=pd.DataFrame({"en": ratings}),
        subsets={WHOLE: everything, **(subsets or {})},
        item_sets={MAXIMAL_ITEM_SET: everything},
        clusters=np.arange(len(ratings))[:, None] if clusters is None else clusters,
        task=task,
        raters="en",
        item_set=MAXIMAL_ITEM_SET,
        metric=task.metric_names[0],
        resamples=200,
        seed=0,
    )


class Study:
    """One draw of a design. With `has_subsets`, the items are split into two parts of speech that share words."""

    def __init__(self, design: Design, rng: Generator, has_subsets: bool = False) -> None:
        self.design, self.rng, self.clusters = design, rng, design.draw_clusters(rng)
        self.ratings = self.draw_variable()
        is_noun = self.clusters[:, 0] % 3 > 0
        subsets = {("pos", "N"): is_noun, ("pos", "V"): ~is_noun} if has_subsets else {}
        values = np.ones(len(self.ratings)) if design.task.has_options else self.ratings  # with options, item weights
        self.judgments = build_judgments(values, design.task, self.clusters, subsets)

    def draw_variable(self) -> np.ndarray:
        """A standard normal value for each item: the sum of its clusters' effects and its own noise."""
        (item_count, width), share = self.clusters.shape, self.design.cluster_share
        effects = self.rng.normal(size=self.clusters.max() + 1)[self.clusters].sum(axis=1)
        return np.sqrt(share / width) * effects + np.sqrt(1 - share) * self.rng.normal(size=item_count)

    def draw_scores(self, values: tuple[float, ...]) -> pd.DataFrame:
        """items × layers, with independent errors. `values` has each layer's true Pearson's r, or its accuracy."""
        if self.design.task.has_options:
            layers = [(self.draw_variable() < special.ndtri(value)).astype(float) for value in values]
        else:
            layers = [r * self.ratings + np.sqrt(1 - r**2) * self.draw_variable() for r in values]
        return pd.DataFrame(np.transpose(layers), columns=range(len(values)) if len(values) > 1 else [np.nan])

    def draw_model(self, values: tuple[float, ...]) -> HeldOutModel:
        return select_layers(self.draw_scores(values), self.judgments)

    def convert_to_metric(self, value: float) -> float:
        """Spearman's ρ of a bivariate normal distribution with correlation `value`, if that is the design's metric."""
        return 6 / np.pi * np.arcsin(value / 2) if self.design.task.metric_names[0] == "spearman" else value


def draw_all_pairs(word_count: int, rng: Generator) -> np.ndarray:
    return np.transpose(np.triu_indices(word_count, 1))


def draw_random_tuples(item_count: int, cluster_count: int, width: int, rng: Generator) -> np.ndarray:
    clusters = rng.integers(cluster_count, size=(2 * item_count, width))
    return clusters[(np.diff(np.sort(clusters), axis=1) > 0).all(axis=1)][:item_count]


def draw_crossed_pairs(first_count: int, second_count: int, rng: Generator) -> np.ndarray:
    return np.indices((first_count, second_count)).reshape(2, -1).T + np.array([0, first_count])


def draw_zipf_pairs(item_count: int, word_count: int, rng: Generator) -> np.ndarray:
    frequencies = 1 / np.arange(1, word_count + 1)
    pairs = rng.choice(word_count, (2 * item_count, 2), p=frequencies / frequencies.sum())
    return pairs[pairs[:, 0] != pairs[:, 1]][:item_count]


def draw_stems(stem_count: int, items_per_stem: int, rng: Generator) -> np.ndarray:
    return np.repeat(np.arange(stem_count), items_per_stem)[:, None]


def read_outcome(table: pd.DataFrame, truth: float) -> Outcome:
    return Outcome(table["ci_low"].iloc[0], table["ci_high"].iloc[0], truth)


def simulate_standing(design: Design, values: tuple[float, ...], rng: Generator) -> Outcome:
    """The true value is that of the layer which the leaderboard names."""
    study = Study(design, rng)
    model = study.draw_model(values)
    layer = int(model.tabulate_choice()["layer"][0]) if len(values) > 1 else 0
    return read_outcome(tabulate_standings(model), study.convert_to_metric(values[layer]))


def simulate_difference(design: Design, values: tuple[float, ...], rng: Generator) -> Outcome:
    study = Study(design, rng)
    models = {name: study.draw_model(values) for name in "ab"}
    return read_outcome(compare_models([("a", "b")], models, study.judgments), 0)


def simulate_kind_effect(design: Design, rng: Generator) -> Outcome:
    study = Study(design, rng)
    models = {name: study.draw_model((0.4,)) for name in "abcd"}
    return read_outcome(compare_kinds({"wordnet": ["a", "b"], "vectors": ["c", "d"]}, models, study.judgments), 0)


def simulate_subset_effect(design: Design, values: tuple[float, ...], rng: Generator) -> Outcome:
    return read_outcome(tabulate_subset_effects(Study(design, rng, has_subsets=True).draw_model(values)), 0)


def simulate_language_effect(design: Design, is_interaction: bool, rng: Generator) -> Outcome:
    study = Study(design, rng, has_subsets=is_interaction)
    scores = study.draw_scores((0.4,))
    other = 0.4 * scores.to_numpy()[:, 0] + np.sqrt(1 - 0.4**2) * study.draw_variable()
    model = select_layers(scores, study.judgments)
    effects, interactions = tabulate_language_effects(model, pd.DataFrame({"ro": other}), {"ro": "ro"}, {})
    return read_outcome(interactions if is_interaction else effects, 0)


def simulate_added_value(design: Design, rng: Generator) -> Outcome:
    """The model is the baseline plus noise, so it adds nothing."""
    study = Study(design, rng)
    baseline = study.draw_scores((0.5,))
    model = select_layers(baseline + study.draw_variable()[:, None], study.judgments)
    return read_outcome(tabulate_added_value("a", model, ["b"], [], {"b": baseline.to_numpy()[:, 0]}), 0)


def simulate_noise_ceiling(design: Design, rng: Generator) -> Outcome:
    """Each of 4 raters adds noise of variance 1, so the mean rating has reliability 4/5."""
    study = Study(design, rng)
    answers = pd.DataFrame({rater: study.ratings + study.draw_variable() for rater in range(4)})
    answers = answers.reset_index(names="item").melt("item", var_name="rater", value_name="rating")
    ceilings = append_noise_ceilings(tabulate_ceilings(answers, study.judgments))
    return read_outcome(ceilings[ceilings["method"] == "noise-ceiling"], np.sqrt(4 / 5))


def simulate_spline(design: Design, rng: Generator) -> Outcome:
    study = Study(design, rng)
    estimates = tabulate_estimates(study.draw_scores((0.0,)), study.judgments)
    return read_outcome(estimates[estimates["metric"] == "spline_r"], 0)


SPARSE = Design(WORD_TASK, partial(draw_random_tuples, 999, 1028, 2))
DENSE = Design(WORD_TASK, partial(draw_all_pairs, 30))
PAIRS_OF_PAIRS = Design(RELATION_TASK, partial(draw_random_tuples, 700, 80, 2))
STEMS = Design(ANALOGY_TASK, partial(draw_stems, 20, 8), 0.5)
FEW_STEMS = Design(ANALOGY_TASK, partial(draw_stems, 6, 20), 0.5)
TRIPLETS = Design(ANALOGY_TASK, partial(draw_random_tuples, 300, 15, 3))
_CORRELATION_DESIGNS = {
    "999 random pairs of 1,028 words": SPARSE,
    "2,000 random pairs of 300 words": Design(WORD_TASK, partial(draw_random_tuples, 2000, 300, 2)),
    "all pairs of 30 words": DENSE,
    "all pairs of 30 words, no word effects": Design(WORD_TASK, partial(draw_all_pairs, 30), 0),
    "all pairs of 15 words": Design(WORD_TASK, partial(draw_all_pairs, 15), 0.5),
    "20 pairs with no shared word": Design(WORD_TASK, partial(draw_stems, 20, 1)),
    "one word in all 60 pairs": Design(WORD_TASK, partial(draw_crossed_pairs, 1, 60), 0),
    "6 words crossed with 40": Design(WORD_TASK, partial(draw_crossed_pairs, 6, 40)),
    "500 pairs of Zipf-distributed words": Design(WORD_TASK, partial(draw_zipf_pairs, 500, 300)),
    "700 comparisons of 80 pairs": PAIRS_OF_PAIRS,
    "20 comparisons with no shared pair": Design(RELATION_TASK, partial(draw_stems, 20, 1)),
    "1,000 triplets of 40 words": Design(RELATION_TASK, partial(draw_random_tuples, 1000, 40, 3)),
}

Scenario = Callable[[Generator], Outcome]
SCENARIOS: dict[str, Scenario] = {
    **{name: partial(simulate_standing, design, (0.4,)) for name, design in _CORRELATION_DESIGNS.items()},
    "accuracy .7, 20 stems of 8 analogies": partial(simulate_standing, STEMS, (0.7,)),
    "accuracy .97, 20 stems of 8 analogies": partial(simulate_standing, STEMS, (0.97,)),
    "accuracy .7, 6 stems of 20 analogies": partial(simulate_standing, FEW_STEMS, (0.7,)),
    "accuracy .6, 300 triplets of 15 words": partial(simulate_standing, TRIPLETS, (0.6,)),
    "best of 13 noise layers, sparse pairs": partial(simulate_standing, SPARSE, NOISE_LAYERS),
    "best of 13 noise layers, all pairs": partial(simulate_standing, DENSE, NOISE_LAYERS),
    "best of 13 peaked layers, sparse pairs": partial(simulate_standing, SPARSE, PEAKED_LAYERS),
    "best of 13 peaked layers, all pairs": partial(simulate_standing, DENSE, PEAKED_LAYERS),
    "best of 13 chance layers, shared stems": partial(simulate_standing, STEMS, (0.5,) * 13),
    "best of 13 peaked layers, shared stems": partial(simulate_standing, STEMS, tuple(np.add(PEAKED_LAYERS, 0.35))),
    "difference, sparse pairs": partial(simulate_difference, SPARSE, (0.4,)),
    "difference, all pairs": partial(simulate_difference, DENSE, (0.4,)),
    "difference, pairs of pairs": partial(simulate_difference, PAIRS_OF_PAIRS, (0.4,)),
    "difference, shared stems": partial(simulate_difference, STEMS, (0.7,)),
    "difference, shared stems, accuracy .9": partial(simulate_difference, STEMS, (0.9,)),
    "difference, 6 stems": partial(simulate_difference, FEW_STEMS, (0.7,)),
    "difference, triplets": partial(simulate_difference, TRIPLETS, (0.6,)),
    "difference, 13 noise layers each": partial(simulate_difference, DENSE, NOISE_LAYERS),
    "wordnets against vectors": partial(simulate_kind_effect, DENSE),
    "part-of-speech effect": partial(simulate_subset_effect, SPARSE, (0.4,)),
    "part-of-speech effect, all pairs": partial(simulate_subset_effect, DENSE, (0.4,)),
    "part-of-speech effect, 13 noise layers": partial(simulate_subset_effect, SPARSE, NOISE_LAYERS),
    "language effect": partial(simulate_language_effect, DENSE, False),
    "language by part of speech": partial(simulate_language_effect, SPARSE, True),
    "added value": partial(simulate_added_value, DENSE),
    "noise ceiling": partial(simulate_noise_ceiling, PAIRS_OF_PAIRS),
    "spline_r on noise, sparse pairs": partial(simulate_spline, SPARSE),
    "spline_r on noise, all pairs": partial(simulate_spline, DENSE),
}


def measure_coverage(scenario: Scenario, repetitions: int, seed: int = 0) -> float:
    """The share of intervals that contain the true value. Where that is 0, the rest are false "clear" verdicts."""
    rng = np.random.default_rng(seed)
    low, high, truth = np.transpose([scenario(rng) for _ in range(repetitions)])
    return float(np.mean((low <= truth) & (truth <= high)))
