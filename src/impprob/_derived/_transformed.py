"""A monotone function of a real-valued quantity."""

from __future__ import annotations

from functools import cached_property, partial
from typing import cast

import attrs
import numpy as np

from impprob._errors import InvalidTypeError, InvalidValueError
from impprob._events._base import Event
from impprob._events._intervals import IntervalSet, nudged
from impprob._gambles._monotone import piecewise_monotone
from impprob._gambles._real import RealGamble
from impprob._real._envelope import Envelope, tails_at
from impprob._real._laws import Law, Steps
from impprob._real._model import RealModel
from impprob._real._search import bisect_floats
from impprob._results import LowerUpperExpectation, LowerUpperProbability
from impprob.toolkit import BoolArray, FloatArray, Method, Number

_FLAT = 1e-12  # a function that is constant over less than this, relatively, has only rounded


@attrs.frozen(repr=False)
class Transformed(RealModel):
    """f(X). An event on it is answered by `model`, as the x that f takes into the event."""

    model: RealModel
    function: RealGamble

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.function, RealGamble) or not self.function.is_monotone:
            raise InvalidTypeError(
                "function must be known to be monotone; wrap it in increasing or decreasing"
            )
        marks = np.union1d(self._landmarks, self._support)
        self.function.extremes(marks[:-1], marks[1:])  # checks the promised direction
        inner = marks[1:-1]
        if (infinite := np.isinf(self.function.at(inner))).any():
            raise InvalidValueError(
                f"function is infinite at {inner[infinite][0]}; it must be finite"
            )

    @property
    def method(self) -> Method:
        return self.model.method

    @property
    def draws(self) -> float | None:
        return self.model.draws

    @property
    def two_monotone(self) -> bool:
        return self.model.two_monotone

    @property
    def attains_envelope(self) -> bool:
        return self.model.attains_envelope

    @property
    def discrete(self) -> bool:
        return self.model.discrete

    @property
    def sources(self) -> tuple[object, ...]:
        return self.model.sources

    @cached_property
    def _support(self) -> FloatArray:
        ends = self.model.quantile([0, 1])
        return np.array([ends.lower[0], ends.upper[1]])

    @cached_property
    def _sign(self) -> int:
        start, end = self.function.at(self._support)
        return 1 if start <= end else -1

    @cached_property
    def _landmarks(self) -> FloatArray:
        """The values at which the model's mass may begin or end."""
        laws = self.model.envelope.lowest, self.model.envelope.highest
        values = [law.values for law in laws if isinstance(law, Steps)]
        return np.unique(np.concatenate([self._support, *values]))

    def pull_back(self, values: FloatArray, after: BoolArray) -> tuple[FloatArray, BoolArray]:
        """For each cut on f(x), the cut on x at which f passes it."""
        sign, marks = self._sign, self._landmarks
        levels, strict = sign * values, after if sign > 0 else ~after

        def passed(x: FloatArray) -> BoolArray:
            reached = sign * self.function.at(x)
            beyond = np.where(strict, reached > levels, reached >= levels)
            return np.where(np.isinf(levels), levels < 0, beyond)

        start, end = (np.full(values.shape, edge) for edge in self._support)
        failing, holding = bisect_floats(passed, start, end)
        # Rounding makes f constant over a few floats, which must not move a cut off a landmark.
        below = marks.take(marks.searchsorted(failing, "right") - 1, mode="clip")
        above = marks.take(marks.searchsorted(holding), mode="clip")
        at_above = holding >= _beside(above, -1, marks)
        at_below = (failing <= _beside(below, 1, marks)) & ~at_above
        cuts = np.where(at_above, above, np.where(at_below, below, holding))
        cuts = np.where(passed(start), -np.inf, np.where(passed(end), cuts, np.inf))
        return cuts, at_below

    def _preimage(self, event: Event[float]) -> IntervalSet:
        values, after = self.pull_back(*IntervalSet.of(event).boundaries)
        return IntervalSet.from_boundaries(values[:: self._sign], after[:: self._sign])

    def lower_probability(self, event: Event[float]) -> Number:
        return self.model.lower_probability(self._preimage(event))

    def upper_probability(self, event: Event[float]) -> Number:
        return self.model.upper_probability(self._preimage(event))

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        return self.model.probability(self._preimage(event))

    @cached_property
    def envelope(self) -> Envelope:
        laws = self.model.envelope.lowest, self.model.envelope.highest
        lowest, highest = map(self._image, laws[:: self._sign])
        return Envelope(lowest, highest)

    def _image(self, law: Law) -> Law:
        if not isinstance(law, Steps):
            return _Image(law, self)
        sides = np.sign(law.points.imag)
        values = self.function.at(law.values)
        for side in (-1, 1):
            values[sides == side] = self.function._approach(
                law.values[sides == side], side * np.inf
            )
        probes = np.clip(_beside(law.values, sides, self._landmarks), *self._support)
        moves = self.function.at(probes) != values  # where f is flat, an open end is attained
        points = nudged(values, self._sign * law.points.imag * moves)
        order = np.arange(len(points))[:: self._sign]
        return Steps.from_points(points[order], law.masses.take(order))

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_monotone and self.attains_envelope and isinstance(self.envelope.lowest, Steps):
            return super().real_expectation(gamble)
        turns = gamble.breaks
        breaks = np.concatenate(
            [self.pull_back(turns, np.full(turns.shape, a))[0] for a in (False, True)]
        )
        composed = partial(_compose, gamble, self.function, self._support)
        return self.model.expectation(piecewise_monotone(composed, breaks[np.isfinite(breaks)]))

    def __repr__(self) -> str:
        return f"{self.model!r}.transform({self.function!r})"


def _compose(outer: RealGamble, inner: RealGamble, support: FloatArray, x: float) -> float:
    return cast(float, outer.at(inner.at(np.clip(np.atleast_1d(x), *support))))


def _beside(values: FloatArray, sides: FloatArray | int, marks: FloatArray) -> FloatArray:
    """A little way to one side of each value: far enough for a function to have moved."""
    finite = marks[np.isfinite(marks)]
    spacing = np.ptp(finite) / len(finite) if len(finite) > 1 else 1.0
    size = np.maximum(np.abs(np.where(np.isfinite(values), values, 0)), spacing)
    return np.asarray(values + sides * _FLAT * size)


@attrs.frozen
class _Image(Law):
    """The law of f(X), where X has a law that is not made of steps."""

    law: Law
    transformed: Transformed = attrs.field(eq=False)

    def _tails(self, points: FloatArray, after: bool) -> tuple[FloatArray, ...]:
        cuts = self.transformed.pull_back(points, np.full(points.shape, after))
        return tails_at(self.law, *cuts)[:: self.transformed._sign]

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tails(points, inclusive)[0]

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tails(points, not inclusive)[1]

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        if self.transformed._sign < 0:
            levels, strictly = 1 - levels, not strictly
        return self.transformed.function.at(self.law.quantile(levels, strictly=strictly))

    def levels(self, cells: int) -> FloatArray:
        return self.law.levels(cells)
