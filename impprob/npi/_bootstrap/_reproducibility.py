"""An estimate of reproducibility for any test that can be written as a function."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from impprob import InvalidTypeError, InvalidValueError, Result
from impprob.npi._bootstrap._samples import MOST_INTERVALS
from impprob.npi._bootstrap._splitting import Resampler
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._core._user_functions import SampleFunction
from impprob.npi._samples import read_sample, repeat_sizes, sizes_text
from impprob.toolkit import Data, IntArray, Method, NanPolicy, Seed, require_size, run_draws
from impprob.toolkit._arrays import read_support
from impprob.toolkit._reports import html_table, text_table
from impprob.toolkit._scalars import whole_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

Support = tuple[float, float]

_TITLE = "Reproducibility by the NPI bootstrap"


@attrs.frozen(repr=False)
class BootstrapReproducibility(Result):
    """The share of bootstrap repeats that concluded as the data did.

    `standard_error` is that of the sampling alone. The `estimate` is one number, because the
    bootstrap assumes where in each interval a value falls.
    """

    estimate: float
    rejected: bool
    draws: int
    n: tuple[int, ...]
    m: tuple[int, ...]

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.estimate * (1 - self.estimate) / self.draws)

    @property
    def method(self) -> Method:
        return "sampled"

    def __float__(self) -> float:
        return self.estimate

    def __bool__(self) -> NoReturn:
        raise InvalidTypeError("this result has no truth value; use its .estimate or .rejected")

    def _rows(self) -> list[tuple[str, str]]:
        return [
            ("n used", sizes_text(self.n)),
            ("conclusion", "H0 rejected" if self.rejected else "H0 not rejected"),
            *[("repeat", f"size {sizes_text(self.m)}")] * (self.m != self.n),
            ("draws", f"{self.draws:,}"),
            ("reproducibility", f"{self.estimate:.4g}"),
            ("method", f"sampled, standard error {self.standard_error:.2g}"),
        ]

    def __repr__(self) -> str:
        return text_table(_TITLE, self._rows())

    def _repr_html_(self) -> str:
        return html_table(_TITLE, self._rows())


def bootstrap_reproducibility(
    rejects: Callable[..., ArrayLike],
    *samples: Data,
    m: int | Sequence[int] | None = None,
    draws: int = 10_000,
    support: Support | Sequence[Support] = WHOLE_LINE,
    vectorized: bool | None = None,
    rng: Seed = None,
    executor: Executor | None = None,
    progress: bool = False,
    nan_policy: NanPolicy = "raise",
) -> BootstrapReproducibility:
    """How often `rejects(*samples)` says of NPI bootstrap samples what it says of the data.

    `rejects` returns true or false; or -1, 0 or 1, so that rejecting on the other side counts as
    another conclusion. With an `axis` parameter it is taken to be `vectorized`, and gets many
    samples at once. The samples are resampled apart, so for pairs pass their differences.
    `m` and `support` are one for all samples, or one for each.

    >>> def rejects(x, axis):
    ...     return np.median(x, axis=axis) > 2
    >>> result = bootstrap_reproducibility(rejects, [1, 2, 4, 5, 6], rng=1)
    >>> result.rejected, round(result.estimate, 1)
    (True, 0.7)
    """
    function = SampleFunction.read(rejects, "rejects", vectorized)
    if not samples:
        raise InvalidTypeError("no sample was given; pass the data after rejects")
    columns, resamplers = [], []
    for position, ends in enumerate(_supports(support, len(samples))):
        name = f"samples[{position}]"
        columns.append(read_sample(samples[position], name, ends, nan_policy).values)
        resamplers.append(Resampler.fit(columns[-1], ends, name))
    n = tuple(map(len, columns))
    sizes, draws = repeat_sizes(m, n), whole_number(draws, "draws", least=1)
    cells = sum(n) + sum(sizes)
    require_size(draws * cells, MOST_INTERVALS, "intervals", "ask for fewer draws")
    (observed,) = _conclusions(function.on_data(columns)).tolist()
    agreeing = run_draws(
        partial(_agreeing, function, observed, resamplers, sizes),
        draws,
        cells_per_draw=cells + function.call_cells,
        rng=rng,
        executor=executor,
        progress=progress,
    )
    return BootstrapReproducibility(sum(agreeing) / draws, observed != 0, draws, n, sizes)


def _supports(support: Support | Sequence[Support], count: int) -> list[Support]:
    if np.array(support, dtype=object).ndim < 2:
        return [read_support(cast(Support, support))] * count
    if len(support) != count:
        raise InvalidValueError(
            f"support has {len(support)} pairs for {count} samples; give one, or one for each"
        )
    return [read_support(cast(Support, ends)) for ends in support]


def _conclusions(returned: ArrayLike) -> IntArray:
    answers = np.asarray(returned).astype(np.float64)
    if (unclear := (answers != 0) & (np.abs(answers) != 1)).any():
        raise InvalidValueError(
            f"rejects returned {answers[unclear][0]:g}; it must return true or false, or -1, 0 "
            "or 1, so compare a p-value with its level"
        )
    return answers.astype(np.int64)


def _agreeing(
    function: SampleFunction,
    observed: int,
    resamplers: Sequence[Resampler],
    sizes: Sequence[int],
    draws: int,
    rng: np.random.Generator,
) -> int:
    repeats = [each.draw(m, draws, rng).copy() for each, m in zip(resamplers, sizes, strict=True)]
    return int(np.count_nonzero(_conclusions(function(repeats)) == observed))
