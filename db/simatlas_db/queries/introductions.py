"""What introduces the study, a dataset or a model."""

from simatlas_db.queries.item_scope import ItemScope
from simatlas_db.queries.query import Query, build_query


def get_headline_results(model: str | None = None) -> Query:
    """Select the leaderboard rows of `model` (None: all), best rank first, with each dataset's `n_ranked` models."""
    template = """
        SELECT $batch_key dataset, model, metric, value, ci_low, ci_high, n, n_items, layer, position, rank_low,
               rank_high, missing, count(value) OVER (PARTITION BY dataset) AS n_ranked
        FROM leaderboard QUALIFY model = coalesce($model, model) ORDER BY position, value DESC, dataset, model
    """
    return build_query(template, None if model is None else ["model"], model=model)


def find_example_items(scope: ItemScope, item_set: str) -> Query:
    """Select the `words` and `rating` of two items of `item_set`: the highest and lowest rated, or the first two."""
    order = "item" if scope.has_options else "rating DESC, item"
    select = f"""
        SELECT words, rating FROM listed
        LEFT JOIN (FROM item_ratings WHERE dataset = $dataset AND raters = $raters) USING (item)
        WHERE {"true" if scope.has_options else "rating IS NOT NULL"} AND ($item_set = 'maximal'
            OR item IN (SELECT item FROM item_sets WHERE dataset = $dataset AND item_set = $item_set))
        QUALIFY row_number() OVER (ORDER BY {order}) IN (1, {2 if scope.has_options else "count(*) OVER ()"})
        ORDER BY {order}
    """
    return scope.build_query(select, item_set=item_set)


def get_model_prompts(model: str) -> Query:
    """Select each distinct `prompt` of `model`, with the `datasets` on which it was used."""
    template = """
        SELECT $batch_key environment ->> 'prompt' AS prompt, list(dataset ORDER BY dataset) AS datasets FROM units
        WHERE model = $model AND (environment ->> 'prompt') IS NOT NULL GROUP BY ALL ORDER BY datasets
    """
    return build_query(template, ["model"], model=model)


def get_run_versions() -> Query:
    """Select the `versions` of simatlas that scored the models, and the `day` of the last run. Both can be NULL."""
    return build_query("""
        SELECT list_sort(list_distinct(list(environment ->> 'simatlas'))) AS versions,
               max(computed_at)::DATE::TEXT AS day
        FROM units
    """)
