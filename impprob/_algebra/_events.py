"""What every event can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Generic, NoReturn, TypeVar

from impprob.toolkit import Value
from impprob.toolkit._errors import InvalidTypeError, UnsupportedError

T = TypeVar("T")


class Event(Value, ABC, Generic[T]):
    """A set of outcomes of type `T`. Combine events with `~`, `&` and `|`.

    Equal sets compare equal, however they were written.

    >>> from impprob import above, at_most, between
    >>> above(1) & at_most(3) == between(1, 3, closed="right")
    True
    >>> 2 in above(1)
    True
    """

    @abstractmethod
    def __contains__(self, value: T, /) -> bool: ...

    @abstractmethod
    def __invert__(self) -> Event[T]: ...

    @abstractmethod
    def __and__(self, other: Event[T], /) -> Event[T]:
        """The intersection. Raises `UnsupportedError` for an event of another kind."""

    @property
    @abstractmethod
    def is_empty(self) -> bool:
        """Whether no outcome is in the event."""

    @property
    def is_sure(self) -> bool:
        """Whether every outcome is in the event."""
        return (~self).is_empty

    def __or__(self, other: Event[T], /) -> Event[T]:
        return ~(~self & ~require_event(other))

    def __le__(self, other: Event[T], /) -> bool:
        """Whether this event implies the other."""
        return (self & ~require_event(other)).is_empty

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Event):
            return NotImplemented
        try:
            return self <= other and other <= self
        except UnsupportedError:
            return False

    def __hash__(self) -> int:
        return hash(self._landmarks())

    def _landmarks(self) -> frozenset[Hashable]:
        """Something that all ways of writing this set share, whatever their class."""
        return frozenset()

    def __bool__(self) -> NoReturn:
        raise InvalidTypeError("an event has no truth value; use &, | and ~, not and, or and not")


def require_event(event: Event[T], name: str = "event") -> Event[T]:
    if not isinstance(event, Event):
        raise InvalidTypeError(
            f"{name} must be an Event, such as above(3) or one_of('a'), not {event!r:.60}"
        )
    return event
