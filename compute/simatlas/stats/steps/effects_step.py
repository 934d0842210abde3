"""The effects of the subset and of the raters' language on each model's correlation."""

from functools import partial

import pandas as pd

from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas.stats.effects import tabulate_language_effects, tabulate_subset_effects


def update_effects(context: DatasetContext) -> None:
    """Update `subset_effects`, `language_effects` and `language_interactions`. `update_ranks` sets `p_adjusted`."""
    if not context.task.has_options:
        context.run_model_step(
            "effects", partial(_compute_tables, context), context.translation_keys, skip_controls=True
        )


def _compute_tables(context: DatasetContext, model: str) -> Tables:
    held_out, (other_ratings, languages) = context.load_model(model), context.other_raters
    foreign_groups = [raters for raters in other_ratings if languages[raters] != context.row["language"]]
    language_effects, interactions = tabulate_language_effects(
        held_out, other_ratings[foreign_groups], languages, context.other_panels
    )
    return {
        "language_effects": language_effects,
        "language_interactions": interactions,
        "subset_effects": tabulate_subset_effects(held_out) if context.task.operand_size == 1 else pd.DataFrame(),
    }
