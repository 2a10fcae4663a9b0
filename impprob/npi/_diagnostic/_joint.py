"""The probability of enough correct diagnoses in every group."""

import math
from collections.abc import Iterable
from fractions import Fraction

import attrs
import numpy as np

from impprob.npi._diagnostic._counts import (
    Bound,
    CorrectCounts,
    FutureSizes,
    for_each,
    future_sizes,
    one_or_each,
)
from impprob.npi._diagnostic._pair_search import near_best_pairs, undominated_runs
from impprob.npi._diagnostic._search import Searchable, group_sizes
from impprob.npi._diagnostic._stretches import Region, pair_counts, regions_of, threshold_runs
from impprob.npi._diagnostic._tail_product import TailProduct, least_rival, probabilities
from impprob.toolkit import BoolArray, FloatArray, IntArray, Number, read_proportion
from impprob.toolkit._scalars import read_option

Shares = Number | Iterable[Number]


@attrs.frozen(init=False, repr=False)
class JointSuccess(Searchable):
    """The lower or upper probability that enough future people of every group are diagnosed right.

    Of `m[g]` future people in group g, at least the share `shares[g]` must be. Either argument may
    be one number for all groups. A share is read as the fraction that it stands for, so 0.28 of 25
    people is 7.

    >>> from impprob import npi
    >>> test = npi.Diagnostic(healthy=[1, 2, 4, 6], diseased=[3, 5, 7, 8, 9])
    >>> print(test.best_threshold(JointSuccess(m=(10, 10), shares=(0.5, 0.8))).thresholds)
    [2, 3)
    """

    m: int | tuple[int, ...]
    shares: Fraction | tuple[Fraction, ...]
    bound: Bound

    def __init__(self, m: FutureSizes, shares: Shares, *, bound: Bound = "lower") -> None:
        self.__attrs_init__(
            future_sizes(m),
            one_or_each(shares, "shares", read_proportion),
            read_option(bound, "bound", ("lower", "upper")),
        )

    def __repr__(self) -> str:
        shares = self.shares
        shown = tuple(map(float, shares)) if isinstance(shares, tuple) else float(shares)
        return f"JointSuccess(m={self.m}, shares={shown}, bound={self.bound!r})"

    def __call__(self, counts: CorrectCounts) -> FloatArray:
        return probabilities(self._product(counts.sizes).ranks(counts.correct))

    def _needed(self, groups: int) -> tuple[int, ...]:
        """The fewest correct diagnoses that will do in each group."""
        future, shares = for_each(self.m, "m", groups), for_each(self.shares, "shares", groups)
        return tuple(math.ceil(part * m) for part, m in zip(shares, future, strict=True))

    def _product(self, sizes: tuple[int, ...]) -> TailProduct:
        groups = len(sizes)
        return TailProduct(sizes, for_each(self.m, "m", groups), self._needed(groups), self.bound)

    def _optima(self, counts: CorrectCounts) -> tuple[FloatArray, BoolArray]:
        product = self._product(counts.sizes)
        ranks = product.ranks(counts.correct)
        best = float(ranks.max())
        optimal = ranks >= least_rival(best)
        if best > -math.inf:
            near = np.flatnonzero(optimal)
            optimal[near] = product.greatest([correct[near] for correct in counts.correct])
        return probabilities(ranks), optimal

    def _optimal_pairs(self, below: tuple[IntArray, ...]) -> tuple[float, list[Region]]:
        product = self._product(group_sizes(below))
        low, middle, high = product.relevant(below)
        everywhere = threshold_runs((low, middle, high))
        rows, columns = undominated_runs(*everywhere, low, high)
        best, i, j = near_best_pairs(rows, columns, product)
        if best == -math.inf:
            return 0.0, [everywhere]
        optimal = product.greatest(pair_counts(rows, columns, i, j))
        value = float(probabilities(np.array(best)))
        return value, regions_of(rows, columns, i[optimal], j[optimal])
