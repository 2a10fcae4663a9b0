"""What every test has, and where it rejects."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import ClassVar, Literal, TypeAlias

import attrs

from impprob import IntervalSet, InvalidTypeError, InvalidValueError, at_least, at_most
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._samples import read_sample
from impprob.toolkit import Data, FloatArray, NanPolicy, read_proportion, require_size
from impprob.toolkit._scalars import read_option, whole_number
from impprob.toolkit._values import Value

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
        if read_option(conclusion, "conclusion", ("low", "none", "high")) == "none":
            return ~(low | high)
        return low if conclusion == "low" else high


Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Support: TypeAlias = tuple[float, float]

_LEAST_ALPHA = 1e-15
_MOST_OBSERVATIONS = 10**7


class StatisticalTest(Value, ABC):
    """The base of the tests that `RepeatedTest` takes. For your own, see `MonotoneTest`."""

    _SAMPLES: ClassVar[tuple[int, ...]]
    _SYMBOL: ClassVar[str]

    def critical_values(self, *sizes: int) -> CriticalValues:
        """Where the test rejects, given the size of each of its samples."""
        if len(sizes) not in self._SAMPLES:
            wanted = " or ".join(map(str, self._SAMPLES))
            raise InvalidTypeError(f"give one size for each of {wanted} samples, not {sizes}")
        checked = tuple(whole_number(size, "a sample size") for size in sizes)
        require_size(max(checked), _MOST_OBSERVATIONS, "observations", "use a smaller sample")
        return self._critical_values(checked)

    @abstractmethod
    def _critical_values(self, sizes: Sizes) -> CriticalValues: ...

    @abstractmethod
    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        """The statistic on what `_read` returned."""

    @abstractmethod
    def _description(self) -> str:
        """The test and its settings, for a report."""

    def _read(
        self, x: Data, y: Data | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[FloatArray, ...]:
        """One sample, or two unrelated ones."""
        if y is None and 1 not in self._SAMPLES:
            raise InvalidTypeError(f"{type(self).__name__} compares two samples; pass y too")
        named = {"x": x} if y is None else {"x": x, "y": y}
        return tuple(
            read_sample(data, name, support, nan_policy).values for name, data in named.items()
        )


def _alternative(value: Alternative) -> Alternative:
    return read_option(value, "alternative", ("two-sided", "greater", "less"))


def _alpha(value: float) -> float:
    alpha = float(read_proportion(value, "alpha", ends=False))
    if alpha < _LEAST_ALPHA:
        raise InvalidValueError(f"alpha must be at least {_LEAST_ALPHA}, not {alpha}")
    return alpha


@attrs.frozen(kw_only=True)
class ExactTest(StatisticalTest):
    """A test whose statistic is a whole number from 0, and large when x is large."""

    alternative: Alternative = attrs.field(default="two-sided", converter=_alternative)
    alpha: float = attrs.field(default=0.05, converter=_alpha)

    @abstractmethod
    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        """How many low and how many high values have null probability at most `level`.

        The third number is the largest value.
        """

    @abstractmethod
    def _name(self) -> str: ...

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        level = self.alpha / 2 if self.alternative == "two-sided" else self.alpha
        low, high, largest = self._tails(sizes, level)
        return CriticalValues(
            low - 1 if low and self.alternative != "greater" else None,
            largest + 1 - high if high and self.alternative != "less" else None,
        )

    def _description(self) -> str:
        return f"{self._name()}, {self.alternative}, alpha = {self.alpha:g}"
