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
from impprob.toolkit import BoolArray, Data, FloatArray, Method, NanPolicy, array_key, read_only
from impprob.toolkit._arrays import read_support
from impprob.toolkit._scalars import read_flag, real_number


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

    _cuts: FloatArray = attrs.field(eq=array_key)
    observed: BoolArray = attrs.field(eq=array_key)
    """For each of `times`, whether it is that of an event."""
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
        support, discrete = read_support(support), read_flag(discrete, "discrete")
        values, flags, keep = read_lifetimes(
            cast(Data, times), "times", observed, support, nan_policy
        )
        self.__attrs_init__(*_in_order(values[keep], flags[keep], support), discrete, ())

    @property
    def times(self) -> FloatArray:
        """The times, sorted, with events before censorings at the same time."""
        return self._cuts[1:-1]

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest possible lifetime."""
        return float(self._cuts[0]), float(self._cuts[-1])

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
        return stretches(self._cuts, self.observed)

    @cached_property
    def _closed(self) -> bool:
        """The rule for ties. Censorings do not count, since a study's design can repeat them."""
        cuts = self._cuts
        repeats = (cuts[:-2] == cuts[1:-1]) & self.observed
        return bool(self.discrete or repeats.any() or cuts[-2] == cuts[-1])

    @cached_property
    def intervals(self) -> RandomIntervals:
        """An interval from the start of the support, and from each time, to the next event."""
        if self.observed.all():
            return RandomIntervals.from_cut_points(
                self._cuts, discrete=self.discrete, sources=self.sources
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
        nudge = 0 if self._closed else Steps.OPEN
        left_nudges = from_censoring * np.int8(Steps.CENSORED - nudge) + np.int8(nudge)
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


def _in_order(
    times: FloatArray, observed: BoolArray, support: tuple[float, float]
) -> tuple[FloatArray, BoolArray]:
    """The sorted times between the support's ends, and their flags; events first among equals."""
    cuts = np.empty(len(times) + 2)
    cuts[0], cuts[-1] = support
    if times.min(initial=0) < 0:
        order = np.lexsort((~observed, times))
        cuts[1:-1] = times[order]
        return read_only(cuts), read_only(observed[order])
    # Such floats sort as their bits do, and the unused sign bit makes room for the flag.
    keys = np.left_shift(times.view(np.uint64), 1, out=cuts[1:-1].view(np.uint64))
    keys |= ~observed
    keys.sort()
    events = keys.astype(np.uint8) & 1 == 0
    keys >>= 1
    return read_only(cuts), read_only(events)


def derived(
    times: FloatArray,
    observed: BoolArray,
    support: tuple[float, float],
    discrete: bool,
    sources: tuple[object, ...],
) -> RightCensored:
    """The model of rows that are checked already, which remembers where they came from."""
    model = object.__new__(RightCensored)
    model.__attrs_init__(*_in_order(times, observed, support), discrete, sources)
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
