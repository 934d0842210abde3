import logging
import tempfile

import pandas as pd
import pytest

import simatlas
from simatlas.datasets.files.keyword_arguments import format_keyword_arguments


class FailingModel:
    def word_vectors(self, words, language):
        raise RuntimeError("weights are missing")


class TableModel:
    def __init__(self, embeddings):
        self.embeddings = embeddings

    def word_vectors(self, words, language):
        return self.embeddings.loc[list(words)].to_numpy()


def get_values(results, dataset=None):
    return results.get_leaderboard(dataset).set_index("model")["value"].to_dict()


def test_default_run_leaves_no_file_and_does_not_modify_its_arguments(simulation, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    embeddings, ratings = simulation.accurate.copy(), simulation.ratings.copy()
    logger = logging.getLogger("simatlas")
    logger_state = (list(logger.handlers), logger.level, logger.propagate)

    results = simatlas.evaluate_models({"mine": embeddings}, {"pilot": ratings})

    assert get_values(results) == pytest.approx({"mine": simulation.compute_spearman(embeddings)}, abs=1e-4)
    assert results.path is None
    assert list(tmp_path.iterdir()) == []
    pd.testing.assert_frame_equal(embeddings, simulation.accurate)
    pd.testing.assert_frame_equal(ratings, simulation.ratings)
    assert "[1/1] mine: pilot" in capsys.readouterr().out
    assert (logger.handlers, logger.level, logger.propagate) == logger_state


def test_open_results_reflect_a_rerun_with_a_mutated_model(simulation, tmp_path):
    database, model = tmp_path / "results.duckdb", TableModel(simulation.accurate)
    simatlas.evaluate_models({"mine": model}, {"pilot": simulation.ratings}, database=database)
    results = simatlas.open_results(database)
    assert get_values(results)["mine"] == pytest.approx(simulation.compute_spearman(simulation.accurate), abs=1e-4)

    model.embeddings = simulation.noisy
    simatlas.evaluate_models({"mine": model}, {"pilot": simulation.ratings}, database=database)
    assert get_values(results)["mine"] == pytest.approx(simulation.compute_spearman(simulation.noisy), abs=1e-4)


def test_reading_options_apply_to_frames_and_files_but_not_to_loaded_datasets(simulation, tmp_path):
    table = simulation.ratings.assign(reversed=10 - simulation.ratings["rating"])
    table.to_csv(tmp_path / "table.csv", index=False)
    simulation.write_files(tmp_path)
    datasets = {"frame": table, "file": tmp_path / "table.csv", "loaded": simatlas.load_dataset(table, rating="rating")}

    results = simatlas.evaluate_models({"mine": f"vectors:{tmp_path / 'accurate.txt'}"}, datasets, rating="reversed")

    expected = simulation.compute_spearman(simulation.accurate)
    values = results.get_leaderboard().set_index("dataset")["value"].to_dict()
    assert values == pytest.approx({"frame": -expected, "file": -expected, "loaded": expected}, abs=1e-4)
    assert "If a higher rating in frame means less similar" in repr(results)


def test_reading_options_apply_to_a_study_entry_beside_a_frame(simulation, tmp_path):
    simulation.write_files(tmp_path)
    datasets = {"frame": simulation.ratings, "entry": {"path": tmp_path / "ratings.csv", "aggregates_only": True}}
    results = simatlas.evaluate_models({"mine": simulation.accurate}, datasets, language="ro")
    stored = results.run_query("SELECT dataset, language, aggregates_only FROM datasets ORDER BY dataset")
    assert stored.to_numpy().tolist() == [["entry", "ro", True], ["frame", "ro", False]]


def test_run_study_reads_a_study_file(simulation, tmp_path):
    simulation.write_files(tmp_path)
    (tmp_path / "study.toml").write_text('datasets = ["ratings.csv"]\nmodels = ["vectors:accurate.txt"]')
    expected = {"accurate": simulation.compute_spearman(simulation.accurate)}
    assert get_values(simatlas.run_study(tmp_path / "study.toml"), "ratings") == pytest.approx(expected, abs=1e-4)


def test_failing_model_raises_with_the_completed_results(simulation):
    with pytest.raises(simatlas.EvaluationError, match=r"broken.*weights are missing") as raised:
        simatlas.evaluate_models({"mine": simulation.accurate, "broken": FailingModel()}, {"pilot": simulation.ratings})
    assert list(get_values(raised.value.results)) == ["mine"]
    assert "weights are missing" in repr(raised.value.results)


def test_incompatible_model_warns_or_raises_if_strict(simulation, tmp_path):
    arguments = ({"mine": simulation.accurate, "romanian": "rown-path"}, {"pilot": simulation.ratings})
    with pytest.warns(simatlas.IncompleteResultsWarning, match="romanian"):
        simatlas.evaluate_models(*arguments, database=tmp_path / "results.duckdb")
    with pytest.raises(simatlas.EvaluationError, match="romanian"):
        simatlas.evaluate_models(*arguments, database=tmp_path / "results.duckdb", strict=True)


def test_run_without_any_score_raises(simulation):
    with pytest.raises(simatlas.EvaluationError, match="No model scored any item"):
        simatlas.evaluate_models({"mine": {"cat": [1.0, 0.0], "dog": [0.0, 1.0]}}, {"pilot": simulation.ratings})


@pytest.mark.parametrize(
    ("create_arguments", "message"),
    [
        (lambda simulation: {"models": []}, "models is empty"),
        (lambda simulation: {"datasets": {}}, "datasets is empty"),
        (lambda simulation: {"models": [simulation.accurate]}, "in-memory model requires a name"),
        (lambda simulation: {"models": simulation.accurate}, "in-memory model requires a name"),
        (lambda simulation: {"models": {"cat": [1.0, 0.0]}}, "in-memory model requires a name"),
        (lambda simulation: {"models": {"mine": 3}}, "mine"),
        (lambda simulation: {"models": ["word2vek"]}, "Did you mean word2vec"),
        (lambda simulation: {"datasets": simulation.ratings}, "DataFrame requires a name"),
        (lambda simulation: {"langauge": "en"}, "Did you mean language"),
        (lambda simulation: {"precision": "fp8"}, "precision"),
        (lambda simulation: {"datasets": ["simlex"], "rating": "mean"}, "rating"),
    ],
)
def test_invalid_argument_raises_before_writing(simulation, tmp_path, create_arguments, message):
    arguments = {"models": {"mine": simulation.accurate}, "datasets": {"pilot": simulation.ratings}}
    with pytest.raises(simatlas.InputError, match=message):
        simatlas.evaluate_models(**arguments | create_arguments(simulation), database=tmp_path / "results.duckdb")
    assert list(tmp_path.iterdir()) == []


def test_load_dataset_reads_a_file_and_a_frame_identically(simulation, tmp_path):
    simulation.write_files(tmp_path)
    for source in (tmp_path / "ratings.csv", simulation.ratings):
        dataset = simatlas.load_dataset(source, language="RO")
        assert (dataset.name, dataset.task, dataset.language) == ("ratings", "word", "ro")
        items = dataset.get_items()[["word1", "word2", "rating"]]
        pd.testing.assert_frame_equal(items, simulation.ratings, check_dtype=False)
        assert "96 items" in repr(dataset)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Try --precision bf16 or --device cpu.", "Try precision='bf16' or device='cpu'."),
        ("Lower --count, raise --max-reuse or add words.", "Lower `count`, raise `max_reuse` or add words."),
        ("with --layer bert=NUMBER.", 'with layers={"bert": NUMBER}.'),
        ("read with --task word --language ro.", "read with task='word', language='ro'."),
        ("another --db, or `simatlas remove --dataset a`.", "another `database`, or `simatlas remove --dataset a`."),
    ],
)
def test_messages_name_keyword_arguments(message, expected):
    assert format_keyword_arguments(message) == expected
