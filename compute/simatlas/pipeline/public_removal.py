"""Removal of a model from a public copy, where the statistics update skips the datasets whose items are withheld."""

from simatlas.stats.dataset_context import read_dataset_contexts
from simatlas.stats.steps.ranks_step import correct_tests_and_rank_models
from simatlas_db import writing

_MODEL_LIST_COLUMNS = {
    "kind_effects": "models_a, models_b",
    "added_value": "given",
    "variance_components": "models",
    "power_projections": "model_a, model_b",
}
"""By table, the columns that name the models from which a row is computed, separated by commas."""
_IS_PUBLIC = "dataset IN (SELECT dataset FROM datasets WHERE items_key = '')"


def remove_model_from_public_statistics(connection: writing.Connection, model: str) -> None:
    """Delete the public statistics that depend on the removed `model`, and rank the others from their stored pairs."""
    for table, columns in _MODEL_LIST_COLUMNS.items():
        names_model = f"contains(concat_ws(', ', '', {columns}, ''), ', ' || ? || ', ')"
        connection.execute(f"DELETE FROM {table} WHERE {_IS_PUBLIC} AND {names_model}", [model])
    connection.execute(
        f"""
        INSERT INTO planned_tests BY NAME
        SELECT dataset, position, model_a, model_b, margin, 'no scores from ' || $1 AS missing FROM planned_tests
        WHERE {_IS_PUBLIC} AND $1 IN (model_a, model_b) AND missing IS NULL
        """,
        [model],
    )
    statement = f"DELETE FROM planned_tests WHERE {_IS_PUBLIC} AND ? IN (model_a, model_b) AND missing IS NULL"
    connection.execute(statement, [model])
    for context in read_dataset_contexts(connection):
        if context.row["items_key"] == "":
            tables = correct_tests_and_rank_models(context, sorted(context.read_rows("ranks")["model"]))
            writing.replace_rows(connection, tables, dataset=context.name)
