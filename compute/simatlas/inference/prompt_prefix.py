"""The log probabilities and hidden states of short texts that follow one prompt."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from simatlas.core.errors import InputError
from simatlas.inference.architecture import find_block_list_name
from simatlas.inference.network_runner import UNKNOWN_TOKEN, NetworkRunner
from simatlas.inference.prompt_runners import TokenIds, iterate_outputs

MAX_TOKENS = 128
"""The longest text that may follow a prompt."""
TOO_LONG = "too many tokens"


class TokenizedText(NamedTuple):
    """The token ids of a text, and the character offset at which each token ends."""

    ids: list[int]
    end_offsets: list[int]
    missing: str | None
    """Why the text cannot be scored, or None."""

    def find_token_index(self, character_offset: int) -> int:
        """Return the index of the token that contains the character at `character_offset`."""
        return bisect_right(self.end_offsets, character_offset)


def tokenize_texts(tokenizer: Any, texts: Sequence[str]) -> list[TokenizedText]:
    """Tokenize without special tokens: a word such as <|endoftext|> is not parsed as one."""
    encoded = tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True)
    return [
        TokenizedText(
            ids,
            [end for _, end in offsets],
            TOO_LONG if len(ids) > MAX_TOKENS else UNKNOWN_TOKEN if tokenizer.unk_token_id in ids else None,
        )
        for ids, offsets in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
    ]


def sort_valid_texts(texts: Sequence[TokenizedText]) -> list[int]:
    """Return the indices of the texts that can be run, in the order in which they share the most prefixes."""
    return sorted((row for row, text in enumerate(texts) if text.missing is None), key=lambda row: texts[row].ids)


@torch.inference_mode()
def compute_log_probabilities(
    network_runner: NetworkRunner, prompt: str, texts: Sequence[TokenIds], start_indices: Sequence[int]
) -> list[float]:
    """Return the log probability of each text's tokens from its start index on, given `prompt` and the earlier ones.

    The logits come from the language model's own forward pass, which applies any scaling and soft-capping.

    Raises:
        InputError: `prompt` leaves fewer than `MAX_TOKENS` positions.
    """
    log_probabilities = []
    outputs = iterate_outputs(network_runner, network_runner.model, _tokenize_prompt(network_runner, prompt), texts)
    for ids, start, output in zip(texts, start_indices, outputs, strict=True):
        assert output.logits is not None
        distributions = output.logits[start - 1 : -1].log_softmax(dim=1)
        log_probabilities.append(float(distributions[range(len(ids) - start), ids[start:]].sum()))
    return log_probabilities


@torch.inference_mode()
def iterate_hidden_states(
    network_runner: NetworkRunner, prompt: str, texts: Sequence[TokenIds], layers: Sequence[int]
) -> Iterator[torch.Tensor]:
    """Yield tokens × layers × units for each text, as if it alone followed `prompt`.

    The network is truncated after the deepest of `layers`, whose states have therefore passed the final layer norm.

    Raises:
        InputError: `prompt` leaves fewer than `MAX_TOKENS` positions, or a layer does not exist.
    """
    with _truncate_blocks(network_runner.model.base_model, max(layers)) as network:
        for output in iterate_outputs(network_runner, network, _tokenize_prompt(network_runner, prompt), texts):
            yield torch.stack([output.hidden_states[layer] for layer in layers], dim=1)


def get_position_limit(network_runner: NetworkRunner) -> int | None:
    """Return the network's context length. Mamba and BLOOM have none."""
    config = network_runner.model.config.get_text_config()
    return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)


def _tokenize_prompt(network_runner: NetworkRunner, prompt: str) -> list[int]:
    bos_token_id = network_runner.tokenizer.bos_token_id
    prompt_ids = [bos_token_id] * (bos_token_id is not None) + tokenize_texts(network_runner.tokenizer, [prompt])[0].ids
    position_limit = get_position_limit(network_runner)
    if position_limit and len(prompt_ids) + MAX_TOKENS > position_limit:
        raise InputError(
            f"The prompt has {len(prompt_ids)} tokens. Shorten it to {position_limit - MAX_TOKENS} for this model."
        )
    return prompt_ids


@contextmanager
def _truncate_blocks(network: Any, block_count: int) -> Iterator[Any]:
    """Yield `network` with only its first `block_count` blocks."""
    block_list_name = find_block_list_name(network)
    blocks = network.get_submodule(block_list_name)
    if block_count > len(blocks):
        raise InputError(f"The model has no layer {block_count}. Its layers are 0 to {len(blocks)}.")
    network.set_submodule(block_list_name, blocks[:block_count])
    try:
        yield network
    finally:
        network.set_submodule(block_list_name, blocks)
