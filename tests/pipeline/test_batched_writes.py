"""The storing of several quick models in one transaction."""

import numpy as np
import pytest

import simatlas
from simatlas.core.errors import InputError
from simatlas.pipeline import execution, persistence


@pytest.fixture
def evaluate_four_models(project, monkeypatch):
    """A function that runs the models m0 to m3, of which only m0 is stored alone."""
    monkeypatch.setattr(execution, "_UNBATCHED_JOB_COUNT", 1)
    monkeypatch.setattr(execution, "_BATCH_SECONDS", np.inf)
    words, rng = sorted({*project.ratings["word1"], *project.ratings["word2"]}), np.random.default_rng(0)
    models = {f"m{index}": {word: rng.normal(size=4) for word in words} for index in range(4)}
    return lambda: simatlas.evaluate_models(models, ["ratings.csv"], database="results.duckdb", verbose=False)


def test_a_batch_of_models_updates_the_statistics_once(project, evaluate_four_models, monkeypatch):
    model_counts = []

    def record_update(connection, update_statistics=persistence.update_statistics):
        model_counts.append(connection.sql("SELECT count(*) FROM units").fetchall()[0][0])
        update_statistics(connection)

    monkeypatch.setattr(persistence, "update_statistics", record_update)
    evaluate_four_models()
    assert model_counts == [1, 4]
    assert project.run_query("SELECT count(*), count(DISTINCT model_a) FROM comparisons") == [(12, 4)]


def test_a_rejected_model_does_not_discard_its_batch(project, evaluate_four_models, skip_statistics, monkeypatch):
    def reject_one_model(connection, job, units, store_units=persistence.store_units):
        if job.entry.name == "m2":
            raise InputError("simulated conflict")
        store_units(connection, job, units)

    monkeypatch.setattr(persistence, "store_units", reject_one_model)
    with pytest.raises(simatlas.EvaluationError, match="simulated conflict"):
        evaluate_four_models()
    assert project.run_query("SELECT model FROM units ORDER BY ALL") == [("m0",), ("m1",), ("m3",)]
