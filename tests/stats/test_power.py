"""The power of a planned study, against the noncentral t distribution and simulated tests."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.rater_simulations import RatedStudy, Raters, compute_true_correlations
from benchmarks.simulations import PAIRS_OF_PAIRS
from simatlas.stats.estimate import add_rater_variances
from simatlas.stats.planned_study import PlannedStudy, compute_variance_ratios
from simatlas.stats.power import Pilot, _correct_probability_bias, tabulate_power
from simatlas.stats.rater_panel import RaterVariance


def test_without_raters_the_power_is_that_of_students_test():
    critical = stats.t.ppf(0.975, 12)
    expected = stats.nct.sf(critical, 12, 2.5) + stats.nct.cdf(-critical, 12, 2.5)
    assert PlannedStudy(np.array(0.01), 12, None).compute_power(0.25) == pytest.approx(expected)


@pytest.mark.parametrize("rater_degrees", [2, 5, 19])
def test_with_raters_the_power_is_that_of_the_simulated_test(rater_degrees):
    rng, count = np.random.default_rng(0), 20_000
    study = PlannedStudy(np.array(0.002), 300, RaterVariance(np.array(0.0045), np.array(0.0005), rater_degrees))
    raters = study.raters._replace(jackknife=0.0045 * rng.chisquare(rater_degrees, count) / rater_degrees)
    variances, degrees = add_rater_variances(0.002 * rng.chisquare(300, count) / 300, np.full(count, 300), [raters])
    estimates, half_widths = rng.normal(0.1, np.sqrt(0.006), count), stats.t.ppf(0.975, degrees) * np.sqrt(variances)
    is_equivalent = np.abs(estimates) + stats.t.ppf(0.95, degrees) * np.sqrt(variances) < 0.3
    assert study.compute_power(0.1) == pytest.approx(np.mean(np.abs(estimates) > half_widths), abs=0.012)
    assert study.compute_equivalence_power(0.1, 0.3) == pytest.approx(is_equivalent.mean(), abs=0.012)
    assert study.compute_interval_width() == pytest.approx(2 * half_widths.mean(), rel=0.03)


def test_the_bias_correction_offsets_the_noise_of_a_pilot_with_six_raters():
    def compute_powers(ratios):
        return PlannedStudy(np.full(len(ratios), 0.002), 300, RaterVariance(0.0045 * ratios, 0, 5)).compute_power(0.08)

    ratios = compute_variance_ratios(5)
    [true_power], plain = compute_powers(np.ones(1)), compute_powers(ratios)
    corrected = [_correct_probability_bias(compute_powers(ratio * np.append(1, ratios))) for ratio in ratios]
    assert plain.mean() > 1.15 * true_power
    assert np.mean(corrected) == pytest.approx(true_power, rel=0.08)


def test_more_raters_raise_the_projected_correlation_as_in_the_population():
    few, many = Raters(4, 0, noise_deviation=1.5), Raters(40, 0, noise_deviation=1.5)
    study = RatedStudy(PAIRS_OF_PAIRS, few, np.random.default_rng(0))
    values = tabulate_power(Pilot([study.build_model("a")], study.group), [700], [4, 40])["difference"]
    expected = [compute_true_correlations(PAIRS_OF_PAIRS, raters)[0, 0] for raters in (few, many)]
    assert values[1] / values[0] == pytest.approx(expected[1] / expected[0], rel=0.04)
