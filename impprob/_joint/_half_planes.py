"""P(X > Y + margin), from the extreme distributions of X and Y."""

from fractions import Fraction

import numpy as np

from impprob._algebra._ends import CENSORED, OPEN
from impprob._joint._bracket import Bracket
from impprob._real._envelope import Envelope
from impprob._real._laws import Law, Steps
from impprob._real._search import locate
from impprob.toolkit import FloatArray, IntArray, Number
from impprob.toolkit._rounding import subtraction_slack

_StrictAndWeak = tuple[Number, Number]


def exceeding(
    x: Envelope, y: Envelope, margin: float, *, or_equal: bool, real_ties: bool
) -> Bracket:
    """Bounds on P(X > Y + margin), or on P(X ≥ Y + margin)."""
    sharp = True
    if x.cut_points is not None and y.cut_points is not None and not margin:
        lower, upper = _count_pairs(x.cut_points, y.cut_points)
    else:
        x_low, x_high = x.lowest, x.highest
        if not (isinstance(x_low, Steps) or isinstance(y.lowest, Steps)):
            x_low, x_high, sharp = x.steps
        lower = _compare(x_low, y.highest, margin, real_ties)
        upper = _compare(x_high, y.lowest, margin, real_ties)
    if real_ties:
        return Bracket(lower[or_equal], upper[or_equal], sharp)
    return Bracket(lower[0], upper[1], sharp and lower[0] == lower[1] and upper[0] == upper[1])


def _count_pairs(x: FloatArray, y: FloatArray) -> tuple[_StrictAndWeak, _StrictAndWeak]:
    """`_compare` at both extremes, for equal masses between cut points, from one search."""
    pairs = (len(x) - 1) * (len(y) - 1)
    counts = []
    for ranks in locate(y, x):
        # A left end is any cut but the last, and a right end any but the first.
        zeros, short = ranks.searchsorted([1, len(y)]).tolist()
        total = int(ranks.sum())
        lower = total - int(ranks[-1]) - max(len(x) - 1 - zeros, 0)
        upper = total - int(ranks[0]) - (len(x) - max(short, 1))
        counts.append((Fraction(lower, pairs), Fraction(upper, pairs)))
    (strict_lower, strict_upper), (weak_lower, weak_upper) = counts
    return (strict_lower, weak_lower), (strict_upper, weak_upper)


def _compare(x: Law, y: Law, margin: float, real_ties: bool) -> _StrictAndWeak:
    """P(X > Y + margin) and P(X ≥ Y + margin) for two precise laws."""
    firm = OPEN if real_ties else CENSORED
    if not isinstance(x, Steps):
        return _against_curve(y.rounded(0)[0], x, -margin, firm, steps_larger=False)
    if not isinstance(y, Steps):
        return _against_curve(x, y, margin, firm, steps_larger=True)
    first, last = _runs(y.values, x.values, margin)

    def mass(ranks: IntArray) -> Number:
        return x.masses.average(y.masses.before(ranks), y.masses.total)

    if (first == last).all():
        untied = mass(first)
        return untied, untied
    # The greatest nudge that a tied y can have and be below, or level with, an x on each side.
    below, level = np.array([[-CENSORED - 1, -firm, firm - 1], [-firm, firm - 1, CENSORED]])
    side = _side(x, firm) + 1
    return mass(y.settle(first, last, below[side])), mass(
        y.settle(first, last, level[side], top=True)
    )


def _side(steps: Steps, firm: int) -> IntArray:
    """1 or -1 where mass lies above or below its value even against another quantity, else 0."""
    return np.asarray(np.sign(steps.nudges) * (np.abs(steps.nudges) >= firm), np.int64)


def _runs(values: FloatArray, points: FloatArray, margin: float) -> tuple[IntArray, IntArray]:
    if not margin:
        return locate(values, points)
    shifted, slack = points - margin, subtraction_slack(points, margin)
    return locate(values, shifted - slack, shifted + slack)


def _against_curve(
    steps: Steps, curve: Law, margin: float, firm: int, *, steps_larger: bool
) -> _StrictAndWeak:
    shifted, slack = steps.values - margin, subtraction_slack(steps.values, margin)
    sign, tail = (1, curve.mass_below) if steps_larger else (-1, curve.mass_above)
    strict = tail(shifted - sign * slack, inclusive=False)
    weak = tail(shifted + sign * slack, inclusive=True)
    if margin:  # without an atom in it, the rounding window holds nothing that counts
        no_atom = weak - strict < 1e-12
        strict = np.where(no_atom, weak, strict)
    side = sign * _side(steps, firm)
    return (
        steps.masses.average(np.where(side > 0, weak, strict)),
        steps.masses.average(np.where(side < 0, strict, weak)),
    )
