"""A column of scores, split into groups by a column of labels."""

from collections.abc import Hashable, Iterable

import numpy as np

from impprob import InvalidValueError
from impprob.toolkit import FloatArray, NanPolicy
from impprob.toolkit._arrays import is_missing, real_columns, require_aligned
from impprob.toolkit._labels import label_column

_MOST_LABELS_SHOWN = 10


def split_by_label(
    scores: object, labels: object, groups: int, nan_policy: NanPolicy
) -> dict[Hashable, FloatArray]:
    """The scores of each label. Exactly `groups` labels must occur."""
    names, codes = label_column(labels, "labels", nan_policy=nan_policy)
    values, kept = real_columns({"scores": scores, "labels": codes}, nan_policy=nan_policy)
    require_aligned({"scores": scores, "labels": labels}, [len(codes)] * 2)
    # A categorical column may declare labels that no row has. Missing ones land in the last place.
    occurs = np.zeros(len(names) + 1, dtype=bool)
    occurs[codes] = True
    used = np.flatnonzero(occurs[:-1]).tolist()
    if len(used) != groups:
        raise InvalidValueError(
            f"labels must have exactly {groups} distinct values, but has {len(used)}: "
            f"{_listed(names[code] for code in used)}; pass the rows of {groups} groups"
        )
    return {names[code]: values.compress(kept == code) for code in used}


def take_group(groups: dict[Hashable, FloatArray], label: object, name: str) -> FloatArray:
    """Remove the group that an argument names, and return its scores."""
    if not isinstance(label, Hashable) or is_missing(label) or label not in groups:
        raise InvalidValueError(f"{name} is {label!r}, but must be one of {_listed(groups)}")
    return groups.pop(label)


def _listed(labels: Iterable[Hashable]) -> str:
    texts = [f"{label!r:.40}" for label in labels]
    return (
        ", ".join(texts[:_MOST_LABELS_SHOWN] + ["…"] * (len(texts) > _MOST_LABELS_SHOWN)) or "none"
    )
