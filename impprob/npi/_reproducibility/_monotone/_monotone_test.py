"""A user's own test."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from impprob import InvalidTypeError, InvalidValueError, RealModel
from impprob.npi._core._user_functions import SampleFunction
from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._experiment import Experiment, Ranges, Sizes
from impprob.npi._reproducibility._monotone._evaluations import (
    Evaluations,
    has_tie,
    without_rounding,
)
from impprob.npi._reproducibility._monotone._two_passes import TwoPasses
from impprob.npi._reproducibility._test import Analysis, BaseTest, cut_points
from impprob.npi._samples import Sample
from impprob.toolkit import FloatArray, IntArray, Seed
from impprob.toolkit._runner import fixed_seed
from impprob.toolkit._scalars import real_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

Critical: TypeAlias = float | Callable[[int], float] | Callable[[int, int], float] | None


@attrs.frozen(init=False, repr=False)
class MonotoneTest(BaseTest):
    """A test that rejects when `statistic(x)` or `statistic(x, y)` is ≤ `low` or ≥ `high`.

    Parameters
    ----------
    statistic
        It must ignore the order of a sample, and be monotone in each value. It is called on ends
        of intervals, which are infinite unless the support is bounded.
    low, high
        The critical values: each a number, a function of the sample sizes, or `None`.
    increasing
        Whether the statistic rises with x, and so falls with y; or a direction for each sample.
    name
        What reports call the test.
    vectorized
        Whether the statistic takes many samples at once, along `axis`. By default it does if it
        has that parameter.

    Notes
    -----
    The statistic is least and greatest with every future value at an end of its interval, so the
    orderings are listed or sampled and it is called on those ends. The intervals are open, unless
    the data have a tie. A statistic within rounding error of a critical value is taken to equal
    it. The null distribution is not known, so there is no p-value.

    References
    ----------
    Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8, 591–618.

    Examples
    --------
    >>> from impprob import npi
    >>> test = MonotoneTest(np.median, high=2.5)
    >>> npi.RepeatedTest(test, [1, 2, 4, 5, 6]).reproducibility().fractions
    (Fraction(1, 2), Fraction(31, 42))
    """

    _SAMPLES: ClassVar[tuple[int, ...]] = (1, 2)
    symbol: ClassVar[str] = "T"

    _statistic: SampleFunction
    low: Critical
    high: Critical
    increasing: tuple[bool, bool]
    name: str

    def __init__(
        self,
        statistic: Callable[..., ArrayLike],
        *,
        low: Critical = None,
        high: Critical = None,
        increasing: bool | tuple[bool, bool] = True,
        name: str | None = None,
        vectorized: bool | None = None,
    ) -> None:
        function = SampleFunction.read(statistic, "statistic", vectorized)
        if low is None and high is None:
            raise InvalidValueError("a test needs a critical value; pass low, high or both")
        directions = (increasing, not increasing) if isinstance(increasing, bool) else increasing
        if not isinstance(directions, tuple) or [*map(type, directions)] != [bool, bool]:
            raise InvalidTypeError(
                f"increasing must be a bool or a pair (bool, bool), not {increasing!r:.60}"
            )
        low, high = (
            value if value is None or callable(value) else real_number(value, side)
            for side, value in (("low", low), ("high", high))
        )
        name = f"test of {getattr(statistic, '__name__', 'a statistic')}" if name is None else name
        self.__attrs_init__(function, low, high, directions, str(name))

    @property
    def description(self) -> str:
        return self.name

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        low, high = (
            _computed(value(*sizes), side) if callable(value) else value
            for side, value in (("low", self.low), ("high", self.high))
        )
        return CriticalValues(low, high)

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        columns = [sample.values for sample in samples]
        sizes, cuts = tuple(map(len, columns)), tuple(map(cut_points, samples))
        (value,) = self._statistic.on_data(columns)
        computed = real_number(value, "the statistic of the data", finite=False)
        ends = Evaluations(sizes, self._statistic, cuts, self.increasing[: len(cuts)])
        statistic = ends.observed(computed, columns, self._marks(sizes, cuts))
        critical = self.critical_values(*sizes)
        is_high = critical.low is None or (
            critical.high is not None and statistic > (critical.low + critical.high) / 2
        )
        return Analysis(
            statistic=statistic,
            pvalue=None,
            critical=critical,
            leaning="high" if is_high else "low",
            experiment=_OwnExperiment(sizes, self, ends),
            critical_at=self._critical_values,
        )

    def _marks(self, sizes: Sizes, cuts: tuple[FloatArray, ...]) -> FloatArray:
        """The numbers, besides short decimals, that a rounded statistic may stand for."""
        critical = self._critical_values(sizes)
        sides = [value for value in (critical.low, critical.high) if value is not None]
        return np.sort(np.concatenate([sides, *cuts]))

    def __repr__(self) -> str:
        return f"MonotoneTest({self.name!r}, low={self.low!r}, high={self.high!r})"


def _computed(value: float, side: str) -> float:
    """A critical value from a function, in which 3 * 0.1 stands for 0.3."""
    number = real_number(value, f"the result of {side}")
    return float(without_rounding(np.array([number]), np.zeros(1), np.empty(0))[0])


@attrs.frozen(eq=False)
class _OwnExperiment(Experiment):
    """Workers get the `evaluations` alone, so that critical values need not pickle."""

    test: MonotoneTest
    evaluations: Evaluations

    @property
    def may_be_wide(self) -> bool:
        # One sample's tie closes the other's intervals too.
        return not (self.evaluations.is_open or all(map(has_tie, self.evaluations.cuts)))

    def cells(self, m: Sizes) -> int:
        return self.evaluations.cells(m)

    def extremes(self, *orderings: IntArray) -> Ranges:
        return self.evaluations.extremes(*orderings)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> TwoPasses:
        first = self.evaluations.listed(m, executor, progress)
        return self._passes(first, partial(self._careful(m).listed, m, None, False))

    def sampled(
        self, m: Sizes, draws: int, rng: Seed, executor: Executor | None, progress: bool
    ) -> TwoPasses:
        seed = fixed_seed(rng)
        first = self.evaluations.sampled(m, draws, seed, executor, progress)
        return self._passes(first, partial(self._careful(m).sampled, m, draws, seed, None, False))

    def _careful(self, m: Sizes) -> Evaluations:
        return attrs.evolve(self.evaluations, marks=self.test._marks(m, self.evaluations.cuts))

    def _passes(self, first: RealModel, second: Callable[[], RealModel]) -> TwoPasses:
        return TwoPasses(first, second, self.evaluations.scale, not self.may_be_wide)
