"""A repeat of given sizes: the laws of its statistic and of its conclusion."""

from __future__ import annotations

from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING

import attrs

from impprob import Event, IntervalSet, LowerUpperProbability, one_of
from impprob.npi._reproducibility._conclusions import (
    CONCLUSIONS,
    Concludes,
    Conclusion,
    CriticalValues,
    positions,
)
from impprob.npi._reproducibility._experiment import Sizes
from impprob.npi._reproducibility._law import RepeatLaw, Route
from impprob.npi._reproducibility._test import Analysis
from impprob.toolkit import Seed
from impprob.toolkit._values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A curve has dozens of points, so it turns from counting sooner than one result does.
_MOST_STEPS_FOR_A_PICTURE = 2e8
_MOST_ERROR_IN_A_PICTURE = 5e-3
_FEWER_DRAWS_FOR_A_PICTURE = 5


@attrs.frozen
class Plan(Value):
    """`concluding` is `statistic` itself, unless the test works out its conclusion on its own."""

    analysis: Analysis = attrs.field(eq=False)
    statistic: RepeatLaw
    concluding: RepeatLaw

    @staticmethod
    def of(analysis: Analysis, m: Sizes) -> Plan:
        law, conclusions = RepeatLaw(analysis.experiment, m), analysis.conclusions
        if analysis.own_ties is not None and analysis.own_ties.matters(m):
            conclusions = analysis.own_ties
        return Plan(analysis, law, law if conclusions is None else RepeatLaw(conclusions, m))

    @property
    def has_own_ties(self) -> bool:
        """Whether the repeat is that of a rank test which corrects for its own ties."""
        return self.concluding.experiment is self.analysis.own_ties

    @cached_property
    def critical(self) -> CriticalValues | None:
        """The repeat's critical values, unless they depend on its data."""
        analysis, m = self.analysis, self.statistic.m
        if analysis.critical_at is None or self.has_own_ties:
            return None
        return analysis.critical if m == analysis.experiment.sizes else analysis.critical_at(m)

    def event(self, *conclusions: Conclusion) -> Event[float]:
        """The event that the repeat reaches one of these conclusions."""
        if self.critical is None:
            return Concludes(frozenset(conclusions))
        return reduce(or_, map(self.critical.event, conclusions), IntervalSet.of(one_of()))

    def concludes(self, *conclusions: Conclusion) -> LowerUpperProbability:
        """The probability that it does."""
        return self.concluding.probability(self._concluding_event(conclusions), concludes=True)

    def concludes_by_series(self, conclusion: Conclusion) -> LowerUpperProbability | None:
        """The same by the series, where there is one, whatever its error."""
        return self.concluding.by_series(self._concluding_event((conclusion,)))

    def concludes_roughly(self, conclusion: Conclusion, seed: int) -> LowerUpperProbability:
        """The same by the quickest route that is good enough for a picture."""
        law = self.concluding
        if law.experiment.cost(law.m).steps > _MOST_STEPS_FOR_A_PICTURE:
            found = self.concludes_by_series(conclusion)
            if found is not None and (found.error or 0) <= _MOST_ERROR_IN_A_PICTURE:
                return found
            draws = law.sample_size // _FEWER_DRAWS_FOR_A_PICTURE
            law = RepeatLaw(law.experiment, law.m, "sample", draws, seed)
        return law.probability(self._concluding_event((conclusion,)), concludes=True)

    def _concluding_event(self, conclusions: tuple[Conclusion, ...]) -> Event[float]:
        if self.concluding is self.statistic:
            return self.event(*conclusions)
        return positions(conclusions)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        """The probability of an event on the statistic, or of one that `event` gave."""
        if isinstance(event, Concludes):
            return self.concludes(*event.conclusions)
        event = IntervalSet.of(event)
        for conclusions, its_event in self._conclusive_events:
            if event == its_event:
                return self.concludes(*conclusions)
        return self.statistic.probability(event)

    @cached_property
    def _conclusive_events(self) -> list[tuple[tuple[Conclusion, ...], Event[float]]]:
        if self.critical is None:
            return []
        alone = [(conclusion,) for conclusion in CONCLUSIONS]
        others = [tuple(c for c in CONCLUSIONS if c != left_out) for left_out in CONCLUSIONS]
        return [(each, self.event(*each)) for each in alone + others]

    def using(
        self, route: Route, draws: int | None, rng: Seed, executor: Executor | None, progress: bool
    ) -> Plan:
        """The plan with its conclusion worked out by this route; itself, if nothing changes."""
        law = self.concluding.using(route, draws, rng, executor, progress)
        if law is self.concluding:
            return self
        if self.concluding is self.statistic:
            return Plan(self.analysis, law, law)
        # The statistic's own law may have no series, or be too large to count.
        asked: Route = "sample" if law.asked == "sample" else "auto"
        return Plan(
            self.analysis,
            RepeatLaw(self.analysis.experiment, law.m, asked, law.draws, law.seed),
            law,
        )
