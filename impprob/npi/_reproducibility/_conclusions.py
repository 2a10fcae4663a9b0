"""What a test concludes, and the events that a repeat concludes one thing or another."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import cache
from typing import Literal, TypeAlias

import attrs
import numpy as np

from impprob import (
    Event,
    IntervalSet,
    InvalidValueError,
    UnsupportedError,
    at_least,
    at_most,
    one_of,
)
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._scalars import read_option, real_number
from impprob.toolkit._values import Value

Side: TypeAlias = Literal["low", "high"]
Conclusion: TypeAlias = Literal["low", "none", "high"]

CONCLUSIONS: tuple[Conclusion, ...] = ("low", "none", "high")
"""In rising order. As a statistic, a conclusion is its position here: 0, 1 or 2."""


@attrs.frozen
class CriticalValues(Value):
    """A test rejects when its statistic is at most `low` or at least `high`.

    Parameters
    ----------
    low, high
        A side is `None` where the test does not look at it, or the sample is too small for it.

    Examples
    --------
    >>> CriticalValues(low=3, high=33).event("none")
    (3, 33)
    """

    low: float | None
    high: float | None

    def __attrs_post_init__(self) -> None:
        sides = {"low": self.low, "high": self.high}
        given = [real_number(value, name) for name, value in sides.items() if value is not None]
        if len(given) == 2 and given[0] >= given[1]:
            raise InvalidValueError(
                f"low is {self.low}, which is not below high, {self.high}; swap them"
            )

    @property
    def can_reject(self) -> bool:
        """Whether any value of the statistic would reject."""
        return self.low is not None or self.high is not None

    def to_dict(self) -> dict[str, float | None]:
        """Plain values, ready for JSON.

        Returns
        -------
        dict
            With `low` and `high`.
        """
        return attrs.asdict(self)

    def conclusion(self, statistic: float) -> Conclusion:
        """What the test concludes from a value of its statistic.

        Parameters
        ----------
        statistic
            The value.

        Returns
        -------
        str
            The side on which it rejects, `"low"` or `"high"`, or else `"none"`.
        """
        if self.high is not None and statistic >= self.high:
            return "high"
        return "low" if self.low is not None and statistic <= self.low else "none"

    def event(self, conclusion: Conclusion) -> IntervalSet:
        """The values of the statistic that lead to a conclusion.

        Parameters
        ----------
        conclusion
            `"low"`, `"none"` or `"high"`.

        Returns
        -------
        IntervalSet
            Empty if no value leads there.
        """
        low = at_most(-math.inf if self.low is None else self.low)
        high = at_least(math.inf if self.high is None else self.high)
        if read_option(conclusion, "conclusion", CONCLUSIONS) == "none":
            return ~(low | high)
        return low if conclusion == "low" else high


@cache
def positions(conclusions: tuple[Conclusion, ...]) -> IntervalSet:
    """The event that a conclusion, as a statistic, is one of these."""
    return IntervalSet.of(one_of(*map(float, map(CONCLUSIONS.index, conclusions))))


def conclusion_by_symmetry(
    statistic: FloatArray, high: FloatArray, largest: FloatArray | int, alternative: str
) -> IntArray:
    """Positions in `CONCLUSIONS`, where the low critical value is `largest` less the `high` one."""
    is_low = (statistic <= largest - high) & (alternative != "greater")
    return np.asarray(1 - is_low + ((statistic >= high) & (alternative != "less")))


@attrs.frozen(eq=False, repr=False)
class Concludes(Event[float]):
    """The repeat reaches one of these conclusions, by critical values that depend on its data."""

    conclusions: frozenset[Conclusion]

    def __contains__(self, value: float, /) -> bool:
        raise UnsupportedError(_NOT_OF_THE_STATISTIC)

    def __invert__(self) -> Concludes:
        return Concludes(frozenset(CONCLUSIONS) - self.conclusions)

    def __and__(self, other: Event[float], /) -> Concludes:
        if not isinstance(other, Concludes):
            raise UnsupportedError(_NOT_OF_THE_STATISTIC)
        return Concludes(self.conclusions & other.conclusions)

    @property
    def is_empty(self) -> bool:
        return not self.conclusions

    def _landmarks(self) -> frozenset[Hashable]:
        return self.conclusions

    def __repr__(self) -> str:
        listed = " or ".join(name for name in CONCLUSIONS if name in self.conclusions)
        return f"the conclusion is {listed}" if listed else "∅"


_NOT_OF_THE_STATISTIC = (
    "this test's critical values depend on the repeat's data, so a conclusion is no set of "
    "values of the statistic; ask for the probability of each event on its own"
)
