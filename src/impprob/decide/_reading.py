"""A user's model and acts, as the kind of problem that is quickest to solve."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import TypeAlias, TypeVar, cast

import numpy as np

from impprob._errors import ImpprobError, InvalidTypeError, InvalidValueError
from impprob._events._labels import one_of
from impprob._finite import FiniteModel, NumericOutcomes
from impprob._gambles._base import Gamble
from impprob._gambles._steps import indicator
from impprob._model import PredictiveModel
from impprob.decide._intervals import as_table
from impprob.decide._problem import GambleProblem, Problem, TableProblem
from impprob.toolkit import FloatArray, real_column, real_number

T = TypeVar("T")
Name = TypeVar("Name")
Item = TypeVar("Item")
Found = TypeVar("Found")

Act: TypeAlias = Gamble[T] | Mapping[T, float] | Callable[[T], float] | float


def read_problem(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Problem:
    if not isinstance(model, PredictiveModel):
        raise InvalidTypeError(
            f"model must be a model, not {type(model).__name__}; "
            "npi.RealValued(data) makes one from data"
        )
    if not isinstance(acts, Mapping):
        raise InvalidTypeError(f"acts must map each name to its gamble, not {acts!r:.60}")
    if not acts:
        raise InvalidValueError("acts is empty; give at least one")

    if isinstance(finite := model, FiniteModel):
        rows = _each(acts, acts.values(), lambda act: _payoffs(finite, act))
        return TableProblem(finite, np.array(rows), model.method)

    # A sure pay-off takes the form of another act, so that their difference has that form too.
    forms = (act for act in acts.values() if isinstance(act, Gamble))
    nothing = 0 * next(forms, cast(Gamble[T], indicator(~one_of())))
    gambles = _each(acts, acts.values(), lambda act: _gamble(act, nothing))
    if isinstance(scored := model, NumericOutcomes):
        rows = _each(acts, gambles, lambda f: real_column(f.at(scored.numbers), "its values"))
        return TableProblem(scored.model, np.array(rows), model.method)
    return as_table(model, gambles) or GambleProblem(
        model, gambles, _each(acts, gambles, model.expectation)
    )


def _payoffs(model: FiniteModel[T], act: Act[T]) -> FloatArray:
    if isinstance(act, Number):
        return np.full(len(model.outcomes), real_number(act, "a sure pay-off"))
    return model.payoffs(cast(Gamble[T], act))


def _gamble(act: Act[T], nothing: Gamble[T]) -> Gamble[T]:
    if isinstance(act, Number):
        return nothing + real_number(act, "a sure pay-off")
    if not isinstance(act, Gamble):
        raise InvalidTypeError(
            f"this model needs a gamble, not {act!r:.60}; "
            "use piecewise_linear, indicator, increasing, decreasing or piecewise_monotone"
        )
    return act


def _each(
    names: Iterable[object], items: Iterable[Item], read: Callable[[Item], Found]
) -> list[Found]:
    """`read` of each item, with the act's name in any error."""
    found = []
    for name, item in zip(names, items, strict=True):
        try:
            found.append(read(item))
        except ImpprobError as error:
            raise type(error)(f"acts[{name!r}]: {error}") from None
    return found
