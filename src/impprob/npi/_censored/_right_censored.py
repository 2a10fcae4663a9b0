"""Coolen and Yan's rc-A(n), for lifetimes of which some are right-censored."""

from __future__ import annotations

from functools import cached_property
from typing import cast

import attrs
import numpy as np

from impprob import (
    Envelope,
    IntervalModel,
    InvalidTypeError,
    InvalidValueError,
    RandomIntervals,
    Steps,
)
from impprob.npi._censored._masses import Stretches, stretches
from impprob.npi._censored._reading import (
    HALF_LINE,
    CensoredData,
    is_censored_data,
    read_lifetimes,
    unpack,
)
from impprob.toolkit import (
    BoolArray,
    Data,
    FloatArray,
    Method,
    NanPolicy,
    array_key,
    complete_rows,
    read_only,
    read_support,
    real_number,
)

_OPEN, _CENSORED = 1, 2  # the nudges of `Steps`


@attrs.frozen(init=False, repr=False)
class RightCensored(IntervalModel):
    """rc-A(n): the lifetime of the next unit, from units of which some were last seen alive.

    `observed` is true or 1 for an event and false or 0 for a censoring; a single `True` says
    that all are events. A `scipy.stats.CensoredData` needs no flags. Censoring must tell nothing
    about a unit's remaining life. A censoring lies just after an event at the same time.

    >>> lifetime = RightCensored([1, 2, 3, 4, 5], [True, True, False, False, True])
    >>> lifetime.survival(4.5)
    [0.333333, 0.666667]
    """

    times: FloatArray = attrs.field(eq=array_key)
    """The times, sorted, with events before censorings at the same time."""
    observed: BoolArray = attrs.field(eq=array_key)
    """For each of `times`, whether it is that of an event."""
    support: tuple[float, float]
    discrete: bool
    _sources: tuple[object, ...] = attrs.field(eq=False)

    def __init__(
        self,
        times: Data | CensoredData,
        observed: Data | bool | None = None,
        *,
        support: tuple[float, float] = HALF_LINE,
        discrete: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if is_censored_data(times):
            if observed is not None:
                raise InvalidValueError("times is a CensoredData with its own flags; omit observed")
            times, observed = unpack(times, "times")
        elif observed is None:
            raise InvalidTypeError(
                "observed is needed: a flag for each time, true for an event and false for a "
                "censoring, or True if all are events"
            )
        support = read_support(support)
        values, flags = read_lifetimes(cast(Data, times), "times", observed, support)
        keep = complete_rows({"times": values, "observed": flags}, nan_policy)
        self.__attrs_init__(*in_order(values[keep], flags[keep] == 1), support, bool(discrete), ())

    @property
    def n(self) -> int:
        """The number of units, censored or not."""
        return len(self.times)

    @property
    def method(self) -> Method:
        return "exact"

    @property
    def draws(self) -> None:
        return None

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    def stopped_at(self, time: float) -> RightCensored:
        """The model had the study ended at `time`: every later unit is censored then.

        >>> RightCensored([1, 2, 3, 4], observed=True).stopped_at(2.5).survival(3.5)
        [0, 0.6]
        """
        return stopped(self.times, self.observed, time, self.support, self.discrete, self.sources)

    @cached_property
    def _stretches(self) -> Stretches:
        return stretches(self.times, self.observed, self.support)

    @cached_property
    def _closed(self) -> bool:
        """The rule for ties. Censorings do not count, since a study's design can repeat them."""
        events = self.times.compress(self.observed)
        on_edge = len(events) and (events[0] == self.support[0] or events[-1] == self.support[1])
        return bool(self.discrete or on_edge or (events[:-1] == events[1:]).any())

    @cached_property
    def intervals(self) -> RandomIntervals:
        """An interval from the start of the support, and from each time, to the next event."""
        if self.observed.all():
            cuts = np.concatenate([self.support[:1], self.times, self.support[1:]])
            return RandomIntervals.from_cut_points(
                cuts, discrete=self.discrete, sources=self.sources
            )
        left, right, masses, from_censoring = self._stretches
        return RandomIntervals(
            left,
            right,
            masses,
            closed="both" if self._closed else "neither",
            censored=(from_censoring, False),
            discrete=self.discrete,
            sources=self.sources,
        )

    @cached_property
    def envelope(self) -> Envelope:
        # The ends are in order already, so this skips the checks and copies of `intervals`.
        if self.observed.all():
            return self.intervals.envelope
        left, right, masses, from_censoring = self._stretches
        nudge = 0 if self._closed else _OPEN
        left_nudges = from_censoring * np.int8(_CENSORED - nudge) + np.int8(nudge)
        return Envelope(
            Steps(read_only(left), masses, read_only(left_nudges)),
            Steps(read_only(right), masses, -nudge),
        )

    def __repr__(self) -> str:
        support = (
            "" if self.support == HALF_LINE else ", support=({:g}, {:g})".format(*self.support)
        )
        censored = self.n - np.count_nonzero(self.observed)
        discrete = ", discrete=True" * self.discrete
        return f"RightCensored(n={self.n}, censored={censored}{support}{discrete})"


def in_order(times: FloatArray, observed: BoolArray) -> tuple[FloatArray, BoolArray]:
    """Read-only copies sorted by time, with events first among equal times."""
    events, censorings = times.compress(observed), times.compress(~observed)
    events.sort()
    censorings.sort()
    runs = np.concatenate([events, censorings])
    order = runs.argsort(kind="stable")  # merging two runs is far quicker than one argsort
    return read_only(runs[order]), read_only(order < len(events))


def derived(
    times: FloatArray,
    observed: BoolArray,
    support: tuple[float, float],
    discrete: bool,
    sources: tuple[object, ...],
) -> RightCensored:
    """The model of rows that are checked already, which remembers where they came from."""
    model = object.__new__(RightCensored)
    model.__attrs_init__(*in_order(times, observed), support, discrete, sources)
    return model


def stopped(
    times: FloatArray,
    observed: BoolArray,
    time: float,
    support: tuple[float, float],
    discrete: bool,
    sources: tuple[object, ...],
) -> RightCensored:
    """The model of checked rows, with those after `time` censored at it."""
    time = real_number(time, "time", finite=False)
    if time < support[0] or time == -np.inf:
        raise InvalidValueError(f"time is {time:g}, before the support begins; stop later")
    return derived(np.minimum(times, time), observed & (times <= time), support, discrete, sources)
