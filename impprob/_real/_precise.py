"""An ordinary distribution as a model."""

from functools import cached_property

import attrs

from impprob._algebra._real_gambles import RealGamble
from impprob._algebra._results import LowerUpperExpectation
from impprob._real._box import BoxModel
from impprob._real._envelope import Envelope
from impprob._real._scipy_law import Distribution, ScipyLaw


@attrs.frozen(init=False, repr=False)
class Precise(BoxModel):
    """An ordinary distribution: its lower and upper probabilities are equal.

    Probabilities and the mean are exact. Other expectations are integrated numerically,
    and come as a narrow `"outer"` interval.

    >>> from scipy import stats
    >>> from impprob import above
    >>> Precise(stats.norm(0, 1)).probability(above(1))
    [0.1587, 0.1587]
    """

    _law: ScipyLaw

    def __init__(self, distribution: Distribution) -> None:
        self.__attrs_init__(ScipyLaw(distribution))

    @property
    def distribution(self) -> Distribution:
        """The scipy distribution."""
        return self._law.distribution

    @property
    def discrete(self) -> bool:
        return self._law.discrete

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(self._law, self._law)

    def real_expectation(self, gamble: RealGamble) -> LowerUpperExpectation:
        found = self._law.expectation(gamble)
        return super().real_expectation(gamble) if found is None else found

    def __repr__(self) -> str:
        return f"Precise({self._law!r})"
