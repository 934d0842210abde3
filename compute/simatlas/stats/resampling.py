"""The bootstrap resamples of a dataset's clusters, which all of its models share."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

_MAX_WEIGHT_COUNT = 100_000_000  # items × resamples; a large dataset needs few resamples, because errors average out
_MIN_RESAMPLES = 100
_CHUNK_WEIGHT_COUNT = 4_000_000
_MAX_CACHED_WEIGHT_COUNT = 16_000_000


class ResampleChunk(NamedTuple):
    """Both arrays are items × resamples."""

    weights: np.ndarray
    is_out_of_bag: np.ndarray


class ClusterBootstrap:
    """Clusters get Poisson(1) counts, and an item's weight is the product of its clusters' counts.

    An item is out of bag if all of its clusters have the count 0. `clusters` is `Sample.sampled_clusters`.
    """

    def __init__(self, clusters: np.ndarray, resamples: int, seed: int) -> None:
        self._clusters, self._seed = clusters, seed
        self._resample_count = min(resamples, max(_MAX_WEIGHT_COUNT // len(clusters), _MIN_RESAMPLES))

    def get_chunks(self) -> Iterable[ResampleChunk]:
        """Return the same resamples on every call. Those of a large dataset are drawn again, to bound the memory."""
        is_cached = len(self._clusters) * self._resample_count <= _MAX_CACHED_WEIGHT_COUNT
        return self._cached_chunks if is_cached else self._draw_chunks()

    @cached_property
    def _cached_chunks(self) -> list[ResampleChunk]:
        return list(self._draw_chunks())

    def _draw_chunks(self) -> Iterator[ResampleChunk]:
        clusters, rng = self._clusters, np.random.default_rng(self._seed)
        chunk_size = max(_CHUNK_WEIGHT_COUNT // len(clusters), 1)
        for start in range(0, self._resample_count, chunk_size):
            shape = clusters.max() + 2, min(chunk_size, self._resample_count - start)
            counts = rng.poisson(size=shape).astype(np.float32)
            is_absent = counts == 0
            # NO_CLUSTER indexes the last row, which must affect neither the weight nor the out-of-bag status.
            counts[-1], is_absent[-1] = 1, True
            weights, is_out_of_bag = counts[clusters[:, 0]], is_absent[clusters[:, 0]]
            for column in clusters.T[1:]:
                weights *= counts[column]
                is_out_of_bag &= is_absent[column]
            yield ResampleChunk(weights, is_out_of_bag)
