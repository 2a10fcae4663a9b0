"""How a rank statistic varies, and whether it gathers on a lattice that its cumulants hide."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from impprob.toolkit import FloatArray, IntArray

LEVELS_FOR_CURVATURES = 12

# A sawtooth of frequency ω moves a normal cdf by up to √(π/2)/(ωσ).
_SAFETY = 2.6 * math.sqrt(math.pi / 2)
_HARMONICS = 12
_MANY_LEVELS = 100
_MOST_PHASES = 3e5
_NOT_WORTH_REFINING = 2e-5


@attrs.frozen(eq=False)
class Scores:
    """One sample's `m` future values, each of which adds `scale` times the score of its level.

    The levels are in rising order, and `gap` is the largest difference between neighbours' scores.
    """

    scores: FloatArray
    atoms: IntArray
    gap: float
    scale: float = 1
    m: int = 1

    @staticmethod
    def of(scores: FloatArray, atoms: IntArray) -> Scores:
        scores, atoms = scores[atoms > 0], atoms[atoms > 0]
        gaps = np.abs(np.diff(scores))
        if len(gaps) >= _MANY_LEVELS:  # among which one outlying atom makes no lattice
            gaps[[0, -1]] *= atoms[[0, -1]] > 1
        return Scores(scores, atoms, float(gaps.max(initial=0)))

    def scaled(self, scale: float, m: int) -> Scores:
        return attrs.evolve(self, scale=scale, m=m)

    def decay(self, frequencies: FloatArray) -> FloatArray:
        """-log |E exp(iω sum)| for each ω, as if each atom took its own geometric count."""
        turns = np.exp(1j * np.outer(frequencies, self.scale * self.scores))
        cosines = (turns * np.exp(-1j * np.angle(turns @ self.atoms))[:, None]).real
        mean = self.m / self.atoms.sum()
        return np.asarray(np.log1p(2 * mean * (1 + mean) * (1 - cosines).clip(0)) @ self.atoms / 2)


@attrs.frozen(eq=False)
class Spread:
    """Hoeffding's decomposition of the statistic, for one bound and one size of repeat.

    It is a sum of `scores` over single values, and a quadratic rest with these `curvatures`.
    """

    mean: float
    variance: float
    curvatures: FloatArray
    scores: tuple[Scores, ...]

    def lattice_error(self, step: float) -> float:
        """What the series misses if the statistic gathers on a lattice coarser than `step`.

        A lattice of spacing h shows as a peak of the characteristic function φ at ω = 2π/h, and
        moves a tail by about |φ(ω)| times half the mass of a lattice point. No spacing exceeds the
        largest jump from one level to the next. The peak is damped by the curvatures, and by
        scores that are out of step with one another.
        """
        jump = max(each.gap * each.scale for each in self.scores)
        if self.variance <= 0 or jump <= 0:
            return 0.0
        deviation, first = math.sqrt(self.variance), 2 * math.pi / jump

        def error(frequencies: FloatArray, decay: FloatArray | float = 0) -> float:
            spreads = 1 + np.outer(frequencies, self.curvatures) ** 2
            peaks = np.exp(-decay / spreads.max(axis=1) - np.log(spreads).sum(axis=1) / 4)
            return float(np.max(_SAFETY * peaks / (frequencies * deviation), initial=0))

        at_worst, last = error(np.array([first])), _HARMONICS * first
        phases = last * deviation * sum(len(each.scores) for each in self.scores)
        if at_worst < _NOT_WORTH_REFINING or phases > _MOST_PHASES:
            return at_worst
        # Beyond π/step come only the peaks of the statistic's own lattice, which the series has.
        stop = min(last, math.pi / step + 1 / deviation)
        frequencies = np.arange(0.7 * first, stop, 0.7 / deviation)
        decay = np.asarray(sum(each.decay(frequencies) for each in self.scores))
        return error(frequencies, decay) + (error(np.array([last])) if stop == last else 0)


def urn_variance(m: int, atoms: int) -> float:
    """In Pólya's urn, the counts of m values vary this many times as much as those of one."""
    return m * (m + atoms) / (atoms + 1)


def curvatures(hessian: FloatArray, atoms: Sequence[IntArray], m: Sequence[int]) -> FloatArray:
    """The eigenvalues of a quadratic form in standardised counts, along a contour of the form.

    Across the contours, curvature only stretches a lattice, and does not blur it.
    """
    shares = [each / each.sum() for each in atoms]
    root, start = np.zeros_like(hessian), 0  # a square root of the counts' covariance
    for p, each, k in zip(shares, atoms, m, strict=True):
        block = slice(start, start := start + len(p))
        root[block, block] = math.sqrt(urn_variance(k, int(each.sum()))) * (
            np.diag(p**0.5) - np.outer(p, p**0.5)
        )
    slope = root.T @ hessian @ np.concatenate([k * p for k, p in zip(m, shares, strict=True)])
    slope /= np.linalg.norm(slope) or 1
    along = root - np.outer(root @ slope, slope)
    return np.asarray(np.linalg.eigvalsh(along.T @ hessian @ along), np.float64)
