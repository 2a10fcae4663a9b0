"""Users' times, censoring flags and labels as checked arrays."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Protocol, TypeAlias, TypeGuard

import numpy as np

from impprob import InvalidValueError
from impprob.npi._core._flags import is_flag_array
from impprob.toolkit import BoolArray, Data, FloatArray, NanPolicy
from impprob.toolkit._arrays import (
    column_with_gaps,
    complete_rows,
    require_aligned,
    require_in_support,
)
from impprob.toolkit._types import Column

HALF_LINE = (0.0, math.inf)

Labels: TypeAlias = Iterable[Hashable] | Column


class CensoredData(Protocol):
    """A `scipy.stats.CensoredData`."""

    def num_censored(self) -> object: ...


def is_censored_data(data: object) -> TypeGuard[CensoredData]:
    return hasattr(type(data), "num_censored")


def unpack(data: CensoredData, name: str) -> tuple[FloatArray, BoolArray]:
    """The times and the flags of scipy's object, which has no public way to read them."""
    fields = vars(data)
    if len(fields["_left"]) or len(fields["_interval"]):
        raise InvalidValueError(
            f"{name} has left- or interval-censored values, but rc-A(n) is for right-censored "
            "ones; for values below one common limit use TerminatedTails"
        )
    times = np.concatenate([fields["_uncensored"], fields["_right"]])
    return times, np.arange(len(times)) < len(fields["_uncensored"])


def read_lifetimes(
    times: Data,
    name: str,
    observed: Data | bool,
    support: tuple[float, float],
    nan_policy: NanPolicy,
) -> tuple[FloatArray, BoolArray, BoolArray | slice]:
    """Times in the support and their flags, in the caller's rows, and the rows to keep."""
    values = column_with_gaps(times, name)
    columns = {name: values}
    if isinstance(observed, bool | np.bool_):
        flags = np.full(len(values), observed)
    elif is_flag_array(observed):
        flags = observed
    else:
        columns["observed"] = column_with_gaps(observed, "observed")
        flags = _as_flags(columns["observed"])
    require_aligned({name: times, "observed": observed}, [len(values), len(flags)])
    require_in_support(values, name, support)
    if support[1] < math.inf and (stuck := (values == support[1]) & ~flags).any():
        raise InvalidValueError(
            f"{name}[{stuck.argmax()}] is censored at {support[1]:g}, where the support ends; "
            "widen the support or mark it as observed"
        )
    return values, flags, complete_rows(columns, nan_policy)


def _as_flags(numbers: FloatArray) -> BoolArray:
    flags = np.not_equal(numbers, 0)
    if (neither := flags & (numbers != 1) & ~np.isnan(numbers)).any():
        i = neither.argmax()
        raise InvalidValueError(
            f"observed[{i}] is {numbers[i]:g}; give true or 1 for an event and false or 0 for a "
            "censoring (for R's coding of 1 and 2, pass status == 2)"
        )
    return flags
