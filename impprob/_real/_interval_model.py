"""The base for models that are defined by where their mass goes."""

from abc import abstractmethod
from functools import cached_property

from impprob._algebra._events import Event
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._envelope import Envelope
from impprob._real._intervals import RandomIntervals
from impprob._real._model import RealModel
from impprob.toolkit import Method, Number


class IntervalModel(RealModel):
    """A real-valued model that only says where its mass goes: a subclass gives `intervals`."""

    @property
    @abstractmethod
    def intervals(self) -> RandomIntervals:
        """Where the mass goes."""

    @cached_property
    def _intervals(self) -> RandomIntervals:
        return self.intervals

    @property
    def two_monotone(self) -> bool:
        return True

    @property
    def discrete(self) -> bool:
        return self._intervals.discrete

    @property
    def method(self) -> Method:
        return self._intervals.method

    @property
    def draws(self) -> float | None:
        return self._intervals.draws

    @property
    def envelope(self) -> Envelope:
        return self._intervals.envelope

    def lower_probability(self, event: Event[float]) -> Number:
        return self._intervals.lower_probability(event)

    def upper_probability(self, event: Event[float]) -> Number:
        return self._intervals.upper_probability(event)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        return self._intervals.real_expectation(gamble)
