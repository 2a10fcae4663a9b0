"""Any finite model, given that an event happens."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeVar, cast, overload

import attrs
import numpy as np

from impprob._algebra._dependence import DerivedModel, Part, conditional_draws, conditional_error
from impprob._algebra._events import Event
from impprob._algebra._results import Bounds
from impprob._finite._base import BatchModel
from impprob._finite._model import FiniteModel, event_of, possible_members
from impprob._finite._programmes import LinearConstraints
from impprob._finite._vectors import conditioned, in_chunks
from impprob._real._concave_root import greatest_roots
from impprob.toolkit import BoolArray, FloatArray, IntArray, Number, array_key, read_only

T = TypeVar("T")

_RARE = 1e-6  # too small a probability for a linear programme to divide by


@attrs.frozen(repr=False)
class FiniteConditional(DerivedModel[T], BatchModel[T]):
    """The regular extension of `model` given that the outcome is one of those `inside`."""

    model: FiniteModel[T]
    inside: BoolArray = attrs.field(eq=array_key)

    @property
    def parents(self) -> Sequence[Part]:
        return (self.model,)

    @property
    def outcomes(self) -> tuple[T, ...]:
        return self.model.outcomes

    @property
    def draws(self) -> float | None:
        return self.model.draws and conditional_draws(self.model.draws, self._chance)

    @property
    def error(self) -> float | None:
        return self.model.error and min(1.0, conditional_error(self.model.error, self._chance))

    @property
    def resolution(self) -> float:
        return self.model.resolution

    @property
    def two_monotone(self) -> bool:
        # Unless mass can move into and out of the condition, the rule only rescales.
        return bool(self.inside.sum() <= 2) or (
            self.model.two_monotone and not self._chance.imprecision
        )

    @property
    def linear_constraints(self) -> LinearConstraints | None:
        constraints = self.model.linear_constraints if self._chance.upper > _RARE else None
        return None if constraints is None else constraints.given(self.inside)

    @cached_property
    def vertices(self) -> FloatArray | None:
        vertices = self.model.vertices if self._chance.upper > _RARE else None
        if vertices is None:
            return super().vertices
        return conditioned(vertices, self.inside, self.model.resolution)

    @overload
    def given(self, event: Event[T]) -> FiniteModel[T]: ...
    @overload
    def given(self: FiniteModel[int], event: Event[float]) -> FiniteModel[int]: ...
    def given(self, event: Event[T] | Event[float]) -> FiniteModel[T] | FiniteModel[int]:
        inside = self.inside & possible_members(self, cast(Event[T], event))
        return FiniteConditional(self.model, read_only(inside))

    def lower_probability(self, event: Event[T]) -> Number:
        exact = self._exact_lower(self.members(event))
        return super().lower_probability(event) if exact is None else exact

    def upper_probability(self, event: Event[T]) -> Number:
        exact = self._exact_lower(~self.members(event))
        return super().upper_probability(event) if exact is None else 1 - exact

    def _exact_lower(self, members: BoolArray) -> Fraction | None:
        """The closed form, for a 2-monotone model that answers in fractions."""
        if not self.model.two_monotone:
            return None
        within = self.model.lower_probability(event_of(self, self.inside & members))
        against = self.model.upper_probability(event_of(self, self.inside & ~members))
        if not (isinstance(within, Fraction) and isinstance(against, Fraction)):
            return None
        return within / (within + against) if against else Fraction(1)

    @cached_property
    def _chance(self) -> Bounds:
        """The lower and the upper probability of the condition."""
        return self.model.expectations([1.0 * self.inside])[0]

    def _lower(self, rows: FloatArray) -> FloatArray:
        return in_chunks(self._fair_prices, rows[:, self.inside], len(self.outcomes))

    def _fair_prices(self, values: FloatArray) -> FloatArray:
        """The greatest fair price of each gamble, called off unless the condition holds."""

        def gains(rows: IntArray, prices: FloatArray) -> FloatArray:
            called_off = np.zeros((len(rows), len(self.outcomes)))
            called_off[:, self.inside] = values[rows] - prices[:, None]
            return np.array(self.model.lower_expectations(called_off), np.float64)

        # If the condition may have probability 0, rounding must not pass for a loss.
        noise = self.model.resolution * self._chance.upper
        noise *= self._chance.lower <= noise
        return greatest_roots(gains, values.min(axis=1), values.max(axis=1), noise)

    def __repr__(self) -> str:
        return f"{self.model!r}.given({event_of(self, self.inside)!r:.200})"
