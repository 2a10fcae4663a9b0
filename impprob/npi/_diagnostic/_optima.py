"""What a search for thresholds returns."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs

from impprob import Event, Interval, IntervalSet, TupleEvent, below, one_of
from impprob.npi._diagnostic._counts import Criterion
from impprob.npi._diagnostic._report import Report, event_text
from impprob.toolkit import FloatArray, array_key
from impprob.toolkit._scalars import real_number
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from impprob.npi._diagnostic._two_groups import Diagnostic

_MOST_REGIONS_SHOWN = 5


@attrs.frozen(repr=False)
class CriterionProfile(Value):
    """A criterion at every threshold: it equals `values[j]` from `edges[j]` to `edges[j + 1]`.

    The outermost edges are infinite, and `closed` names the end that belongs to each stretch.
    Call the profile with a threshold to read it there.
    """

    edges: FloatArray = attrs.field(eq=array_key)
    values: FloatArray = attrs.field(eq=array_key)
    closed: Literal["left", "right"]

    def __call__(self, threshold: float) -> float:
        side: Literal["left", "right"] = "right" if self.closed == "left" else "left"
        stretch = self.edges.searchsorted(real_number(threshold, "threshold"), side) - 1
        return float(self.values[stretch])

    def __repr__(self) -> str:
        least, greatest = self.values.min(), self.values.max()
        return f"CriterionProfile({len(self.values)} stretches, from {least:.4g} to {greatest:.4g})"


@attrs.frozen(repr=False)
class BestThreshold(Report):
    """Every threshold at which a criterion is greatest, as the event `thresholds`.

    `value` is the criterion there, and `profile` the criterion everywhere.
    """

    thresholds: IntervalSet
    value: float
    profile: CriterionProfile
    criterion: Criterion
    diagnostic: Diagnostic

    @property
    def threshold(self) -> float:
        """One optimal threshold: the lowest that is an observed value, if any is."""
        edges, closed = self.profile.edges[1:-1], self.profile.closed
        observed = edges[self.thresholds.contains(edges)]
        if len(observed):
            return float(observed[0])
        return _member(self.thresholds.intervals[0], math.inf if closed == "right" else -math.inf)

    def _report(self) -> tuple[str, list[tuple[str, str]]]:
        return "Best threshold", [
            ("criterion", criterion_text(self.criterion)),
            ("thresholds", event_text(self.thresholds)),
            ("value", f"{self.value:.6g}"),
        ]


@attrs.frozen(repr=False)
class BestThresholdPair(Report):
    """Every pair of thresholds c1 < c2 at which a criterion is greatest, and its `value` there.

    Each of the `regions` is an event for c1 and one for c2; any c1 < c2 from the two is optimal.
    """

    regions: tuple[tuple[IntervalSet, IntervalSet], ...]
    value: float
    criterion: Criterion

    @cached_property
    def thresholds(self) -> Event[tuple[float, float]]:
        """All optimal pairs as one event, so that `(c1, c2) in best.thresholds` can be asked."""
        boxes = tuple(
            (below(0) if _overlap(first, second) else ~one_of(), first, second)
            for first, second in self.regions
        )
        return TupleEvent(2, boxes)

    @property
    def pair(self) -> tuple[float, float]:
        """One optimal pair, of observed values where it can be."""
        first, second = self.regions[0]
        c1 = _member((first & below(second.intervals[-1].right)).intervals[0], -math.inf)
        start = next(stretch.left for stretch in second.intervals if stretch.right > c1)
        return c1, max(start, math.nextafter(c1, math.inf))

    def _report(self) -> tuple[str, list[tuple[str, str]]]:
        texts = [
            f"c1 in {event_text(first)}, c2 in {event_text(second)}"
            + ", c1 < c2" * _overlap(first, second)
            for first, second in self.regions[:_MOST_REGIONS_SHOWN]
        ]
        if more := len(self.regions) - len(texts):
            texts.append(f"{more} more regions")
        return "Best pair of thresholds", [
            ("criterion", criterion_text(self.criterion)),
            *(("or" if position else "thresholds", text) for position, text in enumerate(texts)),
            ("value", f"{self.value:.6g}"),
        ]


def criterion_text(criterion: Criterion) -> str:
    return getattr(criterion, "__name__", None) or repr(criterion)


def _overlap(first: IntervalSet, second: IntervalSet) -> bool:
    return bool(first.boundaries[0][-1] > second.boundaries[0][0])


def _member(stretch: Interval, outwards: float) -> float:
    """The closed end of a stretch; if it has none, a threshold beyond all the data."""
    if stretch.left_closed:
        return stretch.left
    end = stretch.left if outwards > 0 else stretch.right
    return end + math.copysign(max(1.0, math.ulp(end)), outwards) if math.isfinite(end) else 0.0
