"""The hidden states of a trained model's examples, which are extracted once and then read from the disk cache."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from simatlas.core.items import Pair
from simatlas.core.protocols import Embeddings
from simatlas.core.runtime import Runtime
from simatlas.inference.loading import load_network
from simatlas.inference.network_runner import NetworkRunner
from simatlas.models.checkpoint_entry import CheckpointEntry
from simatlas.resources.cache import CacheEntry, load_or_compute_entry

Query = TypeVar("Query", str, Pair)


class StateCache(Generic[Query]):
    """Loads the language model of `entry` only if a state is not cached.

    Args:
        entry: The model whose checkpoint is run.
        runtime: The precision, device and acceleration.
        fingerprint: The settings that determine the states.
        training_queries: The queries whose states are cached.
        extract_states: Returns one row of states per query.
    """

    def __init__(
        self,
        entry: CheckpointEntry,
        runtime: Runtime,
        fingerprint: Mapping[str, Any],
        training_queries: Iterable[Query],
        extract_states: Callable[[NetworkRunner, Sequence[Query]], Embeddings],
    ) -> None:
        self._entry, self._runtime = entry, entry.resolve_runtime(runtime)
        self._extract_states: Callable[[NetworkRunner, Sequence[Query]], Embeddings] = extract_states
        self._rows: dict[Query, int] = {query: row for row, query in enumerate(sorted(set(training_queries)))}
        cached = load_or_compute_entry("prompted", [fingerprint, list(self._rows)], self._extract_training_states)
        self._states, self.environment = cached["states"], cached["environment"]

    def get_states(self, queries: Sequence[Query]) -> Embeddings:
        """Return the states of `queries`, running the network only on those that are not training queries."""
        states = self._states[[self._rows.get(query, 0) for query in queries]]
        missing = np.full(len(queries), None)
        if uncached_rows := [row for row, query in enumerate(queries) if query not in self._rows]:
            extracted = self._extract_states(self._load_network(), [queries[row] for row in uncached_rows])
            states[uncached_rows], missing[uncached_rows] = extracted.values, extracted.missing
        return Embeddings(states, list(missing))

    def _load_network(self) -> NetworkRunner:
        return load_network(self._entry.get_checkpoint(), self._runtime, head=True)

    def _extract_training_states(self) -> CacheEntry:
        network = self._load_network()
        return {"states": self._extract_states(network, list(self._rows)).values, "environment": network.environment}
