"""The probability of being the greatest, for one quantity or for all at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias, cast

import attrs
import numpy as np

from impprob._joint._named import _extremes
from impprob._joint._named._claims import Comparison
from impprob._joint._named._extremes import for_comparing, has_steps, maximum, mirrored, stand_in
from impprob._real._envelope import Envelope
from impprob._real._laws import Law, Steps
from impprob._real._masses import Weights
from impprob._real._search import locate
from impprob.toolkit import IntArray, Number

_LEAST_DIVISOR = 1e-150

_Ranks: TypeAlias = tuple[IntArray, IntArray]


def each_best(
    envelopes: Sequence[Envelope], *, at_top: bool, real_ties: bool
) -> dict[int, tuple[Number, Number, bool]]:
    """By position, the chances to be the greatest, or the least, of the quantities with steps.

    It is empty where they are so few that asking for each is as quick.
    """
    stepped = {i: envelope for i, envelope in enumerate(envelopes) if has_steps(envelope)}
    if len(stepped) <= 2:
        return {}

    def ends(envelope: Envelope) -> tuple[Law, Law]:
        laws = envelope.lowest, envelope.highest
        return laws if at_top else laws[::-1]

    def facing_up(law: Law) -> Steps:
        seen = for_comparing(cast(Steps, law), real_ties)
        return seen if at_top else mirrored(seen)

    lowest, highest = ([facing_up(ends(e)[side]) for e in stepped.values()] for side in (0, 1))
    if curves := [ends(e) for i, e in enumerate(envelopes) if i not in stepped]:
        lows, highs = zip(*curves, strict=True)
        lowest, highest = (
            [*lowest, stand_in(lows, highest, -1, at_top=at_top, real_ties=real_ties)],
            [*highest, stand_in(highs, lowest, 1, at_top=at_top, real_ties=real_ties)],
        )
    return dict(zip(stepped, _each_greatest(lowest, highest, real_ties=real_ties), strict=False))


def _each_greatest(
    lowest: Sequence[Steps], highest: Sequence[Steps], *, real_ties: bool
) -> list[tuple[Number, Number, bool]]:
    """For each quantity its lower and upper probability, and whether no tie has widened them.

    The product of the others' cdfs is the product of them all over the quantity's own,
    so two sorts serve everyone.
    """
    low, high = _Field(lowest, *maximum(lowest)), _Field(highest, *maximum(highest))
    ranks = _ranks(high.pool, low.pool)
    lower = list(low.beating(high, ranks, or_equal=False))
    ranks = _turned(ranks, len(high.order))
    upper = high.beating(low, ranks, or_equal=not real_ties)
    return [
        (least, most, real_ties or not (least_tied or most_tied))
        for (least, least_tied), (most, most_tied) in zip(lower, upper, strict=True)
    ]


@attrs.frozen
class _Field:
    """One law for each quantity, the law of their maximum, and the order that pooled them."""

    laws: Sequence[Steps]
    pool: Steps
    order: IntArray

    def beating(
        self, rivals: _Field, among_rivals: _Ranks, *, or_equal: bool
    ) -> Iterator[tuple[Number, bool]]:
        """For each law, its chance to beat the others in `rivals`, and whether a tie matters."""
        ranks = np.empty((2, len(self.order)), np.int64)
        ranks[0, self.order], ranks[1, self.order] = among_rivals
        stop = 0
        for i, law in enumerate(self.laws):
            start, stop = stop, stop + len(law.values)
            pooled, own = ranks[:, start:stop], _ranks(rivals.laws[i], law)
            beaten = rivals.others_below(i, law, pooled, own, or_equal)
            tied = pooled[1] - pooled[0] > own[1] - own[0]
            matters = tied.any() and rivals.others_below(i, law, pooled, own, True)[tied].any()
            out_of = rivals.pool.masses.total // rivals.laws[i].masses.total if rivals.exact else 1
            yield law.masses.average(beaten, out_of), bool(matters)

    def others_below(
        self, i: int, ends: Steps, pooled: IntArray, own: _Ranks, or_equal: bool
    ) -> Weights:
        """At each end, the product of every cdf but the i-th."""
        product = self._cdf(self.pool, pooled[int(or_equal)])
        divisor = self._cdf(self.laws[i], own[or_equal])
        early = divisor < _LEAST_DIVISOR
        divisor[early] = 1
        product = product // divisor if self.exact else product / divisor
        if i == self._latest and early.any():
            nudges = ends.nudges if isinstance(ends.nudges, int) else ends.nudges[early]
            points, factors = ends.values[early], product[early] * 0 + 1
            for law in (*self.laws[:i], *self.laws[i + 1 :]):
                factors *= self._cdf(law, law.rank(points, nudges - (not or_equal)))
            product[early] = factors
        return product

    @property
    def exact(self) -> bool:
        return self.pool.masses.exact

    def _cdf(self, law: Steps, ranks: IntArray) -> Weights:
        weights = law.masses.before(ranks)
        return weights.astype(object) if self.exact else law.masses.as_floats(weights)

    @cached_property
    def _latest(self) -> int:
        """The last law whose cdf leaves zero. Until it has, no other quantity can be greatest.

        So only for this one does it matter that a cdf near zero cannot be divided out.
        """

        def start(law: Steps) -> tuple[float, int]:
            if self.exact:
                first = int((law.masses.before(np.arange(1, law.masses.size + 1)) > 0).argmax())
            else:
                first = int(law.masses.reaching(np.array([_LEAST_DIVISOR]))[0])
            return law.values[first], np.broadcast_to(law.nudges, law.values.shape)[first]

        return max(range(len(self.laws)), key=lambda i: start(self.laws[i]))


def _ranks(rival: Steps, ends: Steps) -> _Ranks:
    """How many of the rival's values lie below each end, and how many below or level with it."""
    first, last = locate(rival.values, ends.values)
    return rival.settle(first, last, ends.nudges - 1), rival.settle(first, last, ends.nudges)


def _turned(ranks: _Ranks, size: int) -> _Ranks:
    """`_ranks` with the two laws swapped, by counting in place of searching."""
    level, below = (np.bincount(side, minlength=size)[:size].cumsum() for side in ranks)
    return below, level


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
