"""Coolen and Yan's rc-A(n), for lifetimes of which some are right-censored."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import cast, overload

import attrs
import numpy as np

from impprob import (
    ArrayBounds,
    Bounds,
    Envelope,
    Event,
    IntervalModel,
    IntervalSet,
    InvalidTypeError,
    InvalidValueError,
    RandomIntervals,
    Steps,
)
from impprob.npi._censored._factors import Curve, Factors, lower_curve, number_at_risk, upper_curve
from impprob.npi._censored._future import FutureLifetimes
from impprob.npi._censored._masses import ProductLimit, focal_intervals
from impprob.npi._censored._reading import (
    HALF_LINE,
    CensoredData,
    Scalar,
    in_order,
    is_censored_data,
    read_rows,
    unpack,
)
from impprob.npi._core._count import future_size
from impprob.toolkit import (
    BoolArray,
    Data,
    FloatArray,
    IntArray,
    Method,
    NanPolicy,
    Number,
    array_key,
    read_only,
)
from impprob.toolkit._arrays import read_support, real_array
from impprob.toolkit._frames import column_name
from impprob.toolkit._scalars import read_flag, real_number

_NONE = read_only(np.empty(0))


@attrs.frozen(init=False, repr=False)
class RightCensored(IntervalModel):
    """rc-A(n): the lifetime of the next unit, from units of which some were last seen alive.

    Parameters
    ----------
    times
        Each unit's age at its event or its censoring; or a `scipy.stats.CensoredData`.
    observed
        True or 1 for an event, and false or 0 for a censoring. A single `True` says that all
        are events. A `CensoredData` needs no flags.
    entry
        Each unit's age when it came under observation. It is at risk on (entry, time].
    counts
        How often each row occurred, as in a life table.
    support
        The least and the greatest possible lifetime. With `entry`, prediction is for a unit
        that is alive at the lower end, and rows that end before then are left out.
    discrete
        Whether a tie with another discrete quantity is real, and not rounding.
    name
        The quantity's name, for the axes of pictures; that of the column, if left out.
    nan_policy
        `"raise"` refuses a row with a missing entry, and `"omit"` leaves it out.

    Notes
    -----
    The units are exchangeable, and a censored unit's remaining life is exchangeable with that
    of the units still at risk. A censoring lies just after an event at the same time. If r(x)
    units are at risk at the event x, and R just after t, the upper and the lower survival are

        S̄(t) = Π r(x)/(r(x) + 1) over the events x ≤ t,    S̲(t) = S̄(t) R/(R + 1).

    Late entry is our extension. S̄ stays as it is, and S̲(t) = Π g/(g + 1) over the gaps between
    events up to t, where g is the least number at risk in the gap; an entry, too, lies just after
    an event at the same time. So S̲ is 0 from any time at which nobody is at risk. The model holds
    every distribution between the two curves.

    References
    ----------
    Coolen and Yan (2004), Journal of Statistical Planning and Inference 126, 25–54.

    Examples
    --------
    >>> lifetime = RightCensored([1, 2, 3, 4, 5], [True, True, False, False, True])
    >>> lifetime.survival(4.5)
    [0.333333, 0.666667]
    """

    _cuts: FloatArray = attrs.field(eq=array_key)
    observed: BoolArray = attrs.field(eq=array_key)
    """For each of `times`, whether it is that of an event."""
    _entry: FloatArray = attrs.field(eq=array_key)  # sorted; only those after the support begins
    # The times of censorings that are failures from other causes, and tie with an event: those
    # that may have come before it, and those among them that are taken to have.
    _maybe_before: FloatArray = attrs.field(eq=array_key)
    _before: FloatArray = attrs.field(eq=array_key)
    discrete: bool
    name: str | None = attrs.field(eq=False)
    """The quantity's name, if it has one."""
    _sources: tuple[object, ...] = attrs.field(eq=False)

    def __init__(
        self,
        times: Data | CensoredData,
        observed: Data | bool | None = None,
        *,
        entry: Data | None = None,
        counts: Data | None = None,
        support: tuple[float, float] = HALF_LINE,
        discrete: bool = False,
        name: str | None = None,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if is_censored_data(times):
            if observed is not None:
                raise InvalidValueError("times is a CensoredData with its own flags; omit observed")
            if entry is not None or counts is not None:
                raise InvalidValueError(
                    "a CensoredData does not keep the order of its rows, so it cannot be paired "
                    "with entry or counts; give times and observed as columns"
                )
            times, observed = unpack(times, "times")
        elif observed is None:
            raise InvalidTypeError(
                "observed is needed: a flag for each time, true for an event and false for a "
                "censoring, or True if all are events"
            )
        support, discrete = read_support(support), read_flag(discrete, "discrete")
        rows = read_rows(cast(Data, times), "times", observed, entry, counts, support, nan_policy)
        values, flags = rows.for_each_unit(rows.times), rows.for_each_unit(rows.observed)
        late = _NONE
        if rows.entry is not None:
            entered = rows.for_each_unit(rows.entry)
            late = read_only(np.sort(entered.compress(entered > support[0])))
            if support[0] > 0:
                values, flags = values[alive := values > support[0]], flags[alive]
        cuts, flags = in_order(values, flags, support)
        name = column_name(times) if name is None else str(name)
        self.__attrs_init__(cuts, flags, late, _NONE, _NONE, discrete, name, ())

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
        """`"exact"`, unless failures from competing causes were tied in time."""
        return "outer" if len(self._maybe_before) > len(self._before) else "exact"

    @property
    def draws(self) -> None:
        return None

    @property
    def error(self) -> None:
        return None

    @property
    def sources(self) -> tuple[object, ...]:
        return self._sources or (self,)

    @overload
    def at_risk(self, t: Scalar) -> int: ...
    @overload
    def at_risk(self, t: Data) -> IntArray: ...
    def at_risk(self, t: Scalar | Data) -> int | IntArray:
        """The number of units at risk at `t`: those with entry < t ≤ time.

        Parameters
        ----------
        t
            A time, or an array of them.

        Returns
        -------
        int or array
            The numbers, in the shape of `t`.
        """
        numbers = number_at_risk(self.times, self._entry, real_array(t, "t", finite=False))
        return numbers if numbers.ndim else int(numbers)

    def future(self, m: int) -> FutureLifetimes:
        """The next `m` units: how many survive or fail, and when the k-th fails.

        Parameters
        ----------
        m
            The number of units.

        Returns
        -------
        FutureLifetimes
            Its `count` and `order_statistic` are models.
        """
        return FutureLifetimes(self, future_size(m))

    def stopped_at(self, time: float) -> RightCensored:
        """The model had the study ended at `time`: every later unit is censored then.

        Parameters
        ----------
        time
            The age at which observation ends.

        Returns
        -------
        RightCensored
            A model that shares this one's source.

        Examples
        --------
        >>> RightCensored([1, 2, 3, 4], observed=True).stopped_at(2.5).survival(3.5)
        [0, 0.6]
        """
        time = real_number(time, "time", finite=False)
        if time < self.support[0] or time == -np.inf:
            raise InvalidValueError(f"time is {time:g}, before the support begins; stop later")
        entry = self._entry[self._entry <= time]
        times = self.times[: self.n - len(self._entry) + len(entry)]  # the rest never entered
        return derived(
            np.minimum(times, time),
            self.observed[: len(times)] & (times <= time),
            self.support,
            self.discrete,
            self.sources,
            name=self.name,
            entry=entry,
            rivals=[rivals[rivals <= time] for rivals in (self._maybe_before, self._before)],
        )

    def started_at(self, time: float) -> RightCensored:
        """The lifetime of a unit that is alive at `time`, from the units that lived beyond it.

        Parameters
        ----------
        time
            The unit's present age, which becomes the lower end of the support.

        Returns
        -------
        RightCensored
            A model that shares this one's source.

        Examples
        --------
        >>> RightCensored([1, 2, 3, 4], observed=True).started_at(2.5).survival(3.5)
        [0.333333, 0.666667]
        """
        time, (low, high) = real_number(time, "time"), self.support
        if not low <= time < high:
            raise InvalidValueError(f"time is {time:g}, but must be from {low:g} up to {high:g}")
        alive = self.times > time
        return derived(
            self.times[alive],
            self.observed[alive],
            (time, high),
            self.discrete,
            self.sources,
            name=self.name,
            entry=self._entry[self._entry > time],
            rivals=[rivals[rivals > time] for rivals in (self._maybe_before, self._before)],
        )

    @cached_property
    def _nudge(self) -> int:
        """The rule for ties. Censorings do not count, since a study's design can repeat them."""
        cuts = self._cuts
        repeats = np.count_nonzero((cuts[:-2] == cuts[1:-1]) & self.observed) + len(
            self._maybe_before
        )
        return 0 if self.discrete or repeats or cuts[-2] == cuts[-1] else Steps.OPEN

    @property
    def _is_rc_an(self) -> bool:
        """Whether this is rc-A(n) itself, in which one set of masses gives both curves."""
        return not (len(self._entry) or len(self._maybe_before))

    @cached_property
    def _curves(self) -> tuple[Curve, Curve]:
        """The lower and the upper survival curve, as products of factors."""
        lower, upper = self._all_factors
        return lower.until_empty(), upper

    @cached_property
    def _all_factors(self) -> tuple[Curve, Curve]:
        """`_curves` with the factors of every gap, even those after the lower curve is 0."""
        cuts, entry = self._cuts, self._entry
        entered = self.n - len(entry) + entry.searchsorted(cuts)
        return (
            lower_curve(cuts, self._after(self._maybe_before), entered, entry, self._nudge),
            upper_curve(cuts, self._after(self._before), entered, self._nudge),
        )

    def _after(self, rivals: FloatArray) -> BoolArray:
        """`observed`, with each event moved behind the `rivals` that it ties with."""
        if not len(rivals):
            return self.observed
        events, delayed = np.flatnonzero(self.observed), np.zeros(self.n, bool)
        times = self.times[events]
        delayed[events + rivals.searchsorted(times, "right") - rivals.searchsorted(times)] = True
        return delayed

    @cached_property
    def envelope(self) -> Envelope:
        if not self._is_rc_an:
            lower, upper = self._curves
            return Envelope(lower.law(lower.factors.masses()), upper.law(upper.factors.masses()))
        if self.observed.all():
            return self.intervals.envelope
        left, right, masses, from_censoring = focal_intervals(self._cuts, self.observed)
        nudge = self._nudge
        left_nudges = from_censoring * np.int8(Steps.CENSORED - nudge) + np.int8(nudge)
        return Envelope(
            Steps.unchecked(read_only(left), masses, read_only(left_nudges)),
            Steps.unchecked(read_only(right), masses, -nudge),
        )

    @cached_property
    def intervals(self) -> RandomIntervals:
        """An interval from the start of the support, and from each time, to the next event.

        With late entry they join the two survival curves level by level.
        """
        if self._is_rc_an and self.observed.all():
            return RandomIntervals.from_cut_points(
                self._cuts, discrete=self.discrete, sources=self.sources
            )
        left, right, masses = self.envelope.focal_intervals
        return RandomIntervals(
            left.values,
            right.values,
            masses,
            closed="neither" if self._nudge else "both",
            censored=(left.nudges == Steps.CENSORED, False),
            discrete=self.discrete,
            method=self.method,
            sources=self.sources,
        )

    @cached_property
    def _product_limit(self) -> ProductLimit:
        return ProductLimit(self._cuts, self.observed, is_open=bool(self._nudge))

    @overload
    def survival(self, t: Scalar) -> Bounds: ...
    @overload
    def survival(self, t: Data) -> ArrayBounds: ...
    def survival(self, t: Scalar | Data) -> Bounds | ArrayBounds:
        if not self._is_rc_an:
            return super().survival(cast(Data, t))
        points = real_array(t, "t", finite=False)
        lower, upper = self._product_limit.at(points)
        return ArrayBounds(lower, upper) if points.ndim else Bounds(float(lower), float(upper))

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def __repr__(self) -> str:
        parts = [f"n={self.n}", f"censored={self.n - np.count_nonzero(self.observed)}"]
        if len(self._entry):
            parts.append(f"late={len(self._entry)}")
            if len(self._entry) == self.n:
                parts.append(f"nobody at risk until {self._entry[0]:g}")
        if self.support != HALF_LINE:
            parts.append("support=({:g}, {:g})".format(*self.support))
        if self.discrete:
            parts.append("discrete=True")
        return f"RightCensored({', '.join(parts)})"


def envelope_factors(model: RightCensored) -> tuple[Factors, Factors]:
    """The factor at each value of the lowest law, and at each value of the highest."""
    lower, upper = model._curves
    return lower.factors, (lower if model._is_rc_an else upper).factors


def derived(
    times: FloatArray,
    observed: BoolArray,
    support: tuple[float, float],
    discrete: bool,
    sources: tuple[object, ...],
    *,
    name: str | None = None,
    entry: FloatArray = _NONE,
    rivals: Sequence[FloatArray] = (_NONE, _NONE),
) -> RightCensored:
    """The model of rows that are checked already, which remembers where they came from."""
    model = object.__new__(RightCensored)
    cuts, flags = in_order(times, observed, support)
    maybe_before, before = map(read_only, rivals)
    entry = read_only(entry)
    model.__attrs_init__(cuts, flags, entry, maybe_before, before, discrete, name, sources)
    return model
