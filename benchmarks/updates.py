"""After the default study: its pages, the effect of precision `auto`, and runs that add a model or a dataset."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import pages, study
from benchmarks.harness import BenchmarkResult, measure_cli_command
from simatlas import catalogue
from simatlas_db.reading import open_database, quote_sql_literal


def _compare_precisions(database: Path, fp32_database: Path) -> Iterator[BenchmarkResult]:
    """Yield nothing if `auto` selected fp32 for every model."""
    with open_database(database) as connection:
        if not connection.sql("FROM units WHERE (environment ->> 'precision') = 'bf16'").fetchall():
            return
        models = [f"--model={entry.name}" for entry in study.list_transformer_entries()]
        measure_cli_command("compute", "--precision", "fp32", "--db", fp32_database, *models)
        connection.execute(f"ATTACH {quote_sql_literal(fp32_database)} AS fp32 (READ_ONLY)")
        [(score_difference, correlation_difference)] = connection.sql("""
            SELECT
                (SELECT max(abs(a.score - b.score))
                 FROM scores a JOIN fp32.scores b USING (dataset, model, row_id, layer)),
                (SELECT max(abs(a.value - b.value))
                 FROM estimates a
                 JOIN fp32.estimates b USING (dataset, raters, model, layer, grouping, item_set, metric)
                 WHERE grouping = 'all' AND metric IN ('spearman', 'pearson'))
        """).fetchall()
    yield BenchmarkResult("auto against fp32: the most that an item moves", score_difference, "", target=0.02)
    yield BenchmarkResult(
        "auto against fp32: the most that a dataset's correlation moves", correlation_difference, "", target=0.002
    )


def run_benchmarks(output_directory: Path) -> Iterator[BenchmarkResult]:
    database, cache_directory, _ = study.run_default_study(output_directory.parent)
    os.environ["SIMATLAS_CACHE"] = str(cache_directory)
    for label, measured, unit, target in pages.measure_pages(database):
        yield BenchmarkResult(label, measured, unit, target=target)
    yield from _compare_precisions(database, output_directory / "fp32.duckdb")

    arguments = ["compute", "--strict", "--db", database]
    yield BenchmarkResult(
        "one new model (all-MiniLM-L6-v2)", measure_cli_command(*arguments, "--model", "all-MiniLM-L6-v2").seconds
    )

    dataset, ratings_path = catalogue.create_dataset_entry("men").load_dataset(), output_directory / "ratings.csv"
    table = dataset.items.merge(dataset.ratings)[["word1", "word2", "rating"]]
    for label, rating_change in [("3,000 new pairs", 0), ("the same after one rating is edited", 1)]:
        table.loc[0, "rating"] -= rating_change
        table.to_csv(ratings_path, index=False)
        usage = measure_cli_command(
            *arguments, "--dataset", ratings_path, "--model", "word2vec", "--model", "bert-base-uncased"
        )
        yield BenchmarkResult(f"word2vec and BERT on {label}", usage.seconds)
