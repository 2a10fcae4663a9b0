"""Prediction intervals at many points."""

import attrs

from impprob import ArrayBounds, LowerUpperProbability, PredictionInterval
from impprob.toolkit import BoolArray, FloatArray, Method, array_key, read_only
from impprob.toolkit._reports import html_table
from impprob.toolkit._scalars import tail_shares
from impprob.toolkit._types import Side


@attrs.frozen
class Ranks:
    """Which of n sorted cut points end an interval, from 0; `None` for an infinite end."""

    lower: int | None
    upper: int | None
    lower_probability: float

    @classmethod
    def of(cls, n: int, level: float, side: Side) -> "Ranks":
        """Each tail leaves out as many of the n + 1 intervals as its share allows."""
        below, above = (int(tail * (n + 1)) for tail in tail_shares(level, side))
        attained = (n + 1 - below - above) / (n + 1)
        return cls(below - 1 if below else None, n - above if above else None, attained)


@attrs.frozen(init=False, repr=False)
class PredictionIntervals(ArrayBounds):
    """A closed interval for each of many points. An index gives one `PredictionInterval`."""

    lower_probability: float
    """The level that every interval attains. Tied cut points can give one of them more."""
    outer: BoolArray = attrs.field(eq=array_key)
    """Which intervals are valid but perhaps wider than the best. `method` says if any is."""

    def __init__(
        self, lower: FloatArray, upper: FloatArray, lower_probability: float, outer: BoolArray
    ) -> None:
        method: Method = "outer" if outer.any() else "exact"
        self.__attrs_init__(lower, upper, lower_probability, read_only(outer.copy()), method=method)

    def __getitem__(self, index: int | tuple[int, ...]) -> PredictionInterval:
        # The other cut points are not at hand, so they might all be tied inside the interval.
        probability = LowerUpperProbability(self.lower_probability, 1, method="outer")
        method: Method = "outer" if self.outer[index] else "exact"
        lower, upper = float(self.lower[index]), float(self.upper[index])
        return PredictionInterval(lower, upper, probability, method=method)

    def __repr__(self) -> str:
        text = f"{ArrayBounds(self.lower, self.upper)!r}\nlevel {self.lower_probability:.6g}"
        outer = f"\nouter at {self.outer.sum()} of {len(self)} points"
        return text + outer * (self.method == "outer")

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, [[line] for line in repr(self).splitlines()])
