"""The NPI bootstrap itself: pick an interval, draw inside it, split it there."""

import math
from collections.abc import Iterator

import attrs
import numpy as np
import scipy

from impprob import InvalidValueError
from impprob.toolkit import FloatArray, IntArray

# Many samples take one step together. A few long ones also take several steps at a time, until
# those would add this share of new intervals; steps that pick the same interval wait their turn.
_DRAWS_TO_FILL_A_ROUND = 200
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
        # One uniform number gives both the interval and the share of the way through it.
        shares = generator.random((m, draws))
        shares *= np.arange(first, first + m, dtype=np.float64)[:, None]
        picks = shares.astype(np.int64)
        shares -= picks

        # Row j holds interval j of every sample. A split leaves the part beside the anchor in
        # place and appends the rest, anchored at the new value: those anchors are the samples.
        anchors, ends = np.empty((2, first + m, draws))
        anchors[:first], ends[:first] = self.cuts[:-1, None], self.cuts[1:, None]
        anchors[first:] = 0
        # A tail is anchored at infinity, so it keeps its row and its values can be drawn now.
        for row, edge, direction in ((0, 1, -1), (first - 1, -2, 1)):
            if math.isinf(self.cuts[edge + direction]):
                hits = np.flatnonzero(picks == row)
                values = self._tail(self.cuts[edge], direction, hits % draws, shares.flat[hits])
                anchors[first:].flat[hits], shares.flat[hits] = values, 0
                anchors[row], ends[row] = 0, self.cuts[edge]

        picks *= draws
        picks += np.arange(draws)
        flat_anchors, flat_ends, flat_shares = anchors.ravel(), ends.ravel(), shares.ravel()
        new_anchors, new_ends = anchors[first:].ravel(), ends[first:].ravel()
        for picked, steps in _rounds(picks, first):
            anchor, end = flat_anchors.take(picked), flat_ends.take(picked)
            values = end - anchor
            values *= flat_shares[steps]
            values += anchor
            values += new_anchors[steps]
            flat_ends[picked], new_anchors[steps], new_ends[steps] = values, values, end
        return anchors[first:].T

    def _tail(
        self, edge: float, direction: int, samples: IntArray, shares: FloatArray
    ) -> FloatArray:
        """Values beyond `edge`, each also beyond those before it in the same sample."""
        # Each leaves a uniform share of the tail beyond it, so a sample's shares multiply.
        order = samples.astype(np.min_scalar_type(samples.max(initial=0))).argsort(kind="stable")
        running = np.append(0, np.log1p(-shares[order]).cumsum())
        counts = np.bincount(samples)
        log_beyond = np.empty(len(shares))
        log_beyond[order] = running[1:] - running[counts.cumsum() - counts].repeat(counts)
        if math.isfinite(self.cuts[0]) or math.isfinite(self.cuts[-1]):
            return edge - direction * self.scale * log_beyond
        beyond = np.exp(log_beyond) / (len(self.cuts) - 1)
        return self.centre - direction * self.scale * scipy.special.ndtri(beyond)


def _rounds(picks: IntArray, first: int) -> Iterator[tuple[IntArray, slice | IntArray]]:
    """The picked intervals and the steps, as flat positions, in sets that can be taken at once."""
    m, draws = picks.shape
    if draws >= _DRAWS_TO_FILL_A_ROUND:
        yield from ((picks[i], slice(i * draws, (i + 1) * draws)) for i in range(m))
        return
    claims, start = np.empty((first + m) * draws, np.int64), 0
    while start < m:
        stop = min(m, start + max(1, int((first + start) * _GROWTH)))
        picked, steps = picks[start:stop].ravel(), np.arange(start * draws, stop * draws)
        while len(steps):
            # A step is due if it is the first to claim an interval that exists by now.
            claims[picked] = picks.size
            claims[first * draws + steps] = -1
            np.minimum.at(claims, picked, steps)
            due = claims[picked] == steps
            yield picked[due], steps[due]
            picked, steps = picked[~due], steps[~due]
        start = stop
