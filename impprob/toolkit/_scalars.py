"""Checks of single arguments, and the rules that say what a float stands for."""

import math
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

from impprob.toolkit._errors import InvalidTypeError, InvalidValueError, TooLargeError
from impprob.toolkit._types import FloatArray, Side

Choice = TypeVar("Choice", bound=str)

_NUMBERS = (float, int, Fraction, Real, Decimal, np.bool_)
_INTEGERS = (int, np.integer)


def real_number(value: object, name: str, *, finite: bool = True) -> float:
    """`value` as a float; NaN is refused, and so is infinity unless `finite` is false."""
    if type(value) is float and math.isfinite(value):
        return value
    if not isinstance(value, _NUMBERS):
        raise InvalidTypeError(f"{name} must be a number, not {type(value).__name__} {value!r}")
    if isinstance(value, _INTEGERS) and not fits_float(int(value)):
        raise InvalidValueError(f"{name} is {value}, {LOSSY_INTEGER}")
    number = float(value)
    if math.isnan(number) or (finite and math.isinf(number)):
        raise InvalidValueError(f"{name} must be a {'finite ' * finite}number, not {number}")
    return number


LOSSY_INTEGER = (
    "an integer that a float cannot tell from its neighbours; "
    "subtract an offset or use a coarser unit"
)


def fits_float(integer: int) -> bool:
    return integer.bit_length() < 1024 and int(float(integer)) == integer


def reciprocal(divisor: object) -> float:
    if (number := real_number(divisor, "a divisor")) == 0:
        raise InvalidValueError("a divisor must not be 0")
    return 1 / number


def whole_number(value: object, name: str, *, least: int = 0, most: int | None = None) -> int:
    """`value` as an int between `least` and `most`. 5.0 passes; 5.5 and `True` do not."""
    if isinstance(value, bool) or not isinstance(value, int | Real):
        raise InvalidTypeError(f"{name} must be a whole number, not {value!r}")
    if not isinstance(value, int | Integral) and not float(value).is_integer():
        raise InvalidValueError(f"{name} must be a whole number, not {value!r}")
    number = int(value) if isinstance(value, int | Integral) else int(float(value))
    if number < least or (most is not None and number > most):
        allowed = f"at least {least}" if most is None else f"between {least} and {most}"
        raise InvalidValueError(f"{name} must be {allowed}, not {number}")
    return number


def share(value: object, name: str, *, ends: bool = True) -> Fraction:
    """A number in [0, 1], or in (0, 1) without `ends`, as the simple fraction it stands for.

    >>> share(0.28, "alpha"), share(1 - 0.7, "level")
    (Fraction(7, 25), Fraction(3, 10))
    """
    number = real_number(value, name)
    if not (0 <= number <= 1 if ends else 0 < number < 1):
        allowed = "between 0 and 1" if ends else "strictly between 0 and 1"
        raise InvalidValueError(f"{name} must be {allowed}, not {number}")
    if isinstance(value, Fraction):
        return value
    simple = Fraction(number).limit_denominator(10**7)
    return simple if abs(float(simple) - number) <= share_slack(number) else Fraction(number)


def tail_shares(level: object, side: Side) -> tuple[Fraction, Fraction]:
    """How much a prediction interval at `level` may leave out below it, and above it."""
    missed, nothing = 1 - share(level, "level"), Fraction(0)
    if missed == 1:
        raise InvalidValueError("level must be above 0")
    tails = {
        "both": (missed / 2, missed / 2),
        "lower": (missed, nothing),
        "upper": (nothing, missed),
    }
    return tails[choice(side, "side", tails)]


def share_slack(shares: float | FloatArray) -> FloatArray:
    """How far rounding may have moved a share, as in `1 - 0.7`. Tiny shares stay as they are."""
    return np.asarray(np.minimum(4.5e-16, 1e-9 * np.minimum(shares, 1 - shares)))


def subtraction_slack(values: FloatArray, subtracted: float | FloatArray) -> FloatArray:
    """How far `values - subtracted` may lie from a number that it equals in decimals.

    Half a unit in the last place for each operand, for the difference and for its rival.
    Subtracting zero rounds nothing, so it has no slack; nor has an infinite value.
    """
    if not np.any(subtracted):
        return np.zeros_like(values)
    finite = np.where(np.isfinite(values), values, 0.0)
    operands = np.spacing(np.abs(finite)) + np.spacing(np.abs(subtracted))
    return np.where(subtracted == 0, 0, operands / 2 + np.spacing(np.abs(finite - subtracted)))


def in_whole_units(values: FloatArray, terms: int) -> tuple[FloatArray, float]:
    """Decimal values as whole numbers, and how many of those make 1; else `values` and 1.

    Sums of up to `terms` of the whole numbers are exact, so that 0.1 + 0.2 comes to 0.3.
    """
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=1))
    for unit in 10.0 ** np.arange(16):
        if largest * terms * float(unit) >= 2**53:
            break
        if ((whole := np.round(values * unit)) / unit == values).all():
            return whole, float(unit)
    return values, 1.0


def switch(value: object, name: str) -> bool:
    """`value`, if it is true or false; text such as "no" would otherwise count as true."""
    if value is not True and value is not False and not isinstance(value, np.bool_):
        raise InvalidTypeError(f"{name} must be True or False, not {value!r:.40}")
    return bool(value)


def choice(value: Choice, name: str, allowed: Collection[str]) -> Choice:
    """`value`, if it is one of the `allowed` options."""
    if not isinstance(value, str) or value not in allowed:
        options = ", ".join(map(repr, allowed))
        raise InvalidValueError(f"{name} must be one of {options}, not {value!r}")
    return value


def require_size(size: float, limit: float, what: str, remedy: str) -> None:
    """Refuse work whose estimated `size` (a number of `what`) is past `limit`."""
    if size > limit:
        needed = f"{size:.3g}" if size < 1e300 else "over 1e+300"
        if needed == f"{limit:.3g}":
            needed = f"just over {needed}"
        raise TooLargeError(f"this needs {needed} {what}, and the limit is {limit:.3g}; {remedy}")
