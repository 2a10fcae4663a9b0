"""The law of a repeat's statistic: by which route it is worked out, and how good its bounds are."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import attrs

from impprob import Event, IntervalSet, LowerUpperProbability, RandomIntervals, RealModel
from impprob.npi._reproducibility._experiment import Experiment, Sizes
from impprob.npi._reproducibility._marginals import Marginals, whole_numbers
from impprob.npi._reproducibility._two_passes import TwoPasses
from impprob.toolkit import Method, Seed
from impprob.toolkit._scalars import read_option, whole_number
from impprob.toolkit._types import weakest
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

Route: TypeAlias = Literal["auto", "exact", "sample"]

_DRAWS = 10_000
_FEWEST_DRAWS = 1_000
_SAMPLED_CELLS = 10**8


@attrs.frozen
class RepeatLaw(Value):
    """Unless a model was `chosen`, it is counted if that is quick, and otherwise sampled."""

    experiment: Experiment = attrs.field(eq=False)
    m: Sizes
    chosen: RealModel | None = None

    @cached_property
    def is_counted(self) -> bool:
        if self.chosen is not None:
            return self.chosen.method != "sampled"
        return self.experiment.cost(self.m).is_quick

    @property
    def method(self) -> Method:
        if not self.is_counted:
            return "sampled"
        return "outer" if self.experiment.may_be_wide else "exact"

    @cached_property
    def model(self) -> RealModel:
        if self.chosen is not None:
            return self.chosen
        if self.is_counted:
            return self.experiment.exact(self.m, None, False)
        return self._sample(None, 0, None, False)

    def using(
        self, route: Route, draws: int | None, rng: Seed, executor: Executor | None, progress: bool
    ) -> RepeatLaw:
        """The law by this route; itself, if that would change nothing."""
        read_option(route, "method", ("auto", "exact", "sample"))
        draws = None if draws is None else whole_number(draws, "draws", least=1)
        if route == "auto" and self.chosen is not None and draws is None and rng is None:
            return self
        if route == "sample" or (route == "auto" and not self.is_counted):
            return attrs.evolve(self, chosen=self._sample(draws, rng, executor, progress))
        if self.is_counted and executor is None and not progress:
            return self
        self.experiment.cost(self.m).require()
        return attrs.evolve(self, chosen=self.experiment.exact(self.m, executor, progress))

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        event, rest = IntervalSet.of(event), ~event
        if (largest := self.experiment.largest(self.m)) is not None:
            event, rest = whole_numbers(event, largest), whole_numbers(rest, largest)
        if event.is_empty or rest.is_empty:
            return LowerUpperProbability(Fraction(rest.is_empty), Fraction(rest.is_empty))
        model = self.model
        if not self.is_counted or isinstance(model, TwoPasses):
            return model.probability(event)
        if isinstance(model, Marginals) and not model.decides(event) and self._joint is not None:
            model = self._joint
        lower, upper = model.lower_probability(event), model.upper_probability(event)
        best = not isinstance(model, Marginals) or (model.decides(event) and model.resolves(lower))
        method = weakest(self.method, "exact" if best else "outer")
        return LowerUpperProbability(lower, upper, method=method)

    @cached_property
    def _joint(self) -> RandomIntervals | None:
        return self.experiment.joint(self.m)

    def _sample(
        self, draws: int | None, rng: Seed, executor: Executor | None, progress: bool
    ) -> RealModel:
        affordable = _SAMPLED_CELLS // self.experiment.cells(self.m)
        draws = draws or min(_DRAWS, max(_FEWEST_DRAWS, affordable))
        return self.experiment.sampled(self.m, draws, rng, executor, progress)
