import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

pytest.register_assert_rewrite("tests.project")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
FIRST_TEST_PATHS = ("tests/stats/test_papers.py", "tests/pipeline/", "tests/dashboard/browser/", "tests/dashboard/")
"""Slow tests start first, so that the workers finish together. One builds `quick_database` while the rest run tests
that do not need it. A package's files stay adjacent, so a worker starts its browser and servers only once."""


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST_TEST_PATHS])


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    """A temporary directory that all pytest-xdist workers of this session share."""
    base_directory = tmp_path_factory.getbasetemp()
    return base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory


@pytest.fixture(scope="session", autouse=True)
def _isolate_directories(shared_directory):
    """Start the session with an empty cache, and use the Makefile's default for SIMATLAS_DATA."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMATLAS_CACHE", str(shared_directory / "shared-cache"))
        if "SIMATLAS_DATA" not in os.environ and SHARED_DATA.is_dir():
            patch.setenv("SIMATLAS_DATA", str(SHARED_DATA))
        yield


@pytest.fixture(scope="session")
def build_once(shared_directory):
    """A function that returns a shared directory, after the first worker that needs it has called `build` on it."""

    def get_built_directory(name, build):
        directory, completion_marker = shared_directory / name, shared_directory / f"{name}.complete"
        with FileLock(shared_directory / f"{name}.lock"):
            if not completion_marker.exists():
                shutil.rmtree(directory, ignore_errors=True)  # left by a failed build
                directory.mkdir()
                build(directory)
                completion_marker.touch()
        return directory

    return get_built_directory


@pytest.fixture(scope="session")
def quick_database(build_once):
    """The path of the `quick` study's results on the real data. Copy the file before modifying it."""
    command = [sys.executable, "-m", "simatlas", "compute", "--study", "quick", "--strict", "--db"]
    directory = build_once("quick", lambda path: subprocess.run([*command, path / "results.duckdb"], check=True))
    return directory / "results.duckdb"


@pytest.fixture
def skip_statistics(monkeypatch):
    """Disable the statistics update, which dominates the CPU time of a test that does not read its results."""
    monkeypatch.setattr("simatlas.stats.refresh.refresh_statistics", lambda connection: None)


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    """A `Project` in the working directory, with an empty cache."""
    from tests.project import Project

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path / "cache"))
    return Project(tmp_path, capsys, monkeypatch)
