"""A monotone function of a real-valued quantity."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._dependence import DerivedModel, Part
from impprob._algebra._ends import Ends
from impprob._algebra._events import Event
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation, LowerUpperProbability
from impprob._real._computed import ComputedSteps
from impprob._real._conditional import require_possible
from impprob._real._envelope import Envelope, tails_at
from impprob._real._laws import Law, Steps
from impprob._real._model import RealModel
from impprob._real._monotone_map import Composed, MonotoneMap
from impprob.toolkit import FloatArray, Number
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._rounding import proportion_slack
from impprob.toolkit._types import weakest


@attrs.frozen(repr=False)
class Transformed(DerivedModel[float], RealModel):
    """f(X). An event on it is answered by `model`, as the x that f takes into the event."""

    model: RealModel
    function: RealGamble

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.function, RealGamble) or not self.function.is_monotone:
            raise InvalidTypeError(
                "function must be known to be monotone; wrap it in increasing or decreasing"
            )
        marks = self._map.landmarks
        self.function.extremes(marks[:-1], marks[1:])  # checks the promised direction
        inner = marks[1:-1]
        # The landmarks of a distribution reach so far into its tails that f may just overflow.
        if not self.precise and (infinite := np.isinf(self.function.at(inner))).any():
            raise InvalidValueError(
                f"function is infinite at {inner[infinite][0]}; it must be finite"
            )

    @property
    def parents(self) -> Sequence[Part]:
        return (self.model,)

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
    def precise(self) -> bool:
        return self.model.precise

    @property
    def landmarks(self) -> FloatArray:
        return np.union1d(super().landmarks, self._map.computed.decimals)

    @cached_property
    def _map(self) -> MonotoneMap:
        ends = self.model.quantile([0, 1])
        marks = np.concatenate([ends.lower, ends.upper, self.model.landmarks])
        return MonotoneMap(self.function, np.unique(marks.clip(ends.lower[0], ends.upper[1])))

    def _preimage(self, event: Event[float]) -> IntervalSet:
        values, after = self._map.pull_back(*IntervalSet.of(event).boundaries)
        return IntervalSet.from_boundaries(values[:: self._map.sign], after[:: self._map.sign])

    def given(self, event: Event[float]) -> RealModel:
        require_possible(self, IntervalSet.of(event))
        return self.model.given(self._preimage(event)).transform(self.function)

    def lower_probability(self, event: Event[float]) -> Number:
        return self.model.lower_probability(self._preimage(event))

    def upper_probability(self, event: Event[float]) -> Number:
        return self.model.upper_probability(self._preimage(event))

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        return self.model.probability(self._preimage(event))

    @cached_property
    def envelope(self) -> Envelope:
        laws = self.model.envelope.lowest, self.model.envelope.highest
        lowest, highest = map(self._image, laws[:: self._map.sign])
        return Envelope(lowest, highest)

    def _image(self, law: Law) -> Law:
        if not isinstance(law, Steps):
            return _Image(law, self._map)
        nudges = law.points.nudges
        values, sides = self._map.push(law.values, np.sign(nudges))
        points = Ends.of(values, sides * np.maximum(np.abs(nudges), Steps.OPEN))
        order = np.arange(len(points))[:: self._map.sign]
        steps = Steps.from_points(points[order], law.masses.take(order))
        return ComputedSteps(steps.values, steps.masses, steps.nudges, self._map.computed)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_monotone and self.attains_envelope and isinstance(self.envelope.lowest, Steps):
            return super().real_expectation(gamble)
        found = self.model.expectation(Composed(gamble, self._map))
        # Through two maps a turn can shift by a float, and so let in a pay-off from beyond it.
        if isinstance(gamble, Composed) and not gamble.is_monotone:
            return attrs.evolve(found, method=weakest(found.method, "outer"))
        return found

    def __repr__(self) -> str:
        return f"{self.model!r}.transform({self.function!r})"


@attrs.frozen
class _Image(Law):
    """The law of f(X), where X has a law that is not made of steps."""

    law: Law
    map: MonotoneMap

    def _tails(self, points: FloatArray, after: bool) -> tuple[FloatArray, ...]:
        cuts = self.map.pull_back(points, np.full(points.shape, after))
        return tails_at(self.law, *cuts)[:: self.map.sign]

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tails(points, inclusive)[0]

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tails(points, not inclusive)[1]

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        if self.map.sign > 0:
            return self._at_quantile(levels, strictly)
        found = self._at_quantile(1 - levels, not strictly)
        if (tiny := (levels > 0) & (levels < 1e-9)).any():  # 1 - level has lost their digits
            found[tiny] = super().quantile(levels[tiny], strictly=strictly)
        return found

    def _at_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray:
        """f at X's quantiles; or its limit, where the mass that decides lies just beside one."""
        points = self.law.quantile(levels, strictly=strictly)
        found = self.map.image(points)
        start, end = self.map.support
        inner = np.flatnonzero((points > start) & (points < end))
        before, _ = tails_at(self.law, points[inner], np.full(len(inner), strictly))
        beside = inner[np.abs(before - levels[inner]) <= 16 * proportion_slack(levels[inner])]
        found[beside] = self.map.function.limit(points[beside], np.inf if strictly else -np.inf)
        return self.map.computed.rounded(found)

    def upper_quantile(self, tails: FloatArray) -> FloatArray:
        inverse = self.law.upper_quantile if self.map.sign > 0 else self.law.quantile
        return self.map.image(inverse(tails))

    def expectation(self, gamble: RealGamble) -> LowerUpperExpectation | None:
        return self.law.expectation(Composed(gamble, self.map))

    def grid(self, cells: int) -> FloatArray:
        return self.map.image(self.law.grid(cells))
