"""Hill's assumption A(n) for real-valued data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from impprob import (
    IntervalModel,
    RandomIntervals,
)
from impprob.npi._core._count import future_size
from impprob.npi._core._future import FutureValues
from impprob.toolkit import Data, FloatArray, NanPolicy, array_key, read_only, real_column
from impprob.toolkit._arrays import read_support, require_in_support
from impprob.toolkit._scalars import read_flag

WHOLE_LINE = (-math.inf, math.inf)


@attrs.frozen(init=False, repr=False)
class RealValued(IntervalModel):
    """A(n): the next value falls in each of the n + 1 intervals between the data equally often.

    `support` bounds the two outer intervals. The intervals are open, unless the data have a
    tie or lie on an edge of the support, or are `discrete` (counts and scores).

    >>> from impprob import between
    >>> RealValued([1, 2, 3, 4]).probability(between(1.5, 3.5))
    [1/5, 3/5] ≈ [0.2, 0.6]
    """

    cut_points: FloatArray = attrs.field(eq=array_key)
    """The sorted data between the two ends of the support."""
    discrete: bool

    def __init__(
        self,
        data: Data,
        support: tuple[float, float] = WHOLE_LINE,
        *,
        discrete: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        values = real_column(data, "data", nan_policy=nan_policy)
        cuts = np.empty(len(values) + 2)
        cuts[0], cuts[-1] = read_support(support)
        cuts[1:-1] = values
        cuts[1:-1].sort()
        if cuts[1] < cuts[0] or cuts[-2] > cuts[-1]:
            # Positions are the caller's, unless an iterator can no longer give them.
            require_in_support(values if isinstance(data, Iterator) else data, "data", support)
        self.__attrs_init__(read_only(cuts), read_flag(discrete, "discrete"))

    @property
    def data(self) -> FloatArray:
        """The observations, sorted."""
        return self.cut_points[1:-1]

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.cut_points) - 2

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest possible value."""
        return float(self.cut_points[0]), float(self.cut_points[-1])

    @cached_property
    def intervals(self) -> RandomIntervals:
        """The n + 1 intervals."""
        return RandomIntervals.from_cut_points(
            self.cut_points, discrete=self.discrete, sources=(self,)
        )

    def future(self, m: int) -> FutureValues:
        """The next `m` values: their counts, order statistics and mean."""
        return FutureValues(self, future_size(m))

    def __repr__(self) -> str:
        support = (
            "" if self.support == WHOLE_LINE else ", support=({:g}, {:g})".format(*self.support)
        )
        return f"RealValued(n={self.n}{support}{', discrete=True' * self.discrete})"
