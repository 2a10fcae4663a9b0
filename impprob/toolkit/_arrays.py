"""Users' lists, arrays and data-frame columns as checked float arrays."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._scalars import LOSSY_INTEGER, fits_float, read_option, real_number
from impprob.toolkit._types import BoolArray, Data, FloatArray, NanPolicy

_EVERY_INTEGER_FITS = 2.0**53


def real_column(
    data: object, name: str, *, nan_policy: NanPolicy | None = None, finite: bool = True
) -> FloatArray:
    """One column of numbers, of shape (n,) or (n, 1), as a 1-D float array.

    The result may share memory with `data`: copy it before you keep or change it.
    Leave `nan_policy` out where the caller has no such option.
    """
    values, ordinary = _read(data, name, finite=finite)
    values = _one_column(values, name)
    return values[complete_rows({} if ordinary else {name: values}, nan_policy)]


def column_with_gaps(data: object, name: str) -> FloatArray:
    """One column of numbers, with NaN where an entry is missing."""
    return _one_column(real_array(data, name, missing=True), name)


def real_columns(
    columns: Mapping[str, object], *, nan_policy: NanPolicy | None = None
) -> list[FloatArray]:
    """Columns that are paired row by row; `"omit"` drops a row where any of them is missing."""
    arrays = {name: column_with_gaps(data, name) for name, data in columns.items()}
    require_aligned(columns, [len(array) for array in arrays.values()])
    keep = complete_rows(arrays, nan_policy)
    return [array[keep] for array in arrays.values()]


def real_array(
    data: object, name: str, *, finite: bool = True, missing: bool = False
) -> FloatArray:
    """Numbers of any shape as floats. With `missing`, absent entries pass as NaN."""
    values, ordinary = _read(data, name, finite=finite)
    if not (ordinary or missing):
        complete_rows({name: values}, None)
    return values


def _read(data: object, name: str, *, finite: bool) -> tuple[FloatArray, bool]:
    """The numbers, with NaN where absent, and whether all are present and of ordinary size."""
    data = _rereadable(data, name)
    try:
        raw = np.asarray(data)
    except ValueError:
        raise InvalidValueError(f"{name} has rows of different lengths; make them equal") from None
    if raw.dtype.kind in "mM":
        raise InvalidTypeError(f"{name} holds dates or durations; convert them to numbers first")
    if raw.dtype.kind in "fiub":
        values = raw.astype(np.float64, copy=False)
        if raw is not data and isinstance(data, np.ndarray) and np.ma.is_masked(data):
            values = np.where(np.ma.getmaskarray(data), np.nan, values)
    else:
        values = _read_entries(_entries(data), name)
    if not values.size or (
        values.min() > -_EVERY_INTEGER_FITS and values.max() < _EVERY_INTEGER_FITS
    ):
        return values, True

    infinite = np.isinf(values)
    if finite and infinite.any():
        raise InvalidValueError(
            f"{_place(name, infinite)} is {values[infinite][0]}; data must be finite, "
            "so remove or replace it"
        )
    huge = (np.abs(values) >= _EVERY_INTEGER_FITS) & ~infinite
    if huge.any() and not (isinstance(data, np.ndarray) and raw.dtype.kind == "f"):
        # A column with nulls, or a mixed list, has been rounded already: read it again.
        _read_entries(_entries(data), name)
    return values, False


def complete_rows(
    arrays: Mapping[str, FloatArray], nan_policy: NanPolicy | None
) -> BoolArray | slice:
    """An index of the rows where no array has NaN. Unless omitting, such a row is an error."""
    if nan_policy is not None:
        read_option(nan_policy, "nan_policy", ("raise", "omit"))
    keep: BoolArray | None = None
    for name, array in arrays.items():
        absent = np.isnan(array)
        if not absent.any():
            continue
        if nan_policy != "omit":
            remedy = "remove it" + (' or pass nan_policy="omit"' if nan_policy else "")
            raise InvalidValueError(f"{_place(name, absent)} is missing or NaN; {remedy}")
        present = np.asarray(~absent.reshape(len(array), -1).any(axis=1))
        keep = present if keep is None else keep & present
    return slice(None) if keep is None else keep


def require_aligned(columns: Mapping[str, object], lengths: Iterable[int]) -> None:
    """Refuse paired columns that differ in length or, for pandas objects, in index."""
    sizes = dict(zip(columns, lengths, strict=True))
    if len(set(sizes.values())) > 1:
        listed = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InvalidValueError(f"paired arguments must have the same length, but {listed}")
    indexed = [
        (name, index)
        for name, data in columns.items()
        if hasattr(index := getattr(data, "index", None), "equals") and index is not None
    ]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if not first.equals(index):
            pairs = enumerate(zip(first, index, strict=True))
            position = next((i for i, (a, b) in pairs if a != b), 0)
            raise InvalidValueError(
                f"the indexes of {first_name} and {name} differ at position {position}; "
                "align them, or pass .to_numpy() to pair by position"
            )


def is_missing(value: object) -> bool:
    """Whether one entry is `None`, NaN, `pd.NA`, `pd.NaT` or masked."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _rereadable(data: object, name: str) -> object:
    if hasattr(data, "__array__") or isinstance(data, list | tuple):
        return data
    if isinstance(data, str | bytes | Mapping):
        raise InvalidTypeError(f"{name} must hold numbers, not {type(data).__name__} {data!r:.40}")
    return list(data) if isinstance(data, Iterable) else data


def _entries(data: object) -> NDArray[np.object_]:
    if isinstance(data, np.ma.MaskedArray):
        return np.array(data.tolist(), dtype=object)
    return np.array(data.to_list() if hasattr(data, "to_list") else data, dtype=object)


def _read_entries(entries: NDArray[np.object_], name: str) -> FloatArray:
    def place(position: int) -> str:
        return _place(name, np.arange(entries.size).reshape(entries.shape) == position)

    values = np.empty(entries.size)
    for position, entry in enumerate(entries.flat):
        if isinstance(entry, int | np.integer) and not fits_float(int(entry)):
            raise InvalidValueError(f"{place(position)} is {entry}, {LOSSY_INTEGER}")
        if isinstance(entry, float | int | Real | Decimal | np.bool_):
            values[position] = float(entry)
        elif is_missing(entry):
            values[position] = np.nan
        elif hasattr(entry, "cdf"):
            raise InvalidTypeError(f"{place(position)} is a distribution; wrap it in Precise")
        else:
            kind = "text" if isinstance(entry, str | bytes) else type(entry).__name__
            raise InvalidTypeError(
                f"{place(position)} is {kind} {entry!r:.40}; convert {name} to numbers first"
            )
    return values.reshape(entries.shape)


def _one_column(values: FloatArray, name: str) -> FloatArray:
    if values.ndim == 2 and values.shape[1] == 1:
        return values[:, 0]
    if values.ndim == 0:
        raise InvalidTypeError(f"{name} must be a list or column of numbers, not a single value")
    if values.ndim != 1:
        raise InvalidValueError(f"{name} has shape {values.shape}; pass a single column")
    return values


def _place(name: str, offending: BoolArray) -> str:
    if offending.ndim == 0:
        return name
    return f"{name}[{', '.join(map(str, np.argwhere(offending)[0]))}]"


def read_support(support: tuple[float, float]) -> tuple[float, float]:
    """A checked pair of ends, which may be infinite."""
    try:
        low, high = support
    except (TypeError, ValueError):
        raise InvalidTypeError(f"support must be a pair (low, high), not {support!r}") from None
    low, high = (
        real_number(low, "support[0]", finite=False),
        real_number(high, "support[1]", finite=False),
    )
    if low >= high:
        raise InvalidValueError(f"support must run from low to high, not from {low} to {high}")
    return low, high


def require_in_support(data: Data, name: str, support: tuple[float, float]) -> None:
    """Refuse data outside the support, naming the first such position."""
    values = real_array(data, name, missing=True).ravel()
    low, high = support
    if (outside := (values < low) | (values > high)).any():
        i = outside.argmax()
        raise InvalidValueError(
            f"{name}[{i}] is {values[i]:g}, outside the support ({low:g}, {high:g}); "
            "widen the support or correct the value"
        )
