"""The conclusion of a rank test that corrects for the ties of the repeat itself.

Elsewhere the repeat is taken to have the observed share of ties, ρ, which keeps its critical value
fixed. That fails where the share can differ much, as it does when nearly all values are equal.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import attrs
import numpy as np

from impprob.npi._reproducibility._classes import ByClass, Classes, Counts, Placed
from impprob.npi._reproducibility._conclusions import Side, conclusion_by_symmetry
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._ranks._rank_sum_law import Pairs
from impprob.npi._reproducibility._ranks._routes import RankStatistic
from impprob.npi._reproducibility._ranks._signed_rank_law import SignedLevels
from impprob.toolkit import FloatArray, IntArray

# Outside these limits, holding ρ fixed moves a bound by about 0.005, and seldom by over 0.02.
_LEAST_TIES_OF_VALUES, _FEW_OFF_THE_COMMONEST = 0.125, 20
_LEAST_TIES_OF_DISTANCES, _FEW_NONZERO = 0.05, 15


@attrs.frozen(eq=False)
class OwnTies(ByClass):
    """`cuts` is that of the `statistic` before its runs are merged, so each level is one value.

    `ties` is the observed ρ, and `high(m, groups)` the high critical value for given tied groups.
    """

    statistic: RankStatistic
    cuts: IntArray
    ties: float
    high: Callable[[Sizes, IntArray], FloatArray]
    alternative: str

    @abstractmethod
    def matters(self, m: Sizes) -> bool:
        """Whether the observed share of ties is a poor stand-in for that of a repeat of m."""

    @property
    def may_reject_either_way(self) -> bool:
        return self.alternative == "two-sided"

    def largest(self, m: Sizes) -> int:
        return 2

    def summing_cost(self, m: Sizes) -> Cost:
        cost = super().summing_cost(m)
        return attrs.evolve(cost, steps=cost.steps * (2 + self.cuts.shape[1]))

    def limit(self, side: Side) -> float:
        return self.statistic.limit(side)


@attrs.frozen(eq=False)
class RankSumOwnTies(OwnTies):
    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self.sizes, self.cuts)

    @property
    def classes(self) -> tuple[Classes, ...]:
        return self._pairs.classes

    @cached_property
    def _off_the_commonest(self) -> FloatArray:
        """The share of x, and that of y, which differs from the commonest value of them all."""
        y, x = self._pairs.data
        commonest = (x + y).argmax()
        return np.asarray(1 - np.array([x[commonest], y[commonest]]) / self.sizes)

    def matters(self, m: Sizes) -> bool:
        """If few values differ from the commonest, in the data or in the repeat."""
        if self.ties < _LEAST_TIES_OF_VALUES:
            return False
        fewest = min(float(self._off_the_commonest @ sizes) for sizes in (self.sizes, m))
        return round(fewest) < _FEW_OFF_THE_COMMONEST

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        (x, y), m = self.classes, tuple(each.m for each in placed)
        groups = _tied_groups(placed, (x.right, y.left) if high else (x.left, y.right))
        u = self._pairs.extreme(high, *placed)
        return conclusion_by_symmetry(u, self.high(m, groups), m[0] * m[1], self.alternative)


@attrs.frozen(eq=False)
class SignedRankOwnTies(OwnTies):
    @cached_property
    def _levels(self) -> SignedLevels:
        return SignedLevels.of(self.cuts, self.sizes[0] - self.statistic.sizes[0])

    @property
    def classes(self) -> tuple[Classes]:
        return (self._levels.classes,)

    def matters(self, m: Sizes) -> bool:
        """If few values are not zero, in the data or in the repeat."""
        nonzero = self.statistic.sizes[0] * min(1, m[0] / self.sizes[0])
        return self.ties > _LEAST_TIES_OF_DISTANCES and nonzero < _FEW_NONZERO

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        (values,), (classes,) = placed, self.classes
        groups = _tied_groups(placed, [np.abs(classes.right if high else classes.left)], first=1)
        w, k = self._levels.ranks(high, values)
        critical = self.high((values.m,), groups)
        return conclusion_by_symmetry(w, critical, k * (k + 1) / 2, self.alternative)


def _tied_groups(placed: Sequence[Placed], levels: Sequence[IntArray], first: int = 0) -> IntArray:
    """How many future values are on each level from the `first`, in order along the last axis.

    `levels` has the level of each class of each sample. Some groups are empty.
    """
    count, parts = 1 + max(each.max() for each in levels), []
    for values, level in zip(placed, levels, strict=True):
        if isinstance(values, Counts):
            order = level.argsort()
            filled, starts = np.unique(level[order], return_index=True)
            parts.append(np.zeros((*values.counts.shape[:-1], count), np.int64))
            parts[-1][..., filled] = np.add.reduceat(values.counts[..., order], starts, axis=-1)
        else:
            parts.append(level[values.rows])
    if isinstance(placed[0], Counts):
        return np.asarray(sum(part[..., first:] for part in parts))
    # Each group stands at the last of its sorted values.
    pooled = np.sort(np.hstack(parts))
    is_last = np.diff(pooled, append=count) > 0
    passed = np.maximum.accumulate(is_last * np.arange(1, pooled.shape[1] + 1), axis=1)
    return np.asarray(np.diff(passed, prepend=0) * (pooled >= first))
