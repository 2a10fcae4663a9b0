"""Reproducibility against the observed statistic."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import attrs
import numpy as np

from impprob import InvalidTypeError
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._reproducibility._repeated import RepeatedTest
from impprob.npi._reproducibility._sign import SignTest
from impprob.npi._reproducibility._signed_rank import SignedRankTest
from impprob.plot import axes, plain_text
from impprob.toolkit import FloatArray, Method, Seed, require_size
from impprob.toolkit._runner import fixed_seed
from impprob.toolkit._types import weakest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_STYLES = {False: ("C0", "H0 not rejected"), True: ("C1", "H0 rejected")}
# Shifts on each side of a critical value, in standard errors.
_SHIFTS = np.array([0.2, 0.45, 0.75, 1.1, 1.5, 2, 2.5, 3.1, 4])
# A curve has dozens of points, so it turns to sampling sooner than one result does.
_MOST_STEPS_A_POINT = 5e8
_DRAWS_A_POINT = 2000


def reproducibility(
    repeats: RepeatedTest | Iterable[RepeatedTest], *, ax: Axes | None = None, rng: Seed = 0
) -> Axes:
    """Reproducibility bounds against the observed statistic, with the critical values marked.

    Several `RepeatedTest`s get a bar each. A single one is drawn on the band that results from
    shifting its x up and down. `rng` serves where points have to be sampled.
    """
    listed = list(repeats) if isinstance(repeats, Iterable) else [repeats]
    if not listed or not all(isinstance(repeat, RepeatedTest) for repeat in listed):
        raise InvalidTypeError("repeats must be a RepeatedTest, or a list of at least one")
    require_size(len(listed), 10_000, "bars", "draw fewer tests")
    ax, first = axes(ax), listed[0]
    method = _band(ax, first, rng) if isinstance(repeats, RepeatedTest) else "exact"
    method = weakest(method, _bars(ax, listed, alone=isinstance(repeats, RepeatedTest)))

    criticals = {c for r in listed for c in (r.critical_values.low, r.critical_values.high)}
    for position, value in enumerate(sorted(c for c in criticals if c is not None)):
        label = "critical value" * (position == 0)
        ax.axvline(value, color="0.4", linestyle="--", linewidth=1, zorder=1, label=label)
    titles = {repeat.test._description() for repeat in listed}
    ax.set(
        xlabel=f"observed statistic {first.test._SYMBOL}",
        ylabel="reproducibility" + f" (some points {method})" * (method != "exact"),
        ylim=(0, 1.02),
        title=plain_text(titles.pop()) if len(titles) == 1 else "",
    )
    if first.discrete:
        ax.locator_params(axis="x", integer=True)
    ax.legend(loc="lower left", fontsize="small", edgecolor="none", framealpha=0.9)
    return ax


def _bars(ax: Axes, repeats: list[RepeatedTest], *, alone: bool) -> Method:
    results = [repeat.probability(repeat.same_conclusion) for repeat in repeats]
    lower, upper = np.array([(p.lower, p.upper) for p in results]).T
    rejected = np.array([repeat.rejected for repeat in repeats])
    places = _dodged([r.statistic for r in repeats], 0.4 if repeats[0].discrete else 0)
    for side in np.unique(rejected).tolist():
        colour, label = ("black", "these data") if alone else _STYLES[side]
        mine = rejected == side
        ax.vlines(places[mine], lower[mine], upper[mine], colour, linewidth=2, label=label)
        for end in (lower, upper):
            ax.plot(places[mine], end[mine], "o", color=colour, markersize=3.5)
    return weakest(*(p.method for p in results))


def _dodged(statistics: list[float], width: float) -> FloatArray:
    """Places for the bars, with equal statistics side by side."""
    copies, seen, places = Counter(statistics), Counter[float](), []
    for value in statistics:
        places.append(value + width * ((seen[value] + 0.5) / copies[value] - 0.5))
        seen[value] += 1
    return np.array(places)


def _band(ax: Axes, repeat: RepeatedTest, rng: Seed) -> Method:
    seed, labelled, methods = fixed_seed(rng), set(), []
    by_statistic = {shifted.statistic: shifted for shifted in _shifted(repeat)}
    ordered = [by_statistic[statistic] for statistic in sorted(by_statistic)]
    for conclusion, group in groupby(ordered, key=lambda shifted: shifted.conclusion):
        models = [
            shifted
            if shifted._law.experiment.cost(shifted.m).steps <= _MOST_STEPS_A_POINT
            else shifted.using("sample", draws=_DRAWS_A_POINT, rng=seed)
            for shifted in group
        ]
        results = [model.probability(model.same_conclusion) for model in models]
        methods += [p.method for p in results]
        statistics = [model.statistic for model in models]
        lower, upper = np.array([(p.lower, p.upper) for p in results]).T
        colour, label = _STYLES[conclusion != "none"]
        band = ax.fill_between(statistics, lower, upper, color=colour, alpha=0.25, linewidth=0)
        ax.plot(statistics, np.c_[lower, upper], ".-", color=colour, linewidth=1.2, markersize=3)
        ax.vlines(statistics, lower, upper, colour, linewidth=0.8, alpha=0.4)
        band.set_label(label * (label not in labelled))
        labelled.add(label)
    return weakest(*methods)


def _shifted(repeat: RepeatedTest) -> Iterator[RepeatedTest]:
    """The same test on x plus constants, which are dense where the conclusion changes."""
    test, support = repeat.test, repeat.support
    x, others = repeat.x, [] if repeat.y is None else [repeat.y]
    is_paired = len(others) == len(repeat.n)
    values = x - others[0] if is_paired else x
    if isinstance(test, SignTest):  # only signs matter, and distinct values reach every count
        x = values = np.arange(repeat.n[0]) + repeat.statistic - repeat.n[0] + 0.5
        test, support, others = attrs.evolve(test, median=0), WHOLE_LINE, []
    elif isinstance(test, SignedRankTest):  # what was dropped stays out
        kept = np.abs(values - test.median).argsort()[len(x) - repeat.n[0] :]
        x, values, others = x[kept], values[kept], [y[kept] for y in others]
    samples = [values] if is_paired else [values, *others]
    if not all(map(len, samples)):
        return
    error = math.hypot(*(np.ptp(np.quantile(s, [0.16, 0.84]) / 2) / len(s) ** 0.5 for s in samples))
    error = error or 1.0

    def conclusion(shift: float) -> str:
        statistic = test._experiment((x + shift, *others), support).statistic
        return repeat.critical_values.conclusion(statistic)

    # The uneven offset keeps shifted values from tying with others.
    grid = error * (np.sinh(np.linspace(-14, 14, 2**16)) + math.pi / 1000)
    grid = grid[(values.min() + grid > support[0]) & (values.max() + grid < support[1])]
    shifts, start = [0.0], 0
    while start < len(grid):
        before = conclusion(grid[start])
        start = bisect_left(grid, True, start, key=lambda shift: conclusion(shift) != before)
        if start < len(grid):
            shifts += [*grid[start - 1 : start + 1], *(grid[start] + error * _SHIFTS)]
            shifts += [*(grid[start] - error * _SHIFTS)]
    for shift in shifts:
        if support[0] <= values.min() + shift and values.max() + shift <= support[1]:
            shifted = RepeatedTest(
                test, x + shift, others[0] if others else None, repeat.m, support=support
            )
            if shifted.n == repeat.n and not (shift == 0 and shifted._law.experiment.tied):
                yield shifted
