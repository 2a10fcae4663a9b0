"""A count: successes in `m` more trials, under Walley's imprecise beta-binomial model."""

import attrs
import numpy as np
from scipy.stats import betabinom

from impprob import FiniteModel
from impprob.toolkit import FloatArray


@attrs.frozen
class BetaBinomial(FiniteModel[int]):
    successes: int
    failures: int
    m: int
    s: float = 2

    @property
    def outcomes(self) -> tuple[int, ...]:
        return tuple(range(self.m + 1))

    def lower_expectation(self, values: FloatArray) -> float:
        def mean(t: FloatArray) -> FloatArray:  # under the prior Beta(s·t, s·(1 - t))
            a, b = self.successes + self.s * t[:, None], self.failures + self.s * (1 - t[:, None])
            return np.asarray(betabinom.pmf(np.arange(self.m + 1), self.m, a, b) @ values)

        # The mean is a polynomial in t, so it is least at an end or where its slope is zero.
        curve = np.polynomial.Chebyshev.interpolate(mean, self.m, domain=[0, 1])
        return float(curve(np.r_[0, 1, curve.deriv().roots().real.clip(0, 1)]).min())
