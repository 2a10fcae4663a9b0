"""Tests of one sample, or of paired differences, against a hypothesised value."""

from __future__ import annotations

from typing import ClassVar

import attrs
import numpy as np

from impprob import InvalidValueError
from impprob.npi._reproducibility._test import ExactTest, Support
from impprob.toolkit import Data, FloatArray, NanPolicy
from impprob.toolkit._arrays import real_array, real_columns, require_in_support
from impprob.toolkit._rounding import subtraction_slack
from impprob.toolkit._scalars import real_number


@attrs.frozen
class OneSampleTest(ExactTest):
    """With a second column, the sample is the differences x - y."""

    _SAMPLES: ClassVar[tuple[int, ...]] = (1,)

    def _read(
        self, x: Data, y: Data | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[FloatArray, ...]:
        if y is None:
            return super()._read(x, y, support, nan_policy)
        first, second = real_columns({"x": x, "y": y}, nan_policy=nan_policy)
        with np.errstate(over="ignore"):
            require_in_support(real_array(first - second, "(x - y)"), "(x - y)", support)
        return first, second


def checked_median(value: float) -> float:
    return real_number(value, "median")


def centred(
    samples: tuple[FloatArray, ...], support: Support, centre: float
) -> tuple[FloatArray, FloatArray]:
    """The sample and then the support's ends, less `centre`; and how far each may be rounded.

    A value within its rounding error of the centre is exactly 0.
    """
    if not support[0] < centre < support[1]:
        raise InvalidValueError(
            f"the hypothesised value, {centre:g}, must lie strictly inside the support; widen that"
        )
    x, y = samples if len(samples) == 2 else (samples[0], 0.0)
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.append(x - y, support)
        slack = np.append(subtraction_slack(x, y), [0, 0]) + subtraction_slack(values, centre)
        values -= centre
    values[:-2][np.abs(values[:-2]) <= slack[:-2]] = 0
    return values, slack
