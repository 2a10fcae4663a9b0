"""The repeat of a test that counts values: those above a point, or the successes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
import scipy

from impprob import RandomIntervals, RealModel
from impprob.npi._core._allocations import count_masses, is_cheaply_exact, orderings
from impprob.npi._core._count import FutureCount
from impprob.npi._reproducibility._beta_binomial import likely, mass, masses, spanning, tails
from impprob.npi._reproducibility._classes import ByClass, Classes, Placed
from impprob.npi._reproducibility._conclusions import Side
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.toolkit import FloatArray, IntArray

if TYPE_CHECKING:
    from concurrent.futures import Executor

_STEPS_PER_SIZE = 3_000
_MOST_JOINT_TERMS = 5 * 10**6


@attrs.frozen(eq=False)
class Signs(ByClass):
    """So many observations are `below` a point, `equal` to it and `above` it."""

    below: int
    equal: int
    above: int

    @cached_property
    def classes(self) -> tuple[Classes]:
        return (Classes.from_cuts(np.array([self.below + 1, self.equal, self.above + 1]), -1),)

    def _signs(self, high: bool) -> IntArray:
        return self.classes[0].right if high else self.classes[0].left


@attrs.frozen(eq=False)
class Exceedances(Signs):
    """K, the number above the point. Equal values count as far as they bring K to `mildest(m)`."""

    mildest: Callable[[int], int]
    null_share: float
    """The share above the point under the null hypothesis."""

    def largest(self, m: Sizes) -> int:
        return m[0]

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        (values,), signs = placed, self._signs(high)
        without_ties, with_ties = values.total(signs > 0), values.total(signs >= 0)
        return np.asarray(np.clip(self.mildest(values.m), without_ties, with_ties))

    def cost(self, m: Sizes) -> Cost:
        return Cost(steps=m[0])

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> RealModel:
        (size,), (n,) = m, self.sizes
        mildest = self.mildest(size) if self.equal else 0
        if mildest in (0, size):
            inside = self.above + (self.equal if mildest else 0)
            return FutureCount(inside=inside, undecided=1, outside=n - inside, m=size)
        whole = is_cheaply_exact(n + 1, size)
        lowest, highest = (
            nearest_to(
                mildest,
                count_weights(size, inside, n + 1 - inside, whole=whole),
                count_weights(size, inside + self.equal, n + 1 - inside - self.equal, whole=whole),
            )
            for inside in (self.above, self.above + 1)
        )
        return Marginals.from_weights(lowest, highest, pruned=False)

    def limit(self, side: Side) -> float:
        share = self.null_share if side == "high" else 1 - self.null_share
        return _beta_above(self.above if side == "high" else self.below, self.sizes[0], share)


def _beta_above(count: int, n: int, share: float) -> float:
    """The probability that `count` of the n + 1 intervals have more than this share of the mass."""
    return float(scipy.special.betaincc(count, n + 1 - count, share)) if count else 0.0


def count_weights(m: int, inside: int, outside: int, *, whole: bool) -> FloatArray:
    """The law of the number of m values `inside`: as numbers of orderings, or as probabilities."""
    if not whole:
        return masses(m, inside, outside)
    if inside and outside:
        return np.asarray(count_masses(m, inside, outside).weights)
    weights = np.zeros(m + 1, object)
    weights[m if inside else 0] = orderings(inside + outside, m)
    return weights


def nearest_to(mildest: int, without_ties: FloatArray, with_ties: FloatArray) -> FloatArray:
    """The law of the value nearest to `mildest` between a count without and with the ties."""
    weights = np.concatenate([with_ties[: mildest + 1], without_ties[mildest + 1 :]])
    weights[mildest] = max(with_ties[mildest:].sum() - without_ties[mildest + 1 :].sum(), 0)
    return weights


@attrs.frozen(eq=False)
class SignConclusions(Signs):
    """The conclusion of a sign test that drops the zeros of the repeat.

    `needed(k)` is how many of k non-zero values must have one sign for a rejection.
    """

    needed: Callable[[IntArray], IntArray]
    sides: tuple[Side, ...]

    def largest(self, m: Sizes) -> int:
        return 2

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        (values,), signs = placed, self._signs(high)
        below, above = values.total(signs < 0), values.total(signs > 0)
        sizes, position = np.unique(below + above, return_inverse=True)
        needed = self.needed(sizes)[position].reshape(below.shape)
        low, up = (
            (below >= needed) & ("low" in self.sides),
            (above >= needed) & ("high" in self.sides),
        )
        return np.asarray(1 - low + up)

    def _nonzero(self, m: int) -> tuple[IntArray, FloatArray]:
        return likely(m, self.below + self.above + 1, self.equal)

    def cost(self, m: Sizes) -> Cost:
        """A critical value for each likely number of zeros, within nine deviations of the mean."""
        (size,), atoms = m, self.sizes[0] + 1
        variance = self.equal / atoms * (1 - self.equal / atoms) * size * (1 + size / atoms)
        return Cost(steps=min(size, 18 * variance**0.5 + 50) * _STEPS_PER_SIZE)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        sizes, weights = self._nonzero(m[0])
        needed, atoms = self.needed(sizes), self.below + self.above + 1

        def rejecting(side: Side, mine: int) -> float:
            if side not in self.sides:
                return 0.0
            return float(weights @ tails(needed, int(sizes[0]), mine, atoms - mine))

        low = [rejecting("low", self.below + extra) for extra in (1, 0)]
        high = [rejecting("high", self.above + extra) for extra in (0, 1)]
        return Marginals.of_conclusions(np.array(low), np.array(high), pruned=len(sizes) <= m[0])

    def joint(self, m: Sizes, marginals: Marginals) -> RandomIntervals | None:
        """An ordering may reject either way if enough values fall in the intervals beside zero."""
        (size,), (n,) = m, self.sizes
        if len(self.sides) == 1:
            return marginals.joined(0)
        sizes = self._nonzero(size)[0]
        # It takes this many values beside zero, at the least, to turn one rejection to the other.
        fewest = int((2 * self.needed(sizes) - sizes).min())
        if masses(size, 2, n - 1)[fewest:].sum() < NEGLIGIBLE:
            return marginals.joined(0)
        positive, beside = likely(size, self.above, n + 1 - self.above)[0], likely(size, 1, n)[0]
        if len(positive) * len(beside) ** 2 > _MOST_JOINT_TERMS:
            return None
        sure, extra = (each.ravel() for each in np.meshgrid(positive, beside))
        sure, extra = sure[sure + extra <= size], extra[sure + extra <= size]
        rest, others = size - sure - extra, n - self.above
        weights = mass(sure, size, self.above, others + 1) * mass(extra, size - sure, 1, others)
        # With so many of one sign, the other may have at most `allowed` for a rejection.
        counts = np.arange(size + 1)
        needed = self.needed(counts)
        allowed = needed.searchsorted(counts, "right") - 1 - counts
        most, least = allowed[sure + extra], np.maximum.accumulate(allowed).searchsorted(sure)
        chances = spanning(rest, self.below, self.equal - 1, most, least)
        for step in range(max(0, int((most - least).max()) + 1)):
            sure_low = least + step <= most
            chances[sure_low] += mass(
                least[sure_low] + step, rest[sure_low], self.below, self.equal
            )
        return marginals.joined(float(weights @ chances))

    def limit(self, side: Side) -> float:
        return _beta_above(
            self.above if side == "high" else self.below, self.below + self.above, 0.5
        )
