"""Each model's share of the explainable variance, and its language effects corrected for attenuation."""

import json
from functools import cache, partial

import numpy as np
import pandas as pd

from simatlas.stats.attenuation import ReliableGroup, tabulate_corrected_language_effects, tabulate_explained_variance
from simatlas.stats.dataset_context import DatasetContext, Tables


def update_attenuation(context: DatasetContext) -> None:
    """Update `explained_variance` and `corrected_language_effects`. A group of unknown reliability gives no rows."""
    if context.task.has_options:
        return
    get_groups = cache(partial(find_reliable_groups, context))

    def compute_tables(model: str) -> Tables:
        shares, effects = pd.DataFrame(), pd.DataFrame()
        if own := get_groups().get(context.judgments.raters):
            shares = tabulate_explained_variance(context.load_model(model), own)
            if model not in context.control_names:
                languages = context.other_raters[1]
                others = {name: one for name, one in get_groups().items() if languages[name] != context.row["language"]}
                effects = tabulate_corrected_language_effects(context.load_model(model), own, others, languages)
        return {"explained_variance": shares, "corrected_language_effects": effects}

    context.run_model_step("attenuation", compute_tables, context.translation_keys)


def find_reliable_groups(context: DatasetContext) -> dict[str, ReliableGroup]:
    """Return the groups, of the dataset or of a translation, that have answers or a published split-half value."""
    judgments, panels = context.judgments, context.other_panels | dict(context.judgments.panels)
    published = {
        ceiling["raters"]: ceiling["value"]
        for provenance in [*context.translations["provenance"], context.row["provenance"]]
        for ceiling in json.loads(provenance)["published_ceilings"]
        if ceiling["method"] == "split-half"
    }
    ratings = context.other_raters[0].assign(**{judgments.raters: judgments.headline_ratings})
    return {
        name: ReliableGroup(judgments, ratings[name].to_numpy(float), panels.get(name), published.get(name, np.nan))
        for name in ratings
        if name in panels or name in published
    }
