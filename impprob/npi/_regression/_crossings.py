"""What a set of refits shows about where the new residual crosses each old one."""

import attrs
import numpy as np

from impprob.toolkit import BoolArray, FloatArray


@attrs.frozen(eq=False)
class Crossings:
    """The evidence of all trial responses so far, in memory that is linear in the rows.

    A row's gap is the new residual minus its own. If it crosses once, it is negative at small
    trials and positive at large ones. Each array but `trials` has one entry for each row.
    """

    trials: FloatArray
    first_not_below: FloatArray
    last_not_above: FloatArray
    last_below: FloatArray
    gap_below: FloatArray
    first_above: FloatArray
    gap_above: FloatArray

    @classmethod
    def of(cls, trial: float, gaps: FloatArray) -> "Crossings":
        below, above = gaps < 0, gaps > 0
        return cls(
            trials=np.array([-np.inf, trial, np.inf]),
            first_not_below=np.where(below, np.inf, trial),
            last_not_above=np.where(above, -np.inf, trial),
            last_below=np.where(below, trial, -np.inf),
            gap_below=gaps,
            first_above=np.where(above, trial, np.inf),
            gap_above=gaps,
        )

    def __or__(self, other: "Crossings") -> "Crossings":
        later, earlier = other.last_below > self.last_below, other.first_above < self.first_above
        return Crossings(
            trials=np.union1d(self.trials, other.trials),
            first_not_below=np.minimum(self.first_not_below, other.first_not_below),
            last_not_above=np.maximum(self.last_not_above, other.last_not_above),
            last_below=np.maximum(self.last_below, other.last_below),
            gap_below=np.where(later, other.gap_below, self.gap_below),
            first_above=np.minimum(self.first_above, other.first_above),
            gap_above=np.where(earlier, other.gap_above, self.gap_above),
        )

    def enclosures(self, rows: slice = slice(None)) -> tuple[FloatArray, FloatArray]:
        """For each row, the nearest trials that lie below and above all of its crossings.

        A gap that never changes sign may fall through zero further out, so it bounds nothing.
        """
        lows = self.trials.take(self.trials.searchsorted(self.first_not_below[rows]) - 1)
        highs = self.trials.take(self.trials.searchsorted(self.last_not_above[rows]) + 1)
        lost = np.isinf(self.last_below[rows]) | np.isinf(self.first_above[rows])
        return np.where(lost, -np.inf, lows), np.where(lost, np.inf, highs)

    def single(self) -> BoolArray:
        """Which rows, at every trial, behave as if they cross once, upwards."""
        in_order = (self.last_below < self.first_not_below) & (
            self.last_not_above < self.first_above
        )
        return in_order & np.isfinite(self.last_below) & np.isfinite(self.first_above)

    def estimates(self) -> FloatArray:
        """Where the line through a row's last negative and first positive gap is zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            share = self.gap_below / (self.gap_below - self.gap_above)
            return self.last_below + share * (self.first_above - self.last_below)
