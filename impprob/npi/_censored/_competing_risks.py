"""Which of several causes the next unit fails from."""

from __future__ import annotations

from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeVar, cast, overload

import attrs
import numpy as np

from impprob import (
    ArrayBounds,
    Event,
    FiniteModel,
    GroupSummary,
    InvalidValueError,
    LowerUpperProbability,
    RealModel,
    choquet_integral,
    independent,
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
from impprob.toolkit._counting import repeat_rows, row_counts
from impprob.toolkit._frames import column_name
from impprob.toolkit._labels import find_label, label_column, labels_text
from impprob.toolkit._scalars import read_flag
from impprob.toolkit._types import Matrix

Cause = TypeVar("Cause", bound=Hashable)

_MOST_TERMS = 10**9
_MOST_INTERVALS = 10**7
_MOST_EXACT_TERMS = 1000
_CENSORED = -1


class CauseOfFailure:
    """The source of one cause's lifetime. Lifetimes with no cause in common are independent."""


@attrs.frozen(init=False, repr=False)
class CompetingRisks(FiniteModel[Hashable]):
    """The cause from which the next unit fails, where independent causes compete.

    Parameters
    ----------
    times
        Each unit's age at its failure or its censoring.
    causes
        Each unit's cause of failure. A categorical column may declare causes not yet seen.
    censored
        The label in `causes` of units that had not failed. `None` says that those, if there
        are any, have a missing label.
    counts
        How often each row occurred.
    nan_policy
        `"raise"` refuses a row with a missing entry, and `"omit"` leaves it out.

    Notes
    -----
    Each cause has its own lifetime, independent of the others, and the least ends the unit's
    life. That lifetime is rc-A(n), with failures from the other causes as censorings. For a set
    A of causes that leaves out k, the products of the causes' curves give

        P̲(A) = Σ wᵢ (rᵢ/(rᵢ + 1))ᵏ over the failures i from a cause in A,

    where rᵢ units are at risk, and wᵢ is the fall of the upper survival with all causes pooled.
    Tied failures are taken in the order that is worst for A, and if that matters the result is
    `"outer"`. So is the expectation of three or more different pay-offs.

    References
    ----------
    Maturi, Coolen-Schrijner and Coolen (2009), Proceedings of the 18th Advances in Risk and
    Reliability Technology Symposium, 196–211.

    Examples
    --------
    >>> from impprob import one_of
    >>> times, causes = [1, 2, 3, 4, 5], ["wear", "wear", "crack", "running", "wear"]
    >>> CompetingRisks(times, causes, censored="running").probability(one_of("wear"))
    [143/360, 7/8] ≈ [0.3972, 0.875]
    """

    outcomes: tuple[Hashable, ...]
    """The causes."""
    _times: FloatArray = attrs.field(eq=array_key)
    _codes: IntArray = attrs.field(eq=array_key)
    _name: str | None = attrs.field(eq=False)
    _sources: tuple[CauseOfFailure, ...] = attrs.field(eq=False)

    def __init__(
        self,
        times: Data,
        causes: Labels,
        *,
        censored: Hashable,
        counts: Data | None = None,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        values = column_with_gaps(times, "times")
        policy = "omit" if is_missing(censored) else nan_policy
        labels, codes = label_column(causes, "causes", nan_policy=policy)
        require_aligned({"times": times, "causes": causes}, [len(values), len(codes)])
        require_in_support(values, "times", HALF_LINE)
        numbers = row_counts(counts, {"times": times}, len(values), nan_policy)
        keep = np.zeros(len(values), bool)
        keep[complete_rows({"times": values}, nan_policy)] = True
        if not is_missing(censored):
            if (gone := find_label(censored, labels, "censored")) is None:
                raise InvalidValueError(
                    f"censored is {censored!r}, which is not among the causes "
                    f"{labels_text(labels)}; name one of them, or pass censored=None if every "
                    "unit failed"
                )
            keep &= codes >= 0
            labels = labels[:gone] + labels[gone + 1 :]
            codes = np.where(codes == gone, _CENSORED, codes - (codes > gone))
        if not labels:
            raise InvalidValueError("causes names no cause of failure; give at least one")
        values, codes = repeat_rows(values, numbers, keep), repeat_rows(codes, numbers, keep)
        order = values.argsort()
        if (np.diff(values[order]) == 0).any():  # censorings last; equal data make equal models
            order = order[np.lexsort((-codes[order], values[order]))]
        self.__attrs_init__(
            labels,
            read_only(values[order]),
            read_only(codes[order]),
            column_name(times),
            tuple(CauseOfFailure() for _ in labels),
        )

    @property
    def n(self) -> int:
        """The number of units, failed or not."""
        return len(self._times)

    @property
    def sources(self) -> tuple[object, ...]:
        """One source for each cause."""
        return self._sources

    @overload
    def time_to(self, *causes: Hashable, pooled: Literal[True] = True) -> RightCensored: ...
    @overload
    def time_to(self, *causes: Hashable, pooled: bool) -> RealModel: ...
    def time_to(self, *causes: Hashable, pooled: bool = True) -> RealModel:
        """The time to failure from one of these causes, were there no others.

        Lifetimes with no cause in common are independent, so they can be compared and combined.

        Parameters
        ----------
        *causes
            The causes that act; with none, all of them.
        pooled
            True treats them as one cause. False takes the least of their own lifetimes, as
            Coolen-Maturi (2014) does. Its lower survival is lower, since each cause might
            strike at any time.

        Returns
        -------
        RightCensored or RealModel
            The lifetime, which is `"outer"` if one of its failures ties with another cause's.
        """
        chosen = self.members(one_of(*causes) if causes else ~one_of())
        if read_flag(pooled, "pooled") or chosen.sum() == 1:
            return self._lifetime(chosen, maybe_before=~chosen, before=np.zeros_like(chosen))
        remedy = "pool the rarer causes under one label"
        require_size(self.n * int(chosen.sum()), _MOST_INTERVALS, "intervals", remedy)
        # The least is the same however the chosen causes' ties are ordered, so fix one order.
        codes, lifetimes = np.arange(len(chosen)), {}
        for i in np.flatnonzero(chosen).tolist():
            before = chosen & (codes < i)
            lifetimes[i] = self._lifetime(codes == i, maybe_before=before | ~chosen, before=before)
        return independent(lifetimes).minimum()

    def _lifetime(
        self, chosen: BoolArray, *, maybe_before: BoolArray, before: BoolArray
    ) -> RightCensored:
        """The lifetime for some causes. At a tie, others may come before them, or are taken to."""
        observed = np.append(chosen, False)[self._codes]
        own = np.append(self._times[observed], np.inf)

        def tied(causes: BoolArray) -> FloatArray:
            times = self._times.compress(np.append(causes, False)[self._codes])
            return times.compress(own[own.searchsorted(times)] == times)

        return derived(
            self._times,
            observed,
            HALF_LINE,
            False,
            tuple(self._sources[i] for i in np.flatnonzero(chosen)),
            name=self._name,
            rivals=(tied(maybe_before), tied(before)),
        )

    @cached_property
    def _failures(self) -> _Failures:
        rows = np.flatnonzero(self._codes != _CENSORED)
        times, at_risk = self._times[rows], self.n - rows.astype(np.float64)
        exact = self.n * len(self.outcomes) <= _MOST_EXACT_TERMS
        r = np.array(list(map(Fraction, at_risk.tolist())), object) if exact else at_risk
        falls = 1 / (r + 1)
        falls[1:] *= np.cumprod(r / (r + 1))[:-1]
        return _Failures(self._codes[rows], r, falls, times.searchsorted(times, "right") - 1)

    def _lower(self, chosen: BoolArray) -> Number:
        if chosen.all() or not chosen.any():
            return Fraction(int(chosen[0]))
        return self._failures.lower_probability(chosen)

    def _among(self, chosen: BoolArray) -> LowerUpperProbability:
        method: Method = "outer" if self._failures.splits_a_tie(chosen) else "exact"
        return LowerUpperProbability(self._lower(chosen), 1 - self._lower(~chosen), method=method)

    def _require_small(self, sets: int) -> None:
        require_size(self.n * sets, _MOST_TERMS, "terms", "pool the rarer causes under one label")

    def summary(self) -> GroupSummary:
        """For every cause, the probability that the next unit fails from it.

        Returns
        -------
        GroupSummary
            A mapping from each cause to its bounds, which prints as a table.
        """
        self._require_small(len(self.outcomes))
        codes = np.arange(len(self.outcomes))
        rows = tuple((cause, self._among(codes == i)) for i, cause in enumerate(self.outcomes))
        return GroupSummary("Probability of being the cause of failure", rows)

    @property
    def method(self) -> Method:
        """That of `lower_expectation` in general, and so of conditioning and decisions.

        No one choice of independent lifetimes attains the bounds of nested sets of causes.
        """
        if not self.two_monotone:
            return "outer"
        return self._among(np.arange(len(self.outcomes)) == 0).method

    def probability(self, event: Event[Cause]) -> LowerUpperProbability:
        return self._among(self.members(cast(Event[Hashable], event)))

    def lower_probability(self, event: Event[Hashable]) -> Number:
        return self._lower(self.members(event))

    def lower_expectation(self, values: FloatArray) -> float:
        levels = np.unique(values).tolist()
        self._require_small(len(levels))
        return float(choquet_integral(levels, lambda i: float(self._lower(values >= levels[i]))))

    def expectations(self, rows: Matrix) -> ArrayBounds:
        bounds, values = super().expectations(rows), real_array(rows, "rows")
        exact = all(
            len(np.unique(row)) <= 2 and not self._failures.splits_a_tie(row > row.min())
            for row in values
        )
        return ArrayBounds(bounds.lower, bounds.upper, method="exact" if exact else "outer")

    def __repr__(self) -> str:
        return f"CompetingRisks(n={self.n}, causes={list(self.outcomes)!r:.120})"


@attrs.frozen(eq=False)
class _Failures:
    """The failures in order, with the rᵢ and wᵢ of `CompetingRisks`: `Fraction`s where few."""

    codes: IntArray
    at_risk: FloatArray
    falls: FloatArray
    last_tied: IntArray
    """The position of the last failure at the same time."""

    def lower_probability(self, chosen: BoolArray) -> Number:
        """P̲(A), with the failures from A last among tied ones. Tied failures have equal wᵢ."""
        own = chosen[self.codes]
        rows, passed = np.flatnonzero(own), own.cumsum()
        last = self.last_tied[rows]
        r = self.at_risk[last - (passed[last] - passed[rows])]
        terms = self.falls[rows] * (r / (r + 1)) ** int(np.count_nonzero(~chosen))
        return sum(terms, Fraction(0)) if terms.dtype == object else float(terms.sum())

    def splits_a_tie(self, chosen: BoolArray) -> bool:
        own = chosen[self.codes]
        return bool((own != own[self.last_tied]).any())
