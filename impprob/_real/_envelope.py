"""The lowest and the highest distribution that a real-valued model allows."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._ends import Ends
from impprob._algebra._intervals import IntervalSet
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses
from impprob.toolkit import BoolArray, FloatArray, Number, array_key
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._values import Value


@attrs.frozen(repr=False)
class Envelope(Value):
    """`lowest` has the upper cdf and `highest` the lower: all mass at left, or at right, ends.

    `cut_points` are given where equal masses lie between neighbours among them, as in A(n).
    One search then serves both laws.
    """

    lowest: Law
    highest: Law
    cut_points: FloatArray | None = attrs.field(default=None, eq=array_key)

    @cached_property
    def steps(self) -> tuple[Steps, Steps, bool]:
        """Both laws rounded outwards to steps, and whether that changed nothing."""
        (lowest, low_exact), (highest, high_exact) = (
            self.lowest.rounded(-1),
            self.highest.rounded(1),
        )
        return lowest, highest, low_exact and high_exact

    @cached_property
    def focal_intervals(self) -> tuple[Ends, Ends, Masses]:
        """The ends and masses of intervals that join the two step laws level by level."""
        lowest, highest, _ = self.steps
        if lowest.masses is highest.masses:
            return lowest.points, highest.points, lowest.masses
        levels = np.union1d(lowest.masses.cumulative, highest.masses.cumulative)
        # The outermost ends stay in, however small their mass.
        left, right = (
            law.points[np.r_[0, law.masses.cumulative[1:].searchsorted(levels[1:]), -1]]
            for law in (lowest, highest)
        )
        # Rounding in the running sums can leave a sliver whose ends are swapped.
        masses = Masses.from_weights(np.r_[0.0, np.diff(levels), 0.0])
        return left.minimum(right), left.maximum(right), masses

    def mass(self, event: IntervalSet, *, greatest: bool) -> Number:
        """The least, or the greatest, mass that a distribution between the laws gives the event."""
        values, after = event.boundaries
        begins, ends = (self.highest, self.lowest) if greatest else (self.lowest, self.highest)
        if (
            isinstance(begins, Steps)
            and isinstance(ends, Steps)
            and begins.masses.exact
            and ends.masses.exact
        ):
            return _exact_mass(begins, ends, values, after)
        start, start_left = tails_at(begins, values[::2], after[::2])
        stop, stop_left = tails_at(ends, values[1::2], after[1::2])
        # Each stretch of the event takes a stretch of levels, and no level counts twice.
        start[1:] = np.maximum(start[1:], stop[:-1])
        start_left[1:] = np.minimum(start_left[1:], stop_left[:-1])
        # Subtract the smaller tail, so that small masses keep their digits.
        masses = np.where(start <= stop_left, stop - start, start_left - stop_left)
        return float(np.maximum(masses, 0).sum())


def _exact_mass(begins: Steps, ends: Steps, values: FloatArray, after: BoolArray) -> Fraction:
    starts, stops = (
        [
            Fraction(int(weight), law.masses.total)
            for weight in law.masses.before(law.rank(values[i::2], after[i::2] - 1))
        ]
        for i, law in enumerate((begins, ends))
    )
    stretches = zip(starts, stops, [Fraction(0), *stops], strict=False)
    return sum(
        (max(stop - max(start, taken), Fraction(0)) for start, stop, taken in stretches),
        Fraction(0),
    )


def tails_at(law: Law, values: FloatArray, after: BoolArray) -> tuple[FloatArray, FloatArray]:
    """The mass before and the mass beyond cuts that lie just before, or just `after`, values."""
    before, beyond = np.empty((2, len(values)))
    for inclusive in (False, True):
        if (chosen := after == inclusive).any():
            before[chosen] = law.mass_below(values[chosen], inclusive=inclusive)
            beyond[chosen] = law.mass_above(values[chosen], inclusive=not inclusive)
    return before, beyond


def mean_of(values: FloatArray, masses: Masses) -> float:
    """The mean of values that may be infinite, where even an underflowed mass counts."""
    least, greatest = values.min(), values.max()
    if least == -math.inf and greatest == math.inf:
        raise InvalidValueError("the gamble is both -inf and inf with positive probability")
    if math.isinf(least) or math.isinf(greatest):
        return float(least if math.isinf(least) else greatest)
    mean = (
        values.mean()
        if masses.weights is None and max(-least, greatest) < 1e290
        else masses.probabilities @ values
    )
    return float(min(max(mean, least), greatest))
