"""A small study of a user's own files, with words and names that could be mistaken for markup, SQL or formulas."""

import csv
from itertools import pairwise

import numpy as np

from tests.dashboard.harness import run_cli

MARKUP_WORDS = ["<img src=x>", "</script>", "**a**", "o'clock", "=1+1", "a_b&50%\\x", "școală", "constructor", "$model"]
WORDS = [*MARKUP_WORDS, *(f"w{n}" for n in range(21))]
PAIRS = list(pairwise(WORDS))
MODEL = "<img src=x> o'clock **a**"
TITLE = "A </title><script>alert(1)</script> study"
RATERS = ["rater_ann", "rater_bob", "rater_cyd"]
DIRECTORY_NAME = "Private Person"

STUDY_TOML = f"""
title = "{TITLE}"
authors = ["**An author**"]
resamples = 200
models = [
  "vectors:cc.ro.300.vec",
  {{ name = "{MODEL}", spec = "vectors:other.vec", variant_of = "cc.ro.300" }},
]

[[datasets]]
path = "mine.csv"
raters = {RATERS}
licence = "CC BY 4.0"
scale = [0, 10]
exclude = {{ items = [29], raters = ["rater_cyd"], reason = "failed the attention check" }}

[[datasets]]
path = "secret.csv"
aggregates_only = true
"""


def write_ratings(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def compute_study(directory):
    """Write the study's files into `directory`, and run it into `results.duckdb` there."""
    generator = np.random.default_rng(0)
    rows = [[*pair, *generator.uniform(0, 10, 3).round(2)] for pair in PAIRS]
    rows[10][3] = ""  # once the third rater is excluded, item 11 has one rater
    write_ratings(directory / "mine.csv", ["word1", "word2", *RATERS], rows)
    secret_words = [f"secret{n}" for n in range(12)]
    rows = [[a, b, n % 7] for n, (a, b) in enumerate(pairwise(secret_words))]
    write_ratings(directory / "secret.csv", ["word1", "word2", "rating"], rows)
    for name in ("cc.ro.300", "other"):
        vocabulary = [word.replace(" ", "_") for word in (*WORDS, *secret_words) if word not in ("w7", "secret3")]
        lines = [f"{word} {' '.join(map(str, generator.normal(size=4)))}" for word in vocabulary]
        (directory / f"{name}.vec").write_text("\n".join([f"{len(lines)} 4", *lines, ""]), "utf-8")
    (directory / "study.toml").write_text(STUDY_TOML, "utf-8")
    process = run_cli("compute", "--study", directory / "study.toml", "--strict", "--db", directory / "results.duckdb")
    assert process.returncode == 0, process.stdout + process.stderr
