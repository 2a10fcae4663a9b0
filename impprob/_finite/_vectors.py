"""Gambles and mass functions on finitely many outcomes, as rows of a matrix."""

from collections.abc import Callable

import numpy as np

from impprob.toolkit import FloatArray
from impprob.toolkit._arrays import real_array
from impprob.toolkit._errors import InvalidValueError

_NUMBERS_AT_ONCE = 2**17  # few enough to stay in the processor's cache


def matrix_of(rows: object, name: str, width: int | None = None) -> FloatArray:
    """Rows of finite numbers, with one column for each outcome."""
    matrix = real_array(rows, name)
    if matrix.shape == (0,) and width:
        return matrix.reshape(0, width)
    if matrix.ndim != 2 or not matrix.shape[1] or matrix.shape[1] != (width or matrix.shape[1]):
        raise InvalidValueError(
            f"{name} has shape {matrix.shape}; pass rows with one column for each "
            + (f"of the {width} outcomes" if width else "outcome")
        )
    return matrix


def mass_functions(masses: FloatArray, name: str) -> FloatArray:
    """A copy of one mass function, or of one in each row, with rounding taken out of the sum."""
    if not masses.size:
        raise InvalidValueError(f"{name} is empty; give at least one mass")
    if masses.min() < 0:
        place = np.argwhere(masses < 0)[0]
        raise InvalidValueError(
            f"{name}{place.tolist()} is {masses[tuple(place)]}; a mass cannot be negative"
        )
    totals = masses.sum(axis=-1, keepdims=True)
    wrong = np.flatnonzero(np.abs(totals - 1) > 1e-9)
    if wrong.size:
        row = f"[{wrong[0]}]" if masses.ndim == 2 else ""
        raise InvalidValueError(
            f"{name}{row} sums to {totals.flat[wrong[0]]:.12g}, not 1; divide it by its sum"
        )
    return np.asarray(masses / totals)


def expectations(masses: FloatArray, gambles: FloatArray) -> FloatArray:
    """Each gamble's expectation under the mass function in the same row."""
    return within_range(np.einsum("ij,ij->i", masses, gambles), gambles)


def within_range(values: FloatArray, gambles: FloatArray) -> FloatArray:
    """Expectations that rounding has not carried past their gambles' least and greatest values."""
    return np.asarray(np.clip(values, gambles.min(axis=1), gambles.max(axis=1)))


def to_unit_range(gambles: FloatArray) -> FloatArray:
    """Each row shifted and scaled to run from 0 to 1; a constant row becomes 0."""
    shifted = gambles - gambles.min(axis=1, keepdims=True)
    return np.asarray(shifted / or_one(shifted.max(axis=1, keepdims=True)))


def or_one(scale: FloatArray) -> FloatArray:
    """A scale that is safe to divide by."""
    return np.where(scale > 0, scale, 1.0)


def in_chunks(bound: Callable[[FloatArray], FloatArray], rows: FloatArray, cost: int) -> FloatArray:
    """`bound(rows)` in bounded memory, where each row takes `cost` numbers."""
    step = max(8, _NUMBERS_AT_ONCE // cost)
    found = np.empty(len(rows))
    for start in range(0, len(rows), step):
        found[start : start + step] = bound(rows[start : start + step])
    return found
