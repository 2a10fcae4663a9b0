"""Stated bounds on events and gambles: can they all hold, and is each the best that follows?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar, cast

import attrs
import numpy as np

from impprob._algebra._events import Event
from impprob._algebra._gambles import Gamble
from impprob._finite._base import Weights, read_outcomes
from impprob._finite._belief import BeliefFunction
from impprob._finite._programmes import LinearConstraints, require_coefficients
from impprob._finite._vectors import expectations, or_one
from impprob.toolkit import FloatArray, IntArray, array_key, read_only, read_proportion
from impprob.toolkit._errors import ImpprobError, InvalidTypeError, InvalidValueError
from impprob.toolkit._reports import Report, Table
from impprob.toolkit._scalars import real_number
from impprob.toolkit._tolerances import SOLVER_TOLERANCE
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from impprob._finite._credal_set import CredalSet

T = TypeVar("T")

Subject: TypeAlias = Event[T] | Gamble[T]
Prices: TypeAlias = Mapping[Subject[T], float] | Weights[Subject[T]]
"""Bounds on the probabilities of events and on the expectations of gambles."""

_End: TypeAlias = Literal["lower", "upper"]
_SIGN: dict[_End, int] = {"lower": 1, "upper": -1}
_MOST_NAMED = 20
_FIRST_BATCH = 8


class SureLossError(InvalidValueError):
    """No mass function meets the assessments. The message names some that conflict."""


@attrs.frozen(init=False, repr=False)
class Assessments(Value, Report, Generic[T]):
    """Lower and upper bounds on the probabilities of events and the expectations of gambles.

    Parameters
    ----------
    outcomes
        All possible outcomes.
    lower, upper
        Mappings from events to bounds on their probabilities, and from gambles to bounds on
        their expectations.

    Notes
    -----
    The bounds avoid sure loss if some mass function meets them all. They are coherent if each
    is also attained by one that does. The least expectation over all such mass functions is
    their natural extension.

    References
    ----------
    Walley (1991), Statistical Reasoning with Imprecise Probabilities, Chapman and Hall.

    Examples
    --------
    >>> from impprob import one_of
    >>> stated = Assessments("a b c".split(), lower={one_of("a"): 0.5}, upper={one_of("b"): 0.9})
    >>> stated.avoids_sure_loss, stated.is_coherent
    (True, False)
    >>> stated.corrected()
    Assessments
      P({'a'})  ≥  0.5
      P({'b'})  ≤  0.5
    """

    outcomes: tuple[T, ...]
    _subjects: tuple[tuple[_End, Subject[T]], ...]
    # Each says `row @ p >= bound`, so an upper bound is held with its sign changed.
    _rows: FloatArray = attrs.field(eq=False)
    _bounds: FloatArray = attrs.field(eq=array_key)

    def __init__(
        self,
        outcomes: Iterable[T],
        *,
        lower: Prices[T] | None = None,
        upper: Prices[T] | None = None,
    ) -> None:
        labels = read_outcomes(outcomes)
        stated = [*_entries("lower", lower), *_entries("upper", upper)]
        require_coefficients(len(stated) * len(labels))
        vacuous = BeliefFunction({labels: 1.0})
        rows, bounds = np.empty((len(stated), len(labels))), np.empty(len(stated))
        for i, (end, subject, bound) in enumerate(stated):
            try:
                if isinstance(subject, Event):
                    row, bound = (
                        1.0 * vacuous.members(subject),
                        float(read_proportion(bound, "its bound")),
                    )
                else:
                    row, bound = vacuous.payoffs(subject), real_number(bound, "its bound")
            except ImpprobError as error:
                raise type(error)(f"{end}[{subject!r:.60}]: {error}") from None
            rows[i], bounds[i] = _SIGN[end] * row, _SIGN[end] * bound
        subjects = tuple((end, subject) for end, subject, _ in stated)
        self.__attrs_init__(labels, subjects, read_only(rows), read_only(bounds))

    @property
    def lower(self) -> dict[Subject[T], float]:
        """The lower bounds."""
        return self._prices("lower")

    @property
    def upper(self) -> dict[Subject[T], float]:
        """The upper bounds."""
        return self._prices("upper")

    @property
    def avoids_sure_loss(self) -> bool:
        """Whether some mass function meets all the bounds."""
        return not len(self._verdict[1])

    @cached_property
    def conflict(self) -> Assessments[T] | None:
        """Bounds that incur sure loss together, but not if any one is dropped; or `None`."""
        if self.avoids_sure_loss:
            return None
        masses, guilty = self._verdict
        needed = self._needed(masses, guilty)
        while suspects := [i for i in guilty.tolist() if i not in needed]:
            masses, fewer = self._search(guilty[guilty != suspects[0]])
            if len(fewer):
                guilty = fewer
                needed |= self._needed(masses, guilty)
            else:
                needed.add(suspects[0])
        return self._with(guilty, self._bounds)

    @property
    def is_coherent(self) -> bool:
        """Whether they avoid sure loss, and no bound can be tightened by using the others."""
        return self.avoids_sure_loss and bool((self._tightest == self._bounds).all())

    def corrected(self) -> Assessments[T]:
        """Each bound made as tight as all of them imply.

        Returns
        -------
        Assessments
            Coherent bounds that allow the same mass functions.
        """
        return self._with(np.arange(len(self._bounds)), self._tightest)

    def natural_extension(self) -> CredalSet[T]:
        """The model of every mass function that meets the bounds.

        Returns
        -------
        CredalSet
            The model. If there is no such mass function, that is a `SureLossError`.
        """
        from impprob._finite._credal_set import CredalSet

        return CredalSet(self.outcomes, self._constraints)

    def to_dict(self) -> dict[str, object]:
        """The bounds as columns, with one row for each.

        Returns
        -------
        dict
            `subject`, the event or gamble as text; `side`, "lower" or "upper"; and `bound`.
        """
        signs = [_SIGN[end] for end, _ in self._subjects]
        return {
            "subject": [_subject_text(subject) for _, subject in self._subjects],
            "side": [end for end, _ in self._subjects],
            "bound": (self._bounds * signs + 0.0).tolist(),
        }

    @cached_property
    def _constraints(self) -> LinearConstraints:
        if len(guilty := self._verdict[1]):
            # Trimming costs a programme for each bound, and a long list is cut short anyway.
            conflict = self.conflict if len(guilty) <= _MOST_NAMED else None
            cells = (self._with(guilty, self._bounds) if conflict is None else conflict)._cells()
            listed = "; ".join(map(" ".join, cells[:_MOST_NAMED]))
            if len(cells) > _MOST_NAMED:
                listed += f" and {len(cells) - _MOST_NAMED} more (see Assessments.conflict)"
            raise SureLossError(
                f"the assessments incur sure loss, as no mass function has {listed}. "
                "Weaken or drop one of these"
            )
        # Give way by the rounding that the verdict forgave, so that the set is not empty.
        bounds = np.minimum(self._bounds, self._rows @ self._verdict[0])
        return LinearConstraints.from_bounds(self._rows, np.maximum(bounds, self._rows.min(axis=1)))

    @cached_property
    def _scales(self) -> FloatArray:
        """The range of each gamble, widened where rounding is a real share of it."""
        return or_one(np.ptp(self._rows, axis=1) + 1e-6 * np.abs(self._rows).max(axis=1))

    @cached_property
    def _tightest(self) -> FloatArray:
        constraints, rows, tightest = self._constraints, self._rows, self._bounds.copy()
        open_, batch = np.arange(len(rows)), _FIRST_BATCH
        while len(open_):
            asked, open_ = open_[:batch], open_[batch:]
            members = constraints.minimisers(rows[asked])
            implied = expectations(members, rows[asked])
            near = self._bounds + SOLVER_TOLERANCE * self._scales
            tightest[asked] = np.where(implied > near[asked], implied, tightest[asked])
            # A member that attains one bound attains many, and those need no programme.
            open_ = open_[(members @ rows[open_].T > near[open_]).all(axis=0)]
            batch += batch // 4
        return tightest

    @cached_property
    def _verdict(self) -> tuple[FloatArray, IntArray]:
        return self._search(np.arange(len(self._bounds)))

    def _search(self, chosen: IntArray) -> tuple[FloatArray, IntArray]:
        """The mass function that best meets the chosen bounds, and those that conflict, if any."""
        size = len(self.outcomes)
        if not len(chosen):
            return np.full(size, 1 / size), chosen
        everything = LinearConstraints.from_bounds(np.empty((0, size)), [])
        margin, masses, stakes = everything.best_margin(self._gains(chosen))
        return masses, chosen[(stakes > 0) & (margin < -SOLVER_TOLERANCE)]

    def _gains(self, chosen: IntArray) -> FloatArray:
        gains = (self._rows[chosen] - self._bounds[chosen, None]) / self._scales[chosen, None]
        # Clipping only touches bounds so far out of range that all outcomes agree on them.
        return np.asarray(np.clip(gains, -2, 2))

    def _needed(self, masses: FloatArray, guilty: IntArray) -> set[int]:
        """Some of the guilty bounds without which the others can be met, found with no programme.

        On the outcomes that the best compromise `masses` uses, solve for all but one as equations.
        """
        gains = self._gains(guilty)[:, masses > 0]
        trials = np.maximum(-np.linalg.pinv(gains), 0)
        margins = gains @ trials + SOLVER_TOLERANCE * trials.sum(axis=0)
        np.fill_diagonal(margins, np.inf)
        return set(guilty[(margins > 0).all(axis=0)].tolist())

    def _with(self, chosen: IntArray, bounds: FloatArray) -> Assessments[T]:
        made: Assessments[T] = object.__new__(Assessments)
        subjects = tuple(self._subjects[i] for i in chosen)
        made.__attrs_init__(
            self.outcomes, subjects, read_only(self._rows[chosen]), read_only(bounds[chosen])
        )
        return made

    def _prices(self, wanted: _End) -> dict[Subject[T], float]:
        stated = zip(self._subjects, self._bounds.tolist(), strict=True)
        return {subject: _SIGN[end] * b + 0.0 for (end, subject), b in stated if end == wanted}

    def _cells(self, spec: str = "") -> list[tuple[str, str, str]]:
        return [
            (_subject_text(subject), sign, format(bound, spec or ".10g"))
            for sign, prices in (("≥", self.lower), ("≤", self.upper))
            for subject, bound in prices.items()
        ]

    def _table(self, spec: str) -> Table:
        return "Assessments", self._cells(spec)


def _subject_text(subject: Subject[T]) -> str:
    return f"{'P' if isinstance(subject, Event) else 'E'}({subject!r})"


def _entries(end: _End, prices: Prices[T] | None) -> list[tuple[_End, Subject[T], float]]:
    if prices is None:
        return []
    if not isinstance(prices, Mapping):
        raise InvalidTypeError(f"{end} must map events and gambles to bounds, not {prices!r:.60}")
    for subject in cast("Iterable[object]", prices):
        if not isinstance(subject, Event | Gamble):
            raise InvalidTypeError(
                f"{end} has the key {subject!r:.60}; use an event such as one_of(...), "
                "or a gamble such as table({...})"
            )
    return [(end, subject, bound) for subject, bound in prices.items()]
