"""The law of U in a repeat: the number of pairs with x > y, and half of those with x = y."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from impprob.npi._reproducibility._beta_binomial import masses
from impprob.npi._reproducibility._classes import Classes, Placed
from impprob.npi._reproducibility._cost import STEPS_PER_NUMPY_CALL
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import Marginals
from impprob.npi._reproducibility._ranks._levels import coarsened
from impprob.npi._reproducibility._ranks._moments import SmallRepeats
from impprob.npi._reproducibility._ranks._paths import Lattice, Moves, Rows
from impprob.npi._reproducibility._ranks._routes import RankStatistic, odd_chance
from impprob.npi._reproducibility._ranks._spread import (
    LEVELS_FOR_CURVATURES,
    Scores,
    Spread,
    curvatures,
    urn_variance,
)
from impprob.toolkit import FloatArray, IntArray


@attrs.frozen(eq=False)
class Pairs(RankStatistic):
    """The first row of `cuts` is that of y, and the second that of x."""

    def largest(self, m: Sizes) -> int:
        return m[0] * m[1]

    @cached_property
    def _ends(self) -> IntArray:
        """For y and for x, the levels of the support's two ends."""
        filled = self.cuts > 0
        return np.array([filled.argmax(axis=1), self.levels - 1 - filled[:, ::-1].argmax(axis=1)]).T

    @property
    def data(self) -> IntArray:
        """`cuts` without the support's ends."""
        data = self.atoms(False)
        data[[0, 1], self._ends[[0, 1], [1, 0]]] -= 1
        return data

    @property
    def observed(self) -> float:
        """U of the data."""
        y, x = self.data
        return int(x @ (2 * y.cumsum() - y)) / 2

    def atoms(self, high: bool) -> IntArray:
        atoms = self.cuts.copy()
        atoms[[0, 1], self._ends[[0, 1], [int(high), int(not high)]]] -= 1
        return atoms

    def inner_atoms(self) -> IntArray | None:
        return self.cuts[:, 1:-1] if (self.cuts[:, [0, -1]] == 1).all() else None

    @cached_property
    def classes(self) -> tuple[Classes, Classes]:
        return Classes.from_cuts(self.cuts[1]), Classes.from_cuts(self.cuts[0])

    @cached_property
    def _reaches(self) -> list[list[IntArray]]:
        """For each bound and class of x, how many classes of y lie below it, and not above it."""
        x, y = self.classes
        return [
            [of_y.searchsorted(of_x, "left"), of_y.searchsorted(of_x, "right")]
            for of_x, of_y in ((x.left, y.right), (x.right, y.left))
        ]

    def extreme(self, high: bool, *placed: Placed) -> FloatArray:
        x, y = placed
        return x.pairs(y, self._reaches[high]) / 2

    def lattice(self, m: Sizes) -> _PairLattice:
        return _PairLattice(self.sizes, m, round(1 / self.step))

    def counted(self, m: Sizes, progress: bool) -> Marginals:
        lattice, laws = self.lattice(m), []
        for walk in self.walks:
            laws += lattice.laws(lattice.walk(walk, progress), is_open=walk.is_open)
        return Marginals.from_weights(laws[0], laws[1], pruned=lattice.prunes, step=self.step)

    def small_repeats(self, order: int) -> SmallRepeats:
        return _SmallPairs(order)

    @cached_property
    def _kernels(self) -> list[_Kernel]:
        return [_Kernel.of(self.atoms(high)) for high in (False, True)]

    def spread(self, m: Sizes, high: bool) -> Spread:
        kernel, (mx, my) = self._kernels[high], m
        vx, vy = (urn_variance(k, n + 1) for k, n in zip(m, self.sizes, strict=True))
        interaction, levels = vx * vy * kernel.interaction, kernel.coarse.shape[1]
        h, zeros = np.tri(levels) - np.eye(levels) / 2, np.zeros((levels, levels))
        return Spread(
            mean=mx * my * kernel.mean,
            variance=my**2 * vx * kernel.of_x + mx**2 * vy * kernel.of_y + interaction,
            curvatures=curvatures(
                np.block([[zeros, h], [h.T, zeros]]), list(kernel.coarse[::-1]), m
            ),
            scores=(kernel.x_scores.scaled(my, mx), kernel.y_scores.scaled(mx, my)),
        )

    def odd_ties(self, m: Sizes) -> FloatArray:
        y, x = self.cuts[:, self.cuts.all(axis=0)]
        return np.array(
            [odd_chance(a, n + 1, k) for a, n, k in zip((x, y), self.sizes, m, strict=True)]
        )


@attrs.frozen(eq=False)
class _Kernel:
    """The mean of h = 1{x > y} + 1{x = y}/2 on the atoms, and its three components of variance."""

    mean: float
    of_x: float
    of_y: float
    interaction: float
    x_scores: Scores
    y_scores: Scores
    coarse: IntArray

    @staticmethod
    def of(atoms: IntArray) -> _Kernel:
        totals = atoms.sum(axis=1, keepdims=True)
        (y, x), (y_below, x_below) = atoms / totals, (atoms.cumsum(axis=1) - atoms / 2) / totals
        mean = float(x @ y_below)
        of_x, of_y = float(x @ (y_below - mean) ** 2), float(y @ (1 - x_below - mean) ** 2)
        interaction = mean - float(x @ y) / 4 - mean**2 - of_x - of_y
        scores = Scores.of(y_below, atoms[1]), Scores.of(-x_below, atoms[0])
        return _Kernel(
            mean, of_x, of_y, interaction, *scores, coarsened(atoms, LEVELS_FOR_CURVATURES)
        )


class _SmallPairs(SmallRepeats):
    @property
    def shape(self) -> Sizes:
        return self.order + 1, self.order + 1

    def placed(self, state: Sizes, first: int, second: int) -> tuple[Sizes, int]:
        kx, ky = state
        return (kx + second, ky + first), second * (2 * ky + first)

    def largest(self, state: Sizes) -> int:
        return state[0] * state[1]

    def atoms_by_sample(self, atoms: IntArray) -> tuple[int, ...]:
        return int(atoms[1]), int(atoms[0])


class _PairLattice(Lattice):
    """Table k has a row for each split of k into kx + ky, and a column for each U.

    A value on an atom of x adds ky to U. Splits of one k have nearly the same range of U, so the
    tables are nearly full.
    """

    @property
    def cells(self) -> float:
        few, many = sorted(self.m)
        return self.parts * (few + 1) ** 2 * ((many + 1) ** 2 - few * many + 0.6 * few**2) / 2

    @property
    def steps_per_tie(self) -> float:
        mx, my = (size + 1 for size in self.m)
        return mx**2 * my * (mx * my * (1.5 + my / 40) + 1.2 * STEPS_PER_NUMPY_CALL)

    def _splits(self, k: int) -> range:
        """The kx of each row."""
        return range(max(0, k - self.m[1]), min(k, self.m[0]) + 1)

    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        # The last row is spare: a sheared view may overrun the others, with zeros only.
        splits = map(self._splits, range(sum(self.m) + 1))
        return [
            np.zeros((len(rows) + 1, self.parts * max(kx * (k - kx) for kx in rows) + 1), dtype)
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
            start = (old.start + 1 - new.start) * after.shape[1] + self.parts * (k - old.start)
            strides = after.strides[0] - self.parts * after.itemsize, after.itemsize
            of_x.append((as_strided(after.ravel()[start:], source.shape, strides), source))
        return of_y, of_x

    def _rows(self, tables: list[FloatArray], kx: int) -> list[FloatArray]:
        """The counts by U, for each ky."""
        return [
            tables[kx + ky][min(kx, self.m[1] - ky), : self.parts * kx * ky + 1]
            for ky in range(self.m[1] + 1)
        ]

    def tied_moves(
        self, old: list[FloatArray], new: list[FloatArray]
    ) -> Iterator[tuple[int, Rows, Rows]]:
        # Placing i of x, while ky becomes ky', adds i (ky + ky') to 2U.
        targets = [self._rows(new, kx) for kx in range(self.m[0] + 1)]
        for kx in range(self.m[0] + 1):
            sources = self._rows(old, kx)
            if any(row.any() for row in sources):
                for i, rows in enumerate(targets[kx:]):
                    shifts = [i * ky for ky in range(len(rows))]
                    yield i, [*zip(sources, shifts, strict=True)], [*zip(rows, shifts, strict=True)]

    def placed(self, atoms: IntArray) -> FloatArray:
        of_x, of_y = (
            masses(m, a, n + 1 - a)
            for m, n, a in zip(self.m, self.sizes, atoms[::-1].tolist(), strict=True)
        )
        return np.convolve(of_x, of_y)

    def laws(self, tables: list[FloatArray], *, is_open: bool) -> list[FloatArray]:
        """The counts by U; after an open walk, for the low and for the high bound.

        Then the other x lie below, and the other y above, all else; or the reverse.
        """
        if not is_open:
            return [tables[-1][0]]
        lowest, highest = np.zeros((2, tables[-1].shape[1]), tables[-1].dtype)
        for k, table in enumerate(tables):
            lowest[: table.shape[1]] += table.sum(axis=0)
            for kx, row in zip(self._splits(k), table, strict=False):
                length = self.parts * kx * (k - kx) + 1
                np.add(highest[-length:], row[:length], highest[-length:])
        return [lowest, highest]
