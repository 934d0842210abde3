"""Each study's servers are started once, and shared by all browser tests."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from simatlas_dashboard.static_site import build_site
from tests.dashboard.browser.hosts import serve_results
from tests.dashboard.harness import run_cli

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def own_hosts(own_database, own_site):
    with serve_results(own_database, own_site) as hosts:
        yield hosts


@pytest.fixture(scope="package")
def large_hosts(large_database, build_once):
    directory = build_once("large-site", lambda directory: build_site(large_database, directory / "repository"))
    with serve_results(large_database, directory / "repository") as hosts:
        yield hosts


@pytest.fixture(scope="package")
def quick_hosts(quick_database, build_once):
    """The quick study with BART. Its site is opened from file://."""

    def build_results_and_site(directory):
        database = shutil.copyfile(quick_database, directory / "results.duckdb")
        assert run_cli("compute", "--dataset", "ucla-vat", "--model", "bart", "--db", database).returncode == 0
        build_site(database, directory / "site")

    directory = build_once("quick-site", build_results_and_site)
    with serve_results(directory / "results.duckdb", directory / "site") as hosts:
        yield replace(hosts, static_root=(directory / "site").as_uri())
