"""Bisection down to two neighbouring floats."""

from collections.abc import Callable

import numpy as np

from impprob.toolkit import BoolArray, FloatArray, IntArray


def bisect_floats(
    holds: Callable[[FloatArray], BoolArray], low: FloatArray, high: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """The last float in [low, high] at which each condition fails, and the first where it holds.

    Halving the number of floats, not the distance, takes 64 steps at any scale.
    """
    failing, holding = _ordinals(low), _ordinals(np.broadcast_to(high, low.shape))
    for _ in range(64):
        middle = (failing & holding) + ((failing ^ holding) >> 1)  # their mean, without overflow
        now = holds(_floats(middle))
        failing, holding = np.where(now, failing, middle), np.where(now, middle, holding)
    return _floats(failing), _floats(holding)


def _ordinals(floats: FloatArray) -> IntArray:
    return np.asarray(np.abs(floats).view(np.int64) * np.where(floats < 0, -1, 1))


def _floats(ordinals: IntArray) -> FloatArray:
    return np.copysign(np.abs(ordinals).view(np.float64), ordinals)
