"""The base of totals, of which only the two extreme distributions are worked out."""

import numpy as np

from impprob import Event, IntervalSet, LowerUpperProbability, RealModel
from impprob.toolkit import Number


class KnownByCdfs(RealModel):
    """A model whose `envelope` gives its tails. Other events are bounded from those, so outer."""

    @property
    def attains_envelope(self) -> bool:
        return True  # or else `method` says so

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        is_tail = bool(np.isfinite(IntervalSet.of(event).boundaries[0]).sum() <= 1)
        lower, upper = self.lower_probability(event), self.upper_probability(event)
        return self.as_probability(lower, upper, exact=is_tail)
