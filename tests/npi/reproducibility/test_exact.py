"""Exact bounds against the published table and against listing every ordering."""

from fractions import Fraction
from functools import partial
from math import comb, inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from impprob import above, at_least, at_most, between, npi, one_of
from impprob.npi._reproducibility import _paths, _precedence
from impprob.npi._reproducibility._cost import Cost
from impprob.npi._reproducibility._experiment import Experiment
from impprob.npi._reproducibility._law import RepeatLaw
from tests import cases
from tests.oracles import reproducibility as oracle

TESTS = {"signed_rank": npi.SignedRankTest, "sign": npi.SignTest, "rank_sum": npi.RankSumTest}

options = st.fixed_dictionaries(
    {
        "alternative": st.sampled_from(["two-sided", "greater", "less"]),
        "alpha": st.sampled_from([0.05, 0.1, 0.25, 0.5]),
    }
)
chosen_values = st.sets(st.integers(0, 15))


def tied_data(least, most):
    return st.lists(st.integers(-4, 4), min_size=least, max_size=most)


def assert_agrees(repeat, ranges, null, repeat_null, statistic, chosen, tied):
    test = repeat.test
    observed = oracle.conclusion(null, test.alternative, test.alpha)(statistic)
    again = oracle.conclusion(repeat_null, test.alternative, test.alpha)
    assert repeat.statistic == statistic
    assert repeat.conclusion == ["none", "high", "low"][observed]
    result = repeat.reproducibility()
    assert repeat.method == ("outer" if tied else "exact")
    assert result.method == repeat.method or result.imprecision == 0
    assert result.fractions == oracle.bounds(ranges, lambda value: again(value) == observed)
    assert repeat.probability(repeat.rejection).fractions == oracle.bounds(ranges, again)
    assert repeat.probability(one_of(*chosen)).fractions == oracle.bounds(
        ranges, chosen.__contains__
    )
    for t in range(max(high for _, high in ranges) + 1):
        assert repeat.probability(above(t)).fractions == oracle.bounds(ranges, t.__lt__)


@pytest.mark.parametrize(
    ("topic", "case"), [(topic, case) for topic in TESTS for case in cases.enumerated(topic)]
)
def test_enumerated_cases(topic, case):
    test = TESTS[topic](alternative=case["alternative"], alpha=case["alpha"])
    repeat = npi.RepeatedTest(test, case["x"], case.get("y"))
    assert repeat.rejected is case["rejected"]
    assert repeat.reproducibility().fractions == cases.fractions(case)
    others = case.get("y", [-value for value in case["x"] if value and topic == "signed_rank"])
    tied = set(case["x"]) & set(others)
    assert repeat.reproducibility().method == ("outer" if tied else "exact")


@given(
    tied_data(0, 6),
    st.integers(1, 5),
    options,
    st.sampled_from([(-inf, inf), (-4, 4), (-4, 9), (-6, inf)]),
    chosen_values,
)
def test_signed_rank(x, m, options, support, chosen):
    repeat = npi.RepeatedTest(npi.SignedRankTest(**options), x, m=m, support=support)
    x = [value for value in x if value]
    ranges = oracle.one_sample_ranges(oracle.walsh_count, x, m, support)
    nulls = oracle.signed_rank_null(len(x)), oracle.signed_rank_null(m)
    tied = any(-value in [*x, *support] for value in x)
    assert_agrees(repeat, ranges, *nulls, oracle.walsh_count(x, 0.5), chosen, tied)


def test_signed_rank_where_a_bounded_end_is_not_the_farthest():
    x, support = [-1, 2, 4, 6], (-3, 7)
    repeat = npi.RepeatedTest(npi.SignedRankTest(alpha=0.25), x, support=support)
    ranges = oracle.one_sample_ranges(oracle.walsh_count, x, 4, support)
    null = oracle.signed_rank_null(4)
    assert_agrees(repeat, ranges, null, null, 9, {3, 4, 5}, False)


@given(
    tied_data(0, 4), tied_data(0, 4), st.integers(1, 4), st.integers(1, 3), options, chosen_values
)
def test_rank_sum(x, y, mx, my, options, chosen):
    repeat = npi.RepeatedTest(npi.RankSumTest(**options), x, y, (mx, my))
    ranges = oracle.two_sample_ranges(oracle.pair_count, x, y, mx, my)
    nulls = (oracle.two_sample_null(oracle.pair_count, *n) for n in (repeat.n, (mx, my)))
    assert_agrees(repeat, ranges, *nulls, oracle.pair_count(x, y, 0.5), chosen, set(x) & set(y))


@given(
    tied_data(2, 4), tied_data(0, 4), st.integers(2, 3), st.integers(1, 2), options, chosen_values
)
def test_precedence(x, y, m, r, options, chosen):
    statistic = partial(lambda r, x, y, ties: oracle.precedences(x, y, r, ties), r)
    repeat = npi.RepeatedTest(npi.PrecedenceTest(r, **options), x, y, (m, 4))
    ranges = oracle.two_sample_ranges(statistic, x, y, m, 4)
    nulls = (oracle.two_sample_null(statistic, *n) for n in (repeat.n, (m, 4)))
    assert_agrees(repeat, ranges, *nulls, statistic(x, y, 0.5), chosen, set(x) & set(y))


def exceedances(values, ties):
    return oracle.pair_count(values, [0], ties)


@given(tied_data(0, 7), st.integers(1, 6), options, chosen_values)
def test_sign(x, m, options, chosen):
    repeat = npi.RepeatedTest(npi.SignTest(**options), x, m=m)
    x = [value for value in x if value]
    nulls = (oracle.binomial_null(n, Fraction(1, 2)) for n in (len(x), m))
    ranges = oracle.one_sample_ranges(exceedances, x, m)
    assert_agrees(repeat, ranges, *nulls, exceedances(x, 0), chosen, False)


@given(tied_data(0, 7), st.integers(1, 6), st.sampled_from([1, 5, 7]), options, chosen_values)
def test_quantile(x, m, tenths, options, chosen):
    repeat = npi.RepeatedTest(npi.QuantileTest(p=tenths / 10, **options), x, m=m)
    nulls = (oracle.binomial_null(n, 1 - Fraction(tenths, 10)) for n in (len(x), m))
    assert exceedances(x, 0) <= repeat.statistic <= exceedances(x, 1)
    ranges = oracle.one_sample_ranges(exceedances, x, m)
    assert_agrees(repeat, ranges, *nulls, repeat.statistic, chosen, 0 in x)


@pytest.mark.parametrize(
    ("test", "sizes"),
    [(npi.SignedRankTest(), [10]), (npi.RankSumTest(), [6, 6]), (npi.SignTest(), [20_000])],
)
def test_no_rejection_again_is_exact_at_the_stated_sizes(test, sizes):
    repeat = npi.RepeatedTest(test, *map(np.random.default_rng(0).standard_normal, sizes))
    assert not repeat.rejected
    assert repeat.reproducibility().method == "exact"


@pytest.mark.parametrize("test", [npi.SignedRankTest(), npi.RankSumTest(), npi.PrecedenceTest(2)])
def test_without_the_joint_law_bounds_are_outer_and_valid(test, monkeypatch):
    x, y = [-3, 1, 2.5, 4, 6], [-2, 0, 1.5, 3, 7.5]
    events = [between(2, 4), between(1, 13), at_most(1) | at_least(5), one_of(0, 2, 3, 5)]
    exact = [npi.RepeatedTest(test, x, y).probability(event).fractions for event in events]
    monkeypatch.setattr(RepeatLaw, "_joint", None)
    outer = [npi.RepeatedTest(test, x, y).probability(event) for event in events]
    assert outer[0].method == "outer"
    assert outer[0].fractions[0] < exact[0][0]
    assert outer[0].fractions[1] == exact[0][1]
    for found, (lower, upper) in zip(outer, exact, strict=True):
        assert found.fractions[0] <= lower <= upper <= found.fractions[1] <= 1


def test_the_joint_law_of_precedences_needs_no_listing(monkeypatch):
    repeat = partial(npi.RepeatedTest, npi.PrecedenceTest(2), [1, 3, 5, 8], [2, 3, 4, 6, 7])
    listed = repeat().probability(between(1, 3))
    monkeypatch.setattr(Experiment, "listing_cost", lambda self, m: Cost(inf))
    found = repeat().probability(between(1, 3))
    assert (found.fractions, found.method) == (None, listed.method)
    assert (found.lower, found.upper) == pytest.approx((listed.lower, listed.upper), rel=1e-12)


@pytest.mark.parametrize(
    ("test", "sizes", "m"),
    [
        (npi.SignedRankTest(), [150], None),
        (npi.SignedRankTest(), [400], 100),
        (npi.RankSumTest(), [60, 40], (30, 45)),
        (npi.PrecedenceTest(3), [200, 200], None),
    ],
)
def test_leaving_out_negligible_mass_only_widens_and_by_no_more_than_rounding(
    test, sizes, m, monkeypatch
):
    rng = np.random.default_rng(1)
    samples = [rng.normal(0.2, 1, size).round(2) for size in sizes]
    found = []
    for threshold in (0, inf):
        monkeypatch.setattr(_paths, "_PRUNE_FROM_ADDITIONS", threshold)
        monkeypatch.setattr(_precedence, "_PRUNE_FROM_MASSES", threshold)
        found.append(npi.RepeatedTest(test, *samples, m=m).survival(np.arange(12_000)))
    pruned, whole = found
    assert pruned != whole
    for end in ("lower", "upper"):
        assert getattr(pruned, end) == pytest.approx(getattr(whole, end), abs=1e-14, rel=0)
    assert (pruned.lower <= whole.lower * (1 + 1e-12)).all()
    assert (pruned.upper >= whole.upper * (1 - 1e-12)).all()


def test_a_tail_as_small_as_the_mass_left_out_is_called_outer():
    repeat = npi.RepeatedTest(npi.SignedRankTest(), np.random.default_rng(2).normal(size=150))
    assert repeat.probability(at_most(4000)).method == "exact"
    far = repeat.probability(at_most(10))
    assert far.method == "outer"
    assert 0 <= far.lower < far.upper < 1e-15


def test_a_small_tail_keeps_its_digits():
    # W = 0 needs every future value in a negative interval.
    repeat = npi.RepeatedTest(npi.SignedRankTest(), np.r_[-3.5, -2.5, 1:59])
    found = repeat.probability(at_most(0))
    expected = [comb(k + 59, 60) / comb(120, 60) for k in (2, 3)]
    assert [found.lower, found.upper] == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(("n", "m"), [(33, 33), (34, 34), (300, 300), (5000, 40), (6, 400)])
def test_the_mean_of_w_matches_its_closed_form(n, m):
    x = np.random.default_rng(n).normal(0.1, 1, n)
    found = npi.RepeatedTest(npi.SignedRankTest(), x, m=m).expectation()
    for end, atom in ((found.lower, -inf), (found.upper, inf)):
        atoms = np.sort(np.append(x, atom))
        pairs, ones = (n + 1 - atoms.searchsorted(-atoms)).sum(), np.sum(atoms > 0)
        # Two future values share an atom twice as often as they take two given ones.
        expected = m * ones / (n + 1) + comb(m, 2) * (pairs + ones) / ((n + 1) * (n + 2))
        assert end == pytest.approx(expected, rel=1e-11)
    assert found.method == "exact"


def test_counts_beyond_the_range_of_a_float():
    # The orderings number 1e330. With one sign throughout, a tail of W is a count's.
    repeat = npi.RepeatedTest(npi.SignedRankTest(), np.arange(1, 12_001), m=140).using("exact")
    found = repeat.probability(at_least(140 * 141 // 2))
    assert (found.lower, found.upper) == pytest.approx((12_000 / 12_140, 1), rel=1e-11)


@pytest.mark.parametrize(("n", "m"), [((17, 17), None), ((45, 40), None), ((9, 70), (60, 7))])
def test_the_mean_of_u_matches_two_groups(n, m):
    x, y = map(np.random.default_rng(3).standard_normal, n)
    repeat = npi.RepeatedTest(npi.RankSumTest(), x, y, m)
    found = repeat.expectation() / np.prod(repeat.m)
    surely, pairs = np.sum(x[:, None] > y), (n[0] + 1) * (n[1] + 1)
    expected = surely / pairs, (surely + sum(n) + 1) / pairs
    assert (found.lower, found.upper) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("test", "sizes"),
    [
        (npi.SignedRankTest(alternative="greater"), [100]),
        (npi.SignTest(), [100]),
        (npi.QuantileTest(1, 0.8, alternative="less"), [100]),
        (npi.RankSumTest(alternative="less", alpha=0.3), [40, 35]),
        (npi.PrecedenceTest(20), [100, 100]),
    ],
)
def test_sampling_agrees_with_counting(test, sizes):
    rng = np.random.default_rng(4)
    repeat = npi.RepeatedTest(test, *(rng.normal(0.15, 1, size).round(1) for size in sizes))
    exact, sampled = repeat.reproducibility("exact"), repeat.reproducibility("sample", rng=5)
    assert (exact.method, sampled.method) == (
        "exact" if test == npi.SignTest() else "outer",
        "sampled",
    )
    assert sampled.standard_errors[0] == pytest.approx(
        (sampled.lower * (1 - sampled.lower) / 10_000) ** 0.5
    )
    assert abs(sampled.lower - exact.lower) < 4 * sampled.standard_errors[0]
    assert abs(sampled.upper - exact.upper) < 4 * sampled.standard_errors[1]
