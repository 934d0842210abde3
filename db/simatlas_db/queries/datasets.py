"""The study, its datasets and its models, and which of them have each kind of result."""

from enum import Enum

from simatlas_db.queries.query import Query, build_filtered_query, build_query
from simatlas_db.reading import ANSWER_KEY

_ACCURACY_STANDINGS = "standings JOIN datasets USING (dataset, metric) WHERE metric = 'accuracy' AND value IS NOT NULL"


class ResultKind(Enum):
    """A kind of stored result. Its value is an SQL relation with a `dataset` column, and usually a `model` one."""

    SCORES = "units"
    ITEM_SCORES = "units SEMI JOIN items USING (dataset)"
    RATINGS = "ratings"
    ESTIMATES = "estimates"
    LAYER_ESTIMATES = "estimates WHERE layer IS NOT NULL"
    LEADERBOARD = "leaderboard"
    STANDINGS = "standings"
    ACCURACIES = f"{_ACCURACY_STANDINGS} AND operand_size = 2 AND datasets.raters = '{ANSWER_KEY}'"
    CHOICE_SHARES = f"{_ACCURACY_STANDINGS} AND operand_size = 1 AND datasets.raters != '{ANSWER_KEY}'"
    SUBSET_CORRELATIONS = "standings WHERE grouping != 'all' AND metric != 'accuracy'"
    CONTEXT_STANDINGS = "standings SEMI JOIN (FROM datasets WHERE has_contexts) USING (dataset)"
    COMPARISONS = "(SELECT dataset, model_a AS model FROM comparisons)"
    VARIANT_COMPARISONS = (
        "(SELECT dataset, variant_of AS model FROM comparisons "
        "JOIN models ON model = model_a AND variant_of = model_b WHERE difference IS NOT NULL)"
    )
    LANGUAGE_EFFECTS = "language_effects"
    RATER_QUALITY = "rater_quality"
    RELATION_MAP = "relation_map"
    MATRICES = "matrix_words SEMI JOIN units USING (dataset)"
    PROMPTS = "units WHERE (environment ->> 'prompt') IS NOT NULL"
    SERIES = "series_results"
    SENSES = "details SEMI JOIN (FROM datasets WHERE response_type = 'rating') USING (dataset) WHERE kind = 'sense'"


def get_metadata() -> Query:
    """Select each `key` and `value` of the file's metadata, such as the study's title."""
    return build_query("FROM meta")


def get_datasets() -> Query:
    """Select each dataset, with `is_unrated`, `n_series` (its scores per item) and `n_listed` (its items in here)."""
    return build_query("""
        SELECT d.*, coalesce(n_series, 0) AS n_series, coalesce(n_listed, 0) AS n_listed,
               response_type = 'rating' AND dataset NOT IN (SELECT dataset FROM rater_groups) AS is_unrated
        FROM datasets d
        LEFT JOIN (SELECT dataset, sum(coalesce(n_layers, 1)) AS n_series FROM units GROUP BY ALL) USING (dataset)
        LEFT JOIN (SELECT dataset, count(DISTINCT item) AS n_listed FROM items GROUP BY ALL) USING (dataset)
        ORDER BY dataset
    """)


def get_models() -> Query:
    """Select each model, with `layered` and the list of its `datasets`. Layered models come first."""
    return build_query("""
        SELECT m.*, coalesce(layered, false) AS layered, coalesce(datasets, []) AS datasets FROM models m
        LEFT JOIN (SELECT model, count(n_layers) > 0 AS layered, list(dataset) AS datasets FROM units GROUP BY ALL)
        USING (model) ORDER BY layered IS NOT TRUE, variant_of IS NOT NULL, kind != 'transformer', kind, model
    """)


def get_model_credits() -> Query:
    """Select each model's description, training data, citation and licence."""
    return build_query("SELECT model, kind, description, trained_on, citation, licence FROM models ORDER BY model")


def get_environments() -> Query:
    """Select each distinct `environment`, with the `models` that ran in it and the last `day` on which one did."""
    return build_query("""
        SELECT environment, list(DISTINCT model ORDER BY model) AS models, max(computed_at)::DATE::TEXT AS day
        FROM units GROUP BY ALL ORDER BY models, environment
    """)


def get_problems() -> Query:
    """Select the datasets and models that could not be computed in full, with their messages."""
    return build_query("FROM problems ORDER BY subject, name")


def get_exclusions(dataset: str) -> Query:
    """Select what the study excludes from the headline results of `dataset`."""
    return build_filtered_query("exclusions", "name", dataset=dataset)


def get_rater_groups(dataset: str) -> Query:
    """Select the rater groups of `dataset`."""
    return build_filtered_query("rater_groups", "raters", dataset=dataset)


def find_datasets(result_kind: ResultKind) -> Query:
    """Select each `dataset` that has results of `result_kind`."""
    return build_query(f"SELECT DISTINCT dataset FROM {result_kind.value} ORDER BY ALL")


def find_ranked_models(dataset: str, result_kind: ResultKind = ResultKind.SCORES) -> Query:
    """Select each `model` with results of `result_kind` on `dataset`, in rank order, with controls last."""
    template = f"""
        SELECT model FROM (SELECT DISTINCT dataset, model FROM (FROM {result_kind.value}) WHERE dataset = $dataset)
        JOIN models USING (model) LEFT JOIN ranks USING (dataset, model) ORDER BY kind = 'control', position, model
    """
    return build_query(template, dataset=dataset)


def find_scored_models(dataset: str) -> Query:
    """Select each `model` that ran on `dataset`, in rank order, controls included."""
    template = """
        SELECT model FROM units LEFT JOIN ranks USING (dataset, model) WHERE dataset = $dataset ORDER BY position, model
    """
    return build_query(template, dataset=dataset)


def find_rater_groups(dataset: str, result_kind: ResultKind) -> Query:
    """Select each `raters` group of `dataset` that has results of `result_kind`."""
    template = f"SELECT DISTINCT raters FROM (FROM {result_kind.value}) WHERE dataset = $dataset ORDER BY ALL"
    return build_query(template, dataset=dataset)


def find_item_sets(dataset: str, raters: str) -> Query:
    """Select each `item_set` on which models are evaluated against `raters`."""
    template = "SELECT DISTINCT item_set FROM standings WHERE dataset = $dataset AND raters = $raters ORDER BY ALL"
    return build_query(template, dataset=dataset, raters=raters)


def find_groupings(dataset: str) -> Query:
    """Select each `grouping` of `dataset` that has results, other than `all`."""
    template = "SELECT DISTINCT grouping FROM standings WHERE dataset = $dataset AND grouping != 'all' ORDER BY ALL"
    return build_query(template, dataset=dataset)
