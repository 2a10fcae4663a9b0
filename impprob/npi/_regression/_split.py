"""NPI regression for a model that is already fitted."""

# Text is iterable, so to mypy one level looks like a table of points too.
# mypy: disable-error-code="overload-overlap"

from typing import Any, overload

import attrs
import numpy as np

from impprob import (
    Bounds,
    InvalidTypeError,
    PredictionInterval,
    RandomIntervals,
    UnsupportedError,
)
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._regression._base import Cuts, RegressionBase, checked_support
from impprob.npi._regression._covariates import (
    Point,
    Table,
    is_single,
    require_one,
    rereadable,
)
from impprob.npi._regression._fitter import Curve, predictions, settings
from impprob.npi._regression._intervals import PredictionIntervals, Ranks
from impprob.npi._regression._rounding import NEGLIGIBLE, ROUNDING, spread_of
from impprob.npi._regression._user_rows import (
    ArrayForm,
    Form,
    Rows,
    as_matrix,
    blaming_gaps,
    only_covariate,
    read_untouched_rows,
)
from impprob.toolkit import BoolArray, Data, FloatArray, NanPolicy, array_key, read_only
from impprob.toolkit._frames import column_name
from impprob.toolkit._types import Side

# Reading the ends as decimals costs more than the rest, so it is done only where it counts.
_FEW_DIGITS = 10


@attrs.frozen(init=False, repr=False)
class SplitRegression(RegressionBase):
    """Predicts a response from a fitted model and its residuals on rows that it has not seen.

    The model is never refitted, so it may be as costly as a forest or a network.

    Parameters
    ----------
    model
        The fitted model: an object with `predict`, or a function of x.
    x
        The covariates of rows that played no part in fitting or choosing `model`. A data frame, a
        matrix or a sparse matrix reaches it as it is.
    y
        The responses of those rows.
    support
        The least and the greatest possible response. No cut point or limit lies beyond them.
    nan_policy
        `"omit"` drops each row that has a missing entry. `"raise"` refuses a missing response,
        and leaves missing covariates to `model`.

    Notes
    -----
    These n rows and the new one must be exchangeable given the fitted model g. Then so are their
    residuals eᵢ = yᵢ - g(xᵢ), and A(n) applies to the cut points

        cᵢ = g(x₀) + eᵢ.

    Rows that the model has seen have residuals that are too small, and give intervals that are
    too narrow. A level holds on average over rows drawn like the data, not at each chosen x₀.

    References
    ----------
    Our extension of Coolen (2015), Nonparametric Predictive Inference - Introduction (a talk).
    The intervals are those of split conformal prediction with signed residuals.

    Examples
    --------
    >>> model = SplitRegression(lambda x: 2 * x, [1, 2, 3, 4], [2.5, 3.0, 6.1, 9.0])
    >>> model.cut_points(5)
    array([ 9. , 10.1, 10.5, 11. ])
    >>> model.prediction_interval(5, 0.6)
    [9, 11] with lower probability 0.6
    """

    model: Any = attrs.field(eq=settings)
    """The fitted model."""
    _fitted: FloatArray = attrs.field(eq=array_key)
    _form: Form
    _only_column: Rows = attrs.field(eq=False)

    def __init__(
        self,
        model: Curve,
        x: Table,
        y: Data,
        *,
        support: tuple[float, float] = WHOLE_LINE,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if isinstance(model, type) or not callable(getattr(model, "predict", model)):
            raise InvalidTypeError(
                f"model must be a fitted object with predict, or a function of x, not {model!r:.60}"
            )
        y, takes_matrix = rereadable(y), hasattr(model, "predict")
        form, rows, responses = read_untouched_rows(x, y, nan_policy, takes_matrix=takes_matrix)
        support = checked_support(support, y, responses)
        fitted = _predict(model, form, rows, "x").copy()
        self.__attrs_init__(
            read_only(responses),
            support,
            column_name(y),
            form.covariates,
            _detached(model),
            fitted,
            form,
            form.copy(rows) if rows.shape[1:] == (1,) else None,
        )

    @property
    def residuals(self) -> FloatArray:
        """Each response minus the model's prediction of it."""
        return read_only(self.y - self._fitted)

    @property
    def covariate(self) -> FloatArray:
        """The observed values of the covariate, if there is only one and it is numeric."""
        return only_covariate(self._form, self._only_column).copy()

    @property
    def prediction_range(self) -> Bounds:
        """The range for prediction, for one covariate: the whole line."""
        if self._covariates.count > 1:
            raise UnsupportedError("with many covariates, use in_range(xs)")
        return Bounds(*WHOLE_LINE)

    @overload
    def predict(self, xs: float | str) -> float: ...
    @overload
    def predict(self, xs: Table) -> FloatArray: ...
    def predict(self, xs: float | Table) -> float | FloatArray:
        """The model's prediction at each point.

        Parameters
        ----------
        xs
            The points, in any form that `x` may take. Columns are matched by name where both
            have names, and otherwise by position.

        Returns
        -------
        float or ndarray
            One number for a bare number or level, and otherwise an array.
        """
        fitted = _predict(self.model, self._form, self._points(xs, "xs"), "xs").copy()
        return float(fitted[0]) if is_single(xs) else fitted

    def at(self, x0: Point) -> RandomIntervals:
        """The model of the next response at one point.

        Parameters
        ----------
        x0
            A value of each covariate: a number or a level, a row, or a mapping from names.

        Returns
        -------
        RandomIntervals
            The n + 1 intervals between the cut points.
        """
        return self._model(self._cuts(x0))

    def cut_points(self, x0: Point) -> FloatArray:
        """The prediction at one point plus each of the n residuals.

        Parameters
        ----------
        x0
            The point, as for `at`.

        Returns
        -------
        ndarray
            The cut points, sorted.
        """
        return self._all_cut_points(self._cuts(x0))

    @overload
    def in_range(self, xs: float | str) -> bool: ...
    @overload
    def in_range(self, xs: Table) -> BoolArray: ...
    def in_range(self, xs: float | Table) -> bool | BoolArray:
        """Whether each point is in the range for prediction. Without refits, all are.

        Parameters
        ----------
        xs
            The points, as for `predict`.

        Returns
        -------
        bool or ndarray
            `True` for a bare number or level, and otherwise an array of it.
        """
        inside = np.ones(self._points(xs, "xs").shape[0], dtype=bool)
        return True if is_single(xs) else inside

    @overload
    def prediction_interval(
        self, xs: float | str, level: float, side: Side = "both"
    ) -> PredictionInterval: ...
    @overload
    def prediction_interval(
        self, xs: Table, level: float, side: Side = "both"
    ) -> PredictionIntervals: ...
    def prediction_interval(
        self, xs: float | Table, level: float, side: Side = "both"
    ) -> PredictionInterval | PredictionIntervals:
        """For each point, a closed interval that holds the next response with at least `level`.

        Parameters
        ----------
        xs
            The points, as for `predict`.
        level
            The least lower probability, such as 0.9. Where the rows are too few for it, an end
            is that of the support.
        side
            `"both"` leaves out equal tails; `"lower"` or `"upper"` gives that limit alone.

        Returns
        -------
        PredictionInterval or PredictionIntervals
            One interval for a bare number or level, and otherwise one for each point.
        """
        if is_single(xs):
            return self.at(xs).prediction_interval(level, side)
        ranks = Ranks.of(self.n, level, side)
        ends, outer = self._limits(self._points(xs, "xs"), ranks, *self._ranked_rows(ranks))
        return PredictionIntervals(ends[0], ends[1], ranks.lower_probability, outer)

    def _ranked_rows(self, ranks: Ranks) -> tuple[list[int], bool]:
        """A row whose residual has each wanted rank, and whether a new one may well equal one."""
        residuals, rows, may_recur = self.y - self._fitted, [], False
        ranked = residuals.copy()
        for _, rank, _ in ranks.wanted:
            ranked.partition(rank)
            rows.append(row := int((residuals == ranked[rank]).argmax()))
            error = ROUNDING * (abs(self.y.item(row)) + abs(self._fitted.item(row)))
            may_recur = may_recur or _may_recur(ranked, rank, error)
        return rows, may_recur

    def _limits(
        self, points: Rows, ranks: Ranks, rows: list[int], may_recur: bool
    ) -> tuple[FloatArray, BoolArray]:
        """The cut points of these rows, as lower and upper ends, and which intervals are outer."""
        fitted = _predict(self.model, self._form, points, "xs")
        ends, sizes, outer = ranks.unfilled(len(fitted)), [0.0, 0.0], np.zeros(len(fitted), bool)
        for (end, _, _), row in zip(ranks.wanted, rows, strict=True):
            response, its_fit = self.y.item(row), self._fitted.item(row)
            # In this order, the prediction of row i gives back exactly its response.
            cuts = np.subtract(fitted, its_fit, out=ends[end])
            cuts += response
            sizes[end] = abs(response) + abs(its_fit)
        if may_recur:
            return self._ends(ends, *self._errors(np.add.outer(sizes, np.abs(fitted))), outer)
        return self._in_support(ends), outer

    def _cuts(self, x0: Point) -> Cuts:
        require_one(point := self._points(x0, "x0"))
        fitted = _predict(self.model, self._form, point, "x0")
        cuts = fitted - self._fitted + self.y
        order = cuts.argsort()
        sizes = np.abs(self.y) + np.abs(self._fitted) + np.abs(fitted)
        return Cuts(cuts[order], *self._errors(sizes[order]))

    def _errors(self, sizes: FloatArray) -> tuple[FloatArray, FloatArray | None]:
        """The rounding of cuts that are sums of terms of these sizes, and a perfect fit's blur."""
        errors, misses = ROUNDING * sizes, np.abs(self.residuals)
        if (misses <= ROUNDING / 2 * (np.abs(self.y).mean() + np.abs(self.y))).all():
            errors = errors + misses.max()
            return np.minimum(errors, NEGLIGIBLE * spread_of(self.y)), errors
        return np.minimum(errors, NEGLIGIBLE * misses.mean()), None

    def _points(self, xs: object, name: str) -> Rows:
        form, matrix = self._form, as_matrix(xs)
        fits = matrix is not None and matrix.shape[1] == form.covariates.count
        return matrix if fits and isinstance(form, ArrayForm) else form.points(xs, name)

    def __repr__(self) -> str:
        name = getattr(self.model, "__name__", type(self.model).__name__)
        return self._describe(name, f"n={self.n}, covariates={self._covariates.count}")


def _may_recur(ranked: FloatArray, rank: int, error: float) -> bool:
    """Whether a new residual may well equal the one of this rank, so that a last place matters.

    It may if that one is tied with a neighbour, or has few digits. `ranked` is partitioned there.
    """
    residual = ranked.item(rank)
    if abs(float(f"{residual:.{_FEW_DIGITS}g}") - residual) <= error:
        return True
    below, above = ranked[:rank] >= residual - error, ranked[rank + 1 :] <= residual + error
    return bool(np.count_nonzero(below) or np.count_nonzero(above))


def _predict(model: object, form: Form, rows: Rows, name: str) -> FloatArray:
    if not rows.shape[0]:
        return np.empty(0)
    with blaming_gaps(form, rows, name):
        return predictions(model, form.given(rows), rows.shape[0])


def _detached(model: Any) -> Any:
    """A shallow copy of a scikit-learn estimator and its steps, safe from a later `fit`."""
    if type(model) in (list, tuple):
        return type(model)(map(_detached, model))
    if not hasattr(type(model), "__sklearn_clone__"):
        return model
    detached = object.__new__(type(model))
    vars(detached).update({k: v if k[-1] == "_" else _detached(v) for k, v in vars(model).items()})
    return detached
