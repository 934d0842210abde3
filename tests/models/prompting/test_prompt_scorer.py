"""Prompts and their conversion to scores, with backends whose answers are known."""

import numpy as np
import pandas as pd
import pytest

from simatlas.core.errors import InputError
from simatlas.core.items import ItemBatch
from simatlas.core.language_model import LogProbabilitiesUnavailableError
from simatlas.core.tasks import ANALOGY_TASK, CONTEXT_TASK, RELATION_TASK, TASKS, WORD_TASK
from simatlas.models.contract.sample_items import create_sample_batch
from simatlas.models.prompting.prompt_builder import PromptBuilder
from simatlas.models.prompting.prompt_scorer import LOW_VALID_MASS, PromptScorer, parse_answer
from simatlas.models.prompting.prompt_settings import ParticipantSettings
from simatlas.studies.study import load_study


def create_settings(**settings):
    return ParticipantSettings.parse_fields({"name": "test", "family": "prompt", **settings}, "model test")


def create_items(rows, task=WORD_TASK, item_numbers=None, **columns):
    frame = pd.DataFrame(rows).rename(columns=lambda index: f"word{index + 1}")
    return ItemBatch.from_frame(frame.assign(item=item_numbers or range(1, len(rows) + 1), **columns), task, "en")


class StubBackend:
    """`get_replies(query)` returns probabilities by reply, or a list of sampled replies."""

    def __init__(self, get_replies):
        self.get_replies, self.environment = get_replies, {}

    def format_prompt(self, prompt):
        return prompt.to_text()

    def score_continuations(self, prompts, candidates):
        replies = [self.get_replies(prompt.query) for prompt in prompts]
        if isinstance(replies[0], list):
            raise LogProbabilitiesUnavailableError
        return np.log(
            [[row.get(text, 1e-300) for text in texts] for row, texts in zip(replies, candidates, strict=True)]
        )

    def generate_text(self, prompts, options):
        return [reply for prompt in prompts for reply in self.get_replies(prompt.query)[: options.sample_count]]


def test_rating_is_expected_value_over_valid_answers():
    replies = {"cat, dog": {"2": 0.1, "7": 0.3, "10": 0.5}, "cup, mug": {"9": 0.2, "Sure": 0.8}}
    scores = PromptScorer(create_settings(), StubBackend(replies.get)).score_items(
        create_items([["cat", "dog"], ["cup", "mug"]])
    )
    assert scores.values[0] == pytest.approx((2 * 0.1 + 7 * 0.3) / 0.4)
    assert scores.missing == [None, LOW_VALID_MASS]
    assert scores.environment["prompt"].endswith("{a}, {b}\nAnswer:")


def test_backend_without_log_probabilities_is_sampled():
    replies = {"cat, dog": ["4", " 6.\n", "8", "I'd say 9", "12", "3.5", *[""] * 4], "cup, mug": ["I cannot."] * 10}
    scores = PromptScorer(create_settings(), StubBackend(replies.get)).score_items(
        create_items([["cat", "dog"], ["cup", "mug"]])
    )
    assert (scores.values[0], scores.missing) == (pytest.approx(6), [None, LOW_VALID_MASS])
    assert scores.environment["method"] == "10 samples"


@pytest.mark.parametrize(("reply", "expected"), [("-3", "-3"), ("B.", "B"), ("A good one", None), ("7/9", None)])
def test_reply_is_parsed_strictly(reply, expected):
    assert parse_answer(reply) == expected


@pytest.mark.parametrize("option_count", [2, 3, 5])
def test_position_bias_cancels_over_orders(option_count):
    items = create_items(
        [["hot", "cold", "up", f"w{i}"] for i in range(option_count)], ANALOGY_TASK, [1] * option_count
    )
    biased = PromptScorer(create_settings(), StubBackend(lambda query: {"A": 0.7, "B": 0.2})).score_items(items)
    assert len(set(biased.values)) == 1
    assert biased.values.sum() == pytest.approx(1)

    def select_second_option(query):
        return {line[0]: 0.9 for line in query.splitlines() if line.endswith("up : w1")}

    informed = PromptScorer(create_settings(), StubBackend(select_second_option)).score_items(items)
    assert informed.values == pytest.approx(np.eye(option_count)[1])


def test_example_is_left_out_for_items_that_it_overlaps():
    settings = create_settings(examples=[["Dog", "cat", 4], ["pen", "sky", 0], ["hot", "cold", "down", "up", 9]])
    trials = PromptBuilder(settings, create_items([["cat", "dog"], ["cup", "mug"]])).build_trials()
    assert [trial.prompt.examples for trial in trials] == [(("pen, sky", "0"),), (("Dog, cat", "4"), ("pen, sky", "0"))]
    relations = create_items([["up", "down", "in", "out"], ["up", "sky", "in", "out"]], RELATION_TASK)
    assert [len(trial.prompt.examples) for trial in PromptBuilder(settings, relations).build_trials()] == [0, 1]


def test_correct_option_of_examples_changes_position():
    settings = create_settings(examples=[["a", "b", "c", "right", "wrong"], ["e", "f", "g", "right", "wrong"]])
    items = create_items([["hot", "cold", "up", "down"], ["hot", "cold", "up", "sky"]], ANALOGY_TASK, [1, 1])
    assert PromptBuilder(settings, items).build_trials()[0].prompt.examples == (
        ("a : b\nA. c : right\nB. c : wrong", "A"),
        ("e : f\nA. g : wrong\nB. g : right", "B"),
    )


def test_target_is_marked_in_its_context():
    spans = {"span_start1": 10, "span_end1": 15, "span_start2": 0, "span_end2": 4}
    items = create_items([["bank", "bank"]], CONTEXT_TASK, context1="Banks fee banks.", context2="Bank {it}", **spans)
    [trial] = PromptBuilder(create_settings(), items).build_trials()
    assert trial.prompt.query == "1. Banks fee [banks].\n2. [Bank] {it}"


@pytest.mark.parametrize("task", TASKS.values(), ids=str)
def test_default_prompt_shows_every_compared_word(task):
    items = create_sample_batch(task, [f"word{letter}" for letter in "abcdefghijkl"], "en")
    texts = items.get_texts()[:, [position for side in task.operand_positions for position in side]]
    trials = PromptBuilder(create_settings(), items).build_trials()
    assert {row for trial in trials for row in trial.rows} == set(range(len(items)))
    assert all(word.lower() in trial.prompt.query.lower() for trial in trials for word in texts[list(trial.rows)].flat)


def test_custom_prompt_applies_to_tasks_with_its_placeholders():
    settings = create_settings(prompt="Rate from {low} to {high}.\n\nIs {a} like {b}?", scale=[1, 7])
    [trial] = PromptBuilder(settings, create_items([["cat", "dog"]])).build_trials()
    assert trial.prompt.to_messages() == [{"role": "user", "content": "Rate from 1 to 7.\n\nIs cat like dog?"}]
    assert not settings.uses_question(WORD_TASK)
    with pytest.raises(InputError, match="prompt, scale would have no effect"):
        settings.check_settings_apply({"prompt": "", "scale": ""}, [(ANALOGY_TASK, "en")])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompt": "Rate {word}"}, "placeholders of one task"),
        ({"scale": [7, 1]}, "LOW, HIGH"),
        ({"examples": [["cat", 3]]}, "shape of no task"),
        ({"examples": [["cat", "dog", 10]]}, "outside scale"),
    ],
)
def test_invalid_setting_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        create_settings(**settings)


def test_only_default_prompt_has_anchor_examples():
    def get_answers(**settings):
        [trial] = PromptBuilder(create_settings(**settings), create_items([["cat", "dog"]])).build_trials()
        return [answer for _, answer in trial.prompt.examples]

    assert get_answers(scale=[1, 7]) == ["7", "1"]
    assert get_answers(examples=[]) == get_answers(prompt="{a} {b}") == []


def test_list_of_prompts_gives_variants():
    models = load_study(models=[{"spec": "prompt:owner/model", "prompt": ["{a} {b}", "{b} {a}"]}]).models
    assert [(model.name, model.variant_of, model.prompt) for model in models] == [
        ("model-prompt", None, "{a} {b}"),
        ("model-prompt-2", "model-prompt", "{b} {a}"),
    ]
