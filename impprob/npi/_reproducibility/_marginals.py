"""What the two extreme distributions of a whole-number statistic say about an event."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from impprob import Envelope, Event, IntervalSet, Masses, RealModel, Steps
from impprob.toolkit import FloatArray, Number

NEGLIGIBLE = 1e-16
"""The most mass that a large count leaves out; less than one rounding of a probability."""

_LEAST_UNHARMED = 1e6 * NEGLIGIBLE


@attrs.frozen
class Marginals(RealModel):
    """The laws, on 0, 1, 2, ..., of the least and of the greatest statistic of an ordering.

    They decide the bounds for a tail. For the middle they give outer bounds.
    """

    lowest: Masses
    highest: Masses
    pruned: bool

    @staticmethod
    def from_weights(lowest: FloatArray, highest: FloatArray, *, pruned: bool) -> Marginals:
        """Mass that was `pruned` goes to the far ends, where it can only widen the bounds."""
        if pruned:
            lowest[0] += NEGLIGIBLE * lowest.sum()
            highest[-1] += NEGLIGIBLE * highest.sum()
        return Marginals(Masses.from_weights(lowest), Masses.from_weights(highest), pruned)

    @property
    def discrete(self) -> bool:
        return True

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(_steps(self.lowest, far_end=0), _steps(self.highest, far_end=-1))

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(self._members(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(self._members(event), greatest=True)

    def decides(self, event: Event[float]) -> bool:
        """Whether the event is one tail, so that the joint law would add nothing."""
        members = self._members(event)
        return len(members.intervals) == 1 and (0 in members or self.lowest.size - 1 in members)

    def resolves(self, probability: Number) -> bool:
        """Whether the mass that was left out is far too small to matter beside this one."""
        return not self.pruned or probability >= _LEAST_UNHARMED

    def _members(self, event: Event[float]) -> IntervalSet:
        return whole_numbers(event, self.lowest.size - 1)


def whole_numbers(event: Event[float], largest: int) -> IntervalSet:
    """The event's whole numbers from 0 to `largest`, each widened by a half so that runs join."""
    values, after = IntervalSet.of(event).boundaries
    edges = np.clip(np.where(after, np.floor(values) + 1, np.ceil(values)), 0, largest + 1) - 0.5
    return IntervalSet.from_intervals(edges[::2], edges[1::2], "left")


def _steps(masses: Masses, far_end: int) -> Steps:
    assert masses.weights is not None
    filled = masses.weights > 0
    filled[far_end] |= not masses.exact  # its mass may have underflowed
    values = np.flatnonzero(filled)
    return Steps(values.astype(np.float64), masses.take(values))
