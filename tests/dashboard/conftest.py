import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from simatlas_dashboard.static_site import build_site
from simatlas_db import writing
from tests.dashboard import large_study, own_study
from tests.dashboard.harness import find_chromium

EXTERNAL_URL = re.compile(r"^https?://(?!localhost[:/])")
# Playwright's request interception would also block other hosts, but it disables the browser's caches.
CHROMIUM_ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "--no-proxy-server", "--disable-gpu"]


@pytest.fixture(scope="session")
def own_database(build_once):
    return build_once(own_study.DIRECTORY_NAME, own_study.compute_study) / "results.duckdb"


@pytest.fixture
def create_modified_database(own_database, tmp_path):
    """A function that runs SQL on a copy of `own_database`, and returns the copy's path."""

    def create_copy(sql, *parameters):
        copy_path = shutil.copyfile(own_database, tmp_path / "copy.duckdb")
        with writing.open_transaction(copy_path) as connection:
            connection.execute(sql, parameters)
        return copy_path

    return create_copy


@pytest.fixture(scope="session")
def own_site(own_database, build_once):
    return build_once("own-site", lambda directory: build_site(own_database, directory / "paper")) / "paper"


@pytest.fixture(scope="session")
def large_database(build_once):
    return build_once("large", large_study.compute_study) / "results.duckdb"


@pytest.fixture(scope="package")
def playwright_driver():
    """Its scope is not the session, because its event loop would conflict with those of other packages' tests."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser(playwright_driver):
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with playwright_driver.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_ARGUMENTS) as chromium:
        yield chromium


@pytest.fixture
def console_errors():
    """The console errors, dialogs and requests to another host (which are not sent). Any one fails the test."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, console_errors):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        yield create_monitored_page(context, console_errors)


@pytest.fixture
def phone_page(browser, console_errors):
    with browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as context:
        yield create_monitored_page(context, console_errors)


def create_monitored_page(context, errors):
    browser_page = context.new_page()
    browser_page.set_default_timeout(120_000)  # the first view includes the start of the app

    def record_console_error(message):
        # On a link to an inner page, Streamlit first probes that page's path for its base URL.
        if message.type == "error" and "/_stcore/" not in message.location["url"]:
            errors.append(message.text)

    context.on("request", lambda request: errors.append(request.url) if EXTERNAL_URL.match(request.url) else None)
    browser_page.on("console", record_console_error)
    browser_page.on("pageerror", lambda error: errors.append(str(error)))
    browser_page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    return browser_page
