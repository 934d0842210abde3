"""The bootstrap resamples in which a layer is chosen."""

import numpy as np

from benchmarks.simulations import draw_all_pairs
from simatlas.stats import resampling
from simatlas.stats.sample import Sample

CLUSTERS = Sample(draw_all_pairs(12, np.random.default_rng(0))).sampled_clusters


def test_an_out_of_bag_item_shares_no_cluster_with_an_item_in_the_resample():
    [(weights, is_out_of_bag)] = resampling.ClusterBootstrap(CLUSTERS, 200, seed=0).get_chunks()
    shares_cluster = (CLUSTERS[:, None, :, None] == CLUSTERS[None, :, None, :]).any(axis=(2, 3))
    assert is_out_of_bag.any(axis=1).all()
    assert not (shares_cluster @ weights)[is_out_of_bag].any()


def test_resamples_that_are_too_large_to_cache_are_the_same_on_every_call(monkeypatch):
    bootstrap = resampling.ClusterBootstrap(CLUSTERS, 200, seed=0)
    cached = list(bootstrap.get_chunks())
    monkeypatch.setattr(resampling, "_MAX_CACHED_WEIGHT_COUNT", 0)
    for _ in range(2):
        np.testing.assert_array_equal(list(bootstrap.get_chunks()), cached)
