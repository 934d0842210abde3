"""The analyses of models that a study names: planned comparisons, variance partitions and power projections."""

from functools import partial
from typing import Any

import pandas as pd

from simatlas.stats.dataset_context import DatasetContext, Tables
from simatlas.stats.planned_comparisons import adjust_planned_tests, compute_planned_test
from simatlas.stats.power import Pilot, tabulate_power
from simatlas.stats.steps.attenuation_step import find_reliable_groups
from simatlas.stats.variance_partition import build_missing_partition, tabulate_variance_partition
from simatlas_db import writing
from simatlas_db.writing import Connection


def update_planned_analyses(context: DatasetContext) -> None:
    """Update `planned_tests`, `variance_components` and `power_projections`. It reads `ranks`."""
    inputs = [context.unit_keys, context.translation_keys, list(find_default_pairs(context))]
    context.run_step("planned", inputs, partial(_compute_tables, context))


def adjust_planned_comparisons(connection: Connection) -> None:
    """Correct the rows of `planned_tests` among themselves, across all datasets."""
    if len(tests := connection.execute("FROM planned_tests ORDER BY dataset, position").df()):
        writing.replace_rows(connection, {"planned_tests": adjust_planned_tests(tests)})


def find_default_pairs(context: DatasetContext) -> dict[tuple[str, ...], float | None]:
    """Return each planned pair of models with its margin, or else the two first-ranked ones that are not controls."""
    if context.analysis.comparisons:
        return {comparison.models: comparison.margin for comparison in context.analysis.comparisons}
    ranked = context.read_rows("ranks").sort_values(["position", "model"])["model"]
    first_two = tuple(name for name in ranked if name not in context.control_names)[:2]
    return {first_two: None} if len(first_two) == 2 else {}


def create_pilot(context: DatasetContext, names: tuple[str, ...]) -> Pilot:
    """Return the pilot of the one or two stored models `names`."""
    group = None if context.task.has_options else find_reliable_groups(context).get(context.judgments.raters)
    return Pilot([context.load_model(name) for name in names], group)


def _compute_tables(context: DatasetContext) -> Tables:
    pairs, tests, partitions, projections = find_default_pairs(context), [], [pd.DataFrame()], [pd.DataFrame()]
    for position, comparison in enumerate(context.analysis.comparisons, 1):
        name_a, name_b = comparison.models
        row: dict[str, Any] = {"position": position, "model_a": name_a, "model_b": name_b, "margin": comparison.margin}
        if reason := _explain_absent_models(context, comparison.models):
            tests.append(row | {"missing": reason})
        else:
            models = context.load_model(name_a), context.load_model(name_b)
            tests.append(row | compute_planned_test(*models, comparison.margin))
    for names in dict.fromkeys(context.analysis.partitions) or ({} if context.task.has_options else pairs):
        rows = _tabulate_partition(context, names).assign(models=", ".join(names))
        partitions.append(rows.assign(position=range(1, len(rows) + 1)))
    for names, margin in pairs.items():
        if not _explain_absent_models(context, names) and (pilot := create_pilot(context, names)).standard_error > 0:
            projections.append(tabulate_power(pilot, margin=margin).assign(model_a=names[0], model_b=names[1]))
    return {
        "planned_tests": pd.DataFrame(tests),
        "variance_components": pd.concat(partitions, ignore_index=True),
        "power_projections": pd.concat(projections, ignore_index=True),
    }


def _tabulate_partition(context: DatasetContext, names: tuple[str, ...]) -> pd.DataFrame:
    if context.task.has_options:
        return build_missing_partition("choices have no variance to partition")
    if reason := _explain_absent_models(context, names):
        return build_missing_partition(reason)
    scores = {name: context.load_held_out_scores(name) for name in names}
    return tabulate_variance_partition(scores, context.judgments)


def _explain_absent_models(context: DatasetContext, names: tuple[str, ...]) -> str | None:
    absent = [name for name in names if name not in context.unit_keys]
    return f"no scores from {', '.join(absent)}" if absent else None
