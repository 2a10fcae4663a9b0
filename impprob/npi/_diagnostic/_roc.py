"""The lower, the upper and the empirical ROC curve."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from impprob import InvalidValueError, LowerUpperProbability
from impprob.npi._diagnostic._counts import observed_sizes, one_or_each
from impprob.npi._diagnostic._report import Report
from impprob.toolkit import FloatArray, IntArray, Method, Number, array_key, read_proportion
from impprob.toolkit._values import Value

RateRange = Iterable[Number]


@attrs.frozen(repr=False)
class RocCurve(Value):
    """A line from (0, 0) to (1, 1), given by its vertices, ready to plot."""

    # Whole numbers, which the last of each scales to rates, keep areas exact.
    _across: IntArray = attrs.field(eq=array_key)
    _up: IntArray = attrs.field(eq=array_key)

    @property
    def false_positive_rate(self) -> FloatArray:
        """The horizontal place of each vertex: one minus the specificity."""
        return self._across / int(self._across[-1])

    @property
    def true_positive_rate(self) -> FloatArray:
        """The vertical place of each vertex: the sensitivity."""
        return self._up / int(self._up[-1])

    def area(self, false_positive_rates: RateRange = (0, 1)) -> float:
        """The area under the curve between two false-positive rates, not rescaled."""
        return float(self._area(*_rate_range(false_positive_rates)))

    def _area(self, start: Fraction, stop: Fraction) -> Fraction:
        cells = int(self._across[-1]) * int(self._up[-1])
        return (self._twice_area_to(stop) - self._twice_area_to(start)) / (2 * cells)

    def _twice_area_to(self, rate: Fraction) -> Fraction:
        vertex, beyond, height = self._locate(rate)
        across, up = self._across[: vertex + 1], self._up[: vertex + 1]
        return int(np.diff(across) @ (up[:-1] + up[1:])) + beyond * (int(up[-1]) + height)

    def _locate(self, rate: Fraction) -> tuple[int, Fraction, Fraction]:
        """The last vertex up to `rate`, how far beyond it `rate` is, and the height there."""
        place = rate * int(self._across[-1])
        vertex = int(self._across.searchsorted(int(place), side="right")) - 1
        beyond, height = place - int(self._across[vertex]), Fraction(int(self._up[vertex]))
        if beyond:
            run, rise = (int(axis[vertex + 1] - axis[vertex]) for axis in (self._across, self._up))
            height += beyond * rise / run
        return vertex, beyond, height

    def _at(self, rate: Fraction) -> Fraction:
        return self._locate(rate)[2] / int(self._up[-1])

    def __repr__(self) -> str:
        return f"RocCurve({len(self._up)} vertices, area {self.area():.4g})"


@attrs.frozen(repr=False)
class RocBand(Report):
    """The `lower` and the `upper` ROC curve for future people, and the `empirical` one.

    >>> from impprob import npi
    >>> band = npi.Diagnostic(healthy=[1, 2, 4], diseased=[3, 5, 6, 7]).roc()
    >>> band.lower.area(), band.upper.area()
    (0.55, 0.95)
    >>> band.sensitivity(0.25)
    [3/5, 1] ≈ [0.6, 1]
    """

    # The observed positives as the threshold moves from calling no one diseased to calling all.
    _false: IntArray = attrs.field(eq=array_key)
    _true: IntArray = attrs.field(eq=array_key)

    @cached_property
    def lower(self) -> RocCurve:
        """The upper false-positive rate against the lower true-positive rate."""
        return RocCurve(*self._staircase(self._false, self._true))

    @cached_property
    def upper(self) -> RocCurve:
        """The lower false-positive rate against the upper true-positive rate."""
        return RocCurve(*self._staircase(self._true, self._false)[::-1])

    @property
    def empirical(self) -> RocCurve:
        """The observed rates, with a vertex for each stretch of thresholds."""
        observed_sizes((int(self._false[-1]), int(self._true[-1])), "the empirical ROC curve")
        return RocCurve(self._false, self._true)

    def sensitivity(self, false_positive_rate: Number) -> LowerUpperProbability:
        """The heights of the lower and the upper curve at one false-positive rate.

        The result is `"outer"` where a tie between a healthy and a diseased value moves one.
        """
        rate = read_proportion(false_positive_rate, "false_positive_rate")
        strip = math.floor(rate * self._strips)
        method = self._method(strip, strip + 1)
        return LowerUpperProbability(self.lower._at(rate), self.upper._at(rate), method=method)

    def area(self, false_positive_rates: RateRange = (0, 1)) -> LowerUpperProbability:
        """The areas under the lower and the upper curve between two false-positive rates.

        They are not rescaled, so neither exceeds the width of the range. The result is `"outer"`
        where a healthy and a diseased value in that range are tied.
        """
        start, stop = _rate_range(false_positive_rates)
        method = self._method(math.floor(start * self._strips), math.ceil(stop * self._strips))
        return LowerUpperProbability(
            self.lower._area(start, stop),
            self.upper._area(start, stop),
            method=method if start < stop else "exact",
        )

    @property
    def _strips(self) -> int:
        """Both curves are level on each of this many equal ranges of the false-positive rate."""
        return int(self._false[-1]) + 1

    def _method(self, start: int, stop: int) -> Method:
        """A tie lowers or lifts the strips from the one before it to the one after it."""
        first, last = self._false[self._ties], self._false[self._ties + 1]
        return "outer" if ((first < stop) & (last >= start)).any() else "exact"

    @cached_property
    def _ties(self) -> IntArray:
        """The steps at which both counts rise."""
        false, true = self._false, self._true
        return np.flatnonzero((false[1:] != false[:-1]) & (true[1:] != true[:-1]))

    def _staircase(self, ahead: IntArray, behind: IntArray) -> tuple[IntArray, IntArray]:
        """One count is raised by one and moves first at a tie; the other catches up at the end."""
        ties = self._ties
        ahead = np.insert(ahead, ties + 1, ahead[ties + 1]) + 1
        behind = np.insert(behind, ties + 1, behind[ties])
        return (
            np.concatenate([[0], ahead, ahead[-1:]]),
            np.concatenate([[0], behind, behind[-1:] + 1]),
        )

    def _report(self) -> tuple[str, list[tuple[str, str]]]:
        rows = [("area", repr(self.area()))]
        if self._false[-1] and self._true[-1]:
            rows.append(("empirical area", f"{self.empirical.area():.4g}"))
        return "ROC band", rows


def _rate_range(rates: RateRange) -> tuple[Fraction, Fraction]:
    ends = one_or_each(rates, "false_positive_rates", read_proportion)
    if not isinstance(ends, tuple) or len(ends) != 2 or ends[0] > ends[1]:
        raise InvalidValueError(
            f"false_positive_rates must be a start and a stop, such as (0, 0.1), not {rates!r}"
        )
    return ends[0], ends[1]
