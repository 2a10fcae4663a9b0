"""A(n) on a latent line that is cut into ordered categories."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from impprob import LinearConstraints
from impprob.npi._categorical._model import CategoricalModel
from impprob.toolkit import FloatArray, IntArray

T = TypeVar("T")


class LatentLine(CategoricalModel[T]):
    """The slices are the n + 1 intervals. Each may lie in any category between its two ends."""

    @property
    def _slices(self) -> int:
        return self.n + 1

    @cached_property
    def _ends(self) -> IntArray:
        """The positions of the categories in which the shared intervals begin and end."""
        return np.concatenate([[0], np.flatnonzero(self._counts), [len(self._counts) - 1]])

    def _least_shared(self, rows: FloatArray) -> FloatArray:
        short_of_end = np.minimum.reduceat(rows, self._ends[:-1], axis=1)
        return np.asarray(np.minimum(short_of_end, rows[:, self._ends[1:]]).sum(axis=1))

    @cached_property
    def linear_constraints(self) -> LinearConstraints:
        size = len(self._counts)
        shared = [range(first, last + 1) for first, last in pairwise(self._ends.tolist())]
        own = [range(position, position + 1) for position in range(size)]
        weights = np.concatenate([np.ones(len(shared)), self._owned])
        return LinearConstraints.from_focal_sets(size, shared + own, weights / self._slices)
