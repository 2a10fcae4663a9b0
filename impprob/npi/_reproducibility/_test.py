"""What every test has, and what it finds in the data."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

import attrs
import numpy as np
import scipy

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._reproducibility._conclusions import CriticalValues, Side
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._null import SymmetricNull
from impprob.npi._reproducibility._ranks._own_ties import OwnTies
from impprob.npi._samples import Sample, SampleData, Support, read_sample, require_one_scale
from impprob.toolkit import FloatArray, NanPolicy, read_proportion, require_size
from impprob.toolkit._scalars import read_option, whole_number
from impprob.toolkit._scales import in_declared_order
from impprob.toolkit._types import Matrix
from impprob.toolkit._values import Value

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
TestData: TypeAlias = SampleData | Matrix

MOST_OBSERVATIONS = 10**7
_LEAST_ALPHA = 1e-15


@attrs.frozen(eq=False, kw_only=True)
class Analysis(Value):
    """A test on data: what it found, and how to work out what a repeat would find."""

    statistic: float
    pvalue: float | None
    critical: CriticalValues
    leaning: Side
    """The side that a one-sided test looks at, or else the one that the data point to."""
    experiment: Experiment
    """The repeat's statistic."""
    critical_at: Callable[[Sizes], CriticalValues] | None
    """The critical values for a repeat of given sizes; `None` if they depend on its data."""
    conclusions: Experiment | None = None
    """The repeat's conclusion as a statistic, where that is worked out on its own."""
    own_ties: OwnTies | None = None
    """The same for a rank test, at the sizes for which the observed share of ties will not do."""
    rejections: Callable[[int, int], FloatArray] | None = None
    """The lower probability of rejecting as the data lean, for all m from a first to a last."""
    notes: tuple[tuple[str, str], ...] = ()
    """Further rows for the report."""


class BaseTest(Value, ABC):
    """What `RepeatedTest` asks of a test."""

    _SAMPLES: ClassVar[tuple[int, ...]]
    _ORDER_ONLY: ClassVar[bool] = False

    symbol: ClassVar[str]
    """The letter that reports use for the statistic."""

    @property
    @abstractmethod
    def description(self) -> str:
        """The test and its settings, in words."""

    def critical_values(self, *sizes: int) -> CriticalValues:
        """Where the test rejects, on data without ties or zeros.

        Parameters
        ----------
        *sizes
            The size of each sample.

        Returns
        -------
        CriticalValues
            The values of the statistic from which it rejects, on each side.
        """
        if len(sizes) not in self._SAMPLES:
            wanted = " or ".join(map(str, self._SAMPLES))
            raise InvalidTypeError(f"give one size for each of {wanted} samples, not {sizes}")
        checked = tuple(whole_number(size, "a sample size") for size in sizes)
        require_size(max(checked), MOST_OBSERVATIONS, "observations", "use a smaller sample")
        return self._critical_values(checked)

    @abstractmethod
    def _critical_values(self, sizes: Sizes) -> CriticalValues: ...

    @abstractmethod
    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        """The test on what `_read` returned."""

    def _read(
        self, x: TestData, y: SampleData | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[Sample, ...]:
        """One sample, or two unrelated ones."""
        if y is None and 1 not in self._SAMPLES:
            raise InvalidTypeError(f"{type(self).__name__} compares two samples; pass y too")
        named = {"x": x} if y is None else {"x": x, "y": y}
        columns = list(named.values())
        if self._ORDER_ONLY:
            columns = in_declared_order(named)[0]
        samples = {
            name: read_sample(data, name, support, nan_policy, order_only=self._ORDER_ONLY)  # type: ignore[arg-type]
            for name, data in zip(named, columns, strict=True)
        }
        require_one_scale({name: sample.scale for name, sample in samples.items()})
        return tuple(samples.values())


def cut_points(sample: Sample) -> FloatArray:
    """The sorted values between the two ends of the support."""
    return np.concatenate([sample.support[:1], np.sort(sample.values), sample.support[1:]])


def _alternative(value: Alternative) -> Alternative:
    return read_option(value, "alternative", ("two-sided", "greater", "less"))


def _alpha(value: float) -> float:
    alpha = float(read_proportion(value, "alpha", ends=False))
    if alpha < _LEAST_ALPHA:
        raise InvalidValueError(f"alpha must be at least {_LEAST_ALPHA}, not {alpha}")
    return alpha


@attrs.frozen(kw_only=True)
class LevelTest(BaseTest):
    """A test at level `alpha`, whose statistic is large when x is large."""

    alternative: Alternative = attrs.field(default="two-sided", converter=_alternative)
    alpha: float = attrs.field(default=0.05, converter=_alpha)

    @abstractmethod
    def _name(self) -> str: ...

    @property
    def description(self) -> str:
        return f"{self._name()}, {self.alternative}, alpha = {self.alpha:g}"

    @property
    def _level(self) -> float:
        """The share of `alpha` that one side gets."""
        return self.alpha / 2 if self.alternative == "two-sided" else self.alpha

    def _sides(self, low: float, high: float, largest: float) -> CriticalValues:
        """The critical values that the test looks at and a statistic from 0 can reach."""
        return CriticalValues(
            low if low >= 0 and self.alternative != "greater" else None,
            high if high <= largest and self.alternative != "less" else None,
        )

    def _pvalue(self, at_most: float, at_least: float) -> float:
        """The p-value, from the null probabilities of the statistic's two tails."""
        two_sided = min(1.0, 2 * at_most, 2 * at_least)
        return float({"less": at_most, "greater": at_least}.get(self.alternative, two_sided))

    def _leaning(self, is_high: bool) -> Side:
        is_high = is_high if self.alternative == "two-sided" else self.alternative == "greater"
        return "high" if is_high else "low"

    def _by_symmetry(self, null: SymmetricNull, step: float = 1) -> CriticalValues:
        """The critical values of a statistic that is `step` times one with this null law."""
        tail = null.tail(self._level)
        return self._sides((tail - 1) * step, (null.largest + 1 - tail) * step, null.largest * step)

    def _symmetric_pvalue(self, null: SymmetricNull, value: int) -> float:
        if self.alternative == "two-sided":
            return min(1.0, 2 * null.cdf(min(value, null.largest - value)))
        return null.cdf(value if self.alternative == "less" else null.largest - value)

    def _normal_high(
        self, largest: FloatArray, variance: FloatArray, correction: float, step: float
    ) -> FloatArray:
        """The high critical value by the normal approximation; the low one mirrors it."""
        high = largest / 2 + correction - scipy.special.ndtri(self._level) * np.sqrt(variance)
        return np.where(variance > 0, np.ceil(high / step) * step, largest + step)

    def _normal_pvalue(self, excess: float, variance: float, correction: float) -> float:
        """The p-value of a statistic that exceeds its null mean by `excess`."""
        if variance <= 0:
            return 1.0
        deviations = (np.array([excess, -excess]) + correction) / math.sqrt(variance)
        return self._pvalue(*scipy.special.ndtr(deviations))
