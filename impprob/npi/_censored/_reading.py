"""Users' times, censoring flags and labels as checked arrays."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple, Protocol, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._core._flags import is_flag_array
from impprob.toolkit import BoolArray, Data, FloatArray, IntArray, NanPolicy, read_only
from impprob.toolkit._arrays import (
    column_with_gaps,
    complete_rows,
    require_aligned,
    require_in_support,
)
from impprob.toolkit._counting import repeat_rows, row_counts
from impprob.toolkit._frames import column_kind
from impprob.toolkit._reports import number_text
from impprob.toolkit._types import Column

HALF_LINE = (0.0, math.inf)

Labels: TypeAlias = Iterable[Hashable] | Column
Scalar: TypeAlias = "float | Fraction | np.integer | np.floating"
Entry = TypeVar("Entry", bound=np.generic)


class CensoredData(Protocol):
    """A `scipy.stats.CensoredData`."""

    def num_censored(self) -> object: ...


def is_censored_data(data: object) -> TypeGuard[CensoredData]:
    return hasattr(type(data), "num_censored")


def censoring_intervals(data: CensoredData) -> tuple[FloatArray, FloatArray]:
    """The two ends for each value of scipy's object, which has no public way to read them."""
    fields = vars(data)
    exact, below, above, between = (
        fields[name] for name in ("_uncensored", "_left", "_right", "_interval")
    )
    return (
        np.concatenate([exact, np.full(len(below), -np.inf), above, between[:, 0]]),
        np.concatenate([exact, below, np.full(len(above), np.inf), between[:, 1]]),
    )


def is_right_censored(data: CensoredData) -> bool:
    """Whether every value is either exact or known only to exceed a time."""
    left, right = censoring_intervals(data)
    return bool(((left == right) | (right == np.inf)).all())


def unpack(data: CensoredData, name: str) -> tuple[FloatArray, BoolArray]:
    """The times and the flags of right-censored data in scipy's object."""
    if not is_right_censored(data):
        raise InvalidValueError(
            f"{name} has left- or interval-censored values, but rc-A(n) is for right-censored "
            "ones; give it to IntervalCensored"
        )
    left, right = censoring_intervals(data)
    return left, left == right


def _read_lifetimes(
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
        columns["observed"] = _flag_numbers(observed)
        flags = _as_flags(columns["observed"])
    require_aligned({name: times, "observed": observed}, [len(values), len(flags)])
    require_in_support(values, name, support)
    if support[1] < math.inf and (stuck := (values == support[1]) & ~flags).any():
        raise InvalidValueError(
            f"{name}[{stuck.argmax()}] is censored at {support[1]:g}, where the support ends; "
            "widen the support or mark it as observed"
        )
    return values, flags, complete_rows(columns, nan_policy)


class LifetimeRows(NamedTuple):
    """Checked columns in the caller's rows, of which those in `keep` are complete."""

    times: FloatArray
    observed: BoolArray
    entry: FloatArray | None
    counts: IntArray | None
    keep: BoolArray | slice

    def for_each_unit(self, column: NDArray[Entry]) -> NDArray[Entry]:
        """The complete rows of a column, each as often as it occurred."""
        return repeat_rows(column, self.counts, self.keep)


def read_rows(
    times: Data,
    name: str,
    observed: Data | bool,
    entry: Data | None,
    counts: Data | None,
    support: tuple[float, float],
    nan_policy: NanPolicy,
) -> LifetimeRows:
    """`_read_lifetimes` with entry times and counts. Late entrants may end before the support."""
    if entry is not None:
        support = min(support[0], 0), support[1]
    values, flags, keep = _read_lifetimes(times, name, observed, support, nan_policy)
    numbers = row_counts(counts, {name: times}, len(values), nan_policy)
    if entry is None:
        return LifetimeRows(values, flags, None, numbers, keep)
    entered = column_with_gaps(entry, "entry")
    require_aligned({name: times, "entry": entry}, [len(values), len(entered)])
    present = complete_rows({"entry": entered}, nan_policy)
    if not isinstance(present, slice):
        keep = present if isinstance(keep, slice) else present & keep
    if (late := entered > values).any():
        i = late.argmax()
        raise InvalidValueError(
            f"entry[{i}] is {number_text(entered[i])}, after {name}[{i}], "
            f"{number_text(values[i])}; measure both from the same origin, so that a time is the "
            "age at exit and not the length of follow-up"
        )
    if (unseen := flags & (entered == values) & (entered > support[0])).any():
        i = unseen.argmax()
        raise InvalidValueError(
            f"{name}[{i}] is an event at its own entry, {values[i]:g}, but a unit is at risk only "
            "after it enters; give it an earlier entry or leave it out"
        )
    return LifetimeRows(values, flags, entered, numbers, keep)


def in_order(
    times: FloatArray, first: BoolArray, support: tuple[float, float]
) -> tuple[FloatArray, BoolArray]:
    """The sorted times between the support's ends, and their flags, `first` ones before equals."""
    cuts = np.empty(len(times) + 2)
    cuts[0], cuts[-1] = support
    if support[0] < 0 and times.min(initial=0) < 0:
        order = np.lexsort((~first, times))
        cuts[1:-1] = times[order]
        return read_only(cuts), read_only(first[order])
    # Such floats sort as their bits do, and the unused sign bit makes room for the flag.
    keys = np.left_shift(times.view(np.uint64), 1, out=cuts[1:-1].view(np.uint64))
    keys |= ~first
    keys.sort()
    flags = keys.astype(np.uint8) & 1 == 0
    keys >>= 1
    return read_only(cuts), read_only(flags)


def _flag_numbers(observed: Data) -> FloatArray:
    """The flags as numbers, with NaN where one is missing. Words do not say which is the event."""
    try:
        return column_with_gaps(observed, "observed")
    except InvalidTypeError as error:
        if column_kind(observed) == "number":
            raise
        raise InvalidTypeError(
            f'{error}: true for an event and false for a censoring, as in status == "dead"'
        ) from None


def _as_flags(numbers: FloatArray) -> BoolArray:
    flags = np.not_equal(numbers, 0)
    if (neither := flags & (numbers != 1) & ~np.isnan(numbers)).any():
        i = neither.argmax()
        raise InvalidValueError(
            f"observed[{i}] is {numbers[i]:g}; give true or 1 for an event and false or 0 for a "
            "censoring (for R's coding of 1 and 2, pass status == 2)"
        )
    return flags
