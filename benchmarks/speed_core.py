"""A(n), m future values, two groups, and the models derived from them."""

import math
import subprocess
import sys

import numpy as np
from scipy import stats

import impprob as ip
from benchmarks.harness import Race, Scaling
from impprob import npi, plot
from impprob.testing import check_model

LARGE = (100, 100_000, 1_000_000)


def sample(n, seed=0):
    return np.random.default_rng(seed).lognormal(size=n)


def running(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def two_groups(work, x, y, goal):
    return Race(
        work,
        lambda: npi.TwoGroups(x, y).probability(ip.first_larger()),
        "`mannwhitneyu`",
        lambda: stats.mannwhitneyu(x, y),
        goal,
    )


def races():
    x, y = sample(10**6), sample(10**6, 1)
    yield (race := two_groups("P(X > Y), 1e6 per group", x, y, 6))
    yield Race(race.work, race.ours, "np.sort of both", lambda: (np.sort(x), np.sort(y)), 1 / 2.5)
    yield two_groups("P(X > Y), 20 per group", sample(20), sample(20, 1), 3)
    tied = [sample(300_000, seed).round(1) for seed in (2, 3)]
    yield two_groups("P(X > Y), 3e5 per group, heavy ties", *tied, 2)
    yield Race(
        "cdf of 1e6 values at 1e6 points",
        lambda: npi.RealValued(x).cdf(y),
        "`ecdf`",
        lambda: stats.ecdf(x).cdf.evaluate(y),
        2,
    )
    for code, goal in (("import impprob.npi", 1 / 2.5), ("from impprob.npi import *", None)):
        yield Race(f"`{code}`", running(code), "`import numpy`", running("import numpy"), goal)


def built(question):
    """Time a question to a model that has been built and has answered once."""

    def prepare(n):
        model = npi.RealValued(sample(n), (0, math.inf))
        model.probability(ip.above(1))
        return lambda: question(model)

    return prepare


def from_data(question):
    def prepare(n):
        x, y = sample(n), sample(n, 1)
        return lambda: question(x, y)

    return prepare


def by_m(question):
    def prepare(m):
        model = npi.RealValued(sample(10**6), (0, math.inf))
        return lambda: question(model.future(m), m)

    return prepare


def drawn(ax):
    from matplotlib import pyplot

    ax.figure.canvas.draw()
    pyplot.close(ax.figure)


def scaling():
    event = ip.between(0.5, 1) | ip.above(3)
    capped = ip.piecewise_linear([0, 1, 3], [0, 2, 1])
    normal = ip.Precise(stats.norm(1))
    for work, question in {
        "one event on a built model": lambda m: m.probability(event),
        "`quantile`": lambda m: m.quantile([0.1, 0.5, 0.9]),
        "`prediction_interval`": lambda m: m.prediction_interval(0.9),
        "`expectation`, piecewise linear": lambda m: m.expectation(capped),
        "`expectation`, `increasing`": lambda m: m.expectation(ip.increasing(np.tanh)),
        "`given`, then `survival`": lambda m: m.given(ip.above(1)).survival([2, 3]),
        "`given`, then `expectation`": lambda m: m.given(ip.above(1)).expectation(capped),
        "`transform`, then `probability`": lambda m: m.transform(ip.increasing(np.log)).probability(
            event
        ),
        "against a `Precise` model": lambda m: ip.independent(m, normal).probability(
            ip.first_larger()
        ),
        "`plot.cdf`": lambda m: drawn(plot.cdf(m)),
        "`check_model`": check_model,
    }.items():
        yield Scaling(work, built(question), LARGE)
    mixed = ip.first_larger(0.1) & ip.both(ip.above(1), ip.below(3))
    for work, question in {
        "`RealValued`": lambda x, y: npi.RealValued(x),
        "`RandomIntervals`, nested, one event": lambda x, y: ip.RandomIntervals(
            x, x + y
        ).probability(event),
        "`TwoGroups`, with a margin": lambda x, y: npi.TwoGroups(x, y).probability(
            ip.first_larger(0.1)
        ),
        "`TwoGroups`, diagonal and rectangle": lambda x, y: npi.TwoGroups(x, y).probability(mixed),
    }.items():
        yield Scaling(work, from_data(question), LARGE)
    for work, question in {
        "count in a tail": lambda f, m: f.count(event).probability(ip.at_least(m // 3)),
        "count in a range": lambda f, m: f.count(event).probability(ip.between(m // 3, m // 2)),
        "order statistic": lambda f, m: f.order_statistic(m // 2).probability(ip.above(1)),
    }.items():
        yield Scaling(f"{work}, n = 1e6, by m", by_m(question), (100, 10_000, 100_000), 100)
    yield Scaling(
        "mean, sampled, n = 1e6, by m", by_m(lambda f, m: f.mean(rng=0).cdf(1.6)), (10, 100, 1000)
    )
    yield Scaling(
        "`sample_orderings`, 100 draws, m = n",
        built(lambda model: model.future(model.n).sample_orderings(100, rng=0)),
        (100, 5000, 50_000),
    )
    yield Scaling(
        "joint counts, n = 1e6, by m",
        by_m(lambda f, m: f.counts(ip.below(0.5), ip.above(2)).probability(ip.first_larger())),
        (2, 10, 100),
    )

    def box(n):
        points, levels = np.sort(sample(n)), np.linspace(0, 1, n)
        return lambda: ip.ProbabilityBox.from_points(points, 0.9 * levels, levels).expectation(
            capped
        )

    yield Scaling("`ProbabilityBox.from_points`, then `expectation`", box, LARGE)
