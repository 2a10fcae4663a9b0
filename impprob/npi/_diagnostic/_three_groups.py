"""A marker that tells three ordered groups apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import attrs
import numpy as np

from impprob import InvalidValueError, LowerUpperExpectation, LowerUpperProbability
from impprob.npi._core._real_valued import RealValued
from impprob.npi._diagnostic import _predictions
from impprob.npi._diagnostic._counts import (
    CorrectCounts,
    Criterion,
    FutureSizes,
    observed_sizes,
    one_or_each,
)
from impprob.npi._diagnostic._joint import Shares
from impprob.npi._diagnostic._labelled import split_by_label, take_group
from impprob.npi._diagnostic._optima import BestThresholdPair
from impprob.npi._diagnostic._search import searchable
from impprob.npi._diagnostic._stretches import Stretches, pool
from impprob.npi._diagnostic._triple import CorrectTriple
from impprob.npi._diagnostic._volume import empirical_volume, volume_bounds
from impprob.npi._diagnostic._weighted import ExpectedCorrect
from impprob.toolkit import Data, NanPolicy, real_column
from impprob.toolkit._scalars import real_number
from impprob.toolkit._types import Column
from impprob.toolkit._values import Value

_EXPECTED_CORRECT = ExpectedCorrect()


@attrs.frozen(init=False, repr=False)
class ThreeGroupDiagnostic(Value):
    """A marker measured on three groups, named for where their values should lie.

    Thresholds c1 < c2 diagnose a value up to c1 as `low`, one above c2 as `high`, and the rest as
    `middle`. Where the marker falls as a disease advances, the healthy group is `high`.

    >>> test = ThreeGroupDiagnostic(low=[1, 2, 4], middle=[3, 5, 6, 8], high=[7, 9, 10])
    >>> test.best_thresholds().regions
    (([4, 5), [6, 7)),)
    >>> test.volume()
    [21/80, 9/10] ≈ [0.2625, 0.9]
    """

    low: RealValued
    middle: RealValued
    high: RealValued

    def __init__(
        self, *, low: Data, middle: Data, high: Data, nan_policy: NanPolicy = "raise"
    ) -> None:
        self.__attrs_init__(
            RealValued(real_column(low, "low", nan_policy=nan_policy)),
            RealValued(real_column(middle, "middle", nan_policy=nan_policy)),
            RealValued(real_column(high, "high", nan_policy=nan_policy)),
        )

    @classmethod
    def from_labels(
        cls,
        scores: Data,
        labels: Iterable[Hashable] | Column,
        *,
        order: Sequence[Hashable],
        nan_policy: NanPolicy = "raise",
    ) -> ThreeGroupDiagnostic:
        """From a score and a label per person. `order` lists the labels as low, middle, high."""
        groups = split_by_label(scores, labels, 3, nan_policy)
        listed = one_or_each(order, "order", lambda label, _: label)
        if not isinstance(listed, tuple) or len(listed) != 3:
            raise InvalidValueError(f"order must list three labels, low to high, not {order!r}")
        low, middle, high = (take_group(groups, listed[i], f"order[{i}]") for i in range(3))
        return cls(low=low, middle=middle, high=high)

    def counts(self, thresholds: tuple[float, float]) -> CorrectCounts:
        """How many of the observed people the thresholds get right, in each group."""
        ends = one_or_each(thresholds, "thresholds", real_number)
        if not isinstance(ends, tuple) or len(ends) != 2 or ends[0] >= ends[1]:
            raise InvalidValueError(f"thresholds must be a pair with c1 < c2, not {thresholds!r}")
        cuts = (-np.inf, *ends, np.inf)
        correct = (
            np.diff(model.data.searchsorted(cuts[group : group + 2], "right"))
            for group, model in enumerate(self._models)
        )
        return CorrectCounts(tuple(correct), self._sizes)

    def correct(self, thresholds: tuple[float, float], m: FutureSizes = 1) -> CorrectTriple:
        """The joint model of the numbers of correct diagnoses among `m` future people per group.

        Its events are `each(a, b, c)`, and `.low`, `.middle` and `.high` are the three counts.
        """
        return CorrectTriple(*_predictions.future_counts(self.counts(thresholds), self._models, m))

    def expected_correct(
        self, thresholds: tuple[float, float], m: FutureSizes = 1
    ) -> LowerUpperExpectation:
        """The expected number of correct diagnoses in the three groups together."""
        return _predictions.expected_correct(self.counts(thresholds), m)

    def joint_success(
        self, thresholds: tuple[float, float], m: FutureSizes, shares: Shares
    ) -> LowerUpperProbability:
        """The probability that, in every group, at least its share of the m people is right."""
        return _predictions.joint_success(self.counts(thresholds), self._models, m, shares)

    def best_thresholds(self, criterion: Criterion = _EXPECTED_CORRECT) -> BestThresholdPair:
        """Every pair c1 < c2 that maximises the criterion, as in `Diagnostic.best_threshold`.

        The built-in criteria try few pairs. A function of your own is tried on all, in chunks.
        """
        search, stretches = searchable(criterion), self._stretches()
        value, found = search._optimal_pairs(stretches.below)
        regions = tuple(
            (stretches.event(rows.first, rows.last), stretches.event(columns.first, columns.last))
            for rows, columns in found
        )
        return BestThresholdPair(regions, value, criterion)

    def volume(self) -> LowerUpperProbability:
        """The volumes under the lower and the upper ROC surface.

        They bound the probability that the next values of the three groups come in order. With a
        tie between groups, whose order is unknown, they are `"outer"`.
        """
        return volume_bounds(self._stretches())

    def empirical_volume(self) -> float:
        """The share of observed triples that are in order, with ties broken at random."""
        observed_sizes(self._sizes, "the empirical volume")
        return float(empirical_volume(self._stretches()))

    @property
    def _models(self) -> tuple[RealValued, RealValued, RealValued]:
        return self.low, self.middle, self.high

    @property
    def _sizes(self) -> tuple[int, ...]:
        return tuple(model.n for model in self._models)

    def _stretches(self) -> Stretches:
        return pool([model.data for model in self._models])

    def __repr__(self) -> str:
        return "ThreeGroupDiagnostic({} low, {} middle, {} high)".format(*self._sizes)
