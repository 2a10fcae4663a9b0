import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impprob as ip
from impprob import above, at_least, at_most, between, equal_to, npi, one_of
from impprob.testing import check_model
from tests.oracles import groups
from tests.oracles import lifetimes as oracle


def columns(rows):
    return [time for time, _ in rows], [seen for _, seen in rows]


ROW = st.tuples(st.integers(1, 6), st.booleans())
ROWS = st.lists(ROW, max_size=8).map(columns)
UNTIED = st.lists(ROW, max_size=5, unique_by=lambda row: row[0]).map(columns)
HALVES = st.integers(0, 6).map(lambda t: t + 0.5)
EVENTS = st.builds(
    lambda a, b, c, flipped: ~(between(a, b) | above(c)) if flipped else between(a, b) | above(c),
    st.sampled_from([0.5, 1.5, 2.5]),
    st.sampled_from([2.5, 3.5, 4.5]),
    HALVES | st.just(math.inf),
    st.booleans(),
)
MODEL = npi.RightCensored([1, 2, 3, 4, 5, 6], [1, 0, 1, 0, 0, 1])
LATE = npi.RightCensored([1, 2, 3, 4, 5, 6], [1, 0, 1, 0, 0, 1], entry=[0, 0, 0, 2.5, 0, 1.5])


def ends(result):
    return pytest.approx((result.lower, result.upper), rel=1e-10, abs=1e-13)


def bounds(ranges, counts):
    return tuple(
        float(sum(p for (a, b), p in ranges if test(c in counts for c in range(a, b + 1))))
        for test in (all, any)
    )


@given(ROWS, HALVES, st.integers(1, 6), st.sets(st.integers(0, 6)))
def test_any_set_of_survivors_or_failures_matches_the_moments(rows, t, m, counts):
    ranges, future = oracle.survivor_ranges(*rows, t, m), npi.RightCensored(*rows).future(m)
    found = future.count(above(t)).probability(one_of(*counts))
    assert (found.method, bounds(ranges.items(), counts)) == ("exact", ends(found))
    failed = future.count(at_most(t)).probability(one_of(*(m - c for c in counts)))
    assert (found.lower, found.upper) == ends(failed)


@settings(max_examples=30)
@given(ROWS, HALVES, st.lists(st.integers(-3, 3), min_size=5, max_size=5))
def test_any_gamble_on_the_survivors(rows, t, payoffs):
    ranges = oracle.survivor_ranges(*rows, t, 4).items()
    expected = [sum(p * end(payoffs[a : b + 1]) for (a, b), p in ranges) for end in (min, max)]
    count = npi.RightCensored(*rows).future(4).count(above(t))
    assert expected == ends(count.expectation(ip.piecewise_linear(range(5), payoffs)))


@given(UNTIED, st.sets(HALVES), st.booleans(), st.sets(st.integers(0, 3)))
def test_counts_in_any_event_match_the_allocations(rows, cuts, flipped, counts):
    def holds(t):
        return sum(cut < t for cut in cuts) % 2 != flipped

    event = ip.IntervalSet.from_intervals(
        *np.reshape([*sorted(cuts), *[math.inf] * (len(cuts) % 2)], (-1, 2)).T
    )
    count = npi.RightCensored(*rows).future(3).count(~event if flipped else event)
    ranges = []
    for placed, p in oracle.allocations(*rows, 3).items():
        seen = [{holds(t) for t in range(a, min(b, 9) + 1)} for a, b in placed]
        ranges.append(((seen.count({True}), 3 - seen.count({False})), p))
    for least in (1, 2, 3):
        found = count.probability(at_least(least))
        assert (found.method, bounds(ranges, range(least, 4))) == ("exact", ends(found))
    found, (lower, upper) = count.probability(one_of(*counts)), bounds(ranges, counts)
    assert found.lower - 1e-12 <= lower <= upper <= found.upper + 1e-12
    assert found.method == "outer" or (lower, upper) == ends(found)


@given(ROWS, st.integers(0, 7), st.integers(0, 3))
def test_one_future_unit_is_the_model_itself(rows, a, width):
    model = npi.RightCensored(*rows)
    for event in (above(a), at_least(a), between(a, a + width), ~equal_to(a)):
        expected = ends(model.probability(event))
        for found in (
            model.future(1).count(event).probability(equal_to(1)),
            model.future(1).order_statistic(1).probability(event),
        ):
            assert (found.lower, found.upper) == expected


@given(ROWS, HALVES)
def test_both_survive_as_rc_an_applied_twice(rows, t):
    # Once the first is known to have survived t, it is one more unit censored beyond t.
    times, observed = rows
    first, second = (
        np.array([sum(p.mass for p in pieces if p[end] > t) for end in (0, 1)], float)
        for pieces in (groups.censored(*rows), groups.censored([*times, 9], [*observed, False]))
    )
    found = npi.RightCensored(*rows).future(2).count(above(t)).probability(equal_to(2))
    assert tuple(first * second) == ends(found)


@pytest.mark.parametrize(("n", "m"), [(5, 40), (300, 7), (2000, 500)])
def test_no_censoring_is_a_n_down_to_the_smallest_tails(n, m):
    data = np.arange(1.0, n + 1)
    ours, theirs = npi.RightCensored(data, True).future(m), npi.RealValued(data).future(m)
    cases = [(f.count(above(n / 2 + 0.25)) for f in (ours, theirs))]
    cases.append(f.count(between(n / 3 + 0.1, n - 0.5)) for f in (ours, theirs))
    for found, expected in cases:
        for event in (at_most(0), at_least(m), at_least(m // 2)):
            a, b = found.probability(event), expected.probability(event)
            assert (a.lower, a.upper) == pytest.approx((b.lower, b.upper), rel=1e-9, abs=0)
    for r in (1, m // 2, m):
        a, b = (f.order_statistic(r).probability(between(1.5, 4.5)) for f in (ours, theirs))
        assert (a.lower, a.upper) == pytest.approx((b.lower, b.upper), rel=1e-9, abs=1e-290)


@pytest.mark.parametrize("model", [MODEL, LATE], ids=repr)
@pytest.mark.parametrize(("m", "k"), [(3, 2), (40, 1), (40, 25), (40, 40)])
def test_the_kth_failure_is_after_t_when_enough_survive(model, m, k):
    future = model.future(m)
    for t in (0.5, 2, 3, 4.5, 7):
        found = future.order_statistic(k).probability(above(t))
        enough = future.count(above(t)).probability(at_least(m - k + 1))
        assert (found.lower, found.upper) == ends(enough)
        assert found.method == enough.method == "exact"


def test_simulating_the_beta_factors():
    rng = np.random.default_rng(0)
    times, observed = rng.integers(1, 30, 200).tolist(), (rng.random(200) < 0.6).tolist()
    events, least = oracle.risk_sets(times, observed, 24.5)
    upper = rng.beta(events, 1, (20_000, len(events))).prod(axis=1)
    most = rng.binomial(300, upper)
    fewest = rng.binomial(most, rng.beta(least[-1], 1, 20_000))
    a, b = np.quantile(most, [0.3, 0.7])
    count = npi.RightCensored(times, observed).future(300).count(above(24.5))
    found = count.probability(between(a, b))
    simulated = np.mean((a <= fewest) & (most <= b)), np.mean((a <= most) & (fewest <= b))
    assert (found.lower, found.upper) == pytest.approx(simulated, abs=0.015)
    assert found.imprecision > 0.05


def test_many_units_from_few_rows_keep_the_mean():
    mean = MODEL.future(100_000).count(at_most(4.5)).expectation() / 100_000
    assert (mean.lower, mean.upper) == ends(MODEL.cdf(4.5))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4), st.booleans()), max_size=8), EVENTS)
def test_with_late_entry_the_mean_count_is_m_times_the_probability(units, event):
    entry, span, seen = np.reshape(units, (-1, 3)).T
    model = npi.RightCensored(entry + span, seen, entry=entry * (entry % 2 == 0))
    for m in (1, 4):
        found, expected = model.future(m).count(event).expectation() / m, model.probability(event)
        assert (found.lower, found.upper) == ends(expected)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 4), st.booleans()), max_size=5), EVENTS)
def test_with_tied_causes_a_count_holds_that_of_every_order(rows, event):
    times, own = columns([(2, True), (2, False), *rows])
    lifetime = npi.CompetingRisks(times, np.where(own, "a", "b"), censored=None).time_to("a")
    found = lifetime.future(3).count(event).cdf([0, 1, 2])
    assert found.method == "outer"
    for shifts in np.random.default_rng(0).uniform(-0.1, 0.1, (6, len(times))):
        untied = npi.RightCensored(times + shifts, own).future(3).count(event).cdf([0, 1, 2])
        assert (found.lower <= untied.lower + 1e-12).all()
        assert (untied.upper <= found.upper + 1e-12).all()


def test_with_late_entry_a_window_is_outer_and_nearly_as_sharp_as_without():
    times = np.arange(1, 201)
    whole = npi.RightCensored(times, times % 3 > 0)
    late = npi.RightCensored(times, times % 3 > 0, entry=np.where(times == 200, 10, 0))
    counts = [model.future(100).count(between(50.5, 120.5)) for model in (whole, late)]
    exact, outer = (count.prediction_interval(0.9) for count in counts)
    assert [count.method for count in counts] == ["exact", "outer"]
    assert exact.lower - 1 <= outer.lower <= exact.lower < exact.upper <= outer.upper
    assert outer.upper <= exact.upper + 1
    assert LATE.future(3).count(above(3.5)).probability(equal_to(1)).method == "outer"


def test_bad_requests_are_refused():
    for call, message in [
        (lambda: MODEL.future(0), "m must be"),
        (lambda: MODEL.future(3).order_statistic(4), "r must be between 1 and 3"),
        (lambda: MODEL.future(3).count(one_of("a")), "not an event on the real line"),
        (lambda: npi.TwoGroups(MODEL, MODEL.future(2).count(above(1))), "not independent"),
        (lambda: npi.TwoGroups(LATE, LATE.future(2).order_statistic(1)), "not independent"),
    ]:
        with pytest.raises(ip.ImpprobError, match=message):
            call()
    large = npi.RightCensored(np.arange(1, 10**4), np.arange(1, 10**4) % 2)
    with pytest.raises(ip.TooLargeError, match="fewer future units"):
        large.future(10**6).count(above(9000))


@pytest.mark.parametrize(
    "model",
    [
        MODEL.future(5).count(above(4.5)),
        MODEL.future(5).count(at_most(7)),
        MODEL.future(5).count(between(0.5, 4.5)),
        MODEL.future(5).count(above(3)),
        MODEL.future(5).order_statistic(2),
        LATE.future(5).count(at_most(3.5)),
        LATE.future(5).count(between(1.2, 4.5)),
        LATE.future(5).order_statistic(2),
    ],
    ids=repr,
)
def test_laws_and_value_semantics(model):
    check_model(model)
    twin = pickle.loads(pickle.dumps(model))
    assert (twin, hash(twin)) == (model, hash(model))
