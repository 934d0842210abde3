"""What a table or figure states about its own numbers, on a page and in an export."""

import re
import shutil
import subprocess

import pytest

from simatlas_dashboard import export
from simatlas_dashboard.blocks import Column, Table
from simatlas_dashboard.formatting import format_p_value
from simatlas_dashboard.pages import PAGES
from simatlas_dashboard.results_reader import ResultsReader, Rows
from simatlas_dashboard.tables import format_latex_table
from simatlas_db.reading import open_database

PAGES_BY_SLUG = {page.slug: page for page in PAGES}


def find_table(connection, slug, title_part, **selection):
    blocks = PAGES_BY_SLUG[slug].build_view(ResultsReader(connection), selection).blocks
    return next(block for block in blocks if isinstance(block, Table) and title_part in block.title)


@pytest.mark.parametrize(
    ("p_value", "expected"),
    [(0.0498, "0.0498"), (0.0495, "0.0495"), (0.04999, "0.04999"), (0.0494, "0.049"), (0.0502, "0.050")],
)
def test_p_value_under_alpha_does_not_round_up_to_it(p_value, expected):
    assert format_p_value(p_value) == expected


def test_best_layer_table_follows_the_metric_and_raters(create_modified_database):
    connection = open_database(create_modified_database("UPDATE estimates SET layer = 0"))
    selections = connection.execute("""
        SELECT raters, item_set, metric, map(list(model), list(value)) FROM results
        WHERE dataset = 'mine' AND grouping = 'all' AND metric != 'spline_r' GROUP BY ALL
    """).fetchall()
    assert len(selections) > 4
    for raters, item_set, metric, expected in selections:
        selection = {"dataset": "mine", "raters": raters, "item_set": item_set, "metric": metric}
        rows = find_table(connection, "layers", "best layers", **selection).rows
        assert {row["model"]: row["peak_value"] for row in rows} == pytest.approx(expected, abs=1e-6)
        assert all((row["value"] is None) == (metric != "spearman") for row in rows)


def test_item_page_lists_the_rating_of_each_group(own_database):
    connection = open_database(own_database)
    expected = dict(connection.sql("SELECT raters, rating FROM ratings WHERE dataset = 'mine' AND item = 1").fetchall())
    rows = find_table(connection, "item", "ratings", dataset="mine").rows
    assert len(expected) == 2
    assert {row["raters"]: row["rating"] for row in rows if row["item"] == 1} == pytest.approx(expected, rel=1e-5)


def test_item_page_states_the_declared_scale_and_no_other(own_database):
    reader = ResultsReader(open_database(own_database))
    page = next(page for page in PAGES if page.slug == "item")
    for dataset, has_scale in {"mine": True, "secret": False}.items():
        blocks = page.build_view(reader, {"dataset": dataset}).get_default_blocks()
        [finding] = [block.text for block in blocks if getattr(block, "role", "") == "finding"]
        assert finding.endswith(" on a scale from 0 to 10.") == has_scale


def test_export_keeps_a_chart_and_a_table_with_one_title(create_modified_database, tmp_path, monkeypatch):
    database = create_modified_database("UPDATE datasets SET has_contexts = true, aggregates_only = true")
    monkeypatch.setattr(export, "_EXPORTED_PAGE_SLUGS", {"words-in-context"})
    export.export_results(database, tmp_path / "export")
    assert (tmp_path / "export" / "figures" / "spearmans-on-mine.svg").is_file()
    assert (tmp_path / "export" / "tables" / "spearmans-on-mine.tex").is_file()


def test_export_has_labels_exclusions_and_names_in_any_script(create_modified_database, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "PAGES", [PAGES_BY_SLUG["overview"]])
    database = create_modified_database("UPDATE datasets SET title = 'Сходство слов' WHERE dataset = 'mine'")
    export.export_results(database, tmp_path / "export")
    source = (tmp_path / "export" / "tables" / "ranks-on-сходство-слов.tex").read_text("utf-8")
    assert source.count(r"\label{tab:ranks-on-сходство-слов}") == 1
    assert "failed the attention check" in source
    caption = (tmp_path / "export" / "figures" / "leaderboard-of-сходство-слов.txt").read_text("utf-8")
    assert "failed the attention check" in caption


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_wide_latex_table_is_split_so_that_its_type_is_at_least_6_points(tmp_path):
    row = {"label": "paraphrase-multilingual-MiniLM-L12-v2", "value": -0.123, "interval": "−0.201 to −0.052"}
    pairs = [[Column("value", f"Subset {index}", 3), Column("interval", "95% interval", 3)] for index in range(7)]
    body = format_latex_table(Table("Wide", Rows([row]), sum(pairs, [Column("label", "Model")])), "tab:wide")
    log_width = r"\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{WIDTH \the\wd0 of \the\linewidth}}"
    source = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}{log_width}\begin{{document}}{body}"
    (tmp_path / "t.tex").write_text(source + r"\end{document}", "utf-8")
    process = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], cwd=tmp_path, capture_output=True)
    widths = re.findall(rb"WIDTH ([\d.]+)pt ?of ([\d.]+)pt", process.stdout)
    assert len(widths) == body.count("paraphrase") > 1
    assert min(9 * float(line_width) / float(width) for width, line_width in widths) >= 6
    assert body.count("$-$0.123") == 7
