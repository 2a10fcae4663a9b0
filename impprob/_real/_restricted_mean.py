"""The mean up to a horizon, E[min(X, t)], for many horizons at once."""

import numpy as np

from impprob._algebra._model import PredictiveModel
from impprob._algebra._real_gambles import piecewise_linear
from impprob._algebra._results import ArrayBounds, LowerUpperExpectation
from impprob._real._laws import Steps
from impprob.toolkit import FloatArray
from impprob.toolkit._types import weakest


def mean_up_to(law: Steps, t: FloatArray) -> FloatArray:
    """The sum of x P(X = x) over x < t, plus t P(X ≥ t)."""
    ranks = np.asarray(law.values.searchsorted(t))
    values = law.values[: ranks.max(initial=0)]
    # A mass at -∞ decides the mean even if it has underflowed.
    masses = np.where(np.isinf(values), 1, law.masses.probabilities[: len(values)])
    sums = np.append(0, np.cumsum(values * masses))
    return np.asarray(sums[ranks] + t * law.masses.as_floats(law.masses.after(ranks)))


def by_expectation(
    model: PredictiveModel[float], t: FloatArray
) -> LowerUpperExpectation | ArrayBounds:
    """The expectation of min(X, t) for each horizon in turn, with the errors that it has."""
    means = [model.expectation(piecewise_linear([x], [x], slopes=(1, 0))) for x in t.flat]
    if t.ndim == 0:
        return means[0]
    method = weakest(model.method, *(mean.method for mean in means))
    errors = [mean.error for mean in means if mean.error is not None]
    pairs = [mean.standard_errors for mean in means if mean.standard_errors is not None]
    return ArrayBounds(
        np.reshape([mean.lower for mean in means], t.shape),
        np.reshape([mean.upper for mean in means], t.shape),
        method=method,
        error=max(errors, default=None) if method == "approximate" else None,
        standard_errors=np.transpose(pairs).reshape(2, *t.shape)
        if 0 < t.size == len(pairs)
        else None,
    )
