"""relation-best: a ridge regression from the hidden states of a prompted language model to SemEval relations."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from simatlas.core.errors import InputError, format_valid_choices
from simatlas.core.items import Pair
from simatlas.core.normalization import canonicalize_word
from simatlas.core.protocols import Embeddings
from simatlas.core.runtime import Runtime
from simatlas.inference.network_runner import NetworkRunner
from simatlas.inference.prompt_prefix import iterate_hidden_states, sort_valid_texts, tokenize_texts
from simatlas.inference.templates import fill_template
from simatlas.models.relations.entries import PromptedEntry
from simatlas.models.relations.pair_encoder import PairEncoder
from simatlas.models.relations.ridge import RelationRidge
from simatlas.models.relations.semeval import RelationNorms
from simatlas.models.state_cache import StateCache
from simatlas.resources.cache import load_or_compute_entry

QUERY_TEMPLATE = " {a} : {b} ->"

_TRAINING_ONLY_SETTINGS = ("folds", "training", "without")


def extract_prompted_states(entry: PromptedEntry, network: NetworkRunner, pairs: Sequence[Pair]) -> Embeddings:
    """Run the network on `entry.prompt` followed by each pair, in both word orders.

    Returns:
        Pairs × blocks × dimensions. For each word order, the blocks are the state of the second word's last token at
        the deepest of `entry.layers`, then the state of the query's last token at each of `entry.layers`.
    """
    canonical_pairs = [[canonicalize_word(word, "en") for word in pair] for pair in pairs]
    queries = [fill_template(QUERY_TEMPLATE, a=a, b=b) for pair in canonical_pairs for a, b in (pair, pair[::-1])]
    texts = tokenize_texts(network.tokenizer, [query.text for query in queries])
    valid_rows = sort_valid_texts(texts)
    values = np.zeros((len(texts), 1 + len(entry.layers), network.model.config.hidden_size), np.float32)
    token_ids = [texts[row].ids for row in valid_rows]
    hidden_states = iterate_hidden_states(network, entry.prompt, token_ids, sorted(entry.layers))
    for row, states in zip(valid_rows, hidden_states, strict=True):
        values[row, 0] = states[texts[row].find_token_index(queries[row].spans[1][1] - 1), -1].cpu()
        values[row, 1:] = states[-1].cpu()
    missing = [forward.missing or reverse.missing for forward, reverse in zip(texts[::2], texts[1::2], strict=True)]
    return Embeddings(values.reshape(len(pairs), -1, values.shape[2]), missing)


class PromptedEncoder(PairEncoder):
    """Encodes pairs with `RelationRidge`. The states of the pairs in `norms` are cached, so they are extracted once.

    Raises:
        InputError: `entry.without` names a relation that is not in `norms`.
    """

    def __init__(self, entry: PromptedEntry, runtime: Runtime, norms: RelationNorms) -> None:
        fingerprint, relation_names = entry.get_fingerprint(runtime), norms.relations.relation
        if unknown_names := sorted(set(entry.without) - set(relation_names)):
            choices = format_valid_choices(unknown_names[0], relation_names)
            raise InputError(f"{entry.name}: `without`: SemEval has no relation {unknown_names[0]!r}. {choices}")
        state_settings = {name: value for name, value in fingerprint.items() if name not in _TRAINING_ONLY_SETTINGS}
        extract_states = partial(extract_prompted_states, entry)
        self.state_cache = StateCache(entry, runtime, state_settings, norms.pairs, extract_states)
        self.environment = self.state_cache.environment
        norms = norms.drop_relations(entry.without)
        self._ridge = RelationRidge(norms, self.state_cache.get_states(norms.pairs).values, entry.training, entry.folds)
        self._parameters = load_or_compute_entry("trained", [fingerprint, norms.examples], self._ridge.fit_parameters)

    def encode_pairs(self, pairs: Sequence[Pair], language: str) -> Embeddings:
        """Return the vectors that `RelationRidge.compute_vectors` describes."""
        states = self.state_cache.get_states(pairs)
        return Embeddings(self._ridge.compute_vectors(self._parameters, pairs, states.values), states.missing)
