"""Ordinary distributions, probability boxes and transforms."""

import numpy as np
from scipy import stats

import impprob as ip
from benchmarks.harness import Race, Scaling
from impprob import npi

SQUARE = ip.piecewise_monotone(np.square, [0])
TO_FAHRENHEIT = ip.increasing(lambda c: c * 1.8 + 32)


def races():
    for name, distribution in {"gamma": stats.gamma(3), "t": stats.t(5)}.items():
        yield Race(
            f"E X² of a {name} distribution",
            lambda d=distribution: ip.Precise(d).expectation(SQUARE),
            "scipy `expect`",
            lambda d=distribution: d.expect(np.square),
            goal=2,
        )


def transformed(question):
    def prepare(n):
        model = npi.RealValued(np.random.default_rng(0).normal(37, 1, n))
        return lambda: question(model.transform(TO_FAHRENHEIT))

    return prepare


def enclosed(count):
    laws = [stats.norm(k / count, 1 + k / count) for k in range(count)]
    return lambda: ip.ProbabilityBox.enclosing(*laws).expectation()


def count_expectation(mean):
    return lambda: ip.Precise(stats.poisson(mean)).expectation(ip.increasing(np.sqrt))


def scaling():
    sizes = (100, 100_000, 1_000_000)
    event = ip.above(98.96)
    yield Scaling("`transform`, one event", transformed(lambda m: m.probability(event)), sizes)
    yield Scaling("`transform`, the median", transformed(lambda m: m.quantile(0.5)), sizes)
    yield Scaling("`ProbabilityBox.enclosing`, the mean", enclosed, (2, 20))
    yield Scaling("`Precise`, E √X of a Poisson count", count_expectation, (10, 10**3, 10**6))
