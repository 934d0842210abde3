"""Results along the layers of models."""

from simatlas_db.queries.query import Query, build_query

_RELATIVE_DEPTH = "layer / nullif(max(layer) OVER (PARTITION BY model), 0) AS depth"
SCORED_LAYERS = "(SELECT model, layer FROM scores WHERE dataset = $dataset AND row_id = 0)"
"""Each model's layers on a dataset. A missing score has a row too, so those of one item suffice."""
_SUBSET_COLUMNS = ("metric", "grouping", "subset")


def get_layer_curves(dataset: str, **column_values: str) -> Query:
    """Select every model's estimate at each layer, with its relative `depth` and, beside Pearson's r, `spline_r`.

    Args:
        dataset: The dataset's name.
        column_values: Required values of `raters`, `item_set`, `metric`, `grouping` or `subset`.
    """
    conditions = "".join(f" AND {name} = ${name}" for name in column_values)
    template = f"""
        WITH splines AS (SELECT dataset, raters, model, layer, grouping, subset, item_set, 'pearson' AS metric,
                                value AS spline_r FROM results WHERE metric = 'spline_r')
        SELECT $batch_key model, subset, layer, {_RELATIVE_DEPTH}, value, ci_low, ci_high, n, spline_r
        FROM results LEFT JOIN splines USING (dataset, raters, model, layer, grouping, subset, item_set, metric)
        LEFT JOIN ranks USING (dataset, model)
        WHERE dataset = $dataset{conditions}
        ORDER BY subset, position, model, layer
    """
    return build_query(
        template, _SUBSET_COLUMNS if "subset" in column_values else None, dataset=dataset, **column_values
    )


def get_best_layers(dataset: str, **column_values: str) -> Query:
    """Select each layered model's in-sample peak and held-out `value` on `dataset`, best first.

    `value` is NULL except in the dataset's own metric. `layer` is the held-out layer of the dataset's headline.

    Args:
        dataset: The dataset's name.
        column_values: The `raters`, `item_set`, `metric`, `grouping` and `subset`.
    """
    conditions = "".join(f" AND {name} = ${name}" for name in column_values)
    template = f"""
        WITH peaks AS (
            SELECT model, metric, grouping, subset, layer AS peak_layer, value AS peak_value, n FROM estimates
            WHERE dataset = $dataset{conditions} AND layer IS NOT NULL AND value IS NOT NULL
            QUALIFY row_number() OVER (PARTITION BY model, metric, grouping, subset ORDER BY value DESC, layer) = 1)
        SELECT $batch_key model, layer, value, ci_low, ci_high, n, peak_layer, peak_value FROM peaks
        LEFT JOIN (SELECT model, metric, grouping, subset, value, ci_low, ci_high FROM standings
                   WHERE dataset = $dataset{conditions}) USING (model, metric, grouping, subset)
        LEFT JOIN (SELECT model, layer FROM layer_choices WHERE dataset = $dataset) USING (model)
        ORDER BY value DESC, peak_value DESC, model
    """
    return build_query(template, _SUBSET_COLUMNS, dataset=dataset, **column_values)


def get_layer_choice(dataset: str, model: str) -> Query:
    """Select the `n_layers` and held-out `layer` of `model` on `dataset`. Both are NULL without layers."""
    template = """
        SELECT $batch_key n_layers, layer FROM units LEFT JOIN layer_choices USING (dataset, model)
        WHERE dataset = $dataset AND model = $model
    """
    return build_query(template, ["model"], dataset=dataset, model=model)


def find_scored_layers(dataset: str, model: str) -> Query:
    """Select each `layer` at which `model` has scores on `dataset`: one NULL for a model without layers."""
    template = f"SELECT $batch_key layer FROM {SCORED_LAYERS} WHERE model = $model ORDER BY layer"
    return build_query(template, ["model"], dataset=dataset, model=model)


def find_model_layers(dataset: str) -> Query:
    """Select each `model` and `layer` with scores on `dataset`, with the layer's relative `depth`."""
    template = f"SELECT *, {_RELATIVE_DEPTH} FROM {SCORED_LAYERS} ORDER BY model, layer"
    return build_query(template, dataset=dataset)


def find_layered_models(dataset: str) -> Query:
    """Select each `model` that has layers on `dataset`."""
    return build_query("SELECT model FROM units WHERE dataset = $dataset AND n_layers IS NOT NULL", dataset=dataset)


def find_metric_subsets(dataset: str, raters: str, item_set: str) -> Query:
    """Select each `metric`, `grouping` and `subset` that has estimates, the whole set first. Splines are omitted."""
    template = """
        SELECT DISTINCT metric, grouping, subset FROM estimates
        WHERE dataset = $dataset AND raters = $raters AND item_set = $item_set AND metric != 'spline_r'
        ORDER BY grouping != 'all', grouping, subset, metric
    """
    return build_query(template, dataset=dataset, raters=raters, item_set=item_set)
