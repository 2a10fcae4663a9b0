"""Precise distributions on the extended real line: the extremes of an imprecise model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob._algebra._ends import CENSORED, OPEN, Ends, Nudges, compact
from impprob._real._masses import Masses
from impprob._real._search import bisect_floats, locate, search
from impprob.toolkit import BoolArray, FloatArray, IntArray, Number, array_key
from impprob.toolkit._rounding import proportion_slack
from impprob.toolkit._values import Value


class Law(Value, ABC):
    """One distribution, which may have mass at ±∞. A subclass gives `mass_below`."""

    @abstractmethod
    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        """P(X < t), or P(X ≤ t) if `inclusive`, for each t of a 1-D array."""

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        """P(X > t), or P(X ≥ t). Override it to keep small tails accurate."""
        return 1 - self.mass_below(points, inclusive=not inclusive)

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        """The infimum of the t at which the cdf reaches, or `strictly` passes, each level."""
        passing = strictly | (levels == 0)
        eased = levels + np.where(passing, 1, -1) * proportion_slack(levels)

        def reached(points: FloatArray, inclusive: bool = True) -> BoolArray:
            distinct, inverse = np.unique(points, return_inverse=True)
            mass = self.mass_below(distinct, inclusive=inclusive)[inverse]
            return np.where(passing, mass > eased, mass >= eased)

        low, high = bisect_floats(reached, np.full(levels.shape, -np.inf), self._beyond(levels))
        if self.is_lowest:  # mass between two neighbouring floats lies just above the lower
            high = np.where(reached(high, inclusive=False), low, high)
        return np.where(np.abs(high) < np.finfo(float).max, high, np.copysign(np.inf, high))

    def _beyond(self, levels: FloatArray) -> float:
        """A value at which the cdf has passed all the levels."""
        return np.inf

    @property
    def is_lowest(self) -> bool:
        """Whether this is a model's lowest law, whose quantiles must round down, not up."""
        return False

    def grid(self, cells: int) -> FloatArray:
        """Where `rounded` cuts the law: at evenly spread quantiles, and on into the tails."""
        tails = 2.0 ** -np.arange(cells.bit_length(), 50)
        return self.quantile(np.concatenate([np.linspace(0, 1, cells + 1), tails, 1 - tails]))

    def rounded(self, direction: int, cells: int = 2**14) -> tuple[Steps, bool]:
        """Steps that lie below (-1) or above (1) this law, and whether they equal it."""
        grid = np.unique(np.append(self.grid(cells), [-np.inf, np.inf]))
        inner = grid[1:-1]
        reach = np.column_stack([self.mass_below(inner, inclusive=i) for i in (False, True)])
        # Cells between the grid's points alternate with the atoms on them.
        masses = np.diff(np.maximum.accumulate(np.concatenate([[0], reach.ravel(), [1]])))
        values = np.repeat(grid, 2)[1:-2] if direction < 0 else np.repeat(grid, 2)[2:-1]
        is_cell = np.arange(len(masses)) % 2 == 0
        nudges = (-direction * CENSORED * is_cell).astype(np.int8)
        filled = masses > 0
        # A tail too thin for a float still decides whether an expectation is finite.
        filled[[0, -1]] |= np.isinf(self.quantile(np.array([0.0, 1.0])))
        steps = Steps(values[filled], Masses.from_weights(masses[filled]), nudges[filled])
        return steps, not (filled & is_cell).any()


@attrs.frozen(repr=False)
class Steps(Law):
    """Masses on finitely many `values`, sorted by value and then by nudge.

    A nudge of 0 puts mass on its value. `±Steps.OPEN` puts it just above or just below, as at
    an open end; `±Steps.CENSORED` does so even against an equal value of another quantity.
    """

    OPEN: ClassVar[int] = OPEN
    CENSORED: ClassVar[int] = CENSORED

    values: FloatArray = attrs.field(eq=array_key)
    masses: Masses
    nudges: Nudges = attrs.field(default=0, eq=array_key)

    @staticmethod
    def from_tails(values: FloatArray, tails: Sequence[Number]) -> Steps:
        """The law on sorted `values` that has P(X ≥ value) as given; the first is 1."""
        falls = [a - b for a, b in pairwise([*tails, 0])]
        rounding = [1e-15 * tail if isinstance(tail, float) else 0 for tail in tails]
        filled = [i for i, fall in enumerate(falls) if fall > abs(rounding[i])]
        return Steps(values[filled], Masses.read([falls[i] for i in filled]))

    @staticmethod
    def from_points(points: Ends, masses: Masses) -> Steps:
        """The law on nudged values that come in any order."""
        if not points.is_sorted:
            order = points.argsort()
            points, masses = points[order], masses.take(order)
        return Steps(points.values.copy(), masses, compact(points.nudges.astype(np.int8)))

    @cached_property
    def points(self) -> Ends:
        """The values with their nudges."""
        return Ends.of(self.values, self.nudges)

    def rank(self, points: FloatArray, most_nudge: int | NDArray[np.integer]) -> IntArray:
        """How many values lie below each point, or on it with a nudge of at most `most_nudge`."""
        if isinstance(self.nudges, int) and isinstance(most_nudge, int):
            ranks = search(self.values, points, on_too=self.nudges <= most_nudge)
        else:
            ranks = self.settle(*locate(self.values, points), most_nudge)
        if (infinite := np.isinf(points)).any():
            ranks[infinite] = np.where(points[infinite] > 0, len(self.values), 0)
        return ranks

    def settle(
        self,
        first: IntArray,
        last: IntArray,
        most_nudge: int | NDArray[np.integer],
        *,
        top: bool = False,
    ) -> IntArray:
        """`rank` for points that tie with `values[first:last]`, as with the least or `top` one."""
        if isinstance(self.nudges, int):
            return np.where(self.nudges <= most_nudge, last, first)
        tied = np.flatnonzero(first != last)
        ranks, ends = first.copy(), last[tied]
        limits = most_nudge if np.ndim(most_nudge) == 0 else np.asarray(most_nudge)[tied]
        ranks[tied] = np.where(self.nudges[ends - 1] <= limits, ends, first[tied])
        # Only a run of several ends can need splitting.
        if len(several := tied[ends - first[tied] > 1]):
            values = self.values[last[several] - 1 if top else first[several]]
            limits = np.broadcast_to(most_nudge, first.shape)[several]
            ranks[several] = self.points.searchsorted(Ends.of(values, limits), "right")
        return ranks

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self.masses.floats(self.masses.before, self.rank(points, inclusive - 1))

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self.masses.floats(self.masses.after, self.rank(points, -inclusive))

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        return self.values[self.masses.reaching(levels, strictly=strictly)]

    def rounded(self, direction: int, cells: int = 0) -> tuple[Steps, bool]:
        return self, True
