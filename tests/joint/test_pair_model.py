"""A dependent pair of one's own."""

from fractions import Fraction

import pytest

from impprob import DependenceError, RandomIntervals, above, between, both, independent, one_of
from impprob._joint._pair_model import PairModel


class RoundedPairs(PairModel[float, float]):
    two_monotone = True

    def __init__(self, pairs):
        self.cells = [both(between(x - 0.5, x + 0.5), between(y - 0.5, y + 0.5)) for x, y in pairs]

    def lower_probability(self, event):
        return Fraction(sum(cell <= event for cell in self.cells), len(self.cells))


PAIR = RoundedPairs([(3, 1), (5, 5), (9, 7), (2, 4)])


@pytest.mark.parametrize(
    ("derived", "centres", "half"),
    [
        (PAIR.first, [3, 5, 9, 2], 0.5),
        (PAIR.second, [1, 5, 7, 4], 0.5),
        (PAIR.difference(), [2, 0, 2, -2], 1),
    ],
)
def test_margins_and_difference_follow_from_the_joint_model(derived, centres, half):
    truth = RandomIntervals([c - half for c in centres], [c + half for c in centres])
    for event in above(2.5), between(1, 5.5), ~between(0, 3), one_of(), ~one_of():
        assert derived.probability(event) == truth.probability(event)


def test_the_margins_are_not_independent():
    with pytest.raises(DependenceError):
        independent(PAIR.first, PAIR.second)
