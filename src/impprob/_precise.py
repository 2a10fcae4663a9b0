"""An ordinary distribution from scipy.stats as a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Protocol, cast

import attrs
import numpy as np
import scipy

from impprob._errors import InvalidTypeError, InvalidValueError
from impprob._events._base import Event
from impprob._events._intervals import IntervalSet
from impprob._gambles._linear import IDENTITY, PiecewiseLinear
from impprob._gambles._real import RealGamble
from impprob._real._envelope import Envelope
from impprob._real._laws import Law
from impprob._real._model import RealModel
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

    def integral(self, gamble: RealGamble) -> tuple[float, float] | None:
        """The gamble's expectation and its error, by quadrature over levels, if that converges."""
        total = error = 0.0
        # Each half is measured from its own end, where floats are dense.
        for mass, inverse in (
            (self.mass_below, self._function("ppf", "icdf")),
            (self.mass_above, self._function("isf", "iccdf")),
        ):
            levels = np.union1d([0, 0.5], np.minimum(mass(gamble.breaks, inclusive=True), 0.5))
            found = scipy.integrate.tanhsinh(
                partial(_payoff_at_level, gamble, inverse),
                levels[:-1],
                levels[1:],
                atol=1e-300,
                minlevel=5,
            )
            if not np.all(found.success):
                return None
            total += float(np.sum(found.integral))
            error += float(np.sum(found.error + _TOLERANCE * np.abs(found.integral)))
        return total, error

    def __repr__(self) -> str:
        family = getattr(getattr(self.distribution, "dist", None), "name", None)
        if family is None:
            return str(self.distribution)
        given = [*map(str, getattr(self.distribution, "args", ()))]
        given += [f"{k}={v}" for k, v in getattr(self.distribution, "kwds", {}).items()]
        return f"{family}({', '.join(given)})"


def _payoff_at_level(gamble: RealGamble, inverse: _Function, levels: FloatArray) -> FloatArray:
    return gamble.at(inverse(levels.ravel())).reshape(levels.shape)


@attrs.frozen(init=False, repr=False)
class Precise(RealModel):
    """An ordinary distribution: its lower and upper probabilities are equal.

    Probabilities and the mean are exact. Other expectations are integrated numerically,
    and come as a narrow `"outer"` interval.

    >>> from scipy import stats
    >>> from impprob import above
    >>> Precise(stats.norm(0, 1)).probability(above(1))
    [0.1587, 0.1587]
    """

    _law: ScipyLaw

    def __init__(self, distribution: Distribution) -> None:
        self.__attrs_init__(ScipyLaw(distribution))

    @property
    def distribution(self) -> Distribution:
        """The scipy distribution."""
        return self._law.distribution

    @property
    def discrete(self) -> bool:
        return self._law.discrete

    @property
    def two_monotone(self) -> bool:
        return True

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(self._law, self._law)

    def lower_probability(self, event: Event[float]) -> float:
        return self.envelope.mass_inside(IntervalSet.of(event))

    def upper_probability(self, event: Event[float]) -> float:
        return self.lower_probability(event)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        if isinstance(gamble, PiecewiseLinear) and (slope := gamble.slopes[1]):
            mean = float(cast(float, self.distribution.mean()))
            if not math.isnan(mean) and (math.isfinite(mean) or gamble.is_linear):
                # The mean accounts for the far right, which no finite sum or grid reaches.
                rest = cast(PiecewiseLinear, gamble - slope * IDENTITY)
                if rest.is_linear:
                    return LowerUpperExpectation(mean, mean) * slope + rest(0)
                return self.real_expectation(rest) + slope * mean
        if not self.discrete and (found := self._law.integral(gamble)):
            value, error = found
            return LowerUpperExpectation(value - error, value + error, method="outer")
        return super().real_expectation(gamble)

    def __repr__(self) -> str:
        return f"Precise({self._law!r})"
