"""Trials that succeed or fail, given as columns or as a 2 × 2 table."""

import numpy as np

from impprob import InvalidTypeError, InvalidValueError, PredictiveModel
from impprob.npi._reproducibility._test import MOST_OBSERVATIONS, TestData
from impprob.npi._samples import Sample
from impprob.toolkit import IntArray, require_size
from impprob.toolkit._arrays import real_array


def require_successes(samples: tuple[Sample, ...]) -> tuple[Sample, ...]:
    """The samples, if they hold only 0 and 1."""
    for name, sample in zip("xy", samples, strict=False):
        if (other := (sample.values != 0) & (sample.values != 1)).any():
            raise InvalidValueError(
                f"{name} holds {sample.values[other][0]:g}, but a trial is 0 or 1, or false or "
                f"true; pass {name} == value, for the value that is a success"
            )
    return samples


def read_table(x: TestData, otherwise: str) -> IntArray:
    """The counts of a 2 × 2 table; `otherwise` names the other form of the data."""
    table = None if isinstance(x, PredictiveModel) else real_array(x, "x")
    if table is None or table.shape != (2, 2):
        raise InvalidTypeError(
            f"x is not a 2 × 2 table of counts; pass one, or {otherwise} x and y"
        )
    if (wrong := (table < 0) | (table % 1 != 0)).any():
        raise InvalidValueError(f"x holds {table[wrong][0]:g}; a table holds counts of trials")
    require_size(table.sum(), 2 * MOST_OBSERVATIONS, "observations", "use a smaller sample")
    return table.astype(np.int64)
