"""Tests of one sample, or of paired differences, against a hypothesised value."""

from __future__ import annotations

from typing import ClassVar

import attrs
import numpy as np

from impprob import InvalidTypeError, InvalidValueError, PredictiveModel
from impprob.npi._reproducibility._test import LevelTest, TestData
from impprob.npi._samples import Sample, SampleData, Support
from impprob.toolkit import FloatArray, NanPolicy
from impprob.toolkit._arrays import real_array, real_columns, require_aligned, require_in_support
from impprob.toolkit._rounding import as_decimals
from impprob.toolkit._scalars import real_number
from impprob.toolkit._scales import in_declared_order

_HALF_A_DIGIT = np.finfo(np.float64).eps / 2


@attrs.frozen
class OneSampleTest(LevelTest):
    """With a second column, the sample is the differences x - y."""

    _SAMPLES: ClassVar[tuple[int, ...]] = (1,)

    @property
    def _compares_pairs_by_order(self) -> bool:
        return False

    def _read(
        self, x: TestData, y: SampleData | None, support: Support, nan_policy: NanPolicy
    ) -> tuple[Sample, ...]:
        if y is None:
            return super()._read(x, y, support, nan_policy)
        if isinstance(x, PredictiveModel) or isinstance(y, PredictiveModel):
            raise InvalidTypeError(
                f"{type(self).__name__} pairs x and y row by row, and a model has no rows; "
                "pass the two columns"
            )
        named = {"x": x, "y": y}
        if self._compares_pairs_by_order:
            ranks, scale = in_declared_order(named)
            if scale is not None:
                require_aligned(named, map(len, ranks))
                named = dict(zip(named, ranks, strict=True))
        first, second = real_columns(named, nan_policy=nan_policy)
        if np.isfinite(support).any():
            require_in_support(_difference(first, second, 0)[0], "(x - y)", support)
        with np.errstate(over="ignore"):
            real_array(first - second, "(x - y)")  # refuses a difference that overflows
        return Sample(first, support), Sample(second, support)


def checked_median(value: float) -> float:
    return real_number(value, "median")


def centred(samples: tuple[Sample, ...], centre: float) -> tuple[FloatArray, FloatArray]:
    """The sample and then the support's ends, less `centre`; and how far each may be rounded."""
    support = samples[0].support
    if not support[0] < centre < support[1]:
        raise InvalidValueError(
            f"the hypothesised value, {centre:g}, must lie strictly inside the support, "
            "({:g}, {:g}); change it or widen the support".format(*support)
        )
    x = np.append(samples[0].values, support)
    if len(samples) == 1 and centre == 0:
        return x, np.zeros(len(x))
    return _difference(x, np.append(samples[1].values, [0, 0]) if samples[1:] else 0.0, centre)


def _difference(
    x: FloatArray, y: FloatArray | float, centre: float
) -> tuple[FloatArray, FloatArray]:
    """x - y - centre as the decimal that it stands for, and the most that rounding adds to it."""
    with np.errstate(over="ignore", invalid="ignore"):
        difference = x - y
        values = difference - centre
        # Half a digit for each operand and for each result; an infinite end has no error.
        operands = (x, y, centre, difference, values)
        errors = sum(_HALF_A_DIGIT * np.abs(each) for each in operands)
    errors = np.where(np.isfinite(values), errors, 0.0)
    return np.where(np.abs(values) <= errors, 0.0, as_decimals(values, errors)), errors
