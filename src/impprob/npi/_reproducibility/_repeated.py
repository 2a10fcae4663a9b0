"""The model of a test's statistic in a repeat of the experiment."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import attrs

from impprob import (
    Envelope,
    Event,
    IntervalSet,
    InvalidTypeError,
    LowerUpperProbability,
    RandomIntervals,
    RealModel,
)
from impprob.npi._real_valued import WHOLE_LINE
from impprob.npi._reproducibility._critical import Conclusion, CriticalValues
from impprob.npi._reproducibility._experiment import Experiment
from impprob.npi._reproducibility._marginals import Marginals, whole_numbers
from impprob.npi._reproducibility._report import (
    Reproducibility,
)
from impprob.npi._reproducibility._test import StatisticalTest
from impprob.npi._samples import repeat_sizes, sizes_text
from impprob.toolkit import (
    Data,
    FloatArray,
    Method,
    NanPolicy,
    Number,
    Seed,
    array_key,
    choice,
    read_only,
    read_support,
    whole_number,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

Route: TypeAlias = Literal["auto", "exact", "sample"]

_DRAWS = 10_000
_FEWEST_DRAWS = 1_000
_SAMPLED_CELLS = 10**8


@attrs.frozen(init=False, repr=False)
class RepeatedTest(RealModel):
    """A test on data, as a model of the statistic that a repeat of the experiment would give.

    `y` is the second sample, or for a one-sample test the partner of each x. `m` is the repeat's
    size, or one for each sample; by default the original's. `support` bounds the values (of
    pairs, their differences), which matters to `SignedRankTest` and `MonotoneTest`.

    The model is exact where that is quick. Otherwise it rests on orderings sampled with a fixed
    seed, and its results say so. `using` chooses another way.

    >>> from impprob import npi
    >>> test = npi.SignedRankTest(alternative="greater")
    >>> RepeatedTest(test, [-1, 2, 3, 4, 5, 6]).reproducibility()
    Reproducibility of the signed-rank test of median 0, greater, alpha = 0.05
      n used           6
      statistic        W = 20
      critical value   reject if W ≥ 19
      conclusion       H0 rejected, W is high
      reproducibility  [4/11, 17/22] ≈ [0.3636, 0.7727]
      method           exact
    """

    test: StatisticalTest
    x: FloatArray = attrs.field(eq=array_key)
    y: FloatArray | None = attrs.field(eq=array_key)
    m: tuple[int, ...]
    """The size of each sample in the repeat."""
    support: tuple[float, float]
    critical_values: CriticalValues = attrs.field(eq=False)
    """Where the test rejects at the original size."""
    repeat_critical_values: CriticalValues = attrs.field(eq=False)
    """Where it rejects at the repeat's size."""
    _experiment: Experiment = attrs.field(eq=False)
    _chosen: RealModel | None
    _sources: tuple[object, ...] = attrs.field(eq=False)

    def __init__(
        self,
        test: StatisticalTest,
        x: Data,
        y: Data | None = None,
        m: int | Sequence[int] | None = None,
        *,
        support: tuple[float, float] = WHOLE_LINE,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if not isinstance(test, StatisticalTest):
            raise InvalidTypeError(
                f"test must be a test such as SignTest(), not {test!r:.60}; "
                "for a function, use MonotoneTest or bootstrap_reproducibility"
            )
        support = read_support(support)
        samples = tuple(read_only(s.copy()) for s in test._read(x, y, support, nan_policy))
        experiment = test._experiment(samples, support)
        sizes = repeat_sizes(m, experiment.sizes)
        critical = test.critical_values(*experiment.sizes)
        again = critical if sizes == experiment.sizes else test.critical_values(*sizes)
        second = None if y is None else samples[1]
        self.__attrs_init__(
            test, samples[0], second, sizes, support, critical, again, experiment, None, ()
        )

    @property
    def n(self) -> tuple[int, ...]:
        """The number of observations used from each sample."""
        return self._experiment.sizes

    @property
    def statistic(self) -> float:
        """The observed statistic."""
        return float(self._experiment.statistic)

    @property
    def conclusion(self) -> Conclusion:
        """The side on which the data reject, `"low"` or `"high"`, or else `"none"`."""
        return self.critical_values.conclusion(self.statistic)

    @property
    def rejected(self) -> bool:
        """Whether the data reject the null hypothesis."""
        return self.conclusion != "none"

    @property
    def same_conclusion(self) -> IntervalSet:
        """The event that the repeat concludes as the data did."""
        return self.repeat_critical_values.event(self.conclusion)

    @property
    def rejection(self) -> IntervalSet:
        """The event that the repeat rejects, on either side."""
        return ~self.repeat_critical_values.event("none")

    def reproducibility(
        self,
        method: Route = "auto",
        *,
        draws: int | None = None,
        rng: Seed = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> Reproducibility:
        """The probability of `same_conclusion`, as a report. The options are those of `using`."""
        model = self.using(method, draws=draws, rng=rng, executor=executor, progress=progress)
        return Reproducibility(model)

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

        - `"exact"` counts orderings, and is refused at once where they are too many.
        - `"sample"` takes `draws` of them: 10,000, or down to 1,000 for very large samples.
        - `"auto"` is exact where that takes a few seconds at most, and otherwise samples.
        """
        choice(method, "method", ("auto", "exact", "sample"))
        draws = None if draws is None else whole_number(draws, "draws", least=1)
        if method == "auto" and self._chosen is not None and draws is None and rng is None:
            return self
        if method == "sample" or (method == "auto" and self.method == "sampled"):
            law: RealModel = self._sample(draws, rng, executor, progress)
        elif self.method == "exact" and executor is None and not progress:
            return self
        else:
            self._experiment.cost(self.m).require()
            law = self._experiment.exact(self.m, executor, progress)
        model = copy(self)
        object.__setattr__(model, "_chosen", law)
        object.__setattr__(model, "_sources", self.sources)
        return model

    def _sample(
        self, draws: int | None, rng: Seed, executor: Executor | None, progress: bool
    ) -> RandomIntervals:
        affordable = _SAMPLED_CELLS // self._experiment.cells(self.m)
        draws = draws or min(_DRAWS, max(_FEWEST_DRAWS, affordable))
        return self._experiment.sampled(self.m, draws, rng, executor, progress)

    @cached_property
    def _is_quick(self) -> bool:
        return self._experiment.cost(self.m).is_quick

    @cached_property
    def _law(self) -> RealModel:
        if self._chosen is not None:
            return self._chosen
        if self._is_quick:
            return self._experiment.exact(self.m, None, False)
        return self._sample(None, 0, None, False)

    @cached_property
    def _joint(self) -> RandomIntervals | None:
        return self._experiment.joint(self.m)

    @property
    def method(self) -> Method:
        if self._chosen is not None:
            return self._chosen.method
        return "exact" if self._is_quick else "sampled"

    @property
    def draws(self) -> float | None:
        return None if self.method == "exact" else self._law.draws

    @property
    def discrete(self) -> bool:
        return self._experiment.largest(self.m) is not None

    @property
    def two_monotone(self) -> bool:
        return True

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    @property
    def envelope(self) -> Envelope:
        return self._law.envelope

    def lower_probability(self, event: Event[float]) -> Number:
        bounds = self.probability(event)
        return bounds.fractions[0] if bounds.fractions else bounds.lower

    def upper_probability(self, event: Event[float]) -> Number:
        bounds = self.probability(event)
        return bounds.fractions[1] if bounds.fractions else bounds.upper

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        """Bounds for an event on the repeat's statistic.

        For a rank test, one tail is exact as far as orderings can be counted. Other events are
        exact as far as they can be listed, and `"outer"` beyond.
        """
        event, rest = IntervalSet.of(event), ~event
        if (largest := self._experiment.largest(self.m)) is not None:
            event, rest = whole_numbers(event, largest), whole_numbers(rest, largest)
        if event.is_empty or rest.is_empty:
            return LowerUpperProbability(Fraction(rest.is_empty), Fraction(rest.is_empty))
        law = self._law
        if not isinstance(law, Marginals):
            return law.probability(event)
        if not law.decides(event) and self._joint is not None:
            return self._joint.probability(event)
        lower, upper = law.lower_probability(event), law.upper_probability(event)
        return self._probability(lower, upper, exact=law.decides(event) and law.resolves(lower))

    def __str__(self) -> str:
        return repr(Reproducibility(self))

    def _repr_html_(self) -> str:
        return Reproducibility(self)._repr_html_()

    def __repr__(self) -> str:
        return f"RepeatedTest({self.test!r}, n={sizes_text(self.n)}, m={sizes_text(self.m)})"
