"""Tiny random networks of real architectures, compared with the plain forward pass of the unmodified network."""

import logging
import shutil

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
import transformers

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS, ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import ANALOGY_TASK
from simatlas.inference import acceleration, loading, prompt_prefix, prompt_runners
from simatlas.inference.checkpoint import Checkpoint

FP32 = Runtime(precision="fp32", device="cpu")
UNACCELERATED = Runtime(device="cpu", acceleration="off")
ANALOGIES = [
    ("ox", "cart", "is", "cat"),
    ("a", "b", "c", "d"),
    ("hippopotamus", "river", "bee", "honeycomb"),
    ("e", "f", "g", "h"),
]


@pytest.fixture(autouse=True)
def _propagate_log_records(monkeypatch):
    """An earlier in-process CLI call disables propagation, which `caplog` requires."""
    monkeypatch.setattr(logging.getLogger("simatlas"), "propagate", True)


def load_unmodified_model(directory):
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    return transformers.AutoModelForCausalLM.from_pretrained(directory).eval().requires_grad_(False), tokenizer


def compute_expected_log_probabilities(directory):
    network, tokenizer = load_unmodified_model(directory)
    start_ids = [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]
    expected = []
    for a, b, c, d in ANALOGIES:
        context_ids = start_ids + tokenizer(f"Analogies:\n {a} : {b} :: {c} : ", add_special_tokens=False).input_ids
        answer_ids = tokenizer(f"{d}\n", add_special_tokens=False).input_ids
        logits = network(torch.tensor([context_ids + answer_ids])).logits[0, len(context_ids) - 1 : -1]
        expected.append(logits.log_softmax(dim=1)[range(len(answer_ids)), answer_ids].sum().item())
    return expected


def score_analogies(directory, runtime):
    scorer = catalogue.create_model_entry("gpt2-large-zero-shot", {"checkpoint": directory}).load_scorer(runtime)
    items = pd.DataFrame(ANALOGIES, columns=WORD_COLUMNS).assign(item=range(len(ANALOGIES)))
    scores = scorer.score_items(ItemBatch.from_frame(items, ANALOGY_TASK, "en"))
    return scores.values, scores.environment["acceleration"]


def encode_word(directory, runtime=FP32, **settings):
    entry = catalogue.create_model_entry(
        "tiny", {"spec": f"hf:{directory}", "units": "raw", "pooling": "last"} | settings
    )
    return entry.load_encoder(runtime).encode_words(["hippopotamus", "ox"], "en").values[1].numpy()


@pytest.mark.parametrize(
    ("architecture", "expected_optimizations"),
    [
        ("Granite", {"sequence packing", "prompt cache"}),
        ("Cohere", {"sequence packing", "prompt cache"}),
        ("Gemma2", {"sequence packing", "prompt cache"}),
        ("Qwen2", {"sequence packing", "prompt cache"}),
        ("OPT", {"sequence packing", "prompt cache"}),
        ("Mistral", {"prompt cache"}),
        ("Bloom", {"prompt cache"}),
        ("Rwkv", set()),
        ("Mamba", set()),
    ],
)
def test_log_probabilities_match_plain_forward_pass(
    create_checkpoint, monkeypatch, caplog, architecture, expected_optimizations
):
    monkeypatch.setattr(prompt_runners, "_PACK_TOKENS", 70)  # the longest text shares the second pack
    directory = create_checkpoint(architecture)
    scores, optimizations = score_analogies(directory, FP32)
    assert scores == pytest.approx(compute_expected_log_probabilities(directory), abs=1e-3)
    assert {"sequence packing", "prompt cache"} & set(optimizations.split(", ")) == expected_optimizations
    assert ("plain forward pass" in caplog.text) == (len(expected_optimizations) < 2)


def test_acceleration_off_leaves_network_unmodified(create_checkpoint, monkeypatch):
    monkeypatch.setattr(acceleration, "FastLinear", None)
    monkeypatch.setattr(prompt_runners, "DynamicCache", None)
    directory = create_checkpoint("Granite")
    scores, optimizations = score_analogies(directory, UNACCELERATED)
    assert scores == pytest.approx(compute_expected_log_probabilities(directory), abs=1e-5)
    assert optimizations == "off"


def test_incorrect_linear_layers_fall_back_to_unmodified_network(create_checkpoint, monkeypatch, caplog):
    directory = create_checkpoint("GPT2")
    expected = encode_word(directory, UNACCELERATED)
    apply_layer = acceleration.PackedLinear.__call__
    monkeypatch.setattr(acceleration.PackedLinear, "__call__", lambda self, states: 1.05 * apply_layer(self, states))
    np.testing.assert_array_equal(encode_word(directory), expected)
    assert "Using its plain forward pass" in caplog.text


@pytest.mark.parametrize("architecture", ["Rwkv", "Mamba", "FalconMamba", "Mamba2", "Qwen2"])
def test_layer_index_counts_blocks_after_start_token(create_checkpoint, architecture):
    directory = create_checkpoint(architecture)
    network, tokenizer = load_unmodified_model(directory)
    assert (tokenizer.bos_token_id is None) == (architecture == "Qwen2")
    blocks = network.base_model.blocks if architecture == "Rwkv" else network.base_model.layers
    block_inputs = []
    for block in blocks:
        block.register_forward_pre_hook(lambda _module, inputs: block_inputs.append(inputs[0]))
    last_states = network.base_model(torch.tensor([[0, *tokenizer(" ox").input_ids]])).last_hidden_state
    expected = torch.cat([*block_inputs, last_states])[:, -1].numpy()
    np.testing.assert_allclose(encode_word(directory), expected, atol=1e-3, rtol=1e-4)
    assert np.abs(encode_word(directory, word_bos=False) - expected).max() > 1e-2


@pytest.mark.parametrize("architecture", ["Rwkv", "OPT"])
def test_prompted_states_match_plain_forward_pass(create_checkpoint, architecture):
    directory = create_checkpoint(architecture)
    runner = loading.load_network(Checkpoint(directory), FP32, head=True)
    [text] = prompt_prefix.tokenize_texts(runner.tokenizer, [" ox : cart ->"])
    [states] = prompt_prefix.iterate_hidden_states(runner, "prompt\n", [text.ids], layers=[1, 3])
    network, tokenizer = load_unmodified_model(directory)
    input_ids = torch.tensor([[0, *tokenizer("prompt\n ox : cart ->").input_ids]])
    hidden_states = network(input_ids, output_hidden_states=True).hidden_states
    first_block_states = hidden_states[0 if architecture == "Rwkv" else 1]
    np.testing.assert_allclose(states[-1], torch.cat([first_block_states, hidden_states[-1]])[:, -1], atol=1e-3)


@pytest.mark.parametrize("head", [False, True])
def test_missing_decoder_weights_are_refused(create_checkpoint, tmp_path, head):
    directory = shutil.copytree(create_checkpoint("OPT"), tmp_path / "incomplete")
    weights = safetensors.torch.load_file(directory / "model.safetensors")
    weights = {name: tensor.clone() for name, tensor in weights.items() if "layers.1.fc1" not in name}
    safetensors.torch.save_file(weights, directory / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks 2 of its weights"):
        loading.load_network(
            catalogue.create_model_entry("tiny", {"spec": f"hf:{directory}"}).get_checkpoint(), FP32, head=head
        )


def test_bidirectional_network_is_refused_for_generative_scores(create_checkpoint):
    with pytest.raises(InputError, match="not a causal language model"):
        score_analogies(create_checkpoint("Bert"), FP32)
