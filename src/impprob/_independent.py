"""Joint models of unrelated quantities."""

from typing import TypeVar

from impprob._model import PredictiveModel
from impprob._pair._model import Pair

A = TypeVar("A")
B = TypeVar("B")


def independent(
    a: PredictiveModel[A], b: PredictiveModel[B], /, *, assume_independent: bool = False
) -> Pair[A, B]:
    """The joint model of two unrelated quantities: their strong product."""
    return Pair(a, b, assume_independent=assume_independent)
