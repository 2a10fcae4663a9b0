"""A survival curve as a product of independent beta factors, and m units that pass through it.

Given the data, the chance of surviving an event with r units at risk is a Beta(r, 1) variable,
whose mean r/(r + 1) is the factor of rc-A(n)'s upper survival. The lower survival takes that
factor at the start of each gap between events, with r the least number at risk so far in the gap.
When that number falls from q to r, Beta(q, 1) becomes Beta(r, 1): the curve is multiplied by a
further Beta(r, 1) with chance (q - r)/q, as the moments r/(r + k) show.

A Beta(r, 1) factor thins units one at a time. With i left, one more fails with chance i/(i + r),
and otherwise they all pass. So every probability here is a sum of positive terms.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import attrs
import numpy as np
import scipy
from numpy.typing import NDArray

from impprob import IntervalSet, Masses, Steps
from impprob.toolkit import BoolArray, FloatArray, IntArray, require_size

_MOST_EXACT_FACTORS = 200
_MOST_TERMS = 10**9


@attrs.frozen(eq=False)
class Factors:
    """The factors of one curve, in order of time.

    `at_risk` is each factor's r. `falling_from` is its q, or 0 where a new factor begins.
    """

    at_risk: IntArray
    falling_from: IntArray

    @staticmethod
    def beta(r: float) -> Factors:
        """A single Beta(r, 1) factor."""
        return Factors(np.array([r]), np.array([0]))

    def __len__(self) -> int:
        return len(self.at_risk)

    @property
    def _chance(self) -> tuple[IntArray, IntArray]:
        """The chance that each factor applies, as a numerator and a denominator."""
        q = self.falling_from  # (q - r)/q, or 1/1 where q is 0
        return np.maximum(q - self.at_risk, q == 0), np.maximum(q, 1)

    def masses(self) -> Masses:
        """The probability that one unit fails at each factor."""
        failing, out_of = self._chance
        out_of = out_of * (self.at_risk + 1)
        if len(self) > _MOST_EXACT_FACTORS:
            hazards = failing / out_of
            hazards[1:] *= np.cumprod(1 - hazards[:-1])
            return Masses.from_weights(hazards)
        weights = failing.astype(object)
        weights[1:] *= np.cumprod((out_of - failing)[:-1].astype(object))
        weights[:-1] *= np.cumprod(out_of[:0:-1].astype(object))[::-1]
        return Masses.from_weights(weights)

    def between(self, start: int, stop: int) -> Factors:
        """The product of those from `start` up to `stop`, as one factor for each gap."""
        at_risk, falling_from = self.at_risk[start:stop], self.falling_from[start:stop]
        if not len(at_risk):
            return Factors(at_risk, falling_from)
        firsts = np.append(0, 1 + np.flatnonzero(falling_from[1:] == 0))
        return Factors(at_risk[np.append(firsts[1:] - 1, -1)], falling_from[firsts])

    def thin(self, law: FloatArray) -> FloatArray:
        """P(i units survive all factors) for i from 0 to m, if `law` is that of the number in."""
        m = len(law) - 1
        self._require_small(m + 1)
        if len(self) > m:
            return np.array([alive[-1] for alive, _ in self._by_number(law[::-1], m)])[::-1]
        last = deque(self._by_factor(law[::-1], m), maxlen=1)
        return last[0][0][::-1] if last else law

    def failure_masses(self, k: int, m: int) -> Masses:
        """The probability that the k-th failure among m units comes at each factor."""
        self._require_small(k)
        start = np.append(1.0, np.zeros(k - 1))
        if len(self) >= k:
            return Masses.from_weights(deque(self._by_number(start, m), maxlen=1)[0][1])
        return Masses.from_weights(np.array([out[-1] for _, out in self._by_factor(start, m)]))

    def tables(self, m: int) -> tuple[FloatArray, FloatArray]:
        """At `[i, j]`: P(i of m survive the first j factors), and P(a failure at j leaves i)."""
        alive, failing = zip(*self._by_number(np.append(1.0, np.zeros(m)), m), strict=True)
        return np.array(alive[::-1]), np.array(failing[-2::-1])

    def _require_small(self, numbers: int) -> None:
        require_size(
            len(self) * numbers, _MOST_TERMS, "terms", "use fewer future units or fewer rows"
        )

    # Both walks fill one table, of numbers alive by factors, each with a loop along one side.
    # `start` holds the chances that m, m - 1, … units enter the first factor.

    def _by_number(self, start: FloatArray, m: int) -> Iterator[tuple[FloatArray, FloatArray]]:
        """For i from m down: P(i are alive) between the factors, and P(one of i fails) at each."""
        r, chance = self.at_risk.astype(np.float64), np.divide(*self._chance)
        failing, arriving, always = np.zeros(len(r)), np.empty(len(r) + 1), chance.min() == 1
        for i, mass in zip(range(m, -1, -1), start.tolist(), strict=False):
            fails, passes = _odds(i, r) if i else (0 * r, 0 * r + 1)
            arriving[0] = mass
            np.multiply(failing, passes, out=arriving[1:])
            stays = passes if always else 1 - chance + chance * passes
            alive = _recurrence(np.asarray(stays, np.float64), arriving)
            failing = failing + (alive[:-1] if always else chance * alive[:-1])
            failing *= fails
            yield alive, failing

    def _by_factor(self, start: FloatArray, m: int) -> Iterator[tuple[FloatArray, FloatArray]]:
        """For each factor: P(i are alive after it), and P(one of i fails at it), i from m down."""
        alive, numbers = start, m - np.arange(len(start), dtype=np.float64)
        for r, chance in zip(self.at_risk.tolist(), np.divide(*self._chance).tolist(), strict=True):
            fails, passes = _odds(numbers, r) if r else (np.sign(numbers), 1 - np.sign(numbers))
            reached = _recurrence(fails[:-1], chance * alive)
            alive = reached * passes if chance == 1 else reached * passes + (1 - chance) * alive
            yield alive, reached * fails


def _odds(i: FloatArray | int, r: FloatArray | int) -> tuple[FloatArray, FloatArray]:
    """The chances that one more of i units fails at a Beta(r, 1) factor, and that none does."""
    total = np.add(i, r)
    return i / total, np.divide(r, total, out=total)


def _recurrence(a: FloatArray, b: FloatArray) -> FloatArray:
    """The x with x[0] = b[0] and x[j + 1] = a[j] x[j] + b[j + 1]: a bidiagonal system."""
    band = np.empty((2, len(b)), order="F")  # its other row is the diagonal, taken to be 1
    np.negative(a, out=band[0, 1:])
    return np.asarray(scipy.linalg.blas.dtbsv(1, band, b, trans=1, diag=1))


@attrs.frozen(eq=False)
class Curve:
    """One survival curve: its factors, and the times at which they apply."""

    times: FloatArray
    nudges: int | NDArray[np.int8]
    factors: Factors

    def law(self, masses: Masses) -> Steps:
        """The distribution that has these masses at the curve's times."""
        return Steps.unchecked(self.times, masses, self.nudges)

    def until_empty(self) -> Curve:
        """The curve up to its first empty risk set, which no unit passes."""
        kept, factors = slice(self.factors.at_risk.argmin() + 1), self.factors
        nudges = self.nudges if isinstance(self.nudges, int) else self.nudges[kept]
        first = Factors(factors.at_risk[kept], factors.falling_from[kept])
        return Curve(self.times[kept], nudges, first)

    def place_in(self, event: IntervalSet) -> IntArray:
        """How many of the event's ends lie before each time: an odd number, if it is inside."""
        return event.passed(self.law(Masses(len(self.times))).points)


def least_favourable(lower: Curve, upper: Curve, event: IntervalSet) -> tuple[BoolArray, Factors]:
    """The factors that put the fewest units in the event, and which of them lie inside it.

    A lower factor acts from its time to the end of its gap, and is kept where that is not inside
    the event. What is left of a gap inside it takes only as many units as the upper factor must.
    """
    begins = lower.factors.falling_from == 0
    gaps, start = begins.cumsum() - 1, lower.place_in(event)
    outside = np.flatnonzero((start % 2 == 0) | (start != upper.place_in(event)[gaps]))
    q, r = np.full(len(upper.times), -1), upper.factors.at_risk
    q[gaps[outside]] = lower.factors.at_risk[outside]  # the last one of each gap stays
    rest = np.flatnonzero((q < 0) | (r < q))
    order = np.argsort(np.append(gaps[outside], rest), kind="stable")
    at_risk = np.append(lower.factors.at_risk[outside], r[rest])
    falling_from = np.append(lower.factors.falling_from[outside], q[rest].clip(0))
    return order >= len(outside), Factors(at_risk[order], falling_from[order])


def number_at_risk(times: FloatArray, entry: FloatArray, points: FloatArray) -> IntArray:
    """How many units have entry < t ≤ time at each t. `entry` holds only the late entries."""
    return np.asarray(
        len(times) - len(entry) + entry.searchsorted(points) - times.searchsorted(points)
    )


def upper_curve(cuts: FloatArray, observed: BoolArray, entered: IntArray, nudge: int) -> Curve:
    """A factor at each event, and one at the end of the support that lets no unit pass.

    `entered` holds the number of units that entered before each of the cuts.
    """
    rows = np.flatnonzero(observed)
    at_risk = np.append(entered[1:][rows] - rows, 0)
    return Curve(cuts[1:][np.append(rows, -1)], -nudge, Factors(at_risk, np.zeros_like(at_risk)))


def lower_curve(
    cuts: FloatArray, observed: BoolArray, entered: IntArray, entry: FloatArray, nudge: int
) -> Curve:
    """A factor at the start of each gap, and wherever its least number at risk then falls.

    A gap begins at its event, before any unit enters at that same time; were such units counted,
    the curve could lie above Kaplan-Meier. They do enter before that time's censorings, so a
    history that is split into two rows gives what the whole one gives.
    """
    n, times, begins_gap = len(observed), cuts[:-1], np.append(True, observed)
    tied = times[:-1] == times[1:]
    before_event = np.append(tied & observed, False)
    on_time = begins_gap | before_event  # the others lie just after their time
    at_risk = entered[:-1] - np.arange(n + 1)
    censored = np.flatnonzero(~on_time)
    at_risk[censored] = n - len(entry) + entry.searchsorted(times[censored], "right") - censored

    offsets = begins_gap.cumsum() * (n + 1)  # so that one running minimum restarts in each gap
    least = np.minimum.accumulate(at_risk - offsets) + offsets
    rows = np.flatnonzero(begins_gap | np.append(~tied | observed, True))  # tied censorings as one
    least = least[rows]
    falling_from = np.roll(least, 1) * ~begins_gap[rows]
    kept = np.flatnonzero(begins_gap[rows] | (least < falling_from))
    rows = rows[kept]
    nudges = np.where(on_time[rows], np.int8(nudge), np.int8(Steps.CENSORED))
    return Curve(times[rows], nudges, Factors(least[kept], falling_from[kept]))
