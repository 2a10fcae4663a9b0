"""Wilcoxon's signed-rank test."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

import attrs
import numpy as np

from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._differences import OneSampleTest, centred, checked_median
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._null import SymmetricNull, signed_rank_null, subset_sums
from impprob.npi._reproducibility._ranks._levels import merged_runs, on_levels, tie_share
from impprob.npi._reproducibility._ranks._own_ties import SignedRankOwnTies
from impprob.npi._reproducibility._ranks._signed_rank_law import SignedRanks, rank_total
from impprob.npi._reproducibility._ranks._zeros import ConclusionsWithZeros, RanksWithZeros
from impprob.npi._reproducibility._test import Analysis
from impprob.npi._samples import Sample
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._reports import number_text

_MOST_WITH_SIGNS_LISTED = 13
"""Up to this many values with ties or zeros, scipy lists all their signs."""


@attrs.frozen
class SignedRankTest(OneSampleTest):
    """Are the data symmetric about `median`? W sums the ranks, by distance, of those above it.

    Values equal to the median are dropped, and equal distances share their midrank.

    Parameters
    ----------
    median
        The hypothesised centre of x, or of x - y for pairs.
    alternative
        `"two-sided"`, which gives half of `alpha` to each side, `"greater"` or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    Without ties or zeros the null distribution is exact. Otherwise the test is the default of
    `scipy.stats.wilcoxon`: exact for up to 13 values, and then normal. For k non-zero values its
    variance is k(k + 1)(2k + 1)/24 - ρ(k³ - k)/48, where ρ = Σ(t³ - t)/(k³ - k) over the groups
    of t equal distances. The repeat has zeros too, and a critical value for each k. It has the
    observed ρ, or its own if few values are not zero.

    References
    ----------
    Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8, 591–618. Ties, zeros
    and the computation for large samples are our extension.

    Examples
    --------
    >>> SignedRankTest().critical_values(10)
    CriticalValues(low=8, high=47)
    """

    symbol: ClassVar[str] = "W"

    median: float = attrs.field(default=0.0, converter=checked_median)

    def _name(self) -> str:
        return f"signed-rank test of median {number_text(self.median)}"

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        return self._by_symmetry(signed_rank_null(*sizes))

    def _high(self, ties: float, step: float, m: int, nonzero: IntArray) -> FloatArray:
        """The high critical value for m tied values, with each number of them `nonzero`."""
        if m > _MOST_WITH_SIGNS_LISTED:
            k = nonzero.astype(np.float64)
            return self._normal_high(k * (k + 1) / 2, _null_variance(k, ties), 0, step)
        nulls = map(signed_rank_null, range(m + 1))
        return np.array([null.largest + 1.0 - null.tail(self._level) for null in nulls])[nonzero]

    def _own_high(self, m: Sizes, groups: IntArray) -> FloatArray:
        """The high critical value for m values whose non-zero distances tie in these groups."""
        if m[0] > _MOST_WITH_SIGNS_LISTED:
            k = groups.sum(axis=-1)
            return self._normal_high(k * (k + 1) / 2, _null_variance(k, tie_share(groups)), 0, 0.5)
        # The ranks at which groups end, as the bits of one number, tell the midranks.
        rows = groups.reshape(-1, groups.shape[-1])
        ends = ((rows > 0) << rows.cumsum(axis=1)).sum(axis=1)
        _, first, position = np.unique(ends, return_index=True, return_inverse=True)
        nulls = map(_null_of_signs, rows[first])
        highs = np.array([(null.largest + 1 - null.tail(self._level)) / 2 for null in nulls])
        return highs[position].reshape(groups.shape[:-1])

    def _with_ties(self, ties: float, step: float, m: int, nonzero: int) -> CriticalValues:
        high = float(self._high(ties, step, m, np.array(nonzero)))
        return self._sides(rank_total(nonzero) - high, high, rank_total(nonzero))

    def _without_zeros(self, ties: float, step: float, sizes: Sizes) -> CriticalValues:
        return self._with_ties(ties, step, sizes[0], sizes[0])

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        cuts, data = _distances(*centred(samples, self.median))
        groups, n = data.sum(axis=0), len(samples[0].values)
        nonzero, ties = int(groups.sum()), float(tie_share(groups))
        statistic = int(data[1] @ _doubled_midranks(groups)) / 2
        excess, zeros = statistic - rank_total(nonzero) / 2, n - nonzero
        experiment = SignedRanks((nonzero,), merged_runs(cuts))
        found = partial(Analysis, statistic=statistic, leaning=self._leaning(excess >= 0))
        if not (ties or zeros):
            null = signed_rank_null(n)
            return found(
                pvalue=self._symmetric_pvalue(null, int(statistic)),
                critical=self._by_symmetry(null),
                experiment=experiment,
                critical_at=self._critical_values,
            )

        if n <= _MOST_WITH_SIGNS_LISTED:
            null = _null_of_signs(groups)
            pvalue = self._symmetric_pvalue(null, int(2 * statistic))
            critical = self._by_symmetry(null, 0.5)
        else:
            pvalue = self._normal_pvalue(excess, float(_null_variance(np.array(nonzero), ties)), 0)
            critical = self._with_ties(ties, experiment.step, n, nonzero)
        notes = (("ties", f"midranks on {np.count_nonzero(groups):,} distinct distances"),)
        own_ties = SignedRankOwnTies((n,), experiment, cuts, ties, self._own_high, self.alternative)
        found = partial(found, pvalue=pvalue, critical=critical, own_ties=own_ties)
        if not zeros:
            critical_at = partial(self._without_zeros, ties, experiment.step)
            return found(experiment=experiment, critical_at=critical_at, notes=notes)
        high = partial(self._high, ties, experiment.step)
        dropped = f"{zeros:,} equal to the median, left out of W; the repeat has some too"
        return found(
            experiment=RanksWithZeros((n,), experiment),
            conclusions=ConclusionsWithZeros((n,), experiment, high, self.alternative),
            critical_at=None,
            notes=(("zeros", dropped), *notes * (ties > 0)),
        )


def _doubled_midranks(groups: IntArray) -> IntArray:
    return np.asarray(2 * groups.cumsum() - groups + 1)


def _null_of_signs(groups: IntArray) -> SymmetricNull:
    """2W, when the values in these groups of equal distances take their signs at random."""
    return subset_sums(_doubled_midranks(groups).repeat(groups))


def _null_variance(k: FloatArray | IntArray, ties: FloatArray | float) -> FloatArray:
    k = k.astype(np.float64)
    return k * (k + 1) * (2 * k + 1) / 24 - ties * (k**3 - k) / 48


def _distances(values: FloatArray, errors: FloatArray) -> tuple[IntArray, IntArray]:
    """The negative and the positive values at each distance, with and without the last two.

    Those are the support's ends. Distances within their rounding errors of each other are equal.
    """
    distances = np.abs(values)
    order = distances.argsort()[np.count_nonzero(values == 0) :]
    distances, errors = distances[order], errors[order]
    with np.errstate(invalid="ignore"):  # two infinite ends tie
        is_new = np.append(True, np.diff(distances) > errors[1:] + errors[:-1])
    cuts = on_levels(is_new, (values > 0)[order])
    data = cuts.copy()
    for kind, end in enumerate((len(values) - 2, len(values) - 1)):
        data[kind, np.count_nonzero(is_new[: (order == end).argmax() + 1]) - 1] -= 1
    return cuts, data
