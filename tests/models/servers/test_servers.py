"""`openai:` and `openai-embeddings:`, through the official client, against a mock server."""

import itertools
import math
import os
import re
import threading

import pandas as pd
import pytest

from simatlas.catalogue import create_model_entry
from simatlas.core.errors import InputError, UnavailableError
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK, get_task
from simatlas.inference.server_backend import sum_candidate_probabilities
from simatlas.inference.server_client import ServerError
from simatlas.models.prompting.prompt_scorer import LOW_VALID_MASS


def build_reply(text, probabilities=None, finish_reason="stop", refusal=None):
    logprobs = None
    if probabilities:
        alternatives = [{"token": token, "logprob": math.log(value)} for token, value in probabilities.items()]
        logprobs = {"content": [alternatives[0] | {"top_logprobs": alternatives}]}
    message = {"role": "assistant", "content": text, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "served-1", "choices": [choice]}


def build_error(status, message="failed", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, {"retry-after-ms": 1} if headers is None else headers


SEVEN = build_reply("7", {"7": 0.6, " 3": 0.2, "The": 0.2})


def get_item_index(body):
    return int(re.search(r"left(\d+)", body["messages"][-1]["content"])[1])


def score_items(item_count=1, **settings):
    frame = pd.DataFrame({"item": range(item_count), "word1": [f"left{i}" for i in range(item_count)], "word2": "b"})
    scorer = create_model_entry("m", {"spec": "openai:m", **settings}).load_scorer(Runtime())
    return scorer.score_items(ItemBatch.from_frame(frame, WORD_TASK, "en"))


def test_rating_is_expected_value_and_invalid_replies_are_missing(server):
    replies = [
        SEVEN,
        build_reply(None, refusal="No."),
        build_reply("It depends", {"It": 0.9, "5": 0.1}),
        build_reply("7", {"7": 1}, "content_filter"),
        build_error(400, code="context_length_exceeded"),
    ]
    server.create_response = lambda body: replies[get_item_index(body)]
    scores = score_items(5)
    assert scores.values[0] == pytest.approx((7 * 0.6 + 3 * 0.2) / 0.8)
    assert scores.missing == [None, *[LOW_VALID_MASS] * 4]
    assert scores.environment["served_model"] == "served-1"
    assert len(server.requests) == 5
    assert server.authorization == f"Bearer {server.api_key}"


def test_sampled_prefix_is_divided_by_next_token():
    def build_token(probabilities):
        alternatives = [[text, math.log(value)] for text, value in probabilities.items()]
        return [*alternatives[0], alternatives]

    tokens = [{" ": 0.5, "9": 0.4, "90": 0.1}, {"1": 0.8, "9": 0.2}, {"0": 0.75, ".": 0.25}]
    probabilities = sum_candidate_probabilities(list(map(build_token, tokens)), ["1", "9", "10"])
    assert probabilities == pytest.approx([0.5 * 0.8 * 0.25, 0.4 + 0.5 * 0.2, 0.5 * 0.8 * 0.75])


@pytest.mark.parametrize(
    ("first_response", "settings"),
    [
        (build_reply("4"), {}),
        (build_error(400, "'logprobs' is not supported with this model."), {}),
        (build_reply("4", {"<think>": 1}), {}),
        (build_reply("9", {"9": 0.6, "1": 0.4}), {"scale": [0, 10]}),
        (SEVEN, {"scale": [-3, 7]}),
    ],
)
def test_replies_are_sampled_without_usable_log_probabilities(server, first_response, settings):
    texts = itertools.cycle([("4", "stop"), (" 6.", "stop"), ("1", "length"), ("About 2", "stop"), ("2.5", "stop")])

    def create_response(body):
        if body.get("logprobs"):
            return first_response
        text, finish_reason = next(texts)
        return build_reply(text, finish_reason=finish_reason)

    server.create_response = create_response
    scores = score_items(2, concurrency=1, **settings)
    assert scores.values.tolist() == [5, 5]
    assert scores.environment["method"] == "10 samples"
    assert len(server.requests) <= 21


def test_multi_digit_tokens_use_log_probabilities(server):
    server.create_response = lambda body: build_reply("10", {"10": 0.5, "1": 0.5})
    assert score_items(scale=[0, 10]).values.tolist() == [5.5]


def test_replies_are_sampled_if_model_answers_ten_in_two_tokens(server):
    ten = build_reply("10", {"1": 0.5, "9": 0.5})
    ten["choices"][0]["logprobs"]["content"] += build_reply("0", {"0": 1})["choices"][0]["logprobs"]["content"]
    replies = [build_reply("9", {"9": 0.5, "1": 0.5}), ten]
    samples = itertools.cycle([build_reply("9"), build_reply("10")])
    server.create_response = lambda body: replies[get_item_index(body)] if body.get("logprobs") else next(samples)
    assert score_items(2, concurrency=1).values.tolist() == [9, 9]


def test_sampling_fallback_respects_max_requests(server):
    server.create_response = lambda body: build_reply("4")
    with pytest.raises(InputError, match="31 requests, which exceeds max_requests = 30"):
        score_items(3, max_requests=30)
    assert len(server.requests) == 1


def test_reasoning_model_gets_max_completion_tokens_and_a_message(server):
    rejection = build_error(400, "Use 'max_completion_tokens'.")
    server.create_response = lambda body: rejection if "max_tokens" in body else build_reply("", finish_reason="length")
    with pytest.raises(ServerError, match="higher max_tokens"):
        score_items(5)
    assert [body.get("max_completion_tokens") for body in server.requests] == [None, 8]


def test_requests_are_concurrent(server):
    barrier = threading.Barrier(4, timeout=60)

    def create_response(body):
        if get_item_index(body):
            barrier.wait()
        return SEVEN

    server.create_response = create_response
    assert score_items(5, retries=0).missing == [None] * 5


def test_transient_failures_are_retried_and_retry_after_is_honoured(server, monkeypatch):
    delays = []
    monkeypatch.setattr("time.sleep", delays.append)
    responses = iter([build_error(429, headers={"Retry-After": 37}), build_error(500), "cut", SEVEN])
    server.create_response = lambda body: next(responses)
    assert score_items().values.tolist() == [6]
    assert delays[0] == 37


@pytest.mark.parametrize(
    ("response", "settings", "expected"),
    [
        (build_error(500), {}, "HTTP 500"),
        (build_error(429), {}, "HTTP 429"),
        ("hang", {"timeout": 0.05}, "timeout = 0.05 s"),
        ("cut", {}, "was cut"),
        ({"choices": []}, {}, "does not follow the OpenAI API"),
    ],
)
def test_failure_is_reported_and_not_cached(server, response, settings, expected):
    server.create_response = lambda body: response
    with pytest.raises(ServerError, match=expected):
        score_items(retries=0, **settings)
    server.create_response = lambda body: SEVEN
    assert score_items().values.tolist() == [6]


def test_failed_run_stops_and_repeats_no_completed_request(server):
    server.create_response = lambda body: build_error(500) if get_item_index(body) == 3 else SEVEN
    with pytest.raises(ServerError):
        score_items(6, retries=0, concurrency=1)
    server.create_response = lambda body: SEVEN
    score_items(6, concurrency=1)
    assert list(map(get_item_index, server.requests)) == [0, 1, 2, 3, 3, 4, 5]
    score_items(revision="new")
    assert len(server.requests) == 8


@pytest.mark.usefixtures("skip_statistics")
def test_max_requests_covers_all_datasets_before_any_request(server, project):
    for name in "ab":
        (project.directory / f"{name}.csv").write_text(
            "word1,word2,rating\n" + "".join(f"{name}{word},tree,{i}\n" for i, word in enumerate(project.words[:6]))
        )
    study = 'datasets = ["a.csv", "b.csv"]\nmodels = [{ spec = "openai:llama3:8b", max_requests = %d }]'
    (project.directory / "study.toml").write_text(study % 11)
    assert "12 requests" in project.run_command("compute --study study.toml", status=1)
    assert not server.requests
    server.create_response = lambda body: SEVEN
    (project.directory / "study.toml").write_text(study % 12)
    assert "llama3:8b-api: 12 requests to send" in project.run_command("compute --study study.toml")
    assert len(server.requests) == 12


def test_embeddings_equal_vector_file_and_no_secret_is_stored_or_printed(server, project):
    def create_response(body):
        if "input" in body:
            vector = project.vectors["good"].loc[body["input"][0]].tolist()
            return {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": vector}]}
        echo = f"{server.api_key} at {server.address}"
        return SEVEN | {"model": echo} if body["model"] == "chat" else build_error(int(body["model"]), echo)

    server.create_response = create_response
    output = project.run_compute("openai-embeddings:good", "openai:chat", "openai:401", "openai:400", status=1)
    expected = project.compute_expected_leaderboard("good")
    assert {"good": project.get_leaderboard()["good-api-embeddings"]} == expected
    assert f"embeddings: {sum('input' in body for body in server.requests)} requests to send" in output
    assert "Check OPENAI_API_KEY" in output
    tables = [name for (name,) in project.run_query("SHOW TABLES")]
    stored_text = str([project.run_query(f"FROM {table}") for table in tables])
    assert "HTTP 400" in stored_text
    assert not re.search(f'{server.api_key}|127\\.0\\.0\\.1|"private"', output + stored_text)


def test_address_changes_cache_key_but_not_provenance_of_nested_model(monkeypatch):
    settings = {"like": "control-word-similarity", "vectors": {"spec": "openai-embeddings:e"}}
    entry = create_model_entry("m", settings)
    first_fingerprint = entry.get_fingerprint(Runtime())
    monkeypatch.setenv("OPENAI_BASE_URL", os.environ["OPENAI_BASE_URL"] + "/other")
    second_fingerprint = create_model_entry("m", settings).get_fingerprint(Runtime())
    assert first_fingerprint != second_fingerprint
    assert entry.remove_unused_settings(first_fingerprint, []) == entry.remove_unused_settings(second_fingerprint, [])


@pytest.mark.parametrize(
    ("card", "changed_fields"),
    [
        ({"id": "first.gguf", "owned_by": "other"}, {"id": "second.gguf"}),
        ({"id": "m", "owned_by": "vllm", "root": "/runs/first"}, {"root": "/runs/second"}),
        ({"id": "m:latest", "owned_by": "library", "created": 1}, {"created": 2}),
        ({"id": "m", "owned_by": "llamacpp"}, {}),
    ],
)
def test_another_model_under_the_same_name_reuses_nothing(server, card, changed_fields):
    fingerprints = []
    for restart_count, (fields, answer) in enumerate([({}, "7"), ({}, "7"), (changed_fields, "2")]):
        server.model_list = {"data": [{"created": restart_count} | card | fields]}
        server.create_response = lambda body, answer=answer: build_reply(answer, {answer: 1})
        assert score_items().values.tolist() == [int(answer)]
        entry = create_model_entry("m", {"spec": "openai:m"})
        fingerprints.append(entry.get_fingerprint(Runtime()))
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
    assert entry.remove_unused_settings(fingerprints[0], []) == entry.remove_unused_settings(fingerprints[2], [])
    item_requests = [body for body in server.requests if "left0" in str(body)]
    assert len(item_requests) == 2
    assert card["owned_by"] == "llamacpp" or server.requests == item_requests


def test_changes_to_other_models_and_a_failed_model_list_repeat_no_request(server):
    server.create_response = lambda body: SEVEN
    for other_id in "ab":
        server.model_list = {"data": [{"id": other_id}, {"id": "m"}]}
        score_items()
    server.model_list = build_error(503, f"{server.api_key} at {server.address}")
    with pytest.raises(UnavailableError, match=r"HTTP 503: '\[redacted\] at \[redacted\]'"):
        score_items(retries=0)
    assert len(server.requests) == 1


def test_option_score_is_probability_of_its_letter(server):
    def create_response(body):
        letter = re.search(r"([AB])\. \w+ : right", body["messages"][-1]["content"])[1]
        return build_reply(letter, {letter: 0.6, "B" if letter == "A" else "A": 0.2, "Both": 0.2})

    server.create_response = create_response
    words = {"word1": "a", "word2": "b", "word3": "c", "word4": ["wrong", "right"]}
    items = ItemBatch.from_frame(pd.DataFrame({"item": 1, "option": [1, 2], **words}), get_task("analogy"), "en")
    scores = create_model_entry("m", {"spec": "openai:m"}).load_scorer(Runtime()).score_items(items)
    assert scores.values.tolist() == pytest.approx([0.25, 0.75])
