"""Dependent pairs, and several markers on the same people."""

from functools import cache, partial

import numpy as np
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from statsmodels.distributions.copula import api as copulas

from benchmarks.harness import Race, Scaling
from impprob import above, both, first_larger, npi

PEERS = {
    "normal": (copulas.GaussianCopula, (-0.99, 0.99)),
    "clayton": (copulas.ClaytonCopula, (0.01, 20)),
    "frank": (copulas.FrankCopula, (0.01, 20)),
    "gumbel": (copulas.GumbelCopula, (1.01, 20)),
}
SIZES = (20, 10_000, 100_000)


@cache
def columns(n, count=2):
    rng = np.random.default_rng(0)
    return rng.normal(size=n) + rng.normal(size=(count, n))


def half_plane(x, y, family):
    return npi.Bivariate(x, y, family).sum().probability(above(1))


def pseudo_likelihood_fit(x, y, family):
    copula, bounds = PEERS[family]
    ranks = np.column_stack([stats.rankdata(x), stats.rankdata(y)]) / (len(x) + 1)
    return optimize.minimize_scalar(
        lambda theta: -copula(theta).logpdf(ranks).sum(), bounds=bounds, method="bounded"
    )


def people(n, count=2):
    """`count` markers on n healthy and n diseased people, and their labels."""
    labels = np.arange(2 * n) % 2
    return columns(2 * n, count).T + np.outer(labels, np.linspace(1, 2, count)), labels


def markers(n, count=2):
    return npi.Markers(*people(n, count), positive=1)


def logistic_auc(values, labels):
    return roc_auc_score(labels, LogisticRegression().fit(values, labels).decision_function(values))


def races():
    for family, n in [("normal", 30), *((family, 10_000) for family in PEERS)]:
        yield Race(
            f"{family} copula: fit to {n:,} pairs, and one half-plane",
            partial(half_plane, *columns(n), family),
            "a fit alone, with statsmodels' density",
            partial(pseudo_likelihood_fit, *columns(n), family),
            2 if (family, n) == ("normal", 10_000) else None,
        )
    for family in PEERS:
        yield Race(
            f"{family} copula: the fit alone, to 10,000 pairs",
            partial(npi.Bivariate, *columns(10_000), family),
            "a fit with statsmodels' density",
            partial(pseudo_likelihood_fit, *columns(10_000), family),
        )
    data = people(100)
    yield Race(
        "best weights of two markers and their AUC, 100 per group",
        lambda: npi.Markers(*data, positive=1).best_weights(),
        "sklearn LogisticRegression and roc_auc_score",
        partial(logistic_auc, *data),
    )


def built(build, ask):
    return lambda n: partial(ask, build(n))


def pair(n):
    return npi.Bivariate(*columns(n))


def scaling():
    for family in PEERS:
        yield Scaling(
            f"Bivariate, {family}",
            lambda n, f=family: partial(npi.Bivariate, *columns(n), f),
            SIZES,
        )
    for work, ask in {
        "first_larger": lambda model: model.probability(first_larger()),
        "a rectangle": lambda model: model.probability(both(above(0), above(1))),
        "sum, one event": lambda model: model.sum().probability(above(1)),
    }.items():
        yield Scaling(f"Bivariate: {work}", built(pair, ask), SIZES)
    yield Scaling(
        "Bivariate: sum, the median",
        built(pair, lambda model: model.sum().quantile(0.5)),
        SIZES,
    )
    yield Scaling(
        "Bivariate: the mean of a maximum, from all rectangles",
        built(pair, lambda model: model.combine(np.maximum).expectation()),
        (20, 200, 1000),
    )

    yield Scaling("Markers", lambda n: partial(npi.Markers, *people(n), positive=1), SIZES)
    for work, ask in {
        "difference, m = 100": lambda found: better(found, 100),
        "combined, auc": lambda found: found.combined({0: 1, 1: 2}).auc(),
        "best_weights of 2": npi.Markers.best_weights,
    }.items():
        yield Scaling(f"Markers.{work}", built(markers, ask), SIZES)
    yield Scaling(
        "Markers.best_weights of 10",
        built(partial(markers, count=10), npi.Markers.best_weights),
        (20, 100, 500),
    )
    yield Scaling(
        "Markers.combined by a copula, auc",
        built(markers, lambda found: found.combined({0: 1, 1: 2}, copula="normal").auc()),
        (20, 200, 10_000),
    )
    yield Scaling(
        "Markers.difference, by m", lambda m: partial(better, markers(100), m), (10, 1000, 10_000)
    )


def better(found, m):
    return found.difference(1, 0, thresholds=(1, 0.5), m=m).probability(above(0))
