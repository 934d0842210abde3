"""Running many short texts after one long prompt, with a key-value cache and sequence packing where they are valid."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache

from simatlas.inference.network_runner import NetworkRunner
from simatlas.inference.verification import LINEAR_LAYERS, are_outputs_close, verify_optimization
from simatlas.resources import progress

logger = logging.getLogger("simatlas")

_PACK_TOKENS = 384  # attention cost is quadratic in it, and the linear layers gain little from more

TokenIds = Sequence[int]
Pack = Sequence[TokenIds]


class TextOutput(NamedTuple):
    """The output of the network for the tokens of one text."""

    hidden_states: list[torch.Tensor]
    """By layer, tokens × units."""
    logits: torch.Tensor | None
    """Tokens × vocabulary, for all tokens or the requested number of final ones."""


_OutputsByPack = dict[int, list[TextOutput]]


class _PlainRunner:
    """Runs the prompt and one text as a single sequence, without a cache or an attention mask."""

    def __init__(
        self, network_runner: NetworkRunner, network: Any, prompt_ids: TokenIds, logit_count: int | None
    ) -> None:
        self.network_runner, self.network, self.prompt_ids = network_runner, network, prompt_ids
        self.logit_count = logit_count if "logits_to_keep" in signature(network.forward).parameters else None

    def run_pack(self, pack: Pack) -> list[TextOutput]:
        start = len(self.prompt_ids)
        return [self._run_sequence([*self.prompt_ids, *ids], [range(start, start + len(ids))])[0] for ids in pack]

    def _run_sequence(self, ids: TokenIds, text_indices: Sequence[Sequence[int]], **inputs: Any) -> list[TextOutput]:
        """Run `ids`, and return one output per element of `text_indices`, the indices in `ids` of a text's tokens."""
        input_ids = torch.tensor([ids], device=self.network_runner.device)
        logit_indices = [indices[-(self.logit_count or 0) :] for indices in text_indices]
        kept_indices = torch.tensor([index for indices in logit_indices for index in indices], device=input_ids.device)
        if self.logit_count:
            inputs["logits_to_keep"] = kept_indices
        output = self.network(input_ids=input_ids, output_hidden_states=True, **inputs)
        layers = torch.stack([states[0] for states in self.network_runner.get_hidden_states(output, input_ids)])
        logits: Sequence[torch.Tensor | None] = [None] * len(text_indices)
        if "logits" in output:
            kept_logits = output.logits[0] if self.logit_count else output.logits[0, kept_indices]
            logits = kept_logits.split([len(indices) for indices in logit_indices])
        return [
            TextOutput(list(layers[:, list(indices)]), text_logits)
            for indices, text_logits in zip(text_indices, logits, strict=True)
        ]


class _CachedRunner(_PlainRunner):
    """Runs the prompt once. A pack is one sequence that holds the trie of its texts, so a shared prefix runs once.

    Each token attends only to the prompt and to its own path in the trie.
    """

    cache: Any = None

    def run_pack(self, pack: Pack) -> list[TextOutput]:
        if self.cache is None:
            self.cache = DynamicCache()
            self._run_sequence(self.prompt_ids, [[len(self.prompt_ids) - 1]], cache=self.cache, use_cache=True)
        ids, paths = _build_trie(pack)
        inputs = self._create_packing_inputs(paths, len(ids)) if len(pack) > 1 else {}
        outputs = self._run_sequence(ids, paths, cache=self.cache, use_cache=True, **inputs)
        self.cache.crop(-len(ids))
        return outputs

    def _create_packing_inputs(self, paths: Sequence[Sequence[int]], node_count: int) -> dict[str, torch.Tensor]:
        is_visible = torch.zeros(node_count, node_count, dtype=torch.bool)
        for path in map(torch.tensor, paths):
            is_visible[path[:, None], path] = path[:, None] >= path
        is_visible = is_visible.to(self.network_runner.device)
        mask = torch.nn.functional.pad(~is_visible * torch.finfo(torch.float32).min, (len(self.prompt_ids), 0))
        positions = len(self.prompt_ids) + is_visible.sum(dim=1) - 1
        return {"position_ids": positions[None], "attention_mask": mask[None, None]}


def _build_trie(pack: Pack) -> tuple[list[int], list[list[int]]]:
    """Return the token id of each node, parents first, and the node indices of each text's tokens."""
    nodes: dict[tuple[int, ...], int] = {}
    paths = [[nodes.setdefault(tuple(ids[: index + 1]), len(nodes)) for index in range(len(ids))] for ids in pack]
    return [prefix[-1] for prefix in nodes], paths


def iterate_outputs(
    network_runner: NetworkRunner,
    network: Any,
    prompt_ids: TokenIds,
    texts: Sequence[TokenIds],
    logit_count: int | None = None,
) -> Iterator[TextOutput]:
    """Yield the output of `network` for each text, as if it alone followed `prompt_ids`.

    Consecutive texts share the work on a common prefix, so sorted `texts` run fastest.
    If `logit_count` is set, logits may be computed for only that many final tokens of a text.
    """
    if not texts:
        return
    plain_runner = _PlainRunner(network_runner, network, prompt_ids, logit_count)
    runner, packs, checked_outputs = _select_runner(plain_runner, texts)
    with progress.track_progress("texts", len(texts)) as advance:
        for index, pack in enumerate(packs):
            outputs = checked_outputs.pop(index, None) or runner.run_pack(pack)
            advance(len(pack))
            yield from outputs


def _select_runner(
    plain_runner: _PlainRunner, texts: Sequence[TokenIds]
) -> tuple[_PlainRunner, list[Pack], _OutputsByPack]:
    """Return the fastest runner that reproduces `plain_runner`, its packs, and the checked packs' outputs."""
    network_runner = plain_runner.network_runner
    single_texts: list[Pack] = [[ids] for ids in texts]
    is_cache_useful = plain_runner.prompt_ids and len(texts) > 1
    if not (is_cache_useful and network_runner.verified.get(LINEAR_LAYERS)):
        return plain_runner, single_texts, {}
    for name, packs in [("sequence packing", _group_into_packs(texts)), ("prompt cache", single_texts)]:
        runner = _CachedRunner(network_runner, plain_runner.network, plain_runner.prompt_ids, plain_runner.logit_count)
        outputs: _OutputsByPack = {}
        if verify_optimization(network_runner, name, partial(_check_runner, runner, plain_runner, packs, outputs)):
            network_runner.verified["prompt cache"] = True
            return runner, packs, outputs
        logger.warning("%s does not reproduce this model's plain forward pass, and is disabled.", name.capitalize())
    return plain_runner, single_texts, {}


def _check_runner(
    runner: _PlainRunner, plain_runner: _PlainRunner, packs: Sequence[Pack], outputs: _OutputsByPack
) -> bool:
    """Compare the texts with the largest sequence index and position, which exceed an attention window first.

    The second run also exposes any recurrent state that the first leaves in the cache. Both are stored in `outputs`.
    """
    last_nodes = [[path[-1] for path in _build_trie(pack)[1]] for pack in packs]
    lengths = [[len(ids) for ids in pack] for pack in packs]
    for sizes in (last_nodes, lengths):
        pack_index = sizes.index(max(sizes, key=max))
        text_index = sizes[pack_index].index(max(sizes[pack_index]))
        outputs[pack_index] = runner.run_pack(packs[pack_index])
        [expected] = plain_runner.run_pack([packs[pack_index][text_index]])
        actual = outputs[pack_index][text_index]
        if not are_outputs_close(actual.hidden_states, expected.hidden_states, runner.network_runner.precision):
            return False
    return True


def _group_into_packs(texts: Sequence[TokenIds]) -> list[Pack]:
    packs: list[list[TokenIds]] = []
    for ids in texts:
        if not packs or sum(map(len, packs[-1])) + len(ids) > _PACK_TOKENS:
            packs.append([])
        packs[-1].append(ids)
    return list(packs)
