"""The values of a user's function at recorded numbers, with its rounding taken out."""

from __future__ import annotations

from collections.abc import Callable

import attrs
import numpy as np

from impprob._real._laws import Steps
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._rounding import as_decimals

_PROBES = np.array([1, 1.37, 2.21, 3.03, 3.71, 5])  # uneven, so that roundings do not line up
_MOST_NOISE = 1024  # units in the last place; more is the function's shape, not its rounding


@attrs.frozen(eq=False)
class Computed:
    """Sorted results `raw` of a function, and the `decimals` that they stand for.

    37.2 · 1.8 + 32 is 98.96000000000001 in floats, and stands for 98.96. A number is tied with a
    result if it lies within that result's own rounding error, which `errors` holds.
    """

    raw: FloatArray
    decimals: FloatArray
    errors: FloatArray

    @staticmethod
    def of(f: Callable[[FloatArray], FloatArray], points: FloatArray) -> Computed:
        """The results of a monotone f at sorted, distinct points."""
        values = f(points)
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(_rounding_errors(f, points, values), posinf=0)
            order = values.argsort(kind="stable")
            firsts = np.flatnonzero(np.r_[True, values[order[1:]] != values[order[:-1]]])
            raw = values[order[firsts]]
            # Distinct results stay distinct, however large an offset they share.
            errors = np.minimum(np.maximum.reduceat(errors[order], firsts), _gaps(raw) / 16)
            errors[(raw == raw.round()) & (np.abs(raw) < 2**53)] = 0  # a whole number is itself
        return Computed(raw, as_decimals(raw, errors), errors)

    def rounded(self, numbers: FloatArray) -> FloatArray:
        """The numbers, with its decimal in place of each that is tied with a result."""
        return self._replaced(numbers, self.decimals)

    def unrounded(self, numbers: FloatArray) -> FloatArray:
        """The numbers, with the raw result in place of each that is tied with one."""
        return self._replaced(numbers, self.raw)

    def _replaced(self, numbers: FloatArray, by: FloatArray) -> FloatArray:
        after: IntArray = self.raw.searchsorted(numbers)
        for near in (np.maximum(after - 1, 0), np.minimum(after, len(by) - 1)):
            with np.errstate(all="ignore"):
                close = np.abs(numbers - self.raw[near]) <= self.errors[near]
            numbers = np.where(close | (numbers == self.raw[near]), by[near], numbers)
        return numbers


def _gaps(values: FloatArray) -> FloatArray:
    """The distance from each sorted value to its nearest neighbour."""
    apart = np.r_[np.inf, np.diff(values), np.inf]
    return np.minimum(apart[:-1], apart[1:])


def _rounding_errors(
    f: Callable[[FloatArray], FloatArray], points: FloatArray, values: FloatArray
) -> FloatArray:
    """The error of each value: that of its point times the slope, plus what f itself adds.

    Both are measured just beside the point, where f is a straight line but for its rounding.
    """
    finite = np.isfinite(points)
    x, sizes = points[finite], np.abs(points[finite])
    room = np.minimum(_gaps(points)[finite], np.where(sizes > 0, sizes, 1))
    steps = np.maximum(2**-32 * room, 4 * np.spacing(sizes)) * np.where(x < points[-1], 1, -1)
    probes = (x + steps * _PROBES[:, None]).clip(points[0], points[-1])
    runs, rises = probes - probes[0], f(probes.ravel()).reshape(probes.shape)
    rises = rises - rises[0]
    slopes = np.nan_to_num(rises[-1] / runs[-1])
    plain = np.spacing(np.abs(values[finite])) + np.abs(slopes) * np.spacing(sizes)
    noise = np.abs(rises - slopes * runs).max(axis=0)
    errors = np.zeros(len(points))
    errors[finite] = plain + np.minimum(4 * noise, _MOST_NOISE * plain)
    return errors


@attrs.frozen(repr=False)
class ComputedSteps(Steps):
    """Steps on computed values, whose cdf knows them by their raw results too."""

    computed: Computed = attrs.field(eq=False)

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return super().mass_below(self.computed.rounded(points), inclusive=inclusive)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return super().mass_above(self.computed.rounded(points), inclusive=inclusive)
