"""Ridge regression with an exact, closed-form exclusion of training rows for each prediction."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.linalg import solve

FOURIER_FEATURE_COUNT = 1200
KERNEL_BANDWIDTH = 1.4
LINEAR_FEATURE_SCALE = 0.3
_ROWS_PER_BLOCK = 2000

FeatureMap = Callable[[np.ndarray], np.ndarray]
"""Maps rows of inputs to rows of a design matrix. It is fitted without the targets."""


def fit_fourier_map(inputs: np.ndarray) -> FeatureMap:
    """Return the map to an intercept, the z-scored inputs and their random Fourier features (Rahimi & Recht 2007)."""
    means, scales = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.1) * np.sqrt(inputs.shape[1])
    rng = np.random.RandomState(0)  # Unlike Generator, its stream is stable across NumPy versions.
    frequencies = rng.normal(0, 1 / KERNEL_BANDWIDTH, (inputs.shape[1], FOURIER_FEATURE_COUNT // 2))

    def expand_features(rows: np.ndarray) -> np.ndarray:
        standardized = (rows - means) / scales
        angles = standardized @ frequencies
        fourier_features = np.hstack([np.sin(angles), np.cos(angles)]) / np.sqrt(angles.shape[1])
        return np.hstack([np.ones((len(rows), 1)), LINEAR_FEATURE_SCALE * standardized, fourier_features])

    return expand_features


class LeaveOutRidge:
    """Ridge regression on the design matrix Φ, which is `feature_map(inputs)`.

    With A = ΦᵀΦ + λI and residuals r, the weights without the rows S are w − A⁻¹Φₛᵀ(I − ΦₛA⁻¹Φₛᵀ)⁻¹rₛ. So a prediction
    is that of a model trained without those rows, and no folds are needed.
    """

    def __init__(self, inputs: np.ndarray, targets: np.ndarray, feature_map: FeatureMap, penalty: float) -> None:
        self._feature_map, self.design_matrix = feature_map, feature_map(inputs)
        self.gram = self.design_matrix.T @ self.design_matrix + penalty * np.eye(self.design_matrix.shape[1])
        gram_inverse = solve(self.gram, np.eye(len(self.gram)), assume_a="pos")
        self.weights = gram_inverse @ (self.design_matrix.T @ targets)
        self._residuals = targets - self.design_matrix @ self.weights
        self._influence = self.design_matrix @ gram_inverse

    def predict_targets(self, inputs: np.ndarray, excluded_rows: Iterable[Sequence[int]]) -> np.ndarray:
        """Predict each row of `inputs` as if the corresponding `excluded_rows` had not been in the training data."""
        predictions = []
        expanded = (
            features
            for start in range(0, len(inputs), _ROWS_PER_BLOCK)
            for features in self._feature_map(inputs[start : start + _ROWS_PER_BLOCK])
        )
        for features, rows in zip(expanded, map(list, excluded_rows), strict=True):
            influence = self._influence[rows]
            corrections = np.linalg.solve(
                np.eye(len(rows)) - influence @ self.design_matrix[rows].T, self._residuals[rows]
            )
            predictions.append(features @ self.weights - (influence @ features) @ corrections)
        return np.array(predictions)
