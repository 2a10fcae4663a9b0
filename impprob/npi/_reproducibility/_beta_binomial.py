"""Sums over the beta-binomial law: the number of m future values in a of a + b intervals."""

import math

import numpy as np
import scipy

from impprob.npi._core._allocations import log_count_masses, mass_ratios
from impprob.npi._reproducibility._marginals import NEGLIGIBLE
from impprob.toolkit import FloatArray, IntArray


def log_ways(intervals: int, values: int | IntArray) -> FloatArray:
    """log C(intervals - 1 + values, values): the ways for the values to fall in the intervals."""
    values = np.asarray(values)
    if not intervals:
        return np.where(values == 0, 0.0, -np.inf)
    count, log_gamma = np.maximum(values, 0), scipy.special.gammaln
    ways = log_gamma(intervals + count) - log_gamma(intervals) - log_gamma(count + 1)
    return np.where(values < 0, -np.inf, ways)


def mass(count: int | IntArray, m: int | IntArray, a: int, b: int) -> FloatArray:
    """P(exactly `count` of m values fall in the a intervals)."""
    return np.asarray(np.exp(log_ways(a, count) + log_ways(b, m - count) - log_ways(a + b, m)))


def masses(m: int, a: int, b: int) -> FloatArray:
    """`mass` for each count from 0 to m."""
    if a and b:
        return np.exp(log_count_masses(m, a, b))
    return np.asarray(np.arange(m + 1) == (m if a else 0), np.float64)


def likely(m: int, a: int, b: int) -> tuple[IntArray, FloatArray]:
    """The counts and their masses, but for two tails that are together far below `NEGLIGIBLE`."""
    if not (a and b):
        return np.array([m if a else 0]), np.ones(1)
    # The law is log-concave, so its tails fall at least as fast as an exponential's.
    mean = m * a / (a + b)
    width = 45 * (1 + math.sqrt(mean * b * (a + b + m) / ((a + b) * (a + b + 1))))
    counts = np.arange(max(0, int(mean - width)), min(m, int(mean + width)) + 1)
    logs = np.append(0, np.log(mass_ratios(counts[:-1].astype(np.float64), m, a, b))).cumsum()
    near = np.exp(logs - logs.max())
    near /= near.sum()
    first, skipped = (np.cumsum(near[::way]).searchsorted(NEGLIGIBLE / 16) for way in (1, -1))
    return counts[first : len(near) - skipped], near[first : len(near) - skipped]


def at_least(law: tuple[IntArray, FloatArray], least: IntArray) -> FloatArray:
    """P(the count is at least each of `least`), for a law as `likely` gives it."""
    counts, weights = law
    from_each = np.append(weights[::-1].cumsum()[::-1], 0)
    return np.asarray(from_each[(least - counts[0]).clip(0, len(counts))])


def tails(least: IntArray, first_m: int, a: int, b: int) -> FloatArray:
    """P(the count is at least `least[i]`) when m = `first_m` + i, in one pass along the sizes.

    One more value raises the count past c - 1 with probability (a + c - 1)/(a + b + m), as in
    Pólya's urn. That gives each tail from the one before, if `least` rises by 0 or 1.
    """
    m = first_m + np.arange(len(least))
    c = staircase_above(least)
    c_before, m_before = c[:-1], m[:-1]
    gained = mass(c_before - 1, m_before, a, b) * (a + c_before - 1)
    lost = mass(c_before, m_before, a, b) * (b + m_before - c_before)
    changes = np.where(np.diff(c) == 0, gained, -lost) / (a + b + m_before)
    found = np.append(masses(first_m, a, b)[c[0] :].sum(), changes).cumsum()
    while (short := c > least).any():
        c = c - short
        found[short] += mass(c[short], m[short], a, b)
    return np.asarray(found.clip(0, 1))


def staircase_above(values: IntArray) -> IntArray:
    """The least sequence that is nowhere below these values and rises by 0 or 1 at each step."""
    steps = np.arange(len(values))
    rising = np.maximum.accumulate(values)
    return np.asarray(np.maximum.accumulate((rising - steps)[::-1])[::-1] + steps)


def staircase_below(values: IntArray) -> IntArray:
    """The greatest such sequence that is nowhere above them."""
    return -staircase_above(-values[::-1])[::-1]


def spanning(m: int | IntArray, inside: int, outside: int, u: IntArray, v: IntArray) -> FloatArray:
    """P(L ≤ min(u, v - 1) and U ≥ v), for counts L without and U with one undecided interval.

    It happens when the future values of ranks u + 1 to v all fall in that interval.
    """
    ways = log_ways(inside + 1, np.minimum(u, v - 1)) + log_ways(outside + 1, m - v)
    return np.asarray(np.exp(ways - log_ways(inside + 1 + outside, m)))
