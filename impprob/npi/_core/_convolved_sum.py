"""The sum of m future values where the orderings are too many to list, by Fourier transform."""

from __future__ import annotations

import math
from typing import NamedTuple

import attrs
import numpy as np

from impprob import (
    Envelope,
    Event,
    IntervalSet,
    LowerUpperExpectation,
    LowerUpperProbability,
    Masses,
    RandomIntervals,
    RealGamble,
    RealModel,
    Steps,
)
from impprob.npi._core._mean import linear_expectation, row_sums
from impprob.toolkit import FloatArray, IntArray, Method, Number
from impprob.toolkit._fourier import fast_length, filled_places, move_doubt_down, transform_error
from impprob.toolkit._rounding import in_whole_units

_MOST_ERROR = 1e-3
_MOST_CELLS = 2**21
_MOST_WORK = 10**9  # m² times the cells
_CHUNK = 2**16


@attrs.frozen
class ConvolvedSum(RealModel):
    """The sum of m future values, known by its two cdfs. Other events are bounded from those."""

    one_value: RandomIntervals = attrs.field(repr=False)
    m: int
    envelope: Envelope = attrs.field(repr=False, eq=False)
    method: Method
    sources: tuple[object, ...] = attrs.field(eq=False, repr=False)

    @property
    def discrete(self) -> bool:
        return self.one_value.discrete

    @property
    def attains_envelope(self) -> bool:
        return True  # or else `method` says so

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        is_tail = bool(np.isfinite(IntervalSet.of(event).boundaries[0]).sum() <= 1)
        lower, upper = self.lower_probability(event), self.upper_probability(event)
        return self.as_probability(lower, upper, exact=is_tail)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_linear:
            return linear_expectation(self.one_value, gamble, self.m)
        return super().real_expectation(gamble)


def convolved_sum(
    one_value: RandomIntervals, m: int, sources: tuple[object, ...]
) -> ConvolvedSum | None:
    """The sum with cdfs that are outer by at most 0.001; `None` where that is too much work."""
    # The highest law is minus the lowest law of the mirrored right ends.
    low = _lowest_sum(one_value.left, m)
    high = low and _lowest_sum(-one_value.right[::-1], m)
    if low is None or high is None:
        return None
    nudge = Steps.OPEN * bool(np.any(one_value.left_nudges))
    envelope = Envelope(
        Steps(low.values, Masses.from_weights(low.masses), nudge),
        Steps(0.0 - high.values[::-1], Masses.from_weights(high.masses[::-1].copy()), -nudge),
    )
    method: Method = "exact" if low.exact and high.exact else "outer"
    return ConvolvedSum(one_value, m, envelope, method, sources)


class _Law(NamedTuple):
    values: FloatArray
    masses: FloatArray
    exact: bool


def _lowest_sum(ends: FloatArray, m: int) -> _Law | None:
    """The law of the sum when every value is at the left end of its interval."""
    if ends[0] > -math.inf:
        return _finite_sum(ends, m)
    # Given that the first interval stays empty, the orderings among the other n are equally likely.
    n = len(ends) - 1
    if (law := _finite_sum(ends[1:], m)) is None:
        return None
    return _Law(np.r_[-math.inf, law.values], np.r_[m, n * law.masses] / (n + m), law.exact)


def _finite_sum(ends: FloatArray, m: int) -> _Law | None:
    most_cells = min(_MOST_CELLS, _MOST_WORK // m**2)
    whole, unit = in_whole_units(ends, m)
    if (whole == np.round(whole)).all() and m * np.abs(whole).max() < 2**52:
        places = (whole - whole[0]).astype(np.int64)
        spacing = int(np.gcd.reduce(places)) or 1
        if m * int(places[-1] // spacing) < most_cells:
            masses = _masses_of_places(places // spacing, m)
            filled = filled_places(masses)
            return _Law((m * whole[0] + filled * spacing) / unit, masses[filled], True)

    least = row_sums(np.full((1, m), ends[0]))
    margin = 8 * m * float(np.spacing(np.abs(ends).max()))  # the most that floats may err
    cells = 256 * m
    while cells <= most_cells:
        step = max(m * (ends[-1] - ends[0]) / (cells - math.sqrt(2)), margin)
        masses = _masses_of_places(((ends - ends[0]) / step).astype(np.int64), m)
        # Each value has moved down by less than a cell, so the sum by less than m, and the margin.
        reached = np.r_[np.zeros(m + 2), masses.cumsum()]
        error = float((reached[m + 2 :] - reached[: -m - 2]).max())
        if error <= _MOST_ERROR:
            filled = filled_places(masses)
            return _Law(np.maximum(least + (filled * step - margin), least), masses[filled], False)
        cells = math.ceil(cells * max(1.1 * error / _MOST_ERROR, 1.5))
    return None


def _masses_of_places(places: IntArray, m: int) -> FloatArray:
    """The masses of the sum of m future values, where the K intervals stand for whole `places`.

    Let φ be the characteristic function of one value and Φᵣ that of the sum of r. Newton's
    identity for the complete symmetric polynomials gives, with O(r) = C(K - 1 + r, r) orderings,

        Φᵣ(ω) = Σₖ wₖ φ(kω) Φᵣ₋ₖ(ω) over k from 1 to r,   wₖ = K O(r - k) / (r O(r)).

    The weights sum to 1, so rounding errors add up over the m steps and never multiply.
    """
    intervals, size = len(places), m * int(places[-1]) + 1
    length = fast_length(size)
    one = np.fft.fft(np.bincount(places) / intervals, length)
    fewer = np.arange(1, m + 1) / np.arange(intervals, intervals + m)  # O(r - 1) / O(r)
    weights = [intervals / r * fewer[:r][::-1].cumprod() for r in range(1, m + 1)]
    transform = []
    frequencies = np.arange(length // 2 + 1)
    for some in np.array_split(frequencies, math.ceil(m * len(frequencies) / _CHUNK)):
        multiples = one[np.arange(1, m + 1)[:, None] * some % length]
        sums = np.ones((m + 1, len(some)), np.complex128)
        for r in range(1, m + 1):
            sums[r] = weights[r - 1] @ (multiples[:r] * sums[:r][::-1])
        transform.append(sums[m])
    masses = np.fft.irfft(np.concatenate(transform), length)[:size]
    return move_doubt_down(masses, 2 * (m + 1) * transform_error(length))
