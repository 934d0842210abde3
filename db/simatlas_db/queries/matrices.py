"""Similarity matrices. A list has one value for each row of `layers.find_scored_layers`."""

from simatlas_db.queries.item_scope import build_percentile_expression
from simatlas_db.queries.query import Query, build_query

_WORDS_AND_LAYERS = """
        WITH words AS (FROM matrix_words WHERE dataset = $dataset AND subset = $subset),
        layers AS (SELECT DISTINCT model, layer FROM estimates WHERE dataset = $dataset AND model = $model)"""


def find_matrices(dataset: str) -> Query:
    """Select each `subset` of `dataset` that is a matrix, with its `n_words` and the `n_drawn` of them."""
    template = """
        SELECT subset, n_words, count(*) AS n_drawn FROM matrix_words WHERE dataset = $dataset GROUP BY ALL ORDER BY ALL
    """
    return build_query(template, dataset=dataset)


def get_matrix_cells(dataset: str, subset: str, model: str) -> Query:
    """Select the percentile of each drawn pair among them, by `people` and, as a list, by `model`.

    `_is_mirrored` is true if the reverse of the pair is not an item, so that the cell fills both halves.
    """
    score_percentile = build_percentile_expression("score", "model, layer, score IS NULL")
    template = f"""{_WORDS_AND_LAYERS},
        pairs AS (
            SELECT i.dataset, row_id, word1, word2, a.position AS position1, b.position AS position2, rating
            FROM items i JOIN datasets USING (dataset) JOIN ratings USING (dataset, item, raters)
            LEFT JOIN item_categories USING (dataset, item)
            JOIN words a ON a.word = word1 JOIN words b ON b.word = word2
            WHERE i.dataset = $dataset AND word1 != word2 AND (within_grouping IS NULL OR category = $subset)
              AND (item_set = 'maximal' OR (item, item_set) IN (SELECT (item, item_set) FROM item_sets
                                                                WHERE dataset = $dataset))),
        means AS (  -- a repeated pair is one cell
            SELECT model, word1, word2, position1, position2, layer, avg(rating) AS rating, avg(score) AS score
            FROM pairs JOIN scores USING (dataset, row_id) WHERE model = $model GROUP BY ALL),
        percentiles AS (
            SELECT *, {build_percentile_expression("rating", "model, layer")}::INTEGER AS people,
                   if(score IS NULL, NULL, {score_percentile}) AS percentile
            FROM means)
        SELECT $batch_key word1, word2, position1, position2, any_value(people) AS people,
               list(percentile::INTEGER ORDER BY layer) AS model,
               (position2, position1) NOT IN (SELECT (position1, position2) FROM pairs) AS _is_mirrored
        FROM percentiles GROUP BY percentiles.model, word1, word2, position1, position2 ORDER BY position1, position2
    """
    return build_query(template, ["model"], dataset=dataset, subset=subset, model=model)


def get_matrix_maps(dataset: str, subset: str, model: str) -> Query:
    """Select each drawn word's coordinates on people's map and, as lists, on that of `model`."""
    template = f"""{_WORDS_AND_LAYERS}
        SELECT $batch_key w.word, position, round(w.x, 3) AS people_x, round(w.y, 3) AS people_y,
               list(round(m.x, 3) ORDER BY l.layer) AS model_x, list(round(m.y, 3) ORDER BY l.layer) AS model_y
        FROM words w CROSS JOIN layers l
        LEFT JOIN (SELECT model AS map_model, layer, word, x, y FROM matrix_maps
                   WHERE dataset = $dataset AND subset = $subset AND model = $model) m
        ON map_model = model AND m.word = w.word AND m.layer IS NOT DISTINCT FROM l.layer
        GROUP BY model, w.word, position, w.x, w.y ORDER BY position
    """
    return build_query(template, ["model"], dataset=dataset, subset=subset, model=model)


def get_category_results(dataset: str, model: str) -> Query:
    """Select the held-out result of `model` in each category (`subset`), with its `reliability` and `noise_ceiling`."""
    template = """
        SELECT $batch_key subset, value, ci_low, ci_high, n, reliability, noise_ceiling
        FROM standings JOIN datasets USING (dataset, raters, item_set, metric)
        LEFT JOIN (
            SELECT dataset, raters, subset, max(value) FILTER (method = 'split-half') AS reliability,
                   max(value) FILTER (method = 'noise-ceiling') AS noise_ceiling
            FROM category_ceilings GROUP BY ALL
        ) USING (dataset, raters, subset)
        WHERE dataset = $dataset AND model = $model AND grouping = within_grouping ORDER BY subset
    """
    return build_query(template, ["model"], dataset=dataset, model=model)
