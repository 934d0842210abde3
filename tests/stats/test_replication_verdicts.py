"""The verdicts that the recorded reasons give."""

import tomllib

import pytest

from simatlas.stats import replication
from simatlas_db.replication import format_unreplicated_number

CONTENT = tomllib.loads(replication.PUBLISHED_PATH.read_text("utf-8"))


def classify_best_layer(layer):
    [number] = [
        number
        for number in replication._iterate_published_numbers(CONTENT["table"])
        if (number["statistic"], number.get("model")) == ("best layer", "gpt2-large")
    ]
    return replication._classify_replication(number, layer, 6194, CONTENT["reason"])


@pytest.mark.parametrize(("layer", "verdict"), [(28.0, "matches"), (37.0, "not replicated"), (18.0, "differs")])
def test_a_candidate_cause_does_not_explain_a_difference(layer, verdict):
    assert classify_best_layer(layer)["verdict"] == verdict


def test_a_layer_is_reported_as_an_integer():
    assert "(ours 37, published 28)" in format_unreplicated_number(classify_best_layer(37.0))
