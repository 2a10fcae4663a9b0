"""The tests that count: sign, quantile, binomial and McNemar's."""

from __future__ import annotations

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import attrs
import numpy as np
import scipy

from impprob import InvalidTypeError
from impprob.npi._reproducibility._beta_binomial import tails
from impprob.npi._reproducibility._conclusions import CriticalValues, Side
from impprob.npi._reproducibility._counts._sign_laws import Exceedances, SignConclusions
from impprob.npi._reproducibility._counts._successes import read_table, require_successes
from impprob.npi._reproducibility._differences import OneSampleTest, centred, checked_median
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._null import accepted, binomial_cdf, binomial_tails, likely_width
from impprob.npi._reproducibility._test import Analysis, TestData
from impprob.npi._samples import Sample, SampleData, Support
from impprob.toolkit import FloatArray, IntArray, NanPolicy, read_proportion
from impprob.toolkit._reports import number_text
from impprob.toolkit._scalars import real_number

_CELLS_PER_CHUNK = 2**20


@attrs.frozen
class CountTest(OneSampleTest):
    """K counts the values above a point, and is binomial under the null hypothesis."""

    symbol: ClassVar[str] = "K"

    @property
    @abstractmethod
    def _shares(self) -> tuple[float, float]:
        """The null probabilities of a value below the point, and of one above it."""

    def _needed(self, sizes: IntArray, side: Side) -> IntArray:
        """For each size, how many values must lie on this side of the point for a rejection."""
        return sizes + 1 - binomial_tails(sizes, self._shares[side == "low"], self._level)

    def _critical_values(self, sizes: Sizes) -> CriticalValues:
        (n,), (below,), (above,) = sizes, *(self._needed(np.array(sizes), s) for s in _SIDES)
        return self._sides(n - int(below), int(above), n)

    def _mildest(self, n: int) -> int:
        """The count that is furthest from rejecting."""
        if self.alternative != "two-sided":
            return 0 if self.alternative == "greater" else n
        critical = self._critical_values((n,))
        least = 0 if critical.low is None else critical.low + 1
        most = n if critical.high is None else critical.high - 1
        return int(np.clip(round(n * self._shares[1]), least, most))

    def _count_pvalue(self, below: int, above: int, n: int) -> float:
        """The p-value, where values that are neither below nor above count against rejecting."""
        at_most = binomial_cdf(n - below, n, self._shares[1])
        return self._pvalue(float(at_most), float(binomial_cdf(n - above, n, self._shares[0])))

    def _of_counts(self, below: int, equal: int, above: int) -> Analysis:
        n = below + equal + above
        leaning = self._leaning(above * self._shares[0] >= below * self._shares[1])
        return Analysis(
            statistic=min(max(self._mildest(n), above), above + equal) if equal else above,
            pvalue=self._count_pvalue(below, above, n),
            critical=self.critical_values(n),
            leaning=leaning,
            experiment=Exceedances((n,), below, equal, above, self._mildest, self._shares[1]),
            critical_at=self._critical_values,
            rejections=partial(self._rejections, leaning, above if leaning == "high" else below, n),
            notes=(("ties", f"{equal:,} equal to q, counted against rejecting"),) * (equal > 0),
        )

    def _rejections(self, side: Side, count: int, n: int, first: int, last: int) -> FloatArray:
        return tails(self._needed(np.arange(first, last + 1), side), first, count, n + 1 - count)


_SIDES: tuple[Side, Side] = ("low", "high")


def _signs(samples: tuple[Sample, ...], centre: float) -> tuple[int, int, int]:
    """How many values are below the centre, equal to it, and above it."""
    values = centred(samples, centre)[0][:-2]
    below, above = int(np.count_nonzero(values < 0)), int(np.count_nonzero(values > 0))
    return below, len(values) - below - above, above


@attrs.frozen
class _DropsZeros(CountTest):
    """The sign test, which compares the values above a point with those below it."""

    @property
    def _shares(self) -> tuple[float, float]:
        return 0.5, 0.5

    def _of_signs(self, below: int, equal: int, above: int, dropped: str) -> Analysis:
        analysis, n = self._of_counts(below, 0, above), below + equal + above
        if not equal:
            return analysis
        sides = _SIDES if self.alternative == "two-sided" else (analysis.leaning,)
        needed = partial(self._needed, side="high")
        return attrs.evolve(
            analysis,
            experiment=Exceedances((n,), below, equal, above, _none_of, 0.5),
            conclusions=SignConclusions((n,), below, equal, above, needed, sides),
            critical_at=None,
            rejections=None,
            notes=(("zeros", f"{equal:,} {dropped}, left out of K; the repeat has some too"),),
        )


def _none_of(size: int) -> int:
    return 0


@attrs.frozen
class SignTest(_DropsZeros):
    """Is the median `median`? K counts the values above it, and equal ones are dropped.

    Parameters
    ----------
    median
        The hypothesised median of x, or of x - y for pairs.
    alternative
        `"two-sided"`, which gives half of `alpha` to each side, `"greater"` or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    Of a repeat of m, the number k of values that are not dropped is beta-binomial(m, n - n₀ + 1,
    n₀), where n₀ were dropped from the data. Given k, the repeat's K is beta-binomial too, and is
    compared with the critical value for k. The treatment of zeros is our extension.

    References
    ----------
    Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8, 591–618.

    Examples
    --------
    >>> SignTest(alternative="greater").critical_values(20)
    CriticalValues(low=None, high=15)
    """

    median: float = attrs.field(default=0.0, converter=checked_median)

    @property
    def _compares_pairs_by_order(self) -> bool:
        return self.median == 0

    def _name(self) -> str:
        return f"sign test of median {number_text(self.median)}"

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        return self._of_signs(*_signs(samples, self.median), "equal to the median")


@attrs.frozen
class McNemarTest(_DropsZeros):
    """Do paired trials succeed equally often? K counts the pairs in which only x succeeds.

    The data are two columns of 0 and 1. Or x alone is the table
    `[[both, only x], [only y, neither]]`, with the successes first.

    Parameters
    ----------
    alternative
        `"two-sided"`, `"greater"` (x succeeds more often) or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    This is the exact test: the sign test of x - y, on the pairs that disagree. `m` counts all
    pairs.

    References
    ----------
    Our extension of Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8,
    591–618.

    Examples
    --------
    >>> from impprob import npi
    >>> repeat = npi.RepeatedTest(McNemarTest(alternative="greater"), [[90, 25], [10, 75]])
    >>> f"{repeat.reproducibility():.3f}"
    '[0.663, 0.751]'
    """

    def _name(self) -> str:
        return "McNemar test"

    def _read(
        self, x: TestData, y: SampleData | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[Sample, ...]:
        if y is not None:
            return require_successes(super()._read(x, y, support, nan_policy))
        counts = read_table(x, "two paired columns").ravel()
        columns = np.array([[1.0, 1, 0, 0], [1, 0, 1, 0]]).repeat(counts, axis=1)
        return tuple(Sample(column, support) for column in columns)

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        differences = (samples[0].values - samples[1].values).astype(np.int64)
        below, equal, above = np.bincount(differences + 1, minlength=3).tolist()
        return self._of_signs(below, equal, above, "pairs that agree")


def _checked_q(value: float) -> float:
    return real_number(value, "q")


def _checked_p(value: float) -> float:
    return float(read_proportion(value, "p", ends=False))


@attrs.frozen
class QuantileTest(CountTest):
    """Is `q` the quantile at probability `p`? K counts the values above `q`.

    Parameters
    ----------
    q
        The hypothesised quantile of x, or of x - y for pairs.
    p
        Its probability.
    alternative
        `"two-sided"`, which gives half of `alpha` to each side, `"greater"` or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    The repeat's K is beta-binomial. As in `scipy.stats.quantile_test`, values equal to `q` are
    kept and count against rejecting, on each side; so they do in the repeat.

    References
    ----------
    Alqifari (2017), PhD thesis, Durham University.

    Examples
    --------
    >>> QuantileTest(q=100, p=0.9, alternative="greater").critical_values(50)
    CriticalValues(low=None, high=10)
    """

    q: float = attrs.field(default=0.0, converter=_checked_q)
    p: float = attrs.field(default=0.5, converter=_checked_p)

    @property
    def _shares(self) -> tuple[float, float]:
        return self.p, 1 - self.p

    def _name(self) -> str:
        return f"quantile test of {number_text(self.q)} at p = {self.p:g}"

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        return self._of_counts(*_signs(samples, self.q))


@attrs.frozen
class BinomialTest(CountTest):
    """Do trials succeed with probability `p`? K counts the successes.

    The data are a column of 0 and 1, or a `Bernoulli` model.

    Parameters
    ----------
    p
        The hypothesised probability of a success.
    alternative
        `"two-sided"`, `"greater"` or `"less"`.
    alpha
        The level of the test.

    Notes
    -----
    It concludes as `scipy.stats.binomtest` does: the two-sided p-value is the probability of the
    counts that are no likelier than K. After s successes in n, the repeat's K lies between a
    beta-binomial(m, s, n - s + 1) and a beta-binomial(m, s + 1, n - s).

    References
    ----------
    Coolen (1998), Statistics & Probability Letters 36, 349–357, for the future successes.

    Examples
    --------
    >>> from impprob import npi
    >>> repeat = npi.RepeatedTest(BinomialTest(0.5), npi.Bernoulli(successes=62, trials=100))
    >>> round(repeat.pvalue, 3), f"{repeat.reproducibility():.2f}"
    (0.021, '[0.56, 0.61]')
    """

    p: float = attrs.field(default=0.5, converter=_checked_p)

    @property
    def _shares(self) -> tuple[float, float]:
        return 1 - self.p, self.p

    def _name(self) -> str:
        return f"binomial test of p = {self.p:g}"

    def _read(
        self, x: TestData, y: SampleData | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[Sample, ...]:
        if y is not None:
            raise InvalidTypeError(
                "BinomialTest takes one sample; for two use FisherTest, or for pairs McNemarTest"
            )
        return require_successes(super()._read(x, y, support, nan_policy))

    def _needed(self, sizes: IntArray, side: Side) -> IntArray:
        if self.alternative != "two-sided" or self.p == 0.5:
            return super()._needed(sizes, side)
        width = likely_width(sizes.max() * self.p * (1 - self.p), self.alpha)
        needed = []
        for part in np.array_split(sizes, 1 + len(sizes) * width // _CELLS_PER_CHUNK):
            n = part[:, None]
            counts = np.maximum((n * self.p).astype(np.int64) - width, 0) + np.arange(2 * width + 2)
            ratios = np.maximum(n - counts, 0) / (counts + 1) * (self.p / (1 - self.p))
            masses = np.column_stack([np.ones(len(n)), ratios.cumprod(axis=1)])
            masses /= masses.sum(axis=1, keepdims=True)
            first, last = counts[:, 0] + accepted(masses, self.alternative, self.alpha)
            needed.append(last + 1 if side == "high" else part - first + 1)
        return np.concatenate(needed)

    def _count_pvalue(self, below: int, above: int, n: int) -> float:
        if self.alternative != "two-sided" or self.p == 0.5:
            return super()._count_pvalue(below, above, n)
        return float(scipy.stats.binomtest(above, n, self.p).pvalue)

    def _analyse(self, samples: tuple[Sample, ...]) -> Analysis:
        successes = int(samples[0].values.sum())
        return self._of_counts(len(samples[0].values) - successes, 0, successes)
