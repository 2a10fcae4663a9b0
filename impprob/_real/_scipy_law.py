"""Distributions from scipy.stats as laws."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import Protocol, cast

import attrs
import numpy as np

from impprob._algebra._real_gambles import IDENTITY, RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._laws import Law
from impprob._real._quadrature import (
    NEGLIGIBLE,
    Estimate,
    Function,
    over_levels,
)
from impprob._real._search import bisect_floats
from impprob._real._tail import Tail
from impprob.toolkit import BoolArray, FloatArray
from impprob.toolkit._errors import TooLargeError
from impprob.toolkit._rounding import as_decimals, proportion_slack

_NEWER_NAMES = {"sf": "ccdf", "ppf": "icdf", "isf": "iccdf"}
_AGREEMENT = 1e-11  # two routes to a number that agree to this part of it confirm each other
_TAIL = 1e-7  # the mass beyond which a continuous law is known by its density
_MOST_TERMS = 2**20
_REACHES = 2**6, 2**8, 2**10, 2**13, 2**16, 2**19  # how far a sum goes from the median
_NO_BREAKS = np.empty(0)


class Distribution(Protocol):
    """A frozen scipy distribution such as `norm(0, 1)`, or a newer one such as `Normal()`."""

    def support(self) -> object: ...
    def mean(self) -> object: ...


def family_of(distribution: Distribution) -> object:
    """The object that holds a distribution's formulas, which for a frozen one is another."""
    return getattr(distribution, "dist", distribution)


def has_formula(distribution: Distribution, *hooks: str) -> bool:
    """Whether a classic family overrides one of these hooks, for which scipy's default is slow.

    They are the ones that scipy documents for subclasses, such as `_cdf`. The newer interface
    works on whole arrays with or without a formula.
    """
    family = family_of(distribution)
    owners = {getattr(getattr(type(family), hook, None), "__module__", "") for hook in hooks}
    return owners != {"scipy.stats._distn_infrastructure"}


@attrs.frozen(repr=False)
class ScipyLaw(Law):
    """One face for both of scipy's interfaces. Its objects compare by identity, so `key` does."""

    distribution: Distribution = attrs.field(eq=False)
    key: Hashable

    def scipy(self, name: str, points: FloatArray) -> FloatArray:
        """The values of the method that classic distributions know by this name."""
        if hasattr(self.distribution, "icdf"):
            name = _NEWER_NAMES.get(name, name)
        if not points.size:
            return np.empty(0)
        with np.errstate(all="ignore"):
            return np.array(getattr(self.distribution, name)(points), np.float64)

    @cached_property
    def support(self) -> tuple[float, float]:
        least, greatest = np.array(self.distribution.support(), np.float64).tolist()
        return least, greatest

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        found = np.where(levels == 0, *self.support)
        inner = (levels > 0) & (levels < 1)
        found[inner] = self._inner_quantile(levels[inner], strictly)
        return found

    def upper_quantile(self, tails: FloatArray) -> FloatArray:
        return self.scipy("isf", tails)

    @abstractmethod
    def _inner_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray: ...

    @abstractmethod
    def _estimate(self, gamble: RealGamble) -> Estimate: ...

    def expectation(self, gamble: RealGamble) -> LowerUpperExpectation | None:
        if not gamble.is_linear:
            return self._estimate(gamble).as_expectation()
        at_0, at_1 = gamble.at([0, 1]).tolist()
        if at_0 == at_1 == gamble(math.inf):
            return LowerUpperExpectation(at_0, at_0)
        if (mean := self._mean) is None:
            return None
        value, error = gamble(mean.lower), mean.error and mean.error * abs(at_1 - at_0)
        return attrs.evolve(mean, lower=value, upper=value, error=error)

    @cached_property
    def _mean(self) -> LowerUpperExpectation | None:
        """The mean by integration, which is exact where scipy's formula agrees with it.

        A formula alone will not do: some are applied to parameters for which they do not hold.
        """
        found = self._estimate(IDENTITY)
        stated = math.nan
        if has_formula(self.distribution, "_stats", "_munp"):
            with np.errstate(all="ignore"):
                stated = float(cast(float, self.distribution.mean()))
        if math.isinf(found.value):
            if math.isinf(stated):  # scipy also says inf for -inf
                return LowerUpperExpectation(found.value, found.value)
            return LowerUpperExpectation(found.value, found.value, method="approximate", error=0)
        if abs(stated - found.value) <= _AGREEMENT * found.size:
            return LowerUpperExpectation(stated, stated)
        return found.as_expectation()


@attrs.frozen(repr=False)
class ContinuousLaw(ScipyLaw):
    """A distribution with a density."""

    @cached_property
    def marks(self) -> FloatArray:
        """Where the lower tail ends, the two quartiles, and where the upper tail begins."""
        levels = np.array([_TAIL, 0.25])
        return np.r_[self.scipy("ppf", levels), self.scipy("isf", levels)[::-1]]

    @cached_property
    def spread(self) -> float:
        return float(max(self.marks[2] - self.marks[1], np.spacing(abs(self.marks[1]))))

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._mended(self.scipy("cdf", points), points, 1)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._mended(self.scipy("sf", points), points, 0)

    def _mended(self, masses: FloatArray, points: FloatArray, at_top: int) -> FloatArray:
        """The masses, with the density's integral in place of any that cannot be right.

        Far out, some of scipy's cdfs give NaN, or integrate and miss the bulk of the mass.
        """
        is_high = points > self.marks[-1]
        limits = np.where(is_high, at_top, 1 - at_top)
        wrong = (is_high | (points < self.marks[0])) & ~(np.abs(masses - limits) < 2 * _TAIL)
        for i in np.flatnonzero(wrong):
            tail = self._tail(points[i], int(is_high[i])).integral(np.ones_like, _NO_BREAKS, 0)
            masses[i] = abs(limits[i] - (tail.value if tail.value < 2 * _TAIL else 0))
        return masses.clip(0, 1)

    def _inner_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray:
        points = self._inverse(levels)
        # At a level where the cdf is flat, scipy gives any point of the gap: take its near end.
        beside = points + (1 if strictly else -1) * 1e-9 * np.maximum(self.spread, np.abs(points))
        inside = (beside > self.marks[0]) & (beside < self.marks[-1])
        gaps = np.flatnonzero(inside)[self.scipy("pdf", beside[inside]) == 0]
        flat = self.scipy("cdf", beside[gaps])
        on_level = np.abs(flat - levels[gaps]) <= 16 * proportion_slack(levels[gaps])
        gaps, flat = gaps[on_level], flat[on_level]

        def reached(points: FloatArray) -> BoolArray:
            return (np.greater if strictly else np.greater_equal)(self.scipy("cdf", points), flat)

        if len(gaps):
            _, ends = bisect_floats(reached, np.full(len(gaps), self.marks[0]), self.marks[-1])
            points[gaps] = as_decimals(ends, 8 * np.spacing(np.maximum(np.abs(ends), self.spread)))
        return points

    def _inverse(self, levels: FloatArray) -> FloatArray:
        if len(levels) < 16 or has_formula(self.distribution, "_ppf"):
            return self.scipy("ppf", levels)
        from scipy.optimize import elementwise  # scipy's default searches for one level at a time

        def excess(points: FloatArray, levels: FloatArray) -> FloatArray:
            return self.mass_below(points, inclusive=True) - levels

        found = elementwise.bracket_root(excess, self.marks[1], self.marks[2], args=(levels,))
        return np.asarray(elementwise.find_root(excess, found.bracket, args=(levels,)).x)

    def _tail(self, start: float, side: int) -> Tail:
        unit = abs(start - self.marks[1 + side]) / 8 or self.spread
        return Tail(lambda points: self.scipy("logpdf", points), start, self.support[side], unit)

    @cached_property
    def _tails(self) -> list[Tail | None]:
        """Each tail, or `None` where the density fails to account for its mass."""
        tails = self._tail(self.marks[0], 0), self._tail(self.marks[-1], 1)
        masses = [tail.integral(np.ones_like, _NO_BREAKS, 1).value for tail in tails]
        return [
            t if abs(m - _TAIL) < _AGREEMENT else None for t, m in zip(tails, masses, strict=True)
        ]

    @cached_property
    def _halves(self) -> list[Tail]:
        """The whole law as two tails, if its quantiles are slow and its density sums to 1."""
        if has_formula(self.distribution, "_ppf"):
            return []
        halves = [self._tail(self.marks[1:3].mean(), side) for side in (0, 1)]
        mass = _with_tails(Estimate(), halves, np.ones_like, _NO_BREAKS).value
        return halves if abs(mass - 1) < _AGREEMENT else []

    def _estimate(self, gamble: RealGamble) -> Estimate:
        """∫ g(Q(u)) du over the levels between the tails, and ∫ g(x) f(x) dx over each tail."""
        if self._halves:
            return _with_tails(Estimate(), self._halves, gamble.evaluate, gamble.breaks)

        def half(mass: str, quantile: str, tail: Tail | None) -> Estimate:
            def at_level(levels: FloatArray) -> FloatArray:
                points = self.scipy(quantile, levels)
                return points if np.isnan(points).any() else gamble.evaluate(points)

            return over_levels(at_level, self.scipy(mass, gamble.breaks), tail and _TAIL)

        low, high = self._tails
        body = half("cdf", "ppf", low) + half("sf", "isf", high)
        return _with_tails(body, [t for t in (low, high) if t], gamble.evaluate, gamble.breaks)


def _with_tails(
    body: Estimate, tails: list[Tail], payoff: Function, breaks: FloatArray
) -> Estimate:
    return sum((tail.integral(payoff, breaks, body.size) for tail in tails), body)


@attrs.frozen(repr=False)
class IntegerLaw(ScipyLaw):
    """A distribution on the integers. Between them scipy's cdfs disagree, so they are not asked."""

    @cached_property
    def median(self) -> float:
        return float(self.quantile(np.array([0.5]))[0])

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._up_to(np.floor(points) if inclusive else np.ceil(points) - 1).clip(0, 1)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._beyond_each(np.ceil(points) - 1 if inclusive else np.floor(points)).clip(0, 1)

    def _up_to(self, integers: FloatArray) -> FloatArray:
        return self.scipy("cdf", integers)

    def _beyond_each(self, integers: FloatArray) -> FloatArray:
        return self.scipy("sf", integers)

    def _inner_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray:
        return self.scipy("ppf", _eased(levels, strictly))

    def _around_median(self, reach: int) -> FloatArray:
        least, greatest = self.support
        return np.arange(max(self.median - reach, least), min(self.median + reach, greatest) + 1)

    def grid(self, cells: int) -> FloatArray:
        near = self._around_median(reach := min(cells, 2**12))
        if self.scipy("pmf", near).sum() < 0.99 and math.isinf(self._last_known):
            return np.r_[near, super().grid(cells)]
        # Far quantiles of a heavy tail are slow to find, so go on by distances 4% apart.
        distances = np.round(reach * 2 ** np.arange(0, 40, 1 / 16))
        points = np.r_[near, self.median - distances, self.median + distances]
        points = points[points <= self._last_known]
        return np.r_[self.support, points[self.scipy("pmf", points) > 1e-30]]

    @property
    def _last_known(self) -> float:
        """The greatest value at which the cdf can be had."""
        return math.inf

    @property
    def _is_short(self) -> bool:
        return self.support[1] - self.support[0] <= _REACHES[2]

    def expectation(self, gamble: RealGamble) -> LowerUpperExpectation | None:
        found = super().expectation(gamble)
        if found is not None and found.error is not None and self._is_short:
            return LowerUpperExpectation(found.lower, found.upper)  # every term was added
        return found

    def _estimate(self, gamble: RealGamble) -> Estimate:
        """Σ g(k) p(k) over ever more k around the median, with an integral for each tail."""

        def payoff(points: FloatArray) -> FloatArray:
            return gamble.evaluate(points.round())

        for reach in _REACHES[2:] if self._is_short else _REACHES:
            points = self._around_median(reach)
            cut_off = np.setdiff1d(points[[0, -1]], self.support)
            if reach < _REACHES[-1] and (self.scipy("pmf", cut_off) > NEGLIGIBLE).any():
                continue
            tails = [
                Tail(lambda x: self.scipy("logpmf", x.round()), last + way, end + way, reach / 8)
                for last, end, way in zip(points[[0, -1]], self.support, (-0.5, 0.5), strict=True)
                if last != end
            ]
            masses = self.scipy("pmf", points)
            with np.errstate(all="ignore"):
                terms = masses[masses > 0] * payoff(points[masses > 0])
                near = Estimate(float(terms.sum()), 0, float(np.abs(terms).sum()))
            found = _with_tails(near, tails, payoff, gamble.breaks)
            if found.error <= NEGLIGIBLE * found.size:
                break
        # The masses of a wide law carry rounding errors, which their sum shows.
        mass = _with_tails(Estimate(masses.sum(), 0, 1), tails, np.ones_like, _NO_BREAKS).value
        if math.isinf(found.value):
            return found
        return Estimate(found.value / mass, found.error + abs(mass - 1) * found.size, found.size)


def _eased(levels: FloatArray, strictly: bool) -> FloatArray:
    """Levels moved so that one which equals a sum of masses, but for rounding, is taken to."""
    return levels + (16 if strictly else -16) * proportion_slack(levels)


@attrs.frozen(repr=False)
class SummedLaw(IntegerLaw):
    """An unbounded law on the integers with no formula for its cdf, such as `zipf`.

    scipy would add up the masses anew for each point, however far out. Here they are added once.
    """

    @cached_property
    def _tails(self) -> FloatArray:
        """P(X ≥ k) for k from the least value on."""
        for terms in (2**12, _MOST_TERMS):
            masses = self.scipy("pmf", self.support[0] + np.arange(terms))
            if masses[-1] < 1e-30 and abs(masses.sum() - 1) < _AGREEMENT:
                return np.r_[masses, 0][::-1].cumsum()[::-1] / masses.sum()
        return np.r_[masses, max(1 - math.fsum(masses), 0)][::-1].cumsum()[::-1]

    def _require_listed(self, beyond_the_list: BoolArray) -> None:
        if beyond_the_list.any() and self._tails[-1] > 1e-15:
            raise TooLargeError(
                f"this cdf has no formula, and is summed over its first {_MOST_TERMS:,} values "
                "only; ask about smaller ones"
            )

    def _beyond_each(self, integers: FloatArray) -> FloatArray:
        places = integers + 1 - self.support[0]
        listed = places < len(self._tails)
        self._require_listed(~listed & np.isfinite(places))
        return np.where(listed, self._tails[places.clip(0, len(self._tails) - 1).astype(int)], 0)

    def _up_to(self, integers: FloatArray) -> FloatArray:
        return np.where(integers < self.support[0], 0, 1 - self._beyond_each(integers))

    def upper_quantile(self, tails: FloatArray) -> FloatArray:
        self._require_listed(tails < self._tails[-1])
        return self.support[0] + np.searchsorted(-self._tails[1:], -tails)

    def _inner_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray:
        return self.upper_quantile(1 - _eased(levels, strictly))

    @property
    def _last_known(self) -> float:
        return self.support[0] + _MOST_TERMS - 1
