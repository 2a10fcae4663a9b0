"""Bernoulli, multinomial and ordinal data, and systems."""

import numpy as np
import pandas as pd
import scipy
from matplotlib.figure import Figure

from benchmarks.harness import Race, Scaling
from impprob import at_least, between, first_larger, npi, one_of, plot

ROWS = (100, 10**5, 10**6)
CATEGORIES = (10, 10**4, 10**5)
NAMES = [f"kind {code}" for code in range(20)]


def rng():
    return np.random.default_rng(0)


def codes(size):
    return rng().integers(0, len(NAMES), size)


def text(size):
    return [NAMES[code] for code in codes(size)]


def categorical(size):
    return pd.Series(pd.Categorical.from_codes(codes(size), NAMES, ordered=True))


def counts(size):
    return dict(enumerate(rng().poisson(2, size).tolist()))


def half_working(*sizes):
    """A system that works while at least half of its components do."""
    working = np.indices([size + 1 for size in sizes]).sum(axis=0)
    return npi.SurvivalSignature(dict(zip("abcd", sizes, strict=False)), 2 * working >= sum(sizes))


def lifetimes(signature, size):
    return dict(zip(signature.types, rng().weibull(2, (len(signature.types), size)), strict=True))


def survival_by_scipy(signature, data, times):
    """The published sum over the signature, with beta-binomial masses from scipy."""
    bounds = []
    for extra in (0, 1):
        masses = []
        for kind, m in signature.components.items():
            n = len(data[kind])
            alive = n - np.sort(data[kind]).searchsorted(times, "right")[:, None] + extra
            a, b = np.maximum(alive, 1e-300), np.maximum(n + 1 - alive, 1e-300)
            masses.append(scipy.stats.betabinom.pmf(np.arange(m + 1), m, a, b))
        bounds.append(np.einsum("ij,ti,tj->t", signature.table, *masses))
    return bounds


def races():
    for size in (20, 10**6):
        trials = rng().random(size) < 0.7
        yield Race(
            f"Bernoulli: at least 70 successes in the next 100, from {size:,} trials",
            lambda trials=trials: (
                npi.Bernoulli.from_labels(trials)
                .future(100)
                .count(one_of(True))
                .probability(at_least(70))
            ),
            "scipy.stats.binomtest",
            lambda trials=trials: scipy.stats.binomtest(
                int(trials.sum()), len(trials)
            ).proportion_ci(),
        )
    for kind, column in (("text", pd.Series(text(10**6))), ("categorical", categorical(10**6))):
        yield Race(
            f"Multinomial: one event, from 1,000,000 {kind} labels",
            lambda column=column: npi.Multinomial.from_labels(column).probability(one_of(NAMES[0])),
            "pandas value_counts",
            lambda column=column: column.value_counts(normalize=True),
        )

    wheel = npi.Multinomial(counts(50))
    gambles = rng().normal(size=(100, 50))
    singles = [wheel.probability(one_of(label)) for label in wheel.outcomes]
    box = [(p.lower, p.upper) for p in singles]
    yield Race(
        "Multinomial: lower expectations of 100 gambles on 50 categories",
        lambda: wheel.lower_expectations(gambles),
        "scipy.optimize.linprog",
        lambda: [
            scipy.optimize.linprog(g, A_eq=np.ones((1, 50)), b_eq=[1], bounds=box) for g in gambles
        ],
        goal=100,
    )

    signature, times = half_working(5, 5), np.linspace(0, 3, 1000)
    for size in (20, 10**4):
        data = lifetimes(signature, size)
        yield Race(
            f"System of 5 + 5 components: survival at 1,000 times, {size:,} tested of each",
            lambda data=data: npi.SystemLifetime(signature, data).survival(times),
            "the formula with scipy.stats.betabinom",
            lambda data=data: survival_by_scipy(signature, data, times),
        )


def timed(call, make):
    """A `prepare` that makes the input first and times `call` on it."""

    def prepare(size):
        made = make(size)
        return lambda: call(made)

    return prepare


def two_bernoulli_groups(m):
    groups = (npi.Bernoulli(successes=s, trials=10**6) for s in (600_000, 600_500))
    pair = npi.TwoGroups(*(group.future(m).count(one_of(True)) for group in groups))
    return pair.probability(first_larger())


def layout(size):
    paths = rng().integers(0, size, (50, 5)).tolist()
    return {"a": range(size // 2), "b": range(size // 2, size)}, paths


def system(signature, size):
    return signature, lifetimes(signature, size)


def on_demand(size):
    tests = {kind: npi.Bernoulli(successes=550, trials=1000) for kind in "ab"}
    return half_working(size, size), tests


def scaling():
    def case(work, call, make, sizes):
        return Scaling(work, timed(call, make), sizes)

    def survival(made):
        return npi.SystemLifetime(*made).survival(1)

    def built(size):
        model = npi.SystemLifetime(*system(half_working(5, 5), size))
        model.survival(1)
        return model

    from_labels, signature = npi.Multinomial.from_labels, npi.SurvivalSignature
    yield case("Bernoulli.from_labels", npi.Bernoulli.from_labels, lambda n: codes(n) < 9, ROWS)
    yield case("Two Bernoulli groups, by m", two_bernoulli_groups, int, (10, 10**4, 10**5))
    yield case("Multinomial.from_labels, list of text", from_labels, text, ROWS)
    yield case("Multinomial.from_labels, integers", from_labels, codes, ROWS)
    yield case("Ordinal.from_labels, categorical", npi.Ordinal.from_labels, categorical, ROWS)
    for model in (npi.Multinomial, npi.Ordinal):
        name = model.__name__

        def make(size, model=model):
            return model(counts(size))

        def with_gambles(size, make=make):
            return make(size), rng().normal(size=(20, size))

        yield case(f"{name}, by categories", model, counts, CATEGORIES)
        yield case(
            f"{name}: counts among 100 in a category not seen yet",
            lambda made: made.future(100).count(made.unseen).probability(at_least(1)),
            make,
            CATEGORIES,
        )
        yield case(
            f"{name}: 20 expectations",
            lambda made: made[0].expectations(made[1]),
            with_gambles,
            CATEGORIES,
        )
    yield case(
        "Ordinal.ranks: the median",
        lambda made: made.ranks().quantile(0.5),
        lambda size: npi.Ordinal(counts(size)),
        (5, 100, 1000),
    )
    yield case(
        "SurvivalSignature.from_path_sets, by components",
        lambda made: signature.from_path_sets(*made),
        layout,
        (6, 21, 24),
    )
    yield case(
        "SurvivalSignature.from_cut_sets",
        lambda made: signature.from_cut_sets(*made),
        layout,
        (6, 21, 24),
    )
    yield case(
        "SurvivalSignature.from_structure",
        lambda made: signature.from_structure(made[0], lambda up: len(up) > 2),
        layout,
        (6, 15, 18),
    )
    yield case(
        "SystemLifetime of 5 + 5 components, by number tested",
        survival,
        lambda size: system(half_working(5, 5), size),
        (20, 10**4, 10**5),
    )
    yield case(
        "SystemLifetime of 3 types, 1,000 tested, by components of each",
        survival,
        lambda size: system(half_working(size, size, size), 1000),
        (2, 20, 45),
    )
    yield case(
        "SystemLifetime: one event on a built model",
        lambda made: made.probability(between(0.7, 0.9)),
        built,
        (20, 10**4, 10**5),
    )
    yield case(
        "SystemOnDemand of 2 types, by components of each",
        lambda made: npi.SystemOnDemand(*made).probability(one_of(True)),
        on_demand,
        (3, 300, 1000),
    )
    yield case(
        "plot.probabilities",
        lambda made: plot.probabilities(made, ax=Figure().subplots()),
        lambda size: npi.Multinomial(counts(size)),
        (4, 20, 200),
    )
