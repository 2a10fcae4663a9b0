"""The law of a repeat's statistic: by which route it is worked out, and how good its bounds are."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import attrs
import numpy as np

from impprob import (
    Event,
    IntervalSet,
    LowerUpperProbability,
    RandomIntervals,
    RealModel,
    UnsupportedError,
)
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._marginals import Marginals, on_lattice
from impprob.npi._reproducibility._monotone._two_passes import TwoPasses
from impprob.toolkit import FloatArray, Method, Seed
from impprob.toolkit._runner import fixed_seed
from impprob.toolkit._scalars import read_option, whole_number
from impprob.toolkit._types import weakest
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

Route: TypeAlias = Literal["auto", "exact", "series", "sample"]

MOST_ERROR = 2e-3
"""A series with no larger an error is preferred to a count that takes seconds."""

# One sample, and two, are counted up to these sizes even if ties make that take a few seconds.
_USUAL_SIZES = {1: 200, 2: 50}

_DRAWS = 10_000
_FEWEST_DRAWS, _MOST_DRAWS = 1_000, 250_000
_CELLS_WORTH_MORE_DRAWS = 5 * 10**6
_MOST_SAMPLED_CELLS = 10**8
_PILOT_DRAWS = 2_000


@attrs.frozen
class RepeatLaw(Value):
    """The repeat of an experiment at sizes `m`. Nothing is worked out until it is asked for."""

    experiment: Experiment = attrs.field(eq=False)
    m: Sizes
    asked: Route = "auto"
    draws: int | None = None
    seed: int = 0
    ready: RealModel | None = attrs.field(default=None, eq=False)

    @cached_property
    def route(self) -> Route:
        """Count if that is prompt; else a trusted series; else count if quick; else sample."""
        if self.asked != "auto":
            return self.asked
        if not self._prefers_counting and self._trusts(self._series):
            return "series"
        return "exact" if self._cost.is_quick else "sample"

    @cached_property
    def _cost(self) -> Cost:
        return self.experiment.cost(self.m)

    @property
    def _prefers_counting(self) -> bool:
        is_usual = max(*self.m, *self.experiment.sizes) <= _USUAL_SIZES[len(self.m)]
        return self._cost.is_prompt or (is_usual and self._cost.is_quick)

    @property
    def _tolerance(self) -> float:
        """The most error in a series; where counting is out of reach, that of the sample."""
        two_standard_errors = self.sample_size**-0.5
        return MOST_ERROR if self._cost.is_quick else max(MOST_ERROR, two_standard_errors)

    def _trusts(self, series: Marginals | LowerUpperProbability | None) -> bool:
        return series is not None and (series.error or 0) <= self._tolerance

    @property
    def method(self) -> Method:
        if self.route == "exact":
            return "outer" if self.experiment.may_be_wide else "exact"
        return "approximate" if self.route == "series" else "sampled"

    @cached_property
    def model(self) -> RealModel:
        return self._worked_out(None, False) if self.ready is None else self.ready

    @cached_property
    def _series(self) -> Marginals | None:
        return self.experiment.series(self.m)

    @property
    def sample_size(self) -> int:
        """The draws to take. A fallback takes more than 10,000 where they are cheap."""
        cells = self.experiment.cells(self.m)
        wanted = _DRAWS if self.asked == "sample" else _CELLS_WORTH_MORE_DRAWS // cells
        affordable = max(_FEWEST_DRAWS, _MOST_SAMPLED_CELLS // cells)
        return self.draws or min(max(_DRAWS, wanted // 1000 * 1000), _MOST_DRAWS, affordable)

    def _worked_out(self, executor: Executor | None, progress: bool) -> RealModel:
        if self.route == "sample":
            return self.experiment.sampled(self.m, self.sample_size, self.seed, executor, progress)
        if self.route == "exact":
            self._cost.require()
            return self.experiment.exact(self.m, executor, progress)
        if self._series is None:
            raise UnsupportedError(
                "only the two rank tests have a series, and not where the repeat corrects for its "
                'own ties; use method="auto"'
            )
        return self._series

    def using(
        self, route: Route, draws: int | None, rng: Seed, executor: Executor | None, progress: bool
    ) -> RepeatLaw:
        """The law by this route; itself, if that would change nothing."""
        read_option(route, "method", ("auto", "exact", "series", "sample"))
        draws = None if draws is None else whole_number(draws, "draws", least=1)
        is_plain = executor is None and not progress
        if route == "auto" and draws is None and rng is None:
            if is_plain or self.asked != "auto":
                return self
            law = self
        else:
            seed = 0 if rng is None and route != "sample" else fixed_seed(rng)
            law = RepeatLaw(self.experiment, self.m, route, draws, seed)
        if is_plain and route == "auto":
            return law
        if is_plain and route == "exact" == self.asked:
            return self
        return attrs.evolve(law, ready=law._worked_out(executor, progress))

    def probability(self, event: Event[float], *, concludes: bool = False) -> LowerUpperProbability:
        """The bounds for an event, which `concludes` if it ends at the critical values."""
        event = self._on_lattice(event)
        if event.is_empty or event.is_sure:
            return LowerUpperProbability(Fraction(event.is_sure), Fraction(event.is_sure))
        if not concludes or self.asked != "auto":
            return self._of_model(event, concludes)
        # What counts is the error at the critical values, where the series may be good enough.
        found = None if self._prefers_counting else self.by_series(event)
        if found is not None and self._trusts(found):
            return found
        return self._with_spanning(event, self._of_model(event, concludes))

    def by_series(
        self, event: Event[float], *, concludes: bool = True
    ) -> LowerUpperProbability | None:
        """The bounds by the series, however large its error; `None` if there is none.

        For a conclusion, the error includes what the two marginals may miss.
        """
        if (series := self._series) is None:
            return None
        event = self._on_lattice(event)
        points = _finite_boundaries(event)
        lower, upper = sorted([series.lower_probability(event), series.upper_probability(event)])
        error = min(1.0, series.error_at(points) + (series.spanning(points) if concludes else 0))
        return LowerUpperProbability(lower, upper, method="approximate", error=error)

    def _on_lattice(self, event: Event[float]) -> IntervalSet:
        event, largest = IntervalSet.of(event), self.experiment.largest(self.m)
        return event if largest is None else on_lattice(event, largest, self.experiment.step)

    def _of_model(self, event: IntervalSet, concludes: bool) -> LowerUpperProbability:
        model = self.model
        if (
            self.route == "series"
            and (found := self.by_series(event, concludes=concludes)) is not None
        ):
            return found
        if self.route == "sample" or isinstance(model, TwoPasses):
            return model.probability(event)
        method = weakest(self.method, model.method)
        lower, upper = model.lower_probability(event), model.upper_probability(event)
        if isinstance(model, Marginals):
            is_decided = len(_finite_boundaries(event)) == 1 or (
                concludes and not self.experiment.may_reject_either_way
            )
            if not is_decided and (joint := self._joint) is not None:
                lower, upper = joint.lower_probability(event), joint.upper_probability(event)
            elif not is_decided:
                method = "outer"
            method = method if model.resolves(lower) else "outer"
        return LowerUpperProbability(lower, upper, method=method)

    @cached_property
    def _joint(self) -> RandomIntervals | None:
        assert isinstance(self.model, Marginals)
        return self.experiment.joint(self.m, self.model)

    def _with_spanning(
        self, event: IntervalSet, found: LowerUpperProbability
    ) -> LowerUpperProbability:
        """What the two marginals `found`, unless a sample shows that they lose too much.

        They miss the orderings that could reject on either side, which matter if m is far above n.
        """
        model, points = self.model, _finite_boundaries(event)
        if not isinstance(model, Marginals) or found.method == "exact" or len(points) < 2:
            return found
        if model.spanning(points) <= MOST_ERROR / 4 or (self.route == "exact" and self._joint):
            return found
        draws = self.sample_size if self.route == "series" else _PILOT_DRAWS
        pilot = self.experiment.sampled(self.m, draws, self.seed, None, False)
        middle = event if np.isfinite(event.boundaries[0]).all() else ~event
        lost = float(pilot.lower_probability(middle) - pilot.envelope.mass(middle, greatest=False))
        if self.route == "exact" and lost <= self.sample_size**-0.5 / 2:
            return found
        error = model.error_at(points) + lost + 3 * np.sqrt(lost * draws + 1) / draws
        if self.route == "series" and error <= self._tolerance:
            return LowerUpperProbability(*found.ends, method="approximate", error=error)
        if draws < self.sample_size:
            pilot = self.experiment.sampled(self.m, self.sample_size, self.seed, None, False)
        return pilot.probability(event)


def _finite_boundaries(event: IntervalSet) -> FloatArray:
    points = event.boundaries[0]
    return points[np.isfinite(points)]
