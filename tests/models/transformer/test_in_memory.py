"""A caller's live model and tokenizer, compared with the directory that they save."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from simatlas import catalogue
from simatlas.api.arguments import convert_models_argument
from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS, ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import RELATION_TASK, WORD_TASK
from simatlas.models.in_memory.network_entry import create_network_entry

FP32 = Runtime(precision="fp32", device="cpu")
BF16 = Runtime(precision="bf16", device="cpu")
SETTINGS = {"reference_sentences": 10, "reference_words": 100}
ITEMS = pd.DataFrame(
    [("dog", "house", "ox", "cart"), ("walnut tree", "river", "fox", "bank")], columns=WORD_COLUMNS
).assign(item=[1, 2])


def load_objects(directory, auto_class=transformers.AutoModel):
    return auto_class.from_pretrained(directory), transformers.AutoTokenizer.from_pretrained(directory)


def compute_scores(entry, runtime=FP32):
    scorer = entry.load_scorer(runtime)
    batches = [ItemBatch.from_frame(ITEMS, task, "en") for task in (WORD_TASK, RELATION_TASK)]
    return np.concatenate([scorer.score_items(batch).values for batch in batches])


def compute_live_scores(model, tokenizer, runtime=FP32):
    return compute_scores(create_network_entry("live", model, tokenizer, **SETTINGS), runtime)


def compute_fingerprint(model, tokenizer, name="live"):
    return create_network_entry(name, model, tokenizer).get_fingerprint(FP32)


def capture_state(model, tokenizer):
    tensors = [*model.named_parameters(), *model.named_buffers()]
    return {
        "tensors": [
            (name, id(tensor), tensor.data_ptr(), tensor.dtype, tensor.requires_grad, tensor.tolist())
            for name, tensor in tensors
        ],
        "modules": [
            (name, id(module), module.training, len(module._forward_hooks), sorted(vars(module)))
            for name, module in model.named_modules()
        ],
        "config": (model.config.to_dict(), model.config._attn_implementation),
        "tokenizer": (tokenizer.backend_tokenizer.to_str(), tokenizer.backend_tokenizer.encode_special_tokens),
        "random_state": torch.get_rng_state().tolist(),
    }


@pytest.mark.parametrize(
    ("architecture", "auto_class", "dtype", "runtime"),
    [
        ("encoder", transformers.AutoModel, torch.float32, FP32),
        ("encoder", transformers.AutoModelForMaskedLM, torch.float32, BF16),
        ("encoder", transformers.AutoModelForSequenceClassification, torch.float16, FP32),
        ("decoder", transformers.AutoModelForCausalLM, torch.bfloat16, BF16),
        ("decoder", transformers.AutoModel, torch.float32, Runtime(device="cpu", acceleration="off")),
        ("encoder-decoder", transformers.AutoModelForSeq2SeqLM, torch.float32, FP32),
    ],
)
def test_scores_equal_saved_checkpoint_and_objects_are_unmodified(
    checkpoint_root, tmp_path, architecture, auto_class, dtype, runtime
):
    model, tokenizer = load_objects(checkpoint_root / architecture, auto_class)
    model.to(dtype).train()
    model.get_input_embeddings().register_forward_hook(lambda *_: pytest.fail("The caller's hook ran."))
    tokenizer("the dog house", truncation=True, max_length=3)
    state = capture_state(model, tokenizer)
    scores = compute_live_scores(model, tokenizer, runtime)
    assert capture_state(model, tokenizer) == state

    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    saved_entry = catalogue.create_model_entry("saved", {"spec": f"hf:{tmp_path}"} | SETTINGS)
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(scores, compute_scores(saved_entry, runtime))


def test_rwkv_weights_are_rescaled_once_and_never_in_the_callers_model(create_checkpoint):
    directory = create_checkpoint("Rwkv")
    expected = compute_scores(catalogue.create_model_entry("saved", {"spec": f"hf:{directory}"} | SETTINGS))
    model, tokenizer = load_objects(directory, transformers.AutoModelForCausalLM)
    for _ in range(2):
        state = capture_state(model, tokenizer)
        np.testing.assert_array_equal(compute_live_scores(model, tokenizer), expected)
        assert capture_state(model, tokenizer) == state
        model(torch.tensor([[1, 2]]))  # rescales the caller's weights


def test_network_shares_storage_with_callers_weights(checkpoint_root):
    model, tokenizer = load_objects(checkpoint_root / "decoder", transformers.AutoModelForCausalLM)
    encoder = create_network_entry("live", model, tokenizer).load_encoder(Runtime(device="cpu", acceleration="off"))
    addresses = {parameter.data_ptr() for parameter in encoder.runner.model.parameters()}
    assert addresses == {parameter.data_ptr() for parameter in model.parameters()}


def test_fingerprint_ignores_name_path_mode_and_truncation_state(checkpoint_root, tmp_path):
    expected = compute_fingerprint(*load_objects(checkpoint_root / "encoder"))
    model, tokenizer = load_objects(checkpoint_root / "encoder")
    tokenizer(["dog", "the dog house"], truncation=True, max_length=3, padding=True)
    model.train().save_pretrained(tmp_path)
    model.config.name_or_path = str(tmp_path)
    assert compute_fingerprint(model, tokenizer, "other") == expected
    assert str(checkpoint_root) not in str(expected)


@pytest.mark.parametrize(
    "modify_objects",
    [
        lambda model, _: model.encoder.layer[1].output.dense.weight.data[3, 5].add_(1e-4),
        lambda model, _: setattr(model.config, "layer_norm_eps", 0.1),
        lambda _, tokenizer: tokenizer.add_tokens(["zebra"]),
        lambda _, tokenizer: setattr(tokenizer, "bos_token", "[MASK]"),
        lambda _, tokenizer: setattr(tokenizer, "model_max_length", 8),
    ],
    ids=["weight", "config", "vocabulary", "special token", "length limit"],
)
def test_fingerprint_depends_on_content(checkpoint_root, modify_objects):
    objects = load_objects(checkpoint_root / "encoder")
    original = compute_fingerprint(*objects)
    modify_objects(*objects)
    assert compute_fingerprint(*objects) != original


def test_training_one_model_does_not_affect_scores_of_its_earlier_copy(checkpoint_root):
    model, tokenizer = load_objects(checkpoint_root / "encoder")
    expected = compute_live_scores(model, tokenizer)
    model.get_input_embeddings().weight.data.square_()
    np.testing.assert_array_equal(compute_live_scores(*load_objects(checkpoint_root / "encoder")), expected)
    assert not np.allclose(compute_live_scores(model, tokenizer), expected)


def test_pickled_entry_keeps_fingerprint_without_weights(checkpoint_root):
    entry = create_network_entry("live", *load_objects(checkpoint_root / "encoder"))
    payload = pickle.dumps(entry)
    assert len(payload) < 5000
    assert pickle.loads(payload).get_fingerprint(FP32) == entry.get_fingerprint(FP32)
    with pytest.raises(InputError, match="cannot run in another process"):
        pickle.loads(payload).load_scorer(FP32)


def test_unsupported_objects_are_refused(checkpoint_root):
    model, tokenizer = load_objects(checkpoint_root / "encoder")
    with pytest.raises(InputError, match="PreTrainedModel first, got BertTokenizer"):
        create_network_entry("live", tokenizer, model)
    with pytest.raises(InputError, match="tokenizer second, got str"):
        create_network_entry("live", model, "bert-base-uncased")
    del model.encoder.layer[1]
    with pytest.raises(InputError, match="live lacks 16 of its weights"):
        compute_live_scores(model, tokenizer)
    with pytest.raises(InputError, match="offloaded"):
        create_network_entry("live", model.to("meta"), tokenizer)
    model.config.quantization_config = {"quant_method": "bitsandbytes"}
    with pytest.raises(InputError, match="quantized"):
        create_network_entry("live", model, tokenizer)


@pytest.mark.parametrize("family", ["prompt", "probe"])
def test_prompt_and_probe_equal_those_of_the_saved_checkpoint(create_checkpoint, family):
    directory = create_checkpoint("Llama")
    model, tokenizer = load_objects(directory, transformers.AutoModelForCausalLM)
    settings = {"prompt": "{a}, {b}", "examples": []} | ({"min_valid_mass": 1e-9} if family == "prompt" else {})
    [live] = convert_models_argument(
        {"live": {"family": family, "checkpoint": (model, tokenizer), **settings}}
    ).values()
    saved = catalogue.create_model_entry("saved", {"spec": f"{family}:{directory}", **settings})
    words = [[f"a{index}", f"b{index}"] for index in range(30)]
    batch = ItemBatch.from_frame(pd.DataFrame(words, columns=WORD_COLUMNS[:2]).assign(item=range(30)), WORD_TASK, "en")
    actual, expected = (
        entry.load_fitted_scorer(FP32).fit_and_score_items(batch, np.arange(30.0))
        if entry.is_fitted()
        else entry.load_scorer(FP32).score_items(batch)
        for entry in (live, saved)
    )
    assert np.ptp(expected.values) > 0
    np.testing.assert_allclose(actual.values, expected.values, atol=1e-5)
    tokenizer.chat_template = "{{ messages[-1].content }}"
    edited = create_network_entry("live", model, tokenizer, family, **settings)
    assert edited.get_fingerprint(FP32) != live.get_fingerprint(FP32)
