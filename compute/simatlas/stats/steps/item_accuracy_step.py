"""People's accuracy by item, and its correlation with each model's margin."""

from functools import partial

import numpy as np

from simatlas.stats.choices import tabulate_margin_correlations, tabulate_mean_item_accuracy
from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas_db.reading import ANSWER_KEY

# Rounding makes equal margins tie.
_MARGINS_QUERY = """
    SELECT item, layer::DOUBLE AS layer,
           round(max(score) FILTER (correct) - max(score) FILTER (NOT correct), 12) AS margin
    FROM scores JOIN item_rows USING (dataset, row_id) WHERE dataset = ? AND model = ?
    GROUP BY item, layer HAVING count(score) = count(*)
"""


def update_item_accuracy(context: DatasetContext) -> None:
    """Update `mean_item_accuracy` and `margin_correlations`, which have rows only if `item_accuracy` has."""
    if context.task.has_options and context.row["raters"] == ANSWER_KEY:
        context.run_step("item accuracy", [], partial(_compute_mean_tables, context))
        context.run_model_step("margins", partial(_compute_margin_tables, context))


def _read_accuracy(context: DatasetContext) -> np.ndarray:
    return context.read_rows("item_accuracy").set_index("item")["accuracy"].reindex(context.judgments.items).to_numpy()


def _compute_mean_tables(context: DatasetContext) -> Tables:
    return {"mean_item_accuracy": tabulate_mean_item_accuracy(_read_accuracy(context), context.judgments)}


def _compute_margin_tables(context: DatasetContext, model: str) -> Tables:
    margins = context.connection.execute(_MARGINS_QUERY, [context.name, model]).df()
    return {"margin_correlations": tabulate_margin_correlations(margins, _read_accuracy(context), context.judgments)}
