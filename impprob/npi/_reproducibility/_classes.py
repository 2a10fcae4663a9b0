"""Statistics that cannot tell some intervals apart, such as all those inside a group of ties.

Such intervals form a class. The numbers of future values in the classes are
Dirichlet-multinomial, so listing or drawing them costs what the classes do, however large m is.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np

from impprob import Masses, RandomIntervals, RealModel, Steps
from impprob.npi._core._allocations import (
    allocations,
    digits_of_orderings,
    orderings,
    sampled_orderings,
)
from impprob.npi._reproducibility._beta_binomial import likely, log_ways
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import (
    CELLS_PER_CHUNK,
    CELLS_PER_SEARCH,
    STEPS_PER_LISTED_CELL,
    Experiment,
    Ranges,
    Sizes,
    combinations_in_chunks,
)
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.toolkit import BoolArray, FloatArray, IntArray
from impprob.toolkit._runner import run_chunks

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CELLS_PER_DRAWN_COUNT = 4
_MOST_VALUES_TABULATED = 10**7
_STEPS_PER_TERM = 30
_STEPS_PER_LIKELY_COUNT = 400
_WHOLE_DIGITS = 15.9  # floats add whole numbers exactly up to 2^53


@attrs.frozen(eq=False)
class Classes:
    """A sample's classes in rising order: the intervals in each, and the levels of its ends."""

    sizes: IntArray
    left: IntArray
    right: IntArray

    @staticmethod
    def from_cuts(cuts: IntArray, first_level: int = 0) -> Classes:
        """The classes, from the number of cut points on each level, with the support's ends."""
        levels = np.flatnonzero(cuts)
        # The intervals inside a level alternate with the one that leads to the next.
        sizes = np.column_stack([cuts[levels] - 1, np.ones_like(levels)]).ravel()[:-1]
        ends = levels.repeat(2) + first_level
        filled = sizes > 0
        return Classes(sizes[filled], ends[:-1][filled], ends[1:][filled])

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def of_interval(self) -> IntArray:
        """The class of each interval."""
        return np.arange(len(self)).repeat(self.sizes)

    def merged(self, *, right: bool) -> IntArray:
        """`sizes`, with all the classes that share this end counted under the first of them."""
        _, first = np.unique(self.right if right else self.left, return_index=True)
        sizes = np.zeros_like(self.sizes)
        sizes[first] = np.add.reduceat(self.sizes, first)
        return sizes


@attrs.frozen(eq=False)
class Counts:
    """Orderings of m values, each as the number of values in each class (along the last axis)."""

    counts: IntArray
    m: int

    def total(self, values: IntArray | BoolArray) -> IntArray:
        """The sum over the future values of the entry for each one's class."""
        return np.asarray(self.counts @ values.astype(np.int64))

    def pairs(self, other: Placed, reaches: Sequence[IntArray]) -> IntArray:
        """The pairs of a value in class i and another's in its first `reach[i]`, summed."""
        assert isinstance(other, Counts)
        running = np.zeros((*other.counts.shape[:-1], other.counts.shape[-1] + 1), np.int64)
        np.cumsum(other.counts, axis=-1, out=running[..., 1:])
        below = sum(running.take(reach, axis=-1) for reach in reaches)
        if self.counts.shape[:-1] != other.counts.shape[:-1]:  # a column against a row of them
            return np.asarray(self.counts[:, 0] @ np.asarray(below, np.float64)[0].T)
        return np.asarray(np.einsum("...i,...i->...", self.counts, below))


@attrs.frozen(eq=False)
class Picks:
    """Orderings of far fewer values than classes, each as a row with the class of each value."""

    rows: IntArray
    classes: int

    @property
    def m(self) -> int:
        return int(self.rows.shape[1])

    def total(self, values: IntArray | BoolArray) -> IntArray:
        return np.asarray(values[self.rows].sum(axis=1))

    def pairs(self, other: Placed, reaches: Sequence[IntArray]) -> IntArray:
        assert isinstance(other, Picks)
        # Shifting each ordering past the one before lets one search serve them all.
        row = np.arange(len(self.rows))[:, None]
        others = (np.sort(other.rows) + row * other.classes).ravel()
        found = [others.searchsorted(reach[self.rows] + row * other.classes) for reach in reaches]
        return np.asarray((found - row * other.m).sum(axis=(0, 2)))


Placed: TypeAlias = Counts | Picks


@attrs.frozen(eq=False)
class ByClass(Experiment):
    """A subclass gives `classes` and `extreme`. Its `exact` sums over the likely counts."""

    @property
    @abstractmethod
    def classes(self) -> tuple[Classes, ...]:
        """The classes of each sample."""

    @abstractmethod
    def extreme(self, high: bool, *placed: Placed) -> FloatArray | IntArray:
        """The least or the greatest statistic: x on left or on right ends, and y on the others."""

    def cells(self, m: Sizes) -> int:
        classes = sum(map(len, self.classes))
        by_value = min(classes, CELLS_PER_SEARCH * sum(m)) + sum(m)
        return min(by_value, _CELLS_PER_DRAWN_COUNT * classes)

    def extremes(self, *orderings: IntArray) -> Ranges:
        picks = [
            Picks(classes.of_interval[rows], len(classes))
            for classes, rows in zip(self.classes, orderings, strict=True)
        ]
        if sum(map(len, self.classes)) > CELLS_PER_SEARCH * sum(each.m for each in picks):
            return self._ranges(picks)
        return self._ranges([Counts(allocations(p.rows, p.classes), p.m) for p in picks])

    def _ranges(self, placed: Sequence[Placed]) -> Ranges:
        return Ranges(np.array([self.extreme(high, *placed) for high in (False, True)], float))

    def _of_draws(self, m: Sizes, draws: int, rng: np.random.Generator) -> Ranges:
        if _CELLS_PER_DRAWN_COUNT * sum(map(len, self.classes)) > self.cells(m):
            sizes = zip(self.sizes, m, strict=True)
            return self.extremes(*(sampled_orderings(n + 1, k, draws, rng) for n, k in sizes))
        return self._ranges(
            [
                Counts(rng.multinomial(k, rng.dirichlet(classes.sizes, draws)), k)
                for classes, k in zip(self.classes, m, strict=True)
            ]
        )

    def _corners(self, m: Sizes) -> Ranges:
        placed = []
        for classes, k, last in zip(self.classes, m, ([0, 0, 1, 1], [0, 1, 0, 1]), strict=False):
            counts = np.zeros((4, len(classes)), np.int64)
            counts[range(4), np.negative(last)] = k
            placed.append(Counts(counts, k))
        return self._ranges(placed)

    def listing_cost(self, m: Sizes) -> Cost:
        classes = [len(each) for each in self.classes]
        count = 10 ** min(sum(map(digits_of_orderings, classes, m)), 290)
        cells = count * (sum(classes) + 10)
        return Cost(cells * STEPS_PER_LISTED_CELL, memory=24 * cells)

    def listed(self, m: Sizes, executor: Executor | None, progress: bool) -> RandomIntervals:
        whole = self.digits(m) < _WHOLE_DIGITS
        tables = [
            _weighted_counts(classes.sizes, k, whole=whole, pruned=False)
            for classes, k in zip(self.classes, m, strict=True)
        ]
        lengths = [len(weights) for _, weights in tables]
        chunks = combinations_in_chunks(lengths, sum(map(len, self.classes)))
        work = partial(self._of_rows, [counts for counts, _ in tables], m)
        ranges = run_chunks(work, chunks, executor=executor, progress=progress)
        weights = math.prod(np.ix_(*(weights for _, weights in tables)), start=np.int64(1))
        return self._tally(ranges, m, weights=np.ravel(weights))

    def _of_rows(self, tables: list[IntArray], m: Sizes, rows: tuple[IntArray, ...]) -> Ranges:
        parts = zip(tables, rows, m, strict=True)
        return self._ranges([Counts(table[row], k) for table, row, k in parts])

    def cost(self, m: Sizes) -> Cost:
        return self.summing_cost(m)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> RealModel:
        return self.summed(m, progress)

    def summing_cost(self, m: Sizes) -> Cost:
        steps = memory = 0.0
        for high in (False, True):
            rows = list(map(_likely_rows, self._atoms(high), m))
            terms = math.prod(rows)
            steps += terms * _STEPS_PER_TERM * (1 if self._tabulates(m) else 10)
            steps += sum(rows) * _STEPS_PER_LIKELY_COUNT * max(map(len, self.classes))
            memory = 40 * sum(rows) * max(map(len, self.classes))
            memory += 0 if self._tabulates(m) else 50 * terms
        return Cost(steps, memory)

    def summed(self, m: Sizes, progress: bool) -> Marginals:
        """The two extreme laws, each as a sum over the numbers of values on each level."""
        whole = self.digits(m) < _WHOLE_DIGITS
        laws = [self._summed(m, high, whole, progress) for high in (False, True)]
        return Marginals(laws[0], laws[1], pruned=not whole)

    def _atoms(self, high: bool) -> list[IntArray]:
        return [each.merged(right=high != i) for i, each in enumerate(self.classes)]

    def _tabulates(self, m: Sizes) -> bool:
        largest = self.largest(m)
        return largest is not None and largest / self.step < _MOST_VALUES_TABULATED

    def _summed(self, m: Sizes, high: bool, whole: bool, progress: bool) -> Steps:
        (first, first_weights), *others = (
            _weighted_counts(atoms, k, whole=whole, pruned=not whole)
            for atoms, k in zip(self._atoms(high), m, strict=True)
        )
        across, across_weights = others[0] if others else (first, np.ones(1))
        size = max(1, 2 * CELLS_PER_CHUNK // len(across_weights))
        least = 0 if whole else NEGLIGIBLE / 16 / len(first) / len(across_weights)

        def terms(start: int) -> tuple[FloatArray, FloatArray]:
            rows = slice(start, start + size)
            # Both tables have their heaviest rows first, so the light pairs are at the end.
            columns = slice(
                1 + np.count_nonzero(across_weights[1:] * first_weights[start] >= least)
            )
            second = [Counts(across[None, columns], m[1])] if others else []
            values = self.extreme(high, Counts(first[rows, None], m[0]), *second)
            weights = np.outer(first_weights[rows], across_weights[columns])
            return self._gathered(values.ravel(), weights.ravel(), m)

        parts = list(run_chunks(terms, range(0, len(first), size), progress=progress))
        if not whole:  # what was left out goes to the far end
            far_end = self._corners(m).ends.max() if high else self._corners(m).ends.min()
            parts.append((np.array([far_end], np.float64), np.array([NEGLIGIBLE])))
        values, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
        values, weights = self._gathered(values, weights, m)
        return Steps.unchecked(
            values, Masses.from_weights(weights.astype(np.int64) if whole else weights)
        )

    def _gathered(
        self, values: FloatArray | IntArray, weights: FloatArray, m: Sizes
    ) -> tuple[FloatArray, FloatArray]:
        """The distinct values, and the total weight of each."""
        if not self._tabulates(m):
            distinct, position = np.unique(values, return_inverse=True)
            return distinct.astype(np.float64), np.bincount(position, weights).astype(np.float64)
        totals = np.bincount((values / self.step).astype(np.int64), weights).astype(np.float64)
        filled = np.flatnonzero(totals)
        return np.asarray(filled * self.step, np.float64), totals[filled]


def _likely_rows(sizes: IntArray, m: int) -> float:
    """About how many rows `_weighted_counts` keeps when it prunes."""
    sizes, total = sizes[sizes > 0], int(sizes.sum())
    shares = np.sort(sizes)[:-1] / total
    variances = shares * (1 - shares) * m * (m + total) / (total + 1)
    # Nine deviations on each side, or the geometric tail of a class with few intervals.
    deviations = np.sqrt(variances)
    widths = np.minimum(9 * deviations, shares * m) + 9 * deviations + 25 / math.log1p(total / m)
    every = 10 ** min(digits_of_orderings(len(sizes), m), 150)
    return min(every, math.prod((np.minimum(widths, m) + 1).tolist()))


def _weighted_counts(
    sizes: IntArray, m: int, *, whole: bool, pruned: bool
) -> tuple[IntArray, FloatArray]:
    """The ways to share m values among classes of these sizes, and the weight of each.

    A weight is the number of orderings if that is `whole`. Otherwise it is the probability, and
    the heaviest come first.
    """
    total, filled = int(sizes.sum()), np.flatnonzero(sizes)
    *free, last = filled[sizes[filled].argsort()].tolist()
    counts = np.zeros((1, len(sizes)), np.int64)
    counts[0, last] = m
    for position in free:
        first, most = 0, m
        if pruned:
            size = int(sizes[position])
            first, most = likely(m, size, total - size)[0][[0, -1]]
        choices = np.maximum(np.minimum(most, counts[:, last]) - first + 1, 0)
        counts = counts.repeat(choices, axis=0)
        taken = first + np.arange(len(counts)) - (choices.cumsum() - choices).repeat(choices)
        counts[:, position] = taken
        counts[:, last] -= taken
    columns = [(int(sizes[i]), counts[:, i]) for i in filled]
    if whole:
        ways = [np.array([orderings(a, k) for k in range(m + 1)])[taken] for a, taken in columns]
        return counts, np.prod(ways, axis=0)
    weights = np.exp(sum(log_ways(a, taken) for a, taken in columns) - log_ways(total, m))
    kept = np.flatnonzero(weights > (NEGLIGIBLE / 16 / len(weights) if pruned else -1))
    kept = kept[(-weights[kept]).argsort()]
    return counts[kept], weights[kept]
