"""The base of real-valued and count models."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, cast, overload

import attrs
import numpy as np

from impprob._algebra._events import Event
from impprob._algebra._gambles import Gamble
from impprob._algebra._intervals import IntervalSet, above, at_least, at_most, below, between
from impprob._algebra._model import PredictiveModel, standard_error
from impprob._algebra._real_gambles import IDENTITY, RealGamble
from impprob._algebra._results import (
    ArrayBounds,
    Bounds,
    LowerUpperExpectation,
    PredictionInterval,
)
from impprob._real._envelope import Envelope, mean_of
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses
from impprob.toolkit import Data, FloatArray, Method, Number, read_only
from impprob.toolkit._arrays import real_array
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._scalars import tail_shares
from impprob.toolkit._tolerances import SUM_TOLERANCE
from impprob.toolkit._types import Side

if TYPE_CHECKING:
    from impprob._real._intervals import RandomIntervals

Scalar: TypeAlias = "float | Fraction | np.integer | np.floating"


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
    def two_monotone(self) -> bool:
        return self.precise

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

    @property
    def finite_form(self) -> PredictiveModel[float] | None:
        """The same model as a `FiniteModel` of the values that it can take, where it has one."""
        return None

    @property
    def landmarks(self) -> FloatArray:
        """Sorted values at which mass may begin or end. By default, where the two cdfs jump."""
        laws = self.envelope.lowest, self.envelope.highest
        return np.unique(np.concatenate([[], *(x.values for x in laws if isinstance(x, Steps))]))

    @property
    def name(self) -> str | None:
        """What the quantity is called on the axis of a picture, such as its column's name."""
        return None

    @cached_property
    def _queried_envelope(self) -> Envelope:
        lower, upper = self.lower_probability, self.upper_probability
        return Envelope(_QueriedLaw(upper, lower, True), _QueriedLaw(lower, upper, False))

    @overload
    def cdf(self, t: Scalar) -> Bounds: ...
    @overload
    def cdf(self, t: Data) -> ArrayBounds: ...
    def cdf(self, t: Scalar | Data) -> Bounds | ArrayBounds:
        """The lower and the upper cdf: bounds on P(X ≤ t).

        Parameters
        ----------
        t
            One value, or an array of them.

        Returns
        -------
        Bounds or ArrayBounds
            The two probabilities, in the shape of `t`.
        """
        points, envelope = real_array(t, "t", finite=False), self.envelope
        lower = envelope.highest.mass_below(points.ravel(), inclusive=True)
        upper = envelope.lowest.mass_below(points.ravel(), inclusive=True)
        return self._probabilities(points, lower, upper)

    @overload
    def survival(self, t: Scalar) -> Bounds: ...
    @overload
    def survival(self, t: Data) -> ArrayBounds: ...
    def survival(self, t: Scalar | Data) -> Bounds | ArrayBounds:
        """The lower and the upper survival function: bounds on P(X > t).

        Parameters
        ----------
        t
            One value, or an array of them.

        Returns
        -------
        Bounds or ArrayBounds
            The two probabilities, in the shape of `t`.
        """
        points, envelope = real_array(t, "t", finite=False), self.envelope
        lower = envelope.lowest.mass_above(points.ravel(), inclusive=False)
        upper = envelope.highest.mass_above(points.ravel(), inclusive=False)
        return self._probabilities(points, lower, upper)

    def _probabilities(
        self, points: FloatArray, lower: FloatArray, upper: FloatArray
    ) -> Bounds | ArrayBounds:
        """A lower and an upper probability for each point, with the errors that they have."""
        method, errors = self.method, None
        if method == "sampled" and (draws := self.draws) is not None:
            errors = np.vectorize(standard_error, otypes=[float])([lower, upper], draws)
        error = self.error if method == "approximate" else None
        return _bounds(points, lower, upper, method, error, errors)

    @overload
    def quantile(self, q: Scalar) -> Bounds: ...
    @overload
    def quantile(self, q: Data) -> ArrayBounds: ...
    def quantile(self, q: Scalar | Data) -> Bounds | ArrayBounds:
        """Bounds on the least t with P(X ≤ t) ≥ q.

        Parameters
        ----------
        q
            One level from 0 to 1, or an array of them.

        Returns
        -------
        Bounds or ArrayBounds
            The quantiles of the upper and of the lower cdf, in the shape of `q`. Where a sampled
            model has too few draws for a level, the outer one is that of level 0 or 1.
        """
        levels = real_array(q, "q")
        if np.count_nonzero(outside := (levels < 0) | (levels > 1)):
            raise InvalidValueError(f"q must be between 0 and 1, not {levels[outside][0]}")
        low = high = levels.ravel()
        if (draws := self.draws) is not None:
            low = np.where(low * (draws + 1) < 1, 0, low)
            high = np.where((1 - high) * (draws + 1) < 1, 1, high)
        lowest, highest = self.envelope.lowest, self.envelope.highest
        return _bounds(levels, lowest.quantile(low), highest.quantile(high), self.method)

    def prediction_interval(self, level: float, side: Side = "both") -> PredictionInterval:
        """A closed interval whose lower probability is at least `level`.

        Parameters
        ----------
        level
            The lower probability to reach, above 0 and up to 1.
        side
            With `"both"` each tail has upper probability at most (1 - level)/2. `"lower"` gives
            a lower limit alone, and `"upper"` an upper one.

        Returns
        -------
        PredictionInterval
            The two ends, and the probability that the interval attains. An end is that of the
            support, perhaps infinite, where the data or the draws are too few for the level.

        Notes
        -----
        A sampled model's N draws are treated as data: one more falls below the k-th smallest
        with probability k/(N + 1). So a finite sample never makes an interval sure.
        """
        tails = tail_shares(level, side)
        if (draws := self.draws) is not None:
            return _sampled_interval(self, tails, draws)
        low, high = map(float, tails)
        interval = _between_quantiles(self.envelope, low, float(1 - tails[1]))
        attained = self.probability(between(*interval))
        if attained.lower < 1 - low - high - SUM_TOLERANCE:
            # The model's bound is a loose one. The two cdfs alone guarantee the level.
            least = self.envelope.mass(between(*interval), greatest=False)
            attained = self.as_probability(least, attained.ends[1], exact=False)
        return PredictionInterval(*interval, attained, method=attained.method)

    def given(self, event: Event[float]) -> RealModel:
        """The model once the event is known to happen, by the generalised Bayes rule.

        Every distribution that gives the event a positive probability is conditioned on it.
        So a lower probability of zero is allowed, and an upper probability of zero is an error.

        Parameters
        ----------
        event
            What is known, such as ``above(3)``.

        Returns
        -------
        RealModel
            The conditional model. It is exact if this one is 2-monotone, and else `"outer"`.

        References
        ----------
        Walley (1991), Statistical Reasoning with Imprecise Probabilities, Chapman and Hall.
        """
        from impprob._real._conditional import Conditional

        return Conditional(self, IntervalSet.of(event))

    def transform(self, function: Gamble[float]) -> RealModel:
        """The model of f(X), for a monotone f.

        Parameters
        ----------
        function
            A gamble that is known to be monotone, such as ``increasing(np.log)``.

        Returns
        -------
        RealModel
            The model of the transformed quantity.
        """
        from impprob._real._transformed import Transformed

        return Transformed(self, cast(RealGamble, function))  # which checks its kind

    def expectation(self, gamble: Gamble[float] | None = None) -> LowerUpperExpectation:
        gamble = IDENTITY if gamble is None else gamble
        if isinstance(gamble, RealGamble):
            return self.real_expectation(gamble)
        return super().expectation(gamble)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        """`expectation` for piecewise monotone gambles, from the two cdfs alone.

        Override it where the model can do better for a gamble that is not monotone.

        Parameters
        ----------
        gamble
            A gamble whose extremes on any interval are known.

        Returns
        -------
        LowerUpperExpectation
            Exact for a monotone gamble, if the cdfs are step functions that the model attains.
        """
        left, right, masses = self.envelope.focal_intervals
        extremes = gamble.extremes(left.values, right.values, left.nudges > 0, right.nudges < 0)
        exact = gamble.is_monotone and self.attains_envelope and self.envelope.steps[2]
        return mean_extremes(self, extremes, masses, exact=exact)


def mean_extremes(
    model: RealModel, extremes: tuple[FloatArray, FloatArray], masses: Masses, *, exact: bool
) -> LowerUpperExpectation:
    """The means of a gamble's infimum and supremum on intervals that come from left to right."""
    lower, upper = (mean_of(values, masses) for values in extremes)
    variation = None
    if model.method == "approximate":
        variation = max(float(np.abs(np.diff(f[np.isfinite(f)])).sum()) for f in extremes)
    found = model.as_expectation(lower, upper, exact=exact, variation=variation)
    if (draws := model.draws) is None:
        return found
    low, high = (
        math.sqrt(mean_of((values - mean) ** 2, masses) / draws)
        if np.abs(values).max() < 1e150  # or else the squares overflow
        else (0.0 if math.isinf(mean) else math.inf)
        for values, mean in zip(extremes, (lower, upper), strict=True)
    )
    return attrs.evolve(found, standard_errors=(low, high))


def _between_quantiles(envelope: Envelope, low: float, high: float) -> tuple[float, float]:
    """The narrowest ends that leave upper probability `low` below, and 1 - `high` above."""
    lower = envelope.lowest.quantile(np.array([low]), strictly=True)
    return float(lower[0]), float(envelope.highest.quantile(np.array([high]))[0])


def _sampled_interval(
    model: RealModel, tails: tuple[Fraction, Fraction], draws: float
) -> PredictionInterval:
    """From the k-th smallest draw to the l-th largest, each rank the most that its tail allows."""
    ranks = [math.floor(tail * (Fraction(draws) + 1)) for tail in tails]
    low, high = (max(rank - 0.5, 0) / draws for rank in ranks)
    lower, upper = _between_quantiles(model.envelope, low, 1 - high)
    if not ranks[0] and _was_only_drawn(model.envelope.lowest, lower):
        lower = -math.inf
    if not ranks[1] and _was_only_drawn(model.envelope.highest, upper):
        upper = math.inf
    drawn = model.probability(between(lower, upper))
    least = (drawn.lower * draws + 1 - sum(rank > 0 for rank in ranks)) / (draws + 1)
    least = max(least, 1 - sum(ranks) / (draws + 1))  # which the two tails alone guarantee
    attained = model.as_probability(least, max(least, drawn.upper))
    return PredictionInterval(lower, upper, attained, method=attained.method)


def _was_only_drawn(law: Law, end: float) -> bool:
    """Whether an outermost value may not be the support's end, which a weightless point marks."""
    return isinstance(law, Steps) and bool(law.masses.probabilities[law.values == end].all())


def _bounds(
    asked: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    method: Method,
    error: float | None = None,
    standard_errors: FloatArray | None = None,
) -> Bounds | ArrayBounds:
    """The two ends in the shape of what was asked: one `Bounds` for a single number."""
    # Two routes to one number may round differently, so the lower end is held below the upper.
    if asked.ndim == 0:
        pair = None if standard_errors is None else tuple(standard_errors[:, 0].tolist())
        low, high = lower.item(), upper.item()
        return Bounds(min(low, high), high, method=method, error=error, standard_errors=pair)
    if standard_errors is not None:
        standard_errors = read_only(standard_errors.reshape(2, *asked.shape))
    return ArrayBounds(
        np.minimum(lower, upper).reshape(asked.shape),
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
