"""The precedence test, which needs only the first failures of two life tests."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from impprob import InvalidValueError, Masses, RandomIntervals
from impprob.npi._core._allocations import (
    Urn,
    count_masses,
    log_count_masses,
    order_statistic_masses,
    orderings,
)
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._interleaving import Interleaving, interleave
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.npi._reproducibility._null import counted_tail
from impprob.npi._reproducibility._test import ExactTest, Support
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._runner import run_chunks
from impprob.toolkit._scalars import whole_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_WITH_FRACTIONS = 50
_MOST_JOINT_TERMS = 10**8
_PRUNE_FROM_MASSES = 10**6
_STEPS_PER_MASS = 100


def _checked_r(value: int) -> int:
    return whole_number(value, "r", least=1)


@attrs.frozen
class PrecedenceTest(ExactTest):
    """Do x and y have one distribution? P counts the y that precede the `r`-th smallest x.

    It is large when x tends to be `"greater"`, and a tie counts as a half. Only order matters,
    and only up to that x, so the statistic is known when a life test stops there.

    >>> PrecedenceTest(r=2, alternative="greater").critical_values(10, 10)
    CriticalValues(low=None, high=6)
    """

    _SAMPLES: ClassVar[tuple[int, ...]] = (2,)
    _SYMBOL: ClassVar[str] = "P"

    r: int = attrs.field(default=1, converter=_checked_r)

    def _name(self) -> str:
        return f"precedence test with r = {self.r}"

    def _require_r(self, size: int) -> None:
        if size < self.r:
            raise InvalidValueError(
                f"r is {self.r}, but x or its repeat has {size} values; use a smaller r"
            )

    def _tails(self, sizes: Sizes, level: float) -> tuple[int, int, int]:
        nx, ny = sizes
        self._require_r(nx)
        masses = order_statistic_masses(ny, nx, self.r).probabilities
        return counted_tail(masses, level), counted_tail(masses[::-1], level), ny

    def _experiment(self, samples: tuple[FloatArray, ...], support: Support) -> Experiment:
        x, y = samples
        self._require_r(len(x))
        below, not_above = interleave(x, y)
        statistic = int(below[self.r - 1] + not_above[self.r - 1]) / 2
        tied = not np.array_equal(below, not_above)
        return _Precedences((len(x), len(y)), statistic, tied, below, not_above, self.r)


@attrs.frozen(eq=False)
class _Precedences(Interleaving):
    """Given the interval of the r-th future x, the statistic is a count of future y."""

    r: int

    def largest(self, m: Sizes) -> int:
        return m[1]

    def extremes(self, *orderings: IntArray) -> IntArray:
        x, y = orderings
        rth = np.partition(x, self.r - 1, axis=1)[:, self.r - 1 : self.r]
        return np.array([np.count_nonzero(y < reach[rth], axis=1) for reach in self.reaches])

    def _prunes(self, m: Sizes) -> bool:
        return self.sizes[0] * m[1] > _PRUNE_FROM_MASSES

    def _mixture(self, m: Sizes) -> tuple[IntArray, Masses]:
        """The reaches of the intervals that matter for the r-th future x, and their masses."""
        masses = order_statistic_masses(self.sizes[0], m[0], self.r)
        least = NEGLIGIBLE / masses.size if self._prunes(m) else 0
        kept = np.flatnonzero(masses.probabilities >= least)
        return np.array(self.reaches)[:, kept], masses.take(kept)

    def cost(self, m: Sizes) -> Cost:
        return Cost(steps=len(np.unique(self._mixture(m)[0])) * (m[1] + 2000) * _STEPS_PER_MASS)

    def exact(self, m: Sizes, executor: Executor | None, progress: bool) -> Marginals:
        reaches, masses = self._mixture(m)
        whole = masses.exact and max(*m, *self.sizes) <= _MOST_WITH_FRACTIONS
        weights = masses.weights if whole else masses.probabilities
        assert weights is not None
        laws = np.zeros((2, m[1] + 1), weights.dtype)

        def add(inside: int) -> None:
            outside = self.sizes[1] + 1 - inside
            law = _count_weights(m[1], inside, outside, whole=whole)
            for total, reach in zip(laws, reaches, strict=True):
                total += weights[slice(*reach.searchsorted([inside, inside + 1]))].sum() * law

        list(run_chunks(add, np.unique(reaches).tolist(), progress=progress))
        return Marginals.from_weights(laws[0], laws[1], pruned=self._prunes(m))

    def joint(self, m: Sizes) -> RandomIntervals | None:
        if self.listing_cost(m).is_quick:
            return super().joint(m)
        if (self.sizes[0] + 30) * m[1] ** 2 > _MOST_JOINT_TERMS or self._prunes(m):
            return None
        reaches, masses = self._mixture(m)
        least, greatest = np.triu_indices(m[1] + 1)
        counts, urn = [least, greatest - least, m[1] - greatest], Urn(m[1], exact=False)
        weights = np.zeros(len(least))
        for (surely, perhaps), mass in zip(reaches.T.tolist(), masses.probabilities, strict=True):
            groups = [surely, perhaps - surely, self.sizes[1] + 1 - perhaps]
            weights += mass * urn.chance(groups, counts)
        return RandomIntervals(least, greatest, Masses.from_weights(weights), discrete=True)


def _count_weights(m: int, inside: int, outside: int, *, whole: bool) -> FloatArray:
    """The law of the number of m values `inside`: as numbers of orderings, or as probabilities."""
    if not (inside and outside):
        weights = np.zeros(m + 1, object if whole else np.float64)
        weights[m if inside else 0] = orderings(inside + outside, m) if whole else 1
        return weights
    if whole:
        return np.asarray(count_masses(m, inside, outside).weights)
    return np.exp(log_count_masses(m, inside, outside))
