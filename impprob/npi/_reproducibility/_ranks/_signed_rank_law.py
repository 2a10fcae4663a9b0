"""The law of W in a repeat: the sum of the midranks, by distance, of the positive values."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np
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
)
from impprob.toolkit import FloatArray, IntArray


def rank_total(n: int) -> int:
    return n * (n + 1) // 2


@attrs.frozen(eq=False)
class SignedLevels:
    """The classes of a sample, on levels that have the signs and the order of its distances."""

    classes: Classes

    @staticmethod
    def of(cuts: IntArray, zeros: int) -> SignedLevels:
        along_the_line = np.concatenate([cuts[0, ::-1], [zeros], cuts[1]])
        return SignedLevels(Classes.from_cuts(along_the_line, -cuts.shape[1]))

    @cached_property
    def _reaches(self) -> list[list[IntArray]]:
        """For each end of each class, how many give a negative sum with it, and no positive one."""
        return [
            [ends.searchsorted(-ends, "left"), ends.searchsorted(-ends, "right")]
            for ends in (self.classes.left, self.classes.right)
        ]

    def ranks(self, high: bool, values: Placed) -> tuple[FloatArray, IntArray]:
        """W, and the number k of non-zero values, with all on left or on right ends.

        The sum of sign(v_i + v_j) over the non-zero values with i ≤ j is 2W - k(k + 1)/2.
        """
        signs = np.sign(self.classes.right if high else self.classes.left)
        nonzero, net = values.total(signs != 0), values.total(signs)
        all_pairs = values.m**2 - values.pairs(values, self._reaches[high])
        nonzero_pairs = all_pairs - 2 * (values.m - nonzero) * net
        return (nonzero_pairs + net + nonzero * (nonzero + 1)) / 4, nonzero


@attrs.frozen(eq=False)
class SignedRanks(RankStatistic):
    """W without zeros. The rows of `cuts` are the negative and the positive values."""

    def largest(self, m: Sizes) -> int:
        return rank_total(m[0])

    def atoms(self, high: bool) -> IntArray:
        atoms, unused = self.cuts.copy(), int(not high)
        atoms[unused, np.flatnonzero(atoms[unused])[-1]] -= 1
        return atoms

    def inner_atoms(self) -> IntArray | None:
        return self.cuts[:, :-1] if (self.cuts[:, -1] == 1).all() else None

    @cached_property
    def _levels(self) -> SignedLevels:
        return SignedLevels.of(self.cuts, 0)

    @property
    def classes(self) -> tuple[Classes]:
        return (self._levels.classes,)

    def extreme(self, high: bool, *placed: Placed) -> FloatArray:
        return self._levels.ranks(high, *placed)[0]

    def lattice(self, m: Sizes) -> RankLattice:
        return RankLattice(self.sizes, m, round(1 / self.step), zeros=0, values=m[0])

    def laws(self, lattice: RankLattice, progress: bool) -> Iterator[Iterator[FloatArray]]:
        """For each bound, the counts by W of the repeats of 0, 1, 2, ... values."""
        for walk in self.walks:
            tables = lattice.walk(walk, progress)
            if walk.is_open:
                yield from (_closed(tables, high) for high in (False, True))
            else:
                yield iter(tables)

    def counted(self, m: Sizes, progress: bool) -> Marginals:
        lattice = self.lattice(m)
        lowest, highest = (deque(laws, 1).pop() for laws in self.laws(lattice, progress))
        return Marginals.from_weights(lowest, highest, pruned=lattice.prunes, step=self.step)

    def small_repeats(self, order: int) -> SmallRepeats:
        return _SmallRanks(order)

    @cached_property
    def _kernels(self) -> list[_Kernel]:
        return [_Kernel.of(self.atoms(high)) for high in (False, True)]

    def spread(self, m: Sizes, high: bool) -> Spread:
        return self._kernels[high].spread(m[0], self.sizes[0] + 1)

    def odd_ties(self, m: Sizes) -> FloatArray:
        return odd_chance(self.walks[0].atoms[:, self.walks[0].tied], self.sizes[0] + 1, m[0])


def _closed(tables: list[FloatArray], high: bool) -> Iterator[FloatArray]:
    """Each table once the farthest atom, which is positive if `high`, has taken its values."""
    before = tables[0][:0]
    for table in tables:
        closed = table.copy()
        start = len(closed) - len(before) if high else 0
        closed[start : start + len(before)] += before
        yield (before := closed)


@attrs.frozen(eq=False)
class _Kernel:
    """On the atoms, sign(a + b) = `mean` + g(a) + g(b) + d(a, b), where g and d have mean zero.

    `covariances` are those of g(a), sign(a) and d(a, a), and `interaction` is the mean of d².
    """

    mean: float
    mean_sign: float
    covariances: FloatArray
    interaction: float
    scores: Scores
    coarse: IntArray

    @staticmethod
    def of(atoms: IntArray) -> _Kernel:
        shares, signs = atoms / atoms.sum(), np.array([[-1.0], [1.0]])
        net, every = shares[1] - shares[0], shares.sum(axis=0)
        # A sum has the sign of its farther term, or at equal distances the mean of the two signs.
        given_one = net.sum() - net.cumsum() + net / 2 + signs * (every.cumsum() - every / 2)
        mean, mean_sign = float(np.vdot(shares, given_one)), float(net.sum())
        g, s = given_one - mean, signs - mean_sign
        gg, gs = float(np.vdot(shares * g, g)), float((shares * g * s).sum())
        from_g_and_s = np.array([[1, 0], [0, 1], [-2, 1]])  # d(a, a) = sign(a) - mean - 2 g(a)
        covariances = from_g_and_s @ [[gg, gs], [gs, 1 - mean_sign**2]] @ from_g_and_s.T
        interaction = 1 - 2 * float(shares[0] @ shares[1]) - mean**2 - 2 * gg
        scores = Scores.of(np.append(g[0, ::-1], g[1]), np.append(atoms[0, ::-1], atoms[1]))
        return _Kernel(
            mean,
            mean_sign,
            covariances,
            interaction,
            scores,
            coarsened(atoms, LEVELS_FOR_CURVATURES),
        )

    def spread(self, m: int, atoms: int) -> Spread:
        """Of W = m(m + 1)/4 + V/2, where V = constant + Σ f(v_i) + Σ d(v_i, v_j) over i < j.

        Here f = (m - 1) g + sign. In Pólya's urn, two, three or four given draws are copies of one
        another with the chances below; a term with a draw that is no copy has mean zero.
        """
        two = 1 / (atoms + 1)
        three, four = 2 * two / (atoms + 2), 6 * two / ((atoms + 2) * (atoms + 3))
        f, pairs = np.array([m - 1.0, 1, 0]), m * (m - 1) / 2
        ff, fe = f @ self.covariances @ f, f @ self.covariances[2]
        e = self.mean_sign - self.mean
        ee, dd = self.covariances[2, 2] + e**2, self.interaction
        same_pair = two * (atoms * dd + ee)
        one_shared = three * (atoms * dd / 2 + ee)
        disjoint = four * (atoms * (e**2 + 2 * dd) / 6 + ee)
        squares = pairs * (same_pair + 2 * (m - 2) * one_shared + (m - 2) * (m - 3) / 2 * disjoint)
        interaction = squares - (pairs * two * e) ** 2
        linear = ff * (m + 2 * pairs * two) + 2 * pairs * fe * (2 * two + (m - 2) * three)
        levels = np.outer([-1, 1], np.arange(1, self.coarse.shape[1] + 1)).ravel()
        hessian = np.sign(levels[:, None] + levels) / 2
        return Spread(
            mean=(rank_total(m) + pairs * (self.mean + two * e) + m * self.mean_sign) / 2,
            variance=float(linear + interaction) / 4,
            curvatures=curvatures(hessian, [self.coarse.ravel()], [m]),
            scores=(self.scores.scaled((m + 1) / 2, m),),
        )


class _SmallRanks(SmallRepeats):
    @property
    def shape(self) -> Sizes:
        return (2 * self.order + 1,)

    def placed(self, state: Sizes, first: int, second: int) -> tuple[Sizes, int]:
        after = state[0] + first + second
        return (after,), second * (state[0] + after + 1)

    def largest(self, state: Sizes) -> int:
        return rank_total(state[0])

    def atoms_by_sample(self, atoms: IntArray) -> tuple[int, ...]:
        return (int(atoms.sum()),)


@attrs.frozen
class RankLattice(Lattice):
    """Table k is indexed by W. The next value has rank k + 1, which it adds if it is positive.

    With `zeros` in the data, `m` is the most non-zero values among the repeat's `values`.
    """

    zeros: int
    values: int

    @property
    def cells(self) -> float:
        return self.parts * (self.m[0] + 1) ** 3 / 6

    @property
    def steps_per_tie(self) -> float:
        m = self.m[0] + 1
        return m**2 * (m**2 * (0.7 + m / 80) + 1.2 * STEPS_PER_NUMPY_CALL)

    def tables(self, dtype: DTypeLike) -> list[FloatArray]:
        return [np.zeros(self.parts * rank_total(k) + 1, dtype) for k in range(self.m[0] + 1)]

    def moves(self, tables: list[FloatArray]) -> tuple[Moves, Moves]:
        negative = [(after[: len(before)], before) for before, after in pairwise(tables)]
        positive = [(after[-len(before) :], before) for before, after in pairwise(tables)]
        return negative, positive

    def tied_moves(
        self, old: list[FloatArray], new: list[FloatArray]
    ) -> Iterator[tuple[int, Rows, Rows]]:
        # Placing i positive values, while k becomes k', adds i (k + k' + 1) to 2W.
        for i in range(len(old)):
            sources = [(old[k], i * k) for k in range(len(old) - i)]
            yield i, sources, [(new[k], i * (k + 1)) for k in range(i, len(new))]

    def placed(self, atoms: IntArray) -> FloatArray:
        passed = int(atoms.sum())
        return masses(self.values, passed, self.sizes[0] + self.zeros + 1 - passed)
