"""Comparing the next values of two groups, or of any number."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TypeAlias, TypeVar

import numpy as np

from impprob import (
    FiniteModel,
    InvalidTypeError,
    NamedProduct,
    Pair,
    PredictiveModel,
    RealModel,
    UnsupportedError,
)
from impprob.npi._censored._reading import (
    HALF_LINE,
    CensoredData,
    Labels,
    is_censored_data,
    read_lifetimes,
)
from impprob.npi._censored._right_censored import RightCensored, stopped
from impprob.npi._core._future import FutureValues
from impprob.npi._core._real_valued import WHOLE_LINE, RealValued
from impprob.toolkit import Data, IntArray, NanPolicy, real_column
from impprob.toolkit._arrays import read_support, require_aligned
from impprob.toolkit._labels import label_column

DataOrModel: TypeAlias = (
    Data | CensoredData | RealModel | FiniteModel[bool] | FiniteModel[int] | FiniteModel[float]
)


def as_real_model(value: DataOrModel, name: str, nan_policy: NanPolicy = "raise") -> RealModel:
    """A real-valued model as it is, one with numeric outcomes as real, and data as A(n)."""
    if isinstance(value, RealModel):
        return value
    if isinstance(value, FiniteModel):
        return value.as_real()
    if isinstance(value, PredictiveModel | FutureValues):
        raise InvalidTypeError(
            f"{name} must be data or a model of one number, not {type(value).__name__}; "
            "choose a quantity, such as an order statistic or a count"
        )
    if is_censored_data(value):
        return RightCensored(value, nan_policy=nan_policy)
    return RealValued(real_column(value, name, nan_policy=nan_policy))


class TwoGroups(Pair[float, float]):
    """Two independent groups, each given as data or as any real-valued or count model.

    >>> from impprob import first_larger
    >>> TwoGroups([4, 5, 6], [1, 2, 3]).probability(first_larger())
    [9/16, 1] ≈ [0.5625, 1]
    """

    first: RealModel
    second: RealModel

    def __init__(
        self,
        x: DataOrModel,
        y: DataOrModel,
        *,
        assume_independent: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        first, second = as_real_model(x, "x", nan_policy), as_real_model(y, "y", nan_policy)
        super().__init__(first, second, assume_independent=assume_independent)


Name = TypeVar("Name", bound=Hashable)


class Groups(NamedProduct):
    """Independent named groups, each given as data or as any real-valued or count model.

    Ask which group's next value is the best with `largest`, `includes_largest`, `smallest` and
    `includes_smallest`, or for all groups at once with `summary`.

    >>> from impprob import largest
    >>> groups = Groups({"a": [5, 7, 9], "b": [1, 4, 6], "c": [2, 3, 8]})
    >>> groups.probability(largest("a"))
    [19/64, 53/64] ≈ [0.2969, 0.8281]
    """

    def __init__(
        self,
        groups: Mapping[Name, DataOrModel],
        *,
        assume_independent: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if not isinstance(groups, Mapping):
            raise InvalidTypeError(
                f"groups must map names to data or models, not be a {type(groups).__name__}; "
                "for a column of values beside a column of labels use Groups.from_labels"
            )
        models = {
            name: as_real_model(group, f"groups[{name!r}]", nan_policy)
            for name, group in groups.items()
        }
        super().__init__(models, assume_independent=assume_independent)

    @staticmethod
    def from_labels(
        values: Data,
        labels: Labels,
        *,
        observed: Data | None = None,
        support: tuple[float, float] | None = None,
        discrete: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> Groups:
        """One group for each label that occurs, from columns that are paired row by row.

        With `observed`, the values are lifetimes and the groups are `RightCensored`; else they
        are `RealValued`. `support` and `discrete` are those of that model.
        """
        if support is None:
            support = WHOLE_LINE if observed is None else HALF_LINE
        support = read_support(support)
        given = True if observed is None else observed
        numbers, flags, keep = read_lifetimes(values, "values", given, support, nan_policy)
        names, codes = label_column(labels, "labels", nan_policy=nan_policy)
        columns = {"values": values, "labels": labels, "observed": observed}
        require_aligned(columns, [len(numbers), len(codes), len(flags)])
        numbers, flags = numbers[keep], flags[keep]
        is_used = np.bincount(codes + 1, minlength=len(names) + 1)[1:] > 0
        models = {
            name: RealValued(numbers[rows], support, discrete=discrete)
            if observed is None
            else RightCensored(numbers[rows], flags[rows], support=support, discrete=discrete)
            for name, rows, used in zip(
                names, _rows_of(codes[keep], len(names)), is_used, strict=True
            )
            if used
        }
        return Groups(models)

    def stopped_at(self, time: float) -> Groups:
        """The groups had the study ended at `time`: every later value is censored then."""
        models = {}
        for name, model in self.models.items():
            if isinstance(model, RightCensored):
                models[name] = model.stopped_at(time)
            elif isinstance(model, RealValued):
                events = np.ones(model.n, bool)
                models[name] = stopped(
                    model.data, events, time, model.support, model.discrete, model.sources
                )
            else:
                raise UnsupportedError(
                    f"group {name!r} is a {type(model).__name__}, which has no times to censor; "
                    "give it as data, RealValued or RightCensored"
                )
        return Groups(models, assume_independent=True)  # their sources have been checked


def _rows_of(codes: IntArray, size: int) -> list[IntArray]:
    """The rows that have each code from 0; those of -1, a missing label, are left out."""
    shifted = (codes + 1).astype(np.min_scalar_type(size))  # small integers sort in linear time
    stops = np.bincount(shifted, minlength=size + 1).cumsum()
    return np.split(shifted.argsort(kind="stable"), stops)[1:-1]
