"""A model on trial, and what its answers say about its true bounds.

Only an `"exact"` result is a pair of numbers. Any other says where the true bounds may lie, so
each side of a law is a range, and the law fails when no values in those ranges satisfy it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from impprob._algebra._dependence import DerivedModel
from impprob._algebra._events import Event
from impprob._algebra._model import PredictiveModel
from impprob._algebra._results import Bounds, LowerUpperExpectation, LowerUpperProbability
from impprob._real._model import RealModel
from impprob.testing._events import landmarks, trial_events
from impprob.toolkit import FloatArray

T = TypeVar("T")

_PAIRS = 14
_STANDARD_ERRORS = 5


class Range(NamedTuple):
    least: float
    most: float


class Trial(Generic[T]):
    """A model, events to try it on, and its remembered answers."""

    def __init__(
        self,
        model: PredictiveModel[T],
        events: Sequence[Event[T]] | None,
        rng: np.random.Generator,
        tolerance: float,
    ) -> None:
        self.model, self._given_events, self.rng, self.tolerance = model, events, rng, tolerance
        self._answers: dict[tuple[str, Event[T]], LowerUpperProbability] = {}

    @cached_property
    def events(self) -> Sequence[Event[T]]:
        """Built on first use, since they rest on members that the first law checks."""
        return self._given_events or trial_events(self.model, self.rng)

    @cached_property
    def pairs(self) -> list[tuple[Event[T], Event[T]]]:
        pairs = list(combinations([*self.events, ~self.events[0]], 2))
        return [pairs[i] for i in self.rng.permutation(len(pairs))[:_PAIRS]]

    @cached_property
    def landmarks(self) -> list[float]:
        return landmarks(self.model) if isinstance(self.model, RealModel) else []

    @property
    def inner_quantiles(self) -> list[float]:
        """Every second landmark, short of the last: there a cut splits no focal element of A(n)."""
        return self.landmarks[1:-2:2]

    def payoffs(self, rows: int, columns: int) -> FloatArray:
        """Small whole pay-offs, at random."""
        return self.rng.integers(-5, 6, (rows, columns)).astype(np.float64)

    def answer(self, event: Event[T]) -> LowerUpperProbability:
        # Equal events that are written differently are each asked; unequal ones may print alike.
        if (key := (repr(event), event)) not in self._answers:
            self._answers[key] = self.model.probability(event)
        return self._answers[key]

    def lower(self, event: Event[T]) -> Range:
        return self.ranges(self.answer(event))[0]

    def upper(self, event: Event[T]) -> Range:
        return self.ranges(self.answer(event))[1]

    def ranges(self, result: Bounds) -> tuple[Range, Range]:
        """Where the true lower and the true upper value may lie."""
        lower, upper = result.lower, result.upper
        slack = (result.error or 0) + _STANDARD_ERRORS * max(result.standard_errors or (0,))
        if result.method == "exact" or (result.method == "approximate" and self._is_sharp(result)):
            return Range(lower - slack, lower + slack), Range(upper - slack, upper + slack)
        whole = Range(lower - slack, upper + slack)
        return whole, whole

    def _is_sharp(self, result: Bounds) -> bool:
        """Whether an approximate result is near the best bounds, and not near outer ones."""
        if isinstance(result, LowerUpperExpectation):
            return False
        return self.model.two_monotone or not isinstance(self.model, DerivedModel)

    def exceeds(self, larger: float, smaller: float) -> bool:
        return larger > smaller + self.tolerance

    def apart(self, one: Range, other: Range) -> bool:
        return self.exceeds(one.least, other.most) or self.exceeds(other.least, one.most)

    def differ(self, one: Bounds, other: Bounds) -> bool:
        return any(map(self.apart, self.ranges(one), self.ranges(other)))

    def show(self, *events: Event[T]) -> str:
        return "; ".join(f"P({event!r}) = {self.answer(event)}" for event in events)
