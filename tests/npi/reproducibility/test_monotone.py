"""A user's own test."""

from fractions import Fraction
from math import inf

import numpy as np
import pytest

from impprob import InvalidTypeError, InvalidValueError, npi
from tests.oracles import reproducibility as oracle

X, Y = [-1, 2, 3, 4.5, 6], [-2, 0, 1, 5]


def pairs(x, y, axis):
    return np.sum(x[..., None] > y[..., None, :], axis=(-2, -1))


def facts(test, *samples, **options):
    repeat = npi.RepeatedTest(test, *samples, **options)
    return repeat.rejected, repeat.reproducibility().fractions


@pytest.mark.parametrize("statistic", [np.sum, sum, lambda x: x.sum()])
def test_a_sum_against_listing(statistic):
    expected = oracle.monotone_bounds(sum, [[*map(Fraction, X)]], [3], (-4, 8), lambda t: t >= 9)
    assert facts(npi.MonotoneTest(statistic, high=9), X, m=3, support=(-4, 8)) == (True, expected)


@pytest.mark.parametrize("alpha", [0.05, 0.3])
def test_a_rank_sum_of_ones_own_is_the_built_in_one(alpha):
    built_in = npi.RankSumTest(alpha=alpha)
    own = npi.MonotoneTest(
        pairs,
        low=lambda nx, ny: built_in.critical_values(nx, ny).low,
        high=lambda nx, ny: built_in.critical_values(nx, ny).high,
    )
    assert facts(own, X, Y, m=(4, 5)) == facts(built_in, X, Y, m=(4, 5))


def test_a_falling_statistic():
    falling = npi.MonotoneTest(lambda x: -max(x), low=-4, increasing=False)
    assert facts(falling, X) == facts(npi.MonotoneTest(max, high=4), X)


def test_sampling_matches_the_exact_law_of_an_order_statistic():
    x = np.random.default_rng(0).normal(0.1, 1, 51)
    repeat = npi.RepeatedTest(npi.MonotoneTest(np.median, high=0), x)
    found = repeat.reproducibility(rng=1)
    exact = npi.RealValued(x).future(51).order_statistic(26).probability(repeat.same_conclusion)
    assert found.method == "sampled"
    assert abs(found.lower - exact.lower) < 4 * found.standard_errors[0]
    assert abs(found.upper - exact.upper) < 4 * found.standard_errors[1]
    assert (repeat.expectation().lower, repeat.expectation().upper) == (-inf, inf)


def test_a_name_stays_text():
    repeat = npi.RepeatedTest(npi.MonotoneTest(np.median, high=2, name="<b>$a$"), X)
    assert "&lt;b&gt;" in repeat._repr_html_()
    assert npi.plot.reproducibility(repeat).get_title() == r"<b>\$a\$"


def test_a_statistic_cannot_change_the_data():
    def sorts_in_place(x):
        x.sort()
        return x[1]

    x = np.array([3.0, 1, 2])
    assert npi.RepeatedTest(npi.MonotoneTest(sorts_in_place, high=2), x).x.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("statistic", "options", "support", "error", "message"),
    [
        (np.std, {"high": 1}, (-9, 9), InvalidValueError, "not monotone"),
        (np.std, {"high": 1}, (-inf, inf), InvalidValueError, "bounded support"),
        (np.mean, {"high": 1, "increasing": False}, (-9, 9), InvalidValueError, "not monotone"),
        (np.mean, {"high": 1, "increasing": "up"}, (-9, 9), InvalidTypeError, "increasing must"),
        (np.sort, {"high": 1}, (-9, 9), InvalidTypeError, "one number"),
        (np.mean, {}, (-9, 9), InvalidValueError, "needs a critical value"),
        (np.mean, {"low": 2, "high": 1}, (-9, 9), InvalidValueError, "swap"),
        (3, {"high": 1}, (-9, 9), InvalidTypeError, "must be a function"),
    ],
)
def test_bad_tests_are_refused(statistic, options, support, error, message):
    with pytest.raises(error, match=message):
        facts(npi.MonotoneTest(statistic, **options), X, support=support)
