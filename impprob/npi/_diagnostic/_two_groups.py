"""A marker that tells healthy from diseased people."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal, TypeAlias

import attrs
import numpy as np

from impprob import (
    LowerUpperExpectation,
    LowerUpperProbability,
    Pair,
    at_least,
    first_larger,
    independent,
    second_larger,
)
from impprob.npi._core._real_valued import RealValued
from impprob.npi._diagnostic import _predictions
from impprob.npi._diagnostic._counts import CorrectCounts, Criterion, FutureSizes
from impprob.npi._diagnostic._joint import Shares
from impprob.npi._diagnostic._labelled import split_by_label, take_group
from impprob.npi._diagnostic._optima import BestThreshold, CriterionProfile
from impprob.npi._diagnostic._predictions import PredictiveValues
from impprob.npi._diagnostic._roc import RateRange, RocBand
from impprob.npi._diagnostic._search import searchable
from impprob.npi._diagnostic._stretches import Stretches, pool
from impprob.npi._diagnostic._weighted import ExpectedCorrect
from impprob.npi._groups import TwoGroups
from impprob.toolkit import Data, IntArray, NanPolicy, Number, read_only, real_column
from impprob.toolkit._scalars import read_option, real_number
from impprob.toolkit._types import Column
from impprob.toolkit._values import Value

Direction: TypeAlias = Literal["higher", "lower"]

_EXPECTED_CORRECT = ExpectedCorrect()


@attrs.frozen(init=False, repr=False)
class Diagnostic(Value):
    """A marker measured on healthy and on diseased people, and how it will do on the next ones.

    A person is diagnosed as diseased when the marker is beyond the threshold: above it, or below
    it with `diseased_is="lower"`. A value on the threshold counts as healthy. `healthy` and
    `diseased` are the A(n) models of the two groups.

    >>> test = Diagnostic(healthy=[1, 2, 4], diseased=[3, 5, 6, 7])
    >>> test.best_threshold().thresholds
    [4, 5)
    >>> test.sensitivity(4.5)
    [3/5, 4/5] ≈ [0.6, 0.8]
    >>> test.auc()
    [11/20, 19/20] ≈ [0.55, 0.95]
    """

    healthy: RealValued
    diseased: RealValued
    diseased_is: Direction

    def __init__(
        self,
        *,
        healthy: Data,
        diseased: Data,
        diseased_is: Direction = "higher",
        nan_policy: NanPolicy = "raise",
    ) -> None:
        self.__attrs_init__(
            RealValued(real_column(healthy, "healthy", nan_policy=nan_policy)),
            RealValued(real_column(diseased, "diseased", nan_policy=nan_policy)),
            read_option(diseased_is, "diseased_is", ("higher", "lower")),
        )

    @classmethod
    def from_labels(
        cls,
        scores: Data,
        labels: Iterable[Hashable] | Column,
        *,
        positive: Hashable,
        diseased_is: Direction = "higher",
        nan_policy: NanPolicy = "raise",
    ) -> Diagnostic:
        """From a score and a label per person. Of the two labels, `positive` means diseased."""
        groups = split_by_label(scores, labels, 2, nan_policy)
        diseased = take_group(groups, positive, "positive")
        (healthy,) = groups.values()
        return cls(healthy=healthy, diseased=diseased, diseased_is=diseased_is)

    def counts(self, threshold: float) -> CorrectCounts:
        """How many of the observed people the threshold gets right. A criterion can be given it."""
        point = np.array([real_number(threshold, "threshold")])
        side: Literal["left", "right"] = "right" if self.diseased_is == "higher" else "left"
        return self._counts([model.data.searchsorted(point, side) for model in self._models])

    def correct(self, threshold: float, m: FutureSizes = 1) -> Pair[float, float]:
        """The numbers of correct diagnoses among future healthy (`first`) and diseased people.

        `m` is the pair (healthy, diseased) of their numbers, or one number for both.
        """
        healthy, diseased = _predictions.future_counts(self.counts(threshold), self._models, m)
        return independent(healthy, diseased)

    def sensitivity(self, threshold: float) -> LowerUpperProbability:
        """The probability that the next diseased person is diagnosed as diseased."""
        return self.correct(threshold).second.probability(at_least(1))

    def specificity(self, threshold: float) -> LowerUpperProbability:
        """The probability that the next healthy person is diagnosed as healthy."""
        return self.correct(threshold).first.probability(at_least(1))

    def expected_correct(self, threshold: float, m: FutureSizes = 1) -> LowerUpperExpectation:
        """The expected number of correct diagnoses in both groups together."""
        return _predictions.expected_correct(self.counts(threshold), m)

    def joint_success(
        self, threshold: float, m: FutureSizes, shares: Shares
    ) -> LowerUpperProbability:
        """The probability that, in both groups, at least its share of the m people is right."""
        return _predictions.joint_success(self.counts(threshold), self._models, m, shares)

    def predictive_values(self, threshold: float, prevalence: Number) -> PredictiveValues:
        """How far to trust the next diagnosis, where the share `prevalence` is diseased."""
        rates = self.sensitivity(threshold), self.specificity(threshold)
        return _predictions.predictive_values(*rates, prevalence)

    def best_threshold(self, criterion: Criterion = _EXPECTED_CORRECT) -> BestThreshold:
        """Every threshold that maximises the criterion, and the criterion's whole profile.

        The criterion is `ExpectedCorrect()`, `Youden()`, `JointSuccess(...)`, or a function that
        takes `CorrectCounts` and returns an array. Integers and fractions from such a function are
        compared exactly; floats tie when they agree to all but their last four bits.
        """
        search, stretches = searchable(criterion), self._stretches()
        values, optimal = search._optima(self._counts(stretches.below))
        best = np.flatnonzero(optimal)
        closed: Literal["left", "right"] = "left" if self.diseased_is == "higher" else "right"
        return BestThreshold(
            stretches.event(best, best, closed),
            float(values[best].max()),
            CriterionProfile(read_only(stretches.edges), read_only(values), closed),
            criterion,
            self,
        )

    def roc(self) -> RocBand:
        """The lower, the upper and the empirical ROC curve."""
        healthy, diseased = self._counts(self._stretches().below).correct
        order = slice(None, None, -1 if self.diseased_is == "higher" else 1)
        return RocBand(self.healthy.n - healthy[order], diseased[order])

    def auc(self) -> LowerUpperProbability:
        """The areas under the lower and the upper ROC curve.

        They bound the probability that the marker puts the next healthy and the next diseased
        person in the right order. A tie between the groups widens them, and makes them `"outer"`.
        """
        in_order = second_larger() if self.diseased_is == "higher" else first_larger()
        return TwoGroups(self.healthy, self.diseased).probability(in_order)

    def partial_auc(self, false_positive_rates: RateRange) -> LowerUpperProbability:
        """The areas between two false-positive rates, such as (0, 0.1). They are not rescaled."""
        return self.roc().area(false_positive_rates)

    @property
    def _models(self) -> tuple[RealValued, RealValued]:
        return self.healthy, self.diseased

    def _stretches(self) -> Stretches:
        return pool([model.data for model in self._models])

    def _counts(self, below: Iterable[IntArray]) -> CorrectCounts:
        (healthy, diseased), sizes = below, (self.healthy.n, self.diseased.n)
        if self.diseased_is == "higher":
            return CorrectCounts((healthy, sizes[1] - diseased), sizes)
        return CorrectCounts((sizes[0] - healthy, diseased), sizes)

    def __repr__(self) -> str:
        sizes = f"{self.healthy.n} healthy, {self.diseased.n} diseased"
        return f"Diagnostic({sizes}, diseased_is={self.diseased_is!r})"
