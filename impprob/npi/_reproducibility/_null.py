"""Exact critical values: how far into a tail of the null distribution a level reaches."""

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
import scipy

from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._tolerances import LEVEL_TOLERANCE

# Past these sizes counting is slow, and the characteristic function dies out quickly.
_MOST_RANKS_COUNTED = 300
_MOST_RANKS_COUNTED_IN_A_SMALL_GROUP = 39
_MOST_PAIRS_COUNTED = 10_000


def tail_length(cdf: Callable[[int], float], level: float, values: range) -> int:
    """How many of the values 0, 1, ... have `cdf(value) <= level`; the last lies in `values`."""
    return values.start + bisect_right(values, level * (1 + LEVEL_TOLERANCE), key=cdf)


def counted_tail(masses: FloatArray, level: float) -> int:
    """`tail_length` for a listed distribution."""
    return tail_length(np.cumsum(masses).__getitem__, level, range(len(masses) - 1))


def binomial_tail(n: int, p: float, level: float) -> int:
    """`tail_length` for the number of successes in `n` trials."""
    return tail_length(lambda k: float(scipy.special.betaincc(k + 1, n - k, p)), level, range(n))


def signed_rank_tail(n: int, level: float) -> int:
    """`tail_length` for the sum of a random subset of the ranks 1 to `n`."""
    if n > _MOST_RANKS_COUNTED:
        ranks = np.arange(1, n + 1)
        return _inverted_tail(2 * ranks, ranks, level)
    subsets = np.zeros(n * (n + 1) // 2 + 1)
    subsets[0], reach = 0.5**n, 1
    for rank in range(1, n + 1):
        subsets[rank : rank + reach] += subsets[:reach]
        reach += rank
    return counted_tail(subsets, level)


def rank_sum_tail(nx: int, ny: int, level: float) -> int:
    """`tail_length` for U, whose generating function is a Gaussian binomial coefficient."""
    small, large = sorted((nx, ny))
    if small > _MOST_RANKS_COUNTED_IN_A_SMALL_GROUP and nx * ny > _MOST_PAIRS_COUNTED:
        ranks = np.arange(1, small + 1)
        return _inverted_tail(large + ranks, ranks, level)
    # The subtraction cancels in the upper half, so that comes from symmetry.
    half = nx * ny // 2 + 1
    masses = np.zeros(half + small)
    masses[0] = 1
    for rank in range(1, small + 1):
        masses[large + rank :] -= masses[: -(large + rank)]
        strided = masses[: len(masses) // rank * rank].reshape(-1, rank)
        np.cumsum(strided, axis=0, out=strided)
        masses *= rank / (large + rank)
    return counted_tail(np.concatenate([masses[:half], masses[: nx * ny + 1 - half][::-1]]), level)


def _inverted_tail(above: IntArray, below: IntArray, level: float) -> int:
    """`tail_length` where the generating function is G(z) = c Π (1 - z^above) / (1 - z^below).

    The cdf is Cauchy's integral of G(z) / (1 - z). On a circle that passes near the saddle point
    it keeps its relative accuracy in the tail, and a few dozen nodes carry all of it.
    """
    largest = int(np.sum(above - below))
    if level > 0.5:
        return largest - _inverted_tail(above, below, (1 - level) / (1 + LEVEL_TOLERANCE) ** 2)
    deviation = math.sqrt(np.sum(above**2.0 - below**2.0) / 12)
    depth = max(1.0, -float(scipy.special.ndtri(level)))
    period = deviation * (45 - math.log(level)) / depth

    nodes: list[complex] = []
    terms: list[complex] = []
    while len(terms) < 2 or abs(terms[-1]) + abs(terms[-2]) > 1e-17 * abs(terms[0]):
        node = complex(-depth / deviation, 2 * math.pi * len(nodes) / period)
        factors = np.sinh(above * (node / 2)) * below / (np.sinh(below * (node / 2)) * above)
        nodes.append(node)
        terms.append(np.prod(factors) / -np.expm1(node) * (2 if terms else 1) / period)

    def cdf(value: int) -> float:
        return float(np.dot(terms, np.exp(np.multiply(nodes, largest / 2 - value))).real)

    least = max(0, int(largest / 2 - (depth + 1) * deviation))
    return tail_length(cdf, level, range(least, int(largest / 2 - (depth - 2) * deviation)))
