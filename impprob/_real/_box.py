"""Models that are nothing more than a lower and an upper cdf, which may be equal."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._ends import OPEN, Ends
from impprob._algebra._events import Event
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._envelope import Envelope
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses
from impprob._real._model import RealModel
from impprob._real._scipy_law import Distribution, ScipyLaw
from impprob.toolkit import Data, FloatArray, Number
from impprob.toolkit._arrays import read_support, real_columns, require_in_support
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._types import weakest


class BoxModel(RealModel):
    """Every distribution between the two laws of `envelope`, which a subclass gives."""

    @property
    def two_monotone(self) -> bool:
        return True

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)


@attrs.frozen(init=False, repr=False)
class ProbabilityBox(BoxModel):
    """Every distribution whose cdf lies between those of two scipy distributions.

    `lower` has the lower cdf, and so the larger values.

    >>> from scipy.stats import norm
    >>> from impprob import below
    >>> ProbabilityBox(lower=norm(1, 1), upper=norm(0, 1)).probability(below(0))
    [0.1587, 0.5]
    """

    envelope: Envelope

    def __init__(self, lower: Distribution, upper: Distribution) -> None:
        highest, lowest = ScipyLaw(lower, "lower"), ScipyLaw(upper, "upper")
        points = np.union1d(lowest.grid(2**10), highest.grid(2**10))
        below = [law.mass_below(points, inclusive=True) for law in (highest, lowest)]
        above = [law.mass_above(points, inclusive=False) for law in (lowest, highest)]
        crossed = (below[0] > below[1] * (1 + 1e-9)) | (above[0] > above[1] * (1 + 1e-9))
        if crossed.any():
            raise InvalidValueError(
                f"the lower cdf lies above the upper at {points[crossed][0]:g}; swap them, "
                "or use ProbabilityBox.enclosing for distributions whose cdfs cross"
            )
        self.__attrs_init__(Envelope(lowest, highest))

    @staticmethod
    def enclosing(*distributions: Distribution) -> ProbabilityBox:
        """The narrowest box that holds all of the distributions."""
        if not distributions:
            raise InvalidValueError("distributions is empty; give at least one")
        laws = tuple(ScipyLaw(d, f"distributions[{i}]") for i, d in enumerate(distributions))
        return _box(_Outermost(laws, is_lowest=True), _Outermost(laws, is_lowest=False))

    @staticmethod
    def from_points(
        points: Data, lower: Data, upper: Data, support: tuple[float, float] = (-math.inf, math.inf)
    ) -> ProbabilityBox:
        """All that is known is that P(X ≤ point) lies between `lower` and `upper` at each point.

        >>> ProbabilityBox.from_points([10, 20], [0.1, 0.7], [0.3, 0.9], (0, 50)).expectation()
        [8, 28]
        """
        at, low, high = real_columns({"points": points, "lower": lower, "upper": upper})
        start, end = read_support(support)
        require_in_support(at, "points", (start, end))
        for name, bound in (("lower", low), ("upper", high)):
            if (outside := (bound < 0) | (bound > 1)).any():
                raise InvalidValueError(f"{name}[{outside.argmax()}] must be between 0 and 1")
        if (unordered := np.diff(at) <= 0).any():
            raise InvalidValueError(f"points[{unordered.argmax() + 1}] is out of order; sort them")
        # A cdf never falls, so each bound also binds at the points to one side of it.
        low = np.maximum.accumulate(np.where(at == end, 1, low))
        high = np.minimum.accumulate(high[::-1])[::-1]
        if (crossed := low > high).any():
            raise InvalidValueError(
                f"no cdf fits at points[{crossed.argmax()}]: it must be at least "
                f"{low[crossed][0]:g} and at most {high[crossed][0]:g}; widen the bounds"
            )
        lefts = Ends.of(np.r_[start, at], np.r_[0, np.full(len(at), OPEN)])
        return _box(_steps(lefts, high), _steps(Ends.of(np.r_[at, end], 0), low))

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        laws = self.envelope.lowest, self.envelope.highest
        if gamble.is_monotone:
            ends = [law.expectation(gamble) for law in laws if isinstance(law, ScipyLaw)]
            if len(found := [end for end in ends if end is not None]) == 2:
                return LowerUpperExpectation(
                    min(end.lower for end in found),
                    max(end.upper for end in found),
                    method=weakest(*(end.method for end in found)),
                )
        sliced = super().real_expectation(gamble)
        return attrs.evolve(sliced, method="exact") if self.envelope.steps[2] else sliced

    def __repr__(self) -> str:
        return f"ProbabilityBox(median in {self.quantile(0.5)})"


def _box(lowest: Law, highest: Law) -> ProbabilityBox:
    box = object.__new__(ProbabilityBox)
    box.__attrs_init__(Envelope(lowest, highest))
    return box


def _steps(points: Ends, cdf: FloatArray) -> Steps:
    masses = np.diff(cdf, prepend=0, append=1)
    return Steps.from_points(points[masses > 0], Masses.from_weights(masses[masses > 0]))


@attrs.frozen
class _Outermost(Law):
    """The greatest cdf of several, or the least."""

    laws: tuple[Law, ...]
    is_lowest: bool

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return _extreme(
            [law.mass_below(points, inclusive=inclusive) for law in self.laws], self.is_lowest
        )

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return _extreme(
            [law.mass_above(points, inclusive=inclusive) for law in self.laws], not self.is_lowest
        )

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        return _extreme(
            [law.quantile(levels, strictly=strictly) for law in self.laws], not self.is_lowest
        )


def _extreme(rows: list[FloatArray], greatest: bool) -> FloatArray:
    return np.asarray(np.max(rows, axis=0) if greatest else np.min(rows, axis=0))


@attrs.frozen(init=False, repr=False)
class Precise(BoxModel):
    """An ordinary distribution: its lower and upper probabilities are equal.

    Probabilities and the mean are exact. Other expectations are integrated numerically,
    and come as a narrow `"outer"` interval.

    >>> from scipy import stats
    >>> from impprob import above
    >>> Precise(stats.norm(0, 1)).probability(above(1))
    [0.1587, 0.1587]
    """

    _law: ScipyLaw

    def __init__(self, distribution: Distribution) -> None:
        self.__attrs_init__(ScipyLaw(distribution))

    @property
    def distribution(self) -> Distribution:
        """The scipy distribution."""
        return self._law.distribution

    @property
    def discrete(self) -> bool:
        return self._law.discrete

    @property
    def precise(self) -> bool:
        return True

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(self._law, self._law)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        found = self._law.expectation(gamble)
        return super().real_expectation(gamble) if found is None else found

    def __repr__(self) -> str:
        return f"Precise({self._law!r})"
