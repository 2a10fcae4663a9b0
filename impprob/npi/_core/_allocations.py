"""How m future values fall among intervals, when every allocation is equally likely.

One law serves throughout. The number of m values in `a` of `a + b` intervals is beta-binomial,
and so is the number of n observations below the r-th smallest of m future values.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from impprob import Masses
from impprob.toolkit import FloatArray, IntArray

MOST_FUTURE_VALUES = 10**7

_EXACT_TRIALS = 400
_EXACT_DIGITS = 400


def orderings(intervals: int, m: int) -> int:
    """The number of ways in which m values can fall in that many intervals."""
    return math.comb(intervals - 1 + m, m) if intervals else int(m == 0)


def digits_of_orderings(intervals: int, m: int) -> float:
    """The base-10 logarithm of `orderings`, at no cost however large that is."""
    return (math.lgamma(intervals + m) - math.lgamma(intervals) - math.lgamma(m + 1)) / math.log(10)


def is_cheaply_exact(intervals: int, m: int) -> bool:
    return m <= _EXACT_TRIALS and digits_of_orderings(intervals, m) <= _EXACT_DIGITS


def count_masses(m: int, a: int, b: int) -> Masses:
    """P(i of m values fall in a given intervals, not in the b others), for i from 0 to m.

    Both `a` and `b` are at least 1. Small cases have exact integer weights.
    """
    if is_cheaply_exact(a + b, m):
        return Masses.from_weights(_ways(a, m) * _ways(b, m)[::-1])
    rising, falling = _ratios_from_mode(m, a, b)
    return Masses.from_weights(np.concatenate([falling.cumprod()[::-1], [1], rising.cumprod()]))


def log_count_masses(m: int, a: int, b: int) -> FloatArray:
    """The logarithms of `count_masses`, which stay finite where the masses underflow."""
    rising, falling = (_log_cumprod(ratios) for ratios in _ratios_from_mode(m, a, b))
    logs = np.concatenate([falling[::-1], [0], rising])
    return np.asarray(logs - math.log(np.exp(logs[logs > -50]).sum()))


def order_statistic_masses(n: int, m: int, r: int) -> Masses:
    """P(the r-th smallest of m future values is in interval j), for each of the n + 1."""
    return count_masses(n, r, m - r + 1)


def exact_tail(least: int, n: int, k: int, m: int) -> Fraction:
    """P(at least `least` of m future values fall in k of the n + 1 intervals), at any size."""
    if least <= 0 or least > m or k in (0, n + 1):
        return Fraction(least <= 0 or (least <= m and k > 0))
    # It happens when that many future values come among the first `head` of all n + m.
    head = k + least - 1
    hits = range(least, min(head, m) + 1)
    misses = range(max(0, head - n), least)
    summed = min(hits, misses, key=len)
    j = summed.start
    total, term = 0, math.comb(head, j) * math.comb(n + m - head, m - j)
    for j in summed:
        total += term
        term = term * (head - j) * (m - j) // ((j + 1) * (n - head + j + 1))
    mass = Fraction(total, math.comb(n + m, m))
    return mass if summed is hits else 1 - mass


def mass_ratios(i: FloatArray, m: int, a: int, b: int) -> FloatArray:
    """For each count i, the beta-binomial mass at i + 1 over that at i."""
    return (a + i) * (m - i) / ((i + 1) * (b - 1 + m - i))


def _ratios_from_mode(m: int, a: int, b: int) -> tuple[FloatArray, FloatArray]:
    """Each mass over its neighbour nearer the mode, so that products can only shrink."""
    ratios = mass_ratios(np.arange(m, dtype=np.float64), m, a, b)
    mode = np.count_nonzero(ratios > 1)
    return ratios[mode:], 1 / ratios[:mode][::-1]


def _log_cumprod(ratios: FloatArray) -> FloatArray:
    return np.log(ratios).cumsum(dtype=np.longdouble).astype(np.float64)


def _ways(intervals: int, most: int) -> NDArray[np.object_]:
    """`orderings(intervals, c)` for c from 0 to `most`."""
    ways = [1]
    for c in range(most):
        ways.append(ways[-1] * (intervals + c) // (c + 1))
    return np.array(ways, dtype=object)


class Urn:
    """The joint law of the counts in disjoint groups of intervals, for up to m values."""

    def __init__(self, m: int, *, exact: bool) -> None:
        self._m, self._exact = m, exact
        self._tables: dict[int, FloatArray] = {}

    def chance(self, intervals: Sequence[int], counts: Sequence[int | IntArray]) -> FloatArray:
        """P(each group of intervals gets its count | they get the sum); `Fraction`s if exact."""
        parts = [self._table(k)[count] for k, count in zip(intervals, counts, strict=True)]
        whole = self._table(sum(intervals))[sum(counts)]
        if self._exact:
            return np.asarray(np.frompyfunc(Fraction, 2, 1)(math.prod(parts), whole))
        return np.asarray(np.exp(sum(parts) - whole))

    def _table(self, intervals: int) -> FloatArray:
        if intervals not in self._tables:
            if self._exact:
                self._tables[intervals] = _ways(intervals, self._m)  # type: ignore[assignment]
            else:
                c = np.arange(self._m)
                with np.errstate(divide="ignore"):  # no interval, no way
                    self._tables[intervals] = np.r_[0, _log_cumprod((intervals + c) / (c + 1))]
        return self._tables[intervals]


def each_ordering(intervals: int, m: int) -> Iterator[tuple[int, ...]]:
    """Every ordering, lazily, as the sorted intervals of the m values."""
    return combinations_with_replacement(range(intervals), m)


def all_orderings(intervals: int, m: int) -> IntArray:
    """`each_ordering` as the rows of an array. The caller checks the size first."""
    rows = orderings(intervals, m)
    flat = np.fromiter(chain.from_iterable(each_ordering(intervals, m)), np.int64, rows * m)
    return flat.reshape(rows, m)


def sampled_orderings(intervals: int, m: int, draws: int, rng: np.random.Generator) -> IntArray:
    """Uniform orderings: in each row the intervals of the m values, in no order."""
    return originals(rng.integers(0, intervals + np.arange(m), size=(draws, m)), intervals)


def originals(picks: IntArray, n: int) -> IntArray:
    """Which of the n items first in Pólya's urn each pick is a copy of; `picks` is overwritten.

    A row is one run of the urn. Pick j is item j or, from n on, the copy that step j - n added.
    """
    m, flat = picks.shape[1], picks.ravel()
    copies = np.flatnonzero(flat >= n)
    while len(copies):  # each pass halves the longest chain of copies
        flat[copies] = flat[copies - copies % m + flat[copies] - n]
        copies = copies[flat[copies] >= n]
    return flat.reshape(picks.shape)


def allocations(orderings: IntArray, intervals: int) -> IntArray:
    """Rows of orderings as the number of values in each interval."""
    rows = len(orderings)
    places = orderings + intervals * np.arange(rows)[:, None]
    return np.bincount(places.ravel(), minlength=rows * intervals).reshape(rows, intervals)
