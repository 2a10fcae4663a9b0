"""Which of several causes the next unit fails from."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TypeVar, cast

import attrs
import numpy as np

from impprob import (
    ArrayBounds,
    Event,
    FiniteModel,
    GroupSummary,
    InvalidValueError,
    LowerUpperProbability,
    NamedProduct,
    includes_smallest,
    one_of,
)
from impprob.npi._censored._reading import HALF_LINE, Labels
from impprob.npi._censored._right_censored import RightCensored, derived
from impprob.toolkit import (
    BoolArray,
    Data,
    FloatArray,
    IntArray,
    Method,
    NanPolicy,
    Number,
    array_key,
    read_only,
    require_size,
)
from impprob.toolkit._arrays import (
    column_with_gaps,
    complete_rows,
    is_missing,
    real_array,
    require_aligned,
    require_in_support,
)
from impprob.toolkit._labels import label_column
from impprob.toolkit._types import Matrix, weakest

Cause = TypeVar("Cause", bound=Hashable)

_MOST_CELLS = 10**7
_FEW_CAUSES = 4  # the summary costs about as much as this many probabilities
_CENSORED = -1


@attrs.frozen(init=False, repr=False)
class CompetingRisks(FiniteModel[Hashable]):
    """The cause from which the next unit fails, where independent causes compete.

    Each cause has an rc-A(n) lifetime, in which failures from the other causes are censorings.
    `censored` is the label in `causes` of units that had not failed. `None` says that those,
    if there are any, have a missing label.

    Probabilities are exact. The expectation of three or more different pay-offs is `"outer"`.

    >>> from impprob import one_of
    >>> times, causes = [1, 2, 3, 4, 5], ["wear", "wear", "crack", "running", "wear"]
    >>> CompetingRisks(times, causes, censored="running").probability(one_of("wear"))
    [143/360, 7/8] ≈ [0.3972, 0.875]
    """

    outcomes: tuple[Hashable, ...]
    """The causes."""
    _times: FloatArray = attrs.field(eq=array_key)
    _codes: IntArray = attrs.field(eq=array_key)

    def __init__(
        self, times: Data, causes: Labels, *, censored: Hashable, nan_policy: NanPolicy = "raise"
    ) -> None:
        values = column_with_gaps(times, "times")
        policy = "omit" if is_missing(censored) else nan_policy
        labels, codes = label_column(causes, "causes", nan_policy=policy)
        require_aligned({"times": times, "causes": causes}, [len(values), len(codes)])
        require_in_support(values, "times", HALF_LINE)
        keep = np.zeros(len(values), bool)
        keep[complete_rows({"times": values}, nan_policy)] = True
        if not is_missing(censored):
            if not isinstance(censored, Hashable) or censored not in labels:
                raise InvalidValueError(
                    f"censored is {censored!r}, which is not among the causes {labels!r:.200}; "
                    "pass censored=None if every unit failed"
                )
            keep &= codes >= 0
            gone = labels.index(censored)
            labels = labels[:gone] + labels[gone + 1 :]
            codes = np.where(codes == gone, _CENSORED, codes - (codes > gone))
        if not labels:
            raise InvalidValueError("causes names no cause of failure; give at least one")
        values, codes = values[keep], codes[keep]
        order = values.argsort()
        if (np.diff(values[order]) == 0).any():  # so that equal data make equal models
            order = order[np.lexsort((codes[order], values[order]))]
        self.__attrs_init__(labels, read_only(values[order]), read_only(codes[order]))

    @property
    def n(self) -> int:
        """The number of units, failed or not."""
        return len(self._times)

    def time_to(self, *causes: Hashable) -> RightCensored:
        """The time to failure from one of these causes, were there no others; with none, any."""
        chosen = self.members(one_of(*causes) if causes else ~one_of())
        observed = np.append(chosen, False)[self._codes]
        return derived(self._times, observed, HALF_LINE, False, self.sources)

    @cached_property
    def _race(self) -> NamedProduct:
        cells = self.n * len(self.outcomes)
        require_size(cells, _MOST_CELLS, "intervals", "pool the rarer causes under one label")
        lifetimes = {cause: self.time_to(cause) for cause in self.outcomes}
        return NamedProduct(lifetimes, assume_independent=True)

    @cached_property
    def _summary(self) -> GroupSummary:
        rows = tuple(self._race.summary("smallest").items())
        return GroupSummary("Probability of being the cause of failure", rows)

    def summary(self) -> GroupSummary:
        """For every cause, the probability that the next unit fails from it."""
        return self._summary

    @property
    def method(self) -> Method:
        """That of `lower_expectation` in general, and so of conditioning and decisions.

        No one choice of independent lifetimes attains the bounds of nested sets of causes.
        """
        if not self.two_monotone:
            return "outer"
        return weakest(*(answer.method for answer in self._summary.values()))

    @cached_property
    def _answers(self) -> dict[bytes, LowerUpperProbability]:
        return {}

    def _among(self, chosen: BoolArray) -> LowerUpperProbability:
        if (key := chosen.tobytes()) not in self._answers:
            causes = [self.outcomes[i] for i in np.flatnonzero(chosen)]
            if len(causes) == 1 and len(self.outcomes) > _FEW_CAUSES:
                return self._summary[causes[0]]
            event = includes_smallest(*causes) if causes else one_of()
            self._answers[key] = self._race.probability(event)
        return self._answers[key]

    def probability(self, event: Event[Cause]) -> LowerUpperProbability:
        return self._among(self.members(cast(Event[Hashable], event)))

    def lower_probability(self, event: Event[Hashable]) -> Number:
        return self.probability(event).ends[0]

    def upper_probability(self, event: Event[Hashable]) -> Number:
        return self.probability(event).ends[1]

    def lower_expectation(self, values: FloatArray) -> float:
        levels = np.unique(values)
        reached = [self._among(values >= level).lower for level in levels[1:]]
        return float(levels[0] + np.diff(levels) @ reached)

    def expectations(self, rows: Matrix) -> ArrayBounds:
        bounds, values = super().expectations(rows), real_array(rows, "rows")
        if any(len(np.unique(row)) > 2 for row in values):
            return bounds
        methods = (self._among(row > row.min()).method for row in values)
        return ArrayBounds(bounds.lower, bounds.upper, method=weakest("exact", *methods))

    def __repr__(self) -> str:
        return f"CompetingRisks(n={self.n}, causes={list(self.outcomes)!r:.120})"
