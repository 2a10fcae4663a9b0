"""Columns of markers split into groups by a column of labels, and the people behind a group."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from impprob import InvalidValueError
from impprob.npi._core._real_valued import RealValued
from impprob.toolkit import FloatArray, NanPolicy
from impprob.toolkit._arrays import column_with_gaps, complete_rows, require_aligned
from impprob.toolkit._counting import repeat_rows, row_counts
from impprob.toolkit._frames import column_name
from impprob.toolkit._labels import find_label, label_column, labels_text
from impprob.toolkit._scalars import read_option
from impprob.toolkit._scales import Scale, in_declared_order
from impprob.toolkit._types import Column

Direction: TypeAlias = Literal["higher", "lower"]
Labels: TypeAlias = Iterable[Hashable] | Column


def read_direction(direction: Direction, name: str = "diseased_is") -> Direction:
    return read_option(direction, name, ("higher", "lower"))


class GroupOfPeople:
    """The source of a group's models. Groups that take the same rows of a column share one."""

    def __init__(self, rows: Hashable) -> None:
        self._rows = rows

    def __reduce__(self) -> tuple[object, ...]:
        return _people_in, (self._rows,)


_KNOWN_PEOPLE: WeakValueDictionary[Hashable, GroupOfPeople] = WeakValueDictionary()


def _people_in(rows: Hashable) -> GroupOfPeople:
    return _KNOWN_PEOPLE.setdefault(rows, GroupOfPeople(rows))


class Rows(NamedTuple):
    """One group's values of each marker, row by row."""

    markers: list[FloatArray]
    people: GroupOfPeople


def split_by_label(
    markers: Mapping[str, object],
    labels: object,
    wanted: Mapping[str, object],
    groups: int,
    counts: object,
    nan_policy: NanPolicy,
) -> tuple[list[Rows], list[Scale | None]]:
    """The rows of each group, and each marker's declared order, whose ranks it then holds.

    `wanted` maps arguments to the labels that they name. Those groups come first.
    """
    names, codes = label_column(labels, "labels", nan_policy=nan_policy)
    columns, scales = {}, []
    for name, marker in markers.items():
        (column,), scale = in_declared_order({name: marker})
        columns[name] = column_with_gaps(column, name)
        scales.append(scale)
    originals = {**markers, "labels": labels}
    require_aligned(originals, [*map(len, columns.values()), len(codes)])
    repeats = row_counts(counts, originals, len(codes), nan_policy)
    complete = complete_rows(columns, nan_policy)

    def rows(code: int) -> Rows:
        member = codes == code
        total = np.count_nonzero(member) if repeats is None else repeats[member].sum()
        # Two groups that are both empty are still two groups.
        people = _people_in(
            (len(member), int(total), np.packbits(member).tobytes() if total else code)
        )
        kept = member if isinstance(complete, slice) else member & complete
        weights = None if repeats is None else repeats[kept]
        return Rows([repeat_rows(c.compress(kept), weights) for c in columns.values()], people)

    # A categorical column may declare labels that no row has. Missing ones land in the last place.
    occurs = np.zeros(len(names) + 1, dtype=bool)
    occurs[codes] = True
    chosen = _chosen_codes(names, np.flatnonzero(occurs[:-1]).tolist(), wanted, groups)
    return list(map(rows, chosen)), scales


def _chosen_codes(
    names: tuple[Hashable, ...], used: list[int], wanted: Mapping[str, object], groups: int
) -> list[int]:
    """The position among `names` of each group's label; one past them, for a group with none."""
    if len(names) == 1 and isinstance(names[0], bool):
        names = (names[0], not names[0])  # the type declares both
    if len(names) < groups or len(used) > groups:
        remedy = "use a categorical that declares them" if len(used) < groups else "drop the others"
        raise InvalidValueError(
            f"labels must have exactly {groups} distinct values, but has {len(used)}: "
            f"{labels_text(names[code] for code in used)}; pass the rows of {groups} groups, "
            f"or {remedy}"
        )
    chosen: list[int] = []
    for argument, label in wanted.items():
        code = find_label(label, names, argument)
        allowed = used if len({*used, *chosen}) == groups else range(len(names))
        if code is None or code in chosen or code not in allowed:
            others = labels_text(names[code] for code in allowed if code not in chosen)
            raise InvalidValueError(f"{argument} is {label!r}, but must be one of {others}")
        chosen.append(code)
    return [*dict.fromkeys([*chosen, *used, len(names)])][:groups]


def labelled_samples(
    scores: object,
    labels: object,
    wanted: Mapping[str, object],
    groups: int,
    counts: object,
    nan_policy: NanPolicy,
) -> tuple[list[RealValued], Scale | None]:
    """`split_by_label` for one marker, with the A(n) model of each group."""
    scores = list(scores) if isinstance(scores, Iterator) else scores
    found, (scale,) = split_by_label({"scores": scores}, labels, wanted, groups, counts, nan_policy)
    name = column_name(scores)
    return [RealValued(values, name=name, sources=(people,)) for (values,), people in found], scale
