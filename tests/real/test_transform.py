"""A transform's results are the decimals that exact arithmetic would give."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import impprob as ip
from impprob import npi
from impprob.testing import check_model

CELSIUS = [36.6, 37, 37.2, 37.2, 37.2, 37.2, 38]
FAHRENHEIT = [97.88, 98.6, 98.96, 98.96, 98.96, 98.96, 100.4]
TO_FAHRENHEIT = [
    ip.piecewise_linear([0], [32], slopes=(1.8, 1.8)),
    ip.increasing(lambda c: c * 1.8 + 32),
    ip.increasing(lambda c: (c + 273.15) * 9 / 5 - 459.67),
]
TAILS = ip.above, ip.at_least, ip.below, ip.at_most, ip.equal_to


@pytest.mark.parametrize("function", TO_FAHRENHEIT)
def test_degrees_convert_as_they_do_on_paper(function):
    model, truth = npi.RealValued(CELSIUS).transform(function), npi.RealValued(FAHRENHEIT)
    assert model.probability(ip.above(98.96)).fractions == (Fraction(1, 8), Fraction(1, 4))
    for end in (98.96, function(37.2)):
        for tail in TAILS:
            assert model.probability(tail(end)) == truth.probability(tail(98.96))
        assert (model.cdf(end), model.survival(end)) == (truth.cdf(98.96), truth.survival(98.96))
    assert model.quantile(np.linspace(0, 1, 9)) == truth.quantile(np.linspace(0, 1, 9))
    assert model.prediction_interval(0.5) == truth.prediction_interval(0.5)
    fever = ip.piecewise_monotone(lambda f: 1.0 * (f > 98.96), [98.96])
    for ask in (
        lambda m: m.expectation(fever),
        lambda m: m.given(ip.above(98.96)).cdf(100.4),
        lambda m: npi.TwoGroups(m, [98.6, 98.96, 98.96]).probability(ip.first_larger()),
    ):
        assert ask(model) == ask(truth)
    check_model(model)


@pytest.mark.parametrize(
    "f",
    [
        lambda x, n: x * n("1.8") + 32,
        lambda x, n: (x + n("273.15")) * n("1.8") - n("459.67"),
        lambda x, n: (x - 32) / n("1.6"),
        lambda x, n: x * x * x,
        lambda x, n: n("0.7") - x * n("0.1"),
        lambda x, n: x * n("2.54e-9"),
    ],
)
def test_against_exact_arithmetic(f):
    tenths = np.arange(-400, 400)
    exact = np.array([float(f(Fraction(int(k), 10), Fraction)) for k in tenths])
    wrap = ip.increasing if exact[0] < exact[-1] else ip.decreasing
    model = npi.RealValued(tenths / 10, discrete=True).transform(wrap(lambda x: f(x, float)))
    truth = npi.RealValued(exact, discrete=True)
    assert np.array_equal(model.envelope.lowest.values, truth.envelope.lowest.values)
    event = ip.one_of(*exact[::2])
    assert model.probability(event) == truth.probability(event)


def test_an_offset_or_an_odd_value_changes_nothing_for_the_rest():
    stamps = npi.RealValued([1.7e12 + 0.1] * 3 + [1.7e12 + 9])
    since = stamps.transform(ip.increasing(lambda t: t - 1.7e12))
    assert since.probability(ip.above(0.1)).fractions == (Fraction(1, 5), Fraction(2, 5))
    micro = npi.RealValued([1.7e15 + 1] * 3).transform(ip.increasing(lambda t: t - 1.7e15))
    assert micro.probability(ip.between(0.9, 1.1)).lower == 0.5
    assert micro.probability(ip.at_least(1.1)).upper == 0.25
    odd = npi.RealValued([*CELSIUS, 100 / 3, 1e18]).transform(TO_FAHRENHEIT[1])
    assert odd.probability(ip.above(98.96)).fractions == (Fraction(2, 10), Fraction(3, 10))


def test_values_that_differ_stay_apart():
    model = npi.RealValued([0.3, 0.1 + 0.2], discrete=True).transform(
        ip.increasing(lambda x: 2 * x)
    )
    assert model.probability(ip.above(0.6)).fractions == (Fraction(1, 3), Fraction(2, 3))


def test_a_scaled_count_keeps_its_atoms():
    count = stats.poisson(3)
    tenths = ip.Precise(count).transform(ip.increasing(lambda k: k * 0.1))
    assert tenths.probability(ip.above(0.3)).lower == count.sf(3)
    assert (tenths.cdf(0.3).lower, tenths.quantile(0.5).lower) == (count.cdf(3), 0.3)
    again = tenths.transform(ip.increasing(lambda x: 3 * x))
    assert again.probability(ip.at_least(0.9)).lower == count.sf(2)


def test_a_transform_of_a_precise_model_is_precise():
    lognormal = ip.Precise(stats.norm()).transform(ip.increasing(np.exp))
    assert lognormal.precise
    assert not npi.RealValued(CELSIUS).transform(ip.increasing(np.exp)).precise
    found = lognormal.envelope.lowest.expectation(ip.increasing(np.square))
    assert found.lower == pytest.approx(np.exp(2), abs=found.error)
    assert ip.Precise(stats.norm(20)).transform(TO_FAHRENHEIT[0]).expectation() == (
        ip.LowerUpperExpectation(68, 68)
    )
    roots = ip.Precise(stats.poisson(1e6)).transform(ip.increasing(np.sqrt))
    assert roots.expectation().lower == pytest.approx(1000)


def test_slopes_overflow_in_silence(recwarn):
    steep = ip.piecewise_linear([0], [0], slopes=(5, 5))
    assert steep(1e308) == np.inf
    assert ip.Precise(stats.norm()).transform(steep).survival(1e308).upper == 0
    assert not recwarn.list
