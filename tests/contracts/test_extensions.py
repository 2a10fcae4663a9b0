"""The guide's examples are right, and need only public names."""

import ast
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import impprob as ip
from examples.extensions.arcs import arc
from examples.extensions.beta_binomial import BetaBinomial
from examples.extensions.random_set import RandomSet
from examples.extensions.rounded_pairs import RoundedPairs
from examples.extensions.rounded_readings import RoundedReadings
from impprob.testing import check_model

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "extensions").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_nothing_private_is_used(example):
    for node in ast.walk(ast.parse(example.read_text("utf-8"))):
        for field in "module", "attr", "name":
            for name in (getattr(node, field, None) or "").split("."):
                assert not name.startswith("_") or name.endswith("__")


@pytest.mark.parametrize("m", [10, 40])
def test_the_beta_binomial_compares_exactly(m):
    new, old = BetaBinomial(7, 2, m), BetaBinomial(4, 6, m)
    counts = np.arange(m + 1)
    truth = [
        stats.betabinom(m, *first).pmf(counts) @ stats.betabinom(m, *second).cdf(counts - 1)
        for first, second in (((7, 4), (6, 6)), ((9, 2), (4, 8)))
    ]
    found = ip.independent(new, old).probability(ip.first_larger())
    assert ([found.lower, found.upper], found.method) == (pytest.approx(truth), "exact")


def test_the_beta_binomial_finds_an_extreme_between_the_end_priors():
    t = np.linspace(0, 1, 2001)
    chances = stats.betabinom.pmf(3, 6, 2 + 2 * t, 2 + 2 * (1 - t))
    found = BetaBinomial(2, 2, m=6).probability(ip.one_of(3))
    assert (found.lower, found.upper) == pytest.approx((chances.min(), chances.max()))


def test_arcs_wrap_round():
    north = arc(330, 30)
    assert [angle in north for angle in (0, 359, -10, 30, 180, 725)] == [1, 1, 1, 0, 0, 1]
    assert north | arc(20, 90) == arc(-30, 90)
    assert (north | ip.one_of(), north & ~ip.one_of(), ip.one_of() | north) == (north,) * 3
    assert (north | ~north).is_sure
    check_model(RandomSet((arc(10, 80), arc(80, 300), arc(300, 10))))


def test_a_dependent_pair_has_the_margins_of_its_readings():
    pair = RoundedPairs(((3, 1), (5, 5)), step=1)
    for event in ip.above(3), ip.at_least(2.5), ip.below(5.5):
        assert pair.first.probability(event) == RoundedReadings((3, 5), 1).probability(event)
    for law in "superadditivity", "two_monotone":
        check_model(pair, law=law)
