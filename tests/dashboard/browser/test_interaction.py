"""Touch, keyboard, the list of models, search and downloads."""

import csv
import io

import pytest
from playwright.sync_api import expect

from simatlas_dashboard import static_site
from tests.dashboard.browser.hosts import (
    GET_SCROLL_TOP,
    RENDERERS,
    download_file,
    get_finding,
    get_url_values,
    open_page,
    wait_for_view,
)

pytestmark = pytest.mark.browser

# A search leaves the only match opaque, which identifies its pixels on the canvas.
FIND_MATCH_POSITION = """(canvas) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let [bestIndex, bestAlpha] = [0, 0];
    for (let index = 0; index < data.length; index += 4) {
        const isColoured = Math.max(...data.slice(index, index + 3)) - Math.min(...data.slice(index, index + 3)) > 80;
        if (isColoured && data[index + 3] > bestAlpha) [bestIndex, bestAlpha] = [index / 4, data[index + 3]];
    }
    return { x: (bestIndex % width) / devicePixelRatio, y: Math.floor(bestIndex / width) / devicePixelRatio };
}"""
COUNT_OVERLAPPING_TEXTS = """(texts) => {
    const visibleTexts = texts.filter((text) => text.getAttribute("opacity") !== "0");
    const boxes = visibleTexts.map((text) => text.getBoundingClientRect());
    const overlap = (a, b) =>
        a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    return boxes.flatMap((box, index) => boxes.slice(0, index).filter((other) => overlap(box, other))).length;
}"""


def read_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize("renderer", RENDERERS)
def test_phone_pins_row_names_and_a_tap_opens_a_canvas_point(phone_page, large_hosts, renderer):
    page = phone_page
    open_page(page, large_hosts.build_url(renderer, "items", "dataset=pairs&model=flat"))
    figure = page.locator("figure", has_text="The largest misses")
    expect(figure.locator(".scroll-hint")).to_be_visible()
    first_cell = figure.locator("td").first
    initial_x = first_cell.bounding_box()["x"]
    assert figure.locator(".scroll-container").evaluate("(node) => { node.scrollLeft = 999; return node.scrollLeft }")
    assert first_cell.bounding_box()["x"] == pytest.approx(initial_x, abs=1)

    words = first_cell.inner_text()  # an outlier, so no other point is nearer to the tap
    page.locator("[name=search]").fill(words)
    wait_for_view(page)
    canvas = page.locator(".chart canvas")
    canvas.tap(position=canvas.evaluate(FIND_MATCH_POSITION))
    wait_for_view(page, "One item")
    expect(get_finding(page)).to_contain_text(words)


def test_phone_pins_the_row_names_of_a_wide_language_matrix(
    phone_page, create_modified_database, tmp_path, monkeypatch
):
    database = create_modified_database("""
        UPDATE datasets SET alignment = 'all', language = if(dataset = 'mine', 'en', 'ro');
        INSERT INTO language_effects BY NAME
        SELECT dataset, raters, 'cc.ro.300' AS model, code AS other_raters, code AS other_language, 'all' AS grouping,
               'all' AS subset, 0.1 AS difference, 20 AS n
        FROM datasets, unnest(['ar', 'cy', 'de', 'es', 'et', 'fi', 'fr', 'he', 'it']) codes(code)
    """)
    monkeypatch.setattr(static_site, "PAGES", [page for page in static_site.PAGES if page.slug == "languages"])
    static_site.build_site(database, tmp_path / "site")
    open_page(phone_page, (tmp_path / "site" / "index.html").as_uri())
    chart = phone_page.locator(".chart[aria-label$='pair of languages']")
    pinned, scrolled = chart.locator(".pinned-labels").get_by_text("Romanian"), chart.get_by_text("Romanian").first
    initial_x = scrolled.bounding_box()["x"]
    chart.evaluate("(node) => node.scrollLeft = 60")
    assert scrolled.bounding_box()["x"] == pytest.approx(initial_x - 60, abs=1)
    assert pinned.bounding_box()["x"] == pytest.approx(initial_x, abs=1)


@pytest.mark.parametrize("renderer", RENDERERS)
def test_ticked_models_select_the_finding_and_the_table(page, large_hosts, renderer):
    open_page(page, large_hosts.build_url(renderer, "layers", "dataset=pairs"))
    expect(get_finding(page)).to_contain_text("layer 3 of deep")
    summary, checkbox = page.locator(".multiselect summary"), page.locator("[name=models][value=deep]")
    summary.click()
    checkbox.uncheck()
    expect(get_finding(page)).to_contain_text("layer 1 of shallow")
    expect(page.locator("table[aria-label*='best layers'] td:first-child")).to_have_text(["shallow"])
    page.keyboard.press("Escape")
    expect(checkbox).to_be_hidden()
    expect(summary).to_be_focused()
    summary.click()
    page.locator("[name=models][value=shallow]").uncheck()
    expect(get_finding(page)).to_contain_text("None of the ticked models has a curve")
    page.locator(".atlas h1").click()
    expect(checkbox).to_be_hidden()


@pytest.mark.parametrize("renderer", RENDERERS)
def test_keyboard_skips_the_menu_and_sorting_keeps_the_focus(page, large_hosts, renderer):
    open_page(page, large_hosts.build_url(renderer, "items", "dataset=pairs&model=flat"))
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("[name=dataset]")).to_be_focused()
    table = page.locator("table[aria-label='Every item']")
    table.get_by_role("button", name="Number").focus()
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(table.locator("td").first).to_have_text("w1000 – v1000")


def test_search_matches_words_and_not_the_reason_for_a_missing_score(page, large_hosts):
    open_page(page, large_hosts.build_url("static", "items", "dataset=pairs&model=flat&search=w7+v7"))
    reason = page.locator("table[aria-label='Every item'] tbody tr").first.locator("td").last.inner_text()
    page.locator("[name=search]").fill(max(reason.split(), key=len))
    expect(page.locator(".search-matches")).to_have_text("0 matches")


def test_comparison_downloads_name_both_models(page, large_hosts):
    open_page(page, large_hosts.build_url("static", "compare", "dataset=pairs&model=deep&other=shallow"))
    for title in ("Item by item", "disagrees most"):
        name, content = download_file(page, page.locator("figure", has_text=title).get_by_role("button", name="CSV"))
        header, *rows = read_csv(content)
        assert "deep" in name
        assert "shallow" in name
        assert not any("start" in column for column in header)
        assert {(row[header.index("first_model")], row[header.index("second_model")]) for row in rows} == {
            ("deep", "shallow")
        }


def test_console_download_keeps_its_columns_and_names_its_truncation(page, own_hosts):
    open_page(page, own_hosts.build_url("live", "sql"))
    page.locator("textarea").fill('SELECT range AS _n, 1 AS "10", 2 AS "2", 3 AS __proto__ FROM range(1500)')
    page.keyboard.press("Control+Enter")
    expect(get_finding(page)).to_contain_text("Only the first 1,000 rows are shown and downloaded")
    name, content = download_file(page, page.get_by_role("button", name="CSV").first)
    assert name == "result-first-1000-rows-only.csv"
    assert read_csv(content)[:2] == [["_n", "10", "2", "__proto__"], ["0", "1", "2", "3"]]


@pytest.mark.data
@pytest.mark.parametrize("renderer", RENDERERS)
def test_relation_map_marks_the_chosen_pair_without_scrolling(page, quick_hosts, renderer):
    open_page(page, quick_hosts.build_url(renderer, "relations"))
    link = page.locator("table[aria-label='The pairs nearest to'] a").first
    pair = link.inner_text()
    link.scroll_into_view_if_needed()
    scroll_top = page.evaluate(GET_SCROLL_TOP)
    link.click()
    wait_for_view(page)
    assert get_url_values(page)["pair"] == pair
    assert page.evaluate(GET_SCROLL_TOP) == pytest.approx(scroll_top, abs=2)
    labels = page.locator(".chart[aria-label^='The relation space'] .role-mark text")
    expect(labels).to_have_text([pair])
    page.locator("[name=search]").fill(link.inner_text())  # now the nearest pair to the chosen one
    wait_for_view(page)
    assert labels.count() > 1
    assert labels.evaluate_all(COUNT_OVERLAPPING_TEXTS) == 0


@pytest.mark.data
def test_replication_filters_and_sorts_by_verdict(page, quick_hosts):
    open_page(page, quick_hosts.build_url("static", "replication", "verdict=not+run"))
    rows = page.locator("tbody tr:visible")
    assert rows.count() > 0
    assert all("not run [" in text for text in rows.all_inner_texts())  # each has a footnote with its reason
    page.get_by_role("button", name="Verdict").first.click()
    expect(page.locator("th[aria-sort=ascending]")).to_have_text("Verdict")
