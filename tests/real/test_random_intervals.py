import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import impprob as ip
from impprob.testing import check_model
from tests.oracles import sets
from tests.strategies import halves, real_events

rows = st.lists(
    st.tuples(
        halves | st.just(-math.inf), halves | st.just(math.inf), st.booleans(), st.integers(1, 4)
    ),
    min_size=1,
    max_size=5,
)


def build(rows):
    left, right, closed, weights = zip(*((*sorted(row[:2]), *row[2:]) for row in rows), strict=True)
    model = ip.RandomIntervals(left, right, weights, closed=(np.array(closed),) * 2)
    return model, list(map(sets.points, left, right, closed)), weights


@given(rows, real_events)
def test_probability_against_brute_force(rows, case):
    model, truth, weights = build(rows)
    assert model.probability(case[0]).fractions == sets.bounds(truth, case[1], weights)


@given(rows, halves, st.integers(1, 12))
def test_cdf_and_quantile_against_brute_force(rows, t, twelfths):
    model, truth, weights = build(rows)
    found = model.cdf([t])[0]
    assert (found.lower, found.upper) == tuple(
        map(float, sets.bounds(truth, lambda x: x <= t, weights))
    )
    quantile = model.quantile(twelfths / 12)
    for end, value in ((0, quantile.upper), (1, quantile.lower)):
        reach = [
            x
            for x in sets.LINE
            if sets.bounds(truth, x.__ge__, weights)[end] >= Fraction(twelfths, 12)
        ]
        if not reach:
            assert value == math.inf
            continue
        least = (math.floor if end else math.ceil)(2 * reach[0]) / 2  # an open end is a quarter off
        assert value == {-3: -math.inf, 10: math.inf}.get(least, least)


@given(rows)
def test_laws_and_value_semantics(rows):
    model = build(rows)[0]
    check_model(model)
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model
    assert hash(copy) == hash(model)
    assert not copy.left.flags.writeable


def test_small_tails_keep_their_digits():
    model = ip.RandomIntervals.from_cut_points([0, 1, 2, 3], [1e-30, 1.0, 1e-40])
    assert model.probability(ip.above(2)).lower == pytest.approx(1e-40, abs=0)
    assert model.survival(2).upper == pytest.approx(1e-40, abs=0)
    assert model.cdf(1).lower == pytest.approx(1e-30, abs=0)


def test_an_interval_without_mass_is_ignored():
    model = ip.RandomIntervals([0, 1], [1, math.inf], [Fraction(1), Fraction(0)])
    assert model.expectation() == ip.LowerUpperExpectation(0, 1)


def test_cdf_at_many_scattered_points():
    rng = np.random.default_rng(0)
    cuts, t = np.sort(rng.normal(size=70_000)), rng.normal(size=(2, 40_000))
    found = ip.RandomIntervals.from_cut_points(cuts).cdf(t)
    assert np.array_equal(found.lower, cuts[1:].searchsorted(t, "right") / 69_999)


class ByEventsAlone(ip.RealModel):
    """The least that a subclass must give."""

    def __init__(self, hidden):
        self.hidden = hidden

    def lower_probability(self, event):
        return self.hidden.lower_probability(event)


@pytest.mark.parametrize("closed", ["both", "neither"])
def test_general_routes_agree_with_the_fast_ones(closed):
    fast = ip.RandomIntervals([-math.inf, 1, 2, 2], [1, 2, 5, math.inf], closed=closed)
    slow = ByEventsAlone(fast)
    levels = [0, 0.25, 0.3, 0.75, 1]
    assert slow.quantile(levels) == fast.quantile(levels)
    assert slow.cdf([0, 1, 2, 7]) == fast.cdf([0, 1, 2, 7])
    assert slow.prediction_interval(0.5) == fast.prediction_interval(0.5)
    gamble = ip.piecewise_linear([0, 6], [0, 6])
    found, best = slow.expectation(gamble), fast.expectation(gamble)
    assert (found.lower, found.upper, found.method) == (
        pytest.approx(best.lower),
        pytest.approx(best.upper),
        "outer",
    )
    check_model(slow)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "at least one"),
        (([2], [1]), r"left\[0\]"),
        (([0, 1], [1]), "same length"),
        (([0, 1], [1, 2], [0.5, 0.6]), "sum to 1.1"),
        (([0, 1], [1, 2], [-1, 2]), r"masses\[0\] is negative"),
        (([0, 1], [1, 2], [1]), "same length"),
        (([math.inf], [math.inf]), "no real number"),
    ],
)
def test_bad_intervals(arguments, message):
    with pytest.raises(ip.InvalidValueError, match=message):
        ip.RandomIntervals(*arguments)
