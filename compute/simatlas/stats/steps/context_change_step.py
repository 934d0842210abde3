"""Each model's prediction of the change in rating between two contexts."""

from functools import partial

from simatlas.stats.context_change import tabulate_changes
from simatlas.stats.dataset_context import DatasetContext, Tables


def update_context_changes(context: DatasetContext) -> None:
    """Update `context_changes`."""
    if context.task.has_contexts:
        context.run_model_step("context changes", partial(_compute_tables, context))


def _compute_tables(context: DatasetContext, model: str) -> Tables:
    return {"context_changes": tabulate_changes(context.read_scores(model), context.judgments)}
