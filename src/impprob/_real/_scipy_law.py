"""A distribution from scipy.stats as a `Law`."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Protocol, cast

import attrs
import numpy as np

from impprob._errors import InvalidTypeError, InvalidValueError
from impprob._gambles._real import RealGamble
from impprob._real._laws import Law
from impprob._results import LowerUpperExpectation
from impprob.toolkit import FloatArray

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
        marks = self.quantile(np.linspace(0, 1, 33))
        reach = self.mass_below(marks, inclusive=True)
        object.__setattr__(self, "_fingerprint", (*marks.tolist(), *reach.tolist()))

    def _function(self, *names: str) -> _Function:
        found = next(name for name in names if hasattr(self.distribution, name))
        return cast(_Function, getattr(self.distribution, found))

    @cached_property
    def discrete(self) -> bool:
        median = self._function("ppf", "icdf")(np.array([0.5]))
        return hasattr(self.distribution, "pmf") and bool(self._function("pmf")(median) > 0)

    def _atoms(self, points: FloatArray) -> FloatArray | float:
        if not self.discrete:
            return 0.0
        finite = np.isfinite(points)
        return self._function("pmf")(np.where(finite, points, 0)) * finite

    def _on_steps(self, points: FloatArray) -> FloatArray:
        # The newer discrete distributions interpolate their cdf between the integers.
        return np.floor(points) if self.discrete and hasattr(self.distribution, "icdf") else points

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        with np.errstate(over="ignore"):
            mass = self._function("cdf")(self._on_steps(points))
        return mass if inclusive else np.maximum(mass - self._atoms(points), 0)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        with np.errstate(over="ignore"):
            mass = self._function("sf", "ccdf")(self._on_steps(points))
        return np.minimum(mass + self._atoms(points), 1) if inclusive else mass

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        least, greatest = np.array(self.distribution.support(), np.float64)
        inner = self._function("ppf", "icdf")(levels)
        return np.where(levels == 0, least, np.where(levels == 1, greatest, inner))

    def expectation(self, gamble: RealGamble) -> LowerUpperExpectation | None:
        """The gamble's expectation, within its numerical error; `None` if that stays large."""
        if gamble.is_linear and not math.isnan(
            mean := float(cast(float, self.distribution.mean()))
        ):
            return LowerUpperExpectation(gamble(mean), gamble(mean))
        found = self._series(gamble) if self.discrete else self._integral(gamble)
        if found is None:
            return None
        value, error = found
        return LowerUpperExpectation(value - error, value + error, method="outer")

    def _series(self, gamble: RealGamble) -> tuple[float, float] | None:
        """Sum over ever more points around the median, until the newest add nothing."""
        (median,) = self.quantile(np.array([0.5]))
        for reach in 4 ** np.arange(5, 11):
            points = median + np.arange(-reach, reach + 1)
            masses = self._function("pmf")(points)
            points, masses = points[masses > 0], masses[masses > 0]
            terms = masses * gamble.at(points)
            size, newest = (
                np.abs(terms).sum(),
                np.abs(terms[abs(points - median) > reach / 2]).sum(),
            )
            if abs(masses.sum() - 1) < _TOLERANCE and newest <= _TOLERANCE / 100 * size < math.inf:
                return float(terms.sum()), float(_TOLERANCE * size)
        return None

    def _integral(self, gamble: RealGamble) -> tuple[float, float] | None:
        """Integrate over levels: each half from its own end, where floats are dense."""
        from scipy.integrate import tanhsinh

        total = error = 0.0
        for mass, inverse in (
            (self.mass_below, self._function("ppf", "icdf")),
            (self.mass_above, self._function("isf", "iccdf")),
        ):
            levels = np.union1d([0, 0.5], np.minimum(mass(gamble.breaks, inclusive=True), 0.5))
            inner = np.linspace(levels[:-1], levels[1:], 7)[1:-1]
            typical = np.abs(_payoff_at_level(gamble, inverse, inner)).max(axis=0)
            sizes = np.maximum(typical * np.diff(levels), 1e-300)
            found = tanhsinh(
                partial(_payoff_at_level, gamble, inverse),
                levels[:-1],
                levels[1:],
                args=(sizes,),
                atol=_TOLERANCE / 100,
                minlevel=5,
            )
            if not np.all(found.success):
                return None
            total += float(sizes @ found.integral)
            error += float(sizes @ (found.error + _TOLERANCE * (1 + np.abs(found.integral))))
        return total, error

    def __repr__(self) -> str:
        family = getattr(getattr(self.distribution, "dist", None), "name", None)
        if family is None:
            return str(self.distribution)
        given = [*map(str, getattr(self.distribution, "args", ()))]
        given += [f"{k}={v}" for k, v in getattr(self.distribution, "kwds", {}).items()]
        return f"{family}({', '.join(given)})"


def _payoff_at_level(
    gamble: RealGamble, inverse: _Function, levels: FloatArray, unit: FloatArray | float = 1.0
) -> FloatArray:
    return gamble.at(inverse(levels.ravel())).reshape(levels.shape) / unit
