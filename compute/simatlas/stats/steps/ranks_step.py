"""The statistics that depend on a dataset's whole set of models: comparisons, Holm's correction and ranks."""

from functools import partial
from itertools import combinations

import pandas as pd

from simatlas.stats.comparisons import compare_kinds, compare_models, rank_models
from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas.stats.intervals import adjust_holm
from simatlas_db import writing

_TEST_FAMILIES = {
    "model_pairs": [],
    "kind_effects": [],
    "subset_effects": ["grouping"],
    "language_effects": ["other_raters", "grouping"],
    "corrected_language_effects": ["other_raters", "grouping"],
    "language_interactions": ["other_raters"],
}
"""By table, the columns that partition a dataset's tests into the families that are corrected together."""
_MODEL_LABELS = ["kind", "variant_of", "trained_on", "published_copy_of", "series", "axis_value"]
"""The columns of `models` that select the ranked models, and those of `kind_effects`."""


def update_ranks(context: DatasetContext) -> None:
    """Update `model_pairs`, `kind_effects`, `ranks`, and `p_adjusted` in each table of `_TEST_FAMILIES`."""
    inputs = [context.unit_keys, context.translation_keys, context.models[_MODEL_LABELS].to_json(orient="values")]
    context.run_step("ranks", inputs, partial(_compute_tables, context))


def _compute_tables(context: DatasetContext) -> Tables:
    statement = """DELETE FROM model_pairs WHERE dataset = $1 AND EXISTS (
                   FROM series_members WHERE dataset = $1 AND NOT is_last AND model IN (model_a, model_b))"""
    context.connection.execute(statement, [context.name])
    query = "SELECT model FROM leaderboard WHERE dataset = ? AND value IS NOT NULL"
    ranked_names = sorted(name for (name,) in context.connection.execute(query, [context.name]).fetchall())
    models = context.load_models(ranked_names)
    stored_pairs = {(a, b) for a, b in context.read_rows("model_pairs")[["model_a", "model_b"]].to_numpy()}
    new_pairs = [pair for pair in combinations(ranked_names, 2) if pair not in stored_pairs]
    pair_rows = compare_models(new_pairs, models, context.judgments)
    writing.insert_rows(context.connection, "model_pairs", pair_rows, dataset=context.name)

    kind_rows = compare_kinds(_group_by_kind(context.models.loc[ranked_names]), models, context.judgments)
    writing.replace_rows(context.connection, {"kind_effects": kind_rows}, dataset=context.name)
    return correct_tests_and_rank_models(context, ranked_names)


def correct_tests_and_rank_models(context: DatasetContext, ranked_names: list[str]) -> Tables:
    """Return the stored tests with a new `p_adjusted`, and the `ranks` that follow from them. It reads no item."""
    tests = {table: context.read_rows(table) for table in _TEST_FAMILIES}
    nonempty_tests = {table: rows for table, rows in tests.items() if len(rows)}
    for table, rows in nonempty_tests.items():
        p_values = rows.assign(dataset=context.name).groupby(["dataset", *_TEST_FAMILIES[table]])["p"]
        rows["p_adjusted"] = p_values.transform(lambda values: adjust_holm(values.to_numpy()))
    return nonempty_tests | {"ranks": rank_models(ranked_names, tests["model_pairs"])}


def _group_by_kind(models: pd.DataFrame) -> dict[str, list[str]]:
    """Return the names by kind, without variants, trained models and imported copies of another of `models`."""
    is_duplicate = models["variant_of"].notna() | models["published_copy_of"].isin(models.index)
    included = models[~is_duplicate & models["trained_on"].isna()]
    return {str(kind): group.index.tolist() for kind, group in included.groupby("kind")}
