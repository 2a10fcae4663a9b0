"""The sign test and the quantile test, which count the values above a point."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from impprob.npi._core._count import FutureCount
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._differences import OneSampleTest, centred, checked_median
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._null import binomial_tail
from impprob.npi._reproducibility._test import Support
from impprob.toolkit import FloatArray, IntArray, read_proportion
from impprob.toolkit._reports import number_text
from impprob.toolkit._scalars import real_number

if TYPE_CHECKING:
    from concurrent.futures import Executor


@attrs.frozen
class SignTest(OneSampleTest):
    """Is the median `median`? The statistic counts the values above it; equal ones are dropped.

    >>> SignTest(alternative="greater").critical_values(20)
    CriticalValues(low=None, high=15)
    """

    _SYMBOL: ClassVar[str] = "K"

    median: float = attrs.field(default=0.0, converter=checked_median)

    def _name(self) -> str:
        return f"sign test of median {number_text(self.median)}"

    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        tail = binomial_tail(sizes[0], 0.5, level)
        return tail, tail, sizes[0]

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        below, _, above = _signs(samples, support, self.median)
        return _Exceedances((below + above,), above, False, below, above)


def _checked_q(value: float) -> float:
    return real_number(value, "q")


def _checked_p(value: float) -> float:
    return float(read_proportion(value, "p", ends=False))


@attrs.frozen
class QuantileTest(OneSampleTest):
    """Is `q` the quantile at probability `p`? The statistic counts the values above `q`.

    As in `scipy.stats.quantile_test`, values equal to `q` are kept and count against rejecting.

    >>> QuantileTest(q=100, p=0.9, alternative="greater").critical_values(50)
    CriticalValues(low=None, high=10)
    """

    _SYMBOL: ClassVar[str] = "K"

    q: float = attrs.field(default=0.0, converter=_checked_q)
    p: float = attrs.field(default=0.5, converter=_checked_p)

    def _name(self) -> str:
        return f"quantile test of {number_text(self.q)} at p = {self.p:g}"

    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        (n,) = sizes
        return binomial_tail(n, 1 - self.p, level), binomial_tail(n, self.p, level), n

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        below, equal, above = _signs(samples, support, self.q)
        n = below + equal + above
        mildest = {"greater": 0, "less": n, "two-sided": round(n * (1 - self.p))}[self.alternative]
        statistic = min(max(mildest, above), above + equal)
        return _Exceedances((n,), statistic, equal > 0, below, above)


def _signs(samples: tuple[FloatArray, ...], support: Support, centre: float) -> list[int]:
    """How many values are below the centre, equal to it, and above it."""
    values = centred(samples, support, centre)[0][:-2]
    return [int(np.count_nonzero(side)) for side in (values < 0, values == 0, values > 0)]


@attrs.frozen(eq=False)
class _Exceedances(Experiment):
    below: int
    above: int

    def largest(self, m: Sizes) -> int:
        return m[0]

    def extremes(self, *orderings: IntArray) -> IntArray:
        firsts = self.sizes[0] + 1 - self.above, self.below
        return np.array([np.count_nonzero(orderings[0] >= first, axis=1) for first in firsts])

    def cost(self, m: Sizes) -> Cost:
        return Cost(steps=m[0])

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> FutureCount:
        undecided = self.sizes[0] + 1 - self.below - self.above
        return FutureCount(inside=self.above, undecided=undecided, outside=self.below, m=m[0])
