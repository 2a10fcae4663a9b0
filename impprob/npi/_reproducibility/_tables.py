"""Two groups of trials: Fisher's exact test and the chi-squared test."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NoReturn

import attrs
import numpy as np
import scipy

from impprob import RandomIntervals, UnsupportedError
from impprob.npi._reproducibility._beta_binomial import (
    likely,
    mass,
    masses,
    spanning,
    staircase_above,
    staircase_below,
)
from impprob.npi._reproducibility._classes import ByClass, Classes, Placed
from impprob.npi._reproducibility._conclusions import CriticalValues, Side
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._marginals import NEGLIGIBLE, Marginals
from impprob.npi._reproducibility._null import accepted, first_true, likely_width
from impprob.npi._reproducibility._successes import read_table, require_successes
from impprob.npi._reproducibility._test import Analysis, LevelTest, TestData
from impprob.npi._samples import Sample, SampleData, Support
from impprob.toolkit import FloatArray, IntArray, NanPolicy
from impprob.toolkit._scalars import read_flag

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CELLS_PER_CHUNK = 2**16
_STEPS_PER_TERM = 40
_MOST_JOINT_TERMS = 10**7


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

    def _repeats(self, samples: tuple[Sample, ...]) -> tuple[_Successes, _TableConclusions]:
        sizes = tuple(len(sample.values) for sample in samples)
        successes = tuple(int(sample.values.sum()) for sample in samples)
        return _Successes(sizes, successes, self), _TableConclusions(sizes, successes, self)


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
        variance = float(_null_variance(total, sizes)) * (1 + 1 / (sum(sizes) - 1))
        return 2 * min(likely_width(variance, self.alpha), min(sizes)) + 2

    def _accepted(self, totals: IntArray, sizes: Sizes) -> tuple[IntArray, IntArray]:
        (nx, ny), (least, most), parts = sizes, _possible(totals, sizes), []
        chunks = 1 + len(totals) * self._terms_per_total(totals.mean(), sizes) // _CELLS_PER_CHUNK
        for rows in np.array_split(np.arange(len(totals)), min(chunks, len(totals))):
            t = totals[rows, None]
            terms = self._terms_per_total(np.clip((nx + ny) / 2, t.min(), t.max()), sizes)
            start = np.maximum(t * nx // (nx + ny) - terms // 2, least[rows, None])
            a = start + np.arange(terms, dtype=np.float64)
            # Each hypergeometric mass over the one before; the first zero ends the support.
            masses = np.ones((len(rows), terms + 1))
            ratios = (nx - a) * (t - a) / ((a + 1) * (a + (ny + 1 - t)))
            np.cumprod(ratios, axis=1, out=masses[:, 1:])
            parts.append(start[:, 0] + accepted(masses, self.alternative, self.alpha))
        first, last = np.hstack(parts)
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
        table = [[a, sizes[0] - a], [c, sizes[1] - c]]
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


@attrs.frozen(eq=False)
class _Successes(ByClass):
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
class _TableConclusions(_Successes):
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
        return Cost((terms + sum(m)) * _STEPS_PER_TERM)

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
            (*likely(m[0], *self._intervals(0, high)), masses(m[1], *self._intervals(1, not high)))
            for high in (False, True)
        ]

        def rejections(raised: tuple[bool, bool]) -> FloatArray:
            """Of each side, under each law; where the region is `raised`, it favours "high"."""
            chances = []
            for (of_x, weights, of_y), up in zip(laws, raised, strict=True):
                low = _at_least(of_y, region.fewest_for_low(of_x, widened=not up))
                high = _at_least(of_y[::-1], m[1] - region.most_for_high(of_x, widened=up))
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
        of_y, chance = masses(m[1], *self._intervals(1, False)), 0.0
        y_inside, y_outside = self.successes[1], self.sizes[1] - self.successes[1]
        least = region.fewest_for_low(sure, widened=True)
        from_least = _at_least(of_y, least)
        for extra in np.array_split(
            undecided[0][:, None], 1 + len(sure) * len(undecided[0]) // 2**18
        ):
            most = np.minimum(region.most_for_high(sure + extra, widened=True), m[1])
            between = np.maximum(from_least - _at_least(of_y, most + 1), 0)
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


def _at_least(law: FloatArray, counts: IntArray) -> FloatArray:
    tails = np.append(law[::-1].cumsum()[::-1], 0)
    return np.asarray(tails[counts.clip(0, len(law))])
