"""One large sample against the rest: the most common question, by searches alone."""

from collections.abc import Sequence

import numpy as np

from impprob._joint._named import _extremes
from impprob._joint._named._claims import Comparison
from impprob._real._envelope import Envelope
from impprob._real._search import locate


def one_against_rest(
    own: Envelope, rest: Sequence[Envelope], comparison: Comparison, *, real_ties: bool
) -> tuple[float, float, bool] | None:
    """Lower, upper and whether no tie widened them; or `None` where merging the rest is better.

    For equal masses between cut points, one search of each rival gives both its cdfs.
    """
    cuts, *others = (envelope.cut_points for envelope in (own, *rest))
    rivals = [points for points in others if points is not None]
    if cuts is None or len(rivals) < max(len(rest), 2):
        return None
    size = len(cuts) + sum(map(len, rivals))
    if size <= _extremes.MOST_EXACT_VALUES or len(cuts) * len(rivals) > 4 * size:
        return None
    if not comparison.at_top:
        cuts, rivals = -cuts[::-1], [-points[::-1] for points in rivals]

    # At each left end and each right end, the chance that all rivals are below, or not above.
    at_left, at_right = np.ones((2, 2, len(cuts) - 1))
    for points in rivals:
        intervals = len(points) - 1
        for level, ranks in enumerate(locate(points, cuts)):
            at_left[level] *= np.maximum(ranks[:-1] - 1, 0) / intervals
            at_right[level] *= np.minimum(ranks[1:], intervals) / intervals
    sharp = real_ties or (np.array_equal(*at_left) and np.array_equal(*at_right))
    lower, upper = at_left[0], at_right[0 if real_ties else 1]
    if comparison.negated:
        lower, upper = 1 - upper, 1 - lower
    return float(lower.mean()), float(upper.mean()), sharp
