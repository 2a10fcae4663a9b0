"""The statistic of a repeat, on every ordering of its values among the observed ones."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np

from impprob import Masses, RandomIntervals, RealModel
from impprob.npi._core._allocations import all_orderings, digits_of_orderings, sampled_orderings
from impprob.npi._reproducibility._conclusions import Side
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._marginals import Marginals
from impprob.toolkit import BoolArray, FloatArray, IntArray, Seed, require_size, run_draws
from impprob.toolkit._runner import run_chunks
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

Sizes: TypeAlias = tuple[int, ...]

CELLS_PER_CHUNK = 2**18
CELLS_PER_SEARCH = 8
STEPS_PER_LISTED_CELL = 200

_BYTES_PER_LISTED_CELL = 12
_MOST_DRAWS = 10**7
_MOST_SAMPLED_CELLS = 10**10


@attrs.frozen(eq=False)
class Ranges:
    """The least and the greatest statistic that each of some orderings allows, as two rows."""

    ends: FloatArray
    is_limit: BoolArray | None = None
    """Marks the ends that the statistic comes near, but does not reach."""

    @staticmethod
    def joined(parts: Sequence[Ranges]) -> Ranges:
        limits = [part.is_limit for part in parts if part.is_limit is not None]
        ends = np.hstack([part.ends for part in parts], dtype=np.float64)
        return Ranges(ends, np.hstack(limits) if limits else None)


@attrs.frozen(eq=False)
class Experiment(Value, ABC):
    """A subclass gives `extremes`, which is all that listing and sampling orderings need.

    `sizes` counts the observations of each sample. The other methods are faster routes.
    """

    sizes: Sizes

    @property
    def may_be_wide(self) -> bool:
        """Whether the counted cdfs can be wider than the best."""
        return False

    @property
    def may_reject_either_way(self) -> bool:
        """False if no ordering allows both a low and a high rejection."""
        return True

    @property
    def step(self) -> float:
        """The distance between the values of a statistic that has a `largest` one."""
        return 1

    @abstractmethod
    def extremes(self, *orderings: IntArray) -> Ranges:
        """Each sample has an array whose rows hold the intervals that its future values fall in."""

    def largest(self, m: Sizes) -> float | None:
        """For a statistic on the multiples of `step` from 0, the last of them."""
        return None

    def cells(self, m: Sizes) -> int:
        """The work of one ordering, in array entries."""
        return min(sum(self.sizes), CELLS_PER_SEARCH * sum(m)) + sum(m)

    def cost(self, m: Sizes) -> Cost:
        """The cost of `exact`."""
        return self.listing_cost(m)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> RealModel:
        """The model of the repeat's statistic, or at least its two extreme distributions."""
        return self.listed(m, executor, progress)

    def series(self, m: Sizes) -> Marginals | None:
        """The two extreme distributions from their moments, where those are known."""
        return None

    def joint(self, m: Sizes, marginals: Marginals) -> RandomIntervals | None:
        """The joint law of the least and the greatest statistic, where that is quick."""
        return self.listed(m, None, False) if self.listing_cost(m).is_quick else None

    def limit(self, side: Side) -> float | None:
        """The lower probability of rejecting on this side as m grows without end, if known."""
        return None

    def digits(self, m: Sizes) -> float:
        """The base-10 logarithm of the number of orderings."""
        return sum(digits_of_orderings(n + 1, k) for n, k in zip(self.sizes, m, strict=True))

    def listing_cost(self, m: Sizes) -> Cost:
        count = 10 ** min(self.digits(m), 290)
        return Cost(
            steps=count * self.cells(m) * STEPS_PER_LISTED_CELL,
            memory=count * (sum(m) + 10) * _BYTES_PER_LISTED_CELL,
        )

    def listed(self, m: Sizes, executor: Executor | None, progress: bool) -> RandomIntervals:
        """The range of the statistic under every ordering."""
        tables = [
            all_orderings(n + 1, k).astype(np.min_scalar_type(n))
            for n, k in zip(self.sizes, m, strict=True)
        ]
        chunks = [
            [table[row] for table, row in zip(tables, rows, strict=True)]
            for rows in combinations_in_chunks([len(table) for table in tables], self.cells(m))
        ]
        ranges = run_chunks(self._of_chunk, chunks, executor=executor, progress=progress)
        return self._tally(ranges, m)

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
        return self._tally(ranges, m, draws=draws)

    def _of_chunk(self, orderings: list[IntArray]) -> Ranges:
        return self.extremes(*(rows.astype(np.int64) for rows in orderings))

    def _of_draws(self, m: Sizes, draws: int, rng: np.random.Generator) -> Ranges:
        sizes = zip(self.sizes, m, strict=True)
        return self.extremes(*(sampled_orderings(n + 1, k, draws, rng) for n, k in sizes))

    def _corners(self, m: Sizes) -> Ranges:
        """The ranges when each sample's future values all lie in its first or last interval."""
        ends = np.meshgrid(*([0, n] for n in self.sizes))
        return self.extremes(*(np.tile(e.reshape(-1, 1), k) for e, k in zip(ends, m, strict=True)))

    def _paired(self, ends: FloatArray) -> FloatArray:
        """The ends of each range in order, even if the statistic is not quite monotone."""
        return np.array([ends.min(axis=0), ends.max(axis=0)])

    def _tally(
        self,
        ranges: Iterable[Ranges],
        m: Sizes,
        *,
        draws: int | None = None,
        weights: FloatArray | None = None,
    ) -> RandomIntervals:
        """The distinct ranges, each with the weight of the orderings that have it."""
        # The corners, with no weight, keep the support and infinite expectations true in a sample.
        corners = self._corners(m)
        found, extra = Ranges.joined([corners, *ranges]), corners.ends.shape[1]
        ends = np.hstack([self._paired(corners.ends), self._paired(found.ends[:, extra:])])
        is_limit = np.zeros(ends.shape, bool) if found.is_limit is None else found.is_limit
        low, high = (
            2 * np.unique(values, return_inverse=True)[1] + flags
            for values, flags in zip(ends, is_limit, strict=True)
        )
        keys = low * (high.max() + 1) + high
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.zeros(len(first), np.int64 if weights is None else weights.dtype)
        np.add.at(totals, position[extra:], 1 if weights is None else weights)
        return RandomIntervals(
            ends[0, first],
            ends[1, first],
            Masses.from_weights(totals),
            closed=(~is_limit[0, first], ~is_limit[1, first]),
            discrete=self.largest(m) is not None,
            draws=draws,
        )


def combinations_in_chunks(lengths: Sequence[int], cells: int) -> list[tuple[IntArray, ...]]:
    """Every choice of one row from each of tables of these lengths, a chunk at a time."""
    count, size = math.prod(lengths), max(1, CELLS_PER_CHUNK // cells)
    return [
        np.unravel_index(np.arange(start, min(start + size, count)), lengths)
        for start in range(0, count, size)
    ]
