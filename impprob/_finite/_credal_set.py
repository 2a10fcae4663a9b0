"""Any closed convex set of mass functions with finitely many vertices."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from functools import cached_property
from typing import TypeVar, cast, overload

import attrs
import numpy as np

from impprob._algebra._events import Event
from impprob._finite._assessments import Assessments, Prices
from impprob._finite._base import BatchModel, listing, read_outcomes
from impprob._finite._model import possible_members
from impprob._finite._programmes import LinearConstraints
from impprob._finite._vectors import conditioned, in_chunks, matrix_of
from impprob._real._masses import mass_functions
from impprob.toolkit import FloatArray, array_key, read_only
from impprob.toolkit._decimals import sums_to_one
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError, SolverError
from impprob.toolkit._tolerances import SOLVER_TOLERANCE
from impprob.toolkit._types import Matrix

T = TypeVar("T")
Label = TypeVar("Label")


@attrs.frozen(repr=False)
class CredalSet(BatchModel[T]):
    """A convex set of mass functions. Build one with a `from_` method.

    Parameters
    ----------
    outcomes
        A tuple of all possible outcomes.
    form
        The vertices or the `LinearConstraints`, as a `from_` method has checked them.
    sources
        For a conditional set, the `sources` of the set that it comes from.

    Notes
    -----
    The lower expectation of f is the least Σ p(x)·f(x) over the members p. It is found at a
    vertex, or by a linear programme where the set is given by constraints.

    References
    ----------
    Walley (1991), Statistical Reasoning with Imprecise Probabilities, Chapman and Hall.

    Examples
    --------
    >>> from impprob import one_of
    >>> weather = CredalSet.from_assessments(
    ...     ["sun", "cloud", "rain"], lower={one_of("sun"): 0.4}, upper={one_of("rain"): 0.25}
    ... )
    >>> weather.expectation({"sun": 10, "cloud": 4, "rain": -20})
    [0.4, 10]
    """

    _outcomes: tuple[T, ...]
    _form: FloatArray | LinearConstraints = attrs.field(eq=array_key)
    _sources: tuple[object, ...] = attrs.field(default=(), eq=False)

    def __attrs_post_init__(self) -> None:
        form, size = self._form, None
        if isinstance(form, LinearConstraints):
            size = form.size
        elif isinstance(form, np.ndarray) and form.ndim == 2 and not form.flags.writeable:
            size = form.shape[1] if sums_to_one(form).all() and form.min(initial=0) >= 0 else None
        if not isinstance(self._outcomes, tuple) or size != len(self._outcomes):
            raise InvalidTypeError(
                "build a CredalSet with from_vertices, from_assessments or from_constraints"
            )

    @staticmethod
    def from_vertices(outcomes: Iterable[Label], rows: Matrix) -> CredalSet[Label]:
        """Every mixture of the mass functions in `rows`.

        Parameters
        ----------
        outcomes
            All possible outcomes.
        rows
            One mass function in each row, with the columns in the order of `outcomes`.

        Returns
        -------
        CredalSet
            Their convex hull.
        """
        labels = read_outcomes(outcomes)
        named = list(getattr(rows, "columns", labels))
        if set(named) == set(labels) and named != list(labels):
            raise InvalidValueError(
                f"the columns of rows are {named!r:.200}; put them in the order of outcomes"
            )
        rows = rows if isinstance(rows, Sized) else list(rows)  # to be read twice
        matrix_of(rows, "rows", len(labels))
        vertices = mass_functions(rows, "rows")
        return CredalSet(labels, read_only(vertices))

    @staticmethod
    def from_assessments(
        outcomes: Iterable[Label],
        *,
        lower: Prices[Label] | None = None,
        upper: Prices[Label] | None = None,
    ) -> CredalSet[Label]:
        """The natural extension: every mass function that meets the bounds.

        Parameters
        ----------
        outcomes
            All possible outcomes.
        lower, upper
            Mappings from events to probabilities, and from gambles to expectations.

        Returns
        -------
        CredalSet
            The model. Bounds that no mass function meets raise `SureLossError`; `Assessments`
            can examine them first.
        """
        return Assessments(outcomes, lower=lower, upper=upper).natural_extension()

    @staticmethod
    def from_constraints(
        outcomes: Iterable[Label], constraints: LinearConstraints
    ) -> CredalSet[Label]:
        """The set that `constraints` describes.

        Parameters
        ----------
        outcomes
            All possible outcomes, in the order of the constraints' columns.
        constraints
            The set. If it is empty, that is a `SolverError`.

        Returns
        -------
        CredalSet
            The model.
        """
        labels = read_outcomes(outcomes)
        if not isinstance(constraints, LinearConstraints):
            raise InvalidTypeError(
                f"constraints must be LinearConstraints, not {type(constraints).__name__}"
            )
        if constraints.size != len(labels):
            raise InvalidValueError(
                f"constraints is for {constraints.size} outcomes, and outcomes lists "
                f"{len(labels)}; give one for each column"
            )
        constraints.minimisers(np.zeros((1, len(labels))))
        return CredalSet(labels, constraints)

    @property
    def outcomes(self) -> tuple[T, ...]:
        return self._outcomes

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    @cached_property
    def linear_constraints(self) -> LinearConstraints:
        if isinstance(self._form, LinearConstraints):
            return self._form
        return LinearConstraints.from_vertices(self._form)

    @property
    def vertices(self) -> FloatArray | None:
        return self._form.vertices if isinstance(self._form, LinearConstraints) else self._form

    def minimisers(self, rows: Matrix) -> FloatArray:
        if isinstance(vertices := self._form, LinearConstraints):
            return vertices.minimisers(rows)
        gambles = matrix_of(rows, "rows", len(self._outcomes))
        best = in_chunks(lambda chunk: (chunk @ vertices.T).argmin(axis=1), gambles, len(vertices))
        return vertices[best.astype(np.int64)]

    def _lower(self, rows: FloatArray) -> FloatArray:
        if isinstance(vertices := self._form, LinearConstraints):
            return vertices.lower_expectations(rows)
        return in_chunks(lambda chunk: (vertices @ chunk.T).min(axis=0), rows, len(vertices))

    @overload
    def given(self, event: Event[T]) -> CredalSet[T]: ...
    @overload
    def given(self: CredalSet[int], event: Event[float]) -> CredalSet[int]: ...
    def given(self, event: Event[T] | Event[float]) -> CredalSet[T] | CredalSet[int]:
        inside = possible_members(self, cast(Event[T], event))
        if isinstance(self._form, LinearConstraints):
            if (chance := -self.lower_expectation(-inside.astype(np.float64))) < SOLVER_TOLERANCE:
                raise SolverError(
                    f"the event has upper probability {chance:.2g}, too little for a linear "
                    "programme to condition on; use from_vertices, or assess within the event"
                )
            return CredalSet(self._outcomes, self._form.given(inside), self.sources)
        return CredalSet(self._outcomes, conditioned(self._form, inside), self.sources)

    def __repr__(self) -> str:
        outcomes = listing(map(repr, self._outcomes), len(self._outcomes))
        form = self._form
        made_of = repr(form) if isinstance(form, LinearConstraints) else f"{len(form)} vertices"
        return f"CredalSet([{outcomes}], {made_of})"
