"""The distribution of the greatest, or the least, of independent quantities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import attrs
import numpy as np

from impprob._algebra._ends import CENSORED, OPEN, Nudges
from impprob._real._envelope import Envelope
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses, Weights
from impprob.toolkit import FloatArray, IntArray

MOST_EXACT_VALUES = 2000
_MOST_EXACT_BITS = 4000


def extreme(parts: Sequence[Envelope], *, greatest: bool, real_ties: bool) -> Envelope:
    """The envelope of the maximum, or the minimum, for comparing it with another quantity."""
    if len(parts) == 1:
        return parts[0]

    def combined(laws: list[Law]) -> Law:
        laws = [for_comparing(law, real_ties) if isinstance(law, Steps) else law for law in laws]
        steps = [law for law in laws if isinstance(law, Steps)]
        if len(steps) < len(laws):
            return _ExtremeCurve(tuple(laws), greatest)
        if greatest:
            return maximum(steps)[0]
        return mirrored(maximum([mirrored(law) for law in steps])[0])

    return Envelope(combined([p.lowest for p in parts]), combined([p.highest for p in parts]))


def has_steps(envelope: Envelope) -> bool:
    return isinstance(envelope.lowest, Steps) and isinstance(envelope.highest, Steps)


def for_comparing(law: Steps, real_ties: bool) -> Steps:
    """The law as another quantity sees it, with only the nudges that decide a tie."""
    firm = np.abs(law.nudges) >= (OPEN if real_ties else CENSORED)
    if not firm.any():
        return Steps(law.values, law.masses)
    nudges = np.broadcast_to(np.sign(law.nudges) * firm * CENSORED, law.values.shape)
    return Steps(law.values, law.masses, nudges.astype(np.int8))


def mirrored(law: Steps) -> Steps:
    """The law of minus the quantity."""
    weights = law.masses.weights
    masses = law.masses if weights is None else Masses.from_weights(weights[::-1])
    nudges = -law.nudges if isinstance(law.nudges, int) else -law.nudges[::-1]
    return Steps(-law.values[::-1], masses, nudges)


def maximum(laws: Sequence[Steps]) -> tuple[Steps, IntArray]:
    """The law of the greatest, on all the values, and the order that sorted those.

    Going down from the top, the product of the cdfs changes in one factor at each value.
    So the cost is that of one sort, however many laws there are.
    """
    values = np.concatenate([law.values for law in laws])
    nudges: Nudges = 0
    if any(np.any(law.nudges) for law in laws):
        every = [np.broadcast_to(np.int8(law.nudges), law.values.shape) for law in laws]
        order = np.lexsort((pooled := np.concatenate(every), values))
        nudges = pooled[order]
    else:
        order = values.argsort(kind="stable")  # which merges the sorted runs
    masses = [law.masses for law in laws]
    weights = _exact_weights if _can_be_exact(masses) else _float_weights
    return Steps(values[order], Masses.from_weights(weights(masses, order)), nudges), order


def _can_be_exact(masses: Sequence[Masses]) -> bool:
    return (
        sum(m.size for m in masses) <= MOST_EXACT_VALUES
        and all(m.exact for m in masses)
        and sum(m.total.bit_length() for m in masses) <= _MOST_EXACT_BITS
    )


def _exact_weights(masses: Sequence[Masses], order: IntArray) -> Weights:
    sums = [m.before(np.arange(m.size + 1)).tolist() for m in masses]
    steps = [step for running in sums for step in pairwise(running)]
    product = total = math.prod(m.total for m in masses)
    weights = []
    for position in order[::-1].tolist():
        before, after = steps[position]
        remaining = product and product // after * before
        weights.append(product - remaining)
        product = remaining
    return np.array(weights[::-1], np.int64 if total < 2**62 else object)


def _float_weights(masses: Sequence[Masses], order: IntArray) -> Weights:
    on, below = (np.concatenate(c)[order] for c in zip(*map(_on_or_below, masses), strict=True))
    none_above = below[:0:-1]
    np.cumprod(none_above, out=none_above)
    on[:-1] *= below[1:]
    return np.asarray(on)


def _on_or_below(masses: Masses) -> tuple[FloatArray, FloatArray]:
    """For each value, the chances to be on it and to be below it, given not above it."""
    if masses.weights is None:
        on = 1 / np.arange(1.0, masses.size + 1)
        return on, 1 - on
    reached = masses.cumulative
    divisor = np.where(reached[1:] > 0, reached[1:], 1)
    return masses.probabilities / divisor, reached[:-1] / divisor


@attrs.frozen
class _ExtremeCurve(Law):
    """The greatest, or the least, of laws that are not all steps."""

    laws: tuple[Law, ...]
    greatest: bool

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        masses = [law.mass_below(points, inclusive=inclusive) for law in self.laws]
        return reduce(np.multiply if self.greatest else _either, masses)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        masses = [law.mass_above(points, inclusive=inclusive) for law in self.laws]
        return reduce(_either if self.greatest else np.multiply, masses)


@attrs.frozen
class _CurveOnGrid(Law):
    """The greatest of some laws, or minus their least, to be `rounded` at `points`."""

    law: _ExtremeCurve
    points: FloatArray = attrs.field(eq=False)

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        if self.law.greatest:
            return self.law.mass_below(points, inclusive=inclusive)
        return self.law.mass_above(-points, inclusive=inclusive)

    def grid(self, cells: int) -> FloatArray:
        return self.points


def stand_in(
    laws: Sequence[Law], rivals: Sequence[Steps], direction: int, *, at_top: bool, real_ties: bool
) -> Steps:
    """Steps that `rivals` cannot tell from the greatest of `laws`, or from minus their least."""
    seen = (for_comparing(law, real_ties) if isinstance(law, Steps) else law for law in laws)
    points = np.concatenate([law.values for law in rivals])
    return _CurveOnGrid(_ExtremeCurve(tuple(seen), at_top), points).rounded(direction)[0]


def _either(first: FloatArray, second: FloatArray) -> FloatArray:
    return first + second * (1 - first)
