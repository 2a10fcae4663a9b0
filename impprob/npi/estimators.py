"""NPI regression as a scikit-learn estimator. No other module needs scikit-learn."""

# scikit-learn ships no types.
# mypy: disable-error-code="import-untyped"

import math
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from impprob import InvalidValueError
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._regression import (
    PredictionIntervals,
    RefitRegression,
    Regression,
    SplitRegression,
)
from impprob.npi._regression._base import checked_support
from impprob.npi._regression._covariates import Table
from impprob.npi._regression._fitter import Estimator, seeded_copy
from impprob.npi._regression._user_rows import read_untouched_rows
from impprob.toolkit import Data, FloatArray, NanPolicy, read_proportion
from impprob.toolkit._frames import as_frame, as_series
from impprob.toolkit._scalars import read_option, real_number, whole_number
from impprob.toolkit._types import Side

__all__ = ["NPIRegressor"]

_ROWS_FOR_90_PERCENT = 19


class NPIRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn regressor that also gives NPI prediction intervals.

    Parameters
    ----------
    estimator
        The regressor or pipeline to wrap, which is cloned. With `None`, the fit is least squares
        or ridge, by `npi.Regression`.
    method
        `"split"` fits `estimator` once and holds rows back for `npi.SplitRegression`; a
        `FrozenEstimator` needs no fit, so all rows are held back. `"refit"` uses every row twice,
        by `npi.RefitRegression`. `"auto"` splits if there is an estimator.
    held_out
        For a split, the share or the number of rows that are held back. By default a quarter,
        or more, up to half, where that is short of the 19 rows that a 90% interval needs.
    fit_intercept, ridge, studentised
        Without an estimator, the options of `npi.Regression`.
    support
        The least and the greatest possible response.
    random_state
        The seed of the split.
    nan_policy
        `"omit"` makes `fit` drop each row that has a missing entry. `"raise"` refuses a missing
        response, and leaves missing covariates to `estimator`, if there is one.

    Attributes
    ----------
    model_
        The NPI regression. Its `at(x0)` is the whole model of one new response.

    Notes
    -----
    The rows (x, y), the new one included, must be exchangeable. Steps that learn from the data
    belong in `estimator`: before this one in a pipeline, they see the old rows but not the new.

    References
    ----------
    Our extension of Coolen (2015), Nonparametric Predictive Inference - Introduction (a talk).

    Examples
    --------
    >>> regressor = NPIRegressor().fit([[1], [3], [5], [7]], [1, 4, 3, 6])
    >>> regressor.predict_interval([[4]], 0.6)
    lower [2.3]
    upper [4.7]
    level 0.6
    """

    model_: Regression | RefitRegression | SplitRegression

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        method: Literal["auto", "split", "refit"] = "auto",
        held_out: float | None = None,
        fit_intercept: bool = True,
        ridge: float = 0.0,
        studentised: bool = False,
        support: tuple[float, float] = WHOLE_LINE,
        random_state: int | np.random.RandomState | None = 0,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.held_out = held_out
        self.fit_intercept = fit_intercept
        self.ridge = ridge
        self.studentised = studentised
        self.support = support
        self.random_state = random_state
        self.nan_policy = nan_policy

    def fit(self, X: Table, y: Data) -> Self:
        """Fit the regression.

        Parameters
        ----------
        X
            A matrix of numbers, or a data frame. A frame reaches `estimator` as it is; without
            one, its text and categorical columns become dummies.
        y
            The responses.

        Returns
        -------
        NPIRegressor
            This estimator, fitted.
        """
        self._check_options()
        rows = self._rows(X, reset=True)
        if as_series(y) is None:
            y = column_or_1d(y, warn=True)
        shared: dict[str, Any] = {"support": self.support, "nan_policy": self.nan_policy}
        if self.estimator is None:
            options = self.fit_intercept, self.ridge, self.studentised
            self.model_ = Regression(rows, y, *options, **shared)
        elif self.method == "refit":
            self.model_ = RefitRegression(self.estimator, rows, y, **shared)
        elif isinstance(self.estimator, FrozenEstimator):
            self.model_ = SplitRegression(self.estimator, rows, y, **shared)
        else:
            self.model_ = self._split(rows, y)
        return self

    def predict(self, X: Table) -> FloatArray:
        """The fitted value at each row.

        Parameters
        ----------
        X
            The points, with the columns that `fit` had.

        Returns
        -------
        ndarray
            One number for each row.
        """
        check_is_fitted(self, "model_")
        return np.asarray(self.model_.predict(self._rows(X, reset=False)))

    def predict_interval(
        self, X: Table, level: float = 0.9, side: Side = "both"
    ) -> PredictionIntervals:
        """For each row, a closed interval that holds its response with at least `level`.

        Parameters
        ----------
        X
            The points, with the columns that `fit` had.
        level
            The least lower probability.
        side
            `"both"` leaves out equal tails; `"lower"` or `"upper"` gives that limit alone.

        Returns
        -------
        PredictionIntervals
            The arrays `lower` and `upper`; `to_dict()` makes a table of them.
        """
        check_is_fitted(self, "model_")
        rows: FloatArray = self._rows(X, reset=False)
        return self.model_.prediction_interval(rows, level, side)

    def _check_options(self) -> None:
        method = read_option(self.method, "method", ("auto", "split", "refit"))
        if self.estimator is None and method == "split":
            raise InvalidValueError('method="split" needs an estimator, such as LinearRegression()')
        if self.estimator is not None and (
            self.ridge or self.studentised or not self.fit_intercept
        ):
            raise InvalidValueError(
                "fit_intercept, ridge and studentised apply only without an estimator; "
                "leave them out, and set the estimator's own parameters"
            )

    def _rows(self, X: Any, *, reset: bool) -> Any:
        """`X` after scikit-learn's checks. A frame is checked only for its columns' names."""
        rows = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=as_frame(X, "X") is not None,
            accept_sparse="csr",
            dtype="numeric",
            ensure_all_finite=self.estimator is None and self.nan_policy == "raise",
            ensure_min_samples=2 if reset else 1,
        )
        return rows.toarray() if hasattr(type(rows), "toarray") and not self._splits else rows

    @property
    def _splits(self) -> bool:
        return self.estimator is not None and self.method != "refit"

    def _split(self, rows: Any, y: Any) -> SplitRegression:
        _, rows, responses = read_untouched_rows(rows, y, self.nan_policy, takes_matrix=True)
        checked_support(self.support, y, responses)
        held_out = _rows_held_out(self.held_out, len(responses))
        seen, unseen, seen_y, unseen_y = train_test_split(
            rows, responses, test_size=held_out, random_state=self.random_state
        )
        fitted = seeded_copy(self.estimator)
        fitted.fit(seen, seen_y)
        return SplitRegression(fitted, unseen, unseen_y, support=self.support)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if hasattr(self.estimator, "__sklearn_tags__"):
            takes = get_tags(self.estimator).input_tags
            tags.input_tags.allow_nan = takes.allow_nan
            tags.input_tags.sparse = takes.sparse or not self._splits
        return tags


def _rows_held_out(held_out: float | None, n: int) -> int:
    """How many of the n rows a split holds back."""
    if held_out is None:
        return max(math.ceil(n / 4), min(_ROWS_FOR_90_PERCENT, n // 2))
    if real_number(held_out, "held_out") < 1:
        return min(math.ceil(n * read_proportion(held_out, "held_out", ends=False)), n - 1)
    return whole_number(held_out, "held_out", most=n - 1)
