"""A lattice distribution from its cumulants, by Edgeworth's series, with an estimated error."""

from __future__ import annotations

import math
from functools import cached_property

import attrs
import numpy as np
import scipy
from numpy.polynomial.hermite_e import hermevander

from impprob import Gamble, Law, LowerUpperExpectation, Steps
from impprob.npi._reproducibility._marginals import Marginals
from impprob.toolkit import FloatArray, array_key

# Sheppard's corrections: cumulant j of a lattice law exceeds the smooth law's by B_j step^j / j.
_SHEPPARD = np.array([0, 1 / 12, 0, -1 / 120, 0, 1 / 252, 0, -1 / 240])
_GRID = np.linspace(-5, 5, 51)
_FARTHEST = 38.0  # the normal density underflows beyond this
_SAFETY = 3
_ROUNDING = 1e-12


@attrs.frozen(repr=False)
class SeriesLaw(Law):
    """The law on the multiples of `step` from 0 to `largest` that has these `cumulants`.

    `unseen` is the error from what the cumulants do not show, such as a coarse lattice.
    """

    cumulants: FloatArray = attrs.field(eq=array_key)
    step: float
    largest: float
    unseen: float

    @cached_property
    def _smooth(self) -> FloatArray:
        """The cumulants of the smooth law that, rounded to the lattice, would have those given."""
        order = len(self.cumulants)
        smooth = self.cumulants - _SHEPPARD[:order] * self.step ** np.arange(1, order + 1)
        return np.asarray(smooth if smooth[1] > 0 else [smooth[0], 1.0, *[0.0] * (order - 2)])

    @cached_property
    def _terms(self) -> FloatArray:
        """Row n holds the term of order m^(-n/2), as coefficients of He_0, He_1, ...

        They are the coefficients of ε^n in exp(Σ λ_j t^j ε^(j - 2) / j!), with He_(d - 1) for
        t^d, where λ_j is the j-th standardised cumulant.
        """
        last = len(self._smooth) - 2
        terms = np.zeros((last + 1, 3 * last + 1))
        terms[0, 0] = 1
        for n in range(1, last + 1):
            for j in range(3, n + 3):
                standardised = self._smooth[j - 1] / self._smooth[1] ** (j / 2)
                weight = (j - 2) / n * standardised / math.factorial(j)
                terms[n, j:] += weight * terms[n + 2 - j, :-j]
        return terms[1:, 1:]

    def _corrections(self, z: FloatArray) -> FloatArray:
        """What each term adds to the normal tail above each z."""
        z = z.clip(-_FARTHEST, _FARTHEST)
        density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
        return np.asarray(self._terms @ hermevander(z, self._terms.shape[1] - 1).T * density)

    @cached_property
    def error(self) -> float:
        """The estimate for any tail: a multiple of the greatest sizes of the last two terms."""
        if self.cumulants[1] <= self.step**2 / 12:
            return 1.0
        last_terms = np.abs(self._corrections(_GRID)[-2:]).max(axis=1).sum()
        # A law on a handful of values is not smooth, however small its cumulants.
        few_values = 3 * (self.step**2 / self.cumulants[1]) ** 1.5
        return min(1.0, _SAFETY * float(last_terms + few_values) + self.unseen + _ROUNDING)

    @cached_property
    def _even_moment(self) -> float:
        """The highest central moment, whose order is even."""
        cumulants, moments = [0.0, 0.0, *self.cumulants[1:].tolist()], [1.0]
        for j in range(1, len(cumulants)):
            parts = (math.comb(j - 1, i) * cumulants[j - i] * moments[i] for i in range(j))
            moments.append(sum(parts))
        return max(moments[-1], 0.0)

    def _markov(self, edges: FloatArray) -> FloatArray:
        """Markov's bound on the mass beyond each edge, on the side away from the mean."""
        distances = np.maximum(np.abs(edges - self.cumulants[0]), self.step / 4)
        return np.asarray(self._even_moment * (1 / distances) ** len(self.cumulants))

    def errors(self, edges: FloatArray) -> FloatArray:
        """The error of the tails at points between those of the lattice."""
        # A hidden lattice matters in proportion to the density; this falls more slowly than that.
        z = (edges - self._smooth[0]) / math.sqrt(self._smooth[1])
        faded = self.unseen * (1 - np.exp((1 - z**2).clip(max=0) / 6)) * (self.error < 1)
        errors = np.minimum(self.error - faded, self._markov(edges) + _ROUNDING)
        return np.where((edges < 0) | (edges > self.largest), 0.0, errors)

    def _tail(self, edges: FloatArray, *, above: bool) -> FloatArray:
        way = 1 if above else -1
        inner = edges.clip(-self.step / 2, self.largest + self.step / 2)
        z = (inner - self._smooth[0]) / math.sqrt(self._smooth[1])
        tail = scipy.special.ndtr(-way * z) + way * self._corrections(z).sum(axis=0)
        most = np.minimum(self._markov(inner), 1)
        tail = np.where(way * z > 0, tail.clip(0, most), tail.clip(1 - most, 1))
        return np.select([edges < 0, edges > self.largest], [float(above), float(not above)], tail)

    def _edges(self, points: FloatArray, *, after: bool) -> FloatArray:
        """The midpoints of the lattice just before, or just after, the points."""
        steps = points.clip(-1, self.largest + 1) / self.step
        return np.asarray((np.floor(steps) + 0.5 if after else np.ceil(steps) - 0.5) * self.step)

    def mass_below(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tail(self._edges(points, after=inclusive), above=False)

    def mass_above(self, points: FloatArray, *, inclusive: bool) -> FloatArray:
        return self._tail(self._edges(points, after=not inclusive), above=True)

    def quantile(self, levels: FloatArray, *, strictly: bool = False) -> FloatArray:
        steps = (super().quantile(levels, strictly=strictly) / self.step).round()
        found = (steps * self.step).clip(0, self.largest) + 0.0
        return np.select([levels == 0, levels == 1], [0.0, self.largest], found)

    def rounded(self, direction: int, cells: int = 2**14) -> tuple[Steps, bool]:
        # The mass sits on the lattice's points, not in the open intervals between them.
        steps = super().rounded(direction, cells)[0]
        return Steps(steps.values, steps.masses), False


@attrs.frozen(kw_only=True)
class Series(Marginals):
    """Both extreme laws of a statistic as series."""

    lowest: SeriesLaw
    highest: SeriesLaw

    @staticmethod
    def of(lowest: SeriesLaw, highest: SeriesLaw) -> Series:
        error = min(1.0, 2 * max(lowest.error, highest.error))  # an interval has two ends
        return Series(lowest=lowest, highest=highest, method="approximate", error=error)

    def error_at(self, points: FloatArray) -> float:
        return float(np.maximum(self.lowest.errors(points), self.highest.errors(points)).sum())

    def expectation(self, gamble: Gamble[float] | None = None) -> LowerUpperExpectation:
        if gamble is not None:
            return super().expectation(gamble)
        return LowerUpperExpectation(self.lowest.cumulants[0], self.highest.cumulants[0])
