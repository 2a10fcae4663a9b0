"""Undo rounding where it would decide an answer.

In exact arithmetic a perfect fit, or a repeated row, ties cut points with each other and with
values that the next response may well take. Floats miss such ties by a few last places.
"""

import math

import numpy as np

from impprob.toolkit import BoolArray, FloatArray

ROUNDING = 4 * math.ulp(1.0)
"""The error of a residual, as a share of the terms that it was computed from."""

# A decimal is short if its last place is this many times the error, so few match by chance.
_SHORT = 1e4


def recognise(
    cuts: FloatArray, error: float | FloatArray, responses: FloatArray
) -> tuple[FloatArray, BoolArray]:
    """Read each cut as the observed response, or else the short decimal, within `error` of it.

    `responses` are sorted. Also returns which cuts were recognised; the others stay as they are.
    """
    finite = np.where(np.isfinite(cuts), cuts, 0.0)
    places = np.floor(-np.log10(_SHORT * np.maximum(error, 1e-26)))
    power = 10.0 ** np.maximum(places, 0)
    decimal = np.rint(finite * power) / power + 0.0
    is_decimal = (np.abs(decimal - cuts) <= error) & (places >= 0)
    response = responses.take(responses.searchsorted(cuts - error), mode="clip")
    is_response = np.abs(response - cuts) <= error
    read = np.where(is_response, response, np.where(is_decimal, decimal, cuts))
    return read, is_response | is_decimal


def tie(cuts: FloatArray, error: float) -> FloatArray:
    """Sort finite cuts, and make equal those that only rounding keeps apart."""
    cuts = np.sort(cuts)
    apart = np.diff(cuts, prepend=-np.inf, append=np.inf) > error
    if apart.all():
        return cuts
    edges = np.flatnonzero(apart)
    first, last, sizes = cuts[edges[:-1]], cuts[edges[1:] - 1], np.diff(edges)
    # A long chain of near neighbours is dense data, not a tie.
    return np.where(np.repeat(last - first <= error, sizes), np.repeat(first, sizes), cuts)
