"""The repeat of two groups of trials: beta-binomial counts, summed over a rejection region."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from impprob import RandomIntervals
from impprob.npi._reproducibility._beta_binomial import (
    at_least,
    likely,
    mass,
    masses,
    spanning,
    staircase_above,
    staircase_below,
)
from impprob.npi._reproducibility._classes import ByClass, Classes, Placed
from impprob.npi._reproducibility._conclusions import Side
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.toolkit import FloatArray, IntArray

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from impprob.npi._reproducibility._counts._table_tests import TableTest

_STEPS_PER_TERM = 40
_MOST_JOINT_TERMS = 10**7


@attrs.frozen(eq=False)
class Successes(ByClass):
    """The statistic of a repeat of two groups of trials."""

    successes: tuple[int, ...]
    test: TableTest

    @property
    def note(self) -> tuple[str, str]:
        return "successes", "{:,} and {:,}".format(*self.successes)

    @cached_property
    def classes(self) -> tuple[Classes, ...]:
        pairs = zip(self.sizes, self.successes, strict=True)
        return tuple(Classes.from_cuts(np.array([n - s + 1, s + 1])) for n, s in pairs)

    def _counts(self, high: bool, x: Placed, y: Placed) -> tuple[IntArray, IntArray]:
        of_x, of_y = self.classes
        return x.total(of_x.right if high else of_x.left), y.total(
            of_y.left if high else of_y.right
        )

    def extreme(self, high: bool, *placed: Placed) -> FloatArray | IntArray:
        x, y = placed
        return self.test._statistic(*self._counts(high, x, y), (x.m, y.m))


@attrs.frozen(eq=False)
class TableConclusions(Successes):
    """Its conclusion."""

    _regions: dict[Sizes, _Region] = attrs.field(factory=dict, init=False)

    def largest(self, m: Sizes) -> int:
        return 2

    def extreme(self, high: bool, *placed: Placed) -> IntArray:
        x, y = placed
        of_x, of_y = self._counts(high, x, y)
        totals, position = np.unique(of_x + of_y, return_inverse=True)
        first, last = (ends[position] for ends in self.test._accepted(totals, (x.m, y.m)))
        return np.asarray(1 - (of_x < first) + (of_x > last))

    def _intervals(self, group: int, most: bool) -> tuple[int, int]:
        """The intervals that are successes and failures, with the undecided one in either."""
        inside = self.successes[group] + most
        return inside, self.sizes[group] + 1 - inside

    def cost(self, m: Sizes) -> Cost:
        shares = (np.array(self.successes) + 1) / (np.array(self.sizes) + 2)
        variances = shares * (1 - shares) * m * (1 + np.divide(m, np.add(self.sizes, 2)))
        totals = min(sum(m), 18 * np.sqrt(variances).sum() + 50)
        terms = totals * self.test._terms_per_total(float(shares @ m), m)
        return Cost(terms * _STEPS_PER_TERM)

    def _region(self, m: Sizes) -> _Region:
        """The rejection region for the likely totals. The last one is kept, for `joint`."""
        if m not in self._regions:
            first, last = (
                sum(int(likely(m[i], *self._intervals(i, most))[0][-most]) for i in (0, 1))
                for most in (False, True)
            )
            fewest, most = self.test._accepted(np.arange(first, last + 1), m)
            self._regions.clear()
            self._regions[m] = _Region(first, fewest - 1, most + 1)
        return self._regions[m]

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        region = self._region(m)
        laws = [
            (*likely(m[0], *self._intervals(0, high)), likely(m[1], *self._intervals(1, not high)))
            for high in (False, True)
        ]

        def rejections(raised: tuple[bool, bool]) -> FloatArray:
            """Of each side, under each law; where the region is `raised`, it favours "high"."""
            chances = []
            for (of_x, weights, of_y), up in zip(laws, raised, strict=True):
                low = at_least(of_y, region.fewest_for_low(of_x, widened=not up))
                negated = -of_y[0][::-1], of_y[1][::-1]
                high = at_least(negated, -region.most_for_high(of_x, widened=up))
                chances.append([weights @ low, weights @ high])
            return np.array(chances).T

        outer, inner = rejections((False, True)), rejections((True, False))
        pruned = len(region.low) <= sum(m)
        marginals = Marginals.of_conclusions(outer[0], outer[1], pruned=pruned)
        is_monotone = np.allclose(outer, inner, rtol=1e-12, atol=NEGLIGIBLE)
        return marginals if is_monotone else attrs.evolve(marginals, method="outer")

    def joint(self, m: Sizes, marginals: Marginals) -> RandomIntervals | None:
        """An ordering may reject either way if enough trials fall in the undecided intervals."""
        if self.test.alternative != "two-sided":
            return marginals.joined(0)
        region, (inside, rest) = self._region(m), self._intervals(0, False)
        undecided = [likely(k, 1, n)[0] for k, n in zip(m, self.sizes, strict=True)]
        gap = (staircase_below(region.high) - staircase_above(region.low)).min()
        if undecided[0][-1] + undecided[1][-1] < gap:
            return marginals.joined(0)
        sure, weights = likely(m[0], inside, rest)
        if len(sure) * len(undecided[0]) > _MOST_JOINT_TERMS:
            return None
        of_y, chance = likely(m[1], *self._intervals(1, False)), 0.0
        y_inside, y_outside = self.successes[1], self.sizes[1] - self.successes[1]
        least = region.fewest_for_low(sure, widened=True)
        from_least = at_least(of_y, least)
        for extra in np.array_split(
            undecided[0][:, None], 1 + len(sure) * len(undecided[0]) // 2**18
        ):
            most = np.minimum(region.most_for_high(sure + extra, widened=True), m[1])
            between = np.maximum(from_least - at_least(of_y, most + 1), 0)
            chances = spanning(m[1], y_inside, y_outside, most, least) + between
            chance += float((mass(extra, m[0] - sure, 1, rest - 1) * chances).sum(axis=0) @ weights)
        return marginals.joined(chance)

    def limit(self, side: Side) -> float:
        # One beta variable exceeds another as often as a beta-binomial count reaches a number.
        more, less = (0, 1) if side == "high" else (1, 0)
        (a, b), (c, _) = self._intervals(more, False), self._intervals(less, True)
        return float(masses(self.sizes[less], a, b)[c:].sum())


@attrs.frozen(eq=False)
class _Region:
    """For each total from `first`, the test rejects if x has at most `low` or at least `high`.

    If it is monotone, both rise by 0 or 1 with the total. Otherwise each side is narrowed or
    `widened` to the nearest region that is.
    """

    first: int
    low: IntArray
    high: IntArray

    def fewest_for_low(self, of_x: IntArray, *, widened: bool) -> IntArray:
        """The fewest successes of y with which these of x reject on the low side."""
        low = (staircase_above if widened else staircase_below)(self.low)
        return np.asarray(self.first + low.searchsorted(of_x) - of_x)

    def most_for_high(self, of_x: IntArray, *, widened: bool) -> IntArray:
        """The most with which they reject on the high side."""
        high = (staircase_below if widened else staircase_above)(self.high)
        return np.asarray(self.first + high.searchsorted(of_x, "right") - 1 - of_x)
