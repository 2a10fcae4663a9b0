"""A user's statistic at the ends of the intervals that future values fall in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from impprob import InvalidValueError
from impprob.npi._core._user_functions import SampleFunction
from impprob.npi._reproducibility._experiment import Experiment, Ranges, Sizes
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._rounding import as_decimals

MOST_ROUNDING = 1e-9
"""No larger share of the data or of the statistic is put down to rounding."""

_ROWS_CHECKED = 16
# Shares of a value: a step that rounding cannot hide, and what rounding can do.
_STEP = 2.0**-32
_ROUNDING = 2.0**-49


@attrs.frozen(eq=False)
class Evaluations(Experiment):
    """A user's statistic on the intervals' ends.

    `marks` are the numbers, besides short decimals, that a rounded statistic may stand for. With
    them it also undoes rounding, and finds which extremes are only limits.
    """

    function: SampleFunction
    cuts: tuple[FloatArray, ...]
    increasing: tuple[bool, ...]
    marks: FloatArray | None = None

    def cells(self, m: Sizes) -> int:
        return 2 * sum(m) + self.function.call_cells

    @cached_property
    def is_open(self) -> bool:
        """Whether there is no tie, within a sample or between the two."""
        pooled = np.concatenate([cuts[1:-1] for cuts in self.cuts])
        return not any(map(has_tie, [*self.cuts, np.sort(pooled, kind="stable")]))

    @cached_property
    def scale(self) -> float:
        return max(float(np.abs(cuts[[1, -2]]).max()) for cuts in self.cuts)

    @cached_property
    def _ends(self) -> list[FloatArray]:
        """For each sample, the left ends and the right ends of its intervals."""
        ends = [np.array([cuts[:-1], cuts[1:]]) for cuts in self.cuts]
        if self.is_open:  # stay off the observations, where the statistic may jump
            for left, right in ends:
                left[1:] = np.nextafter(left[1:], np.inf)
                right[:-1] = np.nextafter(right[:-1], -np.inf)
        return ends

    @cached_property
    def _inner_ends(self) -> list[FloatArray]:
        """`_ends`, each a small step into its interval."""
        inner = []
        for cuts, ends in zip(self.cuts, self._ends, strict=True):
            sizes = np.where(np.abs(ends) < np.finfo(float).tiny, self.scale or 1, np.abs(ends))
            steps = np.minimum(_STEP * sizes, np.diff(cuts / 4)) if self.is_open else _STEP * sizes
            moved = ends + np.where(np.isfinite(ends), steps, 0) * [[1], [-1]]
            inner.append(moved.clip(cuts[0], cuts[-1]))
        return inner

    def observed(self, statistic: float, samples: Sequence[FloatArray], marks: FloatArray) -> float:
        """The statistic of the data, with rounding undone as it is for the repeat."""
        moved = [
            (sample + (_STEP if rising else -_STEP) * np.abs(sample)).clip(*cuts[[0, -1]])[None]
            for sample, cuts, rising in zip(samples, self.cuts, self.increasing, strict=True)
        ]
        value = np.array([statistic])
        return float(without_rounding(value, self._slack(value, self._call(moved)), marks)[0])

    def extremes(self, *orderings: IntArray) -> Ranges:
        both = np.array([self._at(self._ends, orderings, high) for high in (False, True)])
        self._check(orderings, *both)
        if self.marks is None:
            return Ranges(np.array([both.min(axis=0), both[1]]))
        inner = np.array([self._at(self._inner_ends, orderings, high) for high in (False, True)])
        is_limit = (inner != both) & self.is_open
        both = without_rounding(both, self._slack(both, inner), self.marks)
        return Ranges(np.array([both.min(axis=0), both[1]]), is_limit)

    def _slack(self, values: FloatArray, moved: FloatArray) -> FloatArray:
        """What rounding the data can do to the statistic, judged by what a step did."""
        with np.errstate(invalid="ignore"):
            slack = np.abs(moved - values) * (_ROUNDING / _STEP)
        return np.asarray(np.fmin(slack, MOST_ROUNDING * np.maximum(np.abs(values), self.scale)))

    def _check(
        self, orderings: Sequence[IntArray], least: FloatArray, greatest: FloatArray
    ) -> None:
        if np.isnan(least).any() or np.isnan(greatest).any():
            raise InvalidValueError(
                "statistic gave NaN at ends of intervals; if it cannot take infinite values, "
                "pass a bounded support, and if it is not monotone use bootstrap_reproducibility"
            )
        # A few orderings with only every other value moved must lie between their extremes.
        few = np.linspace(0, len(least) - 1, min(len(least), _ROWS_CHECKED)).astype(np.int64)
        between = self._at(self._ends, [rows[few] for rows in orderings], None)
        lows, highs = np.r_[least, least[few], between], np.r_[greatest, between, greatest[few]]
        wrong = lows > highs
        if not np.allclose(lows[wrong], highs[wrong], rtol=MOST_ROUNDING, atol=0):
            raise InvalidValueError(
                "statistic is not monotone in the direction given; "
                "correct `increasing`, or use bootstrap_reproducibility"
            )

    def _at(
        self, ends: Sequence[FloatArray], orderings: Sequence[IntArray], high: bool | None
    ) -> FloatArray:
        """The statistic with values at the ends that make it `high`, or low, or at both in turn."""
        samples = [
            sides[np.arange(rows.shape[1]) % 2, rows]
            if high is None
            else sides[int(high == rising)][rows]
            for sides, rows, rising in zip(ends, orderings, self.increasing, strict=True)
        ]
        return self._call(samples)

    def _call(self, samples: Sequence[FloatArray]) -> FloatArray:
        with np.errstate(invalid="ignore"):
            return self.function(samples).astype(np.float64)


def has_tie(ordered: FloatArray) -> bool:
    return bool((ordered[:-1] == ordered[1:]).any())


def without_rounding(values: FloatArray, slack: FloatArray, marks: FloatArray) -> FloatArray:
    """Each value as the sorted mark, or else the short decimal, that it is within rounding of."""
    marks = np.r_[-np.inf, marks, np.inf]
    after = marks.searchsorted(values).clip(1, len(marks) - 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        slack = np.where(np.isfinite(values), slack + _ROUNDING * np.abs(values), 0)
        decimal = as_decimals(values, slack) + 0.0
        mark = marks[after - (values - marks[after - 1] < marks[after] - values)]
        # A value that is a short decimal as it stands was not rounded.
        is_decimal = (values == decimal) & (values == as_decimals(values + slack / 2, slack))
        return np.where((np.abs(values - mark) <= slack) & ~is_decimal, mark, decimal)
