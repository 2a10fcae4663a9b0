"""Dependent pairs by their definition: textbook copulas, and every rectangle in turn."""

import math
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
from scipy import integrate, stats


def copula(name, theta, u, v):
    if min(u, v) == 0 or max(u, v) == 1:
        return u * v
    if name == "normal":
        h, k = stats.norm.ppf([u, v])

        def density(r):
            exponent = (h * h - 2 * r * h * k + k * k) / (2 - 2 * r * r)
            return math.exp(-exponent) / (2 * math.pi * math.sqrt(1 - r * r))

        return u * v + integrate.quad(density, 0, theta)[0]  # Plackett's identity
    if name == "clayton":
        return (u**-theta + v**-theta - 1) ** (-1 / theta)
    if name == "frank":
        ratio = math.expm1(-theta * u) * math.expm1(-theta * v) / math.expm1(-theta)
        return -math.log1p(ratio) / theta
    return math.exp(-(((-math.log(u)) ** theta + (-math.log(v)) ** theta) ** (1 / theta)))


def masses(name, theta, n):
    levels = np.arange(n + 2) / (n + 1)
    return np.diff(np.diff([[copula(name, theta, u, v) for v in levels] for u in levels], axis=0))


def points(data, support, closed):
    """For whole-number data, each interval's multiples of 1/3: enough to decide any event."""
    cuts = [support[0], *sorted(data), support[1]]
    closed = closed or len(set(cuts)) < len(cuts)
    return [
        [Fraction(k, 3) for k in range(3 * a + (not closed), 3 * b + closed)]
        for a, b in pairwise(cuts)
    ]


def bounds(holds, x_points, y_points, h):
    """The mass of the rectangles on which `holds(x, y)` is always true, and ever true."""
    truths = [[[holds(x, y) for x, y in product(xs, ys)] for ys in y_points] for xs in x_points]
    return [(h * [list(map(rule, row)) for row in truths]).sum() for rule in (all, any)]
