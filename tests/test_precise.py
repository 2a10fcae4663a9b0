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
