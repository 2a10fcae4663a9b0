"""Undo rounding where it would decide an answer.

In exact arithmetic a perfect fit, or a repeated row, ties cut points with each other and with
values that the next response may well take. Floats miss such ties by a few last places.
"""

import math

import numpy as np

from impprob.toolkit import BoolArray, FloatArray
from impprob.toolkit._rounding import as_decimals

ROUNDING = 4 * math.ulp(1.0)
"""The error of a residual, as a share of the terms that it was computed from."""

NEGLIGIBLE = 1e-4
"""Rounding never moves a cut point by more than this share of a usual residual.

Near 1.7e15 a few last places are a whole unit. Residuals of that size are data, not rounding.
"""

# A perfect fit stakes nearly all its mass on one number, so its decimal must be this much shorter.
_SHORTER = 40


def recognise(cuts: FloatArray, errors: float | FloatArray, responses: FloatArray) -> FloatArray:
    """Each cut as the observed response, or else the short decimal, within its error of it.

    `responses` are sorted. A cut that is near neither stays as it is.
    """
    nearest = responses.take(responses.searchsorted(cuts - errors), mode="clip")
    recognised = as_decimals(cuts, errors)
    np.putmask(recognised, np.abs(nearest - cuts) <= errors, nearest)
    return recognised


def is_recognised(cuts: FloatArray, errors: float | FloatArray, responses: FloatArray) -> BoolArray:
    """Which cuts are infinite, an observed response, or a decimal too short to be chance."""
    observed = responses.take(responses.searchsorted(cuts), mode="clip") == cuts
    wide = _SHORTER * errors
    is_short = as_decimals(cuts + wide / 2, wide) == cuts
    return np.asarray(observed | np.isinf(cuts) | is_short)


def spread_of(y: FloatArray) -> float:
    """The range of the responses; if they are all equal, their size, or else 1."""
    return float(np.ptp(y)) or abs(float(y[0])) or 1.0


def tie(cuts: FloatArray, errors: float | FloatArray) -> FloatArray:
    """Sorted cuts, with those that only rounding keeps apart made equal."""
    errors = np.zeros(len(cuts)) + errors
    apart = cuts[1:] - cuts[:-1] > np.minimum(errors[:-1], errors[1:])
    if np.count_nonzero(apart) == len(apart):
        return cuts
    starts = np.flatnonzero(np.append(True, apart))
    sizes = np.diff(starts, append=len(cuts))
    first, last = cuts[starts], cuts[starts + sizes - 1]
    # A long chain of near neighbours is dense data, not a tie.
    return np.where(np.repeat(last - first <= errors[starts], sizes), np.repeat(first, sizes), cuts)
