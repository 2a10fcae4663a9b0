"""A user's data frame as the covariates of their own model, and new rows of the same types."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._regression._covariates import Covariates, entries
from impprob.toolkit import FloatArray, IntArray
from impprob.toolkit._arrays import column_with_gaps
from impprob.toolkit._frames import as_frame, as_series, declared_categories, is_categorical
from impprob.toolkit._labels import labels_text

if TYPE_CHECKING:
    import narwhals as nw


@attrs.frozen
class FrameForm:
    """Rows kept as the user's data frame, with its types and its missing entries."""

    covariates: Covariates
    _empty: Any = attrs.field(eq=False)
    """The frame without its rows."""
    _marks: tuple[object, ...] = attrs.field(eq=False)
    """How each column marks a missing entry. In pandas, an encoder tells `None` from NaN."""

    @classmethod
    def of(cls, frame: nw.DataFrame[Any]) -> FrameForm:
        """The form of the observed frame."""
        covariates = Covariates(len(frame.columns), tuple(frame.columns))
        marks = tuple(map(_missing_mark, frame.iter_columns()))
        return cls(covariates, frame[:0].clone().to_native(), marks)

    def points(self, xs: object, name: str) -> Any:
        """A frame like the observed one for the points in `xs`; `xs` itself if it is one."""
        import narwhals as nw

        like, frame = _frame(self._empty), as_frame(xs, name)
        if frame is not None and _types(frame) == _types(like):
            return frame.to_native()
        given = self.covariates.columns(xs, name).items()
        columns = [
            _like(old, mark, new, label).alias(old.name).to_frame()
            for (label, new), old, mark in zip(given, like.iter_columns(), self._marks, strict=True)
        ]
        return nw.concat(columns, how="horizontal").to_native()

    def given(self, rows: Any) -> object:
        """The rows as the model takes them."""
        return rows

    def copy(self, rows: Any) -> Any:
        return _frame(rows).clone().to_native()

    def take(self, rows: Any, positions: IntArray) -> Any:
        return _frame(rows)[positions].to_native()

    def joined(self, rows: Any, point: Any, position: int) -> Any:
        """The rows with the point put in at `position`. Whole numbers widen if it needs that."""
        import narwhals as nw

        old, new = _frame(rows), _frame(point)
        for name, dtype in new.schema.items():
            if dtype != old.schema[name] and dtype.is_float():
                old = old.with_columns(old.get_column(name).cast(dtype))
        return nw.maybe_reset_index(nw.concat([old[:position], new, old[position:]])).to_native()

    def gaps(self, rows: Any, name: str) -> dict[str, FloatArray]:
        """Arrays that are NaN where an entry is missing, under the names that errors give them."""
        return {
            f"{name}[{column.name!r}]": column.to_numpy()
            if column.dtype.is_float()
            else np.where(column.is_null().to_numpy(), np.nan, 0)
            for column in _frame(rows).iter_columns()
        }


def frame_key(rows: Any) -> Hashable:
    """A key under which equal frames are equal."""
    return tuple((str(c.dtype), *entries(c.to_native())) for c in _frame(rows).iter_columns())


def _frame(rows: Any) -> nw.DataFrame[Any]:
    import narwhals as nw

    return nw.from_native(rows, eager_only=True)  # type: ignore[no-any-return]


def _types(frame: nw.DataFrame[Any]) -> list[tuple[Hashable, object]]:
    return [(column.name, _type(column)) for column in frame.iter_columns()]


def _type(column: nw.Series[Any]) -> tuple[object, Any]:
    """A column's library and type. narwhals does not tell pandas' categories apart, so ask it."""
    library = column.implementation
    return library, column.to_native().dtype if library.is_pandas_like() else column.dtype


def _missing_mark(column: nw.Series[Any]) -> object:
    """The first missing entry of a pandas column of objects; for any other column, NaN."""
    if str(_type(column)[1]) != "object":
        return np.nan
    return next(iter(column.filter(column.is_null()).to_list()), np.nan)


def _like(old: nw.Series[Any], mark: object, new: Any, name: str) -> nw.Series[Any]:
    """The values `new` as a column of the type of `old`, or as floats if they do not fit it."""
    import narwhals as nw

    library, series = old.implementation, as_series(new)
    if series is not None and _type(series) == _type(old):
        return nw.maybe_reset_index(series)
    if old.dtype.is_numeric() or old.dtype == nw.Boolean:
        numbers = column_with_gaps(new, name)
        if not (old.dtype.is_float() or _holds(old, numbers)):
            return nw.new_series(old.name, entries(numbers), nw.Float64(), backend=library)
        values, dtype = entries(numbers), nw.Float64()
    else:
        values, dtype = entries(new), nw.String() if is_categorical(old) else old.dtype  # type: ignore[assignment]
        _require_categories(old, values, name)
    try:
        if not library.is_pandas_like():
            return nw.new_series(old.name, values, dtype, backend=library).cast(old.dtype)
        marked = [mark if value is None else value for value in values]
        native = nw.get_native_namespace(old).Series(marked, dtype=object).astype(_type(old)[1])
    except (TypeError, ValueError) as error:
        raise InvalidTypeError(f"{name} must be of type {old.dtype}, as in x: {error}") from error
    return nw.from_native(native, series_only=True)  # type: ignore[no-any-return]


def _holds(old: nw.Series[Any], numbers: FloatArray) -> bool:
    """Whether a column of integers or of flags can hold these numbers."""
    present = numbers[~np.isnan(numbers)]
    if len(present) < len(numbers) and isinstance(_type(old)[1], np.dtype):
        return False
    if not old.dtype.is_integer():
        return bool(np.isin(present, (0, 1)).all())
    limits = np.iinfo(str(old.dtype).lower())
    return bool((np.rint(present).clip(limits.min, limits.max) == present).all())


def _require_categories(old: nw.Series[Any], values: list[Any], name: str) -> None:
    """Refuse a value that the type of `old` does not list; pandas would make it missing."""
    if (levels := declared_categories(old)) is None:
        return
    for value in dict.fromkeys(values):
        if value is not None and value not in levels:
            raise InvalidValueError(
                f"{name} has {value!r}, which is not among the categories of that column of x, "
                f"{labels_text(levels)}; add it to them"
            )
