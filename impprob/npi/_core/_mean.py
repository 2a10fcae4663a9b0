"""The sum and the mean of m future values, from every ordering or from sampled ones."""

from __future__ import annotations

import math
from functools import cached_property, partial

import attrs
import numpy as np

from impprob import IntervalModel, LowerUpperExpectation, Masses, RandomIntervals, RealGamble
from impprob.npi._core._allocations import all_orderings, digits_of_orderings, sampled_orderings
from impprob.toolkit import FloatArray, IntArray, Method, require_size, run_draws
from impprob.toolkit._rounding import as_decimals, in_whole_units

_MOST_ENUMERATED_CELLS = 4 * 10**6
_MOST_SAMPLED_CELLS = 10**9
_MOST_DRAWS = 10**7


@attrs.frozen
class FutureSum(IntervalModel):
    """The sum of m future values, over all orderings or else over `draws` sampled ones."""

    one_value: RandomIntervals = attrs.field(repr=False)
    m: int
    draws: int | None
    seed: int = attrs.field(repr=False)
    sources: tuple[object, ...] = attrs.field(eq=False, repr=False)

    @property
    def _divisor(self) -> int:
        return 1

    @property
    def method(self) -> Method:
        return "exact" if self.draws is None else "sampled"

    @property
    def focal_elements(self) -> RandomIntervals | None:
        return super().focal_elements if self.draws is None else None

    @cached_property
    def intervals(self) -> RandomIntervals:
        if self.m == 1:
            return self.one_value
        cuts = np.append(self.one_value.left, self.one_value.right[-1])
        ends = partial(_ends, *in_whole_units(cuts, self.m), self._divisor)
        size, masses = len(cuts) - 1, None
        if self.draws is None:
            left, right = ends(all_orderings(size, self.m))
        else:
            require_size(self.draws, _MOST_DRAWS, "draws", "ask for fewer")
            require_size(
                self.draws * self.m, _MOST_SAMPLED_CELLS, "sampled values", "ask for fewer draws"
            )
            chunks = run_draws(
                lambda draws, rng: ends(sampled_orderings(size, self.m, draws, rng)),
                self.draws,
                cells_per_draw=self.m,
                rng=self.seed,
            )
            # The two extreme orderings, with no weight, keep the support and infinite bounds true.
            extremes = ends(np.repeat([[0], [size - 1]], self.m, axis=1))
            left, right = np.hstack([extremes, *chunks])
            masses = Masses.from_weights(np.r_[0, 0, np.ones(self.draws, np.int64)])
        is_closed = not np.any(self.one_value.left_nudges)
        return RandomIntervals(
            np.minimum(left, right),  # equal ends may have been rounded apart
            right,
            masses,
            closed=(is_closed, is_closed),
            discrete=self.one_value.discrete,
            draws=self.draws,
        )

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_linear:
            return gamble.at_mean(self.one_value.expectation() * (self.m // self._divisor))
        return super().real_expectation(gamble)


@attrs.frozen
class FutureMean(FutureSum):
    """The mean of m future values. Get it from `FutureValues.mean`.

    Its own mean is always exact. Its probabilities come from every ordering where those are
    few, and else from sampled ones, taken once, at the first question.

    Parameters
    ----------
    one_value
        The n + 1 intervals of A(n).
    m
        The number of future values.
    draws
        The number of orderings to sample, or `None` to list them all.
    seed
        What fixes the sampled orderings.
    sources
        The objects that the model derives from.

    Notes
    -----
    Each of the C(n + m, n) equally likely orderings puts the mean between the mean of the left
    ends of its m intervals and the mean of their right ends.

    References
    ----------
    Hill (1968), Journal of the American Statistical Association 63, 677-691.

    Examples
    --------
    >>> from impprob import above, npi
    >>> npi.RealValued([1, 2, 4], support=(0, 5)).future(2).mean().probability(above(2.2))
    [3/10, 7/10] ≈ [0.3, 0.7]
    """

    @property
    def _divisor(self) -> int:
        return self.m


def can_enumerate(intervals: int, m: int) -> bool:
    return m == 1 or digits_of_orderings(intervals, m) <= math.log10(_MOST_ENUMERATED_CELLS / m)


def _ends(cuts: FloatArray, unit: float, divisor: int, orderings: IntArray) -> FloatArray:
    """For each ordering, the sum of its left ends and that of its right ends, over `divisor`."""
    return np.array([row_sums(ends[orderings], unit, divisor) for ends in (cuts[:-1], cuts[1:])])


def row_sums(rows: FloatArray, unit: float = 1, divisor: int = 1) -> FloatArray:
    """Each row's sum over `unit * divisor`: the decimal within its own error, if there is one."""
    m, is_whole = rows.shape[1], rows == np.round(rows)
    sums = rows.sum(axis=1)
    inexact = np.isfinite(sums) & ~(is_whole.all(axis=1) & (np.abs(sums) < 2**53))
    sums /= unit * divisor
    if inexact.any():
        # After centring, an offset adds to the error only once.
        rows, times = rows[inexact], m // divisor
        least = rows.min(axis=1)
        rises = (rows - least[:, None]).sum(axis=1) / divisor
        centred = times * least + rises
        own = np.spacing(np.abs(rows)).sum(axis=1, where=~is_whole[inexact]) / divisor
        errors = own + np.spacing(rises) * math.log2(4 * m) + np.spacing(np.abs(centred))
        errors += np.spacing(np.abs(times * least)) * (times > 1)
        is_level = (rises == 0) & (times == 1)  # the mean of equal values is that value
        sums[inexact] = np.where(is_level, least, as_decimals(centred, errors))
    return np.asarray(sums)
