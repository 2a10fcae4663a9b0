import pickle
from fractions import Fraction

import numpy as np
import pytest

from impprob import (
    BeliefFunction,
    CredalSet,
    DependenceError,
    ImpreciseDirichlet,
    InvalidValueError,
    LinearVacuous,
    SolverError,
    above,
    independent,
    npi,
    one_of,
)
from impprob.testing import check_model
from tests.finite.cases import KINDS, Bare, cases
from tests.oracles import credal as oracle


@pytest.mark.parametrize("kind", KINDS)
def test_it_conditions_every_vertex_that_allows_the_event(kind):
    for rng, model, points in cases(kind, 36):
        size = len(model.outcomes)
        for _ in range(2):  # the second round conditions a conditional model
            inside = (rng.random(size) < 0.7).tolist()
            event, points = one_of(*np.flatnonzero(inside)), oracle.conditioned(points, inside)
            if not points:
                with pytest.raises(InvalidValueError, match="upper probability 0"):
                    model.given(event)
                break
            model = model.given(event)
            gambles = rng.integers(-9, 10, (5, size)).tolist()
            lower = [float(oracle.lower(points, f)) for f in gambles]
            assert model.expectations(gambles).lower == pytest.approx(lower, abs=1e-11)
            if model.linear_constraints is not None:
                assert model.linear_constraints.lower_expectations(gambles) == pytest.approx(lower)
            found, first = model.probability(one_of(0)), [float(p[0]) for p in points]
            assert (found.lower, found.upper) == pytest.approx((min(first), max(first)), abs=1e-11)


@pytest.mark.parametrize("kind", KINDS)
def test_laws_and_dependence(kind):
    ((_, model, _),) = cases(kind, 1, sizes=[4])
    conditional = model.given(~one_of(0))
    check_model(conditional)
    assert pickle.loads(pickle.dumps(conditional)) == conditional
    with pytest.raises(DependenceError):
        independent(model, conditional)


def test_fractions_stay_exact():
    model = ImpreciseDirichlet({"a": 3, "b": 1, "c": 9}).given(one_of("a", "b"))
    assert model.probability(one_of("a")).fractions == (Fraction(1, 2), Fraction(5, 6))
    unseen = npi.Multinomial({"a": 3, "b": 0, "c": 0}).given(one_of("b"))
    assert unseen.probability(one_of("b")).fractions == (1, 1)


@pytest.mark.parametrize("tiny", [1e-6, 1e-15, 1e-40])
def test_rare_conditions(tiny):
    model = LinearVacuous({"a": tiny, "b": 3 * tiny, "c": 1 - 4 * tiny}, tiny)
    found = model.given(one_of("a", "b")).probability(one_of("a"))
    assert (found.lower, found.upper) == pytest.approx((1 / 5, 2 / 5), rel=1e-5)
    # One member makes the event rare and the other sure; both count alike.
    mixed = BeliefFunction({"a": tiny, "b": 3 * tiny, ("a", "c"): 1 - 4 * tiny})
    assert mixed.given(one_of("a", "b")).probability(one_of("a")).lower == pytest.approx(0.25)


def test_a_users_rounding_error_is_not_taken_for_a_probability():
    model = Bare(tuple("abc"), ((0.5, 0.5, 0), (0, 1 - 0.7 - 0.3, 1)))
    assert model.given(one_of("a", "b")).probability(one_of("a")).lower == pytest.approx(0.5)


def test_a_programme_conditions_on_a_rare_event_or_refuses():
    def conditional(tiny):
        lower, upper = (
            {one_of(0): tiny, one_of(1): tiny},
            {one_of(0): 2 * tiny, one_of(1): 3 * tiny},
        )
        return CredalSet.from_assessments(range(3), lower=lower, upper=upper).given(one_of(0, 1))

    found = conditional(1e-9).probability(one_of(0))
    assert (found.lower, found.upper) == pytest.approx((1 / 4, 2 / 3))
    with pytest.raises(SolverError, match="too little"):
        conditional(1e-11)


@pytest.mark.parametrize("tiny", [1e-11, 1e-12, 1e-13])
def test_a_mass_near_rounding_does_not_stop_the_solver(tiny):
    masses = {one_of(0): 0.3, one_of(1): 0.7, one_of(2): tiny}
    model = CredalSet.from_assessments(
        range(3),
        lower={event: 0.97 * p for event, p in masses.items()},
        upper={event: 1.03 * p for event, p in masses.items()},
    )
    found = model.given(one_of(0, 1)).probability(one_of(0))
    assert (found.lower, found.upper) == pytest.approx((0.291, 0.309), abs=1e-10)


def test_the_error_of_an_approximate_model_grows_under_a_condition():
    class Approximate(Bare):
        method, error = "approximate", 1e-4

    model = Approximate(tuple("abc"), ((0.1, 0.1, 0.8), (0.2, 0.1, 0.7)))
    assert model.expectation({"a": -2, "b": 0, "c": 8}).error == pytest.approx(1e-3)
    conditional = model.given(one_of("a", "b"))
    assert conditional.probability(one_of("a")).error == pytest.approx(5e-4)
    assert conditional.expectation({"a": 0, "b": 4, "c": 0}).error == pytest.approx(2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_scores_are_conditioned_exactly(kind):
    for _, model, points in cases(kind, 3, sizes=[4]):
        if kept := oracle.conditioned(points, [0, 1, 1, 1]):
            found = model.as_real().given(above(0)).expectation()
            truth = [float(bound(kept, range(4))) for bound in (oracle.lower, oracle.upper)]
            assert ([found.lower, found.upper], found.method) == (pytest.approx(truth), "exact")
