"""Mass on sets of outcomes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import TypeVar, cast

import attrs
import numpy as np

from impprob._algebra._events import as_outcome
from impprob._algebra._gambles import Weights
from impprob._finite._model import BatchModel
from impprob._finite._programmes import LinearConstraints
from impprob._finite._reading import mapping_text, read_masses, read_outcomes
from impprob._finite._vectors import in_chunks
from impprob.toolkit import FloatArray, IntArray, array_key, read_only
from impprob.toolkit._errors import InvalidValueError

T = TypeVar("T")


@attrs.frozen(init=False, repr=False)
class BeliefFunction(BatchModel[T]):
    """Each mass lies somewhere in its set of outcomes. The bounds are belief and plausibility.

    Parameters
    ----------
    masses
        A mapping from sets to masses that sum to 1. A key is a tuple or frozenset of outcomes,
        or one outcome by itself.
    outcomes
        Give them to fix their order, or to add some that no set holds.

    Notes
    -----
    With masses m on the focal sets F, Bel(A) = Σ m(F) over F ⊆ A, and Pl(A) = Σ m(F) over the
    F that meet A. The lower expectation of f is Σ m(F) · min f(F).

    References
    ----------
    Shafer (1976), A Mathematical Theory of Evidence, Princeton University Press.

    Examples
    --------
    >>> from impprob import one_of
    >>> fault = BeliefFunction({"pump": 0.5, ("pump", "valve"): 0.3, ("valve", "pipe"): 0.2})
    >>> fault.probability(one_of("pump"))
    [0.5, 0.8]
    """

    _outcomes: tuple[T, ...]
    _sets: tuple[tuple[int, ...], ...]
    _masses: FloatArray = attrs.field(eq=array_key)

    def __init__(self, masses: Weights[Iterable[T]], outcomes: Iterable[T] | None = None) -> None:
        keys, numbers = read_masses(masses, "masses")
        sets = [list(map(as_outcome, _members(key))) for key in keys]
        if outcomes is None and any(sets):
            labels = read_outcomes(dict.fromkeys(chain.from_iterable(sets)), "masses")
        else:
            labels = () if outcomes is None else read_outcomes(outcomes)
        position = {label: k for k, label in enumerate(labels)}
        merged: dict[tuple[int, ...], float] = defaultdict(float)
        for key, members, mass in zip(keys, sets, numbers.tolist(), strict=True):
            if unknown := [label for label in members if label not in position]:
                raise InvalidValueError(
                    f"the set {key!r:.60} of masses holds {unknown[0]!r}, which is not among "
                    "the outcomes; add it to them or correct it"
                )
            if mass and not members:
                raise InvalidValueError(
                    f"masses gives {mass:g} to the empty set; remove it and rescale the rest"
                )
            if mass:
                merged[tuple(sorted({position[label] for label in members}))] += mass
        focal = tuple(sorted(merged))
        self.__attrs_init__(labels, focal, read_only(np.array([merged[key] for key in focal])))

    @property
    def outcomes(self) -> tuple[T, ...]:
        return self._outcomes

    @property
    def masses(self) -> dict[tuple[T, ...], float]:
        """The focal sets, which are those with positive mass, and their masses."""
        sets = (tuple(self._outcomes[k] for k in members) for members in self._sets)
        return dict(zip(sets, self._masses.tolist(), strict=True))

    @property
    def two_monotone(self) -> bool:
        return True

    @cached_property
    def linear_constraints(self) -> LinearConstraints:
        return LinearConstraints.from_focal_sets(len(self._outcomes), self._sets, self._masses)

    @cached_property
    def _by_size(self) -> list[tuple[IntArray, FloatArray]]:
        """For each size, its sets as the columns of a matrix, and their masses."""
        groups = defaultdict(list)
        for i, members in enumerate(self._sets):
            groups[len(members)].append(i)
        return [
            (np.array([self._sets[i] for i in group]).T.copy(), self._masses[group])
            for group in groups.values()
        ]

    def _lower(self, rows: FloatArray) -> FloatArray:
        def bound(chunk: FloatArray) -> FloatArray:
            columns = np.ascontiguousarray(chunk.T)
            return np.asarray(
                sum(masses @ columns[sets].min(axis=0) for sets, masses in self._by_size)
            )

        return in_chunks(bound, rows, max(sets.size for sets, _ in self._by_size))

    def __repr__(self) -> str:
        return f"BeliefFunction({mapping_text(self.masses, self._masses)})"


def _members(key: Iterable[T]) -> list[T]:
    if isinstance(key, frozenset):
        return sorted(key, key=repr)  # a set's own order changes from run to run
    return list(key) if isinstance(key, tuple | range) else [cast(T, key)]
