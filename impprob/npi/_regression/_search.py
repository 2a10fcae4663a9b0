"""Find the cut points at one new point by refitting with trial responses."""

import copy

import numpy as np
import scipy

from impprob import InvalidValueError
from impprob.npi._regression._crossings import Crossings
from impprob.npi._regression._fitter import Fitter
from impprob.npi._regression._rounding import ROUNDING
from impprob.toolkit import BoolArray, FloatArray, IntArray

_RUNGS = 15
_FINE_RUNGS = 200
_EXTENSIONS = (1e2, 1e4, 1e6)
# Across a verified crossing the gap may change this many times faster than the response.
# More than that is a jump of the fit, and no meeting of residuals.
_STEEPEST = 100


class Search:
    """Starts with a ladder of trials around the prediction, and then narrows rows down.

    Every refit shows the gap of every row, so each one also checks all the other rows.
    """

    def __init__(
        self,
        fitter: Fitter,
        x: FloatArray,
        y: FloatArray,
        point: FloatArray,
        *,
        reach: float,
        tolerance: float,
    ) -> None:
        self._fitter, self._x, self._y = fitter, np.vstack([x, point]), y
        fitted = fitter.predictions(x, y, self._x)
        self._prediction, misses = float(fitted[-1]), np.abs(y - fitted[:-1])
        responses = np.append(y, self._prediction)
        size = float(np.abs(responses).max()) or 1.0
        spread = float(max(np.ptp(responses), misses.max(), 1e-6 * size))

        self.error = 4 * ROUNDING * size + 1e-13 * spread
        self.perfect = bool(misses.max() <= self.error)
        self._usual = max(float(np.median(misses)), float(misses.mean()) / 10, 1e-6 * spread)
        self._tolerance = tolerance
        self._survey(reach * spread)

    def narrowed(self, rows: IntArray) -> Crossings:
        """The evidence after narrowing these rows. This search is left as it was."""
        search = copy.copy(self)
        for row in rows:
            search._narrow(row)
        return search.seen

    def narrow_to(self, rank: int, *, upper: bool) -> None:
        """Settle the lower or the upper bound on the cut of this rank, counted from 0.

        Only rows that could hold the rank are narrowed, the likeliest first.
        """
        done = np.zeros(len(self._y), dtype=bool)
        while True:
            lows, highs, met = self.cuts()
            ends = highs if upper else lows
            unsettled = ~(met | done | np.isinf(ends))
            least = np.partition(np.where(unsettled, lows, ends), rank)[rank]
            most = np.partition(np.where(unsettled, highs, ends), rank)[rank]
            rivals = np.flatnonzero(unsettled & (lows < most) & (highs > least))
            if not rivals.size:
                return
            guesses = np.where(unsettled, self.seen.estimates(), ends)
            row = rivals[np.abs(guesses[rivals] - np.partition(guesses, rank)[rank]).argmin()]
            self._narrow(row)
            done[row] = True

    def cuts(self) -> tuple[FloatArray, FloatArray, BoolArray]:
        """Bounds on each row's cut, and the rows where a verified meeting makes them equal."""
        (lows, highs), points = self.seen.enclosures(), self.seen.estimates()
        rise, step = self.seen.gap_above - self.seen.gap_below, self._step(points)
        met = (highs - lows <= 3 * step) & (rise <= _STEEPEST * step) & np.isfinite(points)
        return np.where(met, points, lows), np.where(met, points, highs), met

    def _survey(self, distance: float) -> None:
        first, *others = self._ladder(distance, _RUNGS)
        gaps = self._gaps(first)
        self.seen = Crossings.of(first, gaps)
        rose, fell = np.zeros((2, len(gaps)), dtype=bool)
        for trial in others:
            earlier, gaps = gaps, self._try(trial)
            rose |= gaps - earlier > self._step(trial)
            fell |= earlier - gaps > self._step(trial)
        if (rose & fell).any():  # a gap that turns round may cross again between the rungs
            for trial in self._ladder(distance, _FINE_RUNGS):
                self._try(trial)
        # Near the edge of the range for prediction, a row's only crossing is very far out.
        for factor in _EXTENSIONS:
            if np.isinf(self.seen.first_not_below).any():
                self._try(self._prediction + factor * distance)
            if np.isinf(self.seen.last_not_above).any():
                self._try(self._prediction - factor * distance)

    def _ladder(self, distance: float, rungs: int) -> list[float]:
        """Rising trials, evenly spaced among the residuals and ever further apart beyond."""
        angles = np.linspace(-1, 1, rungs) * np.arcsinh(distance / self._usual)
        return list(self._prediction + self._usual * np.sinh(angles))

    def _step(self, trials: float | FloatArray) -> FloatArray:
        """How finely a crossing is located. A far one is shallow, so it gets a longer step."""
        scale = np.maximum(self._usual, np.abs(trials - self._prediction) / 10)
        return np.asarray(np.maximum(self._tolerance * scale, 16 * self._error_at(trials)))

    def _error_at(self, trials: float | FloatArray) -> FloatArray:
        return np.asarray(self.error + 4 * ROUNDING * np.abs(trials))

    def _narrow(self, row: int) -> None:
        (low, high), seen = self._enclosure(row), self.seen
        below, above = seen.last_below[row], seen.first_above[row]
        if (np.isinf(low) and np.isinf(high)) or high - low <= 3 * self._step(below):
            return
        known = {below: seen.gap_below[row], above: seen.gap_above[row]}

        def gap(trial: float) -> float:
            return float(known[trial] if trial in known else self._try(trial)[row])

        finest = float(self._step(np.clip(self._prediction, min(known), max(known))))
        root = scipy.optimize.brentq(gap, below, above, xtol=finest, disp=False)
        step = float(self._step(root))
        for side, trial in enumerate((root - step, root + step)):
            if abs(self._enclosure(row)[side] - root) > 1.4 * step:
                self._try(trial)
        # Where the gap stays at zero, or crosses again, close in on its outermost changes.
        for side in (0, 1):
            while np.isfinite(outer := self._enclosure(row)[side]):
                inner = (self.seen.first_not_below, self.seen.last_not_above)[side][row]
                if abs(outer - inner) <= 3 * self._step(inner):
                    break
                self._try((outer + inner) / 2)

    def _enclosure(self, row: int) -> tuple[float, float]:
        (low,), (high,) = self.seen.enclosures(slice(row, row + 1))
        return low, high

    def _try(self, trial: float) -> FloatArray:
        gaps = self._gaps(trial)
        self.seen |= Crossings.of(trial, gaps)
        return gaps

    def _gaps(self, trial: float) -> FloatArray:
        y = np.append(self._y, trial)
        try:
            residuals = y - self._fitter.predictions(self._x, y, self._x)
        except (ValueError, ArithmeticError, RuntimeError) as error:
            raise InvalidValueError(
                f"fit failed with the trial response {trial:.6g} at x0 = {self._x[-1]}: {error}. "
                "It must accept any real response; transform y, or pass a smaller reach="
            ) from error
        gaps = residuals[-1] - residuals[:-1]
        return np.where(np.abs(gaps) <= self._error_at(trial), 0.0, gaps)
