"""Outcomes and masses as users give them, and as the finite models print them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from impprob._algebra._gambles import Weights
from impprob._real._masses import mass_functions
from impprob.toolkit import FloatArray
from impprob.toolkit._counting import read_categories
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._frames import printed_items
from impprob.toolkit._scalars import real_number

T = TypeVar("T")

_MOST_SHOWN = 8


def read_outcomes(outcomes: Iterable[T], name: str = "outcomes") -> tuple[T, ...]:
    if isinstance(outcomes, set | frozenset):
        raise InvalidTypeError(f"{name} is a set, which has no order; pass a list")
    labels = read_categories(outcomes, name)
    if not labels:
        raise InvalidValueError(f"{name} is empty; give at least one outcome")
    return labels


def read_masses(masses: Weights[T], name: str) -> tuple[list[T], FloatArray]:
    """The keys, and their masses, which sum to one."""
    if not hasattr(masses, "items"):
        raise InvalidTypeError(f"{name} must be a mapping to masses, not {masses!r:.60}")
    keys, numbers = [], []
    for key, mass in printed_items(masses):
        if not (type(mass) is float and 0 <= mass <= 1):
            real_number(mass, f"{name}[{key!r}]")  # so that an error names the key
        keys.append(key)
        numbers.append(mass)
    return keys, mass_functions(numbers, name, keys)


def listing(entries: Iterable[str], count: int) -> str:
    """The entries with commas between them, cut short if they are many."""
    rest = [f"… {count - _MOST_SHOWN} more"] if count > _MOST_SHOWN else []
    return ", ".join([*islice(entries, _MOST_SHOWN), *rest])


def mapping_text(keys: Iterable[object], values: FloatArray) -> str:
    entries = (f"{key!r}: {value:.12g}" for key, value in zip(keys, values, strict=True))
    return "{" + listing(entries, len(values)) + "}"
