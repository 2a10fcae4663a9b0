"""Survival bands with censoring marks."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from impprob import InvalidTypeError, InvalidValueError, NamedProduct, RealModel, plot
from impprob.npi._censored._right_censored import RightCensored
from impprob.toolkit._scalars import read_flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Name = TypeVar("Name", bound=Hashable)

_MOST_MARKS = 300  # across the picture; closer ones would merge into a smear


def survival(
    models: RealModel | NamedProduct | Mapping[Name, RealModel],
    *,
    ax: Axes | None = None,
    label: str | None = None,
    limits: tuple[float, float] | None = None,
    marks: bool = True,
) -> Axes:
    """The band between the lower and the upper survival function, for one or several groups.

    `models` is one real-valued model, which `label` may name, a `Groups`, or a mapping from
    names to models. With `marks`, a tick on the upper curve shows each censoring time.
    `limits` is the range of times to show.
    """
    bands, marks = _labelled(models, label), read_flag(marks, "marks")
    limits = _time_limits([model for _, model in bands]) if limits is None else limits
    ax = plot.axes(ax)
    for name, model in bands:
        plot.survival(model, ax=ax, label=name, limits=limits)
        if marks and isinstance(model, RightCensored):
            _mark_censorings(ax, model, limits)
    ax.set(xlabel="time", ylabel="probability of survival")
    return ax


def _labelled(
    models: RealModel | NamedProduct | Mapping[Name, RealModel], label: str | None
) -> list[tuple[str | None, RealModel]]:
    if isinstance(models, RealModel):
        return [(label, models)]
    named = models.models if isinstance(models, NamedProduct) else models
    if not isinstance(named, Mapping) or not all(isinstance(m, RealModel) for m in named.values()):
        raise InvalidTypeError(
            "models must be a real-valued model, a Groups or a mapping from names to models; "
            "npi.RightCensored(times, observed) makes a model from data"
        )
    if not named:
        raise InvalidValueError("models is empty; give at least one")
    if label is not None:
        raise InvalidValueError("label names a single model; several are labelled by their names")
    return [(str(name), model) for name, model in named.items()]


def _time_limits(models: Sequence[RealModel]) -> tuple[float, float]:
    """From the start of the support, if it has one, to just past the last time."""
    spans = [
        model.times[[0, -1]]
        if isinstance(model, RightCensored) and model.n
        else plot.value_limits([model])
        for model in models
    ]
    start = min(model.quantile(0).lower for model in models)
    low, high = plot.padded_limits(np.append(np.array(spans), start))
    return start if math.isfinite(start) else low, high


def _mark_censorings(ax: Axes, model: RightCensored, limits: tuple[float, float]) -> None:
    low, high = limits
    times = model.times[~model.observed & (model.times >= low) & (model.times <= high)]
    slots = np.floor((times - low) / (high - low) * _MOST_MARKS)
    times = times[np.diff(slots, prepend=-1) > 0]
    colour = ax.lines[-1].get_color()
    ax.plot(times, model.survival(times).upper, "|", color=colour, markersize=8)
