"""The laws of coherence. Each yields a counterexample wherever it fails.

An `"outer"` or `"sampled"` result only says where the true bounds may lie, so every side of
a law is a range, and the law fails when no values in those ranges satisfy it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from operator import lt
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from impprob._algebra._events import Event
from impprob._algebra._gambles import indicator
from impprob._algebra._intervals import above, at_most
from impprob._algebra._model import PredictiveModel
from impprob._algebra._monotone import increasing
from impprob._algebra._results import Bounds, LowerUpperProbability
from impprob._finite._model import FiniteModel
from impprob._real._model import RealModel
from impprob.testing._events import landmarks

T = TypeVar("T")

_PAIRS = 14
_STANDARD_ERRORS = 5


class Range(NamedTuple):
    least: float
    most: float


class Trial(Generic[T]):
    """A model, events to try it on, and its remembered answers."""

    def __init__(
        self,
        model: PredictiveModel[T],
        events: Sequence[Event[T]],
        rng: np.random.Generator,
        tolerance: float,
    ) -> None:
        self.model, self.events, self.rng, self.tolerance = model, events, rng, tolerance
        pairs = list(combinations([*events, ~events[0]], 2))
        self.pairs = [pairs[i] for i in rng.permutation(len(pairs))[:_PAIRS]]
        self._answers: dict[tuple[str, Event[T]], LowerUpperProbability] = {}

    def answer(self, event: Event[T]) -> LowerUpperProbability:
        # Equal events that are written differently are each asked; unequal ones may print alike.
        if (key := (repr(event), event)) not in self._answers:
            self._answers[key] = self.model.probability(event)
        return self._answers[key]

    def lower(self, event: Event[T]) -> Range:
        return _ranges(self.answer(event))[0]

    def upper(self, event: Event[T]) -> Range:
        return _ranges(self.answer(event))[1]

    def exceeds(self, larger: float, smaller: float) -> bool:
        return larger > smaller + self.tolerance

    def differ(self, one: Bounds, other: Bounds) -> bool:
        return any(
            self.exceeds(a.least, b.most) or self.exceeds(b.least, a.most)
            for a, b in zip(_ranges(one), _ranges(other), strict=True)
        )

    def show(self, *events: Event[T]) -> str:
        return "; ".join(f"P({event!r}) = {self.answer(event)}" for event in events)


def _ranges(result: Bounds) -> tuple[Range, Range]:
    """Where the true lower and the true upper value may lie."""
    if result.method == "exact":
        return Range(result.lower, result.lower), Range(result.upper, result.upper)
    errors = result.standard_errors if isinstance(result, LowerUpperProbability) else None
    slack = _STANDARD_ERRORS * max(errors or (0,))
    whole = Range(result.lower - slack, result.upper + slack)
    return whole, whole


def bounds(trial: Trial[T]) -> Iterator[str]:
    for event in trial.events:
        lower, upper = trial.model.lower_probability(event), trial.model.upper_probability(event)
        if not (-trial.tolerance <= lower <= upper + trial.tolerance <= 1 + 2 * trial.tolerance):
            yield f"0 ≤ lower ≤ upper ≤ 1 must hold, but P({event!r}) = [{lower}, {upper}]"


def empty_and_sure(trial: Trial[T]) -> Iterator[str]:
    empty = trial.events[0] & ~trial.events[0]
    if trial.exceeds(trial.upper(empty).least, 0) or trial.exceeds(1, trial.lower(~empty).most):
        yield f"the empty event must get 0 and the sure one 1, but {trial.show(empty, ~empty)}"


def conjugacy(trial: Trial[T]) -> Iterator[str]:
    for event in trial.events:
        if trial.differ(trial.answer(event), trial.answer(~event).complement()):
            yield f"upper(A) must be 1 - lower(not A), but {trial.show(event, ~event)}"


def monotonicity(trial: Trial[T]) -> Iterator[str]:
    for a, b in trial.pairs:
        for part, whole in ((a & b, a), (b, a | b)):
            for end in (trial.lower, trial.upper):
                if trial.exceeds(end(part).least, end(whole).most):
                    yield f"a part cannot be likelier than the whole, but {trial.show(part, whole)}"


def superadditivity(trial: Trial[T]) -> Iterator[str]:
    for a, b in trial.pairs:
        b = b & ~a
        if trial.exceeds(trial.lower(a).least + trial.lower(b).least, trial.lower(a | b).most):
            yield f"lower(A or B) ≥ lower(A) + lower(B), but {trial.show(a, b, a | b)}"


def subadditivity(trial: Trial[T]) -> Iterator[str]:
    for a, b in trial.pairs:
        b = b & ~a
        if trial.exceeds(trial.upper(a | b).least, trial.upper(a).most + trial.upper(b).most):
            yield f"upper(A or B) ≤ upper(A) + upper(B), but {trial.show(a, b, a | b)}"


def expectation_agrees(trial: Trial[T]) -> Iterator[str]:
    for event in trial.events:
        found = trial.model.expectation(indicator(event))
        if trial.differ(found, trial.answer(event)):
            yield f"an indicator's expectation is {found}, but {trial.show(event)}"
    if isinstance(model := trial.model, RealModel):
        for t in landmarks(model)[1::3]:
            found, expected = (
                model.expectation(increasing(partial(lt, t))),
                model.probability(above(t)),
            )
            if trial.differ(found, expected):
                yield f"the expectation of a step at {t} is {found}, but P(X > {t}) = {expected}"


def cdf_agrees(trial: Trial[T]) -> Iterator[str]:
    if isinstance(model := trial.model, RealModel):
        for t in landmarks(model):
            for found, event in ((model.cdf(t), at_most(t)), (model.survival(t), above(t))):
                if trial.differ(found, expected := model.probability(event)):
                    yield f"the distribution function gives {found}, but P({event!r}) = {expected}"


def expectation_is_coherent(trial: Trial[T]) -> Iterator[str]:
    if not isinstance(model := trial.model, FiniteModel):
        return
    for f, g in trial.rng.integers(-5, 6, (8, 2, len(model.outcomes))).astype(float):
        found = model.expectations([f, g, f + g, 3 * f + 2])
        of_f, of_g, of_sum, of_scaled = (_ranges(found[i])[0] for i in range(4))
        if trial.exceeds(f.min(), of_f.most):
            yield f"the lower expectation of {f} is {found.lower[0]}, below its least value"
        if trial.exceeds(of_f.least + of_g.least, of_sum.most):
            yield f"E(f + g) ≥ E(f) + E(g) fails for {f} and {g}: they are {found.lower[:3]}"
        if trial.exceeds(3 * of_f.least + 2, of_scaled.most) or trial.exceeds(
            of_scaled.least, 3 * of_f.most + 2
        ):
            yield f"E(3f + 2) = 3E(f) + 2 must hold, but for {f} they are {found.lower[[0, 3]]}"


class Law(Protocol):
    __name__: str

    def __call__(self, trial: Trial[T]) -> Iterator[str]: ...


_ALL: list[Law] = [
    bounds,
    empty_and_sure,
    conjugacy,
    monotonicity,
    superadditivity,
    subadditivity,
    expectation_agrees,
    cdf_agrees,
    expectation_is_coherent,
]
LAWS = {law.__name__: law for law in _ALL}
