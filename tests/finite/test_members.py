"""The optional members that consumers trust, and results as plain values."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import impprob as ip
from impprob._algebra._model import choquet_integral
from tests.finite.cases import KINDS, bare, cases
from tests.oracles import credal as oracle


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not bare])
def test_vertices_span_the_credal_set(kind, conditional):
    for rng, model, points in cases(kind, 10, sizes=[1, 2, 3, 4, 4]):
        if conditional and (kept := oracle.conditioned(points, [k > 0 for k in model.outcomes])):
            model, points = model.given(~ip.one_of(0)), kept
        rows = rng.normal(size=(len(model.outcomes), 200))
        truth = (np.array(points, float) @ rows).min(axis=0)
        assert (model.vertices @ rows).min(axis=0) == pytest.approx(truth, abs=1e-9)


def test_vertices_are_none_where_many_or_unknown():
    ((_, unknown, _),) = cases(bare, 1, sizes=[3])
    assert unknown.vertices is None
    assert ip.CredalSet.from_assessments(range(30), upper={ip.one_of(0): 0.5}).vertices is None
    assert len(ip.ImpreciseDirichlet(dict.fromkeys(range(30), 1)).vertices) == 30


def test_scores_know_whether_one_member_attains_every_tail():
    ordered = ip.CredalSet.from_vertices(range(3), [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]])
    crossing = ip.CredalSet.from_vertices(range(3), [[0.5, 0, 0.5], [0, 1, 0]])
    assert ordered.as_real().attains_envelope
    assert not crossing.as_real().attains_envelope


def test_outcomes_with_one_score_are_pooled():
    model = ip.CredalSet.from_assessments(["a", "b", "c"], upper={ip.one_of("a"): 0.2})
    scores = model.as_real({"a": 5, "b": 1, "c": 1}).finite_form
    assert scores.outcomes == (1, 5)
    assert scores.linear_constraints.lower_expectations([[1, 0]]) == pytest.approx([0.8])
    assert scores.probability(ip.one_of(5, 7)).upper == pytest.approx(0.2)


@pytest.mark.parametrize("masses", [[0.1, 0.2, 0.7], [1 / 3] * 3])
def test_float32_masses(masses):
    narrow = np.float32(masses)
    for model in (
        ip.LinearVacuous(dict(enumerate(narrow)), 0),
        ip.LinearVacuous(pd.Series(narrow), 0),
        ip.BeliefFunction(dict(enumerate(narrow))),
        ip.CredalSet.from_vertices(range(3), narrow[None]),
        ip.CredalSet.from_vertices(range(3), [list(narrow)]),
    ):
        assert model.probability(ip.one_of(0)).lower == pytest.approx(masses[0], abs=1e-15)
    constraints = ip.LinearConstraints.from_focal_sets(3, [[0], [1], [2]], narrow)
    assert constraints.lower_expectations([[1, 0, 0]]) == pytest.approx(masses[:1])


def test_aggregated_labels():
    found = ip.ImpreciseDirichlet.from_labels(list("aba"), list("abc"), counts=[4, 3, 1])
    assert found == ip.ImpreciseDirichlet({"a": 5, "b": 3, "c": 0})


def test_assessments_export_and_format():
    stated = ip.Assessments(
        ["a", "<b>"], lower={ip.one_of("a"): 0.126}, upper={ip.table({"a": 2, "<b>": 0}): 1}
    )
    assert json.loads(json.dumps(stated.to_dict())) == {
        "subject": ["P({'a'})", "E(table({'a': 2.0, '<b>': 0.0}))"],
        "side": ["lower", "upper"],
        "bound": [0.126, 1.0],
    }
    assert "≥  0.13" in f"{stated:.2f}"
    assert "<b>" not in stated._repr_html_()


def test_the_choquet_integral_keeps_fractions_and_rare_losses():
    assert choquet_integral([0, 3, 4], lambda i: Fraction(1, 2 * i)) == Fraction(7, 4)
    assert choquet_integral([-1e20, 1], lambda i: 1.0, lambda i: 2e-20) == pytest.approx(-1)
    with pytest.raises(ip.InvalidValueError, match="sort them"):
        choquet_integral([1, 0], lambda i: 0.5)


@pytest.mark.parametrize(
    "build",
    [
        lambda: ip.LinearConstraints(1, 2, 3),
        lambda: ip.LabelSet("ab"),
        lambda: ip.Interval(3, 1, True, True),
        lambda: ip.TupleEvent(2, ((ip.above(1),),)),
        lambda: ip.PredictionInterval(0, 1, 0.9),
        lambda: ip.PredictionInterval(2, 1, ip.LowerUpperProbability(0, 1)),
        lambda: ip.RandomIntervals([0], [1], error=-1),
        lambda: ip.RandomIntervals([0], [1], error=0.1, draws=5),
    ],
)
def test_exported_constructors_validate(build):
    with pytest.raises((ip.InvalidValueError, ip.InvalidTypeError)):
        build()


@pytest.mark.parametrize("outcome_type", [float, np.float32])
@pytest.mark.parametrize("label_type", [float, np.float32])
def test_a_float32_outcome_is_the_decimal_that_it_prints_as(outcome_type, label_type):
    masses = {outcome_type(0.1): 0.25, outcome_type(0.2): 0.75}
    low, high = label_type(0.1), label_type(0.2)
    for model in ip.LinearVacuous(masses, 0), ip.BeliefFunction(masses):
        assert model.probability(ip.one_of(low)).lower == 0.25
        assert model.expectation({low: 4, high: 0}).upper == 1
