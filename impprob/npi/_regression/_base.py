"""What the regression models share: their responses, and the step from cut points to a model."""

from collections.abc import Hashable
from functools import cached_property

import attrs
import numpy as np

from impprob import InvalidValueError, RandomIntervals
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._regression._covariates import Covariates
from impprob.npi._regression._rounding import is_recognised, recognise, tie
from impprob.toolkit import BoolArray, Data, FloatArray, array_key
from impprob.toolkit._arrays import read_support, require_in_support
from impprob.toolkit._types import Closed
from impprob.toolkit._values import Value

NEEDS_ONE_COVARIATE = (
    "this needs one covariate that is a number; draw one prediction with plot.cdf(model.at(x0))"
)
_OUTWARDS = np.array([[-1.0], [1.0]])


@attrs.frozen(eq=False)
class Cuts:
    """The cuts at one new point: sorted `points`, and bounds for the rows that have none."""

    points: FloatArray
    errors: float | FloatArray
    """How far rounding may have moved each point."""
    blur: float | FloatArray | None
    """For a fit whose residuals are all rounding error, the size of that error."""
    lows: FloatArray = attrs.field(factory=lambda: np.empty(0))
    highs: FloatArray = attrs.field(factory=lambda: np.empty(0))


@attrs.frozen(repr=False)
class RegressionBase(Value):
    """The responses of a regression, and the way from its cut points to a prediction."""

    y: FloatArray = attrs.field(eq=array_key)
    """The responses."""
    support: tuple[float, float]
    """The least and the greatest possible response."""
    response_name: str | None = attrs.field(eq=False)
    """The name of the column of responses, if it had one."""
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
        responses = self.y.copy()
        responses.sort()
        return responses

    def _model(self, cuts: Cuts) -> RandomIntervals:
        """A(n) on the cut points. Mass that would lie beyond the support lies on its edge."""
        points, (low, high) = self._settled(cuts), self.support
        blur = np.zeros(1) if cuts.blur is None else self._blur(points, cuts.blur)
        if not (len(cuts.lows) or blur.any()):
            ends = np.concatenate([[low], self._in_support(points), [high]])
            return RandomIntervals.from_cut_points(ends, sources=(self,))
        # The j-th cut lies between the j-th lowest bound from below and the j-th from above.
        left = self._in_support(np.sort(np.concatenate([[low], points - blur, cuts.lows])))
        right = self._in_support(np.sort(np.concatenate([points + blur, cuts.highs, [high]])))
        tied = (np.diff(self._in_support(np.concatenate([[low], points, [high]]))) == 0).any()
        closed: Closed = "both" if tied else "neither"
        return RandomIntervals(left, right, closed=closed, method="outer", sources=(self,))

    def _all_cut_points(self, cuts: Cuts) -> FloatArray:
        if len(cuts.lows):
            raise InvalidValueError(
                f"x0 is outside the range for prediction: the new residual does not cross "
                f"{len(cuts.lows)} of the {self.n} others exactly once, so those have no cut "
                "point; at(x0) and prediction_interval give wider, valid answers"
            )
        return self._in_support(self._settled(cuts))

    def _settled(self, cuts: Cuts) -> FloatArray:
        """The cut points with their rounding undone."""
        # Ties come first, so that rounding cannot read two equal cuts as different numbers.
        return np.sort(recognise(tie(cuts.points, cuts.errors), cuts.errors, self._responses))

    def _ends(
        self,
        cuts: FloatArray,
        errors: float | FloatArray,
        blur: float | FloatArray | None,
        outer: BoolArray,
    ) -> tuple[FloatArray, BoolArray]:
        """A row of lower and a row of upper ends, read as `_model` does, and which are outer."""
        cuts = recognise(cuts, errors, self._responses)
        if blur is not None:
            blur = self._blur(cuts, blur)
            cuts, outer = cuts + blur * _OUTWARDS, outer | blur.any(axis=0)
        return self._in_support(cuts), outer

    def _blur(self, cuts: FloatArray, blur: float | FloatArray) -> FloatArray:
        """A perfect fit stakes nearly all its mass on one number, so a last place matters."""
        return np.where(is_recognised(cuts, blur, self._responses), 0.0, 2 * blur)

    def _in_support(self, values: FloatArray) -> FloatArray:
        return values if self.support == WHOLE_LINE else values.clip(*self.support)

    def _describe(self, *options: str) -> str:
        """The text of `repr`."""
        bounded = self.support != WHOLE_LINE
        support = ["support=({:g}, {:g})".format(*self.support)] * bounded
        return f"{type(self).__name__}({', '.join([*filter(None, options), *support])})"


def checked_support(
    support: tuple[float, float], y: Data, responses: FloatArray
) -> tuple[float, float]:
    """The support, once it is known that there are responses and that it holds them."""
    if not len(responses):
        raise InvalidValueError("too few rows: x and y have none, so there is nothing to fit")
    if support is WHOLE_LINE:
        return support
    low, high = support = read_support(support)
    if responses.min() < low or responses.max() > high:
        require_in_support(y, "y", support)
    return support
