"""The laws of coherence. Each yields a counterexample wherever it fails."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from operator import lt
from typing import TypeVar

from impprob._algebra._gambles import indicator
from impprob._algebra._intervals import above, at_most
from impprob._algebra._monotone import increasing
from impprob._finite._model import FiniteModel
from impprob._real._model import RealModel
from impprob.testing._trial import Trial
from impprob.toolkit._types import weakest

T = TypeVar("T")


def bounds(trial: Trial[T]) -> Iterator[str]:
    for event in trial.events:
        lower, upper = trial.model.lower_probability(event), trial.model.upper_probability(event)
        if not (-trial.tolerance <= lower <= upper + trial.tolerance <= 1 + 2 * trial.tolerance):
            yield f"0 ≤ lower ≤ upper ≤ 1 must hold, but P({event!r}) = [{lower}, {upper}]"
        found, model = trial.answer(event), trial.model
        if weakest(found.method, model.method, "outer") != weakest(model.method, "outer"):
            yield f"method is {model.method!r}, but {trial.show(event)}"
        if model.error is not None and trial.exceeds(found.error or 0, model.error):
            yield f"error is {model.error}, but {trial.show(event)}"
        if trial.differ(model.as_probability(lower, upper, exact=found.method == "exact"), found):
            yield f"the two ends alone are {lower} and {upper}, but {trial.show(event)}"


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
        for t in trial.landmarks[1::3]:
            found, expected = (
                model.expectation(increasing(partial(lt, t))),
                model.probability(above(t)),
            )
            if trial.differ(found, expected):
                yield f"the expectation of a step at {t} is {found}, but P(X > {t}) = {expected}"


def cdf_agrees(trial: Trial[T]) -> Iterator[str]:
    if isinstance(model := trial.model, RealModel):
        for t in trial.landmarks:
            for found, event in ((model.cdf(t), at_most(t)), (model.survival(t), above(t))):
                if trial.differ(found, expected := model.probability(event)):
                    yield f"the distribution function gives {found}, but P({event!r}) = {expected}"


def expectation_is_coherent(trial: Trial[T]) -> Iterator[str]:
    if not isinstance(model := trial.model, FiniteModel):
        return
    for f, g in trial.payoffs(16, len(model.outcomes)).reshape(8, 2, -1):
        found = model.expectations([f, g, f + g, 3 * f + 2])
        of_f, of_g, of_sum, of_scaled = (trial.ranges(found[i])[0] for i in range(4))
        if trial.exceeds(f.min(), of_f.most):
            yield f"the lower expectation of {f} is {found.lower[0]}, below its least value"
        if trial.exceeds(of_f.least + of_g.least, of_sum.most):
            yield f"E(f + g) ≥ E(f) + E(g) fails for {f} and {g}: they are {found.lower[:3]}"
        if trial.exceeds(3 * of_f.least + 2, of_scaled.most) or trial.exceeds(
            of_scaled.least, 3 * of_f.most + 2
        ):
            yield f"E(3f + 2) = 3E(f) + 2 must hold, but for {f} they are {found.lower[[0, 3]]}"
