"""The sum or the difference of two independent quantities."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._dependence import DerivedModel, Part
from impprob._algebra._ends import compact
from impprob._algebra._events import Event
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation, LowerUpperProbability
from impprob._real._envelope import Envelope
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses, Weights
from impprob._real._model import RealModel
from impprob.toolkit import Method, Number, require_size
from impprob.toolkit._rounding import in_whole_units
from impprob.toolkit._types import weakest

MOST_PAIRS = 10**7
MOST_INTEGER_PAIRS = 10**10

_LEAST_CELLS = 100
_CURVE_PAIRS = 10**6  # a continuous law is cut into as many cells as keep within this


@attrs.frozen(repr=False)
class Sum(DerivedModel[float], RealModel):
    """X + `sign` · Y. Its cdfs are exact for 2-monotone parts, and bound the other events."""

    first: RealModel
    second: RealModel
    sign: int

    def __attrs_post_init__(self) -> None:
        for x, y in self._terms:
            if isinstance(x, Steps) and isinstance(y, Steps):
                limit = MOST_INTEGER_PAIRS if self._on_integers(x, y) else MOST_PAIRS
                pairs = len(x.values) * len(y.values)
            else:
                limit, pairs = MOST_PAIRS, _size(x) * _size(y)
            require_size(
                pairs,
                limit,
                "pairs of values",
                "for X - Y ask first_larger(margin), which has no limit",
            )

    @property
    def parents(self) -> Sequence[Part]:
        return self._parts

    @property
    def _parts(self) -> tuple[RealModel, RealModel]:
        return self.first, self.second

    @property
    def _terms(self) -> list[tuple[Law, Law]]:
        """The laws whose sum is the lowest law, and those whose sum is the highest."""
        x, y = ((part.envelope.lowest, part.envelope.highest) for part in self._parts)
        return list(zip(x, y[:: self.sign], strict=True))

    def _on_integers(self, *laws: Steps) -> bool:
        return self.discrete and all(
            law.values[0].is_integer()
            and not np.any(law.nudges)
            and (np.diff(law.values) == 1).all()
            for law in laws
        )

    @property
    def method(self) -> Method:
        steps = all(isinstance(law, Steps) for laws in self._terms for law in laws)
        exact = steps and all(part.attains_envelope for part in self._parts)
        return weakest(self.first._method(exact), self.second.method)

    @property
    def attains_envelope(self) -> bool:
        return True  # or else `method` says so

    @property
    def discrete(self) -> bool:
        return self.first.discrete and self.second.discrete

    @cached_property
    def envelope(self) -> Envelope:
        (low_x, low_y), (high_x, high_y) = self._terms
        return Envelope(self._added(low_x, low_y, -1), self._added(high_x, high_y, 1))

    def _added(self, first: Law, second: Law, outwards: int) -> Steps:
        sizes = [len(law.values) for law in (first, second) if isinstance(law, Steps)]
        cells = min(max(_CURVE_PAIRS // max(sizes, default=1000), _LEAST_CELLS), 2**14)
        (x, _), (y, _) = first.rounded(outwards, cells), second.rounded(outwards * self.sign, cells)
        x_weights, y_weights = _common_weights(x.masses, y.masses)
        if self._on_integers(x, y):
            weights = np.convolve(x_weights, y_weights[:: self.sign])
            least = x.values[0] + (self.sign * y.values).min()
            return Steps(least + np.arange(len(weights)), Masses.from_weights(weights))

        whole, unit = in_whole_units(np.concatenate([x.values, self.sign * y.values]), 2)
        x_values, y_values = np.split(whole, [len(x.values)])
        values = np.add.outer(x_values, y_values).ravel() / unit
        x_nudges, y_nudges = (law.points.nudges.astype(np.int8) for law in (x, y))
        nudges = np.sign(np.add.outer(x_nudges, self.sign * y_nudges))
        nudges = (nudges * np.maximum.outer(np.abs(x_nudges), np.abs(y_nudges))).ravel()
        order = values.argsort() if (nudges == nudges[0]).all() else np.lexsort((nudges, values))
        values, nudges = values[order], nudges[order]
        firsts = np.flatnonzero(
            np.r_[True, (values[1:] != values[:-1]) | (nudges[1:] != nudges[:-1])]
        )
        weights = np.add.reduceat(np.multiply.outer(x_weights, y_weights).ravel()[order], firsts)
        return Steps(values[firsts], Masses.from_weights(weights), compact(nudges[firsts]))

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        event = IntervalSet.of(event)
        found = self._attained(event)
        if self.sign > 0 or self.discrete:
            return found
        # As in first_larger, measurements whose difference ties are of unknown order.
        widened = (self._blurred.mass(event, greatest=greatest) for greatest in (False, True))
        outer = self.as_probability(*widened, exact=False)
        return found if outer.ends == found.ends else outer

    @cached_property
    def _blurred(self) -> Envelope:
        lowest, highest = (
            attrs.evolve(
                law,
                nudges=compact(
                    np.where(np.abs(law.nudges) == law.CENSORED, law.nudges, outwards)
                    .astype(np.int8)
                    .ravel()
                ),
            )
            for law, outwards in zip(self.envelope.steps[:2], (-1, 1), strict=True)
        )
        return Envelope(lowest, highest)

    def _attained(self, interval: IntervalSet) -> LowerUpperProbability:
        is_tail = bool(np.isfinite(interval.boundaries[0]).sum() <= 1)
        lower, upper = self.lower_probability(interval), self.upper_probability(interval)
        return self.as_probability(lower, upper, exact=is_tail)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if not gamble.is_linear:
            return super().real_expectation(gamble)
        # Independent means reach their extremes together, so nothing is lost in adding them.
        x, y = self.first.expectation(), self.second.expectation() * self.sign
        mean = attrs.evolve(x + y, method=weakest(x.method, y.method))
        return mean * (gamble(1) - gamble(0)) + gamble(0)

    def __repr__(self) -> str:
        return f"({self.first!r} {'+' if self.sign > 0 else '-'} {self.second!r})"


def _size(law: Law) -> int:
    """The fewest steps that a law is given."""
    return len(law.values) if isinstance(law, Steps) else _LEAST_CELLS


def _common_weights(x: Masses, y: Masses) -> tuple[Weights, Weights]:
    """Weights of one type, in which products of exact ones stay exact."""
    if not (x.exact and y.exact):
        return x.probabilities, y.probabilities
    kind = np.int64 if x.total * y.total < 2**62 else object
    first, second = (np.diff(m.before(np.arange(m.size + 1))).astype(kind) for m in (x, y))
    return first, second
