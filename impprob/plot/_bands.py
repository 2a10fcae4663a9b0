"""Lower and upper distribution functions as bands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from impprob._algebra._results import ArrayBounds
from impprob._algebra._tuples import first_larger
from impprob._joint._pair import Pair, real_view
from impprob._real._laws import Steps
from impprob._real._model import RealModel
from impprob.plot._style import axes, padded_limits, plain_text
from impprob.toolkit import FloatArray, real_column
from impprob.toolkit._errors import InvalidTypeError, InvalidValueError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Limits = tuple[float, float] | None

_MOST_STEPS = 2000  # more than a picture can show


def cdf(
    model: RealModel, *, ax: Axes | None = None, label: str | None = None, limits: Limits = None
) -> Axes:
    """The band between the lower and the upper cdf. `limits` is the range of values to show."""
    return _band(model, _real(model).cdf, "P(X ≤ t)", ax, label, limits)


def survival(
    model: RealModel, *, ax: Axes | None = None, label: str | None = None, limits: Limits = None
) -> Axes:
    """The band between the lower and the upper survival function."""
    return _band(model, _real(model).survival, "P(X > t)", ax, label, limits)


def two_groups(
    pair: Pair[float, float], *, ax: Axes | None = None, labels: tuple[str, str] = ("X", "Y")
) -> Axes:
    """The cdf bands of two quantities, under the probability that the first is the larger."""
    models = real_view(pair.first), real_view(pair.second)
    ax, limits = axes(ax), value_limits(models)
    for model, label in zip(models, labels, strict=True):
        cdf(model, ax=ax, label=label, limits=limits)
    ax.set_ylabel("P(value ≤ t)")
    ax.set_title(plain_text(f"P({labels[0]} > {labels[1]}) = {pair.probability(first_larger())}"))
    return ax


def value_limits(models: Sequence[RealModel]) -> tuple[float, float]:
    """A range of values that shows all but the far tails of the models."""
    quantiles = [
        model.quantile([0, 0.001, *np.linspace(0.02, 0.98, 25), 0.999, 1]) for model in models
    ]
    values = np.concatenate([end[1:-1] for q in quantiles for end in (q.lower, q.upper)])
    # An edge of the support that lies far from the rest would squeeze the picture.
    inner = values[~np.isin(values, [(q.lower[0], q.upper[-1]) for q in quantiles])]
    if len(np.unique(inner)) < 2:
        return padded_limits(values)
    low, high = padded_limits(inner, margin=0.5)
    return padded_limits(values[(values >= low) & (values <= high)])


def _real(model: RealModel) -> RealModel:
    if not isinstance(model, RealModel):
        raise InvalidTypeError(
            f"model must be a real-valued model, not {type(model).__name__}; "
            "for categories use plot.probabilities"
        )
    return model


def _band(
    model: RealModel,
    curve: Callable[[FloatArray], ArrayBounds],
    name: str,
    ax: Axes | None,
    label: str | None,
    limits: Limits,
) -> Axes:
    ends = value_limits([model]) if limits is None else real_column(limits, "limits").tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InvalidValueError(f"limits is {limits!r:.60}; give two values, the smaller first")
    ax, (low, high) = axes(ax), ends
    points = np.linspace(low, high, 400)
    for law in (model.envelope.lowest, model.envelope.highest):
        if isinstance(law, Steps):
            jumps = law.values[(law.values >= low) & (law.values <= high)]
            jumps = jumps[:: 1 + len(jumps) // _MOST_STEPS]
            points = np.concatenate([points, np.nextafter(jumps, low), np.nextafter(jumps, high)])
    points.sort()
    bounds = curve(points)
    (line,) = ax.plot(points, bounds.lower, linewidth=1.2)
    ax.plot(points, bounds.upper, linewidth=1.2, color=line.get_color())
    band = ax.fill_between(
        points, bounds.lower, bounds.upper, color=line.get_color(), alpha=0.25, linewidth=0
    )
    ax.margins(x=0)
    ax.set(xlabel="t", ylabel=name, ylim=(-0.02, 1.02))
    if label is not None:
        band.set_label(plain_text(label))
        ax.legend(frameon=False)
    return ax
