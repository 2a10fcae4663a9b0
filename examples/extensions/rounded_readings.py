"""A real-valued model: one of some readings, each known only to the nearest `step`."""

import attrs
import numpy as np

from impprob import IntervalModel, RandomIntervals


@attrs.frozen
class RoundedReadings(IntervalModel):
    readings: tuple[float, ...]
    step: float

    @property
    def intervals(self) -> RandomIntervals:
        centres = np.array(self.readings)
        return RandomIntervals(centres - self.step / 2, centres + self.step / 2, closed="left")
