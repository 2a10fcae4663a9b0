"""A model for events of any kind: the outcome lies in one of some equally likely `sets`."""

from fractions import Fraction
from typing import TypeVar

import attrs

from impprob import Event, PredictiveModel

T = TypeVar("T")


@attrs.frozen
class RandomSet(PredictiveModel[T]):
    sets: tuple[Event[T], ...]

    @property
    def two_monotone(self) -> bool:
        return True

    def lower_probability(self, event: Event[T]) -> Fraction:
        return Fraction(sum(each <= event for each in self.sets), len(self.sets))

    def example_events(self) -> list[Event[T]]:
        return [a | b for a in self.sets[:2] for b in self.sets[:4]]
