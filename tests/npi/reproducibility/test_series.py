"""The series against counting: its moments are exact, and its error covers the true one."""

from itertools import islice

import numpy as np
import pytest

from impprob import UnsupportedError, increasing, npi
from impprob.npi._reproducibility._ranks import _routes

R = npi.RepeatedTest
RECORDED = {
    "untied": lambda z, cuts: z,
    "rounded": lambda z, cuts: (5 * z).round(),
    "two levels": lambda z, cuts: np.digitize(z, cuts[:1]),
    "three levels": lambda z, cuts: np.digitize(z, np.sort(cuts[:2])),
    "five levels": lambda z, cuts: np.digitize(z, np.sort(cuts)),
    "many zeros": lambda z, cuts: np.maximum(z - abs(cuts[0]), 0),
}


def repeats(kind, test):
    """Weak and strong effects, lopsided sizes and m far from n, where counting is quick.

    A series that admits to a huge error would show nothing, so those are left out.
    """
    rng = np.random.default_rng(0)
    while True:
        cuts, shift = rng.normal(0, 0.8, 4), rng.choice([0, 0.2, 0.5, 1, 2.5])
        n, m = np.exp(rng.uniform(np.log([[8], [6]]), np.log([[600], [300]]), (2, 2))).astype(int)
        if test == npi.SignedRankTest():
            n[1], m = n[0], m[:1]
        x, y = (
            RECORDED[kind](rng.normal(s, 1, k), cuts) for s, k in zip((shift, 0), n, strict=True)
        )
        repeat = R(test, x, y, m.tolist())
        if repeat._plan.has_own_ties:  # which has no series
            continue
        experiment = repeat._plan.concluding.experiment
        if experiment.cost(repeat.m).steps < 1e8 and experiment.series(repeat.m).error < 0.1:
            yield repeat


def assert_covered(repeat):
    exact, series = repeat.using("exact"), repeat.using("series")
    for side in ("low", "high"):
        true, found = (each.probability(each.concludes(side)) for each in (exact, series))
        assert found.ends == pytest.approx(true.ends, abs=(found.error or 0) + 1e-15), repeat
    if repeat.repeat_critical_values is not None:  # every tail, the far ones too
        laws = (each._plan.statistic.model for each in (exact, series))
        step = repeat._plan.statistic.experiment.step
        for true, found in zip(*((law.lowest, law.highest) for law in laws), strict=True):
            edges = true.values[:: 1 + len(true.values) // 300] + step / 2
            cdfs = [np.asarray(f.mass_below(edges, inclusive=True), float) for f in (true, found)]
            assert (np.abs(cdfs[0] - cdfs[1]) <= found.errors(edges) + 1e-12).all(), repeat


@pytest.mark.parametrize("test", [npi.RankSumTest(), npi.SignedRankTest()], ids=["U", "W"])
@pytest.mark.parametrize("kind", RECORDED)
def test_the_error_covers_the_true_error(kind, test):
    for repeat in islice(repeats(kind, test), 20):
        assert_covered(repeat)


@pytest.mark.parametrize("test", [npi.RankSumTest(), npi.SignedRankTest()], ids=["U", "W"])
def test_so_it_does_for_the_coarsened_data_of_large_samples(test, monkeypatch):
    monkeypatch.setattr(_routes, "_ORDERS", {6: 0})
    for repeat in islice(repeats("untied", test), 15):
        assert_covered(repeat)


@pytest.mark.parametrize(("test", "sizes"), [(npi.RankSumTest(), 2), (npi.SignedRankTest(), 1)])
def test_coarsening_a_large_sample_loses_less_than_it_says(test, sizes, monkeypatch):
    data = np.random.default_rng(0).exponential(size=(sizes, 3000)) - [[0.8], [0.85]][:sizes]
    fine = R(test, *data).reproducibility()
    monkeypatch.setattr(_routes, "_ORDERS", {6: 0})
    coarse = R(test, *data).reproducibility()
    assert 0.01 < fine.lower < 0.99
    assert fine.error < 1e-6
    assert coarse.error < 1e-4
    assert coarse.ends == pytest.approx(fine.ends, abs=fine.error + coarse.error)


@pytest.mark.parametrize("kind", ["untied", "rounded", "three levels"])
def test_cumulants_and_the_closed_variance_are_those_of_the_counted_law(kind):
    x, y = RECORDED[kind](np.random.default_rng(1).normal(size=(2, 12)), np.array([-0.5, 0.5]))
    for repeat in (R(npi.RankSumTest(), x, y, (19, 11)), R(npi.SignedRankTest(0.5), x, m=25)):
        experiment, law = repeat._plan.statistic.experiment, repeat._plan.statistic.model.highest
        mean = law.masses.probabilities @ law.values
        variance, third = (law.masses.probabilities @ (law.values - mean) ** j for j in (2, 3))
        found = experiment.series_law(repeat.m, True).cumulants[:3]
        spread = experiment.spread(repeat.m, True)
        assert found == pytest.approx([mean, variance, third], rel=1e-9)
        assert (spread.mean, spread.variance) == pytest.approx((mean, variance), rel=1e-9)


def test_a_coarse_lattice_takes_another_route():
    x, y = (np.repeat([1, 0], [s, 2000 - s]) for s in (260, 200))
    repeat = R(npi.RankSumTest(), x, y)
    series, found = repeat.reproducibility("series"), repeat.reproducibility()
    assert found.method == "sampled"
    assert max(found.standard_errors) < 0.0015 < 0.005 < series.error


def test_only_rank_tests_have_a_series():
    with pytest.raises(UnsupportedError, match='method="auto"'):
        R(npi.SignTest(), [1, 2]).reproducibility("series")


def test_a_series_answers_other_questions_as_the_count_does():
    repeat = R(npi.SignedRankTest(), np.random.default_rng(2).normal(0.1, 1, 120))
    series, levels = repeat.using("series"), [0.1, 0.5, 0.9]
    assert series.quantile(levels).lower.tolist() == repeat.quantile(levels).lower.tolist()
    for gamble, tolerance in ((None, 1e-12), (increasing(np.sqrt), 1e-3)):
        found, true = (model.expectation(gamble) for model in (series, repeat))
        assert (found.lower, found.upper) == pytest.approx((true.lower, true.upper), rel=tolerance)
