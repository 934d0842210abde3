"""What the summary of a run reports beside the leaderboard."""

from simatlas_db.queries.query import Query, build_query


def find_names(subject: str) -> Query:
    """Select each stored `name` of `subject`, which is `dataset` or `model`."""
    templates = {"dataset": "SELECT dataset AS name FROM datasets", "model": "SELECT model AS name FROM models"}
    return build_query(templates[subject])


def get_dataset_origin(dataset: str) -> Query:
    """Select the `origin` of `dataset`: `catalogue`, or the location of a user's data."""
    return build_query("SELECT origin FROM datasets WHERE dataset = $dataset", dataset=dataset)


def find_within_grouping(dataset: str) -> Query:
    """Select the `within_grouping` of `dataset`, if its ratings compare only within a category."""
    template = "SELECT within_grouping FROM datasets WHERE dataset = $dataset AND within_grouping IS NOT NULL"
    return build_query(template, dataset=dataset)


def find_score_file_models() -> Query:
    """Select each `model` whose scores were read from a file."""
    return build_query("SELECT model FROM models WHERE (provenance ->> 'family') = 'scores'")


def find_models_with_remapped_scores() -> Query:
    """Select each `dataset` that was edited after it was scored, with the `models` that have not been run since."""
    return build_query("""
        SELECT dataset, list(model ORDER BY model) AS models FROM units WHERE key LIKE 'carried%'
        GROUP BY ALL ORDER BY dataset
    """)


def get_missing_reasons(dataset: str, model: str, implicit_item_set: str) -> Query:
    """Select each reason `missing` among the headline items with its `item_count`, most frequent first.

    `implicit_item_set` names the set of all items, which has no rows in `item_sets`.
    """
    template = """
        SELECT missing, count(DISTINCT item) AS item_count FROM item_scores JOIN datasets USING (dataset)
        WHERE dataset = $dataset AND model = $model AND score IS NULL
          AND (item_set = $item_set OR (dataset, item, item_set) IN (SELECT (dataset, item, item_set) FROM item_sets))
        GROUP BY ALL ORDER BY item_count DESC, missing
    """
    return build_query(template, dataset=dataset, model=model, item_set=implicit_item_set)


def find_unrated_units() -> Query:
    """Select the scored item count `n` and the `lowest`, `median` and `highest` score, at any layer, of each `model`.

    Only a `dataset` without judgments has rows.
    """
    return build_query("""
        SELECT dataset, model, count(DISTINCT row_id) FILTER (score IS NOT NULL) AS n, any_value(n_items) AS n_items,
               min(score) AS lowest, median(score) AS median, max(score) AS highest
        FROM scores JOIN datasets USING (dataset)
        WHERE response_type = 'rating'
          AND dataset NOT IN (SELECT dataset FROM ratings UNION SELECT dataset FROM results)
        GROUP BY ALL ORDER BY dataset, model
    """)


def find_missing_words(dataset: str, model: str) -> Query:
    """Select each `word` of `dataset` that is not in the vocabulary of `model`, sorted."""
    template = "SELECT word FROM missing_words WHERE dataset = $dataset AND model = $model ORDER BY word"
    return build_query(template, dataset=dataset, model=model)
