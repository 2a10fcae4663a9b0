"""Masses that come from a fast Fourier transform, whose rounding must not make a bound wrong."""

import math

import numpy as np

from impprob.toolkit._types import FloatArray, IntArray


def fast_length(size: int) -> int:
    """A length of at least `size` that has only small prime factors."""
    return min(odd << ((size - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15))


def transform_error(length: int) -> float:
    """The greatest relative error of one transform, in the 2-norm.

    It is 7u log₂N, with u = 2⁻⁵³: Higham (2002), Accuracy and Stability of Numerical Algorithms,
    section 24.1.
    """
    return 7 * 2.0**-53 * math.log2(2 * length)


def move_doubt_down(cells: FloatArray, error: float) -> FloatArray:
    """The cells, changed in place so that their running sums are never below the true ones.

    `error` bounds their error in the 2-norm, and a sum of N errors is at most √N times that.
    So much mass moves from the top to the first cell, and so does whatever is mere noise.
    """
    size = len(cells)
    doubt = error * math.sqrt(size)
    noise = cells < 2.0**-50 * cells.max()
    moved = doubt + float(cells.sum(where=noise & (cells > 0)))
    cells[noise] = 0
    from_top = cells[::-1].cumsum()
    emptied = min(int(from_top.searchsorted(doubt)), size - 1)
    cells[size - emptied :] = 0
    cells[size - emptied - 1] = max(from_top[emptied] - doubt, 0)
    cells[0] += moved
    return cells


def convolved_down(x: FloatArray, y: FloatArray) -> FloatArray:
    """The convolution of two rows of masses, with running sums never below the true ones."""
    size = len(x) + len(y) - 1
    length = fast_length(size)
    cells = np.fft.irfft(np.fft.rfft(x, length) * np.fft.rfft(y, length), length)[:size]
    norms = float(np.linalg.norm(x) * y.sum() + np.linalg.norm(y) * x.sum())
    return move_doubt_down(cells, 2 * transform_error(length) * norms)


def filled_places(cells: FloatArray) -> IntArray:
    """Where there is mass, and both ends, which are possible even if their masses underflow."""
    filled = cells > 0
    filled[0] = filled[-1] = True
    return np.flatnonzero(filled)
