"""A scipy distribution on the integers."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np

from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._quadrature import NEGLIGIBLE, Estimate
from impprob._real._scipy_law import AGREEMENT, ScipyLaw
from impprob._real._tail import Tail, with_tails
from impprob.toolkit import BoolArray, FloatArray
from impprob.toolkit._errors import TooLargeError
from impprob.toolkit._rounding import proportion_slack

_MOST_TERMS = 2**20
_REACHES = 2**6, 2**8, 2**10, 2**13, 2**16, 2**19  # how far a sum goes from the median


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
            return np.append(near, super().grid(cells))
        # Far quantiles of a heavy tail are slow to find, so go on by distances 4% apart.
        distances = np.round(reach * 2 ** np.arange(0, 40, 1 / 16))
        points = np.r_[near, self.median - distances, self.median + distances]
        points = points[points <= self._last_known]
        return np.append(self.support, points[self.scipy("pmf", points) > 1e-30])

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
            found = with_tails(near, tails, payoff, gamble.breaks)
            if found.error <= NEGLIGIBLE * found.size:
                break
        # The masses of a wide law carry rounding errors, which their sum shows.
        mass = with_tails(Estimate(masses.sum(), 0, 1), tails).value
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
            masses = self.scipy("pmf", self.support[0] + np.arange(terms, dtype=np.float64))
            if masses[-1] < 1e-30 and abs(masses.sum() - 1) < AGREEMENT:
                return np.append(masses / masses.sum(), 0)[::-1].cumsum()[::-1]
        return np.append(masses, max(1 - math.fsum(masses), 0))[::-1].cumsum()[::-1]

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
        return self.support[0] + np.searchsorted(-self._tails[1:], -tails).astype(np.float64)

    def _inner_quantile(self, levels: FloatArray, strictly: bool) -> FloatArray:
        return self.upper_quantile(1 - _eased(levels, strictly))

    @property
    def _last_known(self) -> float:
        return self.support[0] + _MOST_TERMS - 1
