"""The sum of m future values where the orderings are too many to list, by Fourier transform."""

from __future__ import annotations

import math
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob import Envelope, LowerUpperExpectation, Masses, RandomIntervals, RealGamble, Steps
from impprob.npi._core._allocations import digits_of_orderings
from impprob.npi._core._known_by_cdfs import KnownByCdfs
from impprob.npi._core._mean import row_sums
from impprob.toolkit import FloatArray, IntArray, Method
from impprob.toolkit._fourier import fast_length, filled_places, move_doubt_down, transform_error
from impprob.toolkit._rounding import in_whole_units
from impprob.toolkit._tolerances import CONVOLUTION_ERROR, SUM_TOLERANCE

_MOST_CELLS, _MOST_DECIMAL_CELLS = 2**23, 2**21
_MOST_WORK = 5 * 10**8  # products in the recurrence
_MOST_VALUES = 2000  # the allowance for rounding grows with m, and is then about 1e-7
_MOST_MULTIPLES = 16
_CHUNK = 2**15


@attrs.frozen
class ConvolvedSum(KnownByCdfs):
    """The sum of m future values, from its characteristic function."""

    one_value: RandomIntervals = attrs.field(repr=False)
    m: int
    envelope: Envelope = attrs.field(repr=False, eq=False)
    method: Method
    sources: tuple[object, ...] = attrs.field(eq=False, repr=False)

    @property
    def discrete(self) -> bool:
        return self.one_value.discrete

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if gamble.is_linear:
            return gamble.at_mean(self.one_value.expectation() * self.m)
        return super().real_expectation(gamble)


def convolved_sum(
    one_value: RandomIntervals, m: int, sources: tuple[object, ...]
) -> ConvolvedSum | None:
    """The sum with cdfs that are outer by at most 0.001; `None` where that is too much work."""
    if m > _MOST_VALUES:
        return None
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
    whole, unit = in_whole_units(ends, m)
    if (whole == np.round(whole)).all() and m * np.abs(whole).max() < 2**52:
        places = (whole - whole[0]).astype(np.int64)
        spacing = int(np.gcd.reduce(places)) or 1
        is_short = m * int(places[-1] // spacing) < _MOST_DECIMAL_CELLS
        if is_short and (masses := _masses_of_places(places // spacing, m)) is not None:
            filled = filled_places(masses)
            exact = _rounding_error(m, len(masses)) * math.sqrt(len(masses)) <= SUM_TOLERANCE
            return _Law((m * whole[0] + filled * spacing) / unit, masses[filled], exact)

    least = row_sums(np.full((1, m), ends[0]))
    margin = 8 * m * float(np.spacing(np.abs(ends).max()))  # the most that floats may err
    cells = 256 * m
    while cells <= _MOST_CELLS:
        step = max(m * (ends[-1] - ends[0]) / (cells - math.sqrt(2)), margin)
        if (masses := _masses_of_places(((ends - ends[0]) / step).astype(np.int64), m)) is None:
            break
        # Each value has moved down by less than a cell, so the sum by less than m, and the margin.
        reached = np.r_[np.zeros(m + 2), masses.cumsum()]
        error = float((reached[m + 2 :] - reached[: -m - 2]).max())
        if error <= CONVOLUTION_ERROR:
            filled = filled_places(masses)
            return _Law(np.maximum(least + (filled * step - margin), least), masses[filled], False)
        cells = math.ceil(cells * max(1.1 * error / CONVOLUTION_ERROR, 1.5))
    return None


def _masses_of_places(places: IntArray, m: int) -> FloatArray | None:
    """The masses of the sum of m future values, where the K intervals stand for whole `places`.

    Let φ be the characteristic function of one value and Φᵣ that of the sum of r. Newton's
    identity for the complete symmetric polynomials gives, with O(r) = C(K - 1 + r, r) orderings,

        Φᵣ(ω) = Σₖ wₖ φ(kω) Φᵣ₋ₖ(ω) over k from 1 to r,   wₖ = K O(r - k) / (r O(r)).

    The weights sum to 1, so rounding errors add up over the m steps and never multiply. Those
    after the k-th sum to less than ρᵏ, with ρ = m/(K + m), and are left out where that is less
    than rounding. The result is `None` where this is too much work.
    """
    intervals, size = len(places), m * int(places[-1]) + 1
    length = fast_length(size)
    half = np.fft.rfft(np.bincount(places) / intervals, length)
    one = np.concatenate([half, half[(length - 1) // 2 : 0 : -1].conj()])
    frequencies = _frequencies_that_matter(one, intervals, m, transform_error(length))
    terms = min(m, math.ceil(53 / math.log2(1 + intervals / m)))
    if m * terms * len(frequencies) > _MOST_WORK:
        return None
    fewer = np.arange(1, m + 1) / np.arange(intervals, intervals + m)  # O(r - 1) / O(r)
    weights = [intervals / r * fewer[:r][::-1][:terms].cumprod() for r in range(1, m + 1)]
    transform = np.zeros_like(half)
    for some in np.array_split(frequencies, math.ceil(terms * len(frequencies) / _CHUNK)):
        multiples = one[np.arange(1, terms + 1)[:, None] * some % length]
        sums = np.ones((m + 1, len(some)), np.complex128)
        for r, w in enumerate(weights, 1):
            sums[r] = w @ (multiples[: len(w)] * sums[r - len(w) : r][::-1])
        transform[some] = sums[m]
    masses = np.fft.irfft(transform, length)[:size]
    return move_doubt_down(masses, _rounding_error(m, size))


def _rounding_error(m: int, size: int) -> float:
    """The most that rounding may move those masses, in the 2-norm."""
    return (2 * m + 3) * transform_error(fast_length(size))


def _frequencies_that_matter(
    one: NDArray[np.complex128], intervals: int, m: int, negligible: float
) -> IntArray:
    """The frequencies, up to the middle one, at which |Φₘ| may be more than `negligible`.

    O(m) Φₘ(ω) is the coefficient of tᵐ in exp(K Σₖ φ(kω) tᵏ/k). Cauchy's estimate of it, on the
    circle of radius ρ = m/(K + m), is

        |Φₘ(ω)| ≤ exp(-K Σₖ (1 - |φ(kω)|) ρᵏ/k) / (O(m) ρᵐ (1 - ρ)ᴷ).

    No term of the sum is negative, so its first few give a bound too.
    """
    rho = m / (intervals + m)
    log_divisor = digits_of_orderings(intervals, m) * math.log(10)
    log_divisor += m * math.log(rho) + intervals * math.log1p(-rho)
    frequencies = np.arange(len(one) // 2 + 1)
    log_bounds = np.full(len(frequencies), -log_divisor)
    for k in range(1, _MOST_MULTIPLES + 1):
        log_bounds -= intervals * rho**k / k * (1 - np.abs(one[k * frequencies % len(one)]))
        kept = log_bounds > math.log(negligible)
        frequencies, log_bounds = frequencies[kept], log_bounds[kept]
    return frequencies
