"""Models on finitely many outcomes that are not NPI."""

from impprob._errors import SolverError
from impprob._linear import LinearConstraints

__all__ = ["LinearConstraints", "SolverError"]
