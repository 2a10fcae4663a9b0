import pickle
from collections import Counter
from fractions import Fraction
from itertools import chain, combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import impprob as ip
from impprob import npi, one_of
from impprob.testing import check_model
from tests.cases import published
from tests.oracles import categories as oracle


def tables(most_categories, most_count):
    counts = st.lists(st.integers(0, most_count), min_size=1, max_size=most_categories)
    return counts.map(lambda numbers: dict(zip("abcdefg", numbers, strict=False)))


def subsets(labels):
    return map(set, chain.from_iterable(combinations(labels, r) for r in range(len(labels) + 1)))


def with_configurations(kind, counts):
    """A model, its configurations by brute force, and the oracle's labels for each outcome."""
    meaning = {label: {label} for label in counts}
    if kind == "ordinal":
        return npi.Ordinal(counts), oracle.ordinal_configurations(counts), meaning
    if kind == "known":
        return npi.Multinomial(counts), oracle.wheel_configurations(counts), meaning
    # More unlisted categories than observed ones are as good as infinitely many.
    unlisted = dict.fromkeys(range(sum(map(bool, counts.values())) + 1), 0)
    model = npi.Multinomial(counts, other="?")
    return model, oracle.wheel_configurations(counts | unlisted), meaning | {"?": set(unlisted)}


def cases(most_categories, most_count):
    return st.one_of(
        st.builds(
            with_configurations,
            st.sampled_from(["ordinal", "known"]),
            tables(most_categories, most_count),
        ),
        st.builds(with_configurations, st.just("unknown"), tables(3, most_count)),
    )


def meant(meaning, labels):
    return set().union(*(meaning[label] for label in labels))


@given(cases(5, 3))
def test_every_event_matches_the_enumeration(case):
    model, configurations, meaning = case
    for event in subsets(model.outcomes):
        expected = oracle.bounds(configurations, meant(meaning, event))
        assert model.probability(one_of(*event)).fractions == expected


@pytest.mark.parametrize("observed", range(1, 7))
def test_the_wheels_closed_form_for_six_categories(observed):
    counts = {label: (label % 3 + 1) * (label < observed) for label in range(6)}
    model, configurations = npi.Multinomial(counts), oracle.wheel_configurations(counts)
    n = sum(counts.values())
    for event in subsets(counts):
        r = sum(counts[label] > 0 for label in event)
        own, reach = sum(counts[label] for label in event) - r, r + len(event)
        formula = Fraction(own + max(reach - 6, 0), n), Fraction(own + min(reach, observed), n)
        assert model.probability(one_of(*event)).fractions == formula
        assert formula == oracle.bounds(configurations, event)


@given(cases(5, 3), st.lists(st.integers(-9, 9), min_size=5, max_size=5))
def test_expectations_are_exact(case, payoffs):
    model, configurations, meaning = case
    table = dict(zip(model.outcomes, payoffs, strict=False))
    values = {label: table[outcome] for outcome in table for label in meaning[outcome]}
    lower = oracle.lower_expectation(configurations, values)
    upper = -oracle.lower_expectation(configurations, {k: -v for k, v in values.items()})
    found = model.expectation(table)
    assert (found.lower, found.upper) == pytest.approx((float(lower), float(upper)))
    assert found.method == "exact"
    by_programme = model.linear_constraints.lower_expectations([list(table.values())])
    assert by_programme == pytest.approx([float(lower)], abs=1e-8)


@given(cases(4, 2), st.integers(1, 3), st.sets(st.integers(0, 3)), st.data())
def test_any_set_of_future_counts_matches_the_enumeration(case, m, counts, data):
    model, configurations, meaning = case
    event = data.draw(st.sets(st.sampled_from(model.outcomes)))
    found = model.future(m).count(one_of(*event)).probability(one_of(*counts))
    assert found.fractions == oracle.count_bounds(configurations, meant(meaning, event), m, counts)


@given(st.integers(0, 3), st.integers(0, 3), st.integers(1, 4), st.sets(st.integers(0, 4)))
def test_bernoulli_counts_match_the_enumeration(successes, failures, m, counts):
    model = npi.Bernoulli(successes=successes, trials=successes + failures)
    intervals = [{True}] * successes + [{False, True}] + [{False}] * failures
    found = model.future(m).count(one_of(True)).probability(one_of(*counts))
    assert found.fractions == oracle.count_bounds([intervals], {True}, m, counts)


MODELS = [
    npi.Bernoulli(successes=0, trials=0),
    npi.Bernoulli(successes=3, trials=10),
    npi.Multinomial({"a": 4, "b": 1, "c": 0, "d": 2, "e": 7}),
    npi.Multinomial({"a": 4, "b": 1, "c": 0}, other="other"),
    npi.Multinomial({}, other="other"),
    npi.Multinomial({"a": 0, "b": 0, "c": 0}),
    npi.Ordinal({1: 0, 2: 3, 3: 0, 4: 1, 5: 2}),
    npi.Ordinal({"only": 2}),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_laws_and_value_semantics(model):
    check_model(model)
    check_model(model.future(4).count(one_of(model.outcomes[0])))
    copy = pickle.loads(pickle.dumps(model))
    assert (copy, hash(copy)) == (model, hash(model))
    assert [other == model for other in MODELS].count(True) == 1


def successes(n, s, m):
    return npi.Bernoulli(successes=s, trials=n).future(m).count(one_of(True))


def ends(*results):
    return [end for result in results for end in (result.lower, result.upper)]


def test_published_binary_tests():
    tails = {"<": ip.below, "<=": ip.at_most, ">": ip.above, ">=": ip.at_least}
    for row in published("bernoulli-binary-tests")["rows"]:
        sign = row["event"].strip("Y0123456789")
        event = tails[sign](int(row["event"].split(sign)[1]))
        found = successes(row["n"], row["s"], row["m"]).probability(event)
        assert ends(found) == pytest.approx(row["expected"], abs=1e-9)


def test_published_two_groups():
    events = {"A>B": ip.first_larger(), "A>=B": ~ip.second_larger()}
    for row in published("bernoulli-two-groups")["rows"]:
        pair = npi.TwoGroups(successes(*row["A"], row["m"]), successes(*row["B"], row["m"]))
        found = pair.probability(events[row["event"]])
        assert ends(found) == pytest.approx(row["expected"], abs=1e-9)
        assert found.method == "exact"


def test_published_total_correct():
    table = published("bernoulli-total-correct")
    inputs = table["inputs"]
    for row in table["rows"]:
        totals = [
            ip.independent(
                successes(inputs["nx"], x, row["mx"]), successes(inputs["ny"], y, row["my"])
            ).sum()
            for x, y in (inputs["test1_correct"], inputs["test2_correct"])
        ]
        pair = npi.TwoGroups(*totals)
        found = pair.probability(ip.first_larger()), pair.probability(~ip.second_larger())
        assert ends(*found) == pytest.approx(row["expected"], abs=1e-9)


def test_published_ordinal():
    for row in published("ordinal")["rows"]:
        found = npi.Ordinal(dict(enumerate(row["counts"], start=1))).probability(one_of(*row["L"]))
        assert found.fractions == tuple(map(Fraction, row["printed"]))


def test_next_trials_compare_with_real_ties():
    pair = npi.TwoGroups(npi.Bernoulli(successes=3, trials=4), npi.Bernoulli(successes=1, trials=4))
    assert pair.probability(ip.first_larger()).fractions == (Fraction(9, 25), Fraction(16, 25))
    assert pair.probability(~ip.second_larger()).fractions == (Fraction(21, 25), Fraction(24, 25))


def test_quantities_of_one_model_are_dependent():
    model = npi.Ordinal({"low": 2, "mid": 1, "high": 3})
    low, high = (model.future(4).count(one_of(label)) for label in ("low", "high"))
    for pair in ((low, high), (low, model.ranks())):
        with pytest.raises(ip.DependenceError):
            npi.TwoGroups(*pair)


def test_ordinal_events_and_ranks():
    model = npi.Ordinal({"low": 2, "mid": 0, "high": 1})
    assert model.at_least("mid") == one_of("mid", "high")
    assert model.at_most("mid") == one_of("low", "mid")
    assert model.ranks().probability(~one_of(1, 2)) == model.probability(one_of("high"))
    check_model(model.ranks())
    # The ranks lie in 1, 1, 1..3 and 3; those of the other group in 1..2 and 2..3.
    pair = npi.TwoGroups(model.ranks(), npi.Ordinal({"low": 0, "mid": 1, "high": 0}).ranks())
    assert pair.probability(ip.first_larger()).fractions == (Fraction(1, 8), Fraction(1, 2))


def test_a_category_not_seen_yet():
    counts = {"a": 5, "b": 3, "c": 2, "d": 0}
    known, unknown = npi.Multinomial(counts), npi.Multinomial(counts, other="?")
    assert known.probability(known.unseen).fractions == (0, Fraction(1, 10))
    assert unknown.probability(unknown.unseen).fractions == (0, Fraction(3, 10))
    assert unknown.probability(one_of("d")).fractions == (0, Fraction(1, 10))


def test_huge_counts_stay_exact():
    n = 2**53 - 2
    found = npi.Bernoulli(successes=n - 1, trials=n).probability(one_of(False))
    assert found.fractions == (Fraction(1, n + 1), Fraction(2, n + 1))


SCALE = ["low", "mid", "high"]
SEEN = ["high", "low", None, "high"]


@pytest.mark.parametrize(
    "column", [SEEN, np.array(SEEN), pd.Series(SEEN, dtype="string"), pl.Series(SEEN)], ids=type
)
def test_columns_of_labels(column):
    counts = {"low": 1, "mid": 0, "high": 2}
    assert npi.Ordinal.from_labels(column, SCALE, nan_policy="omit") == npi.Ordinal(counts)
    assert npi.Multinomial.from_labels(column, SCALE, nan_policy="omit") == npi.Multinomial(counts)
    assert npi.Multinomial.from_labels(column, nan_policy="omit") == npi.Multinomial(
        {"high": 2, "low": 1}, other="(other)"
    )
    assert npi.Bernoulli.from_labels(column, success="high", nan_policy="omit") == npi.Bernoulli(
        successes=2, trials=3
    )
    with pytest.raises(ip.InvalidValueError, match=r"labels\[2\] is missing"):
        npi.Multinomial.from_labels(column)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(SEEN, SCALE, ordered=True),
        pd.Series(pd.Categorical(SEEN, SCALE, ordered=True)),
        pl.Series(SEEN, dtype=pl.Enum(SCALE)),
    ],
    ids=type,
)
def test_categoricals_bring_their_categories(column):
    counts = {"low": 1, "mid": 0, "high": 2}
    assert npi.Ordinal.from_labels(column, nan_policy="omit") == npi.Ordinal(counts)
    assert npi.Multinomial.from_labels(column, nan_policy="omit") == npi.Multinomial(counts)


@pytest.mark.parametrize(
    "column",
    [
        [True, None, False, True],
        np.array([1, np.nan, 0, 1]),
        pd.Series([True, pd.NA, False, True], dtype="boolean"),
        pl.Series([1, None, 0, 1]),
        np.array([True, False, True]),
        np.ma.array([True, True, False, True], mask=[0, 1, 0, 0]),
        np.ma.array([1, 7, 0, 1], mask=[0, 1, 0, 0]),
    ],
    ids=type,
)
def test_columns_of_trials(column):
    model = npi.Bernoulli.from_labels(column, nan_policy="omit")
    assert (model.successes, model.trials) == (2, 3)


def test_trials_without_a_success():
    assert npi.Bernoulli.from_labels(["no", "no"], success="yes").counts == {False: 2, True: 0}
    assert npi.Bernoulli.from_labels([0, 0, 1], success=0).counts == {False: 1, True: 2}
    assert npi.Bernoulli.from_labels([]).trials == 0


def test_counts_from_a_counter_or_a_series():
    labels = ["a", "b", "a"]
    for counts in (Counter(labels), pd.Series(labels).value_counts()):
        assert npi.Multinomial(counts).counts == {"a": 2, "b": 1}


def test_long_tables_print_short():
    assert repr(npi.Ordinal(dict.fromkeys(range(1000), 1))).endswith("7: 1, … 992 more})")


OPEN = npi.Multinomial({"a": 1}, other="?")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: npi.Bernoulli(successes=5, trials=4), "successes must be between 0 and 4"),
        (lambda: npi.Bernoulli(successes=0.5, trials=4), "whole number"),
        (lambda: npi.Bernoulli.from_labels([1, 2, 1]), r"labels\[1\] is 2.*success="),
        (lambda: npi.Bernoulli.from_labels(["y", "n"], success="Y"), "not among the labels"),
        (lambda: npi.Multinomial(["a", "b"]), "Multinomial.from_labels"),
        (lambda: npi.Multinomial({}), "empty"),
        (lambda: npi.Multinomial({"a": -1}), r"counts\['a'\] must be at least 0"),
        (lambda: npi.Multinomial({"a": 0.4}), r"counts\['a'\] must be a whole number"),
        (lambda: npi.Multinomial({"a": 10**30}), "limit"),
        (lambda: npi.Multinomial({"a": 1, None: 1}), "position 1 of counts, None, is missing"),
        (lambda: npi.Multinomial(pd.Series([1, 2], index=["a", "a"])), "repeated"),
        (lambda: npi.Multinomial({"a": 1}, other="a"), "already a category"),
        (lambda: npi.Multinomial({"a": 1}, other=False), "not a switch"),
        (lambda: npi.Bernoulli.from_labels(["y"], success=["y"]), "success has a list"),
        (lambda: npi.Multinomial.from_labels(["a", "z"], ["a"]), r"labels\[1\] is 'z'"),
        (lambda: npi.Multinomial.from_labels(["a"], "ab"), "must list the categories"),
        (lambda: npi.Multinomial.from_labels(["a"], [["a"]]), "list at position 0"),
        (lambda: npi.Ordinal({}), "empty"),
        (lambda: npi.Ordinal(Counter("abca")), "order"),
        (lambda: npi.Ordinal(pd.Series(list("abb")).value_counts()), "order"),
        (lambda: npi.Ordinal({1: 1, 3: 1, 2: 1}), "position 2, 2, is out of order"),
        (lambda: npi.Ordinal.from_labels(SCALE), "pass categories="),
        (lambda: npi.Ordinal.from_labels(pd.Categorical(SCALE)), "pass categories="),
        (lambda: npi.Ordinal.from_labels(SCALE, set(SCALE)), "no order"),
        (lambda: npi.Ordinal({"a": 1}).at_least("z"), "'z' is not an outcome"),
        (lambda: OPEN.probability(one_of("z")), "'z' is not an outcome"),
        (lambda: OPEN.future(2).count(~one_of("z")), "'z' is not an outcome"),
        (lambda: OPEN.future(0), "m must be at least 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ip.ImpprobError, match=message):
        call()
