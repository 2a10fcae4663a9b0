"""The lifetime of a system, from lifetimes of tested components."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs
import numpy as np

from impprob import (
    Envelope,
    Event,
    IntervalSet,
    InvalidTypeError,
    LowerUpperProbability,
    PredictiveModel,
    RealModel,
    independent,
)
from impprob.npi._core._real_valued import RealValued
from impprob.npi._systems._failure_law import FailureLaws, require_fit
from impprob.npi._systems._inputs import by_type
from impprob.npi._systems._signature import SurvivalSignature
from impprob.toolkit import Data, NanPolicy, Number, real_column
from impprob.toolkit._arrays import read_support, require_in_support


@attrs.frozen(init=False, repr=False)
class SystemLifetime(RealModel):
    """The lifetime of a system whose components are exchangeable with tested ones of their type.

    `lifetimes` maps each type of the signature to the lifetimes of its tested units, as data
    within `support` or as a `RealValued` model. Different types are independent.

    The survival function, quantiles and mean are exact. So is any other event, if every type
    has a test lifetime in each bounded stretch of the event and in each gap between stretches.
    Otherwise the answer depends on more than the signature, and is `"outer"`.

    >>> from impprob import above
    >>> signature = SurvivalSignature({"valve": 1, "pump": 2}, {(1, 1): 1, (1, 2): 1})
    >>> system = SystemLifetime(signature, {"valve": [40, 90, 120], "pump": [30, 70]})
    >>> system.probability(above(50))
    [1/4, 5/8] ≈ [0.25, 0.625]
    """

    signature: SurvivalSignature
    _models: tuple[RealValued, ...]

    def __init__(
        self,
        signature: SurvivalSignature,
        lifetimes: Mapping[str, Data | RealValued],
        *,
        support: tuple[float, float] = (0, math.inf),
        assume_independent: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        models = {
            kind: _tested(data, f"lifetimes[{kind!r}]", read_support(support), nan_policy)
            for kind, data in by_type(signature, lifetimes, "lifetimes").items()
        }
        independent(models, assume_independent=assume_independent)  # refuses a shared source
        require_fit(signature, [model.n for model in models.values()])
        self.__attrs_init__(signature, tuple(models.values()))

    @property
    def lifetimes(self) -> dict[str, RealValued]:
        """The model for one component of each type."""
        return dict(zip(self.signature.types, self._models, strict=True))

    @property
    def discrete(self) -> bool:
        return all(model.discrete for model in self._models)

    @property
    def two_monotone(self) -> bool:
        return len(self._models) == 1

    @property
    def attains_envelope(self) -> bool:
        return True

    @property
    def sources(self) -> tuple[object, ...]:
        return self._models

    @cached_property
    def envelope(self) -> Envelope:
        laws = FailureLaws(self.signature, [model.n for model in self._models])
        lowest, highest, _ = zip(*(model.envelope.steps for model in self._models), strict=True)
        return Envelope(laws.at(lowest), laws.at(highest))

    def lower_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=False)

    def upper_probability(self, event: Event[float]) -> Number:
        return self.envelope.mass(IntervalSet.of(event), greatest=True)

    def probability(self, event: Event[float]) -> LowerUpperProbability:
        stretches = IntervalSet.of(event)
        lower, upper = self.lower_probability(stretches), self.upper_probability(stretches)
        return LowerUpperProbability(
            lower, upper, method="exact" if self._is_decided(stretches) else "outer"
        )

    def _is_decided(self, event: IntervalSet) -> bool:
        """Whether the two cdfs give the best bounds.

        They do unless the lifetime's range can reach across a whole stretch or gap, which takes
        an interval of some type that does. With one type, the range is one of its intervals.
        """
        if len(self._models) == 1:
            return True
        values, after = event.boundaries
        finite = np.isfinite(values)
        values, most_nudge = values[finite], after[finite] - 1
        for model in self._models:
            lowest, highest, _ = model.envelope.steps
            if (lowest.rank(values, most_nudge)[:-1] > highest.rank(values, most_nudge)[1:]).any():
                return False
        return True

    def __repr__(self) -> str:
        tested = {kind: model.n for kind, model in self.lifetimes.items()}
        return f"SystemLifetime(components={self.signature.components}, tested={tested})"


def _tested(
    data: Data | RealValued, name: str, support: tuple[float, float], nan_policy: NanPolicy
) -> RealValued:
    if isinstance(data, RealValued):
        return data
    if isinstance(data, PredictiveModel):
        raise InvalidTypeError(
            f"{name} must be lifetimes or a RealValued, not {type(data).__name__}, which says "
            "nothing of several future lifetimes; for pass-or-fail tests use SystemOnDemand"
        )
    data = list(data) if isinstance(data, Iterator) else data
    values = real_column(data, name, nan_policy=nan_policy)
    require_in_support(data, name, support)
    return RealValued(values, support)
