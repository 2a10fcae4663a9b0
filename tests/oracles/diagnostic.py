"""Diagnostic tests by exhaustive search, in fractions. The data must be whole numbers."""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise, product


def grid(*samples):
    """Every observation, two points in each gap, and two beyond each end."""
    values = [value for sample in samples for value in sample] or [0]
    return [step / 4 for step in range(4 * min(values) - 3, 4 * max(values) + 3) if step % 4 != 3]


def intervals(sample):
    return list(pairwise([-math.inf, *sorted(sample), math.inf]))


@cache
def tally(sample, left, right):
    """For the class (left, right]: values in it, closed intervals in it, intervals that meet it."""
    return (
        sum(left < value <= right for value in sample),
        sum((left < a or left == -math.inf) and b <= right for a, b in intervals(sample)),
        sum(a <= right and b > left for a, b in intervals(sample)),
        len(sample),
    )


def tallies(samples, thresholds):
    classes = pairwise([-math.inf, *thresholds, math.inf])
    return tuple(tally(tuple(sample), *ends) for sample, ends in zip(samples, classes, strict=True))


@cache
def tail(needed, n, k, m):
    """The share of the multisets of m out of n + 1 intervals with `needed` or more in k of them."""

    def multisets(kinds, size):
        return math.comb(kinds + size - 1, size) if kinds else int(size == 0)

    ways = sum(multisets(k, i) * multisets(n + 1 - k, m - i) for i in range(needed, m + 1))
    return Fraction(ways, multisets(n + 1, m))


def youden(groups):
    return sum(Fraction(correct, n) for correct, _, _, n in groups) - 1


def expected(groups, m, bound):
    column = 1 if bound == "lower" else 2
    return sum(Fraction(size * g[column], g[3] + 1) for g, size in zip(groups, m, strict=True))


def joint(groups, m, shares, bound):
    column = 1 if bound == "lower" else 2
    return math.prod(
        tail(math.ceil(Fraction(str(share)) * size), g[3], g[column], size)
        for g, size, share in zip(groups, m, shares, strict=True)
    )


def auc(healthy, diseased, start=0, stop=1):
    """Each healthy interval, from the top down, is a strip of false-positive rates."""
    width, lower, upper = Fraction(1, len(healthy) + 1), 0, 0
    for strip, (a, b) in enumerate(reversed(intervals(healthy))):
        overlap = max(0, min(stop, (strip + 1) * width) - max(start, strip * width))
        lower += overlap * sum(c > b for c, _ in intervals(diseased))
        upper += overlap * sum(d >= a for _, d in intervals(diseased))
    return Fraction(lower, len(diseased) + 1), Fraction(upper, len(diseased) + 1)


def volume(low, middle, high):
    """X and Z go to the ends of their intervals, and Y tries every place in each of its own."""
    places, lower, upper = grid(low, middle, high), 0, 0
    around = list(product(intervals(low), intervals(high)))
    for a, b in intervals(middle):
        inside = [t for t in places if a <= t <= b]
        lower += min(sum(x[1] < t < z[0] for x, z in around) for t in inside)
        upper += max(sum(x[0] <= t <= z[1] for x, z in around) for t in inside)
    cells = len(around) * (len(middle) + 1)
    return Fraction(lower, cells), Fraction(upper, cells)


def empirical_volume(low, middle, high):
    triples = list(product(low, middle, high))
    chance = {3: 1, 2: Fraction(1, 2), 1: Fraction(1, 6)}
    in_order = sum(chance[len({x, y, z})] for x, y, z in triples if x <= y <= z)
    return Fraction(in_order, len(triples))
