"""Benchmarks of the site's build time, size and time to first chart, and of the live dashboard's control latency."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from simatlas_dashboard.output_directory import get_directory_size
from tests.dashboard.harness import CLI_COMMAND, RENDERED_VIEW_SELECTOR, find_chromium, run_server

_TIMED_CONTROL_BY_SLUG = {
    "overview": "dataset",
    "layers": "subset",
    "items": "model",
    "item": "start",
    "compare": "model",
    "parts": "dataset",
}

_TIME_SELECTION_CHANGE = """async (select) => {
    const root = document.querySelector(".atlas"), start = performance.now();
    select.selectedIndex = (select.selectedIndex + 1) % select.length;
    select.dispatchEvent(new Event("change"));
    while (root.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve, 5));
    return performance.now() - start;
}"""
_GET_FIRST_CHART_TIME = "() => document.querySelector('.chart .marks') && performance.now()"


def _measure_first_chart_seconds(page: Page, file: Path) -> float:
    page.goto(file.as_uri(), wait_until="commit")
    return page.wait_for_function(_GET_FIRST_CHART_TIME).json_value() / 1000


def _measure_control_latencies(page: Page, url: str, control: str) -> list[float]:
    """Return the seconds from each change of `control` until its view, which is not cached, is fully rendered."""
    page.goto(url)
    page.wait_for_selector(RENDERED_VIEW_SELECTOR, timeout=120_000)
    select = page.locator(f"select[name={control}]")
    return [select.evaluate(_TIME_SELECTION_CHANGE) / 1000 for _ in range(min(3, select.locator("option").count() - 1))]


def measure_pages(database: Path) -> list[tuple[str, float, str, float]]:
    """Return (label, value, unit, target) tuples. Browser times are medians over the main pages."""
    with tempfile.TemporaryDirectory() as temporary_directory, sync_playwright() as playwright:
        site, start = Path(temporary_directory, "site"), time.perf_counter()
        subprocess.run([*CLI_COMMAND, "site", "--db", database, "--out", site], check=True, capture_output=True)
        build_seconds = time.perf_counter() - start
        megabytes = get_directory_size(site) / 1e6
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page(
            viewport={"width": 1400, "height": 900}
        )
        chart_seconds = [
            _measure_first_chart_seconds(page, site / f"{name}.html") for name in ("overview", "layers", "items")
        ]
        with run_server([*CLI_COMMAND, "dashboard", "--db", database]) as url:
            paths = {f"{url}/{slug}": control for slug, control in _TIMED_CONTROL_BY_SLUG.items()}
            latencies = [
                seconds
                for path, control in paths.items()
                for seconds in _measure_control_latencies(page, path, control)
            ]
    return [
        ("building the site", build_seconds, "s", 30),
        ("size of the site", megabytes, "MB", 30),
        ("a static page's first chart", statistics.median(chart_seconds), "s", 1),
        ("a live control's answer", statistics.median(latencies), "s", 0.5),
    ]
