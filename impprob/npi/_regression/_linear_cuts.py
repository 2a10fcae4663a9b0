"""Where a new residual meets each old one under least squares, for many points at once.

With u the new point's coordinates and z_i those of row i, cut i lies (1 + u·u) e_i / d_i from the
prediction. The divisor d_i grows with the overlap u·z_i, and e_i / d_i is called the row's offset.
"""

from collections.abc import Iterator

import numpy as np

from impprob.toolkit import BoolArray, FloatArray, IntArray

_CELLS_PER_CHUNK = 2**16
# Up to this many pairs of a point and a row, working them all out is quicker than bounding them.
_FEW_CELLS = 2**13
_OVERLAP_ERROR = 1e-12
# A row of leverage one has no residual of its own. Its studentised residual is 0 / 0 unless the
# new point pulls on it by clearly more than the square root of the leverage's error.
_LEVERAGE_ERROR = 1e-10
_LEAST_PULL = 1e-3


class LinearCuts:
    """The offsets of a fit's rows. Points come as columns of coordinates."""

    def __init__(self, rows: FloatArray, residuals: FloatArray, studentised: bool) -> None:
        self.rows, self._residuals, self._studentised = rows, residuals, studentised
        leverages = squared_lengths(rows)
        self._lengths = np.sqrt(leverages)
        self._spare = np.where(leverages < 1 - _LEVERAGE_ERROR, 1 - leverages, 0.0)
        # Row i has a cut exactly when its overlap is above this.
        self.least_overlaps = (
            np.where(self._spare > 0, -np.inf, _LEAST_PULL)
            if studentised
            else np.broadcast_to(-1.0, len(residuals))
        )

    def offsets(self, point: FloatArray) -> FloatArray:
        """The offsets of the rows that have a cut at one point."""
        offsets = self._offsets(point.T @ self.rows, squared_lengths(point), slice(None), np.nan)
        return np.asarray(offsets[~np.isnan(offsets)])

    def in_range(self, points: FloatArray) -> BoolArray:
        """Whether every row has a cut, for each point."""
        if self._are_few(points):
            return np.asarray(~self._lacks_cut(points.T @ self.rows, slice(None)).any(axis=1))
        inside = np.ones(points.shape[1], dtype=bool)
        for group, radius in self._groups(points):
            doubtful = np.flatnonzero(self._lacks_cut(-radius * self._lengths, slice(None)))
            for chunk, overlaps in self._overlaps(points, group, doubtful):
                inside[chunk] = ~self._lacks_cut(overlaps, doubtful).any(axis=1)
        return inside

    def ranked(self, points: FloatArray, rank: int, absent: float) -> FloatArray:
        """The offset of this rank (from 0) at each point; a row with no cut counts as `absent`.

        An overlap is at most the product of two lengths, which bounds each offset for a whole
        group of points. Only the few rows whose bounds reach the wanted rank are worked out.
        """
        leverages = squared_lengths(points)
        if self._are_few(points):
            offsets = self._offsets(points.T @ self.rows, leverages[:, None], slice(None), absent)
            return np.partition(offsets, rank, axis=1)[:, rank]
        found = np.empty(points.shape[1])
        for group, radius in self._groups(points):
            reach, everyone = radius * self._lengths, slice(None)
            one = self._offsets(-reach, np.zeros(()), everyone, np.nan)
            other = self._offsets(reach, np.array(radius**2), everyone, np.nan)
            lows, highs = np.minimum(one, other), np.maximum(one, other)
            doubtful = np.isnan(one)
            lows[doubtful], highs[doubtful] = -np.inf, np.inf
            floor, ceiling = np.partition(lows, rank)[rank], np.partition(highs, rank)[rank]
            if floor == ceiling:
                found[group] = floor
                continue
            below = highs <= floor
            close = np.flatnonzero(~below & (lows < ceiling))
            place = rank - np.count_nonzero(below)
            for chunk, overlaps in self._overlaps(points, group, close):
                offsets = self._offsets(overlaps, leverages[chunk, None], close, absent)
                offsets.partition(place, axis=1)
                # A row that was left out may itself hold the rank, right at the floor or ceiling.
                found[chunk] = offsets[:, place].clip(floor, ceiling)
        return found

    def _are_few(self, points: FloatArray) -> bool:
        return len(points.T) * len(self._residuals) <= _FEW_CELLS

    def _offsets(
        self, overlaps: FloatArray, leverages: FloatArray, rows: IntArray | slice, absent: float
    ) -> FloatArray:
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._studentised:
                spare = self._spare[rows] * (1 + leverages)
                total = np.sqrt(spare + overlaps**2) + np.abs(overlaps)
                # Both are root + overlap; the second form avoids cancellation.
                divisors = np.where(overlaps >= 0, total, spare / total)
            else:
                divisors = 1 + overlaps
            offsets = np.divide(self._residuals[rows], divisors, out=divisors)
        offsets[self._lacks_cut(overlaps, rows)] = absent
        return offsets

    def _lacks_cut(self, overlaps: FloatArray, rows: IntArray | slice) -> BoolArray:
        return overlaps <= self.least_overlaps[rows] + _OVERLAP_ERROR

    def _groups(self, points: FloatArray) -> Iterator[tuple[IntArray, float]]:
        """Points of similar length, so that a far one does not loosen the bounds for the rest."""
        lengths = np.sqrt(squared_lengths(points))
        usual = np.sqrt(len(self.rows) / len(self._residuals))
        sizes = np.floor(np.log2(np.maximum(lengths / usual, 1)) / 2)
        for size in np.unique(sizes):
            group = np.flatnonzero(sizes == size)
            yield group, float(lengths[group].max()) * (1 + 1e-9)

    def _overlaps(
        self, points: FloatArray, group: IntArray, rows: IntArray
    ) -> Iterator[tuple[IntArray, FloatArray]]:
        coordinates = self.rows[:, rows]
        size = max(4, _CELLS_PER_CHUNK // max(1, len(rows)))
        for start in range(0, len(group), size):
            chunk = group[start : start + size]
            yield chunk, points[:, chunk].T @ coordinates


def squared_lengths(columns: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))
