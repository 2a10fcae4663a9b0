"""The model of a test's statistic in a repeat of the experiment."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

import attrs

from impprob import (
    Envelope,
    Event,
    IntervalSet,
    InvalidTypeError,
    LowerUpperProbability,
    RealModel,
)
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._reproducibility._law import RepeatLaw, Route
from impprob.npi._reproducibility._report import Reproducibility
from impprob.npi._reproducibility._test import Conclusion, CriticalValues, StatisticalTest
from impprob.npi._samples import repeat_sizes, sizes_text
from impprob.toolkit import Data, FloatArray, Method, NanPolicy, Number, Seed, array_key, read_only
from impprob.toolkit._arrays import read_support

if TYPE_CHECKING:
    from concurrent.futures import Executor


@attrs.frozen(init=False, repr=False)
class RepeatedTest(RealModel):
    """A test on data, as a model of the statistic that a repeat of the experiment would give.

    `y` is the second sample, or for a one-sample test the partner of each x. `m` is the repeat's
    size, or one for each sample; by default the original's. `support` bounds the values (of
    pairs, their differences), which matters to `SignedRankTest` and `MonotoneTest`.

    The model counts orderings where that is quick. Otherwise it rests on orderings sampled with a
    fixed seed, and its results say so. `using` chooses another way. Counted results are `"exact"`,
    or `"outer"` where ties of unknown order widen them.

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
    _law: RepeatLaw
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
        second, law = None if y is None else samples[1], RepeatLaw(experiment, sizes)
        self.__attrs_init__(test, samples[0], second, sizes, support, critical, again, law, ())

    @property
    def n(self) -> tuple[int, ...]:
        """The number of observations used from each sample."""
        return self._law.experiment.sizes

    @property
    def statistic(self) -> float:
        """The observed statistic."""
        return float(self._law.experiment.statistic)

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
        - `"sample"` takes `draws` of them: 10,000, or down to 1,000 for very large repeats.
        - `"auto"` counts where that takes a few seconds at most, and otherwise samples.
        """
        law = self._law.using(method, draws, rng, executor, progress)
        if law is self._law:
            return self
        model = copy(self)
        object.__setattr__(model, "_law", law)
        object.__setattr__(model, "_sources", self.sources)
        return model

    @property
    def method(self) -> Method:
        return self._law.method

    @property
    def draws(self) -> float | None:
        return None if self._law.is_counted else self._law.model.draws

    @property
    def discrete(self) -> bool:
        return self._law.experiment.largest(self.m) is not None

    @property
    def two_monotone(self) -> bool:
        return True

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    @property
    def envelope(self) -> Envelope:
        return self._law.model.envelope

    def lower_probability(self, event: Event[float]) -> Number:
        return self.probability(event).ends[0]

    def upper_probability(self, event: Event[float]) -> Number:
        return self.probability(event).ends[1]

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        """Bounds for an event on the repeat's statistic.

        For a rank test without ties, one tail is exact as far as orderings can be counted. Other
        events are exact as far as they can be listed, and `"outer"` beyond.
        """
        return self._law.probability(event)

    def __str__(self) -> str:
        return repr(Reproducibility(self))

    def _repr_html_(self) -> str:
        return Reproducibility(self)._repr_html_()

    def __repr__(self) -> str:
        return f"RepeatedTest({self.test!r}, n={sizes_text(self.n)}, m={sizes_text(self.m)})"
