import numpy as np
import pytest

from simatlas import catalogue
from simatlas.models.hybrid.features import PairFeatureExtractor
from simatlas.models.hybrid.scorer import HybridScorer
from simatlas.models.hybrid.training import extract_training_features
from simatlas.models.hybrid.training_sets import load_training_pairs
from tests.models.hybrid.helpers import RandomTextEncoder
from tests.tiny_checkpoints import create_checkpoint  # noqa: F401


@pytest.fixture(scope="session")
def extractor():
    return PairFeatureExtractor(RandomTextEncoder(), RandomTextEncoder(), RandomTextEncoder())


@pytest.fixture(scope="session")
def rated_pairs():
    return load_training_pairs(catalogue.create_model_entry("hybrid").training_sets)


@pytest.fixture(scope="session")
def training(extractor, rated_pairs):
    pairs = rated_pairs
    is_sampled = np.minimum(*(pairs[column].str[0].map(ord) for column in ["english1", "english2"])) == ord("c")
    return extract_training_features(pairs[is_sampled], extractor)


@pytest.fixture(scope="session")
def scorer(extractor, training):
    return HybridScorer(extractor, training["rows"], training["evidence"])
