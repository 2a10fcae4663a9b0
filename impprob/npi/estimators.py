"""NPI regression as a scikit-learn estimator. No other module needs scikit-learn."""

# scikit-learn ships no types.
# mypy: disable-error-code="import-untyped"

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from impprob import InvalidValueError
from impprob.npi._regression import (
    PredictionIntervals,
    RefitRegression,
    Regression,
    SplitRegression,
)
from impprob.npi._regression._base import WHOLE_LINE, checked_support
from impprob.npi._regression._covariates import Table
from impprob.npi._regression._fitter import Estimator, seeded_copy
from impprob.toolkit import Data, FloatArray
from impprob.toolkit._arrays import real_column, require_aligned
from impprob.toolkit._frames import as_frame, as_series
from impprob.toolkit._scalars import read_option
from impprob.toolkit._types import Side

__all__ = ["NPIRegressor"]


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
        For a split, the share or the number of rows that are held back.
    fit_intercept, ridge, studentised
        Without an estimator, the options of `npi.Regression`.
    support
        The least and the greatest possible response.
    random_state
        The seed of the split.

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
        held_out: float = 0.25,
        fit_intercept: bool = True,
        ridge: float = 0.0,
        studentised: bool = False,
        support: tuple[float, float] = WHOLE_LINE,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.held_out = held_out
        self.fit_intercept = fit_intercept
        self.ridge = ridge
        self.studentised = studentised
        self.support = support
        self.random_state = random_state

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
        if self.estimator is None:
            options = self.fit_intercept, self.ridge, self.studentised
            self.model_ = Regression(rows, y, *options, support=self.support)
        elif self.method == "refit":
            self.model_ = RefitRegression(self.estimator, rows, y, support=self.support)
        elif isinstance(self.estimator, FrozenEstimator):
            self.model_ = SplitRegression(self.estimator, rows, y, support=self.support)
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
            ensure_all_finite=self.estimator is None,
            ensure_min_samples=2 if reset else 1,
        )
        return rows.toarray() if hasattr(type(rows), "toarray") and not self._splits else rows

    @property
    def _splits(self) -> bool:
        return self.estimator is not None and self.method != "refit"

    def _split(self, rows: Any, y: Any) -> SplitRegression:
        responses = real_column(y, "y")
        require_aligned({"X": rows, "y": y}, [rows.shape[0], len(responses)])
        checked_support(self.support, y, responses)
        seen, unseen, seen_y, unseen_y = train_test_split(
            rows, responses, test_size=self.held_out, random_state=self.random_state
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
