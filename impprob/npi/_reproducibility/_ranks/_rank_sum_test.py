"""The rank-sum test of Wilcoxon, Mann and Whitney."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

import attrs
import numpy as np

from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._null import rank_sum_null
from impprob.npi._reproducibility._ranks._levels import merged_runs, on_levels, tie_share
from impprob.npi._reproducibility._ranks._own_ties import RankSumOwnTies
from impprob.npi._reproducibility._ranks._rank_sum_law import Pairs
from impprob.npi._reproducibility._test import Analysis, LevelTest, cut_points
from impprob.npi._samples import Sample
from impprob.toolkit import FloatArray, IntArray


@attrs.frozen
class RankSumTest(LevelTest):
    """Do x and y have one distribution? U counts the pairs with x > y, and a tie as a half.

    U is the statistic of `scipy.stats.mannwhitneyu`: the rank sum of x, less its least value.
    Only order matters, so the data may be ordered categories.

    Parameters
    ----------
    alternative
        `"two-sided"`, which gives half of `alpha` to each side, `"greater"` or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    Without ties the null distribution is exact. With ties the test is scipy's default: normal,
    corrected for continuity, with the variance mx my (mx + my + 1)(1 - ρ)/12. Here
    ρ = Σ(t³ - t)/(N³ - N) over the groups of t tied values. The repeat has the observed ρ, or its
    own where that matters, as it does if nearly all the values are equal.

    References
    ----------
    Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8, 591–618. Ties, and
    the computation for large samples, are our extension.

    Examples
    --------
    >>> RankSumTest(alternative="greater").critical_values(5, 5)
    CriticalValues(low=None, high=21)
    """

    _SAMPLES: ClassVar[tuple[int, ...]] = (2,)
    _ORDER_ONLY: ClassVar[bool] = True
    symbol: ClassVar[str] = "U"

    def _name(self) -> str:
        return "rank-sum test"

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        return self._by_symmetry(rank_sum_null(*sizes))

    def _high(self, sizes: Sizes, ties: FloatArray | float, step: float) -> FloatArray:
        """The high critical value for each share of ties."""
        pairs = np.array(sizes[0] * sizes[1])
        return self._normal_high(pairs, _null_variance(sizes, ties), 0.5, step)

    def _own_high(self, sizes: Sizes, groups: IntArray) -> FloatArray:
        return self._high(sizes, tie_share(groups), 0.5)

    def _with_ties(self, ties: _Ties, step: float, sizes: Sizes) -> CriticalValues:
        pairs, high = sizes[0] * sizes[1], float(self._high(sizes, ties.share(sizes), step))
        return self._sides(pairs - high, high, pairs)

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        x, y = map(cut_points, samples)
        sizes = len(x) - 2, len(y) - 2
        pooled = np.concatenate([y, x])
        order = pooled.argsort(kind="stable")  # which merges the two sorted runs
        values = pooled[order]
        is_new = np.append(True, values[1:] != values[:-1])
        cuts = on_levels(is_new, order >= len(y))
        experiment = Pairs(sizes, merged_runs(cuts))
        statistic, pairs = experiment.observed, sizes[0] * sizes[1]

        found = partial(
            Analysis,
            statistic=statistic,
            leaning=self._leaning(2 * statistic >= pairs),
            experiment=experiment,
        )
        data = Pairs(sizes, cuts).data
        if (distinct := np.count_nonzero(data.any(axis=0))) == sum(sizes):
            null = rank_sum_null(*sizes)
            return found(
                pvalue=self._symmetric_pvalue(null, int(statistic)),
                critical=self._by_symmetry(null),
                critical_at=self._critical_values,
            )
        ties = _Ties.of(data[::-1], sizes)
        share = ties.share(sizes)
        variance = float(_null_variance(sizes, share))
        return found(
            pvalue=self._normal_pvalue(statistic - pairs / 2, variance, 0.5),
            critical=self._with_ties(ties, experiment.step, sizes),
            critical_at=partial(self._with_ties, ties, experiment.step),
            own_ties=RankSumOwnTies(
                sizes, experiment, cuts, share, self._own_high, self.alternative
            ),
            notes=(("ties", f"midranks on {distinct:,} distinct values"),),
        )


@attrs.frozen(eq=False)
class _Ties:
    """With a of x and b of y on each value, `sums` has Σa³, Σa²b, Σab² and Σb³."""

    sums: FloatArray
    sizes: Sizes

    @staticmethod
    def of(counts: IntArray, sizes: Sizes) -> _Ties:
        a, b = counts.astype(np.float64)
        return _Ties(np.array([a * a @ a, a * a @ b, b * b @ a, b * b @ b]), sizes)

    def share(self, m: Sizes) -> float:
        """ρ, with the groups t = u a + v b weighted so that x and y have the ratio of m."""
        total = sum(self.sizes)
        u, v = (k * total / (n * sum(m)) for k, n in zip(m, self.sizes, strict=True))
        cubes = float(self.sums @ [u**3, 3 * u**2 * v, 3 * u * v**2, v**3])
        # Rounding must not leave a variance where all the values are equal.
        return round((cubes - total) / (total**3 - total), 14)


def _null_variance(sizes: Sizes, ties: FloatArray | float) -> FloatArray:
    return np.asarray(sizes[0] * sizes[1] * (sum(sizes) + 1) * (1 - ties) / 12)
