"""A dependent pair: one of some pairs of readings, each known only to the nearest `step`."""

from fractions import Fraction

import attrs

from impprob import Event, IntervalSet, PairModel, between, both


@attrs.frozen
class RoundedPairs(PairModel[float, float]):
    pairs: tuple[tuple[float, float], ...]
    step: float

    @property
    def two_monotone(self) -> bool:
        return True

    def lower_probability(self, event: Event[tuple[float, float]]) -> Fraction:
        def near(reading: float) -> IntervalSet:
            return between(reading - self.step / 2, reading + self.step / 2, closed="left")

        inside = [both(near(x), near(y)) <= event for x, y in self.pairs]
        return Fraction(sum(inside), len(inside))
