"""The six criteria, and what they answer with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import TypeVar

import numpy as np

from impprob._algebra._model import PredictiveModel
from impprob._real._model import RealModel
from impprob.decide._admissible import admissible
from impprob.decide._problem import GambleProblem, Problem, TableProblem
from impprob.decide._reading import Act, finite_form, read_problem
from impprob.toolkit import BoolArray, Method, read_proportion
from impprob.toolkit._errors import InvalidValueError

Name = TypeVar("Name")


class Choice(frozenset[Name]):
    """The names of the chosen acts: a frozenset that keeps the order in which they were given.

    >>> Choice(["walk", "bus"]), Choice(["walk", "bus"]) == {"bus", "walk"}
    ({'walk', 'bus'}, True)
    """

    __slots__ = ("_method", "_names")
    _method: Method
    _names: tuple[Name, ...]

    def __new__(cls, names: Iterable[Name] = (), method: Method = "exact") -> Choice[Name]:
        ordered = tuple(dict.fromkeys(names))
        choice = super().__new__(cls, ordered)
        choice._names, choice._method = ordered, method
        return choice

    @property
    def method(self) -> Method:
        """The weakest method among the bounds that were compared."""
        return self._method

    def __iter__(self) -> Iterator[Name]:
        return iter(self._names)

    def __repr__(self) -> str:
        remark = "" if self._method == "exact" else f" (from {self._method} bounds)"
        return "{" + ", ".join(map(repr, self._names)) + "}" + remark


T = TypeVar("T")


def maximin(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Choice[Name]:
    """The acts with the greatest lower expectation.

    >>> from impprob import LinearVacuous
    >>> weather = LinearVacuous({"dry": 0.8, "wet": 0.2}, epsilon=0.2)
    >>> acts = {"picnic": {"dry": 10, "wet": -20}, "stay in": 0}
    >>> maximin(weather, acts), maximax(weather, acts), maximality(weather, acts)
    ({'stay in'}, {'picnic'}, {'picnic', 'stay in'})
    """
    return hurwicz(model, acts, pessimism=1)


def maximax(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Choice[Name]:
    """The acts with the greatest upper expectation."""
    return hurwicz(model, acts, pessimism=0)


def hurwicz(
    model: PredictiveModel[T], acts: Mapping[Name, Act[T]], *, pessimism: float = 0.5
) -> Choice[Name]:
    """The acts with the greatest `pessimism * lower + (1 - pessimism) * upper` expectation."""
    weight = read_proportion(pessimism, "pessimism")
    problem = read_problem(model, acts)
    lower, upper = problem.bounds
    slack = float(weight) * problem.slack[0] + float(1 - weight) * problem.slack[1]
    if weight in (0, 1):
        scores = lower if weight else upper
    elif (endless := np.isneginf(lower) & np.isposinf(upper)).any():
        raise InvalidValueError(
            f"acts[{list(acts)[endless.argmax()]!r}] has expectation [-inf, inf], which has no "
            "weighted mean; give the model a bounded support, or bound the gamble"
        )
    else:
        scores = float(weight) * lower + float(1 - weight) * upper
    return _choice(acts, scores + slack >= (scores - slack).max(), problem)


def interval_dominance(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Choice[Name]:
    """The acts whose upper expectation is below no act's lower expectation."""
    problem = read_problem(model, acts)
    return _choice(acts, _undominated(problem), problem)


def maximality(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Choice[Name]:
    """The acts that no other act beats under every distribution of the model.

    One act beats another if their difference has a positive lower expectation.
    """
    problem = read_problem(model, acts)
    return _choice(acts, _maximal(problem), problem)


def e_admissibility(model: PredictiveModel[T], acts: Mapping[Name, Act[T]]) -> Choice[Name]:
    """The acts that are best under at least one distribution of the model.

    It takes any finite model, a count of up to 200, and mass on intervals (as in
    `npi.RealValued`) with acts that are all piecewise linear or all sums of indicators.
    """
    problem = read_problem(model, acts)
    if isinstance(model, RealModel) and model.precise:
        return _choice(acts, _maximal(problem), problem)
    table = finite_form(problem) if isinstance(problem, GambleProblem) else problem
    assert isinstance(table, TableProblem)
    return _choice(acts, admissible(table, _maximal(table)), table)


def _undominated(problem: Problem) -> BoolArray:
    lower, upper = problem.bounds
    return np.asarray(upper + problem.slack[1] >= (lower - problem.slack[0]).max())


def _maximal(problem: Problem) -> BoolArray:
    """Beating is transitive, so an act that is beaten need challenge no other."""
    standing, screens = _undominated(problem), problem.screens
    for act in np.argsort(-problem.bounds[0], kind="stable").tolist():
        if not standing[act]:
            continue
        rivals = np.flatnonzero(standing)
        rivals = rivals[rivals != act]
        for some in (screens[:2], screens[2:]):
            rivals = rivals[(some[:, [act]] >= some[:, rivals]).all(axis=0)]
        if len(rivals):
            standing[rivals] = ~problem.beats(act, rivals)
    return standing


def _choice(names: Iterable[Name], chosen: BoolArray, problem: Problem) -> Choice[Name]:
    return Choice(compress(names, chosen.tolist()), problem.method)
