"""The joint model of the correct diagnoses in three groups."""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import or_

import attrs

from impprob import (
    DerivedModel,
    Event,
    LowerUpperProbability,
    Pair,
    TupleEvent,
    at_least,
    at_most,
    both,
    each,
    independent,
    one_of,
)
from impprob.npi._core._count import FutureCount
from impprob.toolkit import Number


@attrs.frozen
class CorrectTriple(DerivedModel[tuple[float, ...]]):
    """The numbers of correct diagnoses among future people of `low`, `middle` and `high`.

    Parameters
    ----------
    low, middle, high
        The count in each group.

    Notes
    -----
    The three counts are independent. An event `each(a, b, c)` and its complement are exact;
    other unions of such events may be `"outer"`.

    References
    ----------
    Alabdulhadi (2018), PhD thesis, Durham University.

    Examples
    --------
    >>> from impprob import npi
    >>> test = npi.ThreeGroupDiagnostic(low=[1, 2, 4], middle=[3, 5, 6, 8], high=[7, 9, 10])
    >>> test.correct((4, 6)).probability(each(at_least(1), at_least(1), at_least(1)))
    [9/80, 3/5] ≈ [0.1125, 0.6]
    """

    low: FutureCount
    middle: FutureCount
    high: FutureCount

    @cached_property
    def _nested(self) -> Pair[float, tuple[float, float]]:
        return independent(self.low, independent(self.middle, self.high))

    @property
    def parents(self) -> Sequence[FutureCount]:
        return self.low, self.middle, self.high

    def example_events(self) -> Sequence[Event[tuple[float, ...]]]:
        some, few = at_least(1), at_most(1)
        return [each(some, some, some), each(few, some, few), each(some, few, few)]

    def lower_probability(self, event: Event[tuple[float, ...]]) -> Number:
        return self._nested.lower_probability(_on_pairs(event))

    def upper_probability(self, event: Event[tuple[float, ...]]) -> Number:
        return self._nested.upper_probability(_on_pairs(event))

    def probability(self, event: Event[tuple[float, ...]]) -> LowerUpperProbability:
        return self._nested.probability(_on_pairs(event))


def _on_pairs(event: Event[tuple[float, ...]]) -> Event[tuple[float, tuple[float, float]]]:
    boxes = (both(a, both(b, c)) for _, a, b, c in TupleEvent.of(event, 3).boxes)
    return reduce(or_, boxes) if not event.is_empty else one_of()
