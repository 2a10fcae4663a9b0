"""The extreme distributions of a conditional model, where they have a closed form."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._ends import CENSORED, Ends
from impprob._algebra._intervals import IntervalSet
from impprob._real._envelope import Envelope, tails_at
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses
from impprob._real._model import RealModel
from impprob.toolkit import BoolArray, FloatArray


def conditional_envelope(model: RealModel, condition: IntervalSet) -> Envelope | None:
    if model.precise:
        lowest, highest = (
            _Truncated(model.envelope.lowest, condition, low) for low in (True, False)
        )
        return Envelope(lowest, highest)
    if (intervals := model.focal_elements) is None:
        return None
    inside, met = intervals.classify(condition)
    left = Ends.of(intervals.left, intervals.left_nudges)[met]
    right = Ends.of(intervals.right, intervals.right_nudges)[met]
    # Move each end inwards to the nearest point of the condition, which it is known to obey.
    values, after = condition.boundaries
    starts = Ends.of(values[::2], CENSORED * after[::2])
    stops = Ends.of(values[1::2], -CENSORED * ~after[1::2])
    first, last = condition.passed(left), condition.passed(right)
    left = left.where(first % 2 == 1, starts[np.minimum(first // 2, len(starts) - 1)])
    right = right.where(last % 2 == 1, stops[np.maximum(last // 2 - 1, 0)])
    masses, sure = intervals.masses[met], inside[met]
    mirrored = _lowest(-right, masses, sure)
    return Envelope(
        _steps(*_lowest(left, masses, sure)), _steps(-mirrored[0][::-1], mirrored[1][::-1])
    )


def _lowest(ends: Ends, masses: FloatArray, sure: BoolArray) -> tuple[Ends, FloatArray]:
    """For each t, mass that can lie below t obeys the condition, and the rest only if it must."""
    order = ends.argsort()
    ends, masses, sure = ends[order], masses[order], sure[order]
    below = np.r_[0, masses.cumsum()]
    beyond = np.r_[(masses * sure)[::-1].cumsum()[::-1], 0]
    whole = below + beyond
    cdf = np.divide(below, whole, out=np.zeros_like(below), where=whole > 0)
    tail = np.divide(beyond, whole, out=np.ones_like(below), where=whole > 0)
    rises = np.maximum(np.where(cdf[1:] < 0.5, np.diff(cdf), -np.diff(tail)), 0)
    kept = np.flatnonzero(sure).max(initial=rises.argmax()) + 1
    return ends[:kept], rises[:kept]


def _steps(points: Ends, masses: FloatArray) -> Steps:
    return Steps.from_points(points, Masses.from_weights(masses))


@attrs.frozen
class _Truncated(Law):
    """A precise law, given a condition."""

    law: Law
    condition: IntervalSet
    is_lowest: bool

    @cached_property
    def _stretches(self) -> FloatArray:
        """Rows of the mass before the start and the stop of a stretch, then of that beyond them."""
        return np.hstack(
            [side.reshape(-1, 2) for side in tails_at(self.law, *self.condition.boundaries)]
        )

    def _split(self, points: FloatArray, after: bool) -> FloatArray:
        """The conditional mass before and beyond cuts at the points."""
        before, beyond = tails_at(self.law, points, np.full(points.shape, after))
        parts = np.zeros((2, len(points)))
        for start, stop, start_left, stop_left in self._stretches:
            # Measure from the nearer end of the line, where floats are dense.
            low, high, at = (
                (start, stop, before) if start <= stop_left else (-start_left, -stop_left, -beyond)
            )
            at = np.clip(at, low, high)
            parts += at - low, high - at
        return np.asarray(parts / parts.sum(axis=0))

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return np.asarray(self._split(points, inclusive)[0])

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return np.asarray(self._split(points, not inclusive)[1])

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        least, greatest = self.law.quantile(np.array([0.0, 1.0]))
        stretches = self.condition.intervals
        # Far out the cdf rounds to 0 or 1, though the tail goes on.
        found = np.where(levels == 0, -np.inf, np.inf)
        endless = (levels == 0) & (max(least, stretches[0].left) == -np.inf)
        endless |= (levels == 1) & (min(greatest, stretches[-1].right) == np.inf)
        found[~endless] = super().quantile(levels[~endless], strictly=strictly)
        return found

    def _beyond(self, levels: FloatArray) -> float:
        # Some scipy laws sum their masses up to the point asked for, so stay near.
        high, level = 1.0, levels.max(initial=0)
        while (
            high < 1e300
            and not self.mass_above(np.array([high]), inclusive=False) <= (1 - level) / 2
        ):
            high *= 2 + high / 2**20
        return high if high < 1e300 else np.inf
