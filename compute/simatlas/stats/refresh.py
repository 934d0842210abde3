"""Incremental update of the stored statistics from the stored scores.

To add a statistic, write a module in `steps/` whose function calls `DatasetContext.run_step` or
`run_model_step`, and list it in `STEPS`.
"""

from collections.abc import Callable
from functools import cache

from threadpoolctl import ThreadpoolController

from simatlas.stats.dataset_context import DatasetContext, read_dataset_contexts
from simatlas.stats.steps.added_value_step import update_added_value
from simatlas.stats.steps.attenuation_step import update_attenuation
from simatlas.stats.steps.context_change_step import update_context_changes
from simatlas.stats.steps.covariates_step import update_covariate_effects
from simatlas.stats.steps.effects_step import update_effects
from simatlas.stats.steps.estimates_step import update_estimates
from simatlas.stats.steps.item_accuracy_step import update_item_accuracy
from simatlas.stats.steps.matrices_step import update_matrices
from simatlas.stats.steps.planned_step import adjust_planned_comparisons, update_planned_analyses
from simatlas.stats.steps.ranks_step import update_ranks
from simatlas.stats.steps.rater_quality_step import update_rater_quality
from simatlas.stats.steps.raters_step import update_group_agreement, update_rater_reliability
from simatlas_db.writing import Connection

STEPS: tuple[Callable[[DatasetContext], None], ...] = (
    update_rater_reliability,
    update_rater_quality,
    update_group_agreement,
    update_estimates,
    update_added_value,
    update_effects,
    update_attenuation,
    update_covariate_effects,
    update_item_accuracy,
    update_context_changes,
    update_ranks,
    update_matrices,
    update_planned_analyses,
)
"""They run in this order on each dataset, so a step may read the tables of an earlier one."""

_get_threadpool_controller = cache(ThreadpoolController)


def refresh_statistics(connection: Connection) -> None:
    """Recompute, for every stored dataset, the statistics whose inputs have changed."""
    # The matrices are too small to gain from threads.
    with _get_threadpool_controller().limit(limits=1, user_api="blas"):
        for context in read_dataset_contexts(connection):
            for update in STEPS if context.has_judgments else ():
                update(context)
    adjust_planned_comparisons(connection)
