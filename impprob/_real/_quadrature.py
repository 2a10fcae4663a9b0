"""Numerical integration that notices kinks and jumps which it was not told of."""

from collections.abc import Callable

import numpy as np

from impprob.toolkit import FloatArray

_MOST_ROUNDS = 60
_MOST_PIECES = 2000
_SPLIT = 0.381966  # no round number, so that a symmetry cannot make two errors agree


def integrate(
    f: Callable[[FloatArray], FloatArray], edges: FloatArray, tolerance: float
) -> tuple[float, float] | None:
    """The integral from the first edge to the last, and its error; `None` if it does not settle.

    The rule's own error estimate assumes a smooth function. So each piece is also integrated
    in two parts, and is split until the two answers agree.
    """
    from scipy.integrate import tanhsinh

    starts, stops = edges[:-1], edges[1:]
    total = error = size = settled_size = 0.0
    for _ in range(_MOST_ROUNDS):
        wide = stops - starts > 16 * np.spacing(stops)  # the rule needs floats inside a piece
        starts, stops = starts[wide], stops[wide]
        middles = starts + _SPLIT * (stops - starts)
        found = tanhsinh(
            f,
            np.array([starts, starts, middles]),
            np.array([stops, middles, stops]),
            minlevel=4,
            maxlevel=4,
        )
        whole, left, right = found.integral
        if not np.isfinite(found.integral).all():
            return None
        # scipy 1.15 reports NaN as the error where two levels agree exactly.
        doubt = np.abs(left + right - whole) + np.nansum(found.error[1:], axis=0)
        size = max(size, float(np.abs(found.integral[1:]).sum()))
        settled = doubt <= tolerance / 100 * size
        total += float((left + right)[settled].sum())
        settled_size += float(np.abs(found.integral[1:, settled]).sum())
        error += float(doubt[settled].sum())
        starts, stops = (
            np.r_[starts[~settled], middles[~settled]],
            np.r_[middles[~settled], stops[~settled]],
        )
        if not len(starts):
            # A size that splitting did not bear out came from values on the brink of overflow.
            return (total, error + tolerance * size) if size <= 2 * settled_size else None
        if len(starts) > _MOST_PIECES:
            break
    return None
