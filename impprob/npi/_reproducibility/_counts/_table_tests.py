"""Two groups of trials: Fisher's exact test and the chi-squared test."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar, NoReturn

import attrs
import numpy as np
import scipy

from impprob import UnsupportedError
from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._counts._hypergeometric import Hypergeometric
from impprob.npi._reproducibility._counts._successes import read_table, require_successes
from impprob.npi._reproducibility._counts._table_laws import Successes, TableConclusions
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._null import first_true
from impprob.npi._reproducibility._test import Analysis, LevelTest, TestData
from impprob.npi._samples import Sample, SampleData, Support
from impprob.toolkit import FloatArray, IntArray, NanPolicy
from impprob.toolkit._scalars import read_flag


@attrs.frozen
class TableTest(LevelTest):
    """Given the total number of successes, it rejects when x has very few or very many of them."""

    _SAMPLES: ClassVar[tuple[int, ...]] = (2,)

    @abstractmethod
    def _statistic(self, of_x: IntArray, of_y: IntArray, sizes: Sizes) -> FloatArray:
        """The statistic for these numbers of successes."""

    @abstractmethod
    def _accepted(self, totals: IntArray, sizes: Sizes) -> tuple[IntArray, IntArray]:
        """For each total, the fewest and the most successes of x that do not reject."""

    @abstractmethod
    def _terms_per_total(self, total: float, sizes: Sizes) -> int:
        """The work of `_accepted` for one total."""

    def _read(
        self, x: TestData, y: SampleData | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[Sample, ...]:
        if y is not None:
            return require_successes(super()._read(x, y, support, nan_policy))
        rows = read_table(x, "two groups")
        return tuple(Sample(np.array([1.0, 0.0]).repeat(row), support) for row in rows)

    def _repeats(self, samples: tuple[Sample, ...]) -> tuple[Successes, TableConclusions]:
        sizes = tuple(len(sample.values) for sample in samples)
        successes = tuple(int(sample.values.sum()) for sample in samples)
        return Successes(sizes, successes, self), TableConclusions(sizes, successes, self)


def _possible(totals: IntArray, sizes: Sizes) -> tuple[IntArray, IntArray]:
    """The fewest and the most successes that x can have, for each total."""
    return np.maximum(totals - sizes[1], 0), np.minimum(totals, sizes[0])


def _null_variance(totals: IntArray | float, sizes: Sizes) -> FloatArray:
    """The variance of the successes of x, as Pearson's statistic takes it."""
    share = np.asarray(totals) / sum(sizes)
    return np.asarray(share * (1 - share) * sizes[0] * sizes[1] / sum(sizes))


@attrs.frozen
class FisherTest(TableTest):
    """Do two groups succeed equally often? D is the share of successes in x less that in y.

    The data are two columns of 0 and 1, or two `Bernoulli` models. Or x alone is a table with a
    row for each group, `[[successes, failures], [successes, failures]]`.

    Parameters
    ----------
    alternative
        `"two-sided"`, `"greater"` (x succeeds more often) or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    It concludes as `scipy.stats.fisher_exact` does, and the report shows that function's odds
    ratio. After s successes in n, a group's future successes lie between a beta-binomial(m, s,
    n - s + 1) and a beta-binomial(m, s + 1, n - s). Their laws are summed over the rejection
    region. Where a two-sided region is not monotone, the bounds are `"outer"`.

    References
    ----------
    Our extension of Coolen and Coolen-Schrijner (2007), Journal of Statistical Planning and
    Inference 137, 23–33.

    Examples
    --------
    >>> from impprob import npi
    >>> repeat = npi.RepeatedTest(FisherTest(alternative="greater"), [[45, 255], [22, 278]])
    >>> f"{repeat.reproducibility():.3f}"
    '[0.783, 0.835]'
    """

    symbol: ClassVar[str] = "D"

    def _name(self) -> str:
        return "Fisher exact test"

    def _critical_values(self, sizes: Sizes) -> NoReturn:
        raise UnsupportedError(
            "Fisher's critical values depend on the total number of successes; "
            "use RepeatedTest(test, x, y).critical_values"
        )

    def _statistic(self, of_x: IntArray, of_y: IntArray, sizes: Sizes) -> FloatArray:
        return np.asarray((of_x * sizes[1] - of_y * sizes[0]) / (sizes[0] * sizes[1]))

    def _terms_per_total(self, total: float, sizes: Sizes) -> int:
        return Hypergeometric(sizes, self.alternative, self.alpha).terms(total)

    def _accepted(self, totals: IntArray, sizes: Sizes) -> tuple[IntArray, IntArray]:
        first, last = Hypergeometric(sizes, self.alternative, self.alpha).accepted(totals)
        least, most = _possible(totals, sizes)
        return (
            least if self.alternative == "greater" else first,
            most if self.alternative == "less" else last,
        )

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        experiment, conclusions = self._repeats(samples)
        sizes, (a, c) = experiment.sizes, experiment.successes
        total = np.array([a + c])
        (first, last), (least, most) = self._accepted(total, sizes), _possible(total, sizes)
        counts = np.concatenate([[a], first - 1, last + 1])
        statistic, low, high = self._statistic(counts, total - counts, sizes).tolist()
        table = np.array([[a, sizes[0] - a], [c, sizes[1] - c]])
        odds_ratio, pvalue = scipy.stats.fisher_exact(table, self.alternative)
        return Analysis(
            statistic=statistic,
            pvalue=float(pvalue),
            critical=CriticalValues(low if first > least else None, high if last < most else None),
            leaning=self._leaning(statistic >= 0),
            experiment=experiment,
            conclusions=conclusions,
            critical_at=None,
            notes=(experiment.note, ("odds ratio", f"{odds_ratio:.4g}")),
        )


def _checked_correction(value: bool) -> bool:
    return read_flag(value, "correction")


@attrs.frozen
class ChiSquaredTest(TableTest):
    """Do two groups succeed equally often? Z is the root of Pearson's χ², with the sign of x - y.

    The data are as for `FisherTest`.

    Parameters
    ----------
    correction
        Whether to apply Yates's correction for continuity.
    alternative
        `"two-sided"`, `"greater"` (x succeeds more often) or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    Two-sided, it concludes as `scipy.stats.chi2_contingency` does, whose statistic is Z². Without
    the correction it is the pooled z-test of two proportions. A table with no successes, or no
    failures, has Z = 0. The repeat is worked out as for `FisherTest`.

    References
    ----------
    Our extension of Coolen and Coolen-Schrijner (2007), Journal of Statistical Planning and
    Inference 137, 23–33.

    Examples
    --------
    >>> from impprob import npi
    >>> repeat = npi.RepeatedTest(ChiSquaredTest(), [[45, 255], [22, 278]])
    >>> round(repeat.statistic**2, 2), f"{repeat.reproducibility():.3f}"
    (8.13, '[0.708, 0.770]')
    """

    symbol: ClassVar[str] = "Z"

    correction: bool = attrs.field(default=True, converter=_checked_correction)

    def _name(self) -> str:
        return "chi-squared test" + " with Yates's correction" * self.correction

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        z = -float(scipy.special.ndtri(self._level))
        return CriticalValues(
            None if self.alternative == "greater" else -z, None if self.alternative == "less" else z
        )

    def _statistic(self, of_x: IntArray, of_y: IntArray, sizes: Sizes) -> FloatArray:
        excess = (of_x * sizes[1] - of_y * sizes[0]) / sum(sizes)
        corrected = np.sign(excess) * np.maximum(np.abs(excess) - self.correction / 2, 0)
        variance = _null_variance(of_x + of_y, sizes)
        return np.asarray(corrected / np.sqrt(np.where(variance > 0, variance, 1)) + 0.0)

    def _terms_per_total(self, total: float, sizes: Sizes) -> int:
        return 10

    def _accepted(self, totals: IntArray, sizes: Sizes) -> tuple[IntArray, IntArray]:
        z, (least, most) = -float(scipy.special.ndtri(self._level)), _possible(totals, sizes)
        mean = totals * sizes[0] / sum(sizes)
        margin = z * np.sqrt(_null_variance(totals, sizes)) + self.correction / 2

        def statistic(of_x: IntArray) -> FloatArray:
            return self._statistic(of_x, totals - of_x, sizes)

        first, last = least, most
        if self.alternative != "greater":
            first = first_true(lambda a: statistic(a) > -z, mean - margin, least, most)
        if self.alternative != "less":
            last = first_true(lambda a: statistic(a) >= z, mean + margin, least, most) - 1
        return first, last

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        experiment, conclusions = self._repeats(samples)
        of_x, of_y = np.array(experiment.successes)
        z = float(self._statistic(of_x, of_y, experiment.sizes))
        return Analysis(
            statistic=z,
            pvalue=self._normal_pvalue(z, 1, 0),
            critical=self._critical_values(experiment.sizes),
            leaning=self._leaning(of_x * experiment.sizes[1] >= of_y * experiment.sizes[0]),
            experiment=experiment,
            conclusions=conclusions,
            critical_at=self._critical_values,
            notes=(experiment.note, ("χ²", f"{z**2:.6g}")),
        )
