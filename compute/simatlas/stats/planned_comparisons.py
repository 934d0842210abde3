"""The comparisons that a study declares: tests of difference and of equivalence, corrected among themselves."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from simatlas.stats.held_out import HeldOutModel
from simatlas.stats.intervals import adjust_holm, compute_standard_error, describe_sampling, summarise_difference
from simatlas.stats.judgments import MIN_ITEMS
from simatlas.stats.sample import MIN_INTERVAL_ITEMS
from simatlas_db.reading import ALPHA


def compute_planned_test(model_a: HeldOutModel, model_b: HeldOutModel, margin: float | None) -> dict[str, Any]:
    """Return the statistics of a row of `planned_tests`, on the headline items that both models score.

    With `margin`, `p_equivalence` is the larger p of the two one-sided tests against ±`margin` (Schuirmann 1987).
    """
    judgments = model_a.judgments
    mask = judgments.headline & model_a.scored & model_b.scored
    a, b = model_a.estimate_metric(mask), model_b.estimate_metric(mask)
    row: dict[str, Any] = summarise_difference(estimate := a - b, judgments.metric)
    if np.isnan(row["difference"]):
        is_small = mask.sum() < MIN_ITEMS
        return row | {"missing": f"fewer than {MIN_ITEMS} shared items" if is_small else "a model has no result"}
    row |= {"value_a": float(a.value), "value_b": float(b.value)} | describe_sampling(estimate)
    if np.isnan(row["p"]):
        return row | {"missing": f"fewer than {MIN_INTERVAL_ITEMS} shared items"}
    if margin is not None:
        standard_error, degrees = compute_standard_error(estimate, judgments.metric)
        half_width = special.stdtrit(degrees, 1 - ALPHA) * standard_error
        row["ci90_low"], row["ci90_high"] = row["difference"] - half_width, row["difference"] + half_width
        row["p_equivalence"] = special.stdtr(degrees, (abs(row["difference"]) - margin) / standard_error)
    return row


def adjust_planned_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `planned_tests` with Holm's correction of each kind of p.

    A test that was planned but could not be made still counts, so that losing a model makes no other test easier.
    """

    def adjust_column(p: pd.Series) -> pd.Series:
        return pd.Series(adjust_holm(p.fillna(1).to_numpy(float)), p.index).where(p.notna())

    equivalence_p = tests.loc[tests["margin"].notna(), "p_equivalence"]
    return tests.assign(p_adjusted=adjust_column(tests["p"]), p_equivalence_adjusted=adjust_column(equivalence_p))
