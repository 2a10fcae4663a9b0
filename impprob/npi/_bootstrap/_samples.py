"""NPI bootstrap samples."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from impprob.npi._bootstrap._splitting import Resampler
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._samples import read_sample, repeat_sizes
from impprob.toolkit import Data, FloatArray, NanPolicy, Seed, require_size, run_draws
from impprob.toolkit._arrays import read_support
from impprob.toolkit._scalars import whole_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_INTERVALS = 10**10
_MOST_VALUES = 2 * 10**8


def bootstrap(
    data: Data,
    m: int | None = None,
    *,
    draws: int = 10_000,
    support: tuple[float, float] = WHOLE_LINE,
    rng: Seed = None,
    executor: Executor | None = None,
    progress: bool = False,
    nan_policy: NanPolicy = "raise",
) -> FloatArray:
    """`draws` samples of `m` future values, as rows; by default `m` is the size of the data.

    Each value falls uniformly in one of the intervals between the data and the values before it.
    An unbounded interval takes a tail fitted to the data's range: normal on the whole line, and
    exponential on a half-line. So samples hold new values, and vary more than Efron's.

    >>> samples = bootstrap([2, 3, 7], m=5, draws=1000, support=(0, 10), rng=1)
    >>> samples.shape, bool(samples.max() > 7)
    ((1000, 5), True)
    """
    support = read_support(support)
    values = read_sample(data, "data", support, nan_policy).values
    resampler = Resampler.fit(values, support, "data")
    (size,) = repeat_sizes(m, [len(values)])
    draws, cells = whole_number(draws, "draws", least=1), len(values) + size
    require_size(draws * size, _MOST_VALUES, "values", "draw in several calls on one Generator")
    require_size(draws * cells, MOST_INTERVALS, "intervals", "ask for fewer draws")
    chunks = run_draws(
        partial(resampler.draw, size),
        draws,
        cells_per_draw=cells,
        rng=rng,
        executor=executor,
        progress=progress,
    )
    samples, start = np.empty((draws, size)), 0
    for chunk in chunks:
        samples[start : start + len(chunk)] = chunk
        start += len(chunk)
    return samples
