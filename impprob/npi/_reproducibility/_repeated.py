"""The model of a test's statistic in a repeat of the experiment."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, TypeAlias

import attrs

from impprob import (
    DependenceError,
    Envelope,
    Event,
    Gamble,
    InvalidTypeError,
    InvalidValueError,
    LowerUpperExpectation,
    LowerUpperProbability,
    RealModel,
)
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._reproducibility._conclusions import CONCLUSIONS, Conclusion, CriticalValues, Side
from impprob.npi._reproducibility._counts._precedence import PrecedenceTest
from impprob.npi._reproducibility._counts._sign_tests import (
    BinomialTest,
    McNemarTest,
    QuantileTest,
    SignTest,
)
from impprob.npi._reproducibility._counts._table_tests import ChiSquaredTest, FisherTest
from impprob.npi._reproducibility._law import Route
from impprob.npi._reproducibility._monotone._monotone_test import MonotoneTest
from impprob.npi._reproducibility._plan import Plan
from impprob.npi._reproducibility._ranks._rank_sum_test import RankSumTest
from impprob.npi._reproducibility._ranks._signed_rank_test import SignedRankTest
from impprob.npi._reproducibility._report import Reproducibility
from impprob.npi._reproducibility._size import SizeSearch
from impprob.npi._reproducibility._test import MOST_OBSERVATIONS, TestData
from impprob.npi._samples import SampleData, Support, repeat_sizes, sizes_text
from impprob.toolkit import (
    FloatArray,
    Method,
    NanPolicy,
    Number,
    Seed,
    array_key,
    read_only,
    read_proportion,
    require_size,
)
from impprob.toolkit._arrays import read_support
from impprob.toolkit._reports import Report, Table
from impprob.toolkit._scalars import read_option

if TYPE_CHECKING:
    from concurrent.futures import Executor

StatisticalTest: TypeAlias = (
    SignTest
    | QuantileTest
    | SignedRankTest
    | RankSumTest
    | PrecedenceTest
    | BinomialTest
    | McNemarTest
    | FisherTest
    | ChiSquaredTest
    | MonotoneTest
)
"""Any test that `RepeatedTest` takes, for annotations. `MonotoneTest` makes one of your own."""


@attrs.frozen(init=False, repr=False)
class RepeatedTest(RealModel, Report):
    """A test on data, as a model of the statistic that a repeat of the experiment would give.

    Parameters
    ----------
    test
        The test, such as `RankSumTest()`.
    x
        A column, or a `RealValued`, `Ordinal` or `Bernoulli` model of one. The tests of successes
        also take a 2 × 2 table.
    y
        The second sample or, for a test of one sample, the partner of each x.
    m
        The repeat's size, or one for each sample; by default the original's. It counts
        observations or pairs, including those that the test drops as zeros.
    support
        The least and the greatest possible value; of pairs, their difference. A model brings its
        own.
    nan_policy
        `"omit"` drops missing values, and pairs that have one.

    Notes
    -----
    By Hill's A(n), all C(n + m, n) orderings of m future values among n observed ones are equally
    likely, and two samples are independent. An ordering fixes each future value's interval. The
    lower probability of an event is the share of orderings in which it must happen, and the upper
    the share in which it can.

    Orderings are counted where that takes under a second. Beyond, the rank tests use a series
    from the statistic's exact moments, and their results are `"approximate"`, with an `error`.
    Where neither serves, orderings are sampled with a fixed seed. `using` chooses another way.

    References
    ----------
    Coolen and Bin Himd (2014), Journal of Statistical Theory and Practice 8, 591–618.

    Examples
    --------
    >>> from impprob import npi
    >>> test = npi.SignedRankTest(alternative="greater")
    >>> RepeatedTest(test, [-1, 2, 3, 4, 5, 6]).reproducibility()
    Reproducibility of the signed-rank test of median 0, greater, alpha = 0.05
      n used           6
      statistic        W = 20
      p-value          0.03125
      critical value   reject if W ≥ 19
      conclusion       H0 rejected, W is high
      reproducibility  [4/11, 17/22] ≈ [0.3636, 0.7727]
      method           exact
    """

    test: StatisticalTest
    """The test."""
    x: FloatArray = attrs.field(eq=array_key)
    """The first sample, as numbers."""
    y: FloatArray | None = attrs.field(eq=array_key)
    """The second sample, or the partner of each x; `None` if there is neither."""
    supports: tuple[Support, ...]
    """The support of each sample, or of the differences."""
    _plan: Plan
    _sources: tuple[object, ...] = attrs.field(eq=False)

    def __init__(
        self,
        test: StatisticalTest,
        x: TestData,
        y: SampleData | None = None,
        m: int | Sequence[int] | None = None,
        *,
        support: Support = WHOLE_LINE,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if not isinstance(test, StatisticalTest):
            raise InvalidTypeError(
                f"test must be a test such as SignTest(), not {test!r:.60}; "
                "for a function, use MonotoneTest or bootstrap_reproducibility"
            )
        samples = test._read(x, y, read_support(support), nan_policy)
        for name, sample in zip("xy", samples, strict=False):
            if not len(sample.values):
                raise InvalidValueError(
                    f"{name} is empty, so there is no test to repeat; pass some data"
                )
            require_size(len(sample.values), MOST_OBSERVATIONS, "observations", "use fewer")
        sources = tuple(source for sample in samples for source in sample.sources)
        if len(set(map(id, sources))) < len(sources):
            raise DependenceError("x and y are one model; pass a model of each group's own data")
        analysis = test._analyse(samples)
        plan = Plan.of(analysis, repeat_sizes(m, analysis.experiment.sizes))
        first, *second = (read_only(sample.values.copy()) for sample in samples)
        supports = tuple(sample.support for sample in samples[: len(plan.statistic.m)])
        self.__attrs_init__(test, first, second[0] if second else None, supports, plan, sources)
        _ = plan.critical  # which refuses a size that the test cannot take

    @property
    def n(self) -> tuple[int, ...]:
        """The number of observations in each sample, or of pairs."""
        return self._plan.analysis.experiment.sizes

    @property
    def m(self) -> tuple[int, ...]:
        """The size of each sample in the repeat."""
        return self._plan.statistic.m

    @property
    def support(self) -> Support:
        """The least and the greatest possible value of any sample."""
        return min(low for low, _ in self.supports), max(high for _, high in self.supports)

    @property
    def statistic(self) -> float:
        """The observed statistic."""
        return float(self._plan.analysis.statistic)

    @property
    def pvalue(self) -> float | None:
        """The observed p-value; `None` for a `MonotoneTest`."""
        return self._plan.analysis.pvalue

    @property
    def critical_values(self) -> CriticalValues:
        """Where the test rejects on the observed data, given their ties, zeros or margins."""
        return self._plan.analysis.critical

    @property
    def repeat_critical_values(self) -> CriticalValues | None:
        """Where the repeat rejects; `None` if that depends on its zeros, ties or margins."""
        return self._plan.critical

    @property
    def conclusion(self) -> Conclusion:
        """The side on which the data reject, `"low"` or `"high"`, or else `"none"`."""
        return self.critical_values.conclusion(self.statistic)

    @property
    def rejected(self) -> bool:
        """Whether the data reject the null hypothesis."""
        return self.conclusion != "none"

    @property
    def side(self) -> Side:
        """The side that a one-sided test looks at, or else the one that the data point to."""
        conclusion = self.conclusion
        return self._plan.analysis.leaning if conclusion == "none" else conclusion

    def concludes(self, conclusion: Conclusion) -> Event[float]:
        """The event that the repeat reaches a conclusion.

        Parameters
        ----------
        conclusion
            `"low"`, `"none"` or `"high"`.

        Returns
        -------
        Event
            A set of values of the statistic, if `repeat_critical_values` are fixed. Otherwise it
            serves `probability`, and combines only with other conclusions.
        """
        return self._plan.event(read_option(conclusion, "conclusion", CONCLUSIONS))

    @property
    def same_conclusion(self) -> Event[float]:
        """The event that the repeat concludes as the data did."""
        return self._plan.event(self.conclusion)

    @property
    def rejection(self) -> Event[float]:
        """The event that the repeat rejects, on either side."""
        return self._plan.event("low", "high")

    def reproducibility(
        self,
        method: Route = "auto",
        *,
        draws: int | None = None,
        rng: Seed = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> Reproducibility:
        """The probability of `same_conclusion`, as a report.

        Parameters
        ----------
        method, draws, rng, executor, progress
            As for `using`.

        Returns
        -------
        Reproducibility
            The two bounds, with the observed statistic, p-value and conclusion.
        """
        plan = self._plan.using(method, draws, rng, executor, progress)
        return Reproducibility(self.test, plan, paired=self.y is not None and len(self.n) == 1)

    def using(
        self,
        method: Route = "auto",
        *,
        draws: int | None = None,
        rng: Seed = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> RepeatedTest:
        """This model, worked out by the given method.

        Parameters
        ----------
        method
            `"exact"` counts orderings, and is refused at once where they are too many. `"series"`
            uses the moments of a rank test, whatever the error. `"sample"` draws orderings.
            `"auto"` counts where that takes under a second, or a few up to 200 values or 50 + 50.
            Next it takes a series whose error is at most 0.002, and then a count of a few seconds.
            Beyond, it takes the series or a sample, whichever is the more accurate.
        draws
            How many orderings to sample. The default is 10,000, or down to 1,000 for very large
            repeats; `"auto"` takes up to 250,000 where they are cheap.
        rng
            The seed or generator for sampling. Without it, `"auto"` always gives the same answer.
        executor
            Where to list or sample orderings; by default in this process.
        progress
            Whether to show a bar.

        Returns
        -------
        RepeatedTest
            The same test, data and sizes.
        """
        return self._with(self._plan.using(method, draws, rng, executor, progress))

    def resized(self, m: int | Sequence[int]) -> RepeatedTest:
        """The same test and data with a repeat of another size, which reuses the work done.

        Parameters
        ----------
        m
            The repeat's size, or one for each sample.

        Returns
        -------
        RepeatedTest
            Worked out by `"auto"`.
        """
        plan = Plan.of(self._plan.analysis, repeat_sizes(m, self.n))
        _ = plan.critical
        return self._with(plan)

    def _with(self, plan: Plan) -> RepeatedTest:
        if plan is self._plan:
            return self
        model = copy(self)
        object.__setattr__(model, "_plan", plan)
        object.__setattr__(model, "_sources", self.sources)
        return model

    def size_for(self, target: float = 0.8) -> int | tuple[int, ...]:
        """The least repeat from which the lower probability of rejecting stays at the target.

        The rejection is on `side`, whether or not the data rejected. Two samples keep the ratio
        that they have in `m`. The probability levels off below 1 as m grows, since the data leave
        the direction of the effect uncertain; a target beyond that is an error that gives it.

        Parameters
        ----------
        target
            The lower probability wanted.

        Returns
        -------
        int or tuple of int
            The size, or one for each of two samples, as `m=` takes it.

        Examples
        --------
        >>> from impprob import npi
        >>> RepeatedTest(npi.FisherTest(), [[45, 255], [22, 278]]).size_for(0.8)
        (410, 410)
        """
        share = float(read_proportion(target, "target", ends=False))
        if isinstance(self.test, PrecedenceTest):
            raise InvalidValueError(
                "no size stays at the target: the r-th x of a large repeat falls below all the "
                "data, so the lower probability of rejecting is 0 in the limit; "
                "compare some sizes with resized(m)"
            )
        analysis = attrs.evolve(self._plan.analysis, leaning=self.side)
        sizes = SizeSearch(analysis, self.m, share).least()
        return sizes if len(sizes) > 1 else sizes[0]

    @property
    def method(self) -> Method:
        return self._plan.statistic.method

    @property
    def draws(self) -> float | None:
        return self._plan.statistic.sample_size if self.method == "sampled" else None

    @property
    def error(self) -> float | None:
        return self._plan.statistic.model.error if self.method == "approximate" else None

    @property
    def discrete(self) -> bool:
        return self._plan.analysis.experiment.largest(self.m) is not None

    @property
    def two_monotone(self) -> bool:
        return True

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    @property
    def envelope(self) -> Envelope:
        return self._plan.statistic.model.envelope

    def lower_probability(self, event: Event[float]) -> Number:
        return self.probability(event).ends[0]

    def upper_probability(self, event: Event[float]) -> Number:
        return self.probability(event).ends[1]

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        """Bounds for an event on the repeat's statistic, or for one of its conclusions.

        Parameters
        ----------
        event
            Such as `at_least(30)`, `rejection` or `concludes("high")`.

        Returns
        -------
        LowerUpperProbability
            For a rank test, one tail is exact as far as orderings can be counted. Other events
            are exact as far as they can be listed, and `"outer"` beyond.
        """
        return self._plan.probability(event)

    def expectation(self, gamble: Gamble[float] | None = None) -> LowerUpperExpectation:
        if gamble is None and self.method == "approximate":  # the series has the exact mean
            return self._plan.statistic.model.expectation()
        return super().expectation(gamble)

    def _table(self, spec: str) -> Table:
        return self.reproducibility()._table(spec)

    def __str__(self) -> str:
        return format(self, "")

    def __repr__(self) -> str:
        return f"RepeatedTest({self.test!r}, n={sizes_text(self.n)}, m={sizes_text(self.m)})"
