"""The strong product of two finite models, on gambles that are given as a matrix."""

from __future__ import annotations

import math
from itertools import product
from typing import Generic, TypeVar, cast

import attrs
import numpy as np

from impprob._algebra._events import Event, one_of
from impprob._algebra._gambles import Gamble, GambleSum, StepGamble, Table
from impprob._algebra._tuples import ANYTHING, TupleEvent
from impprob._finite._model import FiniteModel
from impprob._joint._bracket import Bracket
from impprob.toolkit import BoolArray, FloatArray

A = TypeVar("A")
B = TypeVar("B")


@attrs.frozen
class FinitePair(Generic[A, B]):
    """Two finite models. Matrices have the outcomes of `x` as rows and those of `y` as columns."""

    x: FiniteModel[A]
    y: FiniteModel[B]

    def members(self, event: Event[tuple[A, B]]) -> BoolArray:
        """Which pairs of outcomes are in the event."""
        x, y = self.x, self.y
        inside = np.zeros((len(x.outcomes), len(y.outcomes)), bool)
        for difference, x_side, y_side in TupleEvent.of(event, 2).boxes:
            box = np.outer(x.members(cast(Event[A], x_side)), y.members(cast(Event[B], y_side)))
            if not difference.is_sure:
                diagonal = TupleEvent[tuple[A, B]](2, ((difference, ANYTHING, ANYTHING),))
                box[box] = [(x.outcomes[i], y.outcomes[j]) in diagonal for i, j in np.argwhere(box)]
            inside |= box
        return inside

    def payoffs(self, gamble: Gamble[tuple[A, B]]) -> FloatArray:
        """The gamble's value at each pair of outcomes."""
        if isinstance(gamble, GambleSum):
            return np.add(*map(self.payoffs, gamble.parts))
        if isinstance(gamble, StepGamble):
            return np.asarray(sum(value * self.members(event) for value, event in gamble.steps))
        pairs = list(product(self.x.outcomes, self.y.outcomes))
        if isinstance(gamble, Table) and (strangers := set(gamble.payoffs).difference(pairs)):
            self.members(one_of(*strangers))  # which names the unknown outcome
        return gamble.at(pairs).reshape(len(self.x.outcomes), -1)

    def bounds(self, payoffs: FloatArray) -> Bracket:
        """The lower and the upper expectation, which are sharp if either model lists its vertices.

        The expectation is linear in each mass function, so its least value is taken at a vertex.
        Without vertices, one model's bound is taken for each outcome of the other, in both orders.
        """
        x, y = cast(FiniteModel[object], self.x), cast(FiniteModel[object], self.y)
        sides = [(x, y, payoffs), (y, x, payoffs.T)]
        listed = [(v, other, g) for own, other, g in sides if (v := own.vertices) is not None]
        if listed:
            vertices, other, g = min(listed, key=lambda side: len(side[0]))
            return Bracket(_least(vertices, other, g), -_least(vertices, other, -g), True)

        def iterated(sign: int) -> float:
            return sign * max(
                own.lower_expectation(other.lower_expectations(sign * g)) for own, other, g in sides
            )

        return Bracket(iterated(1), iterated(-1), False)


def _least(vertices: FloatArray, other: FiniteModel[B], payoffs: FloatArray) -> float:
    """The least of the other's lower expectations of `vertex @ payoffs`.

    Each may take a linear programme, so vertices are tried in the order of a cheap lower bound.
    """
    floors = vertices @ other.lower_expectations(payoffs.copy())
    least = math.inf
    for some in np.split(floors.argsort(), 4 ** np.arange(1, 7)):
        if len(some := some[floors[some] < least]):
            least = min(least, float(other.lower_expectations(vertices[some] @ payoffs).min()))
    return least
