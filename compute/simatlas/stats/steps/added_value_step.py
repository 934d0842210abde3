"""The variance in the ratings that each model explains beyond the baseline and the controls."""

from functools import cache

import numpy as np

from simatlas.stats.added_value import tabulate_added_value
from simatlas.stats.dataset_context import DatasetContext, Tables


def update_added_value(context: DatasetContext) -> None:
    """Update `added_value` for each model that is not a control. A task with options has no rows."""
    if context.task.has_options:
        return
    baselines = [name for name in context.analysis.baselines if name in context.unit_keys]
    controls = context.control_names

    @cache
    def load_covariate_scores() -> dict[str, np.ndarray]:
        return {name: context.load_held_out_scores(name) for name in baselines + controls}

    def compute_tables(model: str) -> Tables:
        rows = tabulate_added_value(model, context.load_model(model), baselines, controls, load_covariate_scores())
        return {"added_value": rows}

    covariate_keys = [(name, context.unit_keys[name]) for name in baselines + controls]
    context.run_model_step("added", compute_tables, covariate_keys, skip_controls=True)
