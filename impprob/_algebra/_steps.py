"""Gambles with finitely many values: indicators of events, and tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import attrs
import numpy as np

from impprob._algebra._events import Event, require_event
from impprob._algebra._gambles import Gamble
from impprob.toolkit import FloatArray, real_number
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError

T = TypeVar("T")


@attrs.frozen(repr=False)
class StepGamble(Gamble[T]):
    """A pay-off on each event of a partition; `steps` runs from the least pay-off up."""

    steps: tuple[tuple[float, Event[T]], ...]

    @staticmethod
    def of(steps: Iterable[tuple[float, Event[T]]]) -> StepGamble[T]:
        events: dict[float, Event[T]] = {}
        for value, event in steps:
            if not event.is_empty:
                events[value] = events[value] | event if value in events else event
        return StepGamble(tuple(sorted(events.items(), key=lambda step: step[0])))

    def at(self, outcomes: Sequence[T]) -> FloatArray:
        return np.array([next(v for v, event in self.steps if x in event) for x in outcomes])

    def _affine(self, scale: float, shift: float) -> Gamble[T]:
        return StepGamble.of((scale * value + shift, event) for value, event in self.steps)

    def _plus(self, other: Gamble[T]) -> Gamble[T]:
        if not isinstance(other, StepGamble):
            return super()._plus(other)
        return StepGamble.of((u + v, a & b) for u, a in self.steps for v, b in other.steps)

    def __repr__(self) -> str:
        return "; ".join(f"{value:g} on {event!r}" for value, event in self.steps)


@attrs.frozen(repr=False)
class Table(Gamble[T]):
    """A pay-off for each of finitely many outcomes."""

    payoffs: Mapping[T, float] = attrs.field(eq=lambda payoffs: frozenset(payoffs.items()))

    def at(self, outcomes: Sequence[T]) -> FloatArray:
        try:
            return np.array([self.payoffs[outcome] for outcome in outcomes])
        except KeyError as error:
            raise InvalidValueError(
                f"the table has no value for {error.args[0]!r}; give one for every outcome"
            ) from None

    def _affine(self, scale: float, shift: float) -> Gamble[T]:
        return Table({outcome: scale * v + shift for outcome, v in self.payoffs.items()})

    def _plus(self, other: Gamble[T]) -> Gamble[T]:
        if not isinstance(other, Table):
            return super()._plus(other)
        outcomes = list({**self.payoffs, **other.payoffs})
        return Table(
            dict(zip(outcomes, (self.at(outcomes) + other.at(outcomes)).tolist(), strict=True))
        )

    def __repr__(self) -> str:
        return f"table({self.payoffs})"


def indicator(event: Event[T]) -> Gamble[T]:
    """1 if the event happens, else 0. Its expectation is the event's probability.

    >>> from impprob import above
    >>> 10 * indicator(above(3)) - 1
    -1 on (-∞, 3]; 9 on (3, ∞)
    """
    return StepGamble.of([(1.0, require_event(event)), (0.0, ~event)])


def table(payoffs: Mapping[T, float]) -> Gamble[T]:
    """A pay-off for each outcome of a finite model."""
    if not hasattr(payoffs, "items"):
        raise InvalidTypeError(f"payoffs must map each outcome to a number, not {payoffs!r:.60}")
    return Table({x: real_number(v, f"the value for {x!r}") for x, v in payoffs.items()})
