"""The design matrix of a linear regression: numbers as they are, and categories as dummies."""

from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np

from impprob import InvalidValueError
from impprob.npi._regression._covariates import Columns, Covariates, is_text, read_table
from impprob.toolkit import BoolArray, FloatArray, NanPolicy, require_size
from impprob.toolkit._arrays import column_with_gaps, complete_rows, real_column, require_aligned
from impprob.toolkit._frames import as_series, is_categorical
from impprob.toolkit._labels import label_column, labels_text

_MOST_CELLS = 2e8


@attrs.frozen
class Factor:
    """The observed levels of a categorical covariate; the first may be a reference level."""

    levels: tuple[Hashable, ...]
    has_reference: bool

    @property
    def coded(self) -> tuple[Hashable, ...]:
        """The levels that have a dummy."""
        return self.levels[self.has_reference :]

    def positions(self, column: object, name: str) -> FloatArray:
        """Each entry's position among the levels. An entry of another level is refused."""
        labels, codes = label_column(column, name, declared=self.levels)
        known = {level: position for position, level in enumerate(self.levels)}
        positions = np.array([known.get(label, -1) for label in labels], dtype=float)[codes]
        if (unseen := positions < 0).any():
            row = unseen.argmax()
            raise InvalidValueError(
                f"{name}[{row}] is {labels[codes[row]]!r}, a level that no row of x has, so it "
                f"has no coefficient; use one of {labels_text(self.levels)}"
            )
        return positions


@attrs.frozen
class Design:
    """How the covariates become the columns of X. `factors` is empty if all are numbers."""

    covariates: Covariates
    factors: tuple[Factor | None, ...] = ()

    @property
    def terms(self) -> list[str]:
        """The name of each column of X, such as `age` or `group[b]`."""
        names = self.covariates.names
        return [
            (str(names[j]) if names else self.covariates.label(j)) + "".join(f"[{v}]" for v in at)
            for j, at in self._columns()
        ]

    def label(self, column: int) -> str:
        """How an error names one column of X."""
        j, at = list(self._columns())[column]
        return self.covariates.label(j) + "".join(f" == {level!r}" for level in at)

    def dummies_note(self) -> str:
        """For an error: the covariate with the most dummies, if there are any."""
        sizes = [len(factor.coded) if factor else 0 for factor in self.factors]
        if not any(sizes):
            return ""
        label = self.covariates.label(sizes.index(max(sizes)))
        return f" ({label} is text or categorical, and makes {max(sizes)} dummies)"

    def points(self, xs: object, name: str) -> FloatArray:
        """One row of X for each point in `xs`."""
        if not self.factors:
            return self.covariates.numbers(xs, name)
        columns = zip(self.factors, self.covariates.columns(xs, name).items(), strict=True)
        return self.matrix([f.positions(c, k) if f else real_column(c, k) for f, (k, c) in columns])

    def matrix(self, columns: list[FloatArray]) -> FloatArray:
        """X, from the numbers of each covariate or the positions of its levels."""
        if not self.factors:
            return np.array(columns).T
        cells = len(columns[0]) * sum(len(f.coded) if f else 1 for f in self.factors)
        remedy = f"pool rare levels, or use fewer rows{self.dummies_note()}"
        require_size(cells, _MOST_CELLS, "cells in the design matrix", remedy)
        blocks = [
            np.arange(f.has_reference, len(f.levels))[:, None] == column if f else column[None]
            for f, column in zip(self.factors, columns, strict=True)
        ]
        return np.concatenate(blocks, dtype=np.float64).T

    def _columns(self) -> Iterator[tuple[int, tuple[Hashable, ...]]]:
        """For each column of X, its covariate and, for a dummy, its level."""
        for j, factor in enumerate(self.factors or [None] * self.covariates.count):
            yield from ((j, (level,)) for level in factor.coded) if factor else [(j, ())]


def read_design(
    x: object, y: object, nan_policy: NanPolicy, *, intercept: bool, penalised: bool
) -> tuple[Design, FloatArray, FloatArray]:
    """The design, and copies of X and y without the rows that are omitted.

    A factor's first level is its reference, if an intercept or an earlier factor stands in for
    it. A penalty needs none, and with one the fit would depend on the order of the levels.
    """
    covariates, table = read_table(x)
    responses = column_with_gaps(y, "y")
    if not isinstance(table, dict):
        keep = _rows_to_keep({"x": x, "y": y}, {"x": table, "y": responses}, nan_policy)
        matrix = table[keep].reshape(-1, covariates.count).copy("F")
        return Design(covariates), matrix, responses[keep].copy()

    labels, numbers = _read_columns(table)
    keep = _rows_to_keep({**table, "y": y}, {**numbers, "y": responses}, nan_policy)
    columns, factors, has_constant = [], [], intercept
    for name, values in numbers.items():
        factor, column = None, values[keep]
        if name in labels:
            codes = column.astype(np.int64)
            used = np.bincount(codes) > 0
            levels = tuple(labels[name][code] for code in np.flatnonzero(used))
            factor, has_constant = Factor(levels, has_constant and not penalised), True
            column = (np.cumsum(used, dtype=np.float64) - 1)[codes]
        columns.append(column)
        factors.append(factor)
    design = Design(covariates, tuple(factors) if labels else ())
    return design, design.matrix(columns), responses[keep].copy()


def _read_columns(table: Columns) -> tuple[dict[str, tuple[Hashable, ...]], dict[str, FloatArray]]:
    """The labels of the factors, and each column's numbers or codes, with NaN where missing."""
    labels, numbers = {}, {}
    for name, column in table.items():
        series = as_series(column)
        if (series is not None and is_categorical(series)) or is_text(column):
            labels[name], codes = label_column(column, name, nan_policy="omit")
            numbers[name] = np.where(codes < 0, np.nan, codes)
        else:
            numbers[name] = column_with_gaps(column, name)
    return labels, numbers


def _rows_to_keep(
    given: dict[str, Any], numbers: dict[str, FloatArray], nan_policy: NanPolicy
) -> BoolArray | slice:
    require_aligned(given, map(len, numbers.values()))
    return complete_rows(numbers, nan_policy)
