"""How two samples interleave, which is all that a rank test of them can see."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from impprob.npi._reproducibility._experiment import Experiment
from impprob.toolkit import FloatArray, IntArray


@attrs.frozen(eq=False)
class Interleaving(Experiment):
    """For each sorted x, how many y are `below` it, and how many are `not_above` it."""

    below: IntArray
    not_above: IntArray

    @cached_property
    def reaches(self) -> tuple[IntArray, IntArray]:
        """For each interval of x, how many intervals of y lie surely, and perhaps, below it."""
        return np.append(0, self.below), np.append(self.not_above, self.sizes[1]) + 1


def interleave(x: FloatArray, y: FloatArray) -> tuple[IntArray, IntArray]:
    x, y = np.sort(x), np.sort(y)
    return y.searchsorted(x, "left"), y.searchsorted(x, "right")
