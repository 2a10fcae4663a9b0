"""A test's statistic on given data, and on every ordering of a repeat's values among them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob import Masses, RandomIntervals, RealModel
from impprob.npi._core._allocations import (
    all_orderings,
    allocations,
    digits_of_orderings,
    sampled_orderings,
)
from impprob.npi._reproducibility._cost import Cost
from impprob.toolkit import FloatArray, IntArray, Seed, require_size, run_draws
from impprob.toolkit._runner import run_chunks
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

Sizes: TypeAlias = tuple[int, ...]
Ranges: TypeAlias = FloatArray | IntArray | NDArray[np.complex128]

_STEPS_PER_LISTED_CELL = 200
_BYTES_PER_LISTED_CELL = 12
_CELLS_PER_CHUNK = 2**18
_CELLS_PER_SEARCH = 8
_MOST_DRAWS = 10**7
_MOST_SAMPLED_CELLS = 10**10


@attrs.frozen(eq=False)
class Experiment(Value, ABC):
    """A subclass gives `extremes`, which is all that listing and sampling orderings need.

    `sizes` counts the observations used, and `tied` says whether ties widen the bounds.
    """

    sizes: Sizes
    statistic: float
    tied: bool

    @property
    def may_be_wide(self) -> bool:
        """Whether the counted cdfs can be wider than the best."""
        return self.tied

    @abstractmethod
    def extremes(self, *orderings: IntArray) -> Ranges:
        """The least and the greatest statistic that each ordering allows, as two rows.

        Each sample has an array whose rows hold the intervals that its future values fall in.
        An imaginary part marks a limit that the statistic comes near, but does not reach.
        """

    def largest(self, m: Sizes) -> int | None:
        """For a statistic on the whole numbers from 0, the last of them."""
        return None

    def cells(self, m: Sizes) -> int:
        """The work of one ordering, in array entries."""
        return min(sum(self.sizes), _CELLS_PER_SEARCH * sum(m)) + sum(m)

    def cost(self, m: Sizes) -> Cost:
        """The cost of `exact`."""
        return self.listing_cost(m)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> RealModel:
        """The model of the repeat's statistic, or at least its two extreme distributions."""
        return self.listed(m, executor, progress)

    def joint(self, m: Sizes) -> RandomIntervals | None:
        """The joint law of the least and the greatest statistic, where that is quick."""
        return self.listed(m, None, False) if self.listing_cost(m).is_quick else None

    def digits(self, m: Sizes) -> float:
        """The base-10 logarithm of the number of orderings."""
        return sum(digits_of_orderings(n + 1, k) for n, k in zip(self.sizes, m, strict=True))

    def listing_cost(self, m: Sizes) -> Cost:
        count = 10 ** min(self.digits(m), 290)
        return Cost(
            steps=count * self.cells(m) * _STEPS_PER_LISTED_CELL,
            memory=count * (sum(m) + 10) * _BYTES_PER_LISTED_CELL,
        )

    def listed(self, m: Sizes, executor: Executor | None, progress: bool) -> RandomIntervals:
        """The range of the statistic under every ordering."""
        tables = [
            all_orderings(n + 1, k).astype(np.min_scalar_type(n))
            for n, k in zip(self.sizes, m, strict=True)
        ]
        shape = [len(table) for table in tables]
        count, step = math.prod(shape), max(1, _CELLS_PER_CHUNK // self.cells(m))
        chunks = []
        for start in range(0, count, step):
            rows = np.unravel_index(np.arange(start, min(start + step, count)), shape)
            chunks.append([table[row] for table, row in zip(tables, rows, strict=True)])
        ranges = run_chunks(self._of_chunk, chunks, executor=executor, progress=progress)
        return self._tally(ranges, m, None)

    def sampled(
        self, m: Sizes, draws: int, rng: Seed, executor: Executor | None, progress: bool
    ) -> RealModel:
        """The range of the statistic under uniformly drawn orderings."""
        require_size(draws, _MOST_DRAWS, "draws", "ask for fewer")
        cells = self.cells(m)
        require_size(draws * cells, _MOST_SAMPLED_CELLS, "sampled values", "ask for fewer draws")
        ranges = run_draws(
            partial(self._of_draws, m),
            draws,
            cells_per_draw=cells,
            rng=rng,
            executor=executor,
            progress=progress,
        )
        return self._tally(ranges, m, draws)

    def _of_chunk(self, orderings: list[IntArray]) -> Ranges:
        return self.extremes(*(rows.astype(np.int64) for rows in orderings))

    def _of_draws(self, m: Sizes, draws: int, rng: np.random.Generator) -> Ranges:
        sizes = zip(self.sizes, m, strict=True)
        return self.extremes(*(sampled_orderings(n + 1, k, draws, rng) for n, k in sizes))

    def _corners(self, m: Sizes) -> Ranges:
        """The ranges when each sample's future values all lie in its first or last interval."""
        ends = np.meshgrid(*([0, n] for n in self.sizes))
        return self.extremes(*(np.tile(e.reshape(-1, 1), k) for e, k in zip(ends, m, strict=True)))

    def _tally(self, ranges: Iterable[Ranges], m: Sizes, draws: int | None) -> RandomIntervals:
        # The corners, with no weight, keep the support and infinite expectations true in a sample.
        corners = self._corners(m)
        both = np.hstack([corners, *ranges])
        (lows, low), (highs, high) = (np.unique(ends, return_inverse=True) for ends in both)
        keys = low * len(highs) + high
        pairs, weights = np.unique(keys, return_counts=True)
        np.subtract.at(weights, pairs.searchsorted(keys[: corners.shape[1]]), 1)
        left, right = lows[pairs // len(highs)], highs[pairs % len(highs)]
        return RandomIntervals(
            left.real,
            right.real,
            Masses.from_weights(weights),
            closed=(left.imag == 0, right.imag == 0) if np.iscomplexobj(both) else "both",
            discrete=self.largest(m) is not None,
            draws=draws,
        )


def pairs_below(
    rows: IntArray, other_rows: IntArray, other_intervals: int, reaches: Sequence[IntArray]
) -> IntArray:
    """Pairs of a future value in some interval i, and another in the first `reach[i]` intervals.

    The result has a row for each reach. Few values are searched, and many are tallied by interval.
    """
    intervals, m = len(reaches[0]), rows.shape[1] + other_rows.shape[1]
    if intervals + other_intervals > _CELLS_PER_SEARCH * m:
        # Shifting each ordering past the one before lets one search serve them all.
        row = np.arange(len(rows))[:, None]
        others = (np.sort(other_rows) + row * other_intervals).ravel()
        found = [others.searchsorted(reach[rows] + row * other_intervals) for reach in reaches]
        return np.asarray((found - row * other_rows.shape[1]).sum(axis=2))
    counts = allocations(rows, intervals)
    other_counts = counts if other_rows is rows else allocations(other_rows, other_intervals)
    running = np.zeros((len(rows), other_intervals + 1), np.int64)
    np.cumsum(other_counts, axis=1, out=running[:, 1:])
    return np.array([np.einsum("ij,ij->i", counts, running.take(r, axis=1)) for r in reaches])
