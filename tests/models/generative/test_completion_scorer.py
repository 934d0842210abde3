"""Log probabilities of the generative family."""

import pandas as pd
import pytest
import torch
import transformers

from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.items import WORD_COLUMNS, ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import ANALOGY_TASK
from simatlas.inference import devices, precision, prompt_runners
from simatlas.models.contract import check_scorer

FP32 = Runtime(precision="fp32", device="cpu")
ITEMS = [("dog", "dog house", "bee", "hive"), ("ox", "cart", "is", "cat"), ("a", "b", "<|endoftext|>", "școală")]


def score_rows(rows, directory, runtime=FP32, **settings):
    entry = catalogue.create_model_entry("gpt2-large-zero-shot", {"checkpoint": directory} | settings)
    items = pd.DataFrame(rows, columns=WORD_COLUMNS).assign(item=range(len(rows)))
    return entry.load_scorer(runtime).score_items(ItemBatch.from_frame(items, ANALOGY_TASK, "en"))


def test_scorer_contract_holds_for_every_supported_task(create_checkpoint):
    settings = {"checkpoint": create_checkpoint("GPT2"), "shots": 1, "tasks": ["relation", "analogy"]}
    check_scorer(catalogue.create_model_entry("gpt2-large-zero-shot", settings))


@pytest.mark.parametrize("architecture", ["GPT2", "Llama", "GPTNeo"])
@pytest.mark.parametrize("shots", [0, 1])
def test_scores_equal_negative_loss_of_unbatched_text(create_checkpoint, architecture, shots, monkeypatch):
    monkeypatch.setattr(prompt_runners, "_PACK_TOKENS", 70)  # two texts in the first pack, and a second pack after it
    directory = create_checkpoint(architecture, merges=(("Ġ", "c"),))
    network = transformers.AutoModelForCausalLM.from_pretrained(directory).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory, split_special_tokens=True)
    expected = []
    for a, b, c, d in ITEMS:
        context = "Analogies:\n" + " hot = cold, up = down\n" * shots + f" {a} = {b}, {c} ="
        ids = torch.tensor([[0, *tokenizer(f"{context} {d}\n").input_ids]])
        context_length = 1 + len(tokenizer(context if d == "cat" else context + " ").input_ids)  # " c" is one token
        labels = ids.masked_fill(torch.arange(ids.shape[1]) < context_length, -100)
        expected.append(-network(ids, labels=labels).loss.item() * (ids.shape[1] - context_length))
    settings = {"template": "{a} = {b}, {c} = {d}", "examples": [("hot", "cold", "up", "down")], "shots": shots}
    assert score_rows(ITEMS, directory, **settings).values == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("requested", "expected"), [("auto", "fp32"), ("bf16", "bf16")])
def test_log_probabilities_use_bf16_only_on_request(create_checkpoint, monkeypatch, requested, expected):
    monkeypatch.setattr(devices, "has_native_bf16", lambda device: True)
    monkeypatch.setattr(precision, "BF16_TOLERANCE", 2)
    scores = score_rows(ITEMS, create_checkpoint("GPT2"), Runtime(precision=requested, device="cpu"))
    assert scores.environment["precision"] == expected
    assert (scores.values == score_rows(ITEMS, create_checkpoint("GPT2")).values).all() == (expected == "fp32")


def test_item_over_token_limit_is_missing_and_does_not_affect_others(create_checkpoint):
    scores = score_rows([("a" * 5000, "b", "c", "d"), ITEMS[0]], create_checkpoint("GPT2"))
    assert scores.missing == ["too many tokens", None]
    assert scores.values[1] == pytest.approx(score_rows(ITEMS[:1], create_checkpoint("GPT2")).values[0], abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "{a} {b} {d} {c}"}, "end with {d}"),
        ({"shots": 9}, "shots=9 exceeds the number of examples"),
        ({"heading": "a" * 500}, "Shorten it to 384"),
    ],
)
def test_invalid_settings_are_refused(create_checkpoint, settings, message):
    with pytest.raises(InputError, match=message):
        score_rows(ITEMS, create_checkpoint("GPT2"), **settings)
