"""Users' columns of labels as integer codes."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from impprob.toolkit._arrays import complete_rows, is_missing
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._types import IntArray, NanPolicy


def label_column(
    data: object, name: str, *, nan_policy: NanPolicy | None = None
) -> tuple[tuple[Hashable, ...], IntArray]:
    """The distinct labels, and for each row its label's position among them, or -1 if missing.

    Labels come sorted where they can be, else in order of appearance. A pandas categorical
    or a polars Enum gives its declared categories in their order, used or not.

    >>> label_column(["b", None, "a", "b"], "kinds", nan_policy="omit")
    (('a', 'b'), array([ 1, -1,  0,  1]))
    """
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InvalidTypeError(f"{name} must be a list or column of labels, not {data!r:.40}")
    try:
        labels, codes = _codes(data, name)
    except TypeError as error:
        raise InvalidTypeError(f"{name} must hold one label a row, but: {error}") from error
    declared = declared_categories(data)
    kept = [label for label in labels if not is_missing(label)]
    order = _sorted_if_possible(kept) if declared is None else declared
    position = {label: code for code, label in enumerate(order)}
    recoded = [-1 if is_missing(label) else position[label] for label in labels]
    if recoded != list(range(len(labels))):
        codes = np.array(recoded, dtype=np.int64)[codes]
    complete_rows({name: np.where(codes < 0, np.nan, 0) if -1 in recoded else _NONE}, nan_policy)
    return tuple(order), codes


_NONE = np.empty(0)


def _codes(data: Iterable[object], name: str) -> tuple[list[Hashable], IntArray]:
    categorical = getattr(data, "array", data)
    if hasattr(categorical, "codes") and hasattr(categorical, "categories"):
        found, codes = categorical.categories.tolist(), np.asarray(categorical.codes)
        return [*found, *[None] * bool(codes.min(initial=0) < 0)], codes.astype(
            np.int64
        )  # -1 is last
    if hasattr(data, "factorize"):  # pandas does this without a Python object for each row
        codes, found = data.factorize(use_na_sentinel=False)
        return list(found.tolist()), np.asarray(codes, np.int64)
    column = _as_array(data, name)
    return _number_codes(column) if column.dtype.kind in "biuf" else _object_codes(column.tolist())


def _as_array(data: Iterable[object], name: str) -> NDArray[np.generic]:
    if not hasattr(data, "__array__"):
        return np.fromiter(data, dtype=object)
    if isinstance(data, np.ma.MaskedArray):
        column = np.array(data.tolist(), dtype=object)
    else:
        column = np.asarray(data)
        if column.dtype.kind in "mM":  # finer units would come out as bare integers
            column = column.astype(f"{column.dtype.kind}8[us]")
        if column.dtype.kind == "f" and hasattr(data, "to_list") and np.isnan(column).any():
            column = np.array(data.to_list(), dtype=object)  # nulls had made integers floats
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        raise InvalidValueError(f"{name} has shape {column.shape}; pass a single column")
    return column


def _number_codes(column: NDArray[np.generic]) -> tuple[list[Hashable], IntArray]:
    if column.size and column.dtype.kind != "f":
        least, greatest = int(column.min()), int(column.max())
        if 0 <= least <= greatest < 2**16:  # counting is several times faster than sorting
            small = column.astype(np.int64)
            present = np.bincount(small) > 0
            found = np.flatnonzero(present).astype(column.dtype)
            return found.tolist(), (np.cumsum(present) - 1)[small]
    found = np.unique(column)
    return found.tolist(), np.searchsorted(found, column)


def _object_codes(entries: list[Hashable]) -> tuple[list[Hashable], IntArray]:
    position = {label: code for code, label in enumerate(dict.fromkeys(entries))}
    codes = np.fromiter(map(position.__getitem__, entries), np.int64, len(entries))
    return [label.item() if isinstance(label, np.generic) else label for label in position], codes


def declared_categories(data: object, *, ordered: bool = False) -> list[Hashable] | None:
    """The categories of a pandas categorical or a polars Enum, if need be `ordered`; or `None`."""
    dtype = getattr(data, "dtype", None)
    categories = getattr(dtype, "categories", None)
    if categories is None or not hasattr(categories, "to_list"):
        return None
    return None if ordered and not getattr(dtype, "ordered", True) else list(categories.to_list())


def _sorted_if_possible(labels: list[Hashable]) -> list[Hashable]:
    try:
        return sorted(labels)  # type: ignore[type-var]
    except TypeError:
        return labels
