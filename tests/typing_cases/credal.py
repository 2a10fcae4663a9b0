from typing import assert_type

from impprob import (
    Assessments,
    BeliefFunction,
    CredalSet,
    FiniteModel,
    ImpreciseDirichlet,
    LinearVacuous,
    above,
    decide,
    npi,
    one_of,
    piecewise_linear,
    plot,
    table,
)

guess = LinearVacuous({"sun": 0.7, "rain": 0.3}, 0.1)
assert_type(guess, LinearVacuous[str])
assert_type(guess.given(one_of("sun")), FiniteModel[str])
assert_type(ImpreciseDirichlet({"a": 1, "b": 2}), ImpreciseDirichlet[str])
assert_type(BeliefFunction({("a",): 0.5, ("a", "b"): 0.5}), BeliefFunction[str])
assert_type(CredalSet.from_vertices(["a", "b"], [[0.5, 0.5]]), CredalSet[str])

on_events = {one_of("a"): 0.2}
assert_type(CredalSet.from_assessments(["a", "b"], lower=on_events), CredalSet[str])
mixed = Assessments(["a", "b"], lower={one_of("a"): 0.2, table({"a": 1, "b": 0}): 0.1})
assert_type(mixed.corrected(), Assessments[str])

profit = {q: piecewise_linear([0, q], [-q, q]) for q in range(1, 5)}
assert_type(decide.maximin(npi.RealValued([1, 2]), profit), decide.Choice[int])
assert_type(decide.hurwicz(guess, {"go": {"sun": 1, "rain": -1}, "stay": 0}), decide.Choice[str])

guess.given(above(3))  # type: ignore[arg-type]
decide.maximality(guess, profit)  # type: ignore[arg-type]
plot.simplex(npi.RealValued([1, 2]))  # type: ignore[arg-type]
