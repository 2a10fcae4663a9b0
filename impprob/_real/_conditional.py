"""A real-valued model, given that an event happens."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._dependence import DerivedModel, Part, conditional_draws, conditional_error
from impprob._algebra._events import Event
from impprob._algebra._gambles import Gamble, StepGamble
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import Bounds, LowerUpperExpectation
from impprob._real._concave_root import greatest_root
from impprob._real._conditional_laws import CalledOff, conditional_envelope
from impprob._real._envelope import Envelope
from impprob._real._model import RealModel
from impprob.toolkit import FloatArray, Method, Number
from impprob.toolkit._errors import InvalidValueError
from impprob.toolkit._types import weakest


@attrs.frozen(repr=False)
class Conditional(DerivedModel[float], RealModel):
    """The regular extension of `model` given `condition`."""

    model: RealModel
    condition: IntervalSet

    def __attrs_post_init__(self) -> None:
        require_possible(self.model, self.condition)

    @property
    def parents(self) -> Sequence[Part]:
        return (self.model,)

    @property
    def method(self) -> Method:
        return weakest(self.model.method, "exact" if self.model.two_monotone else "outer")

    @cached_property
    def _chance(self) -> Bounds:
        """The lower and the upper probability of the condition."""
        return self.model.probability(self.condition)

    @property
    def draws(self) -> float | None:
        return self.model.draws and conditional_draws(self.model.draws, self._chance)

    @property
    def error(self) -> float | None:
        return self.model.error and min(1.0, conditional_error(self.model.error, self._chance))

    @property
    def landmarks(self) -> FloatArray:
        return np.union1d(self.model.landmarks, self.condition.boundaries[0])

    @property
    def name(self) -> str | None:
        return self.model.name

    @property
    def two_monotone(self) -> bool:
        # Unless mass can move into and out of the condition, the rule only rescales.
        return self.precise or (self.model.two_monotone and not self._chance.imprecision)

    @property
    def precise(self) -> bool:
        return self.model.precise

    @property
    def discrete(self) -> bool:
        return self.model.discrete

    @cached_property
    def envelope(self) -> Envelope:
        return conditional_envelope(self.model, self.condition) or self._queried_envelope

    def given(self, event: Event[float]) -> RealModel:
        return self.model.given(self.condition & event)

    def lower_probability(self, event: Event[float]) -> Number:
        against = self.model.upper_probability(self.condition & ~IntervalSet.of(event))
        if not against:
            return 1 + against  # of the same type, exact or not
        within = self.model.lower_probability(self.condition & event)
        return within / (within + against)

    def upper_probability(self, event: Event[float]) -> Number:
        within = self.model.upper_probability(self.condition & event)
        if not within:
            return within
        return within / (
            within + self.model.lower_probability(self.condition & ~IntervalSet.of(event))
        )

    def expectation(self, gamble: Gamble[float] | None = None) -> LowerUpperExpectation:
        if isinstance(gamble, StepGamble) and len(gamble.steps) > 2:
            return self._by_bayes_rule(gamble)
        return super().expectation(gamble)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        return self._by_bayes_rule(gamble)

    def _by_bayes_rule(self, gamble: RealGamble | StepGamble[float]) -> LowerUpperExpectation:
        """The greatest fair prices of the gamble and of its negative, called off unless B."""
        methods, errors, span = set[Method](), dict[int, float | None](), self._typical_size(gamble)

        def called_off(sign: int, price: float) -> LowerUpperExpectation:
            found = self.model.expectation(_called_off(gamble, sign, price, self.condition))
            methods.add(found.method)
            errors[sign] = found.error  # the last one is the nearest to the root
            return found

        def fair_price(sign: int) -> float:
            return greatest_root(lambda at: called_off(sign, at).lower, span, self._chance.upper)

        if self.precise:  # the gain is a straight line, and a second step mends the first's error
            price, chance = 0.0, self._chance.upper
            if math.isfinite(first := called_off(1, price).lower):
                price = first / chance
            found = called_off(1, price)
            lower, upper = price + found.lower / chance, price + found.upper / chance
        else:
            lower, upper = sorted((fair_price(1), -fair_price(-1)))
        known = [error for error in errors.values() if error is not None]
        method, error = weakest(*methods), None
        if method == "approximate" and known:
            error = conditional_error(max(known), self._chance)
        return LowerUpperExpectation(lower, upper, method=method, error=error)

    def _typical_size(self, gamble: RealGamble | StepGamble[float]) -> float:
        """Where to start the search for a fair price."""
        if isinstance(gamble, StepGamble):
            payoffs = np.array([value for value, _ in gamble.steps])
        else:
            quartiles = self.model.quantile(np.linspace(0, 1, 5))
            points = np.concatenate([quartiles.lower, quartiles.upper])
            points = points[np.isfinite(points)]
            payoffs = gamble.at(points[self.condition.contains(points)])  # it may have no others
        return float(np.abs(payoffs[np.isfinite(payoffs)]).max(initial=0)) or 1.0

    def __repr__(self) -> str:
        return f"{self.model!r}.given({self.condition!r})"


def require_possible(model: RealModel, event: IntervalSet) -> None:
    if not model.upper_probability(event):
        raise InvalidValueError(
            f"the event {event!r} has upper probability 0, or too little for a float, so the "
            "model says nothing of what follows it; condition on a wider event"
        )


def _called_off(
    gamble: RealGamble | StepGamble[float], sign: int, price: float, condition: IntervalSet
) -> Gamble[float]:
    if isinstance(gamble, RealGamble):
        return CalledOff(gamble, sign, price, condition)
    steps = [(sign * value - price, condition & event) for value, event in gamble.steps]
    return StepGamble.of([*steps, (0.0, ~condition)])
