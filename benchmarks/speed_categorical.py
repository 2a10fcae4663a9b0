"""Bernoulli, multinomial and ordinal data."""

import numpy as np
import pandas as pd
import scipy
from matplotlib.figure import Figure

from benchmarks.harness import Race, Scaling
from impprob import at_least, first_larger, npi, one_of, plot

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


def scaling():
    def case(work, call, make, sizes):
        return Scaling(work, timed(call, make), sizes)

    from_labels = npi.Multinomial.from_labels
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
        "plot.probabilities",
        lambda made: plot.probabilities(made, ax=Figure().subplots()),
        lambda size: npi.Multinomial(counts(size)),
        (4, 20, 200),
    )
