"""A model and some acts, as the few questions that the criteria ask of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from impprob._credal._conditional import FiniteConditional
from impprob._credal._set import CredalSet
from impprob._finite import FiniteModel
from impprob._gambles._base import Gamble
from impprob._model import PredictiveModel
from impprob._results import LowerUpperExpectation
from impprob._vectors import expectations
from impprob.toolkit import FloatArray, IntArray, Method, weakest

T = TypeVar("T")

_ROUNDING = 1e-13  # as a share of the size of an act's pay-offs
_MOST_WITNESSES = 256


class Problem(ABC):
    """Acts are known by position. `method` weakens as bounds that are not exact come in."""

    method: Method

    @property
    @abstractmethod
    def bounds(self) -> FloatArray:
        """Two rows: the lower and the upper expectation of each act."""

    @property
    @abstractmethod
    def slack(self) -> FloatArray:
        """How far rounding may have moved each act's expectations."""

    @abstractmethod
    def advantages(self, act: int, rivals: IntArray) -> FloatArray:
        """The lower expectation of the act minus each rival."""

    @property
    def screens(self) -> FloatArray:
        """Rows of scores such that an act can beat another only if it is behind in none."""
        bounds = self.bounds
        return bounds if self.method == "exact" else bounds[:0]


class GambleProblem(Problem, Generic[T]):
    """Any model, asked about one gamble at a time."""

    def __init__(
        self,
        model: PredictiveModel[T],
        gambles: Sequence[Gamble[T]],
        found: Sequence[LowerUpperExpectation],
    ) -> None:
        self.model, self.gambles, self.found = model, gambles, found
        self.method = weakest(*(each.method for each in found))

    @cached_property
    def bounds(self) -> FloatArray:
        return np.array([(each.lower, each.upper) for each in self.found]).T

    @cached_property
    def slack(self) -> FloatArray:
        sizes = np.where(np.isfinite(self.bounds), np.abs(self.bounds), 0)
        return np.asarray(_ROUNDING * sizes.max(axis=0))

    def advantages(self, act: int, rivals: IntArray) -> FloatArray:
        found = [self.model.expectation(self.gambles[act] - self.gambles[i]) for i in rivals]
        self.method = weakest(self.method, *(each.method for each in found))
        return np.array([each.lower for each in found])


class TableProblem(Problem, Generic[T]):
    """A finite model, with a row of pay-offs for each act."""

    def __init__(self, model: FiniteModel[T], payoffs: FloatArray, method: Method) -> None:
        self.model, self.payoffs, self.method = model, payoffs, method

    @cached_property
    def _witnesses(self) -> FloatArray | None:
        """Mass functions that attain each lower bound, then each upper, where they come free."""
        if not isinstance(self.model, CredalSet):
            return None
        return self.model.minimisers(np.vstack([self.payoffs, -self.payoffs]))

    @cached_property
    def bounds(self) -> FloatArray:
        if self._witnesses is None:
            found = self.model.expectations(self.payoffs)
            return np.array([found.lower, found.upper])
        return np.array([expectations(half, self.payoffs) for half in np.split(self._witnesses, 2)])

    @cached_property
    def slack(self) -> FloatArray:
        # A vast pay-off that is very unlikely must not blur the rest, so sizes are expectations.
        sizes = np.abs(self.payoffs)
        if isinstance(self.model, FiniteConditional):  # its search is as fine as the range allows
            return np.asarray(_ROUNDING * sizes[:, self.model.inside].max(axis=1))
        if self._witnesses is None:
            return _ROUNDING * -self.model.lower_expectations(-sizes)
        return np.asarray(
            _ROUNDING * sum(expectations(half, sizes) for half in np.split(self._witnesses, 2))
        )

    def advantages(self, act: int, rivals: IntArray) -> FloatArray:
        return self.model.lower_expectations(self.payoffs[act] - self.payoffs[rivals])

    @property
    def screens(self) -> FloatArray:
        if self._witnesses is None:
            return super().screens
        some = self._witnesses[:: 1 + len(self._witnesses) // _MOST_WITNESSES]
        return np.vstack([self.bounds, some @ self.payoffs.T])
