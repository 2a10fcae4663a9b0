"""A finite model: every mass function within a total variation distance of a guess."""

import attrs
import numpy as np

from impprob import FiniteModel
from impprob.toolkit import FloatArray


@attrs.frozen
class TotalVariation(FiniteModel[str]):
    labels: tuple[str, ...]
    guess: tuple[float, ...]
    distance: float

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.labels

    @property
    def two_monotone(self) -> bool:
        return True

    def lower_expectation(self, values: FloatArray) -> float:
        # Take mass from the best outcomes, up to the distance, and give it to the worst.
        best_first = np.argsort(-values)
        masses = np.array(self.guess)[best_first]
        moved = np.diff(np.minimum(masses.cumsum(), self.distance), prepend=0)
        return float((masses - moved) @ values[best_first] + moved.sum() * values.min())
