"""The routes that the two rank tests share: counting paths, summing over levels, and moments."""

from __future__ import annotations

import math
from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from impprob import above, below
from impprob.npi._core._allocations import MOST_FUTURE_VALUES
from impprob.npi._reproducibility._classes import ByClass
from impprob.npi._reproducibility._conclusions import Side
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import Marginals
from impprob.npi._reproducibility._ranks._levels import Walk, coarsened, merged_runs
from impprob.npi._reproducibility._ranks._moments import Moments, SmallRepeats
from impprob.npi._reproducibility._ranks._paths import Lattice
from impprob.npi._reproducibility._ranks._series import Series, SeriesLaw
from impprob.npi._reproducibility._ranks._spread import Spread
from impprob.toolkit import FloatArray, IntArray

if TYPE_CHECKING:
    from concurrent.futures import Executor

# How many moments are taken, and the most additions of tables that each number is worth.
_ORDERS = {8: 1.5e5, 6: 6e5}
_BLOCKS = 48
_MOST_LEVELS_SUMMED = 12
_NOT_WORTH_BEATING = Cost(1e7)
_DRAWS_FOR_A_LIMIT = 10_000


@attrs.frozen(eq=False)
class ByPaths(ByClass):
    """A statistic that is counted along paths, or summed over its levels if that is quicker."""

    @property
    @abstractmethod
    def levels(self) -> int:
        """The number of levels."""

    @abstractmethod
    def counting_cost(self, m: Sizes) -> Cost: ...

    @abstractmethod
    def counted(self, m: Sizes, progress: bool) -> Marginals:
        """The two extreme laws, by counting paths."""

    def _sums(self, m: Sizes) -> bool:
        paths = self.counting_cost(m)
        if self.levels > _MOST_LEVELS_SUMMED or (paths.is_quick and paths < _NOT_WORTH_BEATING):
            return False
        sums = self.summing_cost(m)
        return (not sums.is_quick, sums) < (not paths.is_quick, paths)

    def cost(self, m: Sizes) -> Cost:
        return self.summing_cost(m) if self._sums(m) else self.counting_cost(m)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        return self.summed(m, progress) if self._sums(m) else self.counted(m, progress)


@attrs.frozen(eq=False)
class RankStatistic(ByPaths):
    """`cuts` counts the observations and the support's ends, by kind and by level."""

    cuts: IntArray

    @abstractmethod
    def atoms(self, high: bool) -> IntArray:
        """`cuts` without the ends that this bound does not use."""

    @abstractmethod
    def inner_atoms(self) -> IntArray | None:
        """The observations alone, if the support's ends lie beyond them all."""

    @abstractmethod
    def lattice(self, m: Sizes) -> Lattice: ...

    @abstractmethod
    def small_repeats(self, order: int) -> SmallRepeats: ...

    @abstractmethod
    def spread(self, m: Sizes, high: bool) -> Spread: ...

    @abstractmethod
    def odd_ties(self, m: Sizes) -> FloatArray:
        """For each kind and tied level, the chance that it takes an odd number of values."""

    @abstractmethod
    def largest(self, m: Sizes) -> float: ...

    @property
    def levels(self) -> int:
        return int(self.cuts.shape[1])

    @cached_property
    def walks(self) -> list[Walk]:
        """One walk that serves both bounds, or one for each."""
        if (inner := self.inner_atoms()) is not None:
            return [Walk(inner, is_open=True)]
        return [Walk(merged_runs(self.atoms(high)), is_open=False) for high in (False, True)]

    @cached_property
    def step(self) -> float:
        return 0.5 if any(walk.tied.any() for walk in self.walks) else 1

    def counting_cost(self, m: Sizes) -> Cost:
        return self.lattice(m).cost(self.walks)

    @cached_property
    def _moments(self) -> tuple[list[Moments], bool]:
        """The moments of each bound, and whether they are those of coarsened data."""
        walks, is_coarse = self.walks, False
        for order, most_steps in _ORDERS.items():
            repeats = self.small_repeats(order)
            if sum(map(repeats.steps, walks)) <= most_steps:
                break
        else:
            walks = [Walk(coarsened(walk.atoms, _BLOCKS), walk.is_open) for walk in walks]
            is_coarse = True
        bounds = [(False, True)] if len(walks) == 1 else [(False,), (True,)]
        moments = [repeats.moments(*each) for each in zip(walks, bounds, strict=True)]
        return [each for part in moments for each in part], is_coarse

    def series_law(self, m: Sizes, high: bool, *, with_error: bool = True) -> SeriesLaw:
        """One extreme law as a series. Estimating its error is most of the work."""
        moments, is_coarse = self._moments
        cumulants, unseen = moments[high].cumulants(m), 0.0
        if not (with_error or is_coarse):
            return SeriesLaw(cumulants, self.step, self.largest(m), unseen)
        spread = self.spread(m, high)
        deviation = math.sqrt(max(spread.variance, self.step**2))
        if with_error:
            # The law of a sum of a few bounded terms has corners.
            unseen = spread.lattice_error(self.step) + 20 / min(m) ** 3
        if self.step < 1:  # with few ties, whole ranks are likelier than half ranks
            imbalance = np.prod(1 - 2 * self.odd_ties(m).prod(axis=0))
            unseen += 0.2 * float(imbalance) / deviation
        if is_coarse:
            # The mean and variance are known exactly. How far the coarse ones are off shows how
            # far the higher cumulants may be, whose terms are of order 1/√size.
            ratio = spread.variance / cumulants[1] if cumulants[1] > 0 else 0.0
            skewness = abs(cumulants[2]) / deviation**3 + min(*m, *self.sizes) ** -0.5 / 4
            unseen += (abs(ratio - 1) + _BLOCKS**-2) * skewness
            cumulants = np.r_[spread.mean, spread.variance, cumulants[2:]]
        return SeriesLaw(cumulants, self.step, self.largest(m), unseen)

    def series(self, m: Sizes) -> Series:
        return Series.of(self.series_law(m, False), self.series_law(m, True))

    def limit(self, side: Side) -> float:
        # The critical values close in on the middle of the range.
        m = (MOST_FUTURE_VALUES,) * len(self.sizes)
        middle, series = self.largest(m) / 2, self.series(m)
        event = above(middle) if side == "high" else below(middle)
        if series.error_at(np.array([middle])) <= _DRAWS_FOR_A_LIMIT**-0.5:
            return float(series.lower_probability(event))
        return float(self.sampled(m, _DRAWS_FOR_A_LIMIT, 0, None, False).lower_probability(event))


def odd_chance(atoms: IntArray, intervals: int, m: int) -> FloatArray:
    """About how likely an odd number of m values is on so many atoms, each a geometric count."""
    return np.asarray((1 - (1 + 2 * m / intervals) ** -atoms.astype(np.float64)) / 2)
