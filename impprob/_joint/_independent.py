"""Joint models of unrelated quantities."""

from collections.abc import Mapping
from typing import TypeVar, cast, overload

from impprob._algebra._model import PredictiveModel
from impprob._joint._named._events import Name
from impprob._joint._named._product import NamedProduct, Quantity
from impprob._joint._pair import Pair
from impprob.toolkit._errors import InvalidTypeError

A = TypeVar("A")
B = TypeVar("B")


@overload
def independent(
    a: PredictiveModel[A], b: PredictiveModel[B], /, *, assume_independent: bool = False
) -> Pair[A, B]: ...
@overload
def independent(
    a: Mapping[Name, Quantity], /, *, assume_independent: bool = False
) -> NamedProduct: ...
def independent(
    a: PredictiveModel[A] | Mapping[Name, Quantity],
    b: PredictiveModel[B] | None = None,
    /,
    *,
    assume_independent: bool = False,
) -> Pair[A, B] | NamedProduct:
    """The joint model of two unrelated quantities, or of many in a mapping `{name: model}`.

    It is their strong product. Models that derive from one object are refused, unless you
    pass `assume_independent=True`.

    >>> from impprob import RandomIntervals, first_larger
    >>> pair = independent(RandomIntervals([1, 4], [3, 6]), RandomIntervals([2], [3.5]))
    >>> pair.probability(first_larger())
    [1/2, 1] ≈ [0.5, 1]
    """
    if b is not None:
        return Pair(cast(PredictiveModel[A], a), b, assume_independent=assume_independent)
    if not isinstance(a, Mapping):
        raise InvalidTypeError("independent takes two models, or one mapping {name: model}")
    return NamedProduct(a, assume_independent=assume_independent)
