"""The expectation of a straight line, which needs only the mean."""

import attrs

from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation

_LONG_RUN = 2.0**64  # over a short one, a line's rise is lost in the rounding of a large offset


def at_mean(line: RealGamble, mean: LowerUpperExpectation) -> LowerUpperExpectation:
    """E g(X) = g(E X), for a gamble g that `is_linear`. Its slope scales the mean's errors."""
    start, stop, *ends = line.at([0, _LONG_RUN, mean.lower, mean.upper]).tolist()
    return attrs.evolve(mean * ((stop - start) / _LONG_RUN), lower=min(ends), upper=max(ends))
