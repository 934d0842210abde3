"""relation-best and the fine-tuned encoder, on tiny networks and synthetic relations."""

import re

import numpy as np
import pandas as pd
import pytest
import sklearn.linear_model
import torch
import transformers

from benchmarks.select_task import load_development_norms, load_evaluation_pairs
from benchmarks.shuffled_labels import shuffle_labels
from simatlas import catalogue
from simatlas.core.errors import InputError
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import ANALOGY_TASK, RELATION_TASK
from simatlas.inference.loading import load_network
from simatlas.models.contract import check_scorer
from simatlas.models.generative.generative_entry import EXAMPLES
from simatlas.models.relations import prompted
from simatlas.models.relations.entries import RidgeSettings
from simatlas.models.relations.finetuned import FinetunedEncoder
from simatlas.models.relations.folds import Folds, compute_training_masks, get_unordered_key
from simatlas.models.relations.ridge import RelationRidge
from simatlas.models.relations.semeval import read_norms
from simatlas.resources.sources import fetch_source
from simatlas.scoring.cosine_scorer import CosineScorer
from tests.models.relations.labels import CONTRACT_WORDS, compute_label_correlation, relabel_pair

FP32_RUNTIME = Runtime(precision="fp32", device="cpu")
FOLDS = {"count": 3, "repeats": 1}


@pytest.fixture
def load_prompted(checkpoints):
    def load_encoder(norms, **settings):
        tiny_settings = checkpoints["llama"] | {"prompt": " a : b -> c\n", "layers": [1, 2], "folds": FOLDS}
        return prompted.PromptedEncoder(
            catalogue.create_model_entry("relation-best", tiny_settings | settings), FP32_RUNTIME, norms
        )

    return load_encoder


@pytest.fixture
def load_finetuned(checkpoints):
    def load_encoder(norms, **settings):
        tiny_settings = checkpoints["bert"] | {"epochs": 8, "learning_rate": 3e-3, "folds": FOLDS}
        return FinetunedEncoder(
            catalogue.create_model_entry("relation-finetuned", tiny_settings | settings), FP32_RUNTIME, norms
        )

    return load_encoder


@pytest.fixture(params=["load_prompted", "load_finetuned"])
def load_encoder(request):
    return request.getfixturevalue(request.param)


def test_each_folds_weights_equal_a_ridge_regression_on_its_examples_alone(norms):
    folds, features = Folds(count=3, repeats=2), np.random.default_rng(0).normal(size=(len(norms.pairs), 2, 10))
    ridge = RelationRidge(norms, features, RidgeSettings(penalty=0.7), folds)
    for weights, is_training in zip(
        ridge.fit_parameters()["weights"], compute_training_masks(folds, norms.pairs), strict=True
    ):
        expected = sklearn.linear_model.Ridge(0.7, fit_intercept=False).fit(
            ridge.scaled_examples[is_training], norms.compute_targets()[is_training]
        )
        assert weights.T @ ridge.scaled_examples == pytest.approx(expected.coef_, abs=1e-4)


def test_states_equal_a_forward_pass_on_the_full_text(checkpoints):
    entry = catalogue.create_model_entry("relation-best", checkpoints["llama"] | {"prompt": "p\n", "layers": [1, 3]})
    runner = load_network(entry.get_checkpoint(), FP32_RUNTIME, head=True)
    values = prompted.extract_prompted_states(entry, runner, [("hippopotamus", "river"), ("dog", "dog house")]).values
    network = transformers.AutoModel.from_pretrained(entry.checkpoint)
    tokenizer = transformers.AutoTokenizer.from_pretrained(entry.checkpoint)
    expected = []
    for line in ("dog : dog house", "dog house : dog"):
        ids = torch.tensor([[0, *tokenizer(f"p\n {line} ->").input_ids]])
        states = network(ids, output_hidden_states=True).hidden_states
        expected += [states[3][0, -4], states[1][0, -1], states[3][0, -1]]  # " ->" is three tokens
    assert values[1] == pytest.approx(torch.stack(expected).detach().numpy(), abs=1e-4)


@pytest.mark.parametrize(("folds", "leaks"), [(FOLDS, False), (None, True)])
def test_a_pairs_label_affects_its_vector_only_without_folds(load_encoder, norms, folds, leaks):
    query_pairs = [("x1a0", "y1a0"), ("y1a0", "x1a0"), ("X1A0", "Y1A0")]
    before, after = (
        load_encoder(training_norms, folds=folds).encode_pairs(query_pairs, "en").values
        for training_norms in (norms, relabel_pair(norms, query_pairs[0], "3a"))
    )
    assert (np.abs(before - after).max(axis=1) > 1e-5).tolist() == [leaks] * 3


def test_shuffled_labels_score_below_the_untrained_prompted_states(load_prompted, norms):
    untrained, trained, shuffled_control = (
        compute_label_correlation(model.encode_pairs(norms.pairs, "en").values, norms)
        for model in (
            load_prompted(norms, training={"shares": (0, 0, 1)}),
            load_prompted(norms),
            load_prompted(shuffle_labels(norms)),
        )
    )
    assert shuffled_control < untrained < trained


def test_shuffled_labels_score_below_the_encoder_before_finetuning(load_finetuned, norms):
    encoder = load_finetuned(norms).create_classifier().eval()
    encoder.head = torch.nn.Identity()
    untrained = compute_label_correlation(encoder(norms.pairs).detach().numpy(), norms)
    trained, shuffled_control = (
        compute_label_correlation(load_finetuned(training_norms).encode_pairs(norms.pairs, "en").values, norms)
        for training_norms in (norms, shuffle_labels(norms))
    )
    assert shuffled_control < untrained < trained


def test_scorer_satisfies_the_contract(load_encoder, norms):
    check_scorer(CosineScorer(load_encoder(norms)), tasks=[RELATION_TASK, ANALOGY_TASK], words=CONTRACT_WORDS)


def test_an_overlong_pair_is_missing_and_does_not_affect_cached_or_uncached_pairs(load_encoder, norms):
    encoder, pairs = load_encoder(norms), [("x1a29", "y1a29"), norms.pairs[40]]
    result = encoder.encode_pairs([*pairs, ("x" * 90, "y" * 900 + " x" * 200)], "en")
    assert result.missing == [None, None, "too many tokens"]
    assert result.values[:2] == pytest.approx(encoder.encode_pairs(pairs, "en").values, abs=1e-5)


def test_network_runs_only_on_uncached_pairs(load_prompted, norms, monkeypatch):
    load_prompted(norms)
    requested_pairs, original = [], prompted.extract_prompted_states
    monkeypatch.setattr(
        prompted,
        "extract_prompted_states",
        lambda *arguments: requested_pairs.append(arguments[2]) or original(*arguments),
    )
    load_prompted(norms).encode_pairs([norms.pairs[0], ("x1a29", "y1a29")], "en")
    assert requested_pairs == [[("x1a29", "y1a29")]]


def test_an_excluded_relation_has_no_effect(load_prompted, norms):
    actual = load_prompted(norms, without=["1a"]).encode_pairs(norms.pairs, "en").values
    reference_encoder = load_prompted(norms.select_examples([pair[0][1:3] != "1a" for pair in norms.pairs]))
    assert actual == pytest.approx(reference_encoder.encode_pairs(norms.pairs, "en").values, abs=1e-4)
    with pytest.raises(InputError, match="SemEval has no relation '1z'"):
        load_prompted(norms, without=["1z"])


@pytest.mark.data
def test_prompts_and_development_norms_contain_no_evaluation_pair():
    prompt_pairs = re.findall(r"(\w+) : (\w+)", catalogue.create_model_entry("relation-best").prompt)
    prompt_pairs += [pair for example in EXAMPLES for pair in (example[:2], example[2:])]
    evaluation_keys = set(map(get_unordered_key, load_evaluation_pairs()))
    assert len(prompt_pairs) > 20
    assert not set(map(get_unordered_key, prompt_pairs)) & (
        evaluation_keys | set(map(get_unordered_key, read_norms().pairs))
    )
    assert not set(map(get_unordered_key, load_development_norms().pairs)) & evaluation_keys


@pytest.mark.data
def test_excluded_relations_are_those_of_relsim():
    ratings = pd.read_csv(fetch_source("relsim/relsim_mean_ratings.csv"))
    assert set(catalogue.create_model_entry("relation-best-new-relations").without) == {
        *ratings.relation1,
        *ratings.relation2,
    }
