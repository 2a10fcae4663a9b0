import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy

from impprob import (
    BeliefFunction,
    CredalSet,
    ImpreciseDirichlet,
    InvalidTypeError,
    InvalidValueError,
    LinearConstraints,
    LinearVacuous,
    SolverError,
    one_of,
)
from impprob.testing import check_model
from tests.finite.cases import BUILT_IN, cases
from tests.oracles import credal as oracle


@pytest.mark.parametrize("kind", BUILT_IN)
def test_closed_form_programme_and_vertices_agree(kind):
    for rng, model, points in cases(kind, 18):
        gambles = rng.integers(-9, 10, (6, len(model.outcomes))).tolist()
        lower = [float(oracle.lower(points, f)) for f in gambles]
        upper = [float(oracle.upper(points, f)) for f in gambles]
        found = model.expectations(gambles)
        assert found.lower == pytest.approx(lower, abs=1e-12)
        assert found.upper == pytest.approx(upper, abs=1e-12)
        solved = model.linear_constraints.lower_expectations(gambles)
        assert solved == pytest.approx(lower, abs=1e-12)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_laws_and_value_semantics(kind):
    (_, model, _), (_, other, _) = cases(kind, 2, sizes=[4])
    check_model(model)
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model != other
    assert hash(copy) == hash(model)
    assert repr(copy).startswith(type(model).__name__)


def test_a_model_that_is_not_two_monotone_does_not_get_the_choquet_integral():
    model = CredalSet.from_vertices(list("abc"), [[0.5, 0, 0.5], [0, 1, 0]])
    check_model(model)
    choquet = sum(model.probability(top).lower for top in (one_of("b", "c"), one_of("c")))
    assert (choquet, model.two_monotone) == (0.5, False)
    assert model.expectation({"a": 0, "b": 1, "c": 2}).lower == 1
    assert model.as_real({"a": 0, "b": 1, "c": 2}).expectation().lower == 1


def test_many_outcomes_and_many_gambles():
    rng = np.random.default_rng(0)
    sets = [tuple(rng.choice(300, rng.integers(1, 40), replace=False).tolist()) for _ in range(200)]
    model = BeliefFunction(dict.fromkeys(sets, 1 / 200), range(300))
    gambles = rng.normal(size=(900, 300))
    expected = np.mean([gambles[:, members].min(axis=1) for members in sets], axis=0)
    assert model.expectations(gambles).lower == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
def test_programmes_ignore_the_unit(scale):
    model = CredalSet.from_assessments([0, 1, 2], lower={one_of(1): 0.2, one_of(2): 0.3})
    assert model.expectations([[0, scale, 2 * scale]]).lower[0] / scale == pytest.approx(0.8)


def test_small_probabilities_keep_their_digits():
    found = LinearVacuous({"fails": 1e-20, "works": 1}, 1e-19).probability(one_of("fails"))
    assert (found.lower, found.upper) == pytest.approx((1e-20, 1.1e-19), abs=0)


def test_dirichlet_answers_in_fractions():
    model = ImpreciseDirichlet.from_labels(
        ["a", "b", "a", None], list("abc"), s=1, nan_policy="omit"
    )
    assert model == ImpreciseDirichlet(pd.Series({"a": 2, "b": 1, "c": 0}), s=1)
    assert model.probability(one_of("c")).fractions == (0, Fraction(1, 4))
    assert model.probability(one_of("a", "b", "c")).fractions == (1, 1)


def test_focal_sets_are_merged_and_ordered():
    model = BeliefFunction({frozenset("ba"): 0.25, ("b", "a"): 0.25, "cc": 0.5, ("d",): 0})
    assert model.outcomes == ("a", "b", "cc", "d")
    assert model.masses == {("a", "b"): 0.5, ("cc",): 0.5}


def test_vertices_are_copied():
    rows = np.array([[0.5, 0.5]])
    model = CredalSet.from_vertices(["a", "b"], rows)
    rows[0] = 1, 0
    assert model.probability(one_of("a")).upper == 0.5


def test_a_solver_failure_is_never_a_number(monkeypatch):
    with pytest.raises(SolverError):
        CredalSet.from_constraints([0, 1], LinearConstraints.from_bounds(np.eye(2), [0.6, 0.6]))
    model = CredalSet.from_assessments([0, 1], lower={one_of(0): 0.5})
    failed = scipy.optimize.OptimizeResult(status=1, message="Iteration limit.", x=np.ones(3))
    monkeypatch.setattr(scipy.optimize, "linprog", lambda *_, **__: failed)
    with pytest.raises(SolverError, match="Iteration limit"):
        model.probability(one_of(0))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: LinearVacuous({"a": 0.5}, 0.1), InvalidValueError, "sum to 0.5"),
        (lambda: LinearVacuous({"a": 2, "b": -1}, 0.1), InvalidValueError, r"masses\['b'\]"),
        (lambda: LinearVacuous({"a": np.nan}, 0.1), InvalidValueError, r"masses\['a'\]"),
        (lambda: LinearVacuous({"a": 1}, 1.5), InvalidValueError, "epsilon"),
        (lambda: LinearVacuous([0.5, 0.5], 0.1), InvalidTypeError, "mapping"),
        (lambda: LinearVacuous({}, 0.1), InvalidValueError, "empty"),
        (lambda: ImpreciseDirichlet({}), InvalidValueError, "empty"),
        (lambda: ImpreciseDirichlet({"a": 1.5}), InvalidValueError, r"counts\['a'\]"),
        (lambda: ImpreciseDirichlet({"a": 1}, s=0), InvalidValueError, "s must"),
        (lambda: ImpreciseDirichlet.from_labels(["a"]), InvalidValueError, "categories"),
        (lambda: BeliefFunction({(): 1}), InvalidValueError, "empty set"),
        (lambda: BeliefFunction({"a": 1}, ["b"]), InvalidValueError, "'a', which is not"),
        (lambda: CredalSet([0], [[1]]), InvalidTypeError, "from_vertices"),
        (lambda: CredalSet.from_vertices([0, 0], [[1, 0]]), InvalidValueError, "repeated"),
        (lambda: CredalSet.from_vertices({0, 1}, [[1, 0]]), InvalidTypeError, "no order"),
        (lambda: CredalSet.from_vertices([0, 1], [[1]]), InvalidValueError, "2 outcomes"),
        (lambda: CredalSet.from_vertices([0, 1], []), InvalidValueError, "empty"),
        (lambda: CredalSet.from_vertices([0], [[1], [2]]), InvalidValueError, r"rows\[1\] sums"),
        (
            lambda: CredalSet.from_vertices(["a", "b"], pd.DataFrame({"b": [1], "a": [0]})),
            InvalidValueError,
            "order of outcomes",
        ),
    ],
)
def test_bad_input(make, error, message):
    with pytest.raises(error, match=message):
        make()
