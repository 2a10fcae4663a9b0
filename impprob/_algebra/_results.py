"""What models answer with."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NoReturn

import attrs
import numpy as np

from impprob._algebra._intervals import IntervalSet, between
from impprob.toolkit import FloatArray, Method, Number, array_key, read_only
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._reports import html_table
from impprob.toolkit._scalars import read_option, real_number, reciprocal
from impprob.toolkit._tolerances import SUM_TOLERANCE
from impprob.toolkit._types import METHODS, weakest
from impprob.toolkit._values import Value

_READABLE_DENOMINATOR = 10_000


class Result(Value):
    """Base of all results. They have two ends, so they have no truth value."""

    def __bool__(self) -> NoReturn:
        raise InvalidTypeError(
            f"a {type(self).__name__} has no truth value; compare its .lower or its .upper"
        )


@attrs.frozen(repr=False)
class Bounds(Result):
    """A lower and an upper number."""

    lower: float
    upper: float
    method: Method = attrs.field(default="exact", kw_only=True)

    @property
    def imprecision(self) -> float:
        """The upper value minus the lower."""
        return 0.0 if self.lower == self.upper else self.upper - self.lower

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        return f"[{self.lower:{spec}}, {self.upper:{spec}}]{self._remark()}"

    def __repr__(self) -> str:
        return format(self, ".6g")

    def _remark(self) -> str:
        return "" if self.method == "exact" else f" ({self.method})"

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, [[repr(self)]])


def _own_array(values: FloatArray) -> FloatArray:
    return read_only(np.array(values, dtype=np.float64))


@attrs.frozen(repr=False)
class ArrayBounds(Result):
    """Lower and upper arrays of one shape. An index gives the `Bounds` of one entry."""

    lower: FloatArray = attrs.field(eq=array_key, converter=_own_array)
    upper: FloatArray = attrs.field(eq=array_key, converter=_own_array)
    method: Method = attrs.field(default="exact", kw_only=True)

    @property
    def imprecision(self) -> FloatArray:
        """The upper values minus the lower."""
        widths = np.zeros(self.lower.shape)
        return np.subtract(self.upper, self.lower, out=widths, where=self.upper != self.lower)

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, index: int | tuple[int, ...]) -> Bounds:
        return Bounds(float(self.lower[index]), float(self.upper[index]), method=self.method)

    def _rows(self) -> list[tuple[str, str]]:
        ends = {"lower": self.lower, "upper": self.upper}
        rows = [
            (name, np.array2string(end, precision=4, threshold=20)) for name, end in ends.items()
        ]
        return rows + [("method", self.method)] * (self.method != "exact")

    def __repr__(self) -> str:
        return "\n".join(f"{name} {text}" for name, text in self._rows())

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, self._rows())


@attrs.frozen(init=False, repr=False)
class LowerUpperProbability(Bounds):
    """The lower and the upper probability of an event.

    `method` is `"exact"`, `"outer"` (valid, but perhaps wider than the best bounds) or
    `"sampled"`, which comes with `standard_errors`. `fractions` is the exact pair where the
    model has it cheaply, else `None`.

    >>> p = LowerUpperProbability(Fraction(1, 5), Fraction(3, 5))
    >>> p, p.complement().lower
    ([1/5, 3/5] ≈ [0.2, 0.6], 0.4)
    """

    fractions: tuple[Fraction, Fraction] | None = attrs.field(eq=False)
    standard_errors: tuple[float, float] | None

    def __init__(
        self,
        lower: Number,
        upper: Number,
        *,
        method: Method = "exact",
        standard_errors: tuple[float, float] | None = None,
    ) -> None:
        low, high = real_number(lower, "lower"), real_number(upper, "upper")
        if not -SUM_TOLERANCE <= low <= high + SUM_TOLERANCE <= 1 + 2 * SUM_TOLERANCE:
            raise InvalidValueError(
                f"0 <= lower <= upper <= 1 must hold, but they are {low} and {high}"
            )
        if (read_option(method, "method", METHODS) == "sampled") != (standard_errors is not None):
            raise InvalidValueError('standard_errors and method="sampled" go together')
        fractions = None
        if isinstance(lower, Fraction) and isinstance(upper, Fraction) and method != "sampled":
            fractions = lower, upper
        high = min(max(0.0, high), 1.0)
        self.__attrs_init__(
            min(max(0.0, low), high), high, fractions, standard_errors, method=method
        )

    @property
    def ends(self) -> tuple[Number, Number]:
        """The lower and the upper value: the `fractions` if there are any, else floats."""
        return self.fractions or (self.lower, self.upper)

    def complement(self) -> LowerUpperProbability:
        """The bounds for the opposite event."""
        lower, upper = self.ends
        errors = self.standard_errors and self.standard_errors[::-1]
        return LowerUpperProbability(
            1 - upper, 1 - lower, method=self.method, standard_errors=errors
        )

    def __repr__(self) -> str:
        text = f"[{_probability_text(self.lower)}, {_probability_text(self.upper)}]"
        if (
            self.fractions
            and 1 < max(f.denominator for f in self.fractions) <= _READABLE_DENOMINATOR
        ):
            text = f"[{self.fractions[0]}, {self.fractions[1]}] ≈ {text}"
        return text + self._remark()

    def _remark(self) -> str:
        if self.standard_errors is None:
            return super()._remark()
        return " (sampled, standard errors {:.2g} and {:.2g})".format(*self.standard_errors)


def _probability_text(p: float) -> str:
    """Four digits, and more where fewer would show an uncertain event as sure."""
    nines = -math.floor(math.log10(1 - p)) if p < 1 else 0
    return f"{p:.{min(max(4, nines + 1), 16)}g}"


@attrs.frozen(repr=False)
class LowerUpperExpectation(Bounds):
    """The lower and the upper expectation of a gamble; either may be infinite.

    It can be negated, scaled and shifted. A sum of two is `"outer"`, since the two extremes
    need not be reached together.

    >>> 1 - 2 * LowerUpperExpectation(1, 3)
    [-5, -1]
    """

    def __attrs_post_init__(self) -> None:
        low = real_number(self.lower, "lower", finite=False)
        high = real_number(self.upper, "upper", finite=False)
        if low > high and not math.isclose(low, high, rel_tol=SUM_TOLERANCE, abs_tol=SUM_TOLERANCE):
            raise InvalidValueError(f"lower is {low}, above upper, {high}")
        read_option(self.method, "method", METHODS)
        object.__setattr__(self, "lower", min(low, high) + 0.0)
        object.__setattr__(self, "upper", high + 0.0)

    def __add__(self, other: float | LowerUpperExpectation) -> LowerUpperExpectation:
        if not isinstance(other, LowerUpperExpectation):
            shift = real_number(other, "a shift")
            return attrs.evolve(self, lower=self.lower + shift, upper=self.upper + shift)
        lower, upper = self.lower + other.lower, self.upper + other.upper
        return LowerUpperExpectation(
            -math.inf if math.isnan(lower) else lower,
            math.inf if math.isnan(upper) else upper,
            method=weakest(self.method, other.method, "outer"),
        )

    def __mul__(self, factor: float) -> LowerUpperExpectation:
        factor = real_number(factor, "a factor")
        lower, upper = sorted((self.lower * factor, self.upper * factor)) if factor else (0, 0)
        return attrs.evolve(self, lower=lower, upper=upper)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> LowerUpperExpectation:
        return self * reciprocal(divisor)

    def __neg__(self) -> LowerUpperExpectation:
        return self * -1

    def __sub__(self, other: float | LowerUpperExpectation) -> LowerUpperExpectation:
        return self + -other

    def __rsub__(self, other: float) -> LowerUpperExpectation:
        return -self + other


@attrs.frozen(repr=False)
class PredictionInterval(Bounds):
    """A closed interval, with the `probability` that it holds the next value."""

    probability: LowerUpperProbability

    @property
    def lower_probability(self) -> float:
        """The level that the interval attains, which is at least the level asked for."""
        return self.probability.lower

    @property
    def event(self) -> IntervalSet:
        """The interval as an event."""
        return between(self.lower, self.upper)

    def __repr__(self) -> str:
        return f"{self:.6g} with lower probability {_probability_text(self.lower_probability)}"
