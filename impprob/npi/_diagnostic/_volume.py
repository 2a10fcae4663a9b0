"""P(X < Y < Z) for the next values of three groups: the volume under the ROC surface."""

from fractions import Fraction

import numpy as np

from impprob import LowerUpperProbability
from impprob.npi._diagnostic._stretches import Stretches
from impprob.toolkit import IntArray


def volume_bounds(stretches: Stretches) -> LowerUpperProbability:
    """Over each interval of Y, the fewest and the most intervals of X and Z that lie around it."""
    low, middle, high = stretches.below
    nx, ny, nz = int(low[-1]), int(middle[-1]), int(high[-1])
    # The extremes are met at observations, and at the two ends of the line.
    low, high = np.concatenate([[0], low, [nx]]), nz - np.concatenate([[0], high, [nz]])
    fewest, most = low[:-1] * high[1:], (low[1:] + 1) * (high[:-1] + 1)
    ends = np.repeat(np.arange(len(fewest)), np.concatenate([[1], np.diff(middle), [1]]))
    lower, upper = (
        _total(extreme(extreme.reduceat(counts, ends[:-1]), counts[ends[1:]]))
        for extreme, counts in ((np.minimum, fewest), (np.maximum, most))
    )
    tied = (sum(counts[1:] != counts[:-1] for counts in stretches.below) > np.int8(1)).any()
    cells = (nx + 1) * (ny + 1) * (nz + 1)
    return LowerUpperProbability(
        Fraction(lower, cells), Fraction(upper, cells), method="outer" if tied else "exact"
    )


def empirical_volume(stretches: Stretches) -> Fraction:
    """The share of observed triples that are in order, with ties broken at random."""
    low, middle, high = stretches.below
    at = np.repeat(np.arange(len(middle) - 1), np.diff(middle))
    under, over = low[at], high[-1] - high[at + 1]
    tied_low, tied_high = low[at + 1] - under, high[at + 1] - high[at]
    sixths = 6 * under * over + 3 * (tied_low * over + under * tied_high) + tied_low * tied_high
    return Fraction(_total(sixths), 6 * int(low[-1]) * int(middle[-1]) * int(high[-1]))


def _total(counts: IntArray) -> int:
    """A sum that may pass 64 bits, as it does with a few million values in each group."""
    return (int((counts >> 32).sum()) << 32) + int((counts & 0xFFFFFFFF).sum())
