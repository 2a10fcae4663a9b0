"""Branch and bound over pairs of thresholds, for a product that rises with each correct count."""

import math

import numpy as np

from impprob.npi._diagnostic._stretches import Runs, pair_counts
from impprob.npi._diagnostic._tail_product import TailProduct, least_rival
from impprob.toolkit import BoolArray, IntArray

_BLOCKS_PER_STEP = 2**13
_QUARTERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])


def undominated_runs(rows: Runs, columns: Runs, low: IntArray, high: IntArray) -> tuple[Runs, Runs]:
    """Drop each place from which one step would gain in some group and lose in none.

    Such gains can be far too small for floats, which would see wide plateaus of ties.
    """
    keep_rows = _undominated(rows.outer, rows.middle, high[rows.first])
    keep_columns = _undominated(columns.outer[::-1], columns.middle[::-1], low[columns.last][::-1])
    return rows.take(keep_rows), columns.take(keep_columns[::-1])


def _undominated(outer: IntArray, middle: IntArray, opposite: IntArray) -> BoolArray:
    keep = np.append(True, np.diff(outer) != 0)
    # A step inwards may push the other threshold along, which costs if it meets the opposite group.
    keep[:-1] &= (np.diff(middle) != 0) | (np.diff(opposite) != 0)
    return keep


def near_best_pairs(
    rows: Runs, columns: Runs, product: TailProduct
) -> tuple[float, IntArray, IntArray]:
    """The best rank, and all pairs of runs that may tie with it; none if the product is zero.

    Square blocks of pairs are quartered, the most promising first. No pair in a block beats the
    best count of each group within it, so a block is dropped once those fall short of a known pair.
    """
    best, found = -math.inf, [np.empty((2, 0), dtype=np.int64)]
    pending = [(np.zeros((2, 1), dtype=np.int64), 1 << max(rows.size, columns.size).bit_length())]
    while pending:
        corners, width = pending.pop()
        width //= 2
        i, j = (corners[:, :, None] + width * _QUARTERS[:, None, :]).reshape(2, -1)
        i, j = (index[(i < rows.size) & (j < columns.size)] for index in (i, j))
        last_j = np.minimum(j + width, columns.size) - 1
        ordered = rows.first[i] <= columns.last[last_j]
        i, j, last_j = i[ordered], j[ordered], last_j[ordered]

        widest = pair_counts(rows, columns, i, last_j)
        best = max(best, float(product.ranks(widest).max(initial=-math.inf)))
        last_i = np.minimum(i + width, rows.size) - 1
        hopes = product.ranks([rows.outer[last_i], widest[1], columns.outer[j]])
        alive = np.flatnonzero((hopes >= least_rival(best)) & (hopes > -math.inf))
        if width == 1:
            found.append(np.stack([i[alive], j[alive]]))
            continue
        blocks = np.stack([i, j])[:, alive[hopes[alive].argsort()]]
        for start in range(0, len(alive), _BLOCKS_PER_STEP):
            pending.append((blocks[:, start : start + _BLOCKS_PER_STEP], width))

    i, j = np.hstack(found)
    near = product.ranks(pair_counts(rows, columns, i, j)) >= least_rival(best)
    return best, i[near], j[near]
