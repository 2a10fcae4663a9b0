"""Random sets by brute force. Ends are multiples of 1/2, so quarters stand for all the reals."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, product

LINE = [Fraction(k, 4) for k in range(-12, 41)]


def points(left, right, closed):
    if left == right:
        return [Fraction(left)]
    return [x for x in LINE if left < x < right or (closed and x in (left, right))]


def hill_intervals(data, support=(-math.inf, math.inf), discrete=False):
    """The ends of A(n)'s intervals, and whether they are closed."""
    cuts = [support[0], *sorted(data), support[1]]
    return list(pairwise(cuts)), discrete or len(set(cuts)) < len(cuts)


def hill_sets(data, support=(-math.inf, math.inf), discrete=False):
    ends, closed = hill_intervals(data, support, discrete)
    return [points(left, right, closed) for left, right in ends]


def bounds(sets, happens, weights=None):
    """The mass of the sets in which the event is sure, and of those in which it is possible."""
    weights = weights or [1] * len(sets)
    verdicts = [{happens(x) for x in outcomes} for outcomes in sets]
    sure = sum(w for w, verdict in zip(weights, verdicts, strict=True) if False not in verdict)
    possible = sum(w for w, verdict in zip(weights, verdicts, strict=True) if True in verdict)
    return Fraction(sure, sum(weights)), Fraction(possible, sum(weights))


def expectations(sets, payoff):
    return tuple(sum(end(map(payoff, s)) for s in sets) / len(sets) for end in (min, max))


def orderings(sets, m):
    return list(combinations_with_replacement(sets, m))


def count_sets(sets, m, events):
    """For each ordering, every vector of counts that it allows."""
    kinds = [{tuple(int(happens(x)) for happens in events) for x in s} for s in sets]
    return [
        {tuple(map(sum, zip(*choice, strict=True))) for choice in product(*ordering)}
        for ordering in orderings(kinds, m)
    ]


def pair_sets(first, second):
    return [list(product(a, b)) for a in first for b in second]
