"""Any finite model, given that an event happens."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

import attrs
import numpy as np

from impprob._algebra._dependence import DerivedModel, Part
from impprob._algebra._events import Event
from impprob._finite._base import BatchModel
from impprob._finite._model import FiniteModel, event_of
from impprob._finite._programmes import LinearConstraints
from impprob._finite._vectors import in_chunks, to_unit_range
from impprob._real._search import bisect_floats
from impprob.toolkit import BoolArray, FloatArray, Number, array_key, read_only

T = TypeVar("T")

_NOISE = 1e-14
_PRECISION = 1e-13  # as a share of a gamble's range
_SECANT_STEPS = 40
_SMALL = 1e-3  # a result below this share of the range needs more than `_PRECISION`
_NEGLIGIBLE = 1e-100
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
        draws = self.model.draws
        return draws and max(1.0, draws * self._chances[0])

    @property
    def two_monotone(self) -> bool:
        return bool(self.inside.sum() <= 2)

    @property
    def linear_constraints(self) -> LinearConstraints | None:
        constraints = self.model.linear_constraints if self._chances[1] > _RARE else None
        return None if constraints is None else constraints.given(self.inside)

    def _given(self, inside: BoolArray) -> FiniteModel[T]:
        return FiniteConditional(self.model, read_only(self.inside & inside))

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
    def _chances(self) -> tuple[float, float]:
        """The lower and the upper probability of the condition."""
        found = self.model.expectations([1.0 * self.inside])[0]
        return found.lower, found.upper

    def _lower(self, rows: FloatArray) -> FloatArray:
        return in_chunks(self._prices, rows[:, self.inside], len(self.outcomes))

    def _prices(self, values: FloatArray) -> FloatArray:
        prices = self._fair_prices(to_unit_range(values))
        least, most = values.min(axis=1), values.max(axis=1)
        found = np.asarray((1 - prices) * least + prices * most)
        small = np.flatnonzero(np.abs(found) < _SMALL * (most - least))
        if len(small):
            found[small] = self._refined(values[small], found[small])
        return found

    def _refined(self, values: FloatArray, prices: FloatArray) -> FloatArray:
        """Prices near 0 to their last digit, or as near as the gains' own rounding allows."""
        reach = 4 * _PRECISION * np.ptp(values, axis=1)
        low, high = np.maximum(prices - reach, values.min(axis=1)), prices + reach
        # Most are the least pay-off itself, which one look shows. Halving is for the rest.
        open_ = np.flatnonzero(self._gains(values, low + _NEGLIGIBLE * reach) >= 0)
        if len(open_):
            rest, prices = values[open_], prices.copy()
            prices[open_], _ = bisect_floats(
                lambda tried: self._gains(rest, tried) < 0, low[open_], high[open_]
            )
        return np.where(np.abs(prices) < _NEGLIGIBLE * reach, 0, prices)  # where gains underflow

    def _gains(self, values: FloatArray, prices: FloatArray) -> FloatArray:
        """The lower expectation of buying each gamble, called off unless the event happens."""
        called_off = np.zeros((len(values), len(self.outcomes)))
        called_off[:, self.inside] = values - prices[:, None]
        return np.array(self.model.lower_expectations(called_off), np.float64)

    def _fair_prices(self, values: FloatArray) -> FloatArray:
        """For gambles that run from 0 to 1, the greatest price at which the gain is not negative.

        The gain is concave in the price, so a secant through two prices that are too high never
        passes that root. Where the condition has lower probability 0 the gain is level below the
        root, which is why no secant uses a price from there. Bisection takes over if one stalls.
        """
        least, most = self._chances
        # The closed forms here give an exact 0; another model may leave a rounding error.
        is_trusted = isinstance(self.model, BatchModel) or least > _NOISE * most
        noise = _NOISE * (least if is_trusted else most)
        count = len(values)
        low, high, far = np.zeros(count), np.ones(count), np.full(count, 2.0)
        high_gain, far_gain = self._gains(values, high), self._gains(values, far)
        low[high_gain >= -noise] = 1
        fair_in_a_row, steps = np.zeros(count, np.int64), 0
        while True:
            fall = high_gain - far_gain
            step = np.divide(high_gain * (far - high), fall, out=(low - high) / 2, where=fall > 0)
            secant = np.clip(high + step, low, high)
            open_ = np.flatnonzero(high - low > 2 * _PRECISION)
            if not len(open_):
                return np.where(
                    secant < _PRECISION, 0, np.where(secant > 1 - _PRECISION, 1, secant)
                )
            stalled = (fair_in_a_row > 1) | ((steps := steps + 1) > _SECANT_STEPS)
            inward = np.clip(secant, low + _PRECISION, high - _PRECISION)
            prices = np.where(stalled, (low + high) / 2, inward)[open_]
            gains = self._gains(values[open_], prices)
            is_fair = gains >= -noise
            fair, dear = open_[is_fair], open_[~is_fair]
            low[fair] = prices[is_fair]
            fair_in_a_row[fair] += 1
            fair_in_a_row[dear] = 0
            # Two prices that nearly meet would give a slope of rounding errors.
            apart = dear[high[dear] - prices[~is_fair] > 1e3 * _PRECISION]
            far[apart], far_gain[apart] = high[apart], high_gain[apart]
            high[dear], high_gain[dear] = prices[~is_fair], gains[~is_fair]

    def __repr__(self) -> str:
        return f"{self.model!r}.given({event_of(self, self.inside)!r:.200})"
