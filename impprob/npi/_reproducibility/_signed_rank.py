"""Wilcoxon's signed-rank test."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Literal

import attrs
import numpy as np
from numpy.typing import DTypeLike

from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._differences import OneSampleTest, centred, checked_median
from impprob.npi._reproducibility._experiment import Experiment, Sizes, pairs_below
from impprob.npi._reproducibility._marginals import Marginals
from impprob.npi._reproducibility._null import signed_rank_tail
from impprob.npi._reproducibility._paths import Lattice, Moves
from impprob.npi._reproducibility._test import Support
from impprob.toolkit import BoolArray, FloatArray, IntArray
from impprob.toolkit._reports import number_text

if TYPE_CHECKING:
    from concurrent.futures import Executor


@attrs.frozen
class SignedRankTest(OneSampleTest):
    """Are the data symmetric about `median`? W sums the ranks, by distance, of those above it.

    Values equal to the median are dropped, and equal distances share their midrank.

    >>> SignedRankTest().critical_values(10)
    CriticalValues(low=8, high=47)
    """

    _SYMBOL: ClassVar[str] = "W"

    median: float = attrs.field(default=0.0, converter=checked_median)

    def _name(self) -> str:
        return f"signed-rank test of median {number_text(self.median)}"

    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        tail = signed_rank_tail(sizes[0], level)
        return tail, tail, _rank_total(sizes[0])

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        cuts = _signed_places(*centred(samples, support, self.median))
        data = cuts[1:-1]
        # W is the number of pairs, a value with itself included, whose sum is positive.
        surely, perhaps = (
            (len(data) ** 2 - int(_opposites(data, side).sum()) + int(np.sum(data > 0))) // 2
            for side in ("right", "left")
        )
        # A value as far out as the support's other end ties with it in the repeat.
        tied = surely != perhaps or bool(-cuts[0] in data or -cuts[-1] in data)
        return _SignedRanks((len(data),), (surely + perhaps) / 2, tied, cuts)


def _rank_total(n: int) -> int:
    return n * (n + 1) // 2


def _signed_places(values: FloatArray, slack: FloatArray) -> IntArray:
    """The non-zero values as sorted whole numbers, with the same signs and order of distances."""
    order = np.abs(values).argsort()[np.count_nonzero(values == 0) :]
    values, slack = values[order], slack[order]
    with np.errstate(invalid="ignore"):  # two infinite ends tie
        farther = np.diff(np.abs(values)) > slack[1:] + slack[:-1]
    places = np.append(1, farther).cumsum()
    return np.append(-places[values < 0][::-1], places[values > 0])


def _opposites(atoms: IntArray, side: Literal["left", "right"]) -> IntArray:
    """For each atom, how many give a negative sum with it; on the `"right"`, also a zero sum."""
    return atoms.searchsorted(-atoms[::-1], side)[::-1]


@attrs.frozen(eq=False)
class _SignedRanks(Experiment):
    cuts: IntArray

    def largest(self, m: Sizes) -> int:
        return _rank_total(m[0])

    @cached_property
    def _reaches(self) -> tuple[IntArray, IntArray]:
        """`_opposites` for the left ends and for the right ends."""
        left, right = _opposites(self.cuts[:-1], "right"), _opposites(self.cuts[1:], "left")
        return left, right

    def extremes(self, *orderings: IntArray) -> IntArray:
        (rows,), negative = orderings, self.cuts.searchsorted(0)
        positive = [np.count_nonzero(rows >= first, axis=1) for first in (negative, negative - 1)]
        opposed = pairs_below(rows, rows, len(self.cuts) - 1, self._reaches)
        return np.asarray((rows.shape[1] ** 2 - opposed + positive) // 2)

    @cached_property
    def _signs(self) -> tuple[BoolArray, BoolArray]:
        """Which atoms are positive, by distance. A tie puts them first, and then last."""
        left, right = self.cuts[:-1], self.cuts[1:]
        lower = np.sort(2 * np.abs(left) + (left < 0)) % 2 == 0
        upper = np.sort(2 * np.abs(right) + (right > 0)) % 2 == 1
        return lower, upper

    def cost(self, m: Sizes) -> Cost:
        lower, upper = self._signs
        return _RankLattice(self.sizes, m).cost(1 if np.array_equal(lower[:-1], upper[:-1]) else 2)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        lower, upper = self._signs
        return _RankLattice(self.sizes, m).marginals(
            lower[:-1], upper[:-1], closing=(lower[-1], upper[-1]), progress=progress
        )


class _RankLattice(Lattice):
    """Table k is indexed by W. The next value has rank k + 1, which it adds if it is positive."""

    @property
    def cells(self) -> float:
        return (self.m[0] + 1) ** 3 / 6

    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        return [np.zeros(_rank_total(k) + 1, dtype) for k in range(self.m[0] + 1)]

    def moves(self, tables: list[FloatArray]) -> tuple[Moves, Moves]:
        negative = [(after[: len(before)], before) for before, after in pairwise(tables)]
        positive = [(after[-len(before) :], before) for before, after in pairwise(tables)]
        return negative, positive

    def close(self, tables: list[FloatArray], *, high: bool) -> FloatArray:
        counts = np.zeros_like(tables[-1])
        for table in tables:
            start = len(counts) - len(table) if high else 0
            counts[start : start + len(table)] += table
        return counts

    def atoms_by_sample(self, kinds: BoolArray) -> tuple[int, ...]:
        return (len(kinds),)
