"""The range of values that a quantity can take."""

from impprob.toolkit._arrays import real_array
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError
from impprob.toolkit._scalars import real_number
from impprob.toolkit._types import Data


def read_support(support: tuple[float, float]) -> tuple[float, float]:
    """A checked pair of ends, which may be infinite."""
    try:
        low, high = support
    except (TypeError, ValueError):
        raise InvalidTypeError(f"support must be a pair (low, high), not {support!r}") from None
    low, high = (
        real_number(low, "support[0]", finite=False),
        real_number(high, "support[1]", finite=False),
    )
    if low >= high:
        raise InvalidValueError(f"support must run from low to high, not from {low} to {high}")
    return low, high


def require_in_support(data: Data, name: str, support: tuple[float, float]) -> None:
    """Refuse data outside the support, naming the first such position."""
    values = real_array(data, name, missing=True).ravel()
    low, high = support
    if (outside := (values < low) | (values > high)).any():
        i = outside.argmax()
        raise InvalidValueError(
            f"{name}[{i}] is {values[i]:g}, outside the support ({low:g}, {high:g}); "
            "widen the support or correct the value"
        )
