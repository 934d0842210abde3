"""Inter-rater reliability, the noise ceiling derived from it, and human accuracy on analogies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from simatlas.stats.correlation import compute_correlation
from simatlas.stats.estimate import Estimate
from simatlas.stats.intervals import summarise_correlation
from simatlas.stats.judgments import MIN_ITEMS, Judgments
from simatlas.stats.rater_panel import MEAN_DECIMALS
from simatlas.stats.sample import MIN_INTERVAL_ITEMS, Sample

SPLIT_COUNT = 20
MAX_RATER_PAIRS = 5000
"""With more pairs of raters, pairwise agreement is the mean over a random sample of this many."""
_MAX_PAIRED_RATERS = 2000  # bounds the raters × raters matrix of shared item counts
_BATCH_SIZE = 20_000

_Series = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Item indices, and two vectors of ratings of those items."""


def tabulate_ceilings(answers: pd.DataFrame, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `agreement_ceilings` for one group's `answers` (item, rater, rating), in linear time.

    pairwise: the mean correlation of two raters. one-vs-rest: of a rater with the others' mean. split-half: of two
    random halves' means, stepped up to the whole group by the Spearman–Brown formula.
    """
    if not (estimates := estimate_agreement(answers, judgments)):
        return pd.DataFrame()
    rows = {method: summarise_correlation(estimate) for method, estimate in estimates.items()}
    rows["split-half"] = {
        column: -1 if r <= -1 / 3 else 2 * r / (1 + r) for column, r in rows["split-half"].items()
    }  # the formula reaches -1 at r = -1/3
    table = pd.DataFrame(rows).T.dropna(subset="value")
    return table.assign(n_raters=answers["rater"].nunique()).reset_index(names="method")


def estimate_agreement(
    answers: pd.DataFrame, judgments: Judgments, only_method: str | None = None
) -> dict[str, Estimate]:
    """Return the mean correlation by method, with split-half not yet stepped up. It is empty for a single rater."""
    means = answers.groupby(["rater", "item"])["rating"].mean().reset_index()
    rater_indices, raters = pd.factorize(means["rater"])
    item_indices, items = pd.factorize(means["item"], sort=True)
    if len(raters) < 2 or len(items) < MIN_ITEMS:
        return {}
    ratings = sparse.csr_array((means["rating"].to_numpy(float), (rater_indices, item_indices)))
    presence = sparse.csr_array((np.ones(len(means)), (rater_indices, item_indices)))
    sample, rng = judgments.get_sample(judgments.items.isin(items)), np.random.default_rng(judgments.seed)
    series = {
        "split-half": _iterate_halves(ratings, presence, rng),
        "pairwise": _iterate_rater_pairs(ratings, presence, rng),
        "one-vs-rest": _iterate_raters(ratings, presence),
    }
    methods = [only_method] if only_method else series
    return {method: _average_correlations(series[method], judgments.metric, sample) for method in methods}


def append_noise_ceilings(agreement: pd.DataFrame) -> pd.DataFrame:
    """`agreement` with a noise-ceiling row for each positive split-half reliability: its square root."""
    if "method" not in agreement:
        return agreement
    reliability = agreement[(agreement["method"] == "split-half") & (agreement["value"] > 0)]
    roots = {
        name: np.sqrt(column.clip(0)) for name, column in reliability.filter(["value", "ci_low", "ci_high"]).items()
    }
    return pd.concat([agreement, reliability.assign(method="noise-ceiling", **roots)])


def tabulate_human_accuracy(person_accuracy: pd.DataFrame, judgments: Judgments) -> pd.DataFrame:
    """Return the rows of `human_accuracy`. The input is per person, so the percentile bootstrap resamples people."""
    rows = []
    for (grouping, subset), accuracy in person_accuracy.groupby(["grouping", "subset"])["accuracy"]:
        low, high = 0.0, 1.0
        if len(accuracy) >= MIN_INTERVAL_ITEMS:
            resamples = np.random.default_rng(judgments.seed).choice(accuracy, (judgments.resamples, len(accuracy)))
            low, high = np.quantile(resamples.mean(axis=1), [0.025, 0.975])
        quartiles = dict(zip(["q1", "median", "q3"], accuracy.quantile([0.25, 0.5, 0.75]), strict=True))
        summary = {"value": accuracy.mean(), "ci_low": low, "ci_high": high, "sd": accuracy.std(), "n": len(accuracy)}
        rows.append({"grouping": grouping, "subset": subset} | summary | quartiles)
    return pd.DataFrame(rows)


def _average_correlations(series: Iterable[_Series], metric: str, sample: Sample) -> Estimate:
    """The mean of the defined correlations, each computed on its own items."""
    total, count, influence = 0.0, 0, np.zeros(sample.item_count)
    for batch in _batch_by_length(one for one in series if len(one[0]) >= MIN_ITEMS):
        items, x, y = map(np.array, zip(*batch, strict=True))
        values, item_influence = compute_correlation(x, y, metric)
        is_defined = ~np.isnan(values)
        total, count = total + values[is_defined].sum(), count + is_defined.sum()
        np.add.at(influence, items[is_defined].ravel(), item_influence[is_defined].ravel())
    return Estimate(np.array(total / count if count else np.nan), influence / max(count, 1), sample)


def _batch_by_length(series: Iterable[_Series]) -> Iterator[list[_Series]]:
    """Yield lists of equally long series, holding about _BATCH_SIZE items at a time."""
    batches, item_count = defaultdict(list), 0
    for one in series:
        batches[len(one[0])].append(one)
        if (item_count := item_count + len(one[0])) >= _BATCH_SIZE:
            yield from batches.values()
            batches, item_count = defaultdict(list), 0
    yield from batches.values()


def _get_answers(ratings: sparse.csr_array, rater: int) -> tuple[np.ndarray, np.ndarray]:
    """One rater's item indices and ratings. A rating of 0 is stored explicitly."""
    entries = slice(*ratings.indptr[rater : rater + 2])
    return ratings.indices[entries], ratings.data[entries]


def _iterate_rater_pairs(
    ratings: sparse.csr_array, presence: sparse.csr_array, rng: np.random.Generator
) -> Iterator[_Series]:
    raters = rng.permutation(ratings.shape[0])[:_MAX_PAIRED_RATERS]
    shared_counts = (presence[raters] @ presence[raters].T).toarray()
    pairs = raters[np.argwhere(np.triu(shared_counts >= MIN_ITEMS, 1))]
    for pair in pairs[rng.permutation(len(pairs))[:MAX_RATER_PAIRS]]:
        (items_a, a), (items_b, b) = (_get_answers(ratings, rater) for rater in pair)
        items, indices_a, indices_b = np.intersect1d(items_a, items_b, assume_unique=True, return_indices=True)
        yield items, a[indices_a], b[indices_b]


def _iterate_raters(ratings: sparse.csr_array, presence: sparse.csr_array) -> Iterator[_Series]:
    totals, counts = ratings.sum(axis=0), presence.sum(axis=0)
    for rater in range(ratings.shape[0]):
        items, own = _get_answers(ratings, rater)
        is_shared = counts[items] > 1
        items, own = items[is_shared], own[is_shared]
        yield items, own, ((totals[items] - own) / (counts[items] - 1)).round(MEAN_DECIMALS)


def _iterate_halves(
    ratings: sparse.csr_array, presence: sparse.csr_array, rng: np.random.Generator
) -> Iterator[_Series]:
    item_ratings, item_presence = ratings.T, presence.T
    for _ in range(SPLIT_COUNT):
        halves = np.eye(2)[rng.permutation(ratings.shape[0]) % 2]
        totals, counts = (item_ratings @ halves).T, (item_presence @ halves).T
        items = np.flatnonzero(counts.all(axis=0))
        first, second = (totals[:, items] / counts[:, items]).round(MEAN_DECIMALS)
        yield items, first, second
