"""Piecewise linear gambles, which stay so when added."""

from __future__ import annotations

import attrs
import numpy as np

from impprob._algebra._gambles import Gamble
from impprob._algebra._real_gambles import RealGamble
from impprob.toolkit import Data, FloatArray, array_key, read_only, real_column, real_columns
from impprob.toolkit._errors import InvalidValueError


@attrs.frozen(repr=False)
class PiecewiseLinear(RealGamble):
    knots: FloatArray = attrs.field(eq=array_key)
    values: FloatArray = attrs.field(eq=array_key)
    slopes: tuple[float, float]

    def __attrs_post_init__(self) -> None:
        read_only(self.knots)
        read_only(self.values)

    @property
    def breaks(self) -> FloatArray:
        return (
            self.knots
            if len(self.knots) > 1 or self.slopes[0] != self.slopes[1]
            else self.knots[:0]
        )

    @property
    def is_linear(self) -> bool:
        return not len(self.breaks)

    @property
    def is_monotone(self) -> bool:
        rises = np.append(np.diff(self.values), self.slopes)
        return bool((rises >= 0).all() or (rises <= 0).all())

    def _evaluate(self, points: FloatArray) -> FloatArray:
        values = np.interp(points, self.knots, self.values)
        before, after = self.slopes
        if before:
            values += before * np.minimum(points - self.knots[0], 0)
        if after:
            values += after * np.maximum(points - self.knots[-1], 0)
        return values

    def _affine(self, scale: float, shift: float) -> Gamble[float]:
        before, after = self.slopes
        return PiecewiseLinear(
            self.knots, scale * self.values + shift, (scale * before, scale * after)
        )

    def _plus(self, other: Gamble[float]) -> Gamble[float]:
        if not isinstance(other, PiecewiseLinear):
            return super()._plus(other)
        knots = np.union1d(self.knots, other.knots)
        before, after = map(_slope_sum, self.slopes, other.slopes)
        return PiecewiseLinear(
            knots, self._evaluate(knots) + other._evaluate(knots), (before, after)
        )

    def __repr__(self) -> str:
        return (
            f"piecewise_linear({self.knots.tolist()}, {self.values.tolist()}, slopes={self.slopes})"
        )


def _slope_sum(a: float, b: float) -> float:
    # A slope left over by rounding would make an expectation infinite.
    return 0.0 if abs(a + b) <= 1e-15 * abs(a) else a + b


def piecewise_linear(
    knots: Data, values: Data, *, slopes: tuple[float, float] = (0, 0)
) -> RealGamble:
    """Straight lines through the points (`knots`, `values`).

    Before the first knot and after the last, the gamble goes on with the two `slopes`,
    so by default it stays level there.

    >>> call_option = piecewise_linear([100], [0], slopes=(0, 1))
    >>> call_option(90), call_option(130)
    (0.0, 30.0)
    """
    x, y = real_columns({"knots": knots, "values": values})
    if not len(x):
        raise InvalidValueError("knots is empty; give at least one")
    if (unordered := np.diff(x) <= 0).any():
        i = unordered.argmax() + 1
        raise InvalidValueError(f"knots[{i}] is not above knots[{i - 1}]; knots must increase")
    outer = real_column(slopes, "slopes").tolist()
    if len(outer) != 2:
        raise InvalidValueError(f"slopes must be a pair (before, after), not {slopes!r}")
    return PiecewiseLinear(x.copy(), y.copy(), (outer[0], outer[1]))


IDENTITY = piecewise_linear([0], [0], slopes=(1, 1))
