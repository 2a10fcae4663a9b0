"""The mean of m future values."""

from __future__ import annotations

import math
from functools import cached_property, partial

import attrs
import numpy as np

from impprob import IntervalModel, LowerUpperExpectation, Masses, RandomIntervals, RealGamble
from impprob.npi._core._allocations import all_orderings, digits_of_orderings, sampled_orderings
from impprob.toolkit import FloatArray, IntArray, Method, require_size, run_draws
from impprob.toolkit._rounding import in_whole_units

_MOST_ENUMERATED_CELLS = 4 * 10**6
_MOST_SAMPLED_CELLS = 10**9
_MOST_DRAWS = 10**7


@attrs.frozen
class FutureMean(IntervalModel):
    """The mean of m future values, from `FutureValues.mean`.

    Its own mean is always exact. Its probabilities come from every ordering where those are
    few, and else from `draws` sampled ones, taken once, at the first question.
    """

    one_value: RandomIntervals = attrs.field(repr=False)
    m: int
    draws: int | None
    seed: int = attrs.field(repr=False)
    sources: tuple[object, ...] = attrs.field(eq=False, repr=False)

    @property
    def method(self) -> Method:
        return "exact" if self.draws is None else "sampled"

    @cached_property
    def intervals(self) -> RandomIntervals:
        if self.m == 1:
            return self.one_value
        cuts = np.append(self.one_value.left, self.one_value.right[-1])
        means = partial(_end_means, *in_whole_units(cuts, self.m))
        size, masses = len(cuts) - 1, None
        if self.draws is None:
            left, right = means(all_orderings(size, self.m))
        else:
            require_size(self.draws, _MOST_DRAWS, "draws", "ask for fewer")
            require_size(
                self.draws * self.m, _MOST_SAMPLED_CELLS, "sampled values", "ask for fewer draws"
            )
            chunks = run_draws(
                lambda draws, rng: means(sampled_orderings(size, self.m, draws, rng)),
                self.draws,
                cells_per_draw=self.m,
                rng=self.seed,
            )
            # The two extreme orderings, with no weight, keep the support and infinite bounds true.
            left, right = np.hstack([[cuts[[0, -2]], cuts[[1, -1]]], *chunks])
            masses = Masses.from_weights(np.r_[0, 0, np.ones(self.draws, np.int64)])
        is_closed = not np.any(self.one_value.left_nudges)
        return RandomIntervals(
            left,
            right,
            masses,
            closed=(is_closed, is_closed),
            discrete=self.one_value.discrete,
            draws=self.draws,
        )

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_linear:
            return self.one_value.real_expectation(gamble)
        return super().real_expectation(gamble)


def can_enumerate(intervals: int, m: int) -> bool:
    return m == 1 or digits_of_orderings(intervals, m) <= math.log10(_MOST_ENUMERATED_CELLS / m)


def _end_means(cuts: FloatArray, unit: float, rows: IntArray) -> FloatArray:
    """For each ordering, the mean of its left ends and the mean of its right ends."""
    means = []
    for ends in (cuts[:-1][rows], cuts[1:][rows]):
        least, greatest = ends.min(axis=1) / unit, ends.max(axis=1) / unit
        means.append(np.clip(ends.sum(axis=1) / (unit * rows.shape[1]), least, greatest))
    return np.array(means)
