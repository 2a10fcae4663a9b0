"""What a rank statistic sees of the data: levels in rank order, with atoms of two kinds on each.

For one bound, each future value sits on an atom: an end of its interval. In the rank-sum test the
kinds are y and x, and the levels are values. In the signed-rank test the kinds are negative and
positive, and the levels are distances. The second kind is the one whose ranks are summed.
"""

from __future__ import annotations

import attrs
import numpy as np

from impprob.toolkit import BoolArray, FloatArray, IntArray


@attrs.frozen(eq=False)
class Walk:
    """The `atoms` to walk along, with a row for each kind and a column for each level.

    If `is_open`, each sample's outermost atom is left out. It is the only one in which the two
    bounds differ, and a value on it adds either nothing or as much as a value can.
    """

    atoms: IntArray
    is_open: bool

    @property
    def tied(self) -> BoolArray:
        """The levels that have atoms of both kinds."""
        return np.asarray(self.atoms.all(axis=0))


def run_ends(atoms: IntArray) -> IntArray:
    """The first level of each run that has one kind alone; a tied level is a run of its own."""
    kinds = (atoms[0] > 0) + 2 * (atoms[1] > 0).astype(np.int8)
    return np.flatnonzero(np.append(True, (kinds[1:] != kinds[:-1]) | (kinds[1:] == 3)))


def merged_runs(atoms: IntArray) -> IntArray:
    """The atoms with each run as one level, which changes no rank statistic."""
    atoms = atoms[:, atoms.any(axis=0)]
    return np.add.reduceat(atoms, run_ends(atoms), axis=1) if atoms.size else atoms


def on_levels(is_new: BoolArray, kinds: BoolArray) -> IntArray:
    """The atoms of each kind on each level, for sorted points of which some start a level."""
    starts = np.flatnonzero(is_new)
    second = np.add.reduceat(kinds, starts, dtype=np.int64)
    return np.array([np.diff(starts, append=len(kinds)) - second, second])


def tie_share(groups: IntArray) -> FloatArray:
    """ρ = Σ(t³ - t)/(N³ - N), over groups of t equal values among N, along the last axis."""
    t = groups.astype(np.float64)
    total = np.einsum("...i->...", t)
    cubes = np.einsum("...i,...i,...i->...", t, t, t)
    return np.asarray((cubes - total) / np.maximum(total * total * total - total, 1))


def coarsened(atoms: IntArray, blocks: int) -> IntArray:
    """The atoms in about so many levels of equal weight; a heavier level stays on its own."""
    weights = (atoms / np.maximum(atoms.sum(axis=1, keepdims=True), 1)).mean(axis=0)
    passed = np.floor(blocks * weights.cumsum())
    is_last = np.diff(passed, prepend=0) > 0
    is_first = np.append(True, is_last[:-1]) | (blocks * weights >= 1)
    return np.add.reduceat(atoms, np.flatnonzero(is_first), axis=1)
