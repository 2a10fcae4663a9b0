"""What the two extreme distributions of a statistic say about an event."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np
import scipy

from impprob import Envelope, Event, IntervalSet, Law, Masses, RandomIntervals, RealModel, Steps
from impprob.toolkit import FloatArray, Method, Number

NEGLIGIBLE = 1e-16
"""The most mass that a large count leaves out; less than one rounding of a probability."""

_LEAST_UNHARMED = 1e6 * NEGLIGIBLE


@attrs.frozen
class Marginals(RealModel):
    """The laws of the least and of the greatest statistic that an ordering allows.

    They decide the bounds for a tail. For other events they give outer bounds.
    """

    lowest: Law
    highest: Law
    pruned: bool = False
    method: Method = "exact"
    error: float | None = None

    @staticmethod
    def from_weights(
        lowest: FloatArray, highest: FloatArray, *, pruned: bool, step: float = 1
    ) -> Marginals:
        """The laws with these weights on 0, step, 2 step, ...

        Mass that was `pruned` goes to the far ends, where it can only widen the bounds.
        """
        if pruned:
            lowest[0] += NEGLIGIBLE * lowest.sum()
            highest[-1] += NEGLIGIBLE * highest.sum()
        return Marginals(_steps(lowest, step, far_end=0), _steps(highest, step, far_end=-1), pruned)

    @staticmethod
    def of_conclusions(low: FloatArray, high: FloatArray, *, pruned: bool) -> Marginals:
        """The laws on 0, 1, 2, from each side's rejections under the lowest and the highest law."""
        lowest, highest = np.array([low, np.maximum(1 - low - high, 0), high]).T.copy()
        return Marginals.from_weights(lowest, highest, pruned=pruned)

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(self.lowest, self.highest)

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def error_at(self, points: FloatArray) -> float:
        """The error of an event that begins and ends at these points."""
        return self.error or 0.0

    def resolves(self, probability: Number) -> bool:
        """Whether the mass that was left out is far too small to matter beside this one."""
        return not self.pruned or probability >= _LEAST_UNHARMED

    def spanning(self, points: FloatArray) -> float:
        """A generous estimate of the chance that an ordering's range spans two of the points.

        That is all that the marginals miss. On the normal scale, the range has a mean width w and
        at worst an exponential tail, so it spans a gap g with probability under w exp(1 - g/w).
        """
        lowest, highest = (
            law.mass_below(points, inclusive=True) for law in (self.lowest, self.highest)
        )
        most = np.minimum(lowest[:-1], 1 - highest[1:])
        with np.errstate(all="ignore"):  # where a tail is empty, `most` decides
            low, high = scipy.special.ndtri([lowest, highest])
            widths = np.maximum((low - high)[:-1], (low - high)[1:])
            gaps = np.minimum(np.diff(low), np.diff(high))
            estimates = np.where(widths > 0, widths * np.exp(1 - gaps / widths), np.nan)
        return float(np.fmin(most, estimates).clip(0).sum())

    def joined(self, spanning: float) -> RandomIntervals:
        """The joint law of conclusions, given the chance that an ordering may reject either way."""
        low, high = np.array([0.5]), np.array([1.5])
        (surely_low,), (maybe_low,) = (
            law.mass_below(low, inclusive=True) for law in (self.highest, self.lowest)
        )
        (surely_high,), (maybe_high,) = (
            law.mass_above(high, inclusive=True) for law in (self.lowest, self.highest)
        )
        masses = {
            (0, 0): surely_low,
            (0, 1): maybe_low - surely_low - spanning,
            (0, 2): spanning,
            (1, 1): 1 - maybe_low - maybe_high + spanning,
            (1, 2): maybe_high - surely_high - spanning,
            (2, 2): surely_high,
        }
        left, right = np.array(list(masses)).T
        weights = Masses.from_weights(np.maximum(list(masses.values()), 0))
        return RandomIntervals(left, right, weights, discrete=True)


def on_lattice(event: IntervalSet, largest: float, step: float) -> IntervalSet:
    """The event's multiples of `step` from 0 to `largest`, each widened so that runs join.

    The first and the last reach to infinity, so that a tail has one finite boundary.
    """
    values, after = event.boundaries
    first_inside = np.where(after, np.floor(values / step) + 1, np.ceil(values / step)) * step
    edges = np.select(
        [first_inside <= 0, first_inside > largest], [-math.inf, math.inf], first_inside - step / 2
    )
    return IntervalSet.from_boundaries(edges, np.zeros(len(edges), bool))


def _steps(weights: FloatArray, step: float, far_end: int) -> Steps:
    filled = weights > 0
    filled[far_end] |= weights.dtype.kind == "f"  # its mass may have underflowed
    positions = np.flatnonzero(filled)
    return Steps.unchecked(
        np.asarray(positions * step, np.float64), Masses.from_weights(weights[positions])
    )
