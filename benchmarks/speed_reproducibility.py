"""Test reproducibility, from raw data to the answer.

Without this library one would run scipy's vectorised test on 10,000 resampled data sets for each
of the two bounds, which is good to about ±0.01. The baseline gets scipy's fastest, asymptotic,
p-values and the cheapest resampling.
"""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.harness import Race, Scaling
from impprob import npi

DRAWS = 10_000
SIGNED_RANK = npi.SignedRankTest(alternative="greater")
RANK_SUM = npi.RankSumTest(alternative="greater")
MEDIAN = npi.MonotoneTest(np.median, high=0)


def samples(n, groups, *, tied=False):
    """Normal data with an effect that puts the statistic near its critical value."""
    shifts = [[2 * (groups / n) ** 0.5], [0]][:groups]
    data = np.random.default_rng(0).normal(shifts, size=(groups, n))
    return data.round(1) + 0.05 if tied else data


def reproducibility(test, data, method="auto", **options):
    return npi.RepeatedTest(test, *data).reproducibility(method, **options)


def resampled_tests(test, data):
    rng = np.random.default_rng(0)
    for _bound in ("lower", "upper"):
        resamples = (rng.choice(sample, (DRAWS, len(sample))) for sample in data)
        result = test(*resamples, axis=1, alternative="greater", method="asymptotic")
        np.mean(result.pvalue <= 0.05)


def races():
    for name, test, peer, groups, goals in (
        ("signed-rank", SIGNED_RANK, stats.wilcoxon, 1, {10: None, 30: 10, 200: 2}),
        ("rank-sum", RANK_SUM, stats.mannwhitneyu, 2, {10: None, 30: 2, 50: 0.5}),
    ):
        # Ties cost a second pass, so the largest size is also run with them.
        for n, tied in [*((n, False) for n in goals), (max(goals), True)]:
            data = samples(n, groups, tied=tied)
            yield Race(
                f"Exact {name} reproducibility, n = {' + '.join([str(n)] * groups)}"
                + ", with ties" * tied,
                partial(reproducibility, test, data, "exact"),
                f"scipy {peer.__name__} on 2 × 10,000 resamples",
                partial(resampled_tests, peer, data),
                goals[n],
            )


def timed(work, call, groups, sizes, most_megabytes=None, *, tied=False):
    return Scaling(
        work, lambda n: partial(call, samples(n, groups, tied=tied)), sizes, most_megabytes
    )


def picture(data):
    from matplotlib.figure import Figure

    npi.plot.reproducibility(npi.RepeatedTest(SIGNED_RANK, *data), ax=Figure().subplots())


def scaling():
    def exact(test):
        return partial(reproducibility, test, method="exact")

    def sampled(test):
        return partial(reproducibility, test, method="sample", draws=200, rng=0)

    large = (20, 10_000, 100_000)
    yield timed("Signed-rank, exact", exact(SIGNED_RANK), 1, (20, 200, 500), 2000)
    yield timed("Rank-sum, exact, size of each group", exact(RANK_SUM), 2, (8, 40, 80), 2000)
    yield timed("Signed-rank, two-sided, exact", exact(npi.SignedRankTest(1)), 1, (10, 100))
    yield timed("Sign test", exact(npi.SignTest()), 1, (20, 100_000, 1_000_000))
    yield timed("Quantile test", exact(npi.QuantileTest(1, 0.84)), 1, (20, 100_000, 1_000_000))
    yield timed("Precedence test, r = 5", exact(npi.PrecedenceTest(5)), 2, large)
    yield timed("Signed-rank, 200 sampled orderings", sampled(SIGNED_RANK), 1, large)
    yield timed("Rank-sum, 200 sampled orderings", sampled(RANK_SUM), 2, large)
    yield timed(
        "Signed-rank, a repeat of 20 values",
        lambda data: npi.RepeatedTest(SIGNED_RANK, *data, m=20).reproducibility(rng=0),
        1,
        (100, 100_000, 1_000_000),
    )
    yield timed("MonotoneTest of a median, exact", exact(MEDIAN), 1, (6, 8, 10))
    yield timed("MonotoneTest of a median, 200 sampled orderings", sampled(MEDIAN), 1, large)
    yield timed(
        "RepeatedTest.quantile",
        lambda data: npi.RepeatedTest(SIGNED_RANK, *data).quantile([0.1, 0.5, 0.9]),
        1,
        (20, 200),
    )
    yield Scaling(
        "SignedRankTest.critical_values", lambda n: partial(SIGNED_RANK.critical_values, n), large
    )
    yield timed("npi.plot.reproducibility", picture, 1, (20, 200, 2000))
