"""Each model's metrics by layer, and its held-out result."""

from functools import partial

from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas.stats.estimates import tabulate_estimates, tabulate_standings


def update_estimates(context: DatasetContext) -> None:
    """Update `estimates`, `held_out_scores`, `layer_choices` and `standings`, and delete stale `model_pairs`."""
    context.run_model_step("estimates", partial(_compute_tables, context))


def _compute_tables(context: DatasetContext, model: str) -> Tables:
    statement = "DELETE FROM model_pairs WHERE dataset = ? AND ? IN (model_a, model_b)"
    context.connection.execute(statement, [context.name, model])
    scores = context.read_scores(model)
    held_out = context.load_model(model, scores)
    return {
        "estimates": tabulate_estimates(scores, context.judgments),
        "held_out_scores": held_out.tabulate_scores().reset_index(),
        "layer_choices": held_out.tabulate_choice(),
        "standings": tabulate_standings(held_out),
    }
