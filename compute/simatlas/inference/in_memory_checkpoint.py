"""A checkpoint that is backed by a caller's live model and tokenizer instead of files."""

import copy
import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import torch
import transformers
from transformers.models.auto.auto_factory import _get_model_class

from simatlas.core.errors import InputError
from simatlas.inference.checkpoint import Checkpoint
from simatlas.resources.cache import compute_cache_key

IN_MEMORY = "in memory"
"""The value of `checkpoint` in the provenance."""

_UNHASHED_CONFIG_KEYS = {"_name_or_path", "architectures", "dtype", "transformers_version"}
"""`from_pretrained` and `save_pretrained` set these. The weight hash covers the tensor names and dtypes."""


@dataclass(frozen=True)
class InMemoryCheckpoint(Checkpoint):
    """Builds new networks from a model's configuration and state dict, as `from_pretrained` does from saved files.

    A new network shares the storage of the caller's tensors unless its dtype or device differs. It has its own modules,
    parameters and configuration, so patching it does not affect the caller, and the caller's hooks do not run.
    `revision` is a hash of the content at the time of `from_objects`.
    """

    is_network_reusable: ClassVar[bool] = False  # the caller may later update the shared tensors in place

    model: Any = field(default=None, compare=False, repr=False)
    tokenizer: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def from_objects(cls, name: str, model: Any, tokenizer: Any) -> Self:
        """Validate and hash `model` and `tokenizer`. `name` is used only in messages.

        Raises:
            InputError: The network cannot be rebuilt from the configuration and state dict of `model`, or `tokenizer`
                does not provide character offsets.
        """
        _validate_objects(name, model, tokenizer)
        tokenizer = _copy_tokenizer(tokenizer)
        config = json.loads(model.config.to_json_string(use_diff=False))
        config = {key: value for key, value in config.items() if key not in _UNHASHED_CONFIG_KEYS}
        config["stop_ids"] = model.generation_config.eos_token_id if model.can_generate() else None
        return cls(name, compute_cache_key(_hash_weights(model), config, _hash_tokenizer(tokenizer)), model, tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        """Omit the objects: multiprocessing would move the caller's tensors to shared memory."""
        return type(self), (self.name, self.revision)

    def pin_revision(self) -> Self:
        return self

    def download_files(self) -> None:
        """There are no files."""

    def get_fingerprint(self) -> dict[str, str | None]:
        return {"checkpoint": IN_MEMORY, "revision": self.revision}

    def load_tokenizer(self) -> Any:
        self._check_objects_available()
        return self.tokenizer

    def load_model(self, has_lm_head: bool, dtype: Any) -> tuple[Any, dict[str, Any]]:
        self._check_objects_available()
        config = type(self.model.config).from_dict(self.model.config.to_dict())
        mapping = transformers.MODEL_FOR_CAUSAL_LM_MAPPING if has_lm_head else transformers.MODEL_MAPPING
        weights = self.model.state_dict()
        # RWKV rescales some weights in place on its first forward pass in eval mode, and records that in this flag.
        is_rescaled = getattr(self.model.base_model, "layers_are_rescaled", None)
        if is_rescaled is False:
            weights = {name: tensor.clone() for name, tensor in weights.items()}
        with torch.random.fork_rng(devices=[]):  # an absent pooler is initialized randomly
            network, report = _get_model_class(config, mapping).from_pretrained(
                None,
                config=config,
                state_dict=weights,
                dtype=self.model.dtype if dtype == "auto" else dtype,
                output_loading_info=True,
            )
        if has_lm_head and self.model.can_generate():  # it holds the tokens that end a reply
            network.generation_config = copy.deepcopy(self.model.generation_config)
        if is_rescaled:
            network.base_model.layers_are_rescaled = True
        return network, report

    def read_weight_metadata(self) -> list[Any]:
        self._check_objects_available()
        return list(self.model.parameters())

    def _check_objects_available(self) -> None:
        if self.model is None:
            raise InputError(
                f"model {self.name} is in memory and cannot run in another process. "
                "Save it with save_pretrained, and give hf:FOLDER."
            )


def _validate_objects(name: str, model: Any, tokenizer: Any) -> None:
    if not isinstance(model, transformers.PreTrainedModel):
        raise InputError(
            f"model {name}: expected (model, tokenizer) with a transformers PreTrainedModel first, "
            f"got {type(model).__name__}. Unwrap it, or merge its adapters."
        )
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerFast):
        raise InputError(
            f"model {name}: expected (model, tokenizer) with a fast transformers tokenizer second, "
            f"got {type(tokenizer).__name__}."
        )
    if type(model.config) not in transformers.MODEL_MAPPING or getattr(model.config, "quantization_config", None):
        raise InputError(
            f"model {name}: {type(model).__name__} is quantized or is not an architecture of transformers.AutoModel. "
            "Wrap it in a class with the plug-in methods."
        )
    if any(parameter.is_meta for parameter in model.parameters()):
        raise InputError(
            f"model {name}: some weights are offloaded (device meta). Load all of them, or give hf:FOLDER."
        )


def _copy_tokenizer(tokenizer: Any) -> Any:
    """Return a copy without truncation and padding, which each call to a tokenizer overwrites in its backend."""
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    return tokenizer


def _hash_tokenizer(tokenizer: Any) -> str:
    return compute_cache_key(
        type(tokenizer).__name__,
        tokenizer.backend_tokenizer.to_str(),
        tokenizer.special_tokens_map,
        sorted(tokenizer.all_special_ids),
        tokenizer.model_max_length,
        tokenizer.truncation_side,
        tokenizer.chat_template,
    )


def _hash_weights(model: Any) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(model.state_dict().items()):
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
