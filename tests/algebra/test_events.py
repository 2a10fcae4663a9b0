import math
import pickle
from itertools import product

import pytest
from hypothesis import given

import impprob as ip
from tests.oracles.sets import LINE
from tests.strategies import pair_events, real_events


@given(real_events)
def test_membership_follows_the_algebra(case):
    event, happens = case
    expected = [happens(x) for x in LINE]
    assert [float(x) in event for x in LINE] == expected
    assert ip.IntervalSet.of(event).contains(LINE).tolist() == expected


@given(real_events, real_events)
def test_events_are_equal_exactly_when_their_sets_are(a, b):
    same = all(a[1](x) == b[1](x) for x in LINE)
    assert (a[0] == b[0]) == same
    assert not same or hash(a[0]) == hash(b[0])
    assert (a[0] <= b[0]) == all(b[1](x) for x in LINE if a[1](x))


@given(pair_events, pair_events)
def test_pair_algebra(a, b):
    for point in product([0, 1, 2.5, 3, 3.5, 7], repeat=2):
        assert (point in a[0]) == a[1](point)
    assert (a[0] & b[0]) | (a[0] & ~b[0]) == a[0]
    assert pickle.loads(pickle.dumps(a[0])) == a[0]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (ip.one_of(1, 2), ip.equal_to(1) | ip.equal_to(2)),
        (~ip.one_of(0.0), ip.below(-0.0) | ip.above(0)),
        (ip.above(1) | ip.at_most(1), ~ip.one_of()),
        (ip.between(1, 1, "left"), ip.one_of()),
        (ip.at_least(-math.inf), ~ip.above(math.inf)),
        (ip.one_of((1, "a")), ip.both(ip.equal_to(1), ip.one_of("a"))),
        (ip.first_larger() & ip.second_larger(), ip.one_of()),
        (ip.both(ip.above(1), ip.below(1)) & ip.first_larger(), ip.both(ip.above(1), ip.below(1))),
        (ip.IntervalSet.from_intervals([3, 0, 1], [4, 1, 2]), ip.between(0, 2) | ip.between(3, 4)),
    ],
)
def test_equal_sets_written_differently(a, b):
    assert a == b
    assert hash(a) == hash(b)


def test_unequal_sets():
    assert ip.first_larger() != ~ip.second_larger()
    assert ip.one_of("a") != ip.above(1)
    assert not ip.between(0.3, 0.1 + 0.2, "neither").is_empty  # neighbouring floats


def test_a_margin_is_read_as_a_decimal():
    assert (0.3, 0.1) not in ip.first_larger(0.2)
    assert (0.3, 0.1) in ~ip.second_larger(-0.2)
    assert (0.8, 0.1) not in ip.first_larger(0.7)


def test_events_print_as_mathematics():
    assert repr(~ip.between(1, 2.5, "left")) == "(-∞, 1) ∪ [2.5, ∞)"
    assert repr(ip.second_larger(2)) == "X < Y - 2"
    assert repr(~ip.first_larger() & ~ip.second_larger()) == "X - Y ∈ {0}"
    assert repr(~ip.one_of("a")) == "Ω \\ {'a'}"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ip.above(math.nan), "c must be a number"),
        (lambda: ip.above("3"), "c must be a number"),
        (lambda: ip.above(2**53 + 1), "cannot tell"),
        (lambda: ip.between(2, 1), "swap"),
        (lambda: ip.between(1, 2, "open"), "closed must be one of"),
        (lambda: ip.one_of(["a", "b"]), "one by one"),
        (lambda: ip.one_of(None), "missing"),
        (lambda: ip.above(1) and ip.below(2), "no truth value"),
        (lambda: ip.above(1) & ip.one_of("a"), "not an event on the real line"),
        (lambda: ip.first_larger() | ip.above(1), "not an event on 2 quantities"),
        (lambda: ip.both(1, 2), "must be an Event"),
    ],
)
def test_bad_events(make, message):
    with pytest.raises(ip.ImpprobError, match=message):
        make()
