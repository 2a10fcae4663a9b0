"""Where rc-A(n) puts its mass."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from impprob import Masses
from impprob.toolkit import BoolArray, FloatArray, IntArray

_MOST_EXACT_ROWS = 2000
_MOST_EXACT_BITS = 2000


class Stretches(NamedTuple):
    """Intervals from the start of the support, and from each time, to the next event."""

    left: FloatArray
    right: FloatArray
    masses: Masses
    from_censoring: BoolArray


def stretches(times: FloatArray, observed: BoolArray, support: tuple[float, float]) -> Stretches:
    """rc-A(n) for sorted times, with events first among equal ones.

    Units censored at one time share an interval. The d of them take the weight w of an event
    up to w(r + d)/r, where r counts those still at risk and the next unit; the rise is their mass.
    """
    n = len(times)
    rows = np.flatnonzero(~observed)
    at_risk, sizes, places = n - rows, np.ones(len(rows), np.int64), rows + 1
    censorings = times[rows]
    if (repeated := censorings[:-1] == censorings[1:]).any():
        lasts = np.flatnonzero(np.append(~repeated, True))
        at_risk, sizes = at_risk[lasts], np.diff(lasts, prepend=-1)
        places = places[lasts] - (lasts - np.arange(len(lasts)))
        kept = observed.copy()
        kept[rows[lasts]] = True
        times, observed = times[kept], observed[kept]

    levels, rises = _levels(at_risk, sizes, n)
    weights = levels.repeat(np.diff(places, prepend=0, append=len(times) + 1))
    weights[places] = rises
    right = np.append(times, support[1])
    right[places - 1] = support[1]
    np.minimum.accumulate(right[::-1], out=right[::-1])
    left = np.concatenate([support[:1], times])
    return Stretches(left, right, Masses.from_weights(weights), np.append(False, ~observed))


def _levels(
    at_risk: IntArray, sizes: IntArray, n: int
) -> tuple[NDArray[np.generic], NDArray[np.generic]]:
    """An event's weight before, between and after the censorings, and each rise in it."""
    bits = np.log2(at_risk).sum() if len(at_risk) <= _MOST_EXACT_ROWS else math.inf
    fits_int64 = bits + math.log2(n + 1) < 61
    if fits_int64 or (n <= _MOST_EXACT_ROWS and bits <= _MOST_EXACT_BITS):
        whole = [math.prod(at_risk.tolist())]
        for r, d in zip(at_risk.tolist(), sizes.tolist(), strict=True):
            whole.append(whole[-1] // r * (r + d))
        levels = np.array(whole, np.int64 if fits_int64 else object)
        return levels, np.diff(levels)
    growth = sizes / at_risk
    levels = np.append(1, np.cumprod(1 + growth))
    return levels, levels[:-1] * growth
