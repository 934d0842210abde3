"""Paired comparisons of models, of their variants and of kinds of model."""

from simatlas_db.queries.query import Query, build_query


def get_model_comparisons(dataset: str, model: str) -> Query:
    """Select `model` minus each other model on `dataset`, in rank order. The column `model` names the other."""
    template = """
        SELECT $batch_key model_b AS model, value_a, value_b, difference, ci_low, ci_high, p, p_adjusted, n,
               interval_covers, is_clear AS clear
        FROM comparisons LEFT JOIN ranks ON (ranks.dataset, ranks.model) = (comparisons.dataset, model_b)
        WHERE comparisons.dataset = $dataset AND model_a = $model_a ORDER BY position, model_b
    """
    return build_query(template, ["model_a"], dataset=dataset, model_a=model)


def get_variant_comparisons(dataset: str, base_model: str) -> Query:
    """Select each variant of `base_model` minus `base_model` on `dataset`, largest difference first."""
    template = """
        SELECT model, value_a AS value, difference, ci_low, ci_high, p, p_adjusted, n, description,
               is_clear AS clear
        FROM comparisons JOIN models ON model = model_a AND variant_of = model_b
        WHERE dataset = $dataset AND model_b = $base_model AND difference IS NOT NULL ORDER BY difference DESC, model
    """
    return build_query(template, dataset=dataset, base_model=base_model)


def get_kind_effects(dataset: str) -> Query:
    """Select the differences in mean correlation between kinds of model on `dataset`."""
    template = """
        SELECT * EXCLUDE (dataset) FROM kind_effects WHERE dataset = $dataset AND difference IS NOT NULL ORDER BY ALL
    """
    return build_query(template, dataset=dataset)
