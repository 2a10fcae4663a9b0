"""Events on the real line: finite unions of intervals.

A cut lies just before or just after a number. It is stored as the complex number
`value + 0j` or `value + 1j`, because numpy sorts complex numbers by their real part first.
An event is the sorted array of the cuts at which it begins and ends.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from numbers import Real
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob._algebra._events import Event, LabelSet, require_event
from impprob.toolkit import BoolArray, Data, FloatArray, IntArray, read_only, real_column
from impprob.toolkit._arrays import real_array, require_aligned
from impprob.toolkit._errors import InvalidValueError, UnsupportedError
from impprob.toolkit._reports import number_text
from impprob.toolkit._scalars import read_option, real_number
from impprob.toolkit._types import Closed

ComplexArray: TypeAlias = NDArray[np.complex128]

_LINE_START, _LINE_END = complex(-math.inf, 1), complex(math.inf, 0)


@attrs.frozen(repr=False)
class Interval:
    """One stretch of an `IntervalSet`."""

    left: float
    right: float
    left_closed: bool
    right_closed: bool

    def __repr__(self) -> str:
        left, right = number_text(self.left), number_text(self.right)
        if self.left == self.right:
            return f"{{{left}}}"
        return (
            f"{'[' if self.left_closed else '('}{left}, {right}{']' if self.right_closed else ')'}"
        )


@attrs.frozen(eq=False, repr=False)
class IntervalSet(Event[float]):
    """A finite union of intervals, as made by `above`, `between` and their kin.

    >>> event = below(0) | between(1, 2, closed="left") | equal_to(5)
    >>> event
    (-∞, 0) ∪ [1, 2) ∪ {5}
    >>> event.contains([-1, 2, 5]).tolist()
    [True, False, True]
    """

    _cuts: ComplexArray

    def __attrs_post_init__(self) -> None:
        read_only(self._cuts)

    @staticmethod
    def of(event: Event[float]) -> IntervalSet:
        """Any event on the real line as a union of intervals; other events are refused."""
        if isinstance(event, IntervalSet):
            return event
        if isinstance(event, LabelSet) and all(
            isinstance(x, Real | np.bool_) for x in event.labels
        ):
            points = [real_number(label, "label") for label in event.labels]
            listed = IntervalSet.from_intervals(points, points)
            return ~listed if event.complemented else listed
        require_event(event)
        raise UnsupportedError(
            f"{event!r} is not an event on the real line; use above, below, between or their kin"
        )

    @staticmethod
    def from_intervals(left: Data, right: Data, closed: Closed = "both") -> IntervalSet:
        """The union of many intervals, which may overlap and come in any order."""
        lefts, rights = interval_ends(left, right)
        left_closed, right_closed = closed_ends(closed)
        return IntervalSet._union(nudged(lefts, not left_closed), nudged(rights, right_closed))

    @staticmethod
    def from_boundaries(values: FloatArray, after: BoolArray) -> IntervalSet:
        """The event that has these `boundaries`. A stretch may be empty or touch the next."""
        cuts = nudged(values, after)
        return IntervalSet._union(cuts[::2], cuts[1::2])

    @staticmethod
    def _union(starts: ComplexArray, stops: ComplexArray) -> IntervalSet:
        starts, stops = np.maximum(starts, _LINE_START), np.minimum(stops, _LINE_END)
        filled = starts < stops
        order = starts[filled].argsort(kind="stable")  # linear when they come sorted
        starts, reach = starts[filled][order], np.maximum.accumulate(stops[filled][order])
        gaps = np.flatnonzero(starts[1:] > reach[:-1])
        inner = np.column_stack([reach[gaps], starts[gaps + 1]]).ravel()
        return IntervalSet(np.concatenate([starts[:1], inner, reach[-1:]]))

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """The separate stretches, from left to right."""
        pairs = self._cuts.reshape(-1, 2).tolist()
        return tuple(Interval(a.real, b.real, not a.imag, bool(b.imag)) for a, b in pairs)

    @property
    def boundaries(self) -> tuple[FloatArray, BoolArray]:
        """Where the event begins and ends, in turn; and whether that is just after the value."""
        return self._cuts.real, self._cuts.imag > 0

    def contains(self, values: Data) -> BoolArray:
        """Which of many values are in the event."""
        points = nudged(real_array(values, "values", finite=False), 0.5)
        return np.asarray(self._cuts.searchsorted(points) % 2 == 1)

    def _passed(self, points: ComplexArray) -> IntArray:
        """How many boundaries lie before each nudged point: an odd number, if it is inside."""
        values, after = self.boundaries
        # An infinite point stands for the far reaches of the line, so those cuts lie beyond it.
        cuts = nudged(values, np.where(np.isinf(values), 9 * np.sign(values), after - 0.5))
        return cuts.searchsorted(points)

    def __contains__(self, value: float, /) -> bool:
        point = complex(real_number(value, "value", finite=False), 0.5)
        return bool(self._cuts.searchsorted(point) % 2)

    def __invert__(self) -> IntervalSet:
        cuts = np.concatenate(([_LINE_START], self._cuts, [_LINE_END]))
        start = 2 if cuts[0] == cuts[1] else 0
        stop = len(cuts) - 2 if cuts[-1] == cuts[-2] else len(cuts)
        return IntervalSet(cuts[start:stop])

    def __and__(self, other: Event[float], /) -> IntervalSet:
        mine, theirs = self._cuts, IntervalSet.of(other)._cuts
        cuts = np.union1d(mine, theirs)
        inside = mine.searchsorted(cuts, "right") & theirs.searchsorted(cuts, "right") & 1
        return IntervalSet(cuts[np.diff(inside, prepend=0) != 0])

    def __or__(self, other: Event[float], /) -> IntervalSet:
        return ~(~self & ~IntervalSet.of(other))

    @property
    def is_empty(self) -> bool:
        return not len(self._cuts)

    def _landmarks(self) -> frozenset[Hashable]:
        return frozenset(filter(math.isfinite, self._cuts.real.tolist()))

    def __repr__(self) -> str:
        return " ∪ ".join(map(repr, self.intervals)) or "∅"


def nudged(values: FloatArray, nudges: object) -> ComplexArray:
    """Numbers moved by an infinitesimal, in a form that numpy compares and sorts."""
    points = values.astype(np.complex128)
    points.imag = np.asarray(nudges)
    return points


def closed_ends(closed: Closed) -> tuple[bool, bool]:
    read_option(closed, "closed", ("both", "left", "right", "neither"))
    return closed in ("both", "left"), closed in ("both", "right")


def interval_ends(left: Data, right: Data) -> tuple[FloatArray, FloatArray]:
    lefts, rights = (
        real_column(left, "left", finite=False),
        real_column(right, "right", finite=False),
    )
    require_aligned({"left": left, "right": right}, [len(lefts), len(rights)])
    if (backwards := lefts > rights).any():
        i = backwards.argmax()
        raise InvalidValueError(
            f"left[{i}] is {lefts[i]}, above right[{i}], {rights[i]}; swap them"
        )
    return lefts, rights


def between(a: float, b: float, closed: Closed = "both") -> IntervalSet:
    """The value lies between `a` and `b`; `closed` says which ends belong to the event."""
    a, b = real_number(a, "a", finite=False), real_number(b, "b", finite=False)
    if a > b:
        raise InvalidValueError(f"a is {a}, above b, {b}; swap them")
    left_closed, right_closed = closed_ends(closed)
    start = a, not left_closed or a == -math.inf
    stop = b, right_closed and b != math.inf
    cuts = [complex(*start), complex(*stop)] if start < stop else []
    return IntervalSet(np.array(cuts, dtype=np.complex128))


def above(c: float) -> IntervalSet:
    """The value is greater than `c`."""
    return between(real_number(c, "c", finite=False), math.inf, "neither")


def at_least(c: float) -> IntervalSet:
    """The value is `c` or greater."""
    return between(real_number(c, "c", finite=False), math.inf)


def below(c: float) -> IntervalSet:
    """The value is less than `c`."""
    return between(-math.inf, real_number(c, "c", finite=False), "neither")


def at_most(c: float) -> IntervalSet:
    """The value is `c` or less."""
    return between(-math.inf, real_number(c, "c", finite=False))


def equal_to(c: float) -> IntervalSet:
    """The value is exactly `c`."""
    c = real_number(c, "c")
    return between(c, c)
