"""Models on finitely many outcomes that are not NPI."""

from impprob._credal._assessments import Assessments, SureLossError
from impprob._credal._belief import BeliefFunction
from impprob._credal._contaminated import ImpreciseDirichlet, LinearVacuous
from impprob._credal._set import CredalSet
from impprob._errors import SolverError
from impprob._linear import LinearConstraints

__all__ = [
    "Assessments",
    "BeliefFunction",
    "CredalSet",
    "ImpreciseDirichlet",
    "LinearConstraints",
    "LinearVacuous",
    "SolverError",
    "SureLossError",
]
