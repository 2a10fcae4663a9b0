"""What the categorical models share: equally likely segments, each open to some categories."""

from __future__ import annotations

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise
from typing import Generic, TypeVar

import attrs
import numpy as np

from impprob import Event, FiniteModel, LinearConstraints, one_of
from impprob.npi._core._count import FutureCount, future_size
from impprob.toolkit import BoolArray, FloatArray, IntArray, array_key
from impprob.toolkit._values import Value

T = TypeVar("T")

_MOST_SHOWN = 8


@attrs.frozen(init=False, repr=False)
class CategoricalModel(FiniteModel[T]):
    """The base of `Bernoulli`, `Multinomial` and `Ordinal`.

    The next observation falls in one of several equally likely slices. A slice between two
    observations of one category belongs to it; any other slice is shared by several.
    """

    _outcomes: tuple[T, ...]
    _counts: IntArray = attrs.field(eq=array_key)

    @property
    @abstractmethod
    def _slices(self) -> int:
        """The number of equally likely slices."""

    @abstractmethod
    def _least_shared(self, rows: FloatArray) -> FloatArray:
        """For each row of values, the least that it can total over the shared slices."""

    @property
    def outcomes(self) -> tuple[T, ...]:
        """The categories."""
        return self._outcomes

    @property
    def counts(self) -> dict[T, int]:
        """How often each category was observed."""
        return dict(zip(self._outcomes, self._counts.tolist(), strict=True))

    @cached_property
    def n(self) -> int:
        """The number of observations."""
        return int(self._counts.sum())

    @property
    def unseen(self) -> Event[T]:
        """The event that the observation is of a category not seen yet."""
        return ~one_of(*(label for label, count in self.counts.items() if count))

    @property
    def two_monotone(self) -> bool:
        return True

    def future(self, m: int) -> FutureCategories[T]:
        """The next `m` observations."""
        return FutureCategories(self, future_size(m))

    def lower_probability(self, event: Event[T]) -> Fraction:
        return Fraction(self._slices_inside(self.members(event)), self._slices)

    def lower_expectation(self, values: FloatArray) -> float:
        return float(self.lower_expectations(np.asarray(values, np.float64)[np.newaxis])[0])

    def lower_expectations(self, rows: FloatArray) -> FloatArray:
        return self._least_totals(rows) / self._slices

    @cached_property
    def _owned(self) -> FloatArray:
        """The number of slices that belong to each category alone."""
        return np.maximum(self._counts - 1, 0).astype(np.float64)

    def _least_totals(self, rows: FloatArray) -> FloatArray:
        return np.asarray(rows @ self._owned + self._least_shared(rows))

    def _slices_inside(self, members: BoolArray) -> int:
        return int(self._least_totals(members[np.newaxis].astype(np.float64))[0])

    def _counts_text(self, size: int) -> str:
        """The first `size` counts as a mapping, cut short if they are many."""
        pairs = islice(zip(self._outcomes, self._counts, strict=True), min(size, _MOST_SHOWN))
        shown = [f"{label!r}: {count}" for label, count in pairs]
        if size > _MOST_SHOWN:
            shown.append(f"… {size - _MOST_SHOWN} more")
        return "{" + ", ".join(shown) + "}"


@attrs.frozen
class FutureCategories(Value, Generic[T]):
    """The next `m` observations of a categorical model, from its `future` method.

    Every allocation of them to the model's slices is equally likely. All counts derive from
    one model, so no two of them are independent.

    >>> from impprob import at_least, npi, one_of
    >>> next_five = npi.Bernoulli(successes=3, trials=4).future(5)
    >>> next_five.count(one_of(True)).probability(at_least(4))
    [17/42, 13/18] ≈ [0.4048, 0.7222]
    """

    model: CategoricalModel[T]
    m: int

    def count(self, event: Event[T]) -> FutureCount:
        """The number of the future observations in the event."""
        # One order of the wheel makes both numbers least at once, so no other order matters.
        members = self.model.members(event)
        inside, outside = map(self.model._slices_inside, (members, ~members))
        return FutureCount(
            inside=inside,
            undecided=self.model._slices - inside - outside,
            outside=outside,
            m=self.m,
            sources=self.model.sources,
        )


class LatentLine(CategoricalModel[T]):
    """The slices are the n + 1 intervals. Each may lie in any category between its two ends."""

    @property
    def _slices(self) -> int:
        return self.n + 1

    @cached_property
    def _ends(self) -> IntArray:
        """The positions of the categories in which the shared intervals begin and end."""
        return np.concatenate([[0], np.flatnonzero(self._counts), [len(self._counts) - 1]])

    def _least_shared(self, rows: FloatArray) -> FloatArray:
        short_of_end = np.minimum.reduceat(rows, self._ends[:-1], axis=1)
        return np.asarray(np.minimum(short_of_end, rows[:, self._ends[1:]]).sum(axis=1))

    @cached_property
    def linear_constraints(self) -> LinearConstraints:
        size = len(self._counts)
        shared = [range(first, last + 1) for first, last in pairwise(self._ends.tolist())]
        own = [range(position, position + 1) for position in range(size)]
        weights = np.concatenate([np.ones(len(shared)), self._owned])
        return LinearConstraints.from_focal_sets(size, shared + own, weights / self._slices)
