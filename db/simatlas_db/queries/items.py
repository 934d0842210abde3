"""Scores and ratings of single items, rounded for display. `results.get_item_scores` has full precision."""

from collections.abc import Sequence

from simatlas_db.queries.item_scope import (
    BLOCK_START,
    ItemScope,
    build_percentile_expression,
    build_rounding_expression,
)
from simatlas_db.queries.layers import SCORED_LAYERS
from simatlas_db.queries.query import Query

_JOIN_CATEGORIES = "LEFT JOIN item_categories USING (dataset, item)"
"""Percentiles are taken within `category`, which is NULL if the ratings compare across all items."""
_RATINGS_TABLE = f"""people AS (
            SELECT item, rating, category, {build_percentile_expression("rating", "category")} AS rating_percentile
            FROM item_ratings {_JOIN_CATEGORIES} WHERE dataset = $dataset AND raters = $raters)"""
_TIE_BREAK = "item / 1e12"
"""It puts the lower of two tied items first. With a single sort key, DuckDB finds the first rows without sorting."""


def find_block_starts(scope: ItemScope) -> Query:
    """Select the `_start` of each block that holds an item of `scope`."""
    return scope.build_query(f"SELECT DISTINCT {BLOCK_START} FROM listed ORDER BY ALL")


def get_items(scope: ItemScope) -> Query:
    """Select each item's `words` and mean `rating`."""
    select = "SELECT item, words, rating FROM listed LEFT JOIN people USING (item) ORDER BY item"
    return scope.build_query(select, _RATINGS_TABLE)


def get_ratings_by_group(scope: ItemScope) -> Query:
    """Select each item's mean `rating` by each group, its `percentile`, and the group's `lowest` and `highest`."""
    all_ratings = f"""all_ratings AS (
            SELECT item, raters, rating, {build_percentile_expression("rating", "raters, category")} AS percentile,
                   min(rating) OVER (PARTITION BY raters) AS lowest, max(rating) OVER (PARTITION BY raters) AS highest
            FROM item_ratings {_JOIN_CATEGORIES} WHERE dataset = $dataset)"""
    select = "FROM all_ratings SEMI JOIN listed USING (item) ORDER BY item, raters != $raters, raters"
    return scope.build_query(select, all_ratings)


def get_model_scores(scope: ItemScope, model: str) -> Query:
    """Select each item's `score` by `model`, as a list over layers, beside its `rating` or its `rival` option."""
    reference = "any_value(rating) AS rating"
    if scope.has_options:
        reference = f"list({build_rounding_expression('rival')} ORDER BY layer) AS rival"
    select = f"""
        SELECT $batch_key item, {BLOCK_START}, words, {reference},
               list({build_rounding_expression("score")} ORDER BY layer) AS score, max(missing) AS missing
        FROM listed JOIN layer_scores USING (item) LEFT JOIN people USING (item)
        GROUP BY model, item, words ORDER BY item
    """
    common_tables = scope.build_layer_scores_table("model = $model"), _RATINGS_TABLE
    return scope.build_query(select, *common_tables, batch_by=["model"], model=model)


def find_largest_errors(scope: ItemScope, model: str, item_count: int) -> Query:
    """Select for each layer of `model` the `item_count` items furthest from the ratings or the correct option."""
    if scope.has_options:
        columns, error, condition = "rival", "rival - score", "rival >= score"
    else:
        columns = f"""rating, {build_percentile_expression("rating", "model, layer, category")} AS people_percentile,
                   {build_percentile_expression("score", "model, layer, category")} AS model_percentile"""
        error, condition = "abs(people_percentile - model_percentile)", "rating IS NOT NULL"
    candidates = f"""candidates AS (
            SELECT model, item, layer, score, {columns}
            FROM layer_scores LEFT JOIN people USING (item) WHERE score IS NOT NULL AND {condition})"""
    select = f"""
        SELECT $batch_key * EXCLUDE (model), {BLOCK_START} FROM (
            FROM candidates
            QUALIFY row_number() OVER (PARTITION BY model, layer ORDER BY {error} - {_TIE_BREAK} DESC) <= $item_count
        ) JOIN listed USING (item) ORDER BY layer, {error} - {_TIE_BREAK} DESC
    """
    common_tables = scope.build_layer_scores_table("model = $model"), _RATINGS_TABLE, candidates
    return scope.build_query(select, *common_tables, batch_by=["model"], model=model, item_count=item_count)


def get_item_percentiles(scope: ItemScope, models: Sequence[str]) -> Query:
    """Select each item's `people_percentile`, and its held-out `percentile` as a list in the order of `models`."""
    select = """
        SELECT item, rating_percentile AS people_percentile, list(standardized ORDER BY model_index) AS percentile
        FROM listed CROSS JOIN unnest($models) WITH ORDINALITY ordered_models(model, model_index)
        LEFT JOIN held_out USING (item, model) LEFT JOIN people USING (item) GROUP BY ALL ORDER BY item
    """
    return scope.build_query(select, _RATINGS_TABLE, _build_held_out_table(scope), models=models)


def get_scores_by_layer(scope: ItemScope) -> Query:
    """Select each item's `score` (with options, its margin) as a list in the order of `layers.find_model_layers`."""
    select = f"""
        SELECT item, list({_build_score_expression(scope)} ORDER BY model, layer) AS score FROM layer_scores
        GROUP BY item ORDER BY item
    """
    return scope.build_query(select, scope.build_layer_scores_table())


def get_scores_at_chosen_layers(scope: ItemScope) -> Query:
    """Select each item's `score` (with options, its margin) by each model, at its held-out or else last layer."""
    chosen_layers = f"""chosen_layers AS (
            SELECT model, coalesce(layer, last_layer) AS chosen, position
            FROM (SELECT $dataset AS dataset, model, max(layer) AS last_layer FROM {SCORED_LAYERS} GROUP BY model)
            LEFT JOIN layer_choices USING (dataset, model) LEFT JOIN ranks USING (dataset, model))"""
    select = f"""
        SELECT item, model, layer, {_build_score_expression(scope)} AS score, missing
        FROM layer_scores JOIN chosen_layers USING (model)
        WHERE layer IS NOT DISTINCT FROM chosen ORDER BY item, position, model
    """
    return scope.build_query(select, scope.build_layer_scores_table(), chosen_layers)


def get_word_details(scope: ItemScope) -> Query:
    """Select each distinct `reading` of an item (tokens, senses, spellings, unknown words) with its `models`."""
    distinct_details = """distinct_details AS (
            SELECT item, model, min(position) AS position, word, kind, detail, gloss FROM item_details
            WHERE dataset = $dataset AND item IN (SELECT item FROM listed)
            GROUP BY item, model, word, kind, detail, gloss)"""
    readings = """readings AS (
            SELECT item, model, kind, string_agg(
                CASE kind WHEN 'tokens' THEN detail WHEN 'unknown' THEN word ELSE word || ' → ' || detail END
                || coalesce(' (' || gloss || ')', ''), '; ' ORDER BY position, word, detail) AS reading
            FROM distinct_details GROUP BY ALL)"""
    select = """
        SELECT item, kind, reading, list(model ORDER BY model) AS models
        FROM readings GROUP BY ALL ORDER BY item, kind, models
    """
    return scope.build_query(select, distinct_details, readings)


def get_percentiles_by_model(scope: ItemScope, models: Sequence[str]) -> Query:
    """Select each item's `words`, and its held-out percentile as the list `second`, in the order of `models`."""
    select = f"""
        SELECT $batch_key item, {BLOCK_START}, words, list(standardized ORDER BY model_index) AS second
        FROM listed CROSS JOIN unnest($models) WITH ORDINALITY ordered_models(model, model_index)
        LEFT JOIN held_out USING (item, model) GROUP BY item, words ORDER BY item
    """
    return scope.build_query(select, _build_held_out_table(scope), batch_by=[], models=models)


def find_model_disagreements(scope: ItemScope, model: str, item_count: int) -> Query:
    """Select for each `second_model` the `item_count` items whose percentile or credit is furthest from `model`'s."""
    gap = f"abs(first - second) - {_TIE_BREAK}"
    sides = """first_scores AS (
            SELECT item, model AS first_model, standardized AS first FROM held_out SEMI JOIN listed USING (item)
            WHERE first_model = $first_model),
        second_scores AS (SELECT item, model AS second_model, standardized AS second FROM held_out)"""
    largest_gaps = f"""largest_gaps AS (
            SELECT first_model, second_model, unnest(arg_max(item, {gap}, $item_count)) AS item
            FROM first_scores JOIN second_scores USING (item) WHERE first != second
            GROUP BY first_model, second_model)"""
    select = f"""
        SELECT $batch_key item, {BLOCK_START}, words, first_model, second_model, first, second,
               rating_percentile AS people
        FROM largest_gaps JOIN first_scores USING (item, first_model) JOIN second_scores USING (item, second_model)
        JOIN listed USING (item) LEFT JOIN people USING (item) ORDER BY second_model, {gap} DESC
    """
    common_tables = _build_held_out_table(scope), sides, largest_gaps, _RATINGS_TABLE
    return scope.build_query(select, *common_tables, batch_by=["first_model"], first_model=model, item_count=item_count)


def _build_held_out_table(scope: ItemScope) -> str:
    """Return the common table `held_out`, whose `standardized` is a credit with options, and else a percentile."""
    value = "value" if scope.has_options else build_percentile_expression("value", "model, category")
    return f"""held_out AS (
            SELECT item, model, {value} AS standardized
            FROM held_out_scores {_JOIN_CATEGORIES} WHERE dataset = $dataset)"""


def _build_score_expression(scope: ItemScope) -> str:
    return build_rounding_expression("score - rival" if scope.has_options else "score")
