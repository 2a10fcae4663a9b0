"""Bounds on a probability or an expectation, before a model labels them."""

from typing import NamedTuple

from impprob.toolkit import Number


class Bracket(NamedTuple):
    """A lower and an upper value, which are the best bounds if `sharp`."""

    lower: Number
    upper: Number
    sharp: bool

    def sharp_if(self, condition: bool) -> "Bracket":
        """The same bounds, whose sharpness also rests on `condition`."""
        return Bracket(self.lower, self.upper, self.sharp and condition)
