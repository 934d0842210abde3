"""`simatlas compute --dry-run`."""

import re
from pathlib import Path

from typer.testing import CliRunner

from simatlas.cli import app
from simatlas.resources.sources import Source

FILES = Path(__file__).parents[1] / "datasets" / "files"


def run_compute(database, *arguments):
    result = CliRunner().invoke(app, ["compute", "--db", str(database), *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_dry_run_prints_the_reading_and_the_stale_units_and_writes_nothing(tmp_path):
    database, study = tmp_path / "results.duckdb", tmp_path / "study.TOML"
    study.write_text(
        f"models = ['vectors:{FILES / 'plain.vec'}']\n[[datasets]]\npath = '{FILES / 'plain.csv'}'\nlanguage = 'EN'"
    )
    output = run_compute(database, "--study", str(study), "--dry-run")
    assert "12 word pairs in en" in output
    assert "Would compute:\n  plain: plain\n" in output
    assert not database.exists()

    run_compute(database, "--study", str(study))
    content = database.read_bytes()
    assert "up to date: 1\n" in run_compute(database, "--study", str(study), "--dry-run")
    assert database.read_bytes() == content


def test_dry_run_lists_downloads_without_fetching_them(tmp_path, monkeypatch):
    monkeypatch.delenv("SIMATLAS_DATA", raising=False)
    monkeypatch.setenv("SIMATLAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(Source, "fetch_file")
    arguments = ["--dataset", "rg65", "--model", "word2vec", "--model", "hf:example/absent", "--dry-run"]
    output = run_compute(tmp_path / "results.duckdb", *arguments)
    assert "  rg65: http" in output
    assert "word2vec_sample.zip" in output
    assert "example/absent (Hugging Face)" in output
    assert re.search(r"word covariates: .*concreteness.*, .*wordnet\.zip", output)
