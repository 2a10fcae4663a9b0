"""The arguments that describe an experiment's samples, and the sizes of a repeat."""

from collections.abc import Iterator, Sequence

import numpy as np

from impprob import InvalidValueError
from impprob.npi._core._count import future_size
from impprob.toolkit import Data, FloatArray, NanPolicy, real_column
from impprob.toolkit._arrays import require_in_support


def read_sample(
    data: Data, name: str, support: tuple[float, float], nan_policy: NanPolicy
) -> FloatArray:
    """One checked column inside the support. It may share memory with `data`."""
    data = list(data) if isinstance(data, Iterator) else data
    values = real_column(data, name, nan_policy=nan_policy)
    if len(values) and not support[0] <= values.min() <= values.max() <= support[1]:
        require_in_support(data, name, support)
    return values


def repeat_sizes(m: int | Sequence[int] | None, sizes: Sequence[int]) -> tuple[int, ...]:
    """A size for each sample: the original ones, one for all, or those listed."""
    if m is None:
        return tuple(max(size, 1) for size in sizes)
    given = np.array(m, dtype=object)
    listed = list(given) if given.ndim else [m] * len(sizes)
    if len(listed) != len(sizes):
        raise InvalidValueError(
            f"m has {len(listed)} sizes, but {len(sizes)} are needed; give one for each sample"
        )
    return tuple(map(future_size, listed))


def sizes_text(sizes: tuple[int, ...]) -> str:
    return " + ".join(map(str, sizes))
