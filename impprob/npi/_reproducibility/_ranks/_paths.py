"""Counting orderings by their rank statistic, without listing them.

For one bound every future value sits on an atom, an end of its interval, and every multiset of
atoms is equally likely. Walk the atoms in rank order. Table k counts the ways to have placed k
values, by the statistic so far. An atom takes any number of values, one at a time: for k
ascending, add table k into table k + 1, shifted by what one more value adds to the statistic.

A level with atoms of both kinds takes all its values at once, since they share a midrank.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import DTypeLike

from impprob.npi._core._allocations import digits_of_orderings, orderings
from impprob.npi._reproducibility._cost import STEPS_PER_NUMPY_CALL, Cost
from impprob.npi._reproducibility._marginals import NEGLIGIBLE
from impprob.npi._reproducibility._ranks._levels import Walk
from impprob.toolkit import BoolArray, FloatArray, IntArray
from impprob.toolkit._runner import run_chunks

Moves: TypeAlias = list[tuple[FloatArray, FloatArray]]
"""For each k, views of table k + 1 and of table k that line up for adding."""

Rows: TypeAlias = list[tuple[FloatArray, int]]
"""Rows of tables, each with a shift in half ranks."""

# Atoms that follow each other through the tables, so that each finds its tables in the cache.
_ATOMS_PER_SWEEP = 8
_PRUNE_FROM_ADDITIONS = 5e7
# One path counts as this much, so that counts can use the whole range of a float.
_UNIT = 2.0**-1020
_MOST_DIGITS_WITH_TIES = 300


@attrs.frozen
class Lattice(ABC):
    """The tables of one statistic, for samples of these `sizes` and repeats of sizes `m`.

    A table has `parts` entries for each rank: 2 where ties give half ranks, and otherwise 1.
    """

    sizes: tuple[int, ...]
    m: tuple[int, ...]
    parts: int

    @property
    @abstractmethod
    def cells(self) -> float:
        """About how many entries the tables have together."""

    @property
    @abstractmethod
    def steps_per_tie(self) -> float:
        """The work of one tied level."""

    @abstractmethod
    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        """Empty tables, for 0 to `sum(m)` values placed."""

    @abstractmethod
    def moves(self, tables: list[FloatArray]) -> tuple[Moves, Moves]:
        """How to place one more value on an atom of each kind."""

    @abstractmethod
    def tied_moves(
        self, old: list[FloatArray], new: list[FloatArray]
    ) -> Iterator[tuple[int, Rows, Rows]]:
        """How to place i values of the second kind on a tied level, and any number of the first.

        Placing j of those takes a source row r to the target row r + j, and adds both their
        shifts to twice the statistic.
        """

    @abstractmethod
    def placed(self, atoms: IntArray) -> FloatArray:
        """The law of the number of future values on so many atoms of each kind."""

    def cost(self, walks: list[Walk]) -> Cost:
        values = sum(self.m)
        kept = min(1, 6.5 * math.sqrt(1 / sum(self.sizes) + 1 / values)) if self.prunes else 1
        ties = sum(int(walk.tied.sum()) for walk in walks)
        atoms = sum(int(walk.atoms.sum() - walk.atoms[:, walk.tied].sum()) for walk in walks)
        steps = atoms * kept * (self.cells + values * STEPS_PER_NUMPY_CALL)
        return Cost(
            steps + ties * self.steps_per_tie,
            memory=8 * self.cells * (3 if ties else 1),
            # With ties the numbers of ways multiply the counts, so each needs half the range.
            digits=self._digits + (_MOST_DIGITS_WITH_TIES if ties else 0),
        )

    @property
    def prunes(self) -> bool:
        """Whether a negligible share of the orderings is left out."""
        return sum(self.sizes) * self.cells > _PRUNE_FROM_ADDITIONS and not self._is_whole

    @property
    def _digits(self) -> float:
        return sum(digits_of_orderings(n + 1, m) for n, m in zip(self.sizes, self.m, strict=True))

    @property
    def _is_whole(self) -> bool:
        """Whether every count fits an int64, which gives exact fractions."""
        sizes = zip(self.sizes, self.m, strict=True)
        return self._digits < 20 and math.prod(orderings(n + 1, m) for n, m in sizes) < 2**63

    def walk(self, walk: Walk, progress: bool) -> list[FloatArray]:
        """The tables after the last atom."""
        tables = self.tables(np.int64 if self._is_whole else np.float64)
        tables[0].flat[0] = 1 if self._is_whole else max(_UNIT, 10.0 ** -min(self._digits, 308))
        stage = partial(self._stage, tables, self.moves(tables))
        with np.errstate():  # restores the buffer size
            np.setbufsize(512)  # with more, numpy copies short rows before it adds them
            list(run_chunks(stage, list(_stages(walk)), progress=progress))
        return tables

    def _stage(self, tables: list[FloatArray], moves: tuple[Moves, Moves], stage: _Stage) -> None:
        if stage.kinds is None:
            self._tie(tables, *(stage.after - stage.before).tolist())
            return
        # The next few atoms, each one table behind the atom before it.
        first, last = self._likely(stage.before)[0], self._likely(stage.after)[1]
        lanes = [
            [None] * lag + moves[kind][first:last] for lag, kind in enumerate(stage.kinds.tolist())
        ]
        for target, source in filter(None, chain.from_iterable(zip_longest(*lanes))):
            np.add(target, source, target)

    def _tie(self, tables: list[FloatArray], first_kind: int, second_kind: int) -> None:
        """Take a tied level, on whose a atoms i values fall in C(a + i - 1, i) ways."""
        dtype, old = tables[0].dtype, [table.copy() for table in tables]
        for table in tables:
            table.fill(0)
        first_ways, second_ways = (
            np.array([orderings(atoms, i) for i in range(most + 1)], dtype)
            for atoms, most in ((first_kind, self.m[-1]), (second_kind, self.m[0]))
        )
        rows = np.arange(len(first_ways))
        ways = np.tril(first_ways[np.abs(rows[:, None] - rows)])
        most = self._likely(np.array([0, second_kind]))[1]
        for i, sources, targets in self.tied_moves(old, tables):
            while sources and not sources[-1][0].any():
                sources.pop()
            if not sources or i > most:
                continue
            block = np.zeros((len(sources), max(len(row) + at for row, at in sources)), dtype)
            for line, (row, shift) in zip(block, sources, strict=True):
                line[shift : shift + len(row)] = row
            block = (second_ways[i] * ways[: len(targets), : len(sources)]) @ block
            for line, (row, shift) in zip(block, targets, strict=True):
                row = row[shift : shift + len(line)]
                row += line[: len(row)]

    def _likely(self, passed: IntArray) -> tuple[int, int]:
        """The fewest and most values on these atoms, but for a negligible share of orderings."""
        if not self.prunes:
            return 0, sum(self.m)
        placed = self.placed(passed)
        # Each sweep cuts off two tails, and there are no more sweeps than atoms.
        allowed = NEGLIGIBLE / (2 * (sum(self.sizes) + 2))
        too_few, too_many = (np.cumsum(placed[::way]).searchsorted(allowed) for way in (1, -1))
        return int(too_few), len(placed) - 1 - int(too_many)


@attrs.frozen(eq=False)
class _Stage:
    """A tied level, or the `kinds` of a few untied atoms; and the atoms passed of each kind."""

    kinds: BoolArray | None
    before: IntArray
    after: IntArray


def _stages(walk: Walk) -> Iterator[_Stage]:
    passed, start = np.zeros(2, np.int64), 0
    for stop in [*np.flatnonzero(walk.tied).tolist(), None]:
        untied = walk.atoms[:, start:stop]
        kinds = (untied[1] > 0).repeat(untied.sum(axis=0))
        for first in range(0, len(kinds), _ATOMS_PER_SWEEP):
            few = kinds[first : first + _ATOMS_PER_SWEEP]
            yield _Stage(few, passed, passed := passed + np.bincount(few, minlength=2))
        if stop is not None:
            yield _Stage(None, passed, passed := passed + walk.atoms[:, stop])
            start = stop + 1
