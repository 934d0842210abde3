"""The order and the maps of the datasets that hold all pairs of their words, or of each category's."""

from functools import partial

from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas.stats.matrix_layout import tabulate_matrix_maps, tabulate_matrix_words

_PAIRS_TABLE = """
    WITH pairs AS (
        SELECT dataset, item, row_id, word1, word2, if(within_grouping IS NULL, 'all', category) AS subset, raters
        FROM items JOIN datasets USING (dataset) LEFT JOIN item_categories USING (dataset, item)
        WHERE dataset = $1 AND NOT EXISTS (FROM stimuli WHERE dataset = $1 AND context IS NOT NULL)
          AND (item_set = 'maximal' OR (item, item_set) IN (SELECT (item, item_set) FROM item_sets WHERE dataset = $1)))
"""


def update_matrices(context: DatasetContext) -> None:
    """Update `matrix_words` and `matrix_maps`. Only a dataset of rated word pairs can have rows."""
    if context.task.has_options or context.task.operand_size != 1:
        return
    context.run_step("matrix words", [], partial(_compute_word_tables, context))
    if len(context.read_rows("matrix_words")):
        context.run_model_step("matrix maps", partial(_compute_map_tables, context))


def _compute_word_tables(context: DatasetContext) -> Tables:
    context.connection.execute("DELETE FROM steps WHERE dataset = ? AND step = 'matrix maps'", [context.name])
    query = f"""{_PAIRS_TABLE}
        SELECT subset, word1, word2, rating, coalesce(rater_count = 1, false) AS is_single_answer
        FROM pairs JOIN ratings USING (dataset, item, raters)
        LEFT JOIN (SELECT item, raters, count(DISTINCT rater) AS rater_count FROM answers
                   WHERE dataset = $1 GROUP BY ALL) USING (item, raters) ORDER BY item
    """
    pairs = context.connection.execute(query, [context.name]).df()
    return {"matrix_words": tabulate_matrix_words(pairs, context.analysis.seed), "matrix_maps": pairs.iloc[:0]}


def _compute_map_tables(context: DatasetContext, model: str) -> Tables:
    query = f"""{_PAIRS_TABLE}
        SELECT subset, layer, position1, position2, score FROM pairs
        JOIN (SELECT dataset, subset, word AS word1, position AS position1 FROM matrix_words)
            USING (dataset, subset, word1)
        JOIN (SELECT dataset, subset, word AS word2, position AS position2 FROM matrix_words)
            USING (dataset, subset, word2)
        JOIN scores USING (dataset, row_id) WHERE model = $2 AND score IS NOT NULL ORDER BY item
    """
    scored_pairs = context.connection.execute(query, [context.name, model]).df().astype({"layer": float})
    return {"matrix_maps": tabulate_matrix_maps(scored_pairs, context.read_rows("matrix_words"))}
