"""Events on categories."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar

import attrs

from impprob._algebra._events import Event, require_event
from impprob.toolkit import is_missing
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError

T = TypeVar("T")


@attrs.frozen(eq=False, repr=False)
class LabelSet(Event[T]):
    """The listed `labels` or, if `complemented`, everything else."""

    labels: frozenset[T]
    complemented: bool = False

    def __contains__(self, value: T, /) -> bool:
        return (value in self.labels) != self.complemented

    def __invert__(self) -> LabelSet[T]:
        return LabelSet(self.labels, not self.complemented)

    def __and__(self, other: Event[T], /) -> Event[T]:
        require_event(other)
        if not self.labels:
            return other if self.complemented else self
        if not isinstance(other, LabelSet):
            return other & self
        if self.complemented and other.complemented:
            return LabelSet(self.labels | other.labels, complemented=True)
        listed, sieve = (other, self) if self.complemented else (self, other)
        return LabelSet(frozenset(label for label in listed.labels if label in sieve))

    @property
    def is_empty(self) -> bool:
        return not self.labels and not self.complemented

    def _landmarks(self) -> frozenset[Hashable]:
        # Tuples may equal a TupleEvent, which has no landmarks.
        return frozenset(label for label in self.labels if not isinstance(label, tuple))

    def __repr__(self) -> str:
        if not self.labels:
            return "Ω" if self.complemented else "∅"
        listed = "{" + ", ".join(sorted(map(repr, self.labels))) + "}"
        return f"Ω \\ {listed}" if self.complemented else listed


def one_of(*labels: T) -> Event[T]:
    """The outcome is one of these categories, or of these numbers.

    `one_of()` is the empty event, and `~one_of()` the sure one, for every kind of model.

    >>> one_of("red", "blue") & ~one_of("red")
    {'blue'}
    """
    return LabelSet(distinct_labels(labels, "labels", "one_of"))


def distinct_labels(labels: tuple[T, ...], name: str, function: str) -> frozenset[T]:
    """The arguments of `function(*name)`, if each is one label."""
    for position, label in enumerate(labels):
        if is_missing(label):
            raise InvalidValueError(f"{name}[{position}] is missing ({label!r}); remove it")
        if not isinstance(label, Hashable) or isinstance(label, range):
            raise InvalidTypeError(
                f"{name}[{position}] is a {type(label).__name__}; "
                f"pass the {name} one by one, as in {function}(*{name})"
            )
    return frozenset(labels)
