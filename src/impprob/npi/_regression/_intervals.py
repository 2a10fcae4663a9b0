"""Prediction intervals at many points."""

import math

import attrs
import numpy as np

from impprob import ArrayBounds, LowerUpperProbability, PredictionInterval, RandomIntervals
from impprob.toolkit import BoolArray, FloatArray, Method, Side, array_key, read_only


@attrs.frozen
class Ranks:
    """Which of n sorted cut points end an interval, from 0; `None` for an infinite end."""

    lower: int | None
    upper: int | None
    lower_probability: float

    @classmethod
    def of(cls, n: int, level: float, side: Side) -> "Ranks":
        # The interval of a model whose cut points are their own ranks.
        ranks = np.arange(-1.0, n + 1)
        ranks[[0, -1]] = -math.inf, math.inf
        found = RandomIntervals.from_cut_points(ranks).prediction_interval(level, side)
        lower, upper = (None if math.isinf(end) else int(end) for end in (found.lower, found.upper))
        return cls(lower, upper, found.lower_probability)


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

    def _rows(self) -> list[tuple[str, str]]:
        rows = [*super()._rows()[:2], ("level", f"{self.lower_probability:.6g}")]
        outer = f"at {self.outer.sum()} of {len(self)} points"
        return rows + [("outer", outer)] * (self.method == "outer")
