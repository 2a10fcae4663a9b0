"""A user's fitting function or estimator, called safely."""

import copy
from collections.abc import Callable, Hashable
from typing import Any, Never, Protocol, TypeAlias

import attrs
import numpy as np

from impprob import InvalidTypeError, InvalidValueError
from impprob.npi._regression._covariates import Covariates
from impprob.toolkit import FloatArray, array_key, real_column


class Predictor(Protocol):
    def predict(self, x: Never, /) -> object: ...


class Estimator(Predictor, Protocol):
    """An object in the style of scikit-learn."""

    def fit(self, x: Never, y: FloatArray, /) -> object: ...


# The type of x is the user's own (an array or a frame), so any annotation of it is accepted.
Fit: TypeAlias = Estimator | Callable[[Never, FloatArray], Callable[[Never], object] | Predictor]
"""An estimator, or a function of x and y that returns the fitted curve."""


def _settings(value: object) -> Hashable:
    """A key under which copies of one estimator are equal."""
    if hasattr(value, "fit") and hasattr(value, "__dict__") and not isinstance(value, type):
        return type(value).__qualname__, _settings(vars(value))
    if isinstance(value, dict):
        return frozenset((name, _settings(entry)) for name, entry in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_settings, value))
    key = array_key(value)
    return key if isinstance(key, Hashable) else repr(key)


@attrs.frozen
class Fitter:
    """Fits afresh on each call, and hands over x in the form that the user gave it."""

    fit: Any = attrs.field(eq=_settings)
    names: tuple[Hashable, ...] | None
    frame: type | None
    flat: bool

    @classmethod
    def of(cls, fit: object, x: object, covariates: Covariates) -> "Fitter":
        if isinstance(fit, type) and _is_estimator(fit):
            raise InvalidTypeError(f"fit is a class; pass an instance, {fit.__name__}()")
        if not _is_estimator(fit) and not callable(fit):
            raise InvalidTypeError(
                "fit must be a function of x and y, or an estimator with fit and predict, "
                f"not {type(fit).__name__}"
            )
        library = type(x).__module__.partition(".")[0]
        is_matrix = len(getattr(x, "shape", ())) == 2
        is_frame = is_matrix and library in ("pandas", "polars")
        frame = type(x) if is_frame or (type(x) is dict and not _is_estimator(fit)) else None
        flat = covariates.count == 1 and not (is_matrix or _has_rows(x))
        if _is_estimator(fit):
            return cls(_unfitted_copy(fit), covariates.names, frame, False)
        return cls(fit, covariates.names, frame, flat)

    def predictions(self, x: FloatArray, y: FloatArray, points: FloatArray) -> FloatArray:
        """Fit to x and y, and predict at `points`."""
        if _is_estimator(self.fit):
            fitted = _unfitted_copy(self.fit)
            fitted.fit(self._as_given(x), y.copy())
        else:
            fitted = self.fit(self._as_given(x), y.copy())
        curve = getattr(fitted, "predict", fitted)
        if not callable(curve):
            raise InvalidTypeError(
                f"fit returned {type(fitted).__name__}; it must return the fitted curve, "
                "as a function of x or an object with predict"
            )
        values = real_column(curve(self._as_given(points)), "the fit's predictions")
        if len(values) != len(points):
            raise InvalidValueError(
                f"the fit gave {len(values)} predictions for {len(points)} rows; give one for each"
            )
        return values

    def _as_given(self, x: FloatArray) -> object:
        x = x.copy()  # the fit may write to its arguments
        if self.frame is not None and self.names is not None:
            return self.frame(dict(zip(self.names, x.T, strict=True)))
        return x[:, 0] if self.flat else x


def _has_rows(x: object) -> bool:
    return isinstance(x, list | tuple) and np.ndim(x[0]) == 1


def _is_estimator(fit: object) -> bool:
    return hasattr(fit, "fit") and hasattr(fit, "predict")


def _unfitted_copy(estimator: Any) -> Any:
    # A clone forgets an earlier fit, which a warm start would carry into every refit.
    clone = getattr(estimator, "__sklearn_clone__", None)
    return copy.deepcopy(estimator) if clone is None else clone()
