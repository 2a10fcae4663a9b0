"""The NPI bootstrap itself: pick an interval, draw inside it, split it there."""

import math

import attrs
import numpy as np
import scipy

from impprob import InvalidValueError
from impprob.toolkit import FloatArray, IntArray

# Steps are taken together until they would add this share of new intervals. Few of them then
# pick the same interval, and those that do wait their turn.
_GROWTH = 1 / 16


@attrs.frozen(eq=False)
class Resampler:
    """Draws from the intervals between `cuts`: the sorted data between the ends of the support."""

    cuts: FloatArray
    centre: float
    scale: float

    @classmethod
    def fit(cls, data: FloatArray, support: tuple[float, float], name: str) -> "Resampler":
        """Fit tails that leave 1/(n+1) beyond each extreme observation."""
        cuts = np.concatenate([support[:1], np.sort(data), support[1:]])
        finite = cuts[np.isfinite(cuts)]
        tails, n = len(cuts) - len(finite), len(cuts) - 2
        span = float(finite[-1]) - float(finite[0]) if len(finite) else 0.0
        if span > 1e300:
            raise InvalidValueError(f"{name} and its support span over 1e300; use a coarser unit")
        if tails == 0:
            return cls(cuts, 0.0, 0.0)
        if span == 0:
            raise InvalidValueError(
                f"{name} has no spread to fit a tail to; pass a bounded support=(low, high)"
            )
        if tails == 1:
            return cls(cuts, 0.0, span / math.log(n + 1))
        return cls(cuts, finite[0] + span / 2, span / 2 / -scipy.special.ndtri(1 / (n + 1)))

    def draw(self, m: int, draws: int, generator: np.random.Generator) -> FloatArray:
        """`draws` samples of `m` values, one to a row, each in the order drawn."""
        first = len(self.cuts) - 1
        # Row j holds interval j of every sample. A split leaves the lower part in place and
        # appends the upper, so the appended left ends are the values drawn.
        left, right = np.empty((2, first + m, draws))
        left[:first], right[:first] = self.cuts[:-1, None], self.cuts[1:, None]
        claims = np.empty(left.size, dtype=np.intp)
        start = first
        while start < first + m:
            stop = min(first + m, start + max(1, int(start * _GROWTH)))
            picks = generator.random((stop - start, draws))
            picks *= np.arange(start, stop)[:, None]
            picked = (picks.astype(np.intp) * draws + np.arange(draws)).ravel()
            new = np.arange(start * draws, stop * draws)
            while len(new):
                # A step is due if it is the first to claim an interval that exists by now.
                claims[picked] = left.size
                claims[new] = -1
                np.minimum.at(claims, picked, new)
                due = claims[picked] == new
                self._split(left.ravel(), right.ravel(), picked[due], new[due], generator)
                picked, new = picked[~due], new[~due]
            start = stop
        return np.ascontiguousarray(left[first:].T)

    def _split(
        self,
        left: FloatArray,
        right: FloatArray,
        picked: IntArray,
        new: IntArray,
        generator: np.random.Generator,
    ) -> None:
        low, high = left[picked], right[picked]
        shares = generator.random(len(new))
        with np.errstate(invalid="ignore"):
            values = low + shares * (high - low)
        tail = np.flatnonzero(~np.isfinite(values))
        if len(tail):
            values[tail] = self._beyond(low[tail], high[tail], shares[tail])
        right[picked], left[new], right[new] = values, values, high

    def _beyond(self, low: FloatArray, high: FloatArray, shares: FloatArray) -> FloatArray:
        upward = np.isinf(high)
        edge, direction = np.where(upward, low, high), np.where(upward, 1.0, -1.0)
        log_beyond = np.log1p(-shares)
        if math.isfinite(self.cuts[0]) or math.isfinite(self.cuts[-1]):
            return edge - direction * self.scale * log_beyond
        log_beyond += scipy.special.log_ndtr(direction * (self.centre - edge) / self.scale)
        return self.centre - direction * self.scale * scipy.special.ndtri_exp(log_beyond)
