"""The strong product of two models."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise, product
from typing import TypeVar, cast

import attrs

from impprob._algebra._dependence import DerivedModel, Part, require_independent
from impprob._algebra._events import Event, one_of
from impprob._algebra._gambles import Gamble, StepGamble, Table
from impprob._algebra._intervals import IntervalSet
from impprob._algebra._model import PredictiveModel, top_sets
from impprob._algebra._results import LowerUpperExpectation, LowerUpperProbability
from impprob._algebra._tuples import ANYTHING, Box, Side, TupleEvent
from impprob._finite._model import FiniteModel
from impprob._joint._extreme import Extreme
from impprob._joint._half_planes import exceeding
from impprob._joint._pair_model import PairModel
from impprob._joint._regions import Region, region_bounds
from impprob._joint._sum import Sum
from impprob._real._model import RealModel
from impprob.toolkit import Number
from impprob.toolkit._errors import UnsupportedError

A = TypeVar("A")
B = TypeVar("B")

_Found = tuple[Number, Number, bool]  # lower, upper, and whether they are the best bounds


@attrs.frozen(init=False)
class Pair(DerivedModel[tuple[A, B]], PairModel[A, B]):
    """The joint model of two unrelated quantities, X from `first` and Y from `second`.

    Rectangles are exact for any models. Events that grow with one quantity and shrink with
    the other, such as `first_larger()`, are exact for 2-monotone models. The rest is `"outer"`.
    """

    first: PredictiveModel[A]
    second: PredictiveModel[B]

    def __init__(
        self,
        first: PredictiveModel[A],
        second: PredictiveModel[B],
        *,
        assume_independent: bool = False,
    ) -> None:
        parts = {"the first model": first, "the second model": second}
        require_independent(parts, assume_independent=assume_independent)  # type: ignore[arg-type]
        object.__setattr__(self, "first", first)
        object.__setattr__(self, "second", second)

    @property
    def parents(self) -> Sequence[Part]:
        return self.first, self.second

    def lower_probability(self, event: Event[tuple[A, B]]) -> Number:
        return self._find(event)[0]

    def upper_probability(self, event: Event[tuple[A, B]]) -> Number:
        return self._find(event)[1]

    def probability(self, event: Event[tuple[A, B]]) -> LowerUpperProbability:
        lower, upper, exact = self._find(event)
        return self.as_probability(lower, upper, exact=exact)

    def expectation(self, gamble: Gamble[tuple[A, B]] | None = None) -> LowerUpperExpectation:
        """Bounds for a sum of indicators or, on two finite models, for a table on all pairs."""
        x, y = self.first, self.second
        if isinstance(gamble, Table) and isinstance(x, FiniteModel) and isinstance(y, FiniteModel):
            pairs = list(dict.fromkeys([*product(x.outcomes, y.outcomes), *gamble.payoffs]))
            gamble = StepGamble.of(zip(gamble.at(pairs).tolist(), map(one_of, pairs), strict=True))
        return super().expectation(gamble)

    def sum(self) -> RealModel:
        """The model of X + Y."""
        return Sum.of(self._real_terms)

    def difference(self) -> RealModel:
        """The model of X - Y."""
        return Sum.of(self._real_terms[:1], subtracted=self._real_terms[1:])

    def minimum(self) -> RealModel:
        """The model of the lesser of X and Y.

        Returns
        -------
        RealModel
            Its lower and upper survival curves are the products of those of X and Y.
        """
        return Extreme(self._real_terms, greatest=False)

    def maximum(self) -> RealModel:
        """The model of the greater of X and Y.

        Returns
        -------
        RealModel
            Its lower and upper cdfs are the products of those of X and Y.
        """
        return Extreme(self._real_terms, greatest=True)

    @property
    def _real_terms(self) -> tuple[RealModel, RealModel]:
        return real_view(self.first), real_view(self.second)

    def _find(self, event: Event[tuple[A, B]]) -> _Found:
        region = cast(Region, TupleEvent.of(event, 2))
        half_plane = _half_plane(region)
        if half_plane is None and all(difference.is_sure for difference, _, _ in region.boxes):
            return self._rectangles(region.boxes)
        x, y = real_view(self.first), real_view(self.second)
        real_ties = x.discrete and y.discrete
        if half_plane is None:
            found: _Found = region_bounds(x.envelope, y.envelope, region, real_ties=real_ties)
        else:
            first_is_larger, margin, or_equal = half_plane
            larger, smaller = (x, y) if first_is_larger else (y, x)
            found = exceeding(
                larger.envelope, smaller.envelope, margin, or_equal=or_equal, real_ties=real_ties
            )
        lower, upper, exact = found
        return lower, upper, exact and x.attains_envelope and y.attains_envelope

    def _rectangles(self, boxes: tuple[Box, ...]) -> _Found:
        """Bound Y's section on each cell of X, then integrate those bounds over X."""
        x, y = cast(PredictiveModel[float], self.first), cast(PredictiveModel[float], self.second)
        cells = _cells(boxes)
        sections = {section: _ask(y, section) for section in cells}
        methods = [answer.method for answer in sections.values()]

        def integral(end: int) -> Number:
            ordered = sorted(cells, key=lambda section: sections[section].ends[end])
            tops = [x.probability(top) for top in top_sets([cells[s] for s in ordered])]
            methods.extend(top.method for top in tops)
            values = [sections[section].ends[end] for section in ordered]
            return _choquet(values, [top.ends[end] for top in tops])

        lower, upper = integral(0), integral(1)
        proper = [section for section in cells if not (section.is_empty or section.is_sure)]
        nested = all(a <= b or b <= a for a, b in combinations(proper, 2))
        exact = (x.two_monotone or len(cells) <= 2) and (
            len(proper) <= 1 or (nested and y.two_monotone)
        )
        return lower, upper, exact and "outer" not in methods


def _choquet(values: Sequence[Number], at_least: Sequence[Number]) -> Number:
    """The integral of rising `values`, given the probability of reaching each but the first."""
    rises = (high - low for low, high in pairwise(values))
    return sum((rise * p for rise, p in zip(rises, at_least, strict=True)), values[0])


def _ask(model: PredictiveModel[float], event: Side) -> LowerUpperProbability:
    if event.is_empty or event.is_sure:
        return LowerUpperProbability(Fraction(event.is_sure), Fraction(event.is_sure))
    return model.probability(event)


def _cells(boxes: tuple[Box, ...]) -> dict[Side, Side]:
    """Each distinct set of y that the boxes allow, with the set of x at which they do."""
    cells = {~ANYTHING: ANYTHING}
    for _, x_side, y_side in boxes:
        split: dict[Side, Side] = {}
        for section, cell in cells.items():
            for new_section, part in ((section | y_side, cell & x_side), (section, cell & ~x_side)):
                if not part.is_empty:
                    split[new_section] = split.get(new_section, ~ANYTHING) | part
        cells = split
    return cells


def _half_plane(region: Region) -> tuple[bool, float, bool] | None:
    """Whether X is the larger one, the margin, and whether equality counts; else `None`."""
    if len(region.boxes) != 1:
        return None
    difference, x_side, y_side = region.boxes[0]
    if not (isinstance(difference, IntervalSet) and x_side.is_sure and y_side.is_sure):
        return None
    only, *others = difference.intervals
    if others or math.isinf(only.left) == math.isinf(only.right):
        return None
    if math.isinf(only.right):
        return True, only.left, only.left_closed
    return False, -only.right, only.right_closed


def real_view(model: PredictiveModel[A]) -> RealModel:
    """The model as a real-valued one, for events that compare it with another."""
    if isinstance(model, RealModel):
        return model
    if isinstance(model, FiniteModel):
        return model.as_real()
    raise UnsupportedError(
        f"the outcomes of {type(model).__name__} are not numbers, so they cannot be compared"
    )
