import numpy as np
import pytest
from sklearn.linear_model import Ridge

from simatlas.models.hybrid.regression import LeaveOutRidge, fit_fourier_map


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 5))
    return inputs, np.tanh(inputs[:, 0] * inputs[:, 1]) + rng.normal(0, 0.1, 200)


def test_prediction_equals_a_ridge_refitted_without_the_excluded_rows(problem):
    inputs, targets = problem
    model, excluded_rows = (
        LeaveOutRidge(inputs, targets, fit_fourier_map(inputs), 0.7),
        [[], [1], [2, 50, 51], list(range(100))],
    )
    expected = [
        Ridge(0.7, fit_intercept=False)
        .fit(np.delete(model.design_matrix, rows, axis=0), np.delete(targets, rows))
        .predict(model.design_matrix[[index]])[0]
        for index, rows in enumerate(excluded_rows)
    ]
    np.testing.assert_allclose(model.predict_targets(inputs[:4], excluded_rows), expected, atol=1e-9)
