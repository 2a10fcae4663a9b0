"""The signed-rank test on data with zeros, which the repeat has and drops too.

For both bounds, the number k of non-zero values among m is beta-binomial(m, n - n0 + 1, n0). Given
k they are a repeat of the non-zero data, so each law is a mixture over k.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import attrs
import numpy as np

from impprob import RandomIntervals
from impprob.npi._core._allocations import orderings
from impprob.npi._reproducibility._beta_binomial import likely
from impprob.npi._reproducibility._classes import Classes, Placed
from impprob.npi._reproducibility._conclusions import Side, conclusion_by_symmetry
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import Marginals
from impprob.npi._reproducibility._ranks._routes import ByPaths
from impprob.npi._reproducibility._ranks._signed_rank_law import (
    RankLattice,
    SignedLevels,
    SignedRanks,
    rank_total,
)
from impprob.toolkit import FloatArray, IntArray

_MOST_SERIES = 41
_SERIES_PER_ERROR = 4
_SMALL = 30


@attrs.frozen(eq=False)
class _Mixture(ByPaths):
    nonzero: SignedRanks

    @property
    def _zeros(self) -> int:
        return self.sizes[0] - self.nonzero.sizes[0]

    @property
    def levels(self) -> int:
        return self.nonzero.levels + 1

    @cached_property
    def _levels(self) -> SignedLevels:
        return SignedLevels.of(self.nonzero.cuts, self._zeros)

    @property
    def classes(self) -> tuple[Classes]:
        return (self._levels.classes,)

    def _likely(self, m: Sizes) -> tuple[IntArray, FloatArray]:
        return likely(m[0], self.nonzero.sizes[0] + 1, self._zeros)

    def _lattice(self, m: Sizes) -> RankLattice:
        most = int(self._likely(m)[0][-1])
        return attrs.evolve(self.nonzero.lattice((most,)), zeros=self._zeros, values=m[0])

    def counting_cost(self, m: Sizes) -> Cost:
        return self._lattice(m).cost(self.nonzero.walks)

    def _prunes(self, m: Sizes) -> bool:
        return len(self._likely(m)[0]) <= m[0] or self._lattice(m).prunes

    def _weighted_laws(
        self, m: Sizes, progress: bool
    ) -> Iterator[Iterator[tuple[int, FloatArray]]]:
        """For each bound, each likely k with the weights of the orderings that have it, by W."""
        chances = dict(zip(*(each.tolist() for each in self._likely(m)), strict=True))
        whole = self.digits(m) < math.log10(2**62) and not self._prunes(m)

        def weighted(laws: Iterable[FloatArray]) -> Iterator[tuple[int, FloatArray]]:
            for k, law in enumerate(laws):
                if whole:
                    yield k, law * orderings(self._zeros, m[0] - k)
                elif k in chances and law.any():
                    yield k, law / law.sum() * chances[k]

        return map(weighted, self.nonzero.laws(self._lattice(m), progress))


@attrs.frozen(eq=False)
class RanksWithZeros(_Mixture):
    """W. Dropping a zero lowers the other ranks, so only its two extreme laws have a meaning."""

    @property
    def step(self) -> float:
        return self.nonzero.step

    def largest(self, m: Sizes) -> int:
        return rank_total(m[0])

    def extreme(self, high: bool, *placed: Placed) -> FloatArray:
        return self._levels.ranks(high, *placed)[0]

    def _paired(self, ends: FloatArray) -> FloatArray:
        return super()._paired(np.sort(ends, axis=1))

    def joint(self, m: Sizes, marginals: Marginals) -> RandomIntervals | None:
        return None

    def counted(self, m: Sizes, progress: bool) -> Marginals:
        laws, length = [], round(rank_total(self._lattice(m).m[0]) / self.step) + 1
        for weighted in self._weighted_laws(m, progress):
            laws.append(sum(np.pad(law, (0, length - len(law))) for _, law in weighted))
        lowest, highest = map(np.asarray, laws)
        return Marginals.from_weights(lowest, highest, pruned=self._prunes(m), step=self.step)


@attrs.frozen(eq=False)
class ConclusionsWithZeros(_Mixture):
    """The conclusion. `high(m, k)` is the high critical value, which the low one mirrors."""

    high: Callable[[int, IntArray], FloatArray]
    alternative: str

    @property
    def may_reject_either_way(self) -> bool:
        return self.alternative == "two-sided"

    def largest(self, m: Sizes) -> int:
        return 2

    def _critical(self, m: int, k: IntArray) -> tuple[FloatArray, FloatArray]:
        """The low and the high critical value for each k; beyond W's range if there is none."""
        high, total = self.high(m, k), k * (k + 1) / 2
        return (
            np.full(k.shape, -1.0) if self.alternative == "greater" else total - high,
            total + 1 if self.alternative == "less" else high,
        )

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        statistic, k = self._levels.ranks(high, *placed)
        critical = self.high(placed[0].m, k)
        return conclusion_by_symmetry(statistic, critical, k * (k + 1) / 2, self.alternative)

    def counted(self, m: Sizes, progress: bool) -> Marginals:
        low, high = self._critical(m[0], np.arange(self._lattice(m).m[0] + 1))
        splits = (np.array([low / self.nonzero.step + 1, high / self.nonzero.step])).clip(0)
        lowest, highest = (
            np.sum(
                [
                    [part.sum() for part in np.split(law, splits[:, k].astype(np.int64))]
                    for k, law in weighted
                ],
                axis=0,
            )
            for weighted in self._weighted_laws(m, progress)
        )
        return Marginals.from_weights(lowest, highest, pruned=self._prunes(m))

    def series(self, m: Sizes) -> Marginals:
        """A series for each k or, where they are many, for some, with straight lines between."""
        sizes, weights = self._likely(m)
        nodes = np.unique(np.linspace(sizes[0], sizes[-1], _MOST_SERIES).round().astype(np.int64))
        # But for small k the error is smooth, so it is estimated at fewer nodes still.
        checked = np.unique(np.r_[nodes[nodes < _SMALL], nodes[::_SERIES_PER_ERROR], nodes[-1]])
        chances, errors = np.zeros((2, 2, 2, len(nodes)))  # by side, bound and node
        for i, (k, low, high) in enumerate(zip(nodes, *self._critical(m[0], nodes), strict=True)):
            for bound in (False, True) if low >= 0 or high <= rank_total(int(k)) else ():
                law = self.nonzero.series_law((int(k),), bound, with_error=k in checked)
                edges = np.array([low + law.step / 2, high - law.step / 2])
                below = law.mass_below(edges - law.step / 2, inclusive=True)
                chances[:, int(bound), i] = below[0], 1 - below[1]
                errors[:, int(bound), i] = law.errors(edges) if k in checked else 0
        between = np.zeros_like(chances)
        if len(nodes) < len(sizes):  # a chord is off by an eighth of the second difference
            between[..., 1:-1] = np.abs(np.diff(chances, 2)) / 2

        def mixed(at: IntArray, values: FloatArray) -> FloatArray:
            return np.apply_along_axis(lambda row: weights @ np.interp(sizes, at, row), -1, values)

        low_side, high_side = mixed(nodes, chances)
        errors = mixed(checked, errors[..., np.isin(nodes, checked)]) + mixed(nodes, between)
        marginals = Marginals.of_conclusions(low_side, high_side, pruned=False)
        error = float(errors.max(axis=1).sum())
        return attrs.evolve(marginals, method="approximate", error=error)

    def limit(self, side: Side) -> float:
        return self.nonzero.limit(side)
