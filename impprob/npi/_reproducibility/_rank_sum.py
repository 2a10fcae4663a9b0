"""The rank-sum test of Wilcoxon, Mann and Whitney."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Experiment, Sizes, pairs_below
from impprob.npi._reproducibility._interleaving import Interleaving, interleave
from impprob.npi._reproducibility._marginals import Marginals
from impprob.npi._reproducibility._null import rank_sum_tail
from impprob.npi._reproducibility._paths import Lattice, Moves
from impprob.npi._reproducibility._test import ExactTest, Support
from impprob.toolkit import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from concurrent.futures import Executor


@attrs.frozen
class RankSumTest(ExactTest):
    """Do x and y have one distribution? U counts the pairs with x > y, and a tie as a half.

    U is the statistic of `scipy.stats.mannwhitneyu`: the rank sum of x, less its least value.

    >>> RankSumTest(alternative="greater").critical_values(5, 5)
    CriticalValues(low=None, high=21)
    """

    _SAMPLES: ClassVar[tuple[int, ...]] = (2,)
    _SYMBOL: ClassVar[str] = "U"

    def _name(self) -> str:
        return "rank-sum test"

    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        nx, ny = sizes
        tail = rank_sum_tail(nx, ny, level)
        return tail, tail, nx * ny

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        x, y = samples
        below, not_above = interleave(x, y)
        surely, perhaps = int(below.sum()), int(not_above.sum())
        statistic = (surely + perhaps) / 2
        return _Pairs((len(x), len(y)), statistic, surely != perhaps, below, not_above)


@attrs.frozen(eq=False)
class _Pairs(Interleaving):
    def largest(self, m: Sizes) -> int:
        return m[0] * m[1]

    def extremes(self, *orderings: IntArray) -> IntArray:
        x, y = orderings
        return pairs_below(x, y, self.sizes[1] + 1, self.reaches)

    def cost(self, m: Sizes) -> Cost:
        return _PairLattice(self.sizes, m).cost(2 if self.tied else 1)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        lower, upper = np.zeros((2, sum(self.sizes)), bool)
        lower[np.arange(self.sizes[0]) + self.below] = True
        upper[np.arange(self.sizes[0]) + self.not_above] = True
        return _PairLattice(self.sizes, m).marginals(lower, upper, progress=progress)


class _PairLattice(Lattice):
    """Table k has a row for each split of k into kx + ky, and a column for each U.

    A true atom is one of x, and a value on it adds ky to U. Splits of one k have nearly the same
    range of U, so the tables are nearly full.
    """

    @property
    def cells(self) -> float:
        few, many = sorted(self.m)
        return few * (few + 2) * ((many + 1) ** 2 - few * many + 0.6 * few**2) / 2

    def _splits(self, k: int) -> range:
        """The kx of each row."""
        return range(max(0, k - self.m[1]), min(k, self.m[0]) + 1)

    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        # The last row is spare: a sheared view may overrun the others, with zeros only.
        splits = map(self._splits, range(sum(self.m) + 1))
        return [
            np.zeros((len(rows) + 1, max(kx * (k - kx) for kx in rows) + 1), dtype)
            for k, rows in enumerate(splits)
        ]

    def moves(self, tables: list[FloatArray]) -> tuple[Moves, Moves]:
        of_y, of_x = [], []
        for k, (before, after) in enumerate(pairwise(tables)):
            old, new = self._splits(k), self._splits(k + 1)
            source = before[new.start - old.start : -1]
            of_y.append((after[: len(source), : source.shape[1]], source))

            # Each row moves to the next kx, and right by its ky, which falls by one a row.
            source = before[: new[-1] - old.start]
            start = (old.start + 1 - new.start) * after.shape[1] + k - old.start
            strides = after.strides[0] - after.itemsize, after.itemsize
            of_x.append((as_strided(after.ravel()[start:], source.shape, strides), source))
        return of_y, of_x

    def close(self, tables: list[FloatArray], *, high: bool) -> FloatArray:
        """The other x lie below, and the other y above, all else; or the reverse, if `high`."""
        counts = np.zeros(tables[-1].shape[1], tables[-1].dtype)
        for k, table in enumerate(tables):
            for kx, row in zip(self._splits(k), table, strict=False):
                width = kx * (k - kx) + 1
                start = len(counts) - width if high else 0
                counts[start : start + width] += row[:width]
        return counts

    def atoms_by_sample(self, kinds: BoolArray) -> tuple[int, ...]:
        of_x = int(np.count_nonzero(kinds))
        return of_x, len(kinds) - of_x
