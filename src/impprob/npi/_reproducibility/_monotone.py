"""A user's own test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._reproducibility._critical import CriticalValues
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._test import StatisticalTest, Support
from impprob.npi._user_functions import SampleFunction
from impprob.toolkit import FloatArray, IntArray, real_number

Critical: TypeAlias = float | Callable[[int], float] | Callable[[int, int], float] | None

_ROWS_CHECKED = 16


@attrs.frozen(init=False, repr=False)
class MonotoneTest(StatisticalTest):
    """A test that rejects when `statistic(x)` or `statistic(x, y)` is ≤ `low` or ≥ `high`.

    The statistic must ignore the order of a sample, never fall when a value of x grows, and never
    rise when a value of y grows; `increasing` gives other directions, one for each sample. It is
    called on ends of intervals, which are infinite unless the support is bounded. The ends count
    as part of each interval.

    A critical value is a number, or a function of the sample sizes. A statistic with an `axis`
    parameter is taken to be `vectorized`, and gets many samples at once.

    >>> from impprob import npi
    >>> test = MonotoneTest(np.median, high=2.5)
    >>> npi.RepeatedTest(test, [1, 2, 4, 5, 6]).reproducibility().fractions
    (Fraction(1, 2), Fraction(31, 42))
    """

    _SAMPLES: ClassVar[tuple[int, ...]] = (1, 2)
    _SYMBOL: ClassVar[str] = "T"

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

    def _description(self) -> str:
        return self.name

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        low, high = (
            real_number(value(*sizes), f"the result of {side}") if callable(value) else value
            for side, value in (("low", self.low), ("high", self.high))
        )
        if low is not None and high is not None and low >= high:
            raise InvalidValueError(f"low is {low}, which is not below high, {high}; swap them")
        return CriticalValues(low, high)

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        if not all(map(len, samples)):
            raise InvalidValueError("a sample is empty, so it has no statistic; pass some data")
        (observed,) = self._statistic.on_data(samples)
        return _Evaluations(
            tuple(map(len, samples)),
            real_number(observed, "the statistic of the data", finite=False),
            False,
            self._statistic,
            tuple(np.r_[support[0], np.sort(sample), support[1]] for sample in samples),
            self.increasing[: len(samples)],
        )

    def __repr__(self) -> str:
        return f"MonotoneTest({self.name!r}, low={self.low!r}, high={self.high!r})"


@attrs.frozen(eq=False)
class _Evaluations(Experiment):
    function: SampleFunction
    cuts: tuple[FloatArray, ...]
    increasing: tuple[bool, ...]

    def cells(self, m: Sizes) -> int:
        return 2 * sum(m) + self.function.call_cells

    def extremes(self, *orderings: IntArray) -> FloatArray:
        least, greatest = self._at(orderings, False), self._at(orderings, True)
        if np.isnan(least).any() or np.isnan(greatest).any():
            raise InvalidValueError(
                "statistic gave NaN at ends of intervals; if it cannot take infinite values, "
                "pass a bounded support, and if it is not monotone use bootstrap_reproducibility"
            )
        # A few orderings with only every other value moved must lie between their extremes.
        few = np.linspace(0, len(least) - 1, min(len(least), _ROWS_CHECKED)).astype(np.int64)
        between = self._at([rows[few] for rows in orderings], None)
        lows, highs = np.r_[least, least[few], between], np.r_[greatest, between, greatest[few]]
        wrong = lows > highs
        if not np.allclose(lows[wrong], highs[wrong], rtol=1e-9, atol=0):
            raise InvalidValueError(
                "statistic is not monotone in the direction given; "
                "correct `increasing`, or use bootstrap_reproducibility"
            )
        return np.array([np.minimum(least, greatest), greatest])

    def _at(self, orderings: Sequence[IntArray], high: bool | None) -> FloatArray:
        """The statistic with values at the ends that make it `high`, or low, or at both in turn."""
        samples = [
            cuts[rows + (np.arange(rows.shape[1]) % 2 if high is None else high == rising)]
            for cuts, rows, rising in zip(self.cuts, orderings, self.increasing, strict=True)
        ]
        with np.errstate(invalid="ignore"):
            return self.function(samples).astype(np.float64)
