"""A distribution from scipy.stats as a `Law`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Protocol, cast

import attrs
import numpy as np

from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._laws import Law
from impprob._real._quadrature import integrate
from impprob.toolkit import FloatArray
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._rounding import proportion_slack

_Function = Callable[[FloatArray], FloatArray]
_TOLERANCE = 1e-10


class Distribution(Protocol):
    """A frozen scipy distribution such as `norm(0, 1)`, or a newer one such as `Normal()`."""

    def support(self) -> object: ...
    def mean(self) -> object: ...


@attrs.frozen(init=False, repr=False)
class ScipyLaw(Law):
    """One face for both of scipy's distribution interfaces."""

    distribution: Distribution = attrs.field(eq=False)
    _fingerprint: Hashable  # scipy's objects compare by identity

    def __init__(self, distribution: Distribution, name: str = "distribution") -> None:
        frozen = hasattr(distribution, "ppf") and not getattr(distribution, "numargs", 0)
        if not (frozen or hasattr(distribution, "icdf")) or isinstance(distribution, type):
            raise InvalidTypeError(
                f"{name} must be a univariate scipy.stats distribution with its parameters, "
                f"such as norm(0, 1), not {distribution!r:.60}"
            )
        self.__attrs_init__(distribution, None)
        ends = np.array(distribution.support(), np.float64)
        if ends.shape != (2,) or np.isnan(ends).any():
            raise InvalidValueError(f"{name} must have one valid value for each parameter")
        if self._on_integers and self._median % 1:
            raise InvalidValueError(
                f"{name} must have a whole number as its loc; shift the model with transform"
            )
        marks = self.quantile(np.linspace(0, 1, 33))
        reach = self.mass_below(marks, inclusive=True)
        object.__setattr__(self, "_fingerprint", (*marks.tolist(), *reach.tolist()))

    def _function(self, *names: str) -> _Function:
        found = next(name for name in names if hasattr(self.distribution, name))
        return cast(_Function, getattr(self.distribution, found))

    @cached_property
    def _median(self) -> float:
        return float(self._function("ppf", "icdf")(np.array([0.5]))[0])

    @cached_property
    def discrete(self) -> bool:
        if hasattr(self.distribution, "icdf"):  # the newer continuous laws have a pmf of zero
            return hasattr(self.distribution, "pmf") and bool(
                self._function("pmf")(np.array(self._median))
            )
        return hasattr(self._family, "pmf")

    @property
    def _family(self) -> object:
        return getattr(self.distribution, "dist", self.distribution)

    @cached_property
    def _on_integers(self) -> bool:
        return self.discrete and not hasattr(self._family, "xk")

    def _last_before(self, points: FloatArray, after: bool) -> FloatArray:
        """The last possible value before each cut: between integers, scipy's cdfs disagree."""
        if self._on_integers:
            return np.floor(points) if after else np.ceil(points) - 1
        return np.nextafter(points, -np.inf) if self.discrete and not after else points

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        with np.errstate(over="ignore"):
            return self._function("cdf")(self._last_before(points, inclusive))

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        with np.errstate(over="ignore"):
            return self._function("sf", "ccdf")(self._last_before(points, not inclusive))

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        least, greatest = np.array(self.distribution.support(), np.float64)
        slack = 16 * proportion_slack(levels) * self.discrete
        inner = self._function("ppf", "icdf")(levels + slack if strictly else levels - slack)
        return np.where(levels == 0, least, np.where(levels == 1, greatest, inner))

    def grid(self, cells: int) -> FloatArray:
        if self._on_integers:
            # Listing the integers is exact, and far quantiles of a heavy tail are out of reach.
            reach = min(cells, 2**12)
            points: FloatArray = self._median + np.arange(-reach, reach + 1).astype(np.float64)
            masses = self._function("pmf")(points)
            if masses.sum() > 0.99:
                return points[masses > 1e-30]
        return super().grid(cells)

    def expectation(self, gamble: RealGamble) -> LowerUpperExpectation | None:
        """The gamble's expectation, within its numerical error; `None` if that stays large."""
        if gamble.is_linear:
            mean = float(cast(float, self.distribution.mean()))
            # scipy also says inf where the mean is undefined, or is -inf.
            opposite = self.quantile(np.array([float(mean < 0)]))
            if math.isfinite(mean) or (math.isinf(mean) and np.isfinite(opposite).all()):
                return LowerUpperExpectation(gamble(mean), gamble(mean))
        try:
            found = self._series(gamble) if self.discrete else self._integral(gamble)
        except OverflowError:  # as scipy's ncf does for far quantiles
            return None
        if found is None:
            return None
        value, error = found
        return LowerUpperExpectation(value - error, value + error, method="outer")

    def _series(self, gamble: RealGamble) -> tuple[float, float] | None:
        """Sum over ever more points around the median, until the rest would add nothing."""
        median = self._median
        # A gamble may pay only far out, so the tails are sounded at points 9% apart.
        distances = np.round(2 ** np.arange(9, 32, 1 / 8))
        far = np.r_[median - distances, median + distances, np.floor(gamble.breaks)]
        far = np.union1d(far, far + 1)
        far, far_terms, _ = self._terms(gamble, far)
        distances = np.abs(far - median)
        for reach in 4 ** np.arange(5, 11):
            near = median + np.arange(-reach, reach + 1).astype(np.float64)
            near, terms, mass = self._terms(gamble, near)
            size = np.abs(terms).sum()
            newest = np.abs(terms[abs(near - median) > reach / 2]).sum()
            rest = np.abs(far_terms)[distances > reach] @ distances[distances > reach] / 16
            if abs(mass - 1) < _TOLERANCE and newest + rest <= _TOLERANCE / 100 * size < math.inf:
                return float(terms.sum()), float(_TOLERANCE * size)
        return None

    def _terms(
        self, gamble: RealGamble, points: FloatArray
    ) -> tuple[FloatArray, FloatArray, float]:
        """Those points that have mass, mass times pay-off at each, and their whole mass."""
        masses = self._function("pmf")(points)
        points, masses = points[masses > 0], masses[masses > 0]
        return points, masses * gamble.at(points), float(masses.sum())

    def _integral(self, gamble: RealGamble) -> tuple[float, float] | None:
        """Integrate over levels: each half from its own end, where floats are dense."""
        halves = [
            integrate(
                partial(_payoff_at_level, gamble, inverse),
                np.union1d([0, 0.5], np.minimum(mass(gamble.breaks, inclusive=True), 0.5)),
                _TOLERANCE,
            )
            for mass, inverse in (
                (self.mass_below, self._function("ppf", "icdf")),
                (self.mass_above, self._function("isf", "iccdf")),
            )
        ]
        low, high = halves
        return low and high and (low[0] + high[0], low[1] + high[1])

    def __repr__(self) -> str:
        family = getattr(getattr(self.distribution, "dist", None), "name", None)
        if family is None:
            return str(self.distribution)
        given = [*map(str, getattr(self.distribution, "args", ()))]
        given += [f"{k}={v}" for k, v in getattr(self.distribution, "kwds", {}).items()]
        return f"{family}({', '.join(given)})"


def _payoff_at_level(gamble: RealGamble, inverse: _Function, levels: FloatArray) -> FloatArray:
    # Some laws, such as the beta, give up at levels like 1e-200; the rule passes over a NaN there.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        points = inverse(levels.ravel())
    known = ~np.isnan(points)
    payoffs = np.full(points.shape, np.nan)
    payoffs[known] = gamble.at(points[known])
    return payoffs.reshape(levels.shape)
