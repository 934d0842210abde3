"""A simulated study with layers, 1,000 items, exclusions, a failing model, an aggregates-only set and 100 models."""

import zlib

import numpy as np

from simatlas_db import writing
from tests.dashboard.harness import run_cli
from tests.dashboard.own_study import write_ratings

ITEM_COUNT = 1_000
"""More than a chart draws as SVG, and more than one range of the One item page."""
SINGLE_RATER_ITEM = 11
CROWD_MODEL_COUNT = 100
EXCLUSION_REASON = "failed the attention check"

_PLUGIN_SOURCE = """
import zlib
import numpy as np

class Simulated:
    def __init__(self, noise, layer_count=0):
        self.noise, self.layer_count = noise, layer_count

    def word_vectors(self, words, language):
        return [None if word == "w7" else self.encode_word(word) for word in words]

    def encode_word(self, word):
        seed = zlib.crc32(word.encode())
        errors = np.random.default_rng([seed, int(self.noise * 1000)]).normal(size=(self.layer_count or 1, 4))
        errors *= self.noise / np.arange(1, len(errors) + 1)[:, None]
        layers = np.random.default_rng(seed).normal(size=4) + errors
        return layers if self.layer_count else layers[0]

class Broken:
    def word_vectors(self, words, language):
        raise RuntimeError("simulated failure")
"""

_DATASETS_TOML = f"""
[[datasets]]
path = "pairs.csv"
raters = ["ann", "bob", "cyd"]
exclude = {{ items = [29], raters = ["cyd"], reason = "{EXCLUSION_REASON}" }}

[[datasets]]
path = "secret.csv"
aggregates_only = true

[[datasets]]
path = "crowd.csv"
language = "de"
"""


def _format_model_entry(name, language, arguments):
    spec = "python:simulated:Simulated"
    return f'{{ name = "{name}", spec = "{spec}", languages = ["{language}"], arguments = {{ {arguments} }} }}'


def _compute_true_rating(pair):
    first, second = (np.random.default_rng(zlib.crc32(word.encode())).normal(size=4) for word in pair)
    return 5 + 3 * first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def _clone_crowd_model(database):
    """Copy the rows of `crowd-model-2` until there are 100 models. Computing 4,950 comparisons would take a minute."""
    clones = f"(SELECT 'crowd-model-' || range AS clone, range AS number FROM range(3, {CROWD_MODEL_COUNT + 1})) clones"
    with writing.open_transaction(database) as connection:
        columns = connection.execute("""
            SELECT table_name, column_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
            WHERE column_name IN ('model', 'model_a', 'model_b') AND database_name = current_database()
        """).fetchall()
        for table, column in columns:
            replacements = f"clone AS {column}" + ", number AS position" * (table == "ranks")
            connection.execute(f"""
                INSERT INTO {table} SELECT original.* REPLACE ({replacements}) FROM {table} original, {clones}
                WHERE {column} = 'crowd-model-2'
            """)


def compute_study(directory):
    """Write the study's files into `directory`, and run it into `results.duckdb` there."""
    generator = np.random.default_rng(0)
    pairs = [(f"w{index}", f"v{index}") for index in range(1, ITEM_COUNT + 1)]
    rows = [
        [*pair, "NV"[index % 2], *(_compute_true_rating(pair) + generator.uniform(-2, 2, 3)).round(2)]
        for index, pair in enumerate(pairs)
    ]
    write_ratings(directory / "secret.csv", ["word1", "word2", "rating"], [[*row[:2], row[3]] for row in rows[:30]])
    write_ratings(directory / "crowd.csv", ["word1", "word2", "rating"], [[*row[:2], row[3]] for row in rows[30:60]])
    rows[SINGLE_RATER_ITEM - 1][4] = ""
    write_ratings(directory / "pairs.csv", ["word1", "word2", "pos", "ann", "bob", "cyd"], rows)
    models = [
        _format_model_entry("deep", "en", "noise = 1.0, layer_count = 4"),
        _format_model_entry("shallow", "en", "noise = 2.0, layer_count = 2"),
        _format_model_entry("flat", "en", "noise = 0.8"),
        '{ name = "broken", spec = "python:simulated:Broken", languages = ["en"] }',
        _format_model_entry("crowd-model-1", "de", "noise = 0.3"),
        _format_model_entry("crowd-model-2", "de", "noise = 0.9"),
    ]
    (directory / "simulated.py").write_text(_PLUGIN_SOURCE, "utf-8")
    header = f'title = "A simulated study"\nresamples = 200\nmodels = [{", ".join(models)}]\n'
    (directory / "study.toml").write_text(header + _DATASETS_TOML, "utf-8")
    process = run_cli("compute", "--study", directory / "study.toml", "--db", directory / "results.duckdb")
    assert "simulated failure" in process.stdout + process.stderr, process.stdout + process.stderr
    _clone_crowd_model(directory / "results.duckdb")
