"""Gambles on the real line whose extremes on any interval are known exactly."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from impprob._algebra._gambles import Gamble
from impprob.toolkit import BoolArray, Data, FloatArray, IntArray, real_column


class RealGamble(Gamble[float]):
    """A gamble that is monotone between its `breaks`, so that its extremes can be found."""

    @property
    @abstractmethod
    def breaks(self) -> FloatArray:
        """Sorted points at which the gamble may turn or jump."""

    @property
    def is_monotone(self) -> bool:
        """Whether the gamble is known never to turn."""
        return not len(self.breaks)

    @property
    def is_linear(self) -> bool:
        """Whether the gamble is known to be one straight line."""
        return False

    @abstractmethod
    def _evaluate(self, points: FloatArray) -> FloatArray:
        """The pay-offs; at an infinite point, the limit."""

    def _approach(self, points: FloatArray, side: float) -> FloatArray:
        """The limits from the direction of `side`, an infinity."""
        return self._evaluate(points)

    def _check(self, at_left: FloatArray, at_right: FloatArray, left: FloatArray) -> None:
        """Raise if the values at the ends of intervals belie what the user promised."""

    def at(self, outcomes: Sequence[float] | Data) -> FloatArray:
        return self._evaluate(real_column(outcomes, "outcomes", finite=False))

    def extremes(
        self,
        left: FloatArray,
        right: FloatArray,
        left_open: bool | BoolArray = False,
        right_open: bool | BoolArray = False,
    ) -> tuple[FloatArray, FloatArray]:
        """The infimum and the supremum on each interval."""
        at_left = self._at_ends(left, left_open, np.inf)
        at_right = self._at_ends(right, right_open, -np.inf)
        self._check(at_left, at_right, left)
        least, greatest = np.minimum(at_left, at_right), np.maximum(at_left, at_right)

        breaks = self.breaks
        if not len(breaks) or not len(left):
            return least, greatest
        # Each break has three slots: the limit from below, the value, the limit from above.
        starts = _first_slot(breaks, left, np.where(left_open, 2, 1))
        stops = _first_slot(breaks, right, np.where(right_open, 1, 2))
        spanning = np.flatnonzero(starts < stops)
        if len(spanning):
            slots = [
                self._approach(breaks, -np.inf),
                self._evaluate(breaks),
                self._approach(breaks, np.inf),
            ]
            near = np.append(np.column_stack(slots), 0.0)
            ranges = np.column_stack([starts[spanning], stops[spanning]]).ravel()
            least[spanning] = np.minimum(least[spanning], np.minimum.reduceat(near, ranges)[::2])
            greatest[spanning] = np.maximum(
                greatest[spanning], np.maximum.reduceat(near, ranges)[::2]
            )
        return least, greatest

    def _at_ends(self, ends: FloatArray, is_open: bool | BoolArray, inwards: float) -> FloatArray:
        if not np.any(is_open):
            return self._evaluate(ends)
        limits = self._approach(ends, inwards)
        return limits if np.all(is_open) else np.where(is_open, limits, self._evaluate(ends))


def _first_slot(breaks: FloatArray, ends: FloatArray, slot_if_on_break: IntArray) -> IntArray:
    before = breaks.searchsorted(ends)
    on_break = breaks.take(before, mode="clip") == ends
    return np.asarray(3 * before + on_break * slot_if_on_break)
