"""What an exact answer would cost, known before any of the work is done."""

import attrs

from impprob.toolkit import require_size

# A step is one addition inside a long array, the unit in which all exact work is estimated.
STEPS_PER_NUMPY_CALL = 2_500

_PROMPT_STEPS = 1.5e9
_QUICK_STEPS = 1e10
_MOST_STEPS = 1.5e11
_MOST_BYTES = 1.75e9
# Counts are held in floats that start near the least exponent and may reach the greatest.
_MOST_DIGITS = 610


@attrs.frozen(order=True)
class Cost:
    steps: float
    memory: float = 0
    digits: float = 0

    @property
    def is_prompt(self) -> bool:
        """Whether the work takes under a second, so that no approximation is worth making."""
        return self.is_quick and self.steps <= _PROMPT_STEPS

    @property
    def is_quick(self) -> bool:
        """Whether it takes a few seconds at most, which is better than sampling."""
        fits = self.memory <= _MOST_BYTES and self.digits <= _MOST_DIGITS
        return fits and self.steps <= _QUICK_STEPS

    def require(self) -> None:
        remedy = 'use method="auto" or method="sample"'
        require_size(self.memory, _MOST_BYTES, "bytes", remedy)
        require_size(self.steps, _MOST_STEPS, "steps", remedy)
        require_size(self.digits, _MOST_DIGITS, "digits for the number of orderings", remedy)
