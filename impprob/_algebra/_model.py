"""The one interface that every model has."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import add, or_
from typing import Generic, TypeVar

from impprob._algebra._events import Event, require_event
from impprob._algebra._gambles import Gamble, GambleSum, StepGamble
from impprob._algebra._results import LowerUpperExpectation, LowerUpperProbability
from impprob.toolkit import Method, Number
from impprob.toolkit._errors import InvalidTypeError, UnsupportedError
from impprob.toolkit._types import weakest
from impprob.toolkit._values import Value

T = TypeVar("T")


class PredictiveModel(Value, ABC, Generic[T]):
    """Lower and upper probabilities and expectations for an outcome of type `T`.

    A subclass gives `lower_probability`. `RealModel` and `FiniteModel` derive much more.
    """

    @abstractmethod
    def lower_probability(self, event: Event[T]) -> Number:
        """The lower probability alone: a `Fraction` where it is known exactly."""

    def upper_probability(self, event: Event[T]) -> Number:
        """The upper probability alone, by conjugacy. Override it to keep small values accurate."""
        return 1 - self.lower_probability(~event)

    @property
    def method(self) -> Method:
        """The best that any of this model's results can be."""
        return "exact"

    @property
    def draws(self) -> float | None:
        """For a sampled model, the number of draws that sets its standard errors."""
        return None

    @property
    def error(self) -> float | None:
        """For an approximate model, the estimated absolute error of its probabilities."""
        return None

    @property
    def two_monotone(self) -> bool:
        """Whether every lower expectation is the Choquet integral of the lower probability.

        Then one distribution attains the bounds of nested events all at once, and results
        that rest on this are `"exact"`, not `"outer"`.
        """
        return False

    @property
    def sources(self) -> tuple[object, ...]:
        """The objects that this model derives from. Models that share one are not independent."""
        return (self,)

    def example_events(self) -> Sequence[Event[T]]:
        """Events for `check_model` to try. Real, finite and pair models need give none."""
        return ()

    def probability(self, event: Event[T]) -> LowerUpperProbability:
        """The lower and the upper probability of the event."""
        require_event(event)
        return self.as_probability(self.lower_probability(event), self.upper_probability(event))

    def as_probability(
        self, lower: Number, upper: Number, *, exact: bool = True
    ) -> LowerUpperProbability:
        """Bounds that this model has worked out, as a result that says how good it is.

        Parameters
        ----------
        lower, upper
            The two probabilities.
        exact
            False where these bounds may be wider than the model's best.
        """
        method = self._method(exact)
        if method == "approximate":
            return LowerUpperProbability(lower, upper, method=method, error=self.error)
        errors = None
        if (draws := self.draws) is not None:
            low, high = (math.sqrt(max(p * (1 - p), 0) / draws) for p in (lower, upper))
            errors = low, high
        return LowerUpperProbability(lower, upper, method=method, standard_errors=errors)

    def _method(self, exact: bool) -> Method:
        return self.method if exact else weakest(self.method, "outer")

    def expectation(self, gamble: Gamble[T] | None = None) -> LowerUpperExpectation:
        """The lower and the upper expectation of the gamble; with none, of the outcome itself."""
        if isinstance(gamble, GambleSum):
            return reduce(add, map(self.expectation, gamble.parts))
        if isinstance(gamble, StepGamble):
            return self._step_expectation(gamble)
        if gamble is None or isinstance(gamble, Gamble):
            what = "a mean" if gamble is None else f"the expectation of {gamble!r:.60}"
            raise UnsupportedError(
                f"{type(self).__name__} cannot bound {what}; use a sum of indicator(event) gambles"
            )
        if callable(gamble):
            raise InvalidTypeError(
                "a bare function cannot be bounded from its values on a grid; "
                "wrap it in increasing, decreasing or piecewise_monotone"
            )
        raise InvalidTypeError(f"gamble must be a Gamble, not {gamble!r:.60}")

    def _step_expectation(self, gamble: StepGamble[T]) -> LowerUpperExpectation:
        """The Choquet integral: always valid, and exact for two values or a 2-monotone model."""
        values, events = zip(*gamble.steps, strict=True)
        # Summing outwards from the pay-off nearest zero keeps rare extreme ones accurate.
        start = min(range(len(values)), key=lambda i: abs(values[i]))
        methods = [self._method(self.two_monotone or len(values) <= 2)]
        total, error = LowerUpperExpectation(values[start], values[start]), 0.0
        for side in (slice(start, None), slice(start, None, -1)):
            for (near, far), top in zip(
                pairwise(values[side]), top_sets(events[side]), strict=True
            ):
                reached = self.probability(top)
                methods.append(reached.method)
                total += LowerUpperExpectation(reached.lower, reached.upper) * (far - near)
                error += (reached.error or 0) * abs(far - near)
        method = weakest(*methods)
        return LowerUpperExpectation(
            total.lower,
            total.upper,
            method=method,
            error=error if method == "approximate" else None,
        )


def top_sets(cells: Sequence[Event[T]]) -> list[Event[T]]:
    """For each cell but the first, its union with all later cells."""
    return list(accumulate(cells[:0:-1], or_))[::-1]
