"""Covariates for a user's own model, which gets them in the form that the user gave."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import attrs
import numpy as np

from impprob import InvalidValueError, UnsupportedError
from impprob.npi._regression._base import NEEDS_ONE_COVARIATE
from impprob.npi._regression._covariates import (
    Columns,
    Covariates,
    entries,
    is_text,
    read_table,
    rereadable,
)
from impprob.npi._regression._user_frames import FrameForm, frame_key
from impprob.toolkit import FloatArray, IntArray, NanPolicy, array_key
from impprob.toolkit._arrays import column_with_gaps, complete_rows, is_missing, require_aligned
from impprob.toolkit._frames import as_frame, column_kind
from impprob.toolkit._scalars import read_option

Rows: TypeAlias = Any
"""A data frame of the user's library, or an array with one row for each observation."""


@attrs.frozen
class ArrayForm:
    """Rows kept as a matrix: of floats, or of objects if some columns are text."""

    covariates: Covariates
    text: tuple[bool, ...] = ()
    """Which columns are text; empty if none is."""
    flat: bool = False
    """Whether the model takes its one covariate as a flat array."""
    as_dict: bool = False
    """Whether it takes a dict of columns."""

    def points(self, xs: object, name: str) -> Rows:
        """The rows for the points in `xs`."""
        if not self.text:
            return self.covariates.numbers(xs, name, missing=True)
        return _stack(self.covariates.columns(xs, name), self.text)

    def given(self, rows: Rows) -> object:
        """The rows as the model takes them."""
        if self.as_dict and (names := self.covariates.names):
            columns = zip(names, rows.T, self.text or [False] * len(names), strict=True)
            return {name: c if is_text else c.astype(float) for name, c, is_text in columns}
        return rows[:, 0] if self.flat else rows

    def copy(self, rows: Rows) -> Rows:
        return rows.copy()

    def take(self, rows: Rows, positions: IntArray) -> Rows:
        return rows[positions]

    def joined(self, rows: Rows, point: Rows, position: int) -> Rows:
        """The rows with the point put in at `position`."""
        return np.concatenate([rows[:position], point, rows[position:]])

    def gaps(self, rows: Rows, name: str) -> dict[str, FloatArray]:
        """Arrays that are NaN where an entry is missing, under the names that errors give them."""
        if not isinstance(rows, np.ndarray):
            return {}
        if rows.dtype == object:
            rows = np.where(np.vectorize(is_missing, [bool])(rows), np.nan, 0)
        if rows.dtype.kind != "f":
            return {}
        if self.covariates.names is None and self.covariates.count > 1:
            return {name: rows}
        return {self.covariates.label(j, name): rows[:, j] for j in range(rows.shape[1])}


Form: TypeAlias = ArrayForm | FrameForm


def read_user_rows(
    x: Any, y: object, nan_policy: NanPolicy, *, takes_matrix: bool
) -> tuple[Form, Rows, FloatArray]:
    """The form of x, its rows, and a copy of y. The rows may share memory with `x`.

    Missing covariates are the model's business, unless their rows are to be omitted. A model that
    `takes_matrix`, as estimators do, gets one in place of a dict or a flat array of numbers.
    """
    x = rereadable(x)
    form, rows, given = _read_form(x, takes_matrix)
    return form, *_paired_rows(form, rows, given, y, nan_policy)


def read_untouched_rows(
    x: Any, y: object, nan_policy: NanPolicy, *, takes_matrix: bool
) -> tuple[Form, Rows, FloatArray]:
    """`read_user_rows` for a model that is never given a new row, so a matrix keeps its type."""
    if (matrix := as_matrix(x)) is None:
        return read_user_rows(x, y, nan_policy, takes_matrix=takes_matrix)
    form = ArrayForm(Covariates(matrix.shape[1], None))
    return form, *_paired_rows(form, matrix, {"x": x}, y, nan_policy)


def as_matrix(x: Any) -> Rows | None:
    """A numeric array of two or more dimensions, or a sparse matrix; otherwise `None`."""
    if type(x) is np.ndarray:
        return x if x.ndim > 1 and x.dtype.kind in "fiub" else None
    return x.tocsr() if hasattr(type(x), "tocsr") else None


def _paired_rows(
    form: Form, rows: Rows, given: Columns, y: object, nan_policy: NanPolicy
) -> tuple[Rows, FloatArray]:
    """The rows that are kept, and a copy of their responses. `given` is x as the user gave it."""
    responses = column_with_gaps(y, "y")
    require_aligned({**given, "y": y}, [*[rows.shape[0]] * len(given), len(responses)])
    omit = read_option(nan_policy, "nan_policy", ("raise", "omit")) == "omit"
    keep = complete_rows({**(form.gaps(rows, "x") if omit else {}), "y": responses}, nan_policy)
    if isinstance(keep, slice):
        return rows, responses.copy()
    return form.take(rows, np.flatnonzero(keep)), responses[keep]


def _read_form(x: Any, takes_matrix: bool) -> tuple[Form, Rows, Columns]:
    if (frame := as_frame(x, "x")) is not None and frame.columns:
        return FrameForm.of(frame), frame.to_native(), {"x": x}
    covariates, table = read_table(x)
    if not isinstance(table, dict):
        form = ArrayForm(covariates, flat=table.ndim == 1 and not takes_matrix)
        return form, table.reshape(-1, covariates.count), {"x": x}
    text = tuple(map(is_text, table.values()))
    is_flat = not isinstance(x, Mapping) and np.ndim(x) == 1
    form = ArrayForm(
        covariates,
        text if any(text) else (),
        flat=is_flat and (any(text) or not takes_matrix),
        as_dict=isinstance(x, Mapping) and not takes_matrix,
    )
    return form, _stack(table, text), table


def _stack(columns: Columns, text: tuple[bool, ...]) -> Rows:
    """The columns side by side, with text as objects."""
    arrays = [
        np.array(column, dtype=object) if is_text else column_with_gaps(column, name)
        for (name, column), is_text in zip(columns.items(), text, strict=True)
    ]
    require_aligned(columns, map(len, arrays))
    return np.column_stack(arrays)


@contextmanager
def blaming_gaps(form: Form, rows: Rows, name: str) -> Iterator[None]:
    """If the model fails inside this block and the rows have a missing entry, name that entry."""
    try:
        yield
    except (ValueError, TypeError, ArithmeticError) as error:
        try:
            complete_rows(form.gaps(rows, name), "raise" if name == "x" else None)
        except InvalidValueError as gap:
            raise InvalidValueError(f"{gap}, as the model failed on these rows: {error}") from error
        raise


def only_covariate(form: Form, rows: Rows) -> FloatArray:
    """The values of the only covariate, which must be numeric."""
    if rows is None or form.covariates.count > 1 or column_kind(rows) != "number":
        raise UnsupportedError(NEEDS_ONE_COVARIATE)
    return column_with_gaps(rows, "x")


def rows_key(rows: Rows) -> Hashable:
    """A key under which equal rows are equal."""
    if not isinstance(rows, np.ndarray):
        return frame_key(rows)
    return tuple(entries(rows.ravel())) if rows.dtype == object else array_key(rows)
