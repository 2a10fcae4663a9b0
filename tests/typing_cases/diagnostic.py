from fractions import Fraction
from typing import assert_type

import numpy as np

from impprob import (
    ArrayBounds,
    IntervalSet,
    LowerUpperProbability,
    RealModel,
    at_least,
    both,
    each,
    first_larger,
    npi,
)

test = npi.Diagnostic(healthy=[1, 2], diseased=np.array([3.0, 4.0]), diseased_is="lower")
assert_type(npi.Diagnostic.from_labels([1, 2], ["a", "b"], positive="b"), npi.Diagnostic)
assert_type(test.correct(2, m=(3, 4)), npi.TwoGroups)
assert_type(test.correct(2).probability(both(at_least(1), at_least(1))), LowerUpperProbability)
assert_type(test.best_threshold(npi.Youden()).thresholds, IntervalSet)
assert_type(test.best_threshold(npi.JointSuccess((5, 9), (0.5, Fraction(1, 3)))).value, float)
assert_type(test.best_threshold(lambda c: c.sensitivity * c.specificity), npi.BestThreshold)
assert_type(test.partial_auc((0, 0.1)), LowerUpperProbability)
assert_type(test.sensitivity(test.best_threshold()), LowerUpperProbability)
assert_type(test.specificity(np.array([1.0, 2.0])), ArrayBounds)
assert_type(test.predictive_values(2, 0.1).positive, LowerUpperProbability)
assert_type(test.predictive_values([1, 2], 0.1).positive, ArrayBounds)
npi.Diagnostic(healthy=npi.TerminatedTails([1, 2], lower=1.5), diseased=npi.RealValued([3]))

markers = npi.Markers({"a": [1, 2], "b": [4.5, 3]}, ["no", "yes"], positive="yes")
assert_type(markers["a"], npi.Diagnostic)
assert_type(markers.difference("a", "b", thresholds=(1, test.best_threshold())), RealModel)
assert_type(markers.combined({"a": 1, "b": 0.5}, copula="frank"), npi.Diagnostic)
assert_type(markers.combined(markers.best_weights()), npi.Diagnostic)

pair = npi.Bivariate([1, 2, 3], [2, 1, 3], "frank", support=((0, 5), (0, 5)))
assert_type(pair.first, npi.RealValued)
assert_type(pair.probability(first_larger()), LowerUpperProbability)
assert_type(pair.combine(np.maximum), RealModel)
assert_type(pair.combine(lambda x, y: x / y, increasing=(True, False)), RealModel)

three = npi.ThreeGroupDiagnostic(low=[1], middle=[2], high=[3])
assert_type((1.5, 2.5) in three.best_thresholds().thresholds, bool)
enough = each(at_least(1), at_least(1), at_least(1))
assert_type(three.correct((1, 2)).probability(enough), LowerUpperProbability)
assert_type(three.expected_correct(three.best_thresholds().pair).lower, float)

npi.Diagnostic([1], [2])  # type: ignore[call-arg]
npi.Diagnostic(healthy=[1], diseased=[2], diseased_is="auto")  # type: ignore[arg-type]
npi.Diagnostic.from_labels([1, 2], [0, 1])  # type: ignore[call-arg]
npi.JointSuccess(5, 0.5, bound="both")  # type: ignore[arg-type]
test.best_threshold("youden")  # type: ignore[arg-type]
test.correct(2).probability(at_least(1))  # type: ignore[arg-type]
three.correct((1, 2)).probability(at_least(1))  # type: ignore[arg-type]
three.counts(1.5)  # type: ignore[arg-type]
markers.difference("a", "b", thresholds=1)  # type: ignore[arg-type]
npi.Bivariate([1], [2], copula="gaussian")  # type: ignore[arg-type]
pair.probability(at_least(1))  # type: ignore[arg-type]
