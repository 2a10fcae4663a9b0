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
from impprob.npi._reproducibility._ranks._rank_sum_law import Pairs
from impprob.npi._reproducibility._test import Analysis, LevelTest, cut_points
from impprob.npi._samples import Sample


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
    ρ = Σ(t³ - t)/(N³ - N) over the observed groups of t tied values, for the repeat too.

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

    def _with_ties(self, ties: float, step: float, sizes: Sizes) -> CriticalValues:
        pairs, variance = sizes[0] * sizes[1], _null_variance(sizes, ties)
        high = float(self._normal_high(np.array(pairs), np.array(variance), 0.5, step))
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

        groups = cuts.sum(axis=0)
        np.subtract.at(groups, values[is_new].searchsorted([*x[[0, -1]], *y[[0, -1]]]), 1)
        found = partial(
            Analysis,
            statistic=statistic,
            leaning=self._leaning(2 * statistic >= pairs),
            experiment=experiment,
        )
        if not (ties := tie_share(groups)):
            null = rank_sum_null(*sizes)
            return found(
                pvalue=self._symmetric_pvalue(null, int(statistic)),
                critical=self._by_symmetry(null),
                critical_at=self._critical_values,
            )
        # A repeat with no spread at all would take any other value as proof. So where all the
        # data are equal, it is taken to have the two further values that the bounds allow for.
        again = ties if ties < 1 else tie_share(np.append(groups, [1, 1]))
        return found(
            pvalue=self._normal_pvalue(statistic - pairs / 2, _null_variance(sizes, ties), 0.5),
            critical=self._with_ties(again, experiment.step, sizes),
            critical_at=partial(self._with_ties, again, experiment.step),
            notes=(("ties", f"midranks on {np.count_nonzero(groups):,} distinct values"),),
        )


def _null_variance(sizes: Sizes, ties: float) -> float:
    return sizes[0] * sizes[1] * (sum(sizes) + 1) * (1 - ties) / 12
