"""Lifetimes of several groups: a model for each label, and complete data as lifetimes."""

from collections.abc import Hashable

import numpy as np

from impprob import RealModel, UnsupportedError
from impprob.npi._censored._reading import Labels, read_rows
from impprob.npi._censored._right_censored import RightCensored, derived
from impprob.npi._core._real_valued import RealValued
from impprob.toolkit import Data, NanPolicy
from impprob.toolkit._arrays import read_support, require_aligned
from impprob.toolkit._counting import tally
from impprob.toolkit._frames import column_name
from impprob.toolkit._labels import label_column, rows_of


def as_lifetimes(model: RealModel, group: Hashable) -> RightCensored:
    """A group's model as one that can be censored. Complete data are all events."""
    if isinstance(model, RightCensored):
        return model
    if not isinstance(model, RealValued):
        raise UnsupportedError(
            f"group {group!r} is a {type(model).__name__}, which has no times to censor; "
            "give it as data, RealValued or RightCensored"
        )
    events = np.ones(model.n, bool)
    return derived(
        model.data, events, model.support, model.discrete, model.sources, name=model.name
    )


def by_label(
    values: Data,
    labels: Labels,
    observed: Data | bool,
    *,
    entry: Data | None,
    counts: Data | None,
    support: tuple[float, float],
    discrete: bool,
    nan_policy: NanPolicy,
) -> dict[Hashable, RightCensored]:
    """A model for each label that has a row, from columns that are paired row by row."""
    rows = read_rows(values, "values", observed, entry, counts, read_support(support), nan_policy)
    names, codes = label_column(labels, "labels", nan_policy=nan_policy)
    require_aligned({"values": values, "labels": labels}, [len(rows.times), len(codes)])
    members = rows_of(rows.for_each_unit(codes), len(names))
    times, flags = rows.for_each_unit(rows.times), rows.for_each_unit(rows.observed)
    entered = None if rows.entry is None else rows.for_each_unit(rows.entry)
    return {
        label: RightCensored(
            times[own],
            flags[own],
            entry=None if entered is None else entered[own],
            support=support,
            discrete=discrete,
            name=column_name(values),
        )
        for label, own, used in zip(names, members, tally(codes, len(names)), strict=True)
        if used
    }
