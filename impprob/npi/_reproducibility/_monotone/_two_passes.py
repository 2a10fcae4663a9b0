"""The law of a user's statistic, worked out with care only for the questions that need it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np

from impprob import Envelope, Event, IntervalSet, LowerUpperProbability, RealModel
from impprob.npi._reproducibility._monotone._evaluations import MOST_ROUNDING
from impprob.toolkit import Method, Number


@attrs.frozen
class TwoPasses(RealModel):
    """`rough` ignores rounding and open ends, so it serves events that end clear of its values.

    `scale` is the size of the data. Unless `best`, intervals were closed that might be open.
    """

    rough: RealModel
    second_pass: Callable[[], RealModel] = attrs.field(eq=False)
    scale: float
    best: bool

    @property
    def method(self) -> Method:
        return self.rough.method

    @property
    def draws(self) -> float | None:
        return self.rough.draws

    @cached_property
    def _careful(self) -> RealModel:
        return self.second_pass()

    @property
    def envelope(self) -> Envelope:
        return self._careful.envelope

    def lower_probability(self, event: Event[float]) -> Number:
        return self._careful.lower_probability(event)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        if not self._touches(event):
            return self.rough.probability(event)
        found = self._careful.probability(event)
        if self.best or found.fractions is None or found.method == "sampled":
            return found
        return LowerUpperProbability(*found.fractions, method="outer")

    def _touches(self, event: Event[float]) -> bool:
        edges = IntervalSet.of(event).boundaries[0]
        edges = edges[np.isfinite(edges)]
        for law in self.rough.envelope.steps[:2]:
            values = law.values[np.isfinite(law.values)]
            slack = MOST_ROUNDING * np.abs(values).max(initial=self.scale)
            if (
                values.searchsorted(edges - slack) < values.searchsorted(edges + slack, "right")
            ).any():
                return True
        return False
