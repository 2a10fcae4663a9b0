"""Where Fisher's test rejects, for each total number of successes in two groups."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np
import scipy

from impprob.npi._reproducibility._beta_binomial import staircase_below
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._null import accepted, likely_width
from impprob.toolkit import BoolArray, FloatArray, IntArray

_CELLS_PER_CHUNK = 2**16
_NEARLY_NORMAL = 20  # the standard deviation from which the normal guess is a few counts off


@attrs.frozen
class Hypergeometric:
    """Given t successes in groups of these `sizes`, the null law of the first group's successes."""

    sizes: Sizes
    alternative: str
    alpha: float

    def terms(self, total: float) -> int:
        """How many masses `accepted` needs for one total."""
        return 4 * self._slack if self._is_wide(total) else self._likely_counts(total)

    def accepted(self, totals: IntArray) -> IntArray:
        """For each of the rising totals, the fewest and the most successes that do not reject."""
        found, is_wide = np.empty((2, len(totals)), np.int64), self._is_wide(totals)
        for rows, route in ((is_wide, self._near_the_guess), (~is_wide, self._from_all_masses)):
            places = np.flatnonzero(rows)
            if len(places):
                chunks = 1 + len(places) * self.terms(totals[places].mean()) // _CELLS_PER_CHUNK
                for part in np.array_split(places, min(chunks, len(places))):
                    found[:, part] = route(totals[part])
        return found

    def _deviation(self, totals: IntArray | float) -> FloatArray:
        (nx, ny), share = self.sizes, np.asarray(totals) / sum(self.sizes)
        return np.asarray(np.sqrt(share * (1 - share) * nx * ny / (nx + ny - 1)))

    def _likely_counts(self, total: float) -> int:
        width = likely_width(float(self._deviation(total)) ** 2, self.alpha)
        return 2 * min(width, *self.sizes) + 2

    @cached_property
    def _z(self) -> float:
        return -float(scipy.special.ndtri(self.alpha / (1 + (self.alternative == "two-sided"))))

    @property
    def _slack(self) -> int:
        """More than the normal guess can be off by: skewness moves it about (z² - 1)/6."""
        return math.ceil(4 + self._z**2 / 2)

    def _is_wide(self, totals: IntArray | float) -> BoolArray:
        deviation = self._deviation(totals)
        return (deviation >= _NEARLY_NORMAL) & (self._z * deviation > 2 * self._slack)

    def _from_all_masses(self, totals: IntArray) -> IntArray:
        nx, ny = self.sizes
        count = self._likely_counts(np.clip((nx + ny) / 2, totals[0], totals[-1]))
        start = np.maximum(totals * nx // (nx + ny) - count // 2, np.maximum(totals - ny, 0))
        masses = _relative_masses(start, count, totals, nx, ny)
        masses /= masses.sum(axis=1, keepdims=True)
        return np.asarray(start + accepted(masses, self.alternative, self.alpha))

    def _near_the_guess(self, totals: IntArray) -> IntArray:
        """From the masses near each normal critical value, and the two tails beyond them."""
        every, count = np.arange(totals[0], totals[-1] + 1), 2 * self._slack
        rows = totals - totals[0]
        (start, low, below), (other, high, above) = (
            [part[rows] for part in self._low_side(every, count, *sizes)]
            for sizes in (self.sizes, self.sizes[::-1])
        )
        beyond = below * (self.alternative != "greater") + above * (self.alternative != "less")
        masses = np.hstack([low, high[:, ::-1]])
        first, last = accepted(masses, self.alternative, self.alpha, beyond[:, None])
        return np.array([start + first, totals - other - (2 * count - 1 - last)])

    def _low_side(
        self, totals: IntArray, count: int, nx: int, ny: int
    ) -> tuple[IntArray, FloatArray, FloatArray]:
        """A start a for each total in turn, the masses from there on, and P(fewer than a).

        One more success leaves a - 1 for a with probability (nx - a + 1)/(nx + ny - t). That
        gives each tail from the one before.
        """
        guess = totals * nx / (nx + ny) - self._z * self._deviation(totals)
        a = staircase_below(guess.astype(np.int64) - self._slack)
        at_start = np.exp(
            _log_choose(nx, a) + _log_choose(ny, totals - a) - _log_choose(nx + ny, totals)
        )
        lost = at_start * a * (ny - totals + a) / ((totals - a + 1) * (nx + ny - totals))
        gained = at_start * (ny - totals + a) / (nx + ny - totals) * (totals + 1) / (totals - a + 1)
        changes = (np.diff(a) * gained[:-1]) - lost[:-1]
        first = scipy.stats.hypergeom.cdf(a[0] - 1, nx + ny, nx, totals[0])
        masses = at_start[:, None] * _relative_masses(a, count - 1, totals, nx, ny)
        return a, masses, np.append(first, changes).cumsum()


def _relative_masses(start: IntArray, more: int, totals: IntArray, nx: int, ny: int) -> FloatArray:
    """The masses of `start` and of so many `more` counts, over the first; 0 past the support."""
    a, t = start[:, None] + np.arange(more, dtype=np.float64), totals[:, None]
    masses = np.ones((len(totals), more + 1))
    np.cumprod((nx - a) * (t - a) / ((a + 1) * (a + (ny + 1 - t))), axis=1, out=masses[:, 1:])
    return masses


def _log_choose(n: int, k: IntArray) -> FloatArray:
    log_gamma = scipy.special.gammaln
    return np.asarray(log_gamma(n + 1) - (log_gamma(k + 1) + log_gamma(n - k + 1)))
