"""NPI regression for any model and loss, by refitting."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, TypeVar, overload

import attrs
import numpy as np

from impprob import InvalidValueError, PredictionInterval, RandomIntervals
from impprob.npi._regression._base import Cuts, RegressionBase
from impprob.npi._regression._covariates import Point, Table, is_number, read_rows
from impprob.npi._regression._fitter import Fit, Fitter
from impprob.npi._regression._intervals import PredictionIntervals, Ranks
from impprob.npi._regression._search import Search
from impprob.toolkit import BoolArray, Data, FloatArray, NanPolicy, read_proportion, require_size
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


@attrs.frozen(init=False, repr=False)
class RefitRegression(RegressionBase):
    """Predicts a response from any model and loss, assuming only that rows are exchangeable.

    `fit` is an estimator in the style of scikit-learn, which is copied and never changed, or a
    function of x and y that returns the fitted curve. It must treat all rows alike.

    A cut point counts only when refits show the new residual below the old one just before it
    and above just after, and no other refit shows a second crossing. Otherwise the result is
    widened and marked `"outer"`. Trial responses go out to `reach` times the spread of y on each
    side of the prediction. "Just" is `tolerance` times the size of a usual residual.

    Each method takes `executor=` to share its refits out, and `progress=` to show a bar.

    >>> def line(x, y):
    ...     return np.polynomial.Polynomial.fit(x, y, 1)
    >>> RefitRegression(line, [1, 3, 5, 7], [1, 4, 3, 6]).cut_points(4)
    array([2.3, 3.1, 3.9, 4.7])
    """

    _fitter: Fitter
    reach: float
    tolerance: float

    def __init__(
        self,
        fit: Fit,
        x: Table,
        y: Data,
        *,
        reach: float = 3,
        tolerance: float = 1e-4,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        if not 1 <= (reach := real_number(reach, "reach")) <= 1e9:
            raise InvalidValueError(f"reach must be between 1 and 1e9, not {reach:g}")
        tolerance = float(read_proportion(tolerance, "tolerance", ends=False))
        covariates, rows, responses = read_rows(x, y, nan_policy)
        fitter = Fitter.of(fit, x, covariates)
        self.__attrs_init__(rows, responses, covariates, fitter, reach, tolerance)

    @overload
    def predict(self, xs: float) -> float: ...
    @overload
    def predict(self, xs: Table) -> FloatArray: ...
    def predict(self, xs: float | Table) -> float | FloatArray:
        """The fitted value at each point, from the n observed rows."""
        fitted = self._fitter.predictions(self.x, self.y, self._covariates.points(xs, "xs"))
        return float(fitted[0]) if is_number(xs) else fitted

    def at(
        self, x0: Point, *, executor: Executor | None = None, progress: bool = False
    ) -> RandomIntervals:
        """The model of the next response at `x0`. It takes about three refits for each row."""
        return self._model(self._cuts(x0, executor, progress))

    def cut_points(
        self, x0: Point, *, executor: Executor | None = None, progress: bool = False
    ) -> FloatArray:
        """The n cut points at `x0`, sorted. If one cannot be verified, this raises an error."""
        return self._all_cut_points(self._cuts(x0, executor, progress))

    @overload
    def in_range(
        self, xs: float, *, executor: Executor | None = None, progress: bool = False
    ) -> bool: ...
    @overload
    def in_range(
        self, xs: Table, *, executor: Executor | None = None, progress: bool = False
    ) -> BoolArray: ...
    def in_range(
        self, xs: float | Table, *, executor: Executor | None = None, progress: bool = False
    ) -> bool | BoolArray:
        """Whether, at each point, some 15 refits show every residual crossed once, upwards."""
        inside = self._at_each(self._crosses_once, xs, executor, progress)
        return inside[0] if is_number(xs) else np.array(inside, dtype=bool)

    @overload
    def prediction_interval(
        self,
        xs: float,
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
        """The interval at each point in `xs`, from some 20 refits for each, whatever n is."""
        ranks = Ranks.of(self.n, level, side)
        found = self._at_each(partial(self._interval, ranks), xs, executor, progress)
        lower, upper, outer = np.reshape(found, (-1, 3)).T
        intervals = PredictionIntervals(lower, upper, ranks.lower_probability, outer > 0)
        return intervals[0] if is_number(xs) else intervals

    def _at_each(
        self,
        work: Callable[[FloatArray], Found],
        xs: float | Table,
        executor: Executor | None,
        progress: bool,
    ) -> list[Found]:
        points = self._covariates.points(xs, "xs")
        require_size(len(points), _MOST_POINTS, "searches by refitting", "ask for fewer points")
        return list(run_chunks(work, list(points), executor=executor, progress=progress))

    def _search(self, point: FloatArray) -> Search:
        return Search(
            self._fitter, self.x, self.y, point, reach=self.reach, tolerance=self.tolerance
        )

    def _crosses_once(self, point: FloatArray) -> bool:
        return bool(self._search(point).seen.single().all())

    def _interval(self, ranks: Ranks, point: FloatArray) -> tuple[float, float, bool]:
        search, wanted = self._search(point), enumerate((ranks.lower, ranks.upper))
        finite = {side: rank for side, rank in wanted if rank is not None}
        for side, rank in finite.items():
            search.narrow_to(rank, upper=side == 1)
        # Read the ends last: a refit for one may have shown a second crossing that moves the other.
        lows, highs, met = search.cuts()
        ends, verified = np.array([[-np.inf], [np.inf]]), (met | search.seen.single()).all()
        for side, rank in finite.items():
            bounds = (lows, highs)[side]
            row = np.argpartition(bounds, rank)[rank]
            ends[side], verified = bounds[row], verified and met[row]
        ends, widened = self._ends(ends, search.error, search.perfect)
        return ends[0, 0], ends[1, 0], bool(widened.any() or not verified)

    def _cuts(self, x0: Point, executor: Executor | None, progress: bool) -> Cuts:
        remedy = "prediction_interval needs only two of them"
        require_size(self.n, _MOST_CUT_POINTS, "cut points by refitting", remedy)
        search = self._search(self._covariates.point(x0))
        # Rows with nearby cuts share a chunk, since a refit for one narrows its neighbours too.
        rows = np.argsort(search.seen.estimates())
        chunks = np.array_split(rows, min(_MOST_CHUNKS, self.n // _ROWS_PER_CHUNK + 1))
        evidence = run_chunks(search.narrowed, chunks, executor=executor, progress=progress)
        search.seen = reduce(operator.or_, evidence)
        lows, highs, met = search.cuts()
        return Cuts(lows[met], lows[~met], highs[~met], search.error, search.perfect)

    def __repr__(self) -> str:
        fit = self._fitter.fit
        name = getattr(fit, "__name__", type(fit).__name__)
        return f"RefitRegression({name}, n={self.n}, covariates={self._covariates.count})"
