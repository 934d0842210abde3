"""A penalised thin plate regression spline (Wood 2003), as R's mgcv fits `gam(y ~ s(x))`."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import eigsh

BASIS_SIZE = 10
_KNOTS = 200
_MIN_LANCZOS_KNOTS = 80  # a smaller kernel is faster to decompose whole


class Spline:
    """The basis for x, which must have at least BASIS_SIZE distinct values. It serves any number of fits."""

    def __init__(self, x: np.ndarray) -> None:
        x = (x - x.mean()) / x.std()
        distinct = np.unique(x)
        knots = np.quantile(distinct, np.linspace(0, 1, min(len(distinct), _KNOTS)))
        kernel = _compute_kernel(knots)
        values, vectors = _compute_leading_eigenpairs(kernel)
        null_space = np.linalg.svd(np.vander(knots, 2).T @ vectors)[2][2:].T  # the combinations with no linear part
        linear_basis = np.linalg.qr(np.vander(x, 2))[0]
        # These combinations are natural cubic splines, so interpolating them is exact and needs no items × knots array.
        curves = CubicSpline(knots, kernel @ (vectors @ null_space), bc_type="natural")(x)
        curves -= linear_basis @ (linear_basis.T @ curves)

        # Where the penalty is the identity, the fit is a ridge regression: one SVD serves every penalty weight.
        penalty_eigenvalues, penalty_eigenvectors = np.linalg.eigh(null_space.T @ (values[:, None] * null_space))
        basis, singular, _ = np.linalg.svd(
            curves @ penalty_eigenvectors / np.sqrt(np.abs(penalty_eigenvalues)), full_matrices=False
        )
        penalties = np.geomspace(singular[-1] ** 2 / 1e4, singular[0] ** 2 * 1e6, 400)
        self.linear_basis, self.basis = linear_basis, basis
        self.shrinkage = singular**2 / (singular**2 + penalties[:, None])

    def fit_curve(self, y: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the fitted values and the smooth's effective degrees of freedom, from 1 (a line) to 9.

        The smoothing minimises generalised cross-validation.
        """
        linear_fit = self.linear_basis @ (self.linear_basis.T @ y)
        projection, shrinkage = self.basis.T @ y, self.shrinkage
        residual = np.sum((y - linear_fit) ** 2) - (shrinkage * (2 - shrinkage)) @ projection**2
        best = shrinkage[np.argmin(residual / (len(y) - 2 - shrinkage.sum(axis=1)) ** 2)]
        return linear_fit + self.basis @ (best * projection), 1 + float(best.sum())


def _compute_kernel(knots: np.ndarray) -> np.ndarray:
    distance = np.abs(knots[:, None] - knots)
    return distance * distance * distance


def _compute_leading_eigenpairs(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the BASIS_SIZE eigenvalues of largest magnitude, and their eigenvectors as columns."""
    if len(kernel) >= _MIN_LANCZOS_KNOTS:
        return eigsh(kernel, BASIS_SIZE, rng=0)
    values, vectors = np.linalg.eigh(kernel)
    largest = np.argsort(-np.abs(values))[:BASIS_SIZE]
    return values[largest], vectors[:, largest]
