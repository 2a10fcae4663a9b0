"""Censored data, competing risks and many groups."""

import io
from functools import cache, partial, reduce
from operator import or_

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.harness import Race, Scaling
from impprob import (
    Precise,
    above,
    between,
    includes_largest,
    includes_smallest,
    largest,
    npi,
    one_of,
    smallest,
)

ROWS = (100, 100_000, 1_000_000)
TIMES = np.linspace(0, 3, 1000)


@cache
def lifetimes(n):
    rng = np.random.default_rng(0)
    life, leaving = rng.exponential(size=n), rng.exponential(2, size=n)
    return np.minimum(life, leaving), life <= leaving


def samples(groups, n, decimals=None):
    rng = np.random.default_rng(1)
    data = {i: rng.normal(i / groups, size=n) for i in range(groups)}
    return data if decimals is None else {i: x.round(decimals) for i, x in data.items()}


def survival_bounds(times, observed):
    return npi.RightCensored(times, observed).survival(TIMES)


def kaplan_meier(times, observed):
    return stats.ecdf(stats.CensoredData.right_censored(times, ~observed)).sf.evaluate(TIMES)


def ask(data, event):
    return npi.Groups(data).probability(event)


def summarise(data):
    return npi.Groups(data).summary()


def races():
    for n, goal in ((100, None), (10_000, None), (1_000_000, 2)):
        yield Race(
            f"survival bounds, {n:,} rows, 1,000 times",
            partial(survival_bounds, *lifetimes(n)),
            "scipy.stats.ecdf",
            partial(kaplan_meier, *lifetimes(n)),
            goal,
        )
    for k, n, decimals, goal in (
        (4, 100, None, None),
        (4, 1000, None, None),
        (4, 100_000, None, 2),
        (4, 100_000, 2, None),
        (100, 10_000, None, None),
    ):
        data = samples(k, n, decimals)
        yield Race(
            f"best of {k} groups, {n:,} each{', heavily tied' * bool(decimals)}",
            partial(ask, data, largest(k - 1)),
            "scipy.stats.kruskal",
            partial(stats.kruskal, *data.values()),
            goal,
        )
    yield Race(
        "summary of all 100 groups, 10,000 each",
        partial(summarise, data),
        "scipy.stats.kruskal",
        partial(stats.kruskal, *data.values()),
    )


def on_lifetimes(work, use):
    return Scaling(work, lambda n: partial(use, *lifetimes(n)), ROWS)


def on_causes(work, use):
    def prepare(n):
        times, observed = lifetimes(n)
        causes = np.random.default_rng(2).integers(1, 4, n) * observed
        return lambda: use(npi.CompetingRisks(times, causes, censored=0))

    return Scaling(f"CompetingRisks of 3 causes: {work}, by rows", prepare, (100, 50_000, 500_000))


def on_groups(work, use, most_megabytes=None):
    def prepare(k):
        return partial(use, samples(k, 10_000))

    return Scaling(f"Groups of 10,000: {work}, by groups", prepare, (4, 10, 100), most_megabytes)


def labelled(times, observed):
    groups = npi.Groups.from_labels(times, np.arange(len(times)) % 5, observed=observed)
    return groups.stopped_at(1).probability(largest(0))


def draw(times, observed):
    figure = Figure()
    npi.plot.survival(npi.RightCensored(times, observed), ax=figure.subplots())
    figure.savefig(io.BytesIO())


def any_alone(k):
    return reduce(or_, map(largest, range(k)))


def scaling():
    yield on_lifetimes("RightCensored.survival at 1,000 times", survival_bounds)
    yield on_lifetimes(
        "RightCensored.probability",
        lambda *rows: npi.RightCensored(*rows).probability(between(1, 2)),
    )
    yield on_lifetimes(
        "RightCensored.stopped_at, then a quantile",
        lambda *rows: npi.RightCensored(*rows).stopped_at(1).quantile(0.5),
    )
    yield on_lifetimes(
        "RightCensored.expectation", lambda *rows: npi.RightCensored(*rows).expectation()
    )
    yield on_lifetimes(
        "TerminatedTails.probability",
        lambda times, _: npi.TerminatedTails(times, lower=0.1, upper=2).probability(above(1)),
    )
    yield on_lifetimes("Groups.from_labels, 5 censored groups, stopped, the best", labelled)
    yield on_lifetimes("npi.plot.survival, saved", draw)
    yield on_causes("probability", lambda risks: risks.probability(one_of(1)))
    yield on_causes("summary", lambda risks: risks.summary())
    yield on_causes("expectation", lambda risks: risks.expectation({1: 5, 2: 3, 3: 0}))
    yield on_causes("time_to", lambda risks: risks.time_to(1).survival(1))
    # The data take 8 MB at the last size, so these limits are for memory that grows linearly.
    yield on_groups("largest", partial(ask, event=largest(0)), 160)
    yield on_groups("smallest two", partial(ask, event=smallest(0, 1)), 160)
    yield on_groups("includes_largest", partial(ask, event=includes_largest(0, 1)), 160)
    yield on_groups("includes_smallest", partial(ask, event=includes_smallest(0, 1)), 160)
    yield on_groups("an outer combination", partial(ask, event=largest(1) & smallest(0)), 160)
    yield on_groups("summary", summarise, 160)
    yield Scaling(
        "Groups of 10: summary, by groups",
        lambda k: partial(summarise, samples(k, 10)),
        (4, 300, 3000),
    )
    yield Scaling(
        "Groups of 10 beside one distribution: summary, by groups",
        lambda k: partial(summarise, {**samples(k, 10), "norm": Precise(stats.norm())}),
        (4, 300, 3000),
    )
    yield Scaling(
        "Groups of normal distributions: summary, by groups",
        lambda k: partial(summarise, {i: Precise(stats.norm(i / k)) for i in range(k)}),
        (2, 3, 30),
    )
    yield Scaling(
        "equality of two unions of largest, by names",
        lambda k: lambda: any_alone(k) == includes_largest(*range(k)),
        (2, 10, 100),
    )
