"""The base of models with finitely many outcomes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

from impprob._algebra._events import Event, LabelSet, require_event
from impprob._algebra._gambles import Gamble, GambleSum, StepGamble, Table, table
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._model import PredictiveModel
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import ArrayBounds, LowerUpperExpectation
from impprob._real._model import RealModel
from impprob.toolkit import BoolArray, FloatArray, Number, read_only, real_column
from impprob.toolkit._arrays import real_array
from impprob.toolkit._errors import InvalidValueError, UnsupportedError
from impprob.toolkit._types import Matrix

if TYPE_CHECKING:
    from impprob._finite._programmes import LinearConstraints

T = TypeVar("T")


class FiniteModel(PredictiveModel[T]):
    """A model with finitely many outcomes. A subclass gives `outcomes` and `lower_expectation`."""

    @property
    @abstractmethod
    def outcomes(self) -> tuple[T, ...]:
        """The possible outcomes, in the order that vectors of values follow."""

    @abstractmethod
    def lower_expectation(self, values: FloatArray) -> float:
        """The lower expectation of the gamble with one value for each outcome."""

    def lower_expectations(self, rows: FloatArray) -> FloatArray:
        """`lower_expectation` of each row. Override it where many at once are faster."""
        return np.array([self.lower_expectation(row) for row in rows], np.float64)

    @property
    def linear_constraints(self) -> LinearConstraints | None:
        """The credal set in a form that linear programmes can search, where that is known."""
        return None

    @property
    def two_monotone(self) -> bool:
        return len(self.outcomes) <= 2

    def members(self, event: Event[T]) -> BoolArray:
        """Which outcomes are in the event. A label that the model does not know is an error."""
        if isinstance(event, LabelSet):
            self._require_known(event.labels)
            listed = np.frombuffer(bytes(map(event.labels.__contains__, self.outcomes)), np.bool_)
            return np.asarray(listed != event.complemented)
        if isinstance(require_event(event), IntervalSet):
            return cast(IntervalSet, event).contains(self._numbers)
        if not all(isinstance(outcome, tuple | Mapping) for outcome in self.outcomes):
            raise UnsupportedError(f"{event!r} is not an event on categories; use one_of")
        return np.array([outcome in event for outcome in self.outcomes])

    def payoffs(self, gamble: Gamble[T] | Mapping[T, float] | Callable[[T], float]) -> FloatArray:
        """The gamble's value at each outcome."""
        if isinstance(gamble, GambleSum):
            return np.add(*map(self.payoffs, gamble.parts))
        if isinstance(gamble, StepGamble):
            values, events = zip(*gamble.steps, strict=True)
            return np.asarray(np.array(values) @ [self.members(event) for event in events])
        if isinstance(gamble, Table):
            self._require_known(gamble.payoffs)
            return gamble.at(self.outcomes)
        if isinstance(gamble, RealGamble):
            return real_column(gamble.at(self._numbers), "the gamble's values")
        if callable(gamble):
            return real_column(
                [gamble(outcome) for outcome in self.outcomes], "the gamble's values"
            )
        return self.payoffs(table(gamble))

    def lower_probability(self, event: Event[T]) -> Number:
        return self.lower_expectation(self.members(event).astype(np.float64))

    def expectation(
        self, gamble: Gamble[T] | Mapping[T, float] | Callable[[T], float] | None = None
    ) -> LowerUpperExpectation:
        """Bounds for a gamble, a table `{outcome: value}` or a function; with none, the mean."""
        bounds = self.expectations(
            (self._numbers if gamble is None else self.payoffs(gamble))[None]
        )
        return LowerUpperExpectation(bounds.lower[0], bounds.upper[0], method=bounds.method)

    def expectations(self, rows: Matrix) -> ArrayBounds:
        """Bounds for many gambles at once, each a row with one value for each outcome."""
        values = real_array(rows, "rows")
        if values.ndim != 2 or values.shape[1] != len(self.outcomes):
            raise InvalidValueError(
                f"rows has shape {values.shape}; give each gamble as a row of "
                f"{len(self.outcomes)} values, one for each outcome"
            )
        lower, upper = (
            self.lower_expectations(values.copy()),
            0.0 - self.lower_expectations(-values),
        )
        return ArrayBounds(lower, upper, method=self.method)

    def given(self, event: Event[T]) -> FiniteModel[T]:
        """The model once the event is known to happen, by the generalised Bayes rule.

        Every mass function that gives the event a positive probability is conditioned on it.
        So a lower probability of zero is allowed, and an upper probability of zero is an error.
        The outcomes stay as they are; those outside the event get probability zero.
        """
        inside = self.members(event)
        # Either route alone may leave a rounding error in place of zero.
        against = self.lower_expectation(-inside.astype(np.float64))
        if self.upper_probability(event) <= 0 or against >= 0:
            raise InvalidValueError(
                f"the event {event!r:.200} has upper probability 0, so no mass function of the "
                "model can be conditioned on it; condition on a wider event"
            )
        return self._given(inside)

    def _given(self, inside: BoolArray) -> FiniteModel[T]:
        from impprob._finite._conditional import FiniteConditional

        return FiniteConditional(self, read_only(inside.copy()))

    def as_real(self, scores: Mapping[T, float] | None = None) -> RealModel:
        """The model of each outcome's score; with none, of outcomes that are numbers."""
        from impprob._finite._as_real import NumericOutcomes

        numbers = self._numbers if scores is None else self.payoffs(scores)
        return NumericOutcomes(self, read_only(numbers.copy()))

    @cached_property
    def _numbers(self) -> FloatArray:
        for outcome in self.outcomes:
            if not isinstance(outcome, Real | np.bool_):
                raise UnsupportedError(
                    f"the outcome {outcome!r} is not a number, so it has no order or mean; "
                    "use one_of for events and a table {outcome: value} for expectations"
                )
        return real_column(self.outcomes, "outcomes")

    @cached_property
    def _known(self) -> frozenset[T]:
        return frozenset(self.outcomes)

    def _require_known(self, labels: Iterable[T]) -> None:
        if unknown := frozenset(labels) - self._known:
            raise InvalidValueError(
                f"{min(map(repr, unknown))} is not an outcome of this model; "
                f"use one of {list(self.outcomes)!r:.200}"
            )


def event_of(model: FiniteModel[T], members: BoolArray) -> Event[T]:
    """The inverse of `model.members`."""
    return LabelSet(frozenset(compress(model.outcomes, members.tolist())))
