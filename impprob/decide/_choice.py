"""What a criterion answers with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from impprob.toolkit import Method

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
