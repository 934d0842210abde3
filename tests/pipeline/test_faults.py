"""Recovery from signals, failed writes, concurrent runs and terminated workers."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from simatlas.pipeline.background_process import BackgroundProcess

PLUGIN_SOURCE = """
import os, pathlib, time

if os.environ.get("BLOCK_BEFORE_COMMIT"):
    from simatlas.pipeline import persistence

    def block(connection):
        assert connection.sql("SELECT count(*) FROM scores WHERE model = 'Lengths'").fetchall() == [(60,)]
        pathlib.Path("uncommitted").touch()
        time.sleep(120)

    persistence.update_statistics = block

class Lengths:
    def word_vectors(self, words, language):
        with open("calls", "a") as log:
            log.write(type(self).__name__ + "\\n")
        return [[1, ord(word[1]) - 99, ord(word[2]) - 99] for word in words]

class Slow(Lengths):
    def word_vectors(self, words, language):
        if not pathlib.Path("started").exists():
            pathlib.Path("pid").write_text(str(os.getpid()))
            pathlib.Path("started").touch()
            time.sleep(120)
        return super().word_vectors(words, language)

class Broken:
    def word_vectors(self, words, language):
        raise RuntimeError("simulated failure")
"""
TWO_PLUGINS_COMMAND = "compute --dataset ratings.csv --model python:own:Lengths --model python:own:Slow"


@pytest.fixture(autouse=True)
def _write_plugin_module(project):
    (project.directory / "own.py").write_text(PLUGIN_SOURCE)
    yield
    sys.modules.pop("own", None)


def restore_sigint_handler():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for_file(path, process):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_interrupted_run_keeps_its_completed_models_and_resumes(project, signal_number):
    process = project.start_process(TWO_PLUGINS_COMMAND, preexec_fn=restore_sigint_handler)
    wait_for_file(project.directory / "started", process)
    process.send_signal(signal_number)
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode != 0
    assert list(project.get_leaderboard()) == ["Lengths"]
    project.run_command(TWO_PLUGINS_COMMAND)
    assert sorted(project.get_leaderboard()) == ["Lengths", "Slow"]
    assert (project.directory / "calls").read_text().split() == ["Lengths", "Slow"]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_run_interrupted_in_a_transaction_leaves_the_database_unchanged(project, signal_number):
    project.run_compute("good")
    original_bytes = (project.directory / "results.duckdb").read_bytes()
    command = "compute --dataset ratings.csv --model python:own:Lengths"
    process = project.start_process(
        command, preexec_fn=restore_sigint_handler, env=os.environ | {"BLOCK_BEFORE_COMMIT": "1"}
    )
    wait_for_file(project.directory / "uncommitted", process)
    process.send_signal(signal_number)
    assert "Traceback" not in process.communicate()[0]
    assert (project.directory / "results.duckdb").read_bytes() == original_bytes
    project.run_command(command)
    assert sorted(project.get_leaderboard()) == ["Lengths", "good"]
    assert (project.directory / "calls").read_text().split() == ["Lengths"]
    assert not (project.directory / ".results.duckdb.draft").exists()


def write_background_study(project, plugin_name):
    """Return the command for a study whose second model has a high `cost`, so that the background writer is used."""
    models = f'["vectors:good.txt", {{ spec = "python:own:{plugin_name}", cost = 60 }}]'
    (project.directory / "study.toml").write_text(f'datasets = ["ratings.csv"]\nmodels = {models}')
    return "compute --study study.toml"


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_background_writer_exits_with_its_parent(project, signal_number):
    project.run_compute("poor")
    command = write_background_study(project, "Slow")
    process = project.start_process(command, preexec_fn=restore_sigint_handler, start_new_session=True)
    wait_for_file(project.directory / "started", process)
    wait_for_file(project.directory / ".results.duckdb.draft" / "results.duckdb", process)
    (os.killpg if signal_number == signal.SIGINT else os.kill)(
        process.pid, signal_number
    )  # a terminal interrupts the whole group
    assert "Traceback" not in process.communicate(timeout=60)[0]  # returns once every process has closed stderr
    assert "poor" in project.get_leaderboard()
    project.run_command(command)
    leaderboard = project.get_leaderboard()
    assert leaderboard.pop("Slow") is not None
    assert leaderboard == project.compute_expected_leaderboard("good", "poor")


def test_killed_background_writer_is_reported_and_the_next_run_resumes(project, monkeypatch):
    def submit_and_kill(writer, *arguments, submit_call=BackgroundProcess.submit_call):
        future = submit_call(writer, *arguments)
        writer._process.kill()
        return future

    project.run_compute("poor")
    command = write_background_study(project, "Lengths")
    with monkeypatch.context() as patch:
        patch.setattr(BackgroundProcess, "submit_call", submit_and_kill)
        assert "was killed" in project.run_command(command, status=1)
    assert project.get_leaderboard() == project.compute_expected_leaderboard("poor")
    project.run_compute("good", "python:own:Lengths")
    assert sorted(project.get_leaderboard()) == ["Lengths", "good", "poor"]
    assert (project.directory / "calls").read_text().split() == ["Lengths"]


def test_background_writer_returns_results_and_exceptions():
    with BackgroundProcess("stores the results") as writer:
        with pytest.raises(ValueError, match="invalid literal"):
            writer.submit_call(int, "text").result()
        assert writer.submit_call(print, "stdout must not corrupt the response").result() is None
        assert writer.submit_call(os.getpid).result() != os.getpid()


@pytest.mark.parametrize("file_size_limit_ratio", [0.0001, 0.5, 1], ids=["in the cache", "in the copy", "in DuckDB"])
def test_write_that_exceeds_the_file_size_limit_leaves_the_database_unchanged(project, file_size_limit_ratio):
    project.run_compute("good")
    original_bytes = (project.directory / "results.duckdb").read_bytes()
    limit = int(file_size_limit_ratio * len(original_bytes))
    process = project.start_process(
        "compute --dataset ratings.csv --model vectors:poor.txt",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    output = process.communicate()[0]
    assert process.returncode == 1
    assert "File too large" in output
    assert "Traceback" not in output
    assert (project.directory / "results.duckdb").read_bytes() == original_bytes
    project.run_compute("poor")
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")


def test_corrupt_cache_entries_are_recomputed(project):
    project.run_compute("good")
    entries = list((project.directory / "cache").rglob("*.zip"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-200])
    (project.directory / "results.duckdb").unlink()
    project.run_compute("good")
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good")


def test_failed_model_does_not_affect_the_others(project):
    assert "simulated failure" in project.run_compute("python:own:Broken", "good", status=1)
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good")
    assert project.run_query("SELECT name FROM problems") == [("Broken",)]


def test_concurrent_runs_store_both_results(project):
    runs = [
        project.start_process(f"compute --dataset ratings.csv --model vectors:{name}.txt") for name in ("good", "poor")
    ]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")
    assert project.run_query("SELECT count(*) FROM comparisons") == [(2,)]


def test_cluster_with_a_killed_worker_matches_a_local_run(project):
    from distributed import Client, LocalCluster

    command = f"{TWO_PLUGINS_COMMAND} --model vectors:good.txt --model vectors:poor.txt"
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        worker_command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--host=127.0.0.1",
        ]
        environment = os.environ | {"SIMATLAS_CACHE": str(project.directory / "cluster-cache")}
        workers = [
            subprocess.Popen([*worker_command, "--nthreads=1", "--no-nanny", "--no-dashboard"], env=environment)
            for _ in "ab"
        ]
        try:
            client.wait_for_workers(2, timeout=90)
            process = project.start_process(
                f"{command} --db cluster.duckdb --strict --scheduler {cluster.scheduler_address}"
            )
            wait_for_file(project.directory / "started", process)
            [busy_worker] = [worker for worker in workers if worker.pid == int((project.directory / "pid").read_text())]
            busy_worker.kill()
            output = process.communicate(timeout=120)[0]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert process.returncode == 0, output
    project.run_command(command)
    for view in ("item_scores", "results", "leaderboard"):
        query = f"FROM {view} ORDER BY ALL"
        assert project.run_query(query, "cluster.duckdb") == project.run_query(query) != []
