"""Enabling each optimization only if it reproduces the plain forward pass of the unmodified network."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from simatlas.inference.acceleration import replace_linear_layers
from simatlas.inference.architecture import compute_relative_errors
from simatlas.inference.batch_optimizations import PADDING_ID
from simatlas.inference.devices import is_out_of_memory
from simatlas.inference.network_runner import NetworkRunner

logger = logging.getLogger("simatlas")

LINEAR_LAYERS = "linear layers"
_FP32_MAX_ERROR = 1e-3
_BF16_MEAN_ERROR = 5e-2


def are_outputs_close(actual: Sequence[torch.Tensor], expected: Sequence[torch.Tensor], precision: str) -> bool:
    """Compare two lists of layer outputs by relative error: in fp32 of each token, in bf16 of each layer's mean."""
    errors = [compute_relative_errors(*pair) for pair in zip(actual, expected, strict=True)]
    if precision == "bf16":
        return all(layer_errors.mean() <= _BF16_MEAN_ERROR for layer_errors in errors)
    return all(layer_errors.max() <= _FP32_MAX_ERROR for layer_errors in errors)


def verify_optimization(runner: NetworkRunner, name: str, check: Callable[[], bool]) -> bool:
    """Run `check` and record its result under `name`. An exception means that the architecture is incompatible."""
    try:
        runner.verified[name] = check()
    except Exception as error:  # each architecture rejects an unsupported input or module with its own exception type
        if is_out_of_memory(error):
            raise
        logger.debug("The check of %s raised an exception.", name, exc_info=True)
        runner.verified[name] = False
    return runner.verified[name]


def accelerate_and_verify(runner: NetworkRunner, precision: str, *, is_batched: bool = True) -> bool:
    """Patch the network of `runner` in place and, if `is_batched`, enable the batch optimizations that pass.

    Return False if the patched network differs from the unmodified one. The runner must then be discarded.
    """
    token_ids = runner.trial_token_ids
    unpatched_outputs = _run_plain_pass(runner, token_ids)
    unpatched_states = {length: _read_states(runner, token_ids[:, :length]) for length in (3, 4) if is_batched}

    def check_linear_layers() -> bool:
        runner.precision = precision
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        runner.optimizations = replace_linear_layers(runner.model, dtype)
        return are_outputs_close(_run_plain_pass(runner, token_ids), unpatched_outputs, precision)

    def check_batch_optimization(attribute: str, length: int, tolerance: float) -> bool:
        """`tolerance` bounds the change from the patched network, since bf16 rounding could hide a small error."""
        before = _read_states(runner, token_ids[:, :length])
        setattr(runner.optimizations, attribute, True)
        after = _read_states(runner, np.where(np.arange(4) < length, token_ids, PADDING_ID))
        return are_outputs_close(after, unpatched_states[length], precision) and all(
            compute_relative_errors(*pair).max() <= tolerance for pair in zip(after, before, strict=True)
        )

    if not verify_optimization(runner, LINEAR_LAYERS, check_linear_layers):
        return False
    if not is_batched:
        return True
    # Padding changes the order of attention's sums, and one last digit can change how bf16 rounds.
    for attribute, length, tolerance in [
        ("padding", 3, 1e-2 if precision == "bf16" else 1e-4),
        ("prefix_sharing", 4, 1e-5),
        ("output_pruning", 4, 1e-5),
    ]:
        check = partial(check_batch_optimization, attribute, length, tolerance)
        setattr(runner.optimizations, attribute, verify_optimization(runner, attribute.replace("_", " "), check))
    return True


@torch.inference_mode()
def _run_plain_pass(runner: NetworkRunner, token_ids: np.ndarray) -> list[torch.Tensor]:
    """Return the hidden states and, for a language model, the logits."""
    output = runner.model(input_ids=torch.from_numpy(token_ids).to(runner.device), output_hidden_states=True)
    return [*output.hidden_states, *([output.logits] if "logits" in output else [])]


def _read_states(runner: NetworkRunner, token_ids: np.ndarray) -> list[torch.Tensor]:
    """Return each layer's states of the tokens at even indices, which are the only ones marked as read."""
    is_read = np.indices(token_ids.shape)[1] % 2 == 0
    return [states[is_read] for states in runner.run_batch(token_ids, is_read)]
