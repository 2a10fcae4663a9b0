"""Users' covariates: which there are, and how the points to predict at are matched with them."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Number
from typing import Any, SupportsFloat, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from impprob import InvalidTypeError, InvalidValueError
from impprob.toolkit import FloatArray
from impprob.toolkit._arrays import is_missing, real_array, require_aligned
from impprob.toolkit._frames import as_series, column_kind, named_columns, row_index
from impprob.toolkit._types import Column

Table: TypeAlias = Iterable[object] | Column | Mapping[str, object]
"""One column, rows of values, a data frame, or a mapping from names to columns."""

Point: TypeAlias = SupportsFloat | str | Table
"""One value of each covariate: a number or a level, a row, or a mapping from names to values."""

Columns: TypeAlias = dict[str, Any]
"""A column for each covariate, in order, under the name that an error gives it."""


@attrs.frozen
class Covariates:
    """How many covariates there are and, if they came with names, what they are called."""

    count: int
    names: tuple[Hashable, ...] | None

    def label(self, column: int, table: str = "x") -> str:
        """How an error names one column of a table."""
        if self.names is not None:
            return f"{table}[{self.names[column]!r}]"
        return table if self.count == 1 else f"{table}[:, {column}]"

    def numbers(self, xs: object, name: str, *, missing: bool = False) -> FloatArray:
        """One row of numbers for each point in `xs`."""
        if (columns := self._by_name(xs, name)) is None:
            return self._as_rows(real_array(xs, name, missing=missing), name)
        return np.column_stack([real_array(c, k, missing=missing) for k, c in columns.items()])

    def columns(self, xs: object, name: str) -> Columns:
        """The columns of `xs`, whatever they hold. Where both sides have names, those decide."""
        if (columns := self._by_name(xs, name)) is not None:
            return columns
        if self.count == 1 and as_series(xs) is not None:
            return {name: xs}
        cells = xs if isinstance(xs, np.ndarray) else np.array(rereadable(xs), dtype=object)
        return {self.label(j, name): c for j, c in enumerate(self._as_rows(cells, name).T)}

    def _as_rows(self, values: NDArray[Any], name: str) -> NDArray[Any]:
        if values.ndim == 2 and values.shape[1] == self.count:
            return values
        if values.ndim < 2 and (self.count == 1 or values.size in (0, self.count)):
            return values.reshape(-1, self.count)
        raise InvalidValueError(
            f"{name} has shape {values.shape}, but the model has {self.count} covariate(s); "
            f"give {self.count} value(s) for each point, one point to a row"
        )

    def _by_name(self, xs: Any, name: str) -> Columns | None:
        """The columns of a frame, a mapping or a frame's row; `None` if `xs` has no names."""
        if isinstance(xs, np.ndarray):
            return None
        given = dict(xs.items()) if self._is_named_row(xs) else named_columns(xs, name)
        if given is None:
            return None
        if self.names is None and (isinstance(xs, Mapping) or len(given) != self.count):
            raise InvalidValueError(
                f"the model's {self.count} covariate(s) have no names to match with "
                f"{list(given)}; pass {name} as an array, in the order of x"
            )
        columns = {}
        for column in self.names or given:
            if column not in given:
                raise InvalidValueError(
                    f"{name} must have a column {column!r}, as x had, but it has {list(given)}"
                )
            values = rereadable(given[column])
            is_column = isinstance(values, list | tuple) or np.ndim(values) > 0
            columns[f"{name}[{column!r}]"] = values if is_column else [values]
        require_aligned(columns, map(len, columns.values()))
        return columns

    def _is_named_row(self, xs: Any) -> bool:
        """A pandas Series is a row of a frame, unless it can be a column of the only covariate."""
        if self.names is None or getattr(xs, "ndim", 0) != 1 or (index := row_index(xs)) is None:
            return False
        return self.count > 1 or (isinstance(self.names[0], str) and self.names[0] in index)


def read_table(x: Any) -> tuple[Covariates, FloatArray | Columns]:
    """The observed covariates: a plain array of numbers whole, and anything else by column."""
    names: tuple[Hashable, ...] | None = None
    table: FloatArray | Columns
    if isinstance(x, np.ndarray):
        table = _unnamed_table(x)
    elif (named := named_columns(x, "x")) is not None:
        names, table = tuple(named), {f"x[{k!r}]": rereadable(c) for k, c in named.items()}
    elif (series := as_series(x)) is not None:
        names, table = (series.name,) if series.name else None, {"x": x}
    else:
        table = _unnamed_table(rereadable(x))
    count = len(table) if isinstance(table, dict) else 1 if table.ndim == 1 else table.shape[1]
    if count == 0:
        raise InvalidValueError("x has no columns; without covariates, use RealValued(y)")
    return Covariates(count, names), table


def _unnamed_table(x: Any) -> FloatArray | Columns:
    try:
        matrix = real_array(x, "x", missing=True)
    except InvalidTypeError:
        cells = np.array(x, dtype=object)
        columns = cells.reshape(len(cells), -1).T if cells.ndim in (1, 2) else ()
        if not any(map(is_text, columns)):
            raise
        label = Covariates(len(columns), None).label
        return {label(j): column for j, column in enumerate(columns)}
    if matrix.ndim == 0:
        raise InvalidTypeError("x must have a row for each observation, not a single value")
    if matrix.ndim > 2:
        raise InvalidValueError(f"x has shape {matrix.shape}; pass one column for each covariate")
    return matrix


def is_text(column: Any) -> bool:
    """Whether a column holds text alone. Text among numbers is a fault in a column of numbers."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        return False
    if (series := as_series(column)) is not None and str(series.dtype) == "String":
        column = series.unique().to_list()
    elif not isinstance(column, list | tuple) and column_kind(column) == "number":
        return False
    is_label = (isinstance(entry, str | bytes) for entry in column if not is_missing(entry))
    return next(is_label, False) and all(is_label)


def entries(column: Any) -> list[Any]:
    """A column's entries as Python objects, with `None` where one is missing."""
    series = as_series(column)
    values = np.array(column, dtype=object).tolist() if series is None else series.to_list()
    return [None if is_missing(value) else value for value in values]


def rereadable(values: Any) -> Any:
    """An iterator or a range as a list; anything else as it is."""
    return list(values) if hasattr(values, "__next__") or type(values) is range else values


def is_single(xs: object) -> bool:
    """Whether `xs` is a bare number or level, which gets a bare answer in place of an array."""
    return getattr(xs, "ndim", None) == 0 if hasattr(xs, "ndim") else isinstance(xs, Number | str)


def require_one(points: Any) -> None:
    """Refuse any number of points but one."""
    if points.shape[0] != 1:
        raise InvalidValueError(
            f"x0 holds {points.shape[0]} points; pass one, or use prediction_interval for many"
        )
