"""Whether a system works when it is called on, from pass-or-fail tests of its components."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from impprob import (
    DerivedModel,
    Event,
    FiniteModel,
    InvalidTypeError,
    LinearConstraints,
    Steps,
    independent,
    one_of,
)
from impprob.npi._categorical import Bernoulli
from impprob.npi._systems._inputs import by_type
from impprob.npi._systems._signature import SurvivalSignature, whole_table
from impprob.toolkit import FloatArray, Number

_MOST_EXACT_ENTRIES = 2000


@attrs.frozen(init=False, repr=False)
class SystemOnDemand(DerivedModel[bool], FiniteModel[bool]):
    """Whether a system works: the outcomes are `False` and `True`.

    Parameters
    ----------
    signature
        The system's survival signature Φ.
    tests
        For each type, a `Bernoulli` model of how many of its tested units worked.
    assume_independent
        Accept one model for two types.

    Notes
    -----
    Components are exchangeable with the tested units of their type, and different types are
    independent. If sₖ of nₖ tested units worked, the lower probability that the system works is

        Σ Φ(l₁, …, l_K) Πₖ P(lₖ of the type's mₖ components are in sₖ given intervals of nₖ + 1),

    and the upper has sₖ + 1.

    References
    ----------
    Coolen, Coolen-Maturi and Al-Nefaiee (2014), Journal of Risk and Reliability 228, 437–448.

    Examples
    --------
    >>> signature = SurvivalSignature({"valve": 1, "pump": 2}, {(1, 1): 1, (1, 2): 1})
    >>> valve, pump = Bernoulli(successes=2, trials=3), Bernoulli(successes=1, trials=2)
    >>> SystemOnDemand(signature, {"valve": valve, "pump": pump}).probability(one_of(True))
    [1/4, 5/8] ≈ [0.25, 0.625]
    """

    signature: SurvivalSignature
    _models: tuple[Bernoulli, ...]

    def __init__(
        self,
        signature: SurvivalSignature,
        tests: Mapping[str, Bernoulli],
        *,
        assume_independent: bool = False,
    ) -> None:
        models = by_type(signature, tests, "tests")
        for kind, model in models.items():
            if not isinstance(model, Bernoulli):
                raise InvalidTypeError(
                    f"tests[{kind!r}] must be a Bernoulli(successes=, trials=), not "
                    f"{type(model).__name__}; for lifetimes use SystemLifetime"
                )
        independent(models, assume_independent=assume_independent)  # refuses a shared source
        self.__attrs_init__(signature, tuple(models.values()))

    @property
    def tests(self) -> dict[str, Bernoulli]:
        """The model for one component of each type."""
        return dict(zip(self.signature.types, self._models, strict=True))

    @property
    def outcomes(self) -> tuple[bool, ...]:
        return False, True

    @property
    def parents(self) -> tuple[Bernoulli, ...]:
        return self._models

    @cached_property
    def _extremes(self) -> tuple[tuple[Number, Number], ...]:
        """The mass functions under which the system works least often and most often."""
        sizes = self.signature.components.values()
        counts = [
            model.future(m).count(one_of(True))
            for model, m in zip(self._models, sizes, strict=True)
        ]
        fewest, most, _ = zip(*(count.envelope.steps for count in counts), strict=True)
        return self._mass_function(fewest), self._mass_function(most)

    def _mass_function(self, working: tuple[Steps, ...]) -> tuple[Number, Number]:
        table = self.signature.table
        exact = table.size <= _MOST_EXACT_ENTRIES and all(law.masses.exact for law in working)
        table = whole_table(self.signature) if exact else table
        # Failure is summed on its own, since it may be far too rare for a subtraction.
        sums = np.stack([table.flat[-1] - table, table])
        for law in reversed(working):
            ranks = np.arange(law.masses.size + 1)
            weights = np.diff(law.masses.before(ranks)) if exact else law.masses.probabilities
            sums = sums[..., law.values.astype(int)] @ weights.astype(table.dtype)
        fails, works = (Fraction(s, sums.sum()) if exact else float(s / sums.sum()) for s in sums)
        return fails, works

    def _masses_on(self, event: Event[bool]) -> list[Number]:
        members = self.members(event)
        if members.all() or not members.any():
            return [Fraction(int(members[0]))]
        return [masses[members.argmax()] for masses in self._extremes]

    def lower_probability(self, event: Event[bool]) -> Number:
        return min(self._masses_on(event))

    def upper_probability(self, event: Event[bool]) -> Number:
        return max(self._masses_on(event))

    def lower_expectation(self, values: FloatArray) -> float:
        return float(self.lower_expectations(np.asarray(values)[np.newaxis])[0])

    def lower_expectations(self, rows: FloatArray) -> FloatArray:
        return np.asarray((rows @ np.array(self._extremes, np.float64).T).min(axis=1))

    @cached_property
    def linear_constraints(self) -> LinearConstraints:
        return LinearConstraints.from_vertices(np.array(self._extremes, np.float64))

    def __repr__(self) -> str:
        return f"SystemOnDemand(components={self.signature.components}, tests={self.tests})"
