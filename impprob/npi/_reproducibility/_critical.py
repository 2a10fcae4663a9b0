"""Where a test rejects."""

import math
from typing import Literal, TypeAlias

import attrs

from impprob import IntervalSet, at_least, at_most
from impprob.toolkit import Value, choice

Conclusion: TypeAlias = Literal["low", "none", "high"]


@attrs.frozen
class CriticalValues(Value):
    """A test rejects when its statistic is at most `low` or at least `high`.

    A side is `None` where the test does not look at it, or the sample is too small for it.

    >>> CriticalValues(low=3, high=33).event("none")
    (3, 33)
    """

    low: float | None
    high: float | None

    @property
    def can_reject(self) -> bool:
        """Whether any value of the statistic would reject."""
        return self.low is not None or self.high is not None

    def conclusion(self, statistic: float) -> Conclusion:
        """The side on which this value rejects, or `"none"`."""
        if self.high is not None and statistic >= self.high:
            return "high"
        return "low" if self.low is not None and statistic <= self.low else "none"

    def event(self, conclusion: Conclusion) -> IntervalSet:
        """The values of the statistic that lead to this conclusion."""
        low = at_most(-math.inf if self.low is None else self.low)
        high = at_least(math.inf if self.high is None else self.high)
        if choice(conclusion, "conclusion", ("low", "none", "high")) == "none":
            return ~(low | high)
        return low if conclusion == "low" else high
