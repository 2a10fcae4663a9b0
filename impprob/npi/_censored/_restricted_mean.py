"""The mean lifetime up to a horizon."""

from __future__ import annotations

from typing import overload

import numpy as np

from impprob import ArrayBounds, LowerUpperExpectation, RealModel, Steps
from impprob.npi._censored._reading import Scalar
from impprob.toolkit import Data, FloatArray
from impprob.toolkit._arrays import real_array


class CensoredModel(RealModel):
    """A model of censored data. Its mean is often unbounded, but its restricted mean is not."""

    @overload
    def restricted_mean(self, t: Scalar) -> LowerUpperExpectation: ...
    @overload
    def restricted_mean(self, t: Data) -> ArrayBounds: ...
    def restricted_mean(self, t: Scalar | Data) -> LowerUpperExpectation | ArrayBounds:
        """Bounds on E[min(X, t)]: for a lifetime, the area under the survival curve up to `t`.

        Parameters
        ----------
        t
            The horizon, or an array of them.

        Returns
        -------
        LowerUpperExpectation or ArrayBounds
            The bounds, in the shape of `t`. The lower is -∞ if the support has no lower end.

        Examples
        --------
        >>> from impprob import npi
        >>> npi.RightCensored([1, 2, 3, 4, 5], [1, 1, 0, 0, 1]).restricted_mean(4)
        [2.44444, 3.16667]
        """
        horizons = real_array(t, "t")
        lower, upper = (_mean_up_to(law, horizons) for law in self.envelope.steps[:2])
        if horizons.ndim == 0:
            return LowerUpperExpectation(float(lower), float(upper), method=self.method)
        return ArrayBounds(np.minimum(lower, upper), upper, method=self.method)


def _mean_up_to(law: Steps, t: FloatArray) -> FloatArray:
    """The sum of x P(X = x) over x < t, plus t P(X ≥ t)."""
    ranks = law.values.searchsorted(t)
    reach = ranks.max(initial=0)
    sums = np.append(0, np.cumsum(law.values[:reach] * law.masses.probabilities[:reach]))
    return np.asarray(sums[ranks] + t * law.masses.as_floats(law.masses.after(np.asarray(ranks))))
