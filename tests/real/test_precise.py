import math
import pickle

import numpy as np
import pytest
from scipy import stats

import impprob as ip
from impprob import npi
from impprob.testing import check_model

DISTRIBUTIONS = [stats.norm(1, 2), stats.poisson(3), stats.Normal(mu=1, sigma=2), stats.cauchy()]
if hasattr(stats, "Binomial"):
    DISTRIBUTIONS.append(stats.Binomial(n=5, p=0.3))


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_laws_and_value_semantics(distribution):
    model = ip.Precise(distribution)
    check_model(model)
    assert pickle.loads(pickle.dumps(model)) == model != ip.Precise(stats.norm(1, 2.001))


def test_probabilities_are_scipys():
    far = ip.Precise(stats.norm()).probability(ip.between(20, 21))
    assert far.lower == far.upper == pytest.approx(stats.norm.sf(20) - stats.norm.sf(21), abs=0)
    count = ip.Precise(stats.poisson(3)).probability(ip.between(1, 3, "left") | ip.one_of(5, 5.5))
    assert count.lower == pytest.approx(stats.poisson(3).pmf([1, 2, 5]).sum())


@pytest.mark.parametrize(
    ("distribution", "gamble", "truth", "width"),
    [
        (stats.norm(1, 2), None, 1, 0),
        (stats.norm(), ip.piecewise_monotone(np.square, [0]), 1, 1e-8),
        (
            stats.norm(),
            ip.piecewise_linear([0], [0], slopes=(0, 1)),
            1 / math.sqrt(2 * math.pi),
            1e-8,
        ),
        (stats.expon(), ip.decreasing(lambda x: np.exp(-x)), 0.5, 1e-8),
        (stats.norm(), ip.increasing(lambda x: x > 0.3), stats.norm.sf(0.3), 1e-3),
        (stats.poisson(2), ip.piecewise_linear([1], [0], slopes=(0, 1)), 1 + math.exp(-2), 1e-8),
    ],
)
def test_expectations_enclose_the_truth(distribution, gamble, truth, width):
    found = ip.Precise(distribution).expectation(gamble)
    assert found.lower - 1e-14 <= truth <= found.upper + 1e-14
    assert found.imprecision <= width


def test_a_divergent_integral_is_not_a_number():
    cauchy = ip.Precise(stats.cauchy())
    assert cauchy.expectation(ip.piecewise_linear([0], [0], slopes=(0, 1))).upper == math.inf
    assert cauchy.expectation().imprecision == math.inf


def test_against_other_models():
    normal = ip.Precise(stats.norm())
    found = npi.TwoGroups([0, 1], normal).probability(ip.first_larger(0.5))
    inner = stats.norm.cdf([-0.5, 0.5]).sum()
    assert (found.lower, found.upper) == pytest.approx((inner / 3, (inner + 1) / 3))
    assert found.method == "exact"
    found = ip.independent(ip.Precise(stats.norm(1)), normal).probability(ip.first_larger())
    assert found.lower <= stats.norm.cdf(2**-0.5) <= found.upper < found.lower + 1e-4
    assert found.method == "outer"
    a, b = ip.Precise(stats.poisson(3)), ip.Precise(stats.poisson(2))
    found = ip.independent(a, b).probability(ip.first_larger())
    assert (found.lower, found.upper) == pytest.approx((stats.skellam(3, 2).sf(0),) * 2)


@pytest.mark.parametrize(
    "bad", [3, stats.gamma, stats.norm(0, -1), stats.norm([0, 1]), stats.Normal]
)
def test_bad_distributions(bad):
    with pytest.raises(ip.ImpprobError, match="distribution must"):
        ip.Precise(bad)


@pytest.mark.parametrize("strike", [-0.75, 0.75, 2, 5])
def test_a_kink_that_the_gamble_does_not_declare(strike):
    found = ip.Precise(stats.norm()).expectation(ip.increasing(lambda x: np.maximum(x - strike, 0)))
    truth = stats.norm.pdf(strike) - strike * stats.norm.sf(strike)
    assert found.lower <= truth <= found.upper < found.lower + 1e-9


def test_scipys_infinite_means():
    assert ip.Precise(stats.pareto(0.5)).expectation().lower == math.inf
    assert ip.Precise(stats.t(1)).expectation().lower == -math.inf
    assert ip.Precise(stats.levy_l()).expectation().upper < 0


def test_discrete_laws_between_the_integers():
    assert ip.Precise(stats.logser(0.5)).probability(ip.between(1.2, 1.8)).upper == 0
    assert ip.Precise(stats.hypergeom(20, 7, 12)).cdf(3.5).lower == stats.hypergeom(20, 7, 12).cdf(
        3
    )
    assert ip.Precise(stats.poisson(3)).probability(ip.below(0)).upper == 0
    listed = ip.Precise(stats.rv_discrete(values=([0.5, 1.25], [0.25, 0.75])))
    assert (listed.probability(ip.below(1.25)).lower, listed.cdf(1.25).lower) == (0.25, 1)
    die = ip.Precise(stats.randint(1, 7))
    assert die.transform(ip.decreasing(lambda x: 7 - x)).quantile(0.5) == die.quantile(0.5)
    with pytest.raises(ip.InvalidValueError, match="loc"):
        ip.Precise(stats.poisson(3, loc=0.1))


def test_heavy_discrete_tails():
    zipf, poisson = stats.zipf(2), stats.poisson(2)
    found = ip.independent(ip.Precise(zipf), ip.Precise(poisson)).probability(ip.first_larger())
    truth = poisson.pmf(range(60)) @ zipf.sf(range(60))
    assert (found.lower, found.upper) == pytest.approx((truth, truth))
    assert ip.Precise(stats.zipf(3)).given(ip.above(2)).quantile(0.5).lower == 4


def test_rare_extremes_keep_their_digits():
    found = ip.Precise(stats.norm()).expectation(-1e20 * ip.indicator(ip.above(9)))
    assert found.lower == pytest.approx(-1e20 * stats.norm.sf(9))
    negated = ip.Precise(stats.norm()).transform(ip.decreasing(np.negative))
    assert negated.quantile(1e-20).lower == pytest.approx(stats.norm.ppf(1e-20))
    assert npi.RealValued([1e308, 1.5e308], (0, 1.7e308)).expectation().upper == pytest.approx(
        1.4e308
    )


def test_a_series_reaches_pay_offs_far_in_the_tail():
    waiting = ip.Precise(stats.geom(0.03))
    found = waiting.expectation(ip.increasing(lambda x: np.maximum(x - 1500, 0)))
    assert 0 < found.lower <= 0.97**1500 / 0.03 <= found.upper
    found = waiting.given(ip.above(1500)).expectation()
    assert (found.lower, found.upper) == pytest.approx((1500 + 1 / 0.03,) * 2)


def test_an_integral_that_overflows_is_not_taken_for_finite():
    assert ip.Precise(stats.lognorm(1)).expectation(ip.increasing(np.exp)).upper == math.inf


def test_a_gamble_that_is_steep_at_the_edge_of_the_support():
    found = ip.Precise(stats.uniform()).expectation(ip.increasing(lambda x: (1 - x) ** -0.5))
    assert 1.9 < found.lower <= 2 <= found.upper


@pytest.mark.parametrize("shapes", [(0.5, 1.45), (2.65, 2.65), (1.95, 0.8)])
def test_a_law_whose_far_quantiles_scipy_cannot_find(shapes):
    law = stats.beta(*shapes)
    found = ip.Precise(law).expectation(ip.increasing(np.square))
    assert found.lower <= law.moment(2) <= found.upper < found.lower + 1e-9


def test_a_law_whose_far_quantiles_overflow():
    law = stats.ncf(27, 27, 0.4)
    found = ip.Precise(law).expectation(ip.increasing(np.tanh))
    assert found.lower <= law.expect(np.tanh) <= found.upper < found.lower + 1e-3
