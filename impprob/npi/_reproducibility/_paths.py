"""Counting orderings by their rank statistic, without listing them.

For one bound every future value sits on an atom, an end of its interval, and every multiset of
atoms is equally likely. Walk the atoms in rank order. Table k counts the ways to have placed k
values, by the statistic so far. An atom takes any number of values, one at a time: for k
ascending, add table k into table k + 1, shifted by what one more value adds to the statistic.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import partial
from itertools import chain, zip_longest
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import DTypeLike

from impprob.npi._core._allocations import digits_of_orderings, log_count_masses, orderings
from impprob.npi._reproducibility._cost import STEPS_PER_NUMPY_CALL, Cost
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.toolkit import BoolArray, FloatArray
from impprob.toolkit._runner import run_chunks

Moves: TypeAlias = list[tuple[FloatArray, FloatArray]]
"""For each k, views of table k + 1 and of table k that line up for adding."""

# Atoms that follow each other through the tables, so that each finds its tables in the cache.
_ATOMS_PER_SWEEP = 8
_PRUNE_FROM_ADDITIONS = 5e7
# One path counts as this much, so that counts can use the whole range of a float.
_UNIT = 2.0**-1020


@attrs.frozen
class Lattice(ABC):
    """The tables of one statistic, for samples of these `sizes` and repeats of sizes `m`.

    Atoms are of two kinds, false and true. The walk leaves out each sample's outermost atom,
    the only one in which the two bounds differ unless there are ties; `close` accounts for it.
    """

    sizes: tuple[int, ...]
    m: tuple[int, ...]

    @property
    @abstractmethod
    def cells(self) -> float:
        """About how many entries the tables have together."""

    @abstractmethod
    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        """Empty tables, for 0 to `sum(m)` values placed."""

    @abstractmethod
    def moves(self, tables: list[FloatArray]) -> tuple[Moves, Moves]:
        """How to place one more value on an atom of each kind."""

    @abstractmethod
    def close(self, tables: list[FloatArray], *, high: bool) -> FloatArray:
        """Counts by statistic, when the values still to place add least, or add most."""

    @abstractmethod
    def atoms_by_sample(self, kinds: BoolArray) -> tuple[int, ...]:
        """How many of these atoms belong to each sample."""

    def cost(self, walks: int) -> Cost:
        atoms, values = sum(self.sizes) + 1, sum(self.m)
        kept = min(1, 6.5 * math.sqrt(1 / atoms + 1 / values)) if self._prunes else 1
        steps = walks * atoms * kept * (self.cells + values * STEPS_PER_NUMPY_CALL)
        return Cost(steps, memory=8 * self.cells, digits=self._digits)

    def marginals(
        self,
        lower: BoolArray,
        upper: BoolArray,
        *,
        closing: tuple[bool, bool] = (False, True),
        progress: bool,
    ) -> Marginals:
        """Count along the atoms of each bound; where those agree, one walk serves both."""
        tables = self._walk(lower, progress)
        lowest = self.close(tables, high=closing[0])
        if not np.array_equal(lower, upper):
            del tables  # two sets may not fit in memory
            tables = self._walk(upper, progress)
        highest = self.close(tables, high=closing[1])
        return Marginals.from_weights(lowest, highest, pruned=self._prunes)

    @property
    def _digits(self) -> float:
        return sum(digits_of_orderings(n + 1, m) for n, m in zip(self.sizes, self.m, strict=True))

    @property
    def _is_whole(self) -> bool:
        """Whether every count fits an int64, which gives exact fractions."""
        sizes = zip(self.sizes, self.m, strict=True)
        return self._digits < 20 and math.prod(orderings(n + 1, m) for n, m in sizes) < 2**63

    @property
    def _prunes(self) -> bool:
        return sum(self.sizes) * self.cells > _PRUNE_FROM_ADDITIONS and not self._is_whole

    def _walk(self, kinds: BoolArray, progress: bool) -> list[FloatArray]:
        tables = self.tables(np.int64 if self._is_whole else np.float64)
        tables[0].flat[0] = 1 if self._is_whole else max(_UNIT, 10.0 ** -min(self._digits, 308))
        sweep = partial(self._sweep, kinds, self.moves(tables))
        with np.errstate():  # restores the buffer size
            np.setbufsize(512)  # with more, numpy copies short rows before it adds them
            list(run_chunks(sweep, range(0, len(kinds), _ATOMS_PER_SWEEP), progress=progress))
        return tables

    def _sweep(self, kinds: BoolArray, moves: tuple[Moves, Moves], start: int) -> None:
        """Take the next few atoms, each one table behind the atom before it."""
        stop = start + _ATOMS_PER_SWEEP
        first, last = self._likely(kinds[:start])[0], self._likely(kinds[:stop])[1]
        lanes = [
            [None] * lag + moves[kind][first:last]
            for lag, kind in enumerate(kinds[start:stop].tolist())
        ]
        for target, source in filter(None, chain.from_iterable(zip_longest(*lanes))):
            np.add(target, source, target)

    def _likely(self, kinds: BoolArray) -> tuple[int, int]:
        """The fewest and most values on these atoms, but for a negligible share of orderings."""
        if not self._prunes:
            return 0, sum(self.m)
        masses = np.ones(1)
        for n, m, atoms in zip(self.sizes, self.m, self.atoms_by_sample(kinds), strict=True):
            if atoms:
                masses = np.convolve(masses, np.exp(log_count_masses(m, atoms, n + 1 - atoms)))
        # Each sweep cuts off two tails.
        allowed = NEGLIGIBLE / (2 * math.ceil(sum(self.sizes) / _ATOMS_PER_SWEEP))
        too_few, too_many = (np.cumsum(masses[::way]).searchsorted(allowed) for way in (1, -1))
        return int(too_few), len(masses) - 1 - int(too_many)
