"""NPI regression for any model and loss, by refitting."""

# Text is iterable, so to mypy one level looks like a table of points too.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple, TypeVar, overload

import attrs
import numpy as np

from impprob import InvalidValueError, PredictionInterval, RandomIntervals
from impprob.npi._core._real_valued import WHOLE_LINE
from impprob.npi._regression._base import Cuts, RegressionBase, checked_support
from impprob.npi._regression._covariates import Point, Table, is_single, require_one, rereadable
from impprob.npi._regression._fitter import Fit, Fitter, is_estimator
from impprob.npi._regression._intervals import PredictionIntervals, Ranks
from impprob.npi._regression._search import Search
from impprob.npi._regression._user_rows import (
    Rows,
    blaming_gaps,
    only_covariate,
    read_user_rows,
    rows_key,
)
from impprob.toolkit import (
    BoolArray,
    Data,
    FloatArray,
    NanPolicy,
    read_only,
    read_proportion,
    require_size,
)
from impprob.toolkit._frames import column_name
from impprob.toolkit._runner import run_chunks
from impprob.toolkit._scalars import real_number
from impprob.toolkit._types import Side

if TYPE_CHECKING:
    from concurrent.futures import Executor

Found = TypeVar("Found")

_MOST_CUT_POINTS = 20_000
_MOST_POINTS = 100_000
_ROWS_PER_CHUNK = 8
_MOST_CHUNKS = 64


class _Limits(NamedTuple):
    """One prediction interval, and whether it may be wider than the best."""

    lower: float
    upper: float
    outer: bool


@attrs.frozen(init=False, repr=False)
class RefitRegression(RegressionBase):
    """Predicts a response from any model and loss, by refitting with trial responses.

    Parameters
    ----------
    fit
        An estimator in the style of scikit-learn, which is copied and never changed, or a function
        of x and y that returns the fitted curve. A `random_state` of `None` is set to 0 in the
        copy. A fit that is otherwise random, or that ignores y, is refused.
    x
        The covariates. A data frame reaches `fit` as it is, with its text, categories and missing
        entries.
    y
        The responses.
    support
        The least and the greatest possible response. No trial response, cut point or limit lies
        beyond them.
    reach
        Trial responses go out to this many times the spread of y on each side of the prediction.
    tolerance
        How finely a cut point is located, as a share of a usual residual.
    nan_policy
        `"omit"` drops each row that has a missing entry. `"raise"` refuses a missing response,
        and leaves missing covariates to `fit`.

    Notes
    -----
    The rows (x, y), the new one included, must be exchangeable, and `fit` must treat them alike.
    With g fitted to all n + 1 rows, cut point i is the response y₀ at which

        y₀ - g(x₀) = yᵢ - g(xᵢ),

    and A(n) applies to the sorted cut points. One counts only when refits show the new residual
    below the old one just before it and above just after, and no other refit shows a second
    crossing. Otherwise the result is widened and marked `"outer"`.

    References
    ----------
    Coolen (2015), Nonparametric Predictive Inference - Introduction (a talk). The search and its
    checks are our extension.

    Examples
    --------
    >>> def line(x, y):
    ...     return np.polynomial.Polynomial.fit(x, y, 1)
    >>> RefitRegression(line, [1, 3, 5, 7], [1, 4, 3, 6]).cut_points(4)
    array([2.3, 3.1, 3.9, 4.7])
    """

    _x: Rows = attrs.field(eq=rows_key)
    _fitter: Fitter
    reach: float
    """How far the trial responses go, in spreads of y."""
    tolerance: float
    """How finely a cut point is located, as a share of a usual residual."""

    def __init__(
        self,
        fit: Fit,
        x: Table,
        y: Data,
        *,
        support: tuple[float, float] = WHOLE_LINE,
        reach: float = 3,
        tolerance: float = 1e-4,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if not 1 <= (reach := real_number(reach, "reach")) <= 1e9:
            raise InvalidValueError(f"reach must be between 1 and 1e9, not {reach:g}")
        tolerance, y = float(read_proportion(tolerance, "tolerance", ends=False)), rereadable(y)
        form, rows, responses = read_user_rows(x, y, nan_policy, takes_matrix=is_estimator(fit))
        support, fitter = checked_support(support, y, responses), Fitter.of(fit, form)
        fitter.require_refits(rows, responses, support)
        self.__attrs_init__(
            read_only(responses),
            support,
            column_name(y),
            form.covariates,
            form.copy(rows),
            fitter,
            reach,
            tolerance,
        )

    @property
    def x(self) -> Rows:
        """A copy of the covariates: the data frame, or else a matrix with a column for each."""
        return self._fitter.form.copy(self._x)

    @property
    def covariate(self) -> FloatArray:
        """The observed values of the covariate, if there is only one and it is numeric."""
        return only_covariate(self._fitter.form, self.x)

    @overload
    def predict(self, xs: float | str) -> float: ...
    @overload
    def predict(self, xs: Table) -> FloatArray: ...
    def predict(self, xs: float | Table) -> float | FloatArray:
        """The fitted value at each point, from the n observed rows.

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
        points = self._fitter.form.points(xs, "xs")
        with blaming_gaps(self._fitter.form, points, "xs"):
            fitted = self._fitter.predictions(self._x, self.y, points)
        return float(fitted[0]) if is_single(xs) else fitted

    def at(
        self, x0: Point, *, executor: Executor | None = None, progress: bool = False
    ) -> RandomIntervals:
        """The model of the next response at one point. It takes about three refits for each row.

        Parameters
        ----------
        x0
            A value of each covariate: a number or a level, a row, or a mapping from names.
        executor
            A `concurrent.futures.Executor` that shares out the refits. It changes no answer.
        progress
            Whether to show a progress bar.

        Returns
        -------
        RandomIntervals
            The n + 1 intervals between the cut points; `"outer"` if one could not be verified.
        """
        return self._model(self._cuts(x0, executor, progress))

    def cut_points(
        self, x0: Point, *, executor: Executor | None = None, progress: bool = False
    ) -> FloatArray:
        """The n responses at one point whose residual, after a refit, equals an old one.

        Parameters
        ----------
        x0
            The point. If one of its cut points cannot be verified, this raises an error.
        executor
            A `concurrent.futures.Executor` that shares out the refits. It changes no answer.
        progress
            Whether to show a progress bar.

        Returns
        -------
        ndarray
            The cut points, sorted.
        """
        return self._all_cut_points(self._cuts(x0, executor, progress))

    @overload
    def in_range(
        self, xs: float | str, *, executor: Executor | None = None, progress: bool = False
    ) -> bool: ...
    @overload
    def in_range(
        self, xs: Table, *, executor: Executor | None = None, progress: bool = False
    ) -> BoolArray: ...
    def in_range(
        self, xs: float | Table, *, executor: Executor | None = None, progress: bool = False
    ) -> bool | BoolArray:
        """Whether, at each point, some 15 refits show every residual crossed once, upwards.

        Parameters
        ----------
        xs
            The points, as for `predict`.
        executor
            A `concurrent.futures.Executor` that shares out the refits. It changes no answer.
        progress
            Whether to show a progress bar.

        Returns
        -------
        bool or ndarray
            One flag for a bare number or level, and otherwise an array.
        """
        inside = self._at_each(self._crosses_once, xs, executor, progress)
        return inside[0] if is_single(xs) else np.array(inside, dtype=bool)

    @overload
    def prediction_interval(
        self,
        xs: float | str,
        level: float,
        side: Side = "both",
        *,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> PredictionInterval: ...
    @overload
    def prediction_interval(
        self,
        xs: Table,
        level: float,
        side: Side = "both",
        *,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> PredictionIntervals: ...
    def prediction_interval(
        self,
        xs: float | Table,
        level: float,
        side: Side = "both",
        *,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> PredictionInterval | PredictionIntervals:
        """For each point, a closed interval that holds the next response with at least `level`.

        It takes some 20 refits for each point, whatever n is.

        Parameters
        ----------
        xs
            The points, as for `predict`.
        level
            The least lower probability, such as 0.9. Where the rows are too few for it, an end
            is that of the support.
        side
            `"both"` leaves out equal tails; `"lower"` or `"upper"` gives that limit alone.
        executor
            A `concurrent.futures.Executor` that shares out the refits. It changes no answer.
        progress
            Whether to show a progress bar.

        Returns
        -------
        PredictionInterval or PredictionIntervals
            One interval for a bare number or level, and otherwise one for each point.
        """
        ranks = Ranks.of(self.n, level, side)
        found = self._at_each(partial(self._interval, ranks), xs, executor, progress)
        lower, upper, outer = np.reshape(found, (-1, len(_Limits._fields))).T
        intervals = PredictionIntervals(lower, upper, ranks.lower_probability, outer > 0)
        return intervals[0] if is_single(xs) else intervals

    def _at_each(
        self,
        work: Callable[[Rows], Found],
        xs: float | Table,
        executor: Executor | None,
        progress: bool,
    ) -> list[Found]:
        points = (form := self._fitter.form).points(xs, "xs")
        require_size(len(points), _MOST_POINTS, "searches by refitting", "ask for fewer points")
        each = [form.take(points, row) for row in np.arange(len(points))[:, None]]
        return list(run_chunks(work, each, executor=executor, progress=progress))

    def _search(self, point: Rows) -> Search:
        return Search(
            self._fitter,
            self._x,
            self.y,
            point,
            support=self.support,
            reach=self.reach,
            tolerance=self.tolerance,
        )

    def _crosses_once(self, point: Rows) -> bool:
        return bool(self._search(point).seen.single().all())

    def _interval(self, ranks: Ranks, point: Rows) -> _Limits:
        search = self._search(point)
        for side, rank, _ in ranks.wanted:
            search.narrow_to(rank, upper=side == 1)
        # Read the ends last: a refit for one may have shown a second crossing that moves the other.
        lows, highs, met = search.cuts()
        ends, verified = ranks.unfilled(1), (met | search.seen.single()).all()
        for side, rank, _ in ranks.wanted:
            bounds = (lows, highs)[side]
            row = np.argpartition(bounds, rank)[rank]
            ends[side], verified = bounds[row], verified and met[row]
        ends, outer = self._ends(ends, search.error, search.blur, np.array([not verified]))
        return _Limits(ends[0, 0], ends[1, 0], bool(outer[0]))

    def _cuts(self, x0: Point, executor: Executor | None, progress: bool) -> Cuts:
        remedy = "prediction_interval needs only two of them"
        require_size(self.n, _MOST_CUT_POINTS, "cut points by refitting", remedy)
        require_one(point := self._fitter.form.points(x0, "x0"))
        search = self._search(point)
        # Rows with nearby cuts share a chunk, since a refit for one narrows its neighbours too.
        rows = np.argsort(search.seen.estimates())
        chunks = np.array_split(rows, min(_MOST_CHUNKS, self.n // _ROWS_PER_CHUNK + 1))
        evidence = run_chunks(search.narrowed, chunks, executor=executor, progress=progress)
        search.seen = reduce(operator.or_, evidence)
        lows, highs, met = search.cuts()
        return Cuts(np.sort(lows[met]), search.error, search.blur, lows[~met], highs[~met])

    def __repr__(self) -> str:
        fit = self._fitter.fit
        name = getattr(fit, "__name__", type(fit).__name__)
        return self._describe(name, f"n={self.n}, covariates={self._covariates.count}")
