"""NPI regression by least squares or ridge."""

from functools import cached_property
from typing import overload

import attrs
import numpy as np

from impprob import (
    Bounds,
    InvalidValueError,
    PredictionInterval,
    RandomIntervals,
    UnsupportedError,
)
from impprob.npi._regression._base import Cuts, RegressionBase
from impprob.npi._regression._covariates import Point, Table, is_number, read_rows
from impprob.npi._regression._intervals import PredictionIntervals, Ranks
from impprob.npi._regression._least_squares import LeastSquares
from impprob.npi._regression._linear_cuts import LinearCuts, squared_lengths
from impprob.toolkit import BoolArray, Data, FloatArray, NanPolicy
from impprob.toolkit._scalars import read_flag, real_number
from impprob.toolkit._types import Side


@attrs.frozen(init=False, repr=False)
class Regression(RegressionBase):
    """Predicts a response from a least-squares fit, assuming only that rows are exchangeable.

    `x` is one column, rows of covariates, a data frame or a mapping from names to columns.
    `ridge` penalises the squared slopes, never the intercept. `studentised` divides each
    residual by the square root of one minus its leverage.

    A level holds on average over rows drawn like the data, not at each chosen x.

    >>> from impprob import above
    >>> line = Regression([1, 3, 5, 7], [1, 4, 3, 6])
    >>> line.cut_points(4)
    array([2.3, 3.1, 3.9, 4.7])
    >>> line.at(4).probability(above(3))
    [3/5, 4/5] ≈ [0.6, 0.8]
    """

    intercept: bool
    ridge: float
    studentised: bool

    def __init__(
        self,
        x: Table,
        y: Data,
        intercept: bool = True,
        ridge: float = 0,
        studentised: bool = False,
        *,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if (ridge := real_number(ridge, "ridge")) < 0:
            raise InvalidValueError(f"ridge must be zero or positive, not {ridge:g}")
        covariates, rows, responses = read_rows(x, y, nan_policy)
        intercept, studentised = (
            read_flag(intercept, "intercept"),
            read_flag(studentised, "studentised"),
        )
        self.__attrs_init__(rows, responses, covariates, intercept, ridge, studentised)
        _ = self._fit  # a design that cannot be fitted is refused now

    @cached_property
    def _fit(self) -> LeastSquares:
        return LeastSquares(self._covariates, self.x, self.y, self.intercept, self.ridge)

    @cached_property
    def _linear(self) -> LinearCuts:
        return LinearCuts(self._fit.rows, self._fit.residuals, self.studentised)

    @property
    def coefficients(self) -> FloatArray:
        """The intercept, if there is one, and then the slopes."""
        return self._fit.coefficients

    @property
    def residuals(self) -> FloatArray:
        """Each response minus its fitted value."""
        return self._fit.residuals

    @overload
    def predict(self, xs: float) -> float: ...
    @overload
    def predict(self, xs: Table) -> FloatArray: ...
    def predict(self, xs: float | Table) -> float | FloatArray:
        """The fitted value at each point."""
        fitted = self._fit.predict(self._covariates.points(xs, "xs"))
        return float(fitted[0]) if is_number(xs) else fitted

    def at(self, x0: Point) -> RandomIntervals:
        """The model of the next response at `x0`; `"outer"` beyond the range for prediction."""
        return self._model(self._cuts(x0))

    def cut_points(self, x0: Point) -> FloatArray:
        """The n responses at `x0` whose residual, after a refit, equals an old one; sorted.

        Outside the range for prediction some do not exist, and this raises an error.
        """
        return self._all_cut_points(self._cuts(x0))

    @overload
    def in_range(self, xs: float) -> bool: ...
    @overload
    def in_range(self, xs: Table) -> BoolArray: ...
    def in_range(self, xs: float | Table) -> bool | BoolArray:
        """Whether each point is in the range for prediction, where all n cut points exist."""
        inside = self._linear.in_range(self._fit.coordinates(self._covariates.points(xs, "xs")))
        return bool(inside[0]) if is_number(xs) else inside

    @property
    def prediction_range(self) -> Bounds:
        """The ends of the range for prediction, an open interval, for one covariate."""
        if self._covariates.count > 1:
            raise UnsupportedError(
                "with many covariates the range for prediction is not an interval; use in_range(xs)"
            )
        # Each row's overlap is linear in x0, and must stay above its least value.
        origin, at_origin, per_unit = self._fit.coordinate_line()
        room = at_origin @ self._fit.rows - self._linear.least_overlaps
        slopes = per_unit @ self._fit.rows
        rising, falling = slopes > 0, slopes < 0
        low = np.max(-room[rising] / slopes[rising], initial=-np.inf)
        high = np.min(-room[falling] / slopes[falling], initial=np.inf)
        return Bounds(origin + float(low), origin + float(high))

    @overload
    def prediction_interval(
        self, xs: float, level: float, side: Side = "both"
    ) -> PredictionInterval: ...
    @overload
    def prediction_interval(
        self, xs: Table, level: float, side: Side = "both"
    ) -> PredictionIntervals: ...
    def prediction_interval(
        self, xs: float | Table, level: float, side: Side = "both"
    ) -> PredictionInterval | PredictionIntervals:
        """The interval of `at(x0).prediction_interval(level, side)` for each point in `xs`."""
        points = self._covariates.points(xs, "xs")
        if is_number(xs):
            return self.at(points).prediction_interval(level, side)
        ranks = Ranks.of(self.n, level, side)
        coordinates = self._fit.coordinates(points)
        offsets = [
            np.full(len(points), far)
            if rank is None
            else self._linear.ranked(coordinates, rank, far)
            for rank, far in ((ranks.lower, -np.inf), (ranks.upper, np.inf))
        ]
        cuts, errors = self._from_offsets(points, coordinates, np.array(offsets))
        (lower, upper), widened = self._ends(cuts, errors, self._fit.perfect)
        outer = widened.any(axis=0) | ~self._linear.in_range(coordinates)
        return PredictionIntervals(lower, upper, ranks.lower_probability, outer)

    def _cuts(self, x0: Point) -> Cuts:
        point = self._covariates.point(x0)
        coordinates = self._fit.coordinates(point)
        cuts, (error,) = self._from_offsets(point, coordinates, self._linear.offsets(coordinates))
        anywhere = np.full(self.n - len(cuts), np.inf)
        return Cuts(cuts, -anywhere, anywhere, error, self._fit.perfect)

    def _from_offsets(
        self, points: FloatArray, coordinates: FloatArray, offsets: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Cut points, and how far rounding may have moved them."""
        leverages = squared_lengths(coordinates)
        cuts = self._fit.predict(points) + (1 + leverages) * offsets
        return cuts, self._fit.slack * (1 + np.sqrt(leverages))

    def __repr__(self) -> str:
        options = ", intercept=False" * (not self.intercept)
        options += f", ridge={self.ridge:g}" * bool(self.ridge)
        options += ", studentised=True" * self.studentised
        return f"Regression(n={self.n}, covariates={self._covariates.count}{options})"
