"""A new kind of event: sets of angles on a circle, in degrees."""

import attrs

from impprob import Event, IntervalSet, between


@attrs.frozen(eq=False)  # `Event` compares events as sets
class Arcs(Event[float]):
    degrees: IntervalSet  # within [0, 360)

    def __contains__(self, angle: float, /) -> bool:
        return angle % 360 in self.degrees

    def __invert__(self) -> "Arcs":
        return Arcs(between(0, 360, closed="left") & ~self.degrees)

    def __and__(self, other: Event[float], /) -> "Arcs":
        return Arcs(self.degrees & (other.degrees if isinstance(other, Arcs) else other))

    @property
    def is_empty(self) -> bool:
        return self.degrees.is_empty


def arc(start: float, stop: float) -> Arcs:
    """The angles met in turning clockwise from `start` to `stop`, both left out."""
    a, b = start % 360, stop % 360
    return Arcs(between(a, b, closed="neither")) if a < b else ~Arcs(between(b, a))
