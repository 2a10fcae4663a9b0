"""What both regression models share: their rows, and the step from cut points to a model."""

from collections.abc import Hashable
from functools import cached_property

import attrs
import numpy as np

from impprob import InvalidValueError, RandomIntervals
from impprob.npi._regression._covariates import Covariates
from impprob.npi._regression._rounding import recognise, tie
from impprob.toolkit import BoolArray, FloatArray, array_key
from impprob.toolkit._types import Closed
from impprob.toolkit._values import Value


@attrs.frozen(eq=False)
class Cuts:
    """The cuts at one new point: `points` as computed, and bounds for rows that have none."""

    points: FloatArray
    lows: FloatArray
    highs: FloatArray
    error: float
    """How far rounding may have moved a point."""
    perfect: bool
    """Whether the residuals are no larger than their own rounding."""


@attrs.frozen(repr=False)
class RegressionBase(Value):
    x: FloatArray = attrs.field(eq=array_key)
    """The covariates: one row for each observation, one column for each covariate."""
    y: FloatArray = attrs.field(eq=array_key)
    """The responses."""
    _covariates: Covariates

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.y)

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        """The names of the covariates, if they came with any."""
        return self._covariates.names

    @cached_property
    def _responses(self) -> FloatArray:
        return np.sort(self.y)

    def _model(self, cuts: Cuts) -> RandomIntervals:
        points = self._sorted(cuts)
        blur = self._blur(points, cuts.error) if cuts.perfect else np.zeros(1)
        if not (len(cuts.lows) or blur.any()):
            ends = np.concatenate([[-np.inf], points, [np.inf]])
            return RandomIntervals.from_cut_points(ends, sources=(self,))
        # The j-th cut lies between the j-th lowest bound from below and the j-th from above.
        left = np.sort(np.concatenate([[-np.inf], points - blur, cuts.lows]))
        right = np.sort(np.concatenate([points + blur, cuts.highs, [np.inf]]))
        tied = (points[1:] == points[:-1]).any()
        closed: Closed = "both" if tied else "neither"
        return RandomIntervals(left, right, closed=closed, method="outer", sources=(self,))

    def _all_cut_points(self, cuts: Cuts) -> FloatArray:
        if len(cuts.lows):
            raise InvalidValueError(
                f"x0 is outside the range for prediction: the new residual does not cross "
                f"{len(cuts.lows)} of the {self.n} others exactly once, so those have no cut "
                "point; at(x0) and prediction_interval give wider, valid answers"
            )
        return self._sorted(cuts)

    def _sorted(self, cuts: Cuts) -> FloatArray:
        # Ties come first, so that rounding cannot read two equal cuts as different numbers.
        return np.sort(recognise(tie(cuts.points, cuts.error), cuts.error, self._responses)[0])

    def _ends(
        self, cuts: FloatArray, errors: float | FloatArray, perfect: bool
    ) -> tuple[FloatArray, BoolArray]:
        """A row of lower and a row of upper ends, read as `_model` does, and which that widened."""
        cuts = recognise(cuts, errors, self._responses)[0]
        blur = self._blur(cuts, errors) if perfect else np.zeros_like(cuts)
        return cuts + blur * [[-1], [1]], blur > 0

    def _blur(self, cuts: FloatArray, error: float | FloatArray) -> FloatArray:
        """A perfect fit stakes nearly all its mass on one number, so a last place matters."""
        known = recognise(cuts, error, self._responses)[1] | np.isinf(cuts)
        return np.where(known, 0.0, error)
