"""Users' covariates as matrices: the rows that were observed, and the points to predict at."""

from collections.abc import Hashable, Mapping
from numbers import Number
from typing import Any, SupportsFloat, TypeAlias

import attrs
import numpy as np

from impprob import InvalidTypeError, InvalidValueError
from impprob.toolkit import Data, FloatArray, NanPolicy, read_only
from impprob.toolkit._arrays import complete_rows, real_array, real_columns, require_aligned
from impprob.toolkit._types import Matrix

Table: TypeAlias = Data | Matrix | Mapping[str, Data | SupportsFloat]
"""One column, rows of numbers, a data frame, or a mapping from names to columns."""

Point: TypeAlias = SupportsFloat | Table
"""One value of each covariate: a number, a row, or a mapping from names to numbers."""


@attrs.frozen
class Covariates:
    """How many covariates there are and, if they came with names, what they are called."""

    count: int
    names: tuple[Hashable, ...] | None

    def label(self, column: int) -> str:
        if self.names is not None:
            return f"x[{self.names[column]!r}]"
        return "x" if self.count == 1 else f"x[:, {column}]"

    def points(self, xs: object, name: str) -> FloatArray:
        """One row for each point in `xs`. Where both sides have names, they decide the order."""
        given = self._names_in(xs)
        if given is not None:
            return self._by_name(xs, given, name)
        values = real_array(xs, name)
        if values.ndim < 2 and (self.count == 1 or values.size in (0, self.count)):
            return values.reshape(-1, self.count)
        if values.ndim != 2 or values.shape[1] != self.count:
            raise InvalidValueError(
                f"{name} has shape {values.shape}, but the model has {self.count} covariate(s); "
                f"give {self.count} value(s) for each point, one point to a row"
            )
        return values

    def point(self, x0: object) -> FloatArray:
        """`x0` as a matrix of one row."""
        points = self.points(x0, "x0")
        if len(points) != 1:
            raise InvalidValueError(
                f"x0 holds {len(points)} points; pass one, or use prediction_interval for many"
            )
        return points

    def _names_in(self, xs: object) -> list[Hashable] | None:
        index = getattr(xs, "index", None)
        if self.names is None or getattr(xs, "ndim", None) != 1 or index is None:
            return _column_names(xs)
        # A pandas Series is a row of a frame, unless it can be a column of the only covariate.
        is_row = self.count > 1 or (isinstance(self.names[0], str) and self.names[0] in index)
        return list(index) if is_row else None

    def _by_name(self, xs: Any, given: list[Hashable], name: str) -> FloatArray:
        if self.names is None and (isinstance(xs, Mapping) or len(given) != self.count):
            raise InvalidValueError(
                f"the model's {self.count} covariate(s) have no names to match with {given}; "
                f"pass {name} as an array, in the order of x"
            )
        columns = {}
        for column in self.names or given:
            if given.count(column) != 1:
                raise InvalidValueError(
                    f"{name} must have one column {column!r}, as x had, but it has {given}"
                )
            columns[f"{name}[{column!r}]"] = xs[column]
        return np.column_stack(
            real_columns({key: [c] if np.ndim(c) == 0 else c for key, c in columns.items()})
        )


def is_number(xs: object) -> bool:
    """Whether `xs` is a bare number, which gets a bare answer in place of an array."""
    return isinstance(xs, Number) or getattr(xs, "ndim", None) == 0


def read_rows(
    x: Any, y: object, nan_policy: NanPolicy
) -> tuple[Covariates, FloatArray, FloatArray]:
    """The covariates, and read-only copies of x (one column for each) and y."""
    names = _column_names(x)
    if names is None:
        matrix, response = _unnamed_rows(x, y, nan_policy)
        series_name = getattr(x, "name", None) if hasattr(x, "to_list") else None
        names = [series_name] if series_name else None
    else:
        repeated = [name for name in names if names.count(name) > 1]
        if repeated:
            raise InvalidValueError(f"x has two columns named {repeated[0]!r}; rename or drop one")
        named = {f"x[{name!r}]": x[name] for name in names}
        *columns, response = real_columns({**named, "y": y}, nan_policy=nan_policy)
        matrix = np.transpose(columns).reshape(len(response), len(columns))
    if matrix.shape[1] == 0:
        raise InvalidValueError("x has no columns; without covariates, use RealValued(y)")
    if len(response) == 0:
        raise InvalidValueError("too few rows: x and y have none, so there is nothing to fit")
    covariates = Covariates(matrix.shape[1], None if names is None else tuple(names))
    return covariates, read_only(np.array(matrix, order="F")), read_only(response.copy())


def _unnamed_rows(x: object, y: object, nan_policy: NanPolicy) -> tuple[FloatArray, FloatArray]:
    matrix, response = real_array(x, "x", missing=True), real_array(y, "y", missing=True)
    if matrix.ndim == 0 or response.ndim == 0:
        name = "x" if matrix.ndim == 0 else "y"
        raise InvalidTypeError(f"{name} must have a row for each observation, not a single value")
    if matrix.ndim > 2:
        raise InvalidValueError(f"x has shape {matrix.shape}; pass one column for each covariate")
    if response.shape[1:] not in ((), (1,)):
        raise InvalidValueError(f"y has shape {response.shape}; pass a single column")
    require_aligned({"x": x, "y": y}, [len(matrix), len(response)])
    keep = complete_rows({"x": matrix, "y": response}, nan_policy)
    return (matrix if matrix.ndim == 2 else matrix[:, None])[keep], response.ravel()[keep]


def _column_names(table: object) -> list[Hashable] | None:
    if isinstance(table, Mapping):
        return list(table)
    names = getattr(
        table, "column_names" if hasattr(type(table), "column_names") else "columns", None
    )
    return list(names) if names is not None and getattr(table, "ndim", 2) == 2 else None
