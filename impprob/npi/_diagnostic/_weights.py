"""The weights whose sum of markers puts the most pairs of people in the right order."""

import math

import numpy as np

from impprob.toolkit import FloatArray, IntArray

MOST_PAIRS = 2**20
_MOST_ROUNDS = 20
_NARROWEST_ARC = 1e-9
"""Angles closer than this differ by rounding alone."""


def search_weights(healthy: FloatArray, diseased: FloatArray) -> FloatArray:
    """Weights for the markers, which are the rows of both arrays; the diseased come out higher.

    The sum so far and one marker span a plane, and the best direction in it is found exactly. So
    two markers need one step. More take turns until none gains, which may be short of the best.
    """
    spreads = np.hstack([healthy, diseased]).std(axis=1)
    spreads[spreads == 0] = 1
    healthy, diseased = healthy / spreads[:, None], diseased / spreads[:, None]
    i, j = _pairs(healthy.shape[1], diseased.shape[1])

    def gaps(weights: FloatArray) -> FloatArray:
        return np.asarray((weights @ diseased).take(j) - (weights @ healthy).take(i))

    def in_order(weights: FloatArray) -> int:
        return int(np.count_nonzero(gaps(weights) > 0))

    units = np.eye(len(spreads))
    weights = max([*units, *-units], key=in_order)
    if len(units) > 2:
        weights = max(weights, _discriminant(healthy, diseased), key=in_order)
    best = in_order(weights)
    for _ in range(_MOST_ROUNDS if len(units) > 2 else 1):
        before = best
        for unit in units:
            if not (rest := weights * (1 - unit)).any():
                continue
            rest /= np.linalg.norm(rest)
            angle = _best_angle(gaps(rest), gaps(unit))
            tried = math.cos(angle) * rest + math.sin(angle) * unit
            if (found := in_order(tried)) > best:
                weights, best = tried, found
            if len(units) == 2:
                break
        if best == before:
            break
    weights = weights / spreads
    return np.asarray(weights / np.abs(weights).sum())


def _pairs(nx: int, ny: int) -> tuple[IntArray, IntArray]:
    """Every pair of a healthy and a diseased person; if they are too many, a fixed sample."""
    if nx * ny <= MOST_PAIRS:
        return np.divmod(np.arange(nx * ny), ny)
    return np.divmod(np.sort(np.random.default_rng(0).integers(nx * ny, size=MOST_PAIRS)), ny)


def _discriminant(healthy: FloatArray, diseased: FloatArray) -> FloatArray:
    """(Σx + Σy)⁻¹ (μy - μx), the best weights where both groups are normal."""
    spread = np.cov(healthy, bias=True) + np.cov(diseased, bias=True)
    return np.asarray(np.linalg.lstsq(spread, diseased.mean(axis=1) - healthy.mean(axis=1))[0])


def _best_angle(p: FloatArray, q: FloatArray) -> float:
    """The middle of the widest arc of angles φ at which p cos φ + q sin φ > 0 holds most often."""
    turning = q != 0
    # As φ runs from -π/2 to π/2, each pair changes its order once. The opposite angle reverses all.
    angles = np.arctan(-p[turning] / q[turning])
    order = angles.argsort()
    at_start = np.count_nonzero(np.where(turning, q < 0, p > 0))
    counts = at_start + np.r_[0, np.sign(q[turning])[order].cumsum()]
    counts = np.r_[counts, np.count_nonzero(turning | (p != 0)) - counts]
    edges = np.r_[-math.pi / 2, angles[order], math.pi / 2]
    starts, widths = np.r_[edges[:-1], edges[:-1] + math.pi], np.tile(np.diff(edges), 2)
    counts[widths < _NARROWEST_ARC] = -1
    best = np.argmax(widths * (counts == counts.max()))
    return float(starts[best] + widths[best] / 2)
