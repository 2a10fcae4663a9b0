"""A user's fitting function or estimator, called safely."""

import copy
import zlib
from collections.abc import Callable, Hashable
from typing import Any, Never, Protocol, TypeAlias

import attrs
import numpy as np

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._regression._rounding import spread_of
from impprob.npi._regression._user_rows import Form, Rows, blaming_gaps
from impprob.toolkit import FloatArray, array_key, real_column

# Threads may add the same numbers in another order, so two fits agree only to this share of y.
_SAME_FIT = 1e-9


class Predictor(Protocol):
    """A fitted model."""

    def predict(self, x: Never, /) -> object: ...


class Estimator(Predictor, Protocol):
    """An object in the style of scikit-learn."""

    def fit(self, x: Never, y: FloatArray, /) -> object: ...


# The type of x is the user's own (an array or a frame), so any annotation of it is accepted.
Curve: TypeAlias = Callable[[Never], object] | Predictor
"""A fitted model: a function of x, or an object with `predict`."""

Fit: TypeAlias = Estimator | Callable[[Never, FloatArray], Curve]
"""An estimator, or a function of x and y that returns the fitted curve."""


def settings(value: object) -> Hashable:
    """A key under which copies of one estimator are equal."""
    if hasattr(value, "fit") and hasattr(value, "__dict__") and not isinstance(value, type):
        return type(value).__qualname__, settings(vars(value))
    if isinstance(value, dict):
        return frozenset((name, settings(entry)) for name, entry in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(settings, value))
    key = array_key(value)
    return key if isinstance(key, Hashable) else repr(key)


def is_estimator(fit: object) -> bool:
    """Whether `fit` has the methods of a scikit-learn regressor."""
    return hasattr(fit, "fit") and hasattr(fit, "predict")


def predictions(curve: Any, given: object, size: int) -> FloatArray:
    """What a fitted model predicts for `size` rows."""
    values = real_column(getattr(curve, "predict", curve)(given), "the fit's predictions")
    if len(values) != size:
        raise InvalidValueError(
            f"the fit gave {len(values)} predictions for {size} rows; give one for each"
        )
    return values


def seeded_copy(estimator: Any) -> Any:
    """An unfitted copy, in which each `random_state` that was `None` is 0."""
    fresh = _unfitted_copy(estimator)
    if hasattr(fresh, "get_params") and hasattr(fresh, "set_params"):
        unset = (name for name, value in fresh.get_params().items() if value is None)
        if seeds := {name: 0 for name in unset if name.rpartition("__")[2] == "random_state"}:
            fresh.set_params(**seeds)
    return fresh


def _unfitted_copy(estimator: Any) -> Any:
    # A clone forgets an earlier fit, which a warm start would carry into every refit.
    clone = getattr(estimator, "__sklearn_clone__", None)
    return copy.deepcopy(estimator) if clone is None else clone()


@attrs.frozen
class Fitter:
    """Fits afresh on each call, and hands over x in the form that the user gave it."""

    fit: Any = attrs.field(eq=settings)
    form: Form

    @classmethod
    def of(cls, fit: object, form: Form) -> "Fitter":
        """A fitter that no later change to the user's estimator affects."""
        if isinstance(fit, type) and is_estimator(fit):
            raise InvalidTypeError(f"fit is a class; pass an instance, {fit.__name__}()")
        if is_estimator(fit):
            return cls(seeded_copy(fit), form)
        if not callable(fit):
            remedy = "; for a fitted model, use SplitRegression" * hasattr(fit, "predict")
            raise InvalidTypeError(
                "fit must be a function of x and y, or an estimator with fit and predict, "
                f"not {type(fit).__name__}{remedy}"
            )
        return cls(fit, form)

    def predictions(self, x: Rows, y: FloatArray, points: Rows) -> FloatArray:
        """Fit to x and y, and predict at `points`."""
        if is_estimator(self.fit):
            fitted = _unfitted_copy(self.fit)
            fitted.fit(self._given(x), y.copy())
        else:
            fitted = self.fit(self._given(x), y.copy())
        if not callable(getattr(fitted, "predict", fitted)):
            raise InvalidTypeError(
                f"fit returned {type(fitted).__name__}; it must return the fitted curve, "
                "as a function of x or an object with predict"
            )
        return predictions(fitted, self._given(points), len(points))

    def position(self, y: FloatArray) -> int:
        """Where the new row goes among the n old ones.

        A seeded estimator treats each position in its own way: a forest may leave the last row
        out of most trees. So the position is as good as random, and yet fixed by the data.
        """
        return zlib.crc32(y.tobytes()) % (len(y) + 1) if is_estimator(self.fit) else len(y)

    def require_refits(self, x: Rows, y: FloatArray, support: tuple[float, float]) -> None:
        """Refuse a fit that changes from call to call, or that does not change with y."""
        with blaming_gaps(self.form, x, "x"):
            first = self.predictions(x, y, x)
        spread = spread_of(y)
        if np.abs(self.predictions(x, y, x) - first).max() > _SAME_FIT * spread:
            raise InvalidValueError(
                "fit gave two different curves for the same rows, so each call would give another "
                "answer; give it a fixed seed, or fit it once and use SplitRegression"
            )
        above, below = np.clip([y.max() + spread, y.min() - spread], *support)
        try:
            moved = self.predictions(x, (y + (above if above > y.min() else below)) / 2, x)
        except (ValueError, ArithmeticError, RuntimeError):
            return  # it did look at y; a search that meets the same failure will report it
        if np.array_equal(moved, first):
            raise InvalidValueError(
                "fit gave the same curve for other responses, so it is frozen and cannot be "
                "refitted; use SplitRegression(model, x, y), on rows that the model has not seen"
            )

    def _given(self, rows: Rows) -> object:
        return self.form.given(self.form.copy(rows))  # the fit may write to its arguments
