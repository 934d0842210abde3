"""The clustered order and the two-dimensional maps of similarity matrices.

`pairs` is a table with the columns word1 and word2. Distances are ranks, so a map does not depend on the scale.
"""

import numpy as np
import pandas as pd

MAX_DRAWN_WORDS = 50
MAX_DRAWN_MATRICES = 30
MIN_MATRIX_WORDS = 4
MIN_DENSITY = 0.75
"""The share of all pairs of its words that a dataset or category must have to count as a matrix."""
_MIN_MAP_WORDS = 3
_PAIR_COLUMNS = ["word1", "word2"]


def tabulate_matrix_words(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the rows of `matrix_words`. `pairs` also has subset, rating and is_single_answer."""
    tables: list[pd.DataFrame] = []
    for subset, members in pairs.groupby("subset"):
        # A public map must not reveal a single rater's answers, so it is computed without them if possible.
        shared = members[~members["is_single_answer"]]
        has_single_answers = not len(words := _find_matrix_words(shared))
        if has_single_answers and len(shared) < len(members):
            words, shared = _find_matrix_words(members), members
        if not len(words) or len(tables) == MAX_DRAWN_MATRICES:
            continue
        drawn = words[np.sort(np.random.default_rng(seed).permutation(len(words))[:MAX_DRAWN_WORDS])]
        distances = _fill_missing(
            _compute_distances(_locate_pairs(shared, drawn), shared["rating"].to_numpy(), len(drawn))
        )
        table = pd.DataFrame(compute_map(distances), columns=["x", "y"]).assign(word=drawn).iloc[order_words(distances)]
        labels = {"subset": subset, "n_words": len(words), "has_single_answers": has_single_answers}
        tables.append(table.assign(position=range(1, len(drawn) + 1), **labels))
    return pd.concat(tables) if tables else pd.DataFrame()


def tabulate_matrix_maps(scored_pairs: pd.DataFrame, matrix_words: pd.DataFrame) -> pd.DataFrame:
    """Return one model's rows of `matrix_maps`.

    `scored_pairs` has subset, layer, score, and as position1 and position2 its words' positions in `matrix_words`.
    """
    from scipy.linalg import orthogonal_procrustes

    rows = []
    references = {
        subset: (words["word"].to_numpy(), words[["x", "y"]].to_numpy())
        for subset, words in matrix_words.sort_values("position").groupby("subset")
    }
    word_indices, scores = scored_pairs[["position1", "position2"]].to_numpy().T - 1, scored_pairs["score"].to_numpy()
    for (subset, layer), pairs in scored_pairs.groupby(["subset", "layer"], dropna=False).indices.items():
        words, reference_points = references[subset]
        distances = _compute_distances(word_indices[:, pairs], scores[pairs], len(words))
        is_scored = ~np.isnan(distances).all(axis=0)
        if is_scored.sum() >= _MIN_MAP_WORDS and np.ptp(scores[pairs]) > 0:
            points = compute_map(_fill_missing(distances[np.ix_(is_scored, is_scored)]))
            points = points @ orthogonal_procrustes(points, reference_points[is_scored])[0]
            rows += [
                (subset, layer, word, *point) for word, point in zip(words[is_scored], points.tolist(), strict=True)
            ]
    return pd.DataFrame(rows, columns=["subset", "layer", "word", "x", "y"])


def order_words(distances: np.ndarray) -> np.ndarray:
    """Return the indices of the words in the optimal leaf order of an average-linkage clustering."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    return hierarchy.leaves_list(hierarchy.linkage(squareform(distances), "average", optimal_ordering=True))


def compute_map(distances: np.ndarray) -> np.ndarray:
    """Return words × 2 coordinates, by classical multidimensional scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    eigenvalues, eigenvectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return eigenvectors[:, :-3:-1] * np.sqrt(eigenvalues[:-3:-1].clip(0))


def _find_matrix_words(pairs: pd.DataFrame) -> pd.Index:
    """Return the sorted words of `pairs`, or none if they do not form a matrix."""
    indices, words = pd.factorize(pairs[_PAIR_COLUMNS].to_numpy().ravel(), sort=True)
    first, second = np.sort(indices.reshape(-1, 2), axis=1).T
    pair_count = len(np.unique((first * len(words) + second)[first != second]))
    is_matrix = len(words) >= MIN_MATRIX_WORDS and pair_count >= MIN_DENSITY * len(words) * (len(words) - 1) / 2
    return pd.Index(words if is_matrix else [])


def _locate_pairs(pairs: pd.DataFrame, words: pd.Index) -> np.ndarray:
    """Return 2 × pairs indices into `words`, with -1 for any other word."""
    return np.array([words.get_indexer(pairs[column]) for column in _PAIR_COLUMNS])


def _compute_distances(indices: np.ndarray, similarities: np.ndarray, word_count: int) -> np.ndarray:
    """Return a symmetric matrix of descending percentile ranks, with NaN for the diagonal and for missing pairs."""
    is_drawn = (indices >= 0).all(axis=0) & (indices[0] != indices[1])
    ranks = pd.Series(similarities[is_drawn]).rank(ascending=False, pct=True).to_numpy()
    totals, counts = np.zeros((2, word_count, word_count))
    np.add.at(totals, tuple(indices[:, is_drawn]), ranks)
    np.add.at(counts, tuple(indices[:, is_drawn]), 1)
    return (totals + totals.T) / np.where(counts + counts.T > 0, counts + counts.T, np.nan)


def _fill_missing(distances: np.ndarray) -> np.ndarray:
    """A missing pair gets the median rank."""
    return np.nan_to_num(distances, nan=0.5) * (1 - np.eye(len(distances)))
