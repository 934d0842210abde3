"""Word and pair vectors of the transformer family."""

import numpy as np
import pandas as pd
import pytest

from simatlas import catalogue
from simatlas.core.items import ItemBatch
from simatlas.core.runtime import Runtime
from simatlas.core.tasks import WORD_TASK
from simatlas.inference import loading
from simatlas.inference.checkpoint import Checkpoint
from simatlas.models.contract import check_scorer
from simatlas.models.transformer import reference_text
from simatlas.scoring.cosine_scorer import CosineScorer
from simatlas.scoring.score_tables import build_tables
from tests.tiny_checkpoints import compute_reference_states

FP32 = Runtime(precision="fp32", device="cpu")
WORDS = ["dog", "ox", "hippopotamus", "riverbank", "tree", "cart"]


def load_runner(directory, runtime=FP32):
    return loading.load_network(Checkpoint(str(directory)), runtime)


def load_encoder(directory, **settings):
    settings = {
        "family": "transformer",
        "checkpoint": str(directory),
        "reference_sentences": 20,
        "reference_words": 200,
    } | settings
    return catalogue.create_model_entry("tiny", settings).load_encoder(FP32)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("encoder", {}), ("decoder", {}), ("encoder-decoder", {}), ("decoder", {"pair_vector": "last-token"})],
)
def test_template_encoder_satisfies_scorer_contract(checkpoint_root, architecture, settings):
    check_scorer(load_encoder(checkpoint_root / architecture, **settings), words=WORDS)


def test_corpus_encoder_satisfies_scorer_contract(checkpoint_root, tmp_path):
    corpus_path = tmp_path / "corpus.txt"
    corpus_path.write_text("".join(f"The {a} is by the {b}.\n" for a in WORDS for b in WORDS))
    check_scorer(load_encoder(checkpoint_root / "encoder", contexts=2, reference=str(corpus_path)), words=WORDS)


def test_both_words_get_a_leading_space_on_a_byte_level_tokenizer(checkpoint_root):
    details = (
        load_encoder(checkpoint_root / "decoder").encode_pairs([("walnut", "tree"), ("tree", "walnut")], "en").details
    )
    assert [detail.detail for detail in details] == ["Ġwalnut", "Ġtree", "Ġtree", "Ġwalnut"]


def test_token_collisions_and_unknown_tokens_are_missing_and_special_tokens_are_text(checkpoint_root):
    rows = [("fată", "față"), ("dog", "犬"), ("Dog", "dog"), ("[MASK]", "dog")]
    encoder = load_encoder(checkpoint_root / "encoder")
    items = pd.DataFrame(rows, columns=["word1", "word2"]).assign(item=range(len(rows)))
    tables = build_tables(CosineScorer(encoder).score_items(ItemBatch.from_frame(items, WORD_TASK, "ro")))
    scores = tables["scores"].query("layer == 1")
    assert scores["missing"].fillna("").tolist() == ["tokenised as the same word", "tokenised as unknown", "", ""]
    assert scores["score"].iloc[2] == 1
    assert "[MASK]" not in tables["details"]["detail"].tolist()
    assert encoder.encode_pairs([("fată", "față")], "ro").missing == ["tokenised as the same word"]


def test_units_are_z_scored_against_the_reference_sentences(checkpoint_root):
    directory = checkpoint_root / "encoder"
    tokens = np.concatenate(
        [
            compute_reference_states(directory, " " + sentence)[1][:, 1:-1]
            for sentence in reference_text.read_sentences("lee")[:20]
        ],
        axis=1,
    )
    hidden_states = compute_reference_states(directory, "ox is related to cart")[1]
    expected = (hidden_states[:, 1] - hidden_states[:, 5]) / tokens.std(axis=1)
    np.testing.assert_allclose(
        load_encoder(directory).encode_pairs([("ox", "cart")], "en").values[0], expected, atol=1e-3
    )


@pytest.mark.parametrize("language", ["en", "cy"])
def test_isolated_words_are_z_scored_against_frequent_words(checkpoint_root, language):
    encoder = load_encoder(checkpoint_root / "decoder")
    values = encoder.encode_words(reference_text.get_frequent_words(language, 200), language).values.numpy()
    np.testing.assert_allclose(values.mean(axis=0), 0, atol=1e-3)
    np.testing.assert_allclose(values.std(axis=0), 1, atol=1e-3)
    assert (f"reference words for {language}" in encoder.environment) == (language == "cy")


def test_frequent_words_with_an_unknown_token_do_not_enter_the_reference(checkpoint_root):
    encoder = load_encoder(checkpoint_root / "encoder")
    embeddings = encoder.encode_words(reference_text.get_frequent_words("cy", 200), "cy")
    known_values = embeddings.values.numpy()[[reason is None for reason in embeddings.missing]]
    assert 20 < len(known_values) < 180
    np.testing.assert_allclose(known_values.mean(axis=0), 0, atol=1e-3)
    np.testing.assert_allclose(known_values.std(axis=0), 1, atol=1e-3)


def test_templates_are_averaged(checkpoint_root):
    templates = ["{a} is related to {b}", "the {a} and the {b}"]
    vectors = [
        load_encoder(checkpoint_root / "encoder", templates=subset).encode_pairs([("ox", "cart")], "en").values
        for subset in (templates[:1], templates[1:], templates)
    ]
    np.testing.assert_allclose(vectors[2], (vectors[0] + vectors[1]) / 2, atol=1e-5)


@pytest.mark.data
def test_word_is_averaged_over_corpus_occurrences(checkpoint_root):
    occurrences = reference_text.build_concordance({"river"}, 3)["river"]
    assert [occurrence.text[slice(*occurrence.spans[0])] for occurrence in occurrences] == ["river"] * 3
    vectors = load_encoder(checkpoint_root / "encoder", contexts=3, units="raw").encode_words(["river", "zzqx"], "en")
    expected = load_runner(checkpoint_root / "encoder").encode_spans(occurrences).values.mean(axis=0)[0]
    np.testing.assert_allclose(vectors.values[0], expected, atol=1e-4)
    assert vectors.missing == [None, "not in the corpus"]
