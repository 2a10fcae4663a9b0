"""Least squares and ridge from one QR factorisation, whatever the covariates' units."""

import math

import numpy as np
import scipy

from impprob import InvalidValueError
from impprob.npi._regression._covariates import Covariates
from impprob.npi._regression._rounding import ROUNDING
from impprob.toolkit import FloatArray, read_only

# A column is collinear when less than this share of it is its own.
_LEAST_OWN_SHARE = 1e-12
_FARTHEST = 1e100


class LeastSquares:
    """A fit, and coordinates in which x_iᵀ (XᵀX + λI)⁻¹ x0 is a plain dot product.

    Matrices here have one column for each point, so that each coordinate is contiguous.
    """

    def __init__(
        self, covariates: Covariates, x: FloatArray, y: FloatArray, intercept: bool, ridge: float
    ) -> None:
        n, self._first = len(y), int(intercept)
        terms = covariates.count + self._first
        if not ridge and n <= terms:
            raise InvalidValueError(
                f"too few rows: {terms} coefficient(s) need at least {terms + 1} to leave any "
                f"residual, and x has {n}; add rows, drop covariates or pass ridge="
            )
        # Subtracting a nearby number and scaling by a power of two both round nothing.
        least, most = x.min(axis=0), x.max(axis=0)
        self._centre = np.clip(x.mean(axis=0), least, most) * intercept
        extent = np.maximum(most - self._centre, self._centre - least)
        self._unit = np.ldexp(1.0, np.frexp(np.maximum(extent, math.sqrt(ridge)))[1])
        self._level = float(np.clip(y.mean(), y.min(), y.max())) * intercept
        design, response = self._design(x), y - self._level

        penalty = np.concatenate([[0.0] * intercept, math.sqrt(ridge) / self._unit])
        self._triangle, projected = _factorise(design, response, penalty)
        # Whole numbers are stored exactly; other values carry the rounding of their full size.
        stored = np.where((x == np.rint(x)).all(axis=0), 0.0, np.maximum(most, -least))
        stored = np.concatenate([[0.0] * intercept, stored / self._unit])
        self._require_independent(covariates, math.sqrt(n) * math.ulp(1.0) * stored, ridge)

        self.rows = self._whiten(design)
        self._weights = self._solve(projected)
        # One step of refinement stops the rounding error from growing with n.
        left_over = self.rows @ (response - self._weights @ design)
        self._weights += self._solve(left_over - self._whiten(penalty**2 * self._weights))
        residuals = response - self._weights @ design

        self.slack = ROUNDING * float(np.abs(y).max() + np.abs(self._weights).sum())
        storage_slack = self.slack + ROUNDING * float(stored @ np.abs(self._weights))
        self.perfect = bool(np.abs(residuals).max() <= storage_slack)
        if self.perfect:
            self.slack = storage_slack
        self.residuals = read_only(np.where(np.abs(residuals) <= self.slack, 0.0, residuals))

    @property
    def coefficients(self) -> FloatArray:
        slopes = self._weights[self._first :] / self._unit
        constant = self._level + self._weights[: self._first] - slopes @ self._centre
        return np.concatenate([constant, slopes])

    def predict(self, points: FloatArray) -> FloatArray:
        return self._level + self._weights @ self._design(points)

    def coordinates(self, points: FloatArray) -> FloatArray:
        coordinates = self._whiten(self._design(points))
        if (far := ~(np.abs(coordinates) < _FARTHEST).all(axis=0)).any():
            raise InvalidValueError(
                f"point {far.argmax()} is too far from the data to compute with; check its units"
            )
        return coordinates

    def coordinate_line(self) -> tuple[float, FloatArray, FloatArray]:
        """For one covariate: a value of it, the coordinates there, and their change per unit."""
        step = np.zeros(len(self._weights))
        step[-1] = 1 / self._unit[0]
        return (
            float(self._centre[0]),
            self.coordinates(self._centre[None])[:, 0],
            self._whiten(step),
        )

    def _design(self, points: FloatArray) -> FloatArray:
        design = np.ones((points.shape[1] + self._first, len(points)))
        np.subtract(points.T, self._centre[:, None], out=design[self._first :])
        design[self._first :] /= self._unit[:, None]
        return design

    def _whiten(self, columns: FloatArray) -> FloatArray:
        """R⁻ᵀ times `columns`, solved from the right, which is quicker for long rows."""
        wide = columns.reshape(len(columns), -1)
        solved = scipy.linalg.blas.dtrsm(1.0, self._triangle, wide.T, side=1)
        return np.asarray(solved).T.reshape(columns.shape)

    def _solve(self, vector: FloatArray) -> FloatArray:
        return np.asarray(scipy.linalg.blas.dtrsv(self._triangle, vector))

    def _require_independent(self, covariates: Covariates, noise: FloatArray, ridge: float) -> None:
        """Refuse the first column that the earlier ones explain to within rounding."""
        sizes = np.linalg.norm(self._triangle, axis=0)
        noise = noise + _LEAST_OWN_SHARE * sizes
        for column in range(self._first, len(sizes)):
            earlier, overlap = self._triangle[:column, :column], self._triangle[:column, column]
            weights = np.abs(scipy.linalg.blas.dtrsv(earlier, overlap) if column else overlap)
            if abs(self._triangle[column, column]) > noise[column] + weights @ noise[:column]:
                continue
            used = np.flatnonzero((weights * sizes[:column] > 1e-4 * sizes[column])[self._first :])
            if used.size:
                cause = "is collinear with " + ", ".join(map(covariates.label, used.tolist()))
            elif self._first:
                cause = "is constant, so it is collinear with the intercept"
            else:
                cause = "is zero in every row"
            raise InvalidValueError(
                f"{covariates.label(column - self._first)} {cause}; "
                f"drop it, or pass {'a larger ' * bool(ridge)}ridge="
            )


def _factorise(
    design: FloatArray, response: FloatArray, penalty: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """R and Qᵀy for the design with the penalty's rows below it. Q itself is never formed."""
    terms, n = design.shape
    stacked = np.zeros((terms + 1, n + terms))
    stacked[:terms, :n], stacked[terms, :n] = design, response
    stacked[:terms, n:] = np.diag(penalty)
    _, triangle = scipy.linalg.qr(stacked.T, mode="raw", overwrite_a=True, check_finite=False)
    return np.asfortranarray(triangle[:terms, :terms]), np.asarray(triangle[:terms, terms])
