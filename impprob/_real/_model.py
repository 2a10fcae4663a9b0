"""The base of real-valued and count models."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, cast, overload

import attrs
import numpy as np

from impprob._algebra._events import Event
from impprob._algebra._gambles import Gamble
from impprob._algebra._intervals import IntervalSet, above, at_least, at_most, below, between
from impprob._algebra._model import PredictiveModel
from impprob._algebra._real_gambles import IDENTITY, RealGamble
from impprob._algebra._results import (
    ArrayBounds,
    Bounds,
    LowerUpperExpectation,
    LowerUpperProbability,
    PredictionInterval,
)
from impprob._real._envelope import Envelope, mean_of
from impprob._real._laws import Law
from impprob.toolkit import Data, FloatArray, Method, Number, read_only
from impprob.toolkit._arrays import real_array
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._scalars import tail_shares
from impprob.toolkit._types import Side

if TYPE_CHECKING:
    from impprob._real._intervals import RandomIntervals


class RealModel(PredictiveModel[float]):
    """A model of one real number, or of a count.

    A subclass gives `lower_probability`, and the rest is derived from it. Overriding
    `envelope` makes the rest faster and sharper; `IntervalModel` does that for you.
    """

    @property
    def discrete(self) -> bool:
        """Whether a value that ties with another discrete quantity's is really equal to it."""
        return False

    @property
    def envelope(self) -> Envelope:
        """The two extreme distributions, whose cdfs are the model's upper and lower cdf."""
        return self._queried_envelope

    @property
    def attains_envelope(self) -> bool:
        """Whether the model allows both extreme distributions, so that they bound it sharply."""
        return self.two_monotone

    @property
    def precise(self) -> bool:
        """Whether the model is one distribution, which both laws of `envelope` then are."""
        return False

    @property
    def focal_elements(self) -> RandomIntervals | None:
        """Intervals with masses that give all of the model's bounds, where there are such."""
        return None

    @cached_property
    def _queried_envelope(self) -> Envelope:
        lower, upper = self.lower_probability, self.upper_probability
        return Envelope(_QueriedLaw(upper, lower, True), _QueriedLaw(lower, upper, False))

    @overload
    def cdf(self, t: float) -> Bounds: ...
    @overload
    def cdf(self, t: Data) -> ArrayBounds: ...
    def cdf(self, t: float | Data) -> Bounds | ArrayBounds:
        """Bounds on P(X ≤ t), for one `t` or an array of them."""
        points = real_array(t, "t", finite=False)
        laws = self.envelope.highest, self.envelope.lowest
        ends = [law.mass_below(points.ravel(), inclusive=True) for law in laws]
        return self._probabilities(points, ends)

    @overload
    def survival(self, t: float) -> Bounds: ...
    @overload
    def survival(self, t: Data) -> ArrayBounds: ...
    def survival(self, t: float | Data) -> Bounds | ArrayBounds:
        """Bounds on P(X > t), for one `t` or an array of them."""
        points = real_array(t, "t", finite=False)
        laws = self.envelope.lowest, self.envelope.highest
        ends = [law.mass_above(points.ravel(), inclusive=False) for law in laws]
        return self._probabilities(points, ends)

    @overload
    def quantile(self, q: float) -> Bounds: ...
    @overload
    def quantile(self, q: Data) -> ArrayBounds: ...
    def quantile(self, q: float | Data) -> Bounds | ArrayBounds:
        """Bounds on the least t with P(X ≤ t) ≥ q, for one `q` or an array of them."""
        levels = real_array(q, "q")
        if (outside := (levels < 0) | (levels > 1)).any():
            raise InvalidValueError(f"q must be between 0 and 1, not {levels[outside][0]}")
        laws = self.envelope.lowest, self.envelope.highest
        return _bounds(levels, [law.quantile(levels.ravel()) for law in laws], self.method)

    def prediction_interval(self, level: float, side: Side = "both") -> PredictionInterval:
        """A closed interval whose lower probability is at least `level`.

        With `side="both"` each tail has upper probability at most (1 - level)/2. `"lower"`
        gives a lower limit alone, and `"upper"` an upper one. An end is that of the support,
        perhaps infinite, where the data are too few for the level.
        """
        low_tail, high_tail = tail_shares(level, side)
        (lower,) = self.envelope.lowest.quantile(
            np.array([float(low_tail)]), strictly=True
        ).tolist()
        (upper,) = self.envelope.highest.quantile(np.array([float(1 - high_tail)])).tolist()
        attained = self._attained(between(lower, upper))
        return PredictionInterval(lower, upper, attained, method=attained.method)

    def _probabilities(self, points: FloatArray, ends: list[FloatArray]) -> Bounds | ArrayBounds:
        """A lower and an upper probability for each point, with the errors that they have."""
        method, draws, errors = self.method, self.draws, None
        if draws is not None:
            errors = np.sqrt(np.maximum(np.multiply(ends, np.subtract(1, ends)), 0) / draws)
        return _bounds(
            points, ends, method, self.error if method == "approximate" else None, errors
        )

    def _attained(self, interval: IntervalSet) -> LowerUpperProbability:
        return self.probability(interval)

    def given(self, event: Event[float]) -> RealModel:
        """The model once the event is known to happen, by the generalised Bayes rule.

        Every distribution that gives the event a positive probability is conditioned on it.
        So a lower probability of zero is allowed, and an upper probability of zero is an error.
        """
        from impprob._real._conditional import Conditional

        return Conditional(self, IntervalSet.of(event))

    def transform(self, function: Gamble[float]) -> RealModel:
        """The model of f(X), for a monotone f such as `increasing(np.log)`."""
        from impprob._real._transformed import Transformed

        return Transformed(self, cast(RealGamble, function))  # which checks its kind

    def expectation(self, gamble: Gamble[float] | None = None) -> LowerUpperExpectation:
        """The lower and the upper expectation of the gamble; with none, the mean."""
        gamble = IDENTITY if gamble is None else gamble
        if isinstance(gamble, RealGamble):
            return self.real_expectation(gamble)
        return super().expectation(gamble)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        """`expectation` for piecewise monotone gambles, from the two cdfs alone.

        Override it where the model can do better for a gamble that is not monotone.
        """
        left, right, masses = self.envelope.focal_intervals
        extremes = gamble.extremes(left.values, right.values, left.nudges > 0, right.nudges < 0)
        exact = gamble.is_monotone and self.attains_envelope and self.envelope.steps[2]
        lower, upper = (mean_of(values, masses) for values in extremes)
        return LowerUpperExpectation(lower, upper, method=self._method(exact))


def _bounds(
    asked: FloatArray,
    ends: list[FloatArray],
    method: Method,
    error: float | None = None,
    standard_errors: FloatArray | None = None,
) -> Bounds | ArrayBounds:
    """The two ends in the shape of what was asked: one `Bounds` for a single number."""
    lower, upper = np.minimum(*ends), ends[1]  # two routes to one number may round differently
    if asked.ndim == 0:
        pair = None if standard_errors is None else tuple(standard_errors[:, 0].tolist())
        return Bounds(
            float(lower[0]), float(upper[0]), method=method, error=error, standard_errors=pair
        )
    if standard_errors is not None:
        standard_errors = read_only(standard_errors.reshape(2, *asked.shape))
    return ArrayBounds(
        lower.reshape(asked.shape),
        upper.reshape(asked.shape),
        method=method,
        error=error,
        standard_errors=standard_errors,
    )


@attrs.frozen
class _QueriedLaw(Law):
    """An extreme distribution, read off a model one event at a time."""

    of_low_values: Callable[[IntervalSet], Number]
    of_high_values: Callable[[IntervalSet], Number]
    is_lowest: bool

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        events = map(at_most if inclusive else below, points.tolist())
        return np.fromiter(map(self.of_low_values, events), np.float64)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        events = map(at_least if inclusive else above, points.tolist())
        return np.fromiter(map(self.of_high_values, events), np.float64)

    def grid(self, cells: int) -> FloatArray:
        return self.quantile(
            np.linspace(0, 1, min(cells, 128) + 1)
        )  # each costs up to 64 calls of the model
