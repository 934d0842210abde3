"""The slopes of each model's error on the dataset's covariates."""

from functools import cache

import pandas as pd

from simatlas.stats.covariate_effects import tabulate_covariate_effects
from simatlas.stats.dataset_context import DatasetContext, Tables

WORD_COVARIATES_STEP = "word covariates"
"""The step that fills `word_covariates`. It runs before the statistics, because it requires the lexical resources."""


def update_covariate_effects(context: DatasetContext) -> None:
    """Update `covariate_slopes` and `covariate_bins` for each model that is not a control."""
    if not context.row["items_key"]:  # a public copy lacks the covariates, so it keeps its stored slopes
        return

    @cache
    def read_covariates() -> tuple[pd.DataFrame, set[str]]:
        own, built_in = context.read_rows("item_covariates"), context.read_rows("word_covariates")
        built_in = built_in[~built_in["covariate"].isin(own["covariate"].unique())]
        values = pd.concat([own, built_in]).pivot(index="item", columns="covariate", values="value")
        return values.reindex(context.judgments.items), set(built_in["covariate"].unique())

    def compute_tables(model: str) -> Tables:
        covariates, built_in_names = read_covariates()
        slopes, bins = tabulate_covariate_effects(context.load_held_out_scores(model), covariates, context.judgments)
        if len(slopes):
            slopes["is_built_in"] = slopes["covariate"].isin(built_in_names)
        return {"covariate_slopes": slopes, "covariate_bins": bins}

    covariates_key = context.step_keys.get((context.name, None, WORD_COVARIATES_STEP))
    context.run_model_step("covariates", compute_tables, covariates_key, skip_controls=True)
