"""A run scores the models that are on this machine while a large vector file downloads."""

import gzip
import threading
from dataclasses import replace

import pytest

from simatlas.pipeline import execution
from simatlas.resources.sources import Source, get_known_sources
from tests.file_server import Response

SOURCE_NAME = "vectors/word2vec-google-news-300.gz"
FIRST_BYTE_COUNT = 150_000
COMMAND = "compute --study study.toml"


@pytest.fixture
def content(project, server, monkeypatch):
    """Write a study whose cheapest model, `poor`, must be downloaded from `server`. Return the file's content."""
    monkeypatch.setitem(get_known_sources(), SOURCE_NAME, replace(get_known_sources()[SOURCE_NAME], url=server.url))
    models = '[{ name = "poor", like = "word2vec-full", cost = 0.5 }, "vectors:good.txt"]'
    (project.directory / "study.toml").write_text(f'datasets = ["ratings.csv"]\nmodels = {models}')
    unused_lines = "".join(f"unused{number} 1 2 3 4 5 6\n" for number in range(10_000))
    return gzip.compress(unused_lines.encode() + (project.directory / "poor.txt").read_bytes(), compresslevel=0)


def test_interrupted_download_keeps_the_other_results_and_resumes(project, server, content, monkeypatch):
    monkeypatch.setattr(execution, "_UNBATCHED_JOB_COUNT", 0)  # a batch must be stored before the wait
    monkeypatch.setattr(execution, "_BATCH_SECONDS", 1000)
    resume_event = threading.Event()
    server.responses = [Response(content, byte_limit=FIRST_BYTE_COUNT, resume_event=resume_event), Response(content)]

    def interrupt_after_first_bytes(source, get_partial_size=Source.get_partial_size):
        if size := get_partial_size(source):
            raise KeyboardInterrupt
        return size

    with monkeypatch.context() as patch:
        patch.setattr(Source, "get_partial_size", interrupt_after_first_bytes)
        project.run_command(COMMAND, status=130)
    resume_event.set()  # a downloader that outlived the run would now complete the file
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good")

    assert "[1/1] poor: ratings" in project.run_command(COMMAND)
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good", "poor")
    assert server.offsets[0] == 0 < server.offsets[1] <= FIRST_BYTE_COUNT


def test_failed_download_skips_its_model_after_one_request(project, server, content, monkeypatch):
    monkeypatch.setattr(execution, "_BACKGROUND_WRITE_MIN_SECONDS", 0.1)  # the last write is then still pending
    server.responses = [Response(status=404)]
    assert "HTTP 404" in project.run_command(f"{COMMAND} --strict", status=1)
    assert project.get_leaderboard() == project.compute_expected_leaderboard("good")
    assert project.run_query("SELECT name, contains(message, 'HTTP 404') FROM problems") == [("poor", True)]
    assert server.offsets == [0]
