"""Probability masses in a row, kept exact where they were given so."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob.toolkit import Data, FloatArray, IntArray, Number, array_key, read_only, real_column
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._rounding import proportion_slack
from impprob.toolkit._tolerances import SUM_TOLERANCE
from impprob.toolkit._values import Value

# Floats, int64, or Python integers in an object array; they all take the same arithmetic.
Weights: TypeAlias = NDArray[np.float64]

_INT64_ROOM = 2**62


@attrs.frozen(repr=False)
class Masses(Value):
    """The masses `weights / total`. Integer weights give exact results; `None` means all ones.

    Every listed mass counts as positive, even if its float has underflowed to zero.
    """

    size: int
    weights: Weights | None = attrs.field(default=None, eq=array_key)

    @staticmethod
    def from_weights(weights: NDArray[np.generic]) -> Masses:
        """Masses in proportion to non-negative weights, which are neither checked nor copied."""
        return Masses(len(weights), read_only(weights))  # type: ignore[arg-type]

    @staticmethod
    def read(masses: Data, name: str = "masses") -> Masses:
        """A user's probabilities, which sum to one, or whole-number weights."""
        masses = masses if hasattr(masses, "__len__") else list(masses)
        raw = np.asarray(masses)
        floats = real_column(masses, name)
        if (negative := floats < 0).any():
            raise InvalidValueError(f"{name}[{negative.argmax()}] is negative; masses cannot be")
        if raw.dtype.kind in "iu" and 0 < floats.sum() < _INT64_ROOM:
            return Masses.from_weights(raw.astype(np.int64).ravel())
        if abs(floats.sum() - 1) > SUM_TOLERANCE:
            raise InvalidValueError(
                f"{name} sum to {floats.sum():.12g}; give probabilities that sum to 1, "
                "or integer weights"
            )
        if raw.dtype == object and all(isinstance(mass, Fraction | int) for mass in raw.flat):
            scale = math.lcm(*(mass.denominator for mass in raw.flat))
            return Masses.from_weights(np.array([int(mass * scale) for mass in raw.flat], object))
        return Masses.from_weights(floats.copy())

    @property
    def exact(self) -> bool:
        return self.weights is None or self.weights.dtype.kind != "f"

    @property
    def total(self) -> int:
        """What `before` and `after` are out of."""
        if self.weights is None:
            return self.size
        return int(self._before[-1]) if self.exact else 1

    @cached_property
    def probabilities(self) -> FloatArray:
        if self.weights is None:
            return np.broadcast_to(1 / self.size, self.size)
        return read_only(np.asarray(self.weights / self.weights.sum(), np.float64))

    @cached_property
    def _before(self) -> Weights:
        assert self.weights is not None
        return _running(self.weights)

    @cached_property
    def _after(self) -> Weights:
        assert self.weights is not None
        return _running(self.weights[::-1])[::-1]

    def before(self, ranks: IntArray) -> Weights:
        """The weight of the first `ranks` masses."""
        return ranks if self.weights is None else self._before[ranks]  # type: ignore[return-value]

    def after(self, ranks: IntArray) -> Weights:
        """The weight of all but the first `ranks` masses, summed from the far end."""
        return self.size - ranks if self.weights is None else self._after[ranks]  # type: ignore[return-value]

    def as_floats(self, weights: Weights) -> FloatArray:
        return np.asarray(weights / self.total, np.float64)

    def floats(self, side: Callable[[IntArray], Weights], ranks: IntArray) -> FloatArray:
        """`before` or `after` as probabilities, dividing no more big integers than it must."""
        if len(ranks) > self.size:
            return self.as_floats(side(np.arange(self.size + 1)))[ranks]
        return self.as_floats(side(ranks))

    def within(self, starts: IntArray, stops: IntArray) -> Number:
        """The probability of the disjoint runs `starts[i]:stops[i]`; reversed runs are empty."""
        stops = np.maximum(starts, stops)
        runs = self.before(stops) - self.before(starts)
        if self.exact:
            return Fraction(int(runs.sum()), self.total)
        from_top = self.after(starts) - self.after(stops)
        return float(np.where(self.before(starts) <= self.after(stops), runs, from_top).sum())

    def average(self, values: Weights | IntArray, out_of: int = 1) -> Number:
        """The mean of `values / out_of`, all in [0, 1]: exact if they and the weights are whole."""
        if not self.exact or values.dtype.kind == "f":
            return float(self.probabilities @ np.asarray(values / out_of, np.float64))
        if self.total * out_of >= _INT64_ROOM:
            values = values.astype(object)
        weighted = values.sum() if self.weights is None else self.weights @ values
        return Fraction(int(weighted), self.total * out_of)

    def reaching(self, levels: FloatArray, *, strictly: bool = False) -> IntArray:
        """The position at which the running sum first reaches, or passes, each level."""
        slack = proportion_slack(levels) * (1 if self.exact else 256)  # float sums round as well
        eased = levels + slack if strictly else levels - slack
        if self.weights is None:
            scaled = eased * self.size
            positions = (np.floor(scaled) if strictly else np.ceil(scaled) - 1).astype(np.int64)
        else:
            positions = self.cumulative[1:].searchsorted(eased, "right" if strictly else "left")
        last = self.size - 1
        return np.where(levels == 0, 0, np.where(levels == 1, last, np.minimum(positions, last)))

    @cached_property
    def cumulative(self) -> FloatArray:
        """The running sum as probabilities, from 0 to 1."""
        return self.as_floats(self.before(np.arange(self.size + 1)))

    def take(self, positions: IntArray) -> Masses:
        """Some of the masses, or all in another order."""
        if self.weights is None:
            return Masses(len(positions))
        return Masses.from_weights(self.weights[positions])


def _running(weights: Weights) -> Weights:
    sums = np.zeros(len(weights) + 1, weights.dtype)
    np.cumsum(weights, out=sums[1:])
    if weights.dtype.kind == "f":
        sums /= sums[-1]  # so that the sure event gets exactly 1
    return sums
