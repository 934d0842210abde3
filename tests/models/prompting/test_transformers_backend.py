"""The local backend against plain forward passes of unmodified networks."""

import shutil

import numpy as np
import pytest
import torch
import transformers

from simatlas.core.language_model import Prompt, SamplingOptions
from simatlas.core.runtime import Runtime
from simatlas.inference.checkpoint import Checkpoint
from simatlas.inference.transformers_backend import TransformersBackend

RUNTIME = Runtime(precision="fp32")
PROMPTS = [Prompt("Rate.", (("ox, cow", "8"),), query) for query in ("cat, dog", "hippopotamus, a", "cup, mug")]
CHAT_TEMPLATE = (
    "{{ strftime_now('%Y') }}{% for m in messages %}<{{ m.role[0] }}> {{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}<a>{% endif %}"
)
ARCHITECTURES = ["Llama", "GPT2", "Qwen2", "Gemma2", "Granite", "Cohere", "Mistral", "GPTNeo", "OPT", "Bloom", "Mamba"]


def load_reference(directory):
    """Return a function that gives a continuation's probability and the last state of the text before it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    network = transformers.AutoModelForCausalLM.from_pretrained(directory)

    @torch.no_grad()
    def run_plain_pass(text, continuation):
        ids, start = tokenizer.encode(text + continuation), len(tokenizer.encode(text))
        output = network(torch.tensor([ids]), output_hidden_states=True, use_cache=False)
        distributions = output.logits[0, start - 1 : -1].double().softmax(1)
        return float(distributions[range(len(ids) - start), ids[start:]].prod()), output.hidden_states[-1][0, start - 1]

    return run_plain_pass


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_probabilities_and_states_equal_plain_forward_pass(create_checkpoint, architecture):
    directory = create_checkpoint(architecture)
    backend, run_plain_pass = TransformersBackend(Checkpoint(directory), RUNTIME), load_reference(directory)
    actual = backend.score_continuations(PROMPTS, [["1", "10", "25"]] * 3)
    states = dict(backend.iterate_final_states(PROMPTS, [("1", "10", "25")] * 3))
    for row, prompt in enumerate(PROMPTS):
        text = (backend.tokenizer.bos_token or "") + f"Rate.\n\nox, cow\nAnswer: 8\n\n{prompt.query}\nAnswer:"
        (one, state), (ten, _), (other, _) = (run_plain_pass(text, answer) for answer in (" 1", " 10", " 25"))
        np.testing.assert_allclose(actual[row], np.log([one - ten, ten, other]), atol=2e-4)
        np.testing.assert_allclose(states[row][-1], state, atol=1e-3)
        assert len(states[row]) == 4


def test_answers_reuse_the_forward_passes_of_a_probe(create_checkpoint):
    directory = create_checkpoint("Llama")
    backend, run_plain_pass = TransformersBackend(Checkpoint(directory), RUNTIME), load_reference(directory)
    prompts = [Prompt("Rate.", (), query) for query in ("cat, dog", "cat, dogs", "ox, cow", "cat, cow", "cat, dog")]
    states = dict(backend.iterate_final_states(prompts, [("1", "2", "10")] * 5))
    passes = []
    with backend.runner.model.register_forward_pre_hook(lambda *_: passes.append(None)):
        actual = TransformersBackend(Checkpoint(directory), RUNTIME).score_continuations(
            prompts, [["1", "2", "10"]] * 5
        )
    assert not passes
    for row, prompt in enumerate(prompts):
        text = backend.format_prompt(prompt)
        (one, state), (two, _), (ten, _) = (run_plain_pass(text, answer) for answer in (" 1", " 2", " 10"))
        np.testing.assert_allclose(actual[row], np.log([one - ten, two, ten]), atol=2e-4)
        np.testing.assert_allclose(states[row][-1], state, atol=1e-3)


def test_chat_template_determines_text_and_answer_separator(create_checkpoint, tmp_path):
    directory = shutil.copytree(create_checkpoint("Llama", (("Ġ", "7"),)), tmp_path / "chat")
    (directory / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    backend = TransformersBackend(Checkpoint(str(directory)), RUNTIME)
    text = "2025<u> Rate.\n\nox, cow<|endoftext|><a> 8<|endoftext|><u> cat, dog<|endoftext|><a>"
    assert backend.format_prompt(PROMPTS[0]) == text
    expected = [load_reference(directory)(text, answer)[0] for answer in (" 7", " 8")]
    np.testing.assert_allclose(backend.score_continuations(PROMPTS, [["7", "8"]] * 3)[0], np.log(expected), atol=2e-4)


def test_long_prompt_and_special_token_are_not_run(create_checkpoint):
    backend = TransformersBackend(Checkpoint(create_checkpoint("GPT2")), RUNTIME)
    prompts = [Prompt("", (), query) for query in ("x" * 600, "a<|endoftext|>", "cat")]
    assert np.isnan(backend.score_continuations(prompts, [["1", "2"]] * 3)).all(axis=1).tolist() == [True, True, False]


def test_samples_follow_probabilities_and_are_reproducible(create_checkpoint):
    backend = TransformersBackend(Checkpoint(create_checkpoint("Llama")), RUNTIME)
    options = SamplingOptions(sample_count=3000, max_tokens=1)
    replies = backend.generate_text(PROMPTS[:1], options)
    assert backend.generate_text(PROMPTS[1::-1], options)[3000:] == replies
    run_plain_pass, text = load_reference(create_checkpoint("Llama")), backend.format_prompt(PROMPTS[0])
    letters = "abcdefghijklmnopqrstuvwxyz"
    expected = [run_plain_pass(text, letter)[0] for letter in letters]
    np.testing.assert_allclose([replies.count(letter) / 3000 for letter in letters], expected, atol=0.01)
