"""Users' tables of counts and columns of labels, as checked categories and counts."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Protocol, SupportsIndex, TypeVar, cast

import numpy as np

from impprob.toolkit._arrays import is_missing
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._labels import label_column
from impprob.toolkit._scalars import require_size, whole_number
from impprob.toolkit._types import IntArray, NanPolicy
from impprob.toolkit._values import read_only

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

MOST_OBSERVATIONS = 2**53 - 1
"""Floats add whole numbers exactly up to here."""


class Counts(Protocol[T_co]):
    """A mapping from categories to counts, or a pandas Series such as `value_counts()` gives."""

    def items(self) -> Iterable[tuple[T_co, SupportsIndex]]: ...


def read_counts(counts: Counts[T], model: str) -> tuple[tuple[T, ...], IntArray]:
    """The categories and their counts."""
    if not hasattr(counts, "items"):
        raise InvalidTypeError(
            f"counts must map each category to its count, not be a {type(counts).__name__}; "
            f"for raw observations use {model}.from_labels"
        )
    pairs = list(counts.items())
    categories = read_categories([label for label, _ in pairs], "counts")
    numbers = [
        count if type(count) is int and count >= 0 else whole_number(count, f"counts[{label!r}]")
        for label, count in pairs
    ]
    require_size(sum(numbers), MOST_OBSERVATIONS, "observations", "check the counts")
    return categories, read_only(np.array(numbers, np.int64))


def read_categories(categories: Iterable[T], name: str) -> tuple[T, ...]:
    """Distinct labels, none of them missing."""
    if isinstance(categories, str | bytes) or not isinstance(categories, Iterable):
        raise InvalidTypeError(f"{name} must list the categories, not be {categories!r:.40}")
    labels: dict[T, None] = {}
    for position, label in enumerate(categories):
        if not isinstance(label, Hashable):
            raise InvalidTypeError(
                f"{name} has a {type(label).__name__} at position {position}; "
                "use text, numbers or tuples as labels"
            )
        if is_missing(label) or label in labels:
            fault = "is missing" if is_missing(label) else "is repeated"
            raise InvalidValueError(
                f"the category at position {position} of {name}, {label!r}, {fault}; "
                "remove or rename it"
            )
        labels[cast(T, label.item()) if isinstance(label, np.generic) else label] = None
    return tuple(labels)


def count_labels(
    labels: object, categories: Iterable[T] | None, nan_policy: NanPolicy
) -> Mapping[T, int]:
    """How often each of `categories` occurs; with none given, each label of the column."""
    found, codes = label_column(labels, "labels", nan_policy=nan_policy)
    tallies = np.bincount(codes + 1, minlength=len(found) + 1)[1:].tolist()  # -1 is missing
    counts = dict(zip(cast(tuple[T, ...], found), tallies, strict=True))
    if categories is None:
        return counts
    listed = {label: counts.get(label, 0) for label in read_categories(categories, "categories")}
    if (row := first_row(codes, [label not in listed for label in found])) is not None:
        raise InvalidValueError(
            f"labels[{row}] is {found[codes[row]]!r}, which is not among the categories; "
            "add it to them or correct it"
        )
    return listed


def first_row(codes: IntArray, offending: list[bool]) -> int | None:
    """The first row whose label is marked as offending, if there is one."""
    if not any(offending):
        return None
    rows = np.array([*offending, False])[codes]
    return int(rows.argmax()) if rows.any() else None
