"""What every gamble can do, and sums that have no simpler form."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import attrs
import numpy as np

from impprob.toolkit import FloatArray, Value, real_number
from impprob.toolkit._scalars import reciprocal

T = TypeVar("T")


class Gamble(Value, ABC, Generic[T]):
    """A pay-off that depends on an outcome of type `T`. Gambles add, subtract and scale.

    >>> from impprob import piecewise_linear
    >>> profit = 5 * piecewise_linear([0, 10], [0, 10]) - 20
    >>> profit(3), profit(12)
    (-5.0, 30.0)
    """

    # Makes `np.float64(2) * gamble` come here, not to numpy.
    __array_ufunc__ = None

    def __call__(self, outcome: T, /) -> float:
        return float(self.at([outcome])[0])

    @abstractmethod
    def at(self, outcomes: Sequence[T]) -> FloatArray:
        """The pay-off at each of the outcomes."""

    @abstractmethod
    def _affine(self, scale: float, shift: float) -> Gamble[T]: ...

    def _plus(self, other: Gamble[T]) -> Gamble[T]:
        return GambleSum((self, other))

    def __add__(self, other: Gamble[T] | float) -> Gamble[T]:
        if isinstance(other, Gamble):
            return self._plus(other)
        return self._affine(1, real_number(other, "what is added to a gamble"))

    def __mul__(self, factor: float) -> Gamble[T]:
        return self._affine(real_number(factor, "a gamble's factor"), 0)

    def __radd__(self, other: float) -> Gamble[T]:
        return self + other

    def __rmul__(self, factor: float) -> Gamble[T]:
        return self * factor

    def __truediv__(self, divisor: float) -> Gamble[T]:
        return self * reciprocal(divisor)

    def __neg__(self) -> Gamble[T]:
        return self * -1

    def __sub__(self, other: Gamble[T] | float) -> Gamble[T]:
        return self + -other

    def __rsub__(self, other: float) -> Gamble[T]:
        return -self + other


@attrs.frozen
class GambleSum(Gamble[T]):
    """Gambles of different forms, added. On the real line each is bounded by itself."""

    parts: tuple[Gamble[T], Gamble[T]]

    def at(self, outcomes: Sequence[T]) -> FloatArray:
        return np.add(*(part.at(outcomes) for part in self.parts))

    def _affine(self, scale: float, shift: float) -> Gamble[T]:
        first, second = self.parts
        return GambleSum((first._affine(scale, shift), second._affine(scale, 0)))
