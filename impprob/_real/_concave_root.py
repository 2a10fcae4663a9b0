"""The root of the generalised Bayes rule."""

import math
from collections.abc import Callable


def greatest_root(gain: Callable[[float], float], span: float, steepest: float) -> float:
    """The greatest price with `gain(price) >= 0`, for a concave gain that never rises.

    `span` guesses the price's size, and the gain falls by at most `steepest` a unit.
    """
    price, first_pass = 0.0, True
    while True:
        given = span
        while (far_gain := gain(price + span)) >= 0:
            if far_gain == math.inf or span > 1e300:
                return math.inf
            span = 4 * max(span, far_gain / steepest)
        if far_gain == -math.inf:
            return -math.inf
        price = _descend(gain, price + span, far_gain, span - far_gain / steepest)
        # A descent from far above has lost digits, so it is repeated from nearer.
        if span <= max(1e3 * abs(price), 1e-290) or (span > given and not first_pass):
            return price
        span, first_pass = max(span * 1e-10, abs(price)), False


def _descend(gain: Callable[[float], float], price: float, price_gain: float, step: float) -> float:
    """The secant method, which from above a concave function's root comes down to it."""
    far = price + step
    far_gain = gain(far)
    while far_gain < price_gain < 0:
        step = price_gain / (far_gain - price_gain) * (far - price)
        far, far_gain, price = price, price_gain, price - step
        if step <= 1e-15 * abs(price):
            break
        price_gain = gain(price)
    return price
