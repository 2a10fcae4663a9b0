"""P(X > Y + margin), from the extreme distributions of X and Y."""

import numpy as np

from impprob._real._envelope import Envelope
from impprob._real._laws import CENSORED, OPEN, Law, Steps, locate
from impprob.toolkit import FloatArray, IntArray, Number, subtraction_slack

_Runs = tuple[IntArray, IntArray]


def exceeding(
    x: Envelope, y: Envelope, margin: float, *, or_equal: bool, real_ties: bool
) -> tuple[Number, Number, bool]:
    """Bounds on P(X > Y + margin), or on P(X ≥ Y + margin), and whether they are the best."""
    if isinstance(x.lowest, Steps) or isinstance(y.lowest, Steps):
        x_low, x_high, sharp = x.lowest, x.highest, True
    else:
        x_low, x_high, sharp = x.steps
    low_runs = high_runs = None
    if x.cut_points is not None and y.cut_points is not None and not margin:
        first, last = locate(y.cut_points, x.cut_points)
        size = len(y.cut_points) - 1
        low_runs = np.maximum(first[:-1] - 1, 0), np.maximum(last[:-1] - 1, 0)
        high_runs = np.minimum(first[1:], size), np.minimum(last[1:], size)
    lower = _compare(x_low, y.highest, margin, real_ties, low_runs)
    upper = _compare(x_high, y.lowest, margin, real_ties, high_runs)
    if real_ties:
        return lower[or_equal], upper[or_equal], sharp
    return lower[0], upper[1], sharp and lower[0] == lower[1] and upper[0] == upper[1]


def _compare(
    x: Law, y: Law, margin: float, real_ties: bool, runs: _Runs | None
) -> tuple[Number, Number]:
    """P(X > Y + margin) and P(X ≥ Y + margin) for two precise laws."""
    firm = OPEN if real_ties else CENSORED
    if not isinstance(x, Steps):
        return _against_curve(y.rounded(0)[0], x, -margin, firm, steps_larger=False)
    if not isinstance(y, Steps):
        return _against_curve(x, y, margin, firm, steps_larger=True)
    first, last = runs or _runs(y.values, x.values, margin)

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


def _runs(values: FloatArray, points: FloatArray, margin: float) -> _Runs:
    if not margin:
        return locate(values, points)
    shifted, slack = points - margin, subtraction_slack(points, margin)
    return values.searchsorted(shifted - slack, "left"), values.searchsorted(
        shifted + slack, "right"
    )


def _against_curve(
    steps: Steps, curve: Law, margin: float, firm: int, *, steps_larger: bool
) -> tuple[Number, Number]:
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
