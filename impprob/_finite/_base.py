"""What the finite models here share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Protocol, SupportsFloat, TypeVar

import numpy as np

from impprob._algebra._events import Event
from impprob._finite._model import FiniteModel
from impprob._finite._vectors import matrix_of, within_range
from impprob._real._masses import mass_functions
from impprob.toolkit import FloatArray, Number
from impprob.toolkit._counting import read_categories
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._scalars import real_number

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_MOST_SHOWN = 8


class Weights(Protocol[T_co]):
    """A mapping to numbers, or a pandas Series."""

    def items(self) -> Iterable[tuple[T_co, SupportsFloat]]: ...


class BatchModel(FiniteModel[T]):
    """A finite model whose one primitive takes many gambles at once."""

    @abstractmethod
    def _lower(self, rows: FloatArray) -> FloatArray:
        """The lower expectation of each of the checked rows."""

    @property
    def resolution(self) -> float:
        return 0.0

    def lower_expectations(self, rows: FloatArray) -> FloatArray:
        gambles = matrix_of(rows, "rows", len(self.outcomes))
        return within_range(self._lower(gambles), gambles)

    def lower_expectation(self, values: FloatArray) -> float:
        return float(self.lower_expectations(np.asarray(values)[None])[0])

    def upper_probability(self, event: Event[T]) -> Number:
        return 0.0 - self.lower_expectation(-self.members(event).astype(np.float64))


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
    for key, mass in masses.items():
        if not (type(mass) is float and 0 <= mass <= 1):
            real_number(mass, f"{name}[{key!r}]")  # so that an error names the key
        keys.append(key)
        numbers.append(mass)
    # A Series goes as it is, since its items no longer show that they were float32.
    return keys, mass_functions(masses if hasattr(masses, "__array__") else numbers, name, keys)


def listing(entries: Iterable[str], count: int) -> str:
    """The entries with commas between them, cut short if they are many."""
    rest = [f"… {count - _MOST_SHOWN} more"] if count > _MOST_SHOWN else []
    return ", ".join([*islice(entries, _MOST_SHOWN), *rest])


def mapping_text(keys: Iterable[object], values: FloatArray) -> str:
    entries = (f"{key!r}: {value:.12g}" for key, value in zip(keys, values, strict=True))
    return "{" + listing(entries, len(values)) + "}"
