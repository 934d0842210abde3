"""Loading and accelerating a network. At most one is kept in memory between requests."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers

from simatlas.core.arrays import convert_to_numpy
from simatlas.core.errors import InputError, UnavailableError
from simatlas.core.runtime import Runtime
from simatlas.inference import memory
from simatlas.inference.checkpoint import Checkpoint
from simatlas.inference.devices import is_out_of_memory, place_network, release_cached_memory
from simatlas.inference.network_runner import NetworkRunner
from simatlas.inference.precision import resolve_precision
from simatlas.inference.templates import fill_template
from simatlas.inference.verification import accelerate_and_verify
from simatlas.inference.weight_storage import choose_storage_dtype, enable_fp32_arithmetic

logger = logging.getLogger("simatlas")

_PROBE_WORDS = (
    "river bank oak tree hot cold doctor hospital wheel bicycle whisper shout hammer nail lamb sheep "
    "brave coward rain flood pencil write island ocean thief steal honey sweet minute hour violin orchestra"
)
_runner_cache: dict[tuple[Checkpoint, Runtime, bool], NetworkRunner] = {}


def load_network(checkpoint: Checkpoint, runtime: Runtime, *, head: bool = False) -> NetworkRunner:
    """Load `checkpoint`, or return the previous network if the arguments are the same.

    Args:
        checkpoint: The weights and the tokenizer.
        runtime: The precision, device and acceleration.
        head: Load the network as a causal language model.

    Raises:
        InputError: Weights or tokenizer files are missing, or `head` is true and the network is not causal.
        UnavailableError: The checkpoint or the device is not available.
    """
    key = (checkpoint.pin_revision(), resolve_precision(checkpoint, runtime, head=head), head)
    if key in _runner_cache:
        return _runner_cache[key]
    _runner_cache.clear()
    memory.enable_heap_reuse()
    runner = _load_accelerated_runner(*key)
    if checkpoint.is_network_reusable:
        _runner_cache[key] = runner
    return runner


def _load_accelerated_runner(checkpoint: Checkpoint, runtime: Runtime, head: bool) -> NetworkRunner:
    runner = _load_unpatched_runner(checkpoint, runtime, head)
    if runtime.acceleration == "off":
        return runner
    if accelerate_and_verify(runner, runtime.precision, is_batched=not head):  # prompts run as one packed sequence
        memory.trim_heap()
        return runner
    logger.warning(
        "%s: accelerated linear layers do not reproduce the unmodified network. Using its plain forward pass in fp32.",
        checkpoint.name,
    )
    del runner
    return _load_unpatched_runner(checkpoint, runtime.model_copy(update={"precision": "fp32"}), head)


def _load_unpatched_runner(checkpoint: Checkpoint, runtime: Runtime, head: bool) -> NetworkRunner:
    """Return a runner that computes in fp32 with the network's own layers."""
    _release_memory()
    tokenizer = read_tokenizer(checkpoint)
    runner = None
    with _report_exhausted_memory(checkpoint):
        if (dtype := choose_storage_dtype(checkpoint, runtime)) != torch.float32:
            runner = _create_upcasting_runner(read_network(checkpoint, head, dtype), tokenizer, runtime)
            _release_memory()
        if runner is None:
            network = place_network(read_network(checkpoint, head, torch.float32), runtime.device)
            runner = NetworkRunner(network, tokenizer)
    if head and not runner.is_causal:
        raise InputError(f"{checkpoint.name} is not a causal language model: its tokens attend to later tokens.")
    return runner


def _create_upcasting_runner(network: Any, tokenizer: Any, runtime: Runtime) -> NetworkRunner | None:
    """Return None if the network uses a layer's weights without calling the layer, as Mamba does."""
    enable_fp32_arithmetic(network)
    network = place_network(network, runtime.device)
    try:
        return NetworkRunner(network, tokenizer)
    except RuntimeError as error:  # its trial passes multiply tensors of different dtypes
        if is_out_of_memory(error):
            raise
        logger.debug("The network cannot run on 16-bit weights.", exc_info=True)
        return None


@contextmanager
def _report_exhausted_memory(checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise UnavailableError(
            f"{checkpoint.name} does not fit in the free memory of the device. Try --precision bf16 or --device cpu."
        ) from error


def _release_memory() -> None:
    gc.collect()
    memory.trim_heap()
    release_cached_memory()


def measure_bf16_error(checkpoint: Checkpoint, runtime: Runtime, head: bool) -> float:
    """Return the largest change that bf16 causes in a probe cosine, or infinity if bf16 fails verification."""
    _runner_cache.clear()
    fp32_runtime = Runtime(precision="fp32", device=runtime.device)
    bf16_runtime = Runtime(precision="bf16", device=runtime.device)
    if choose_storage_dtype(checkpoint, fp32_runtime) != choose_storage_dtype(checkpoint, bf16_runtime):
        fp32_runtime = Runtime(precision="fp32", device="cpu")  # the device may have room only for the bf16 weights
    expected = _compute_probe_cosines(_load_unpatched_runner(checkpoint, fp32_runtime, head))
    runner = _load_unpatched_runner(checkpoint, bf16_runtime, head)
    if not accelerate_and_verify(runner, "bf16"):
        return float("inf")
    return float(np.abs(_compute_probe_cosines(runner) - expected).max())


def _compute_probe_cosines(runner: NetworkRunner) -> np.ndarray:
    """Return the cosines among fixed pairs, and among their isolated words, at every layer.

    Isolated words are the harder case: their states differ little, so z-scoring magnifies the rounding.
    """
    words = _PROBE_WORDS.split()
    texts = [fill_template(" {a} is related to {b}", a=a, b=b) for a, b in zip(words[::2], words[1::2], strict=True)]
    word_texts = [fill_template(" {word}", word=word) for word in words]
    pair_states = convert_to_numpy(runner.encode_spans(texts).values)
    word_states = convert_to_numpy(runner.encode_spans(word_texts, bos=runner.start_token_id is not None).values)
    cosines = []
    for states, vectors in [
        (pair_states, pair_states[:, 0] - pair_states[:, 1]),
        (word_states, word_states[:, 0] - word_states.mean(axis=(0, 1))),
    ]:
        vectors /= states.std(axis=(0, 1)) + 1e-6
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12
        cosines.append(np.einsum("ald,bld->lab", vectors, vectors).ravel())
    return np.concatenate(cosines)


def read_tokenizer(checkpoint: Checkpoint) -> Any:
    """Return the tokenizer of `checkpoint`.

    Raises:
        InputError: The tokenizer is absent or does not provide character offsets.
    """
    _silence_transformers()
    tokenizer = checkpoint.load_tokenizer()
    if not tokenizer.is_fast:
        raise InputError(f"{checkpoint.name} has no tokenizer that provides character offsets (a tokenizer.json).")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when the files are absent
        raise InputError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer in the model's directory.")
    return tokenizer


def read_network(checkpoint: Checkpoint, head: bool, dtype: torch.dtype | str) -> Any:
    """Return the unmodified network, the encoder of an encoder–decoder, or the text tower of a dual encoder.

    Args:
        checkpoint: The weights.
        head: Load the network as a causal language model.
        dtype: The dtype of the weights, or `auto` for the stored one.

    Raises:
        InputError: The checkpoint lacks a weight that the hidden states depend on.
    """
    _silence_transformers()
    model, report = checkpoint.load_model(head, dtype)
    unused_modules = {"pooler", "decoder"} if model.config.is_encoder_decoder else {"pooler"}
    missing_keys = [key for key in report["missing_keys"] if unused_modules.isdisjoint(key.split("."))]
    if missing_keys:  # transformers initializes these randomly
        raise InputError(f"{checkpoint.name} lacks {len(missing_keys)} of its weights, such as {min(missing_keys)}.")
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    if not head and hasattr(model, "text_model") and hasattr(model, "vision_model"):  # CLIP, SigLIP
        model = model.text_model
    model.config.use_cache = model.config.get_text_config().use_cache = False
    return model.eval().requires_grad_(False)


def _silence_transformers() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
