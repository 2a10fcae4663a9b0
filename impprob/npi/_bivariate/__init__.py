"""Dependent pairs: A(n) for each quantity, and a copula between them."""

from impprob.npi._bivariate._copulas import CopulaName
from impprob.npi._bivariate._model import Bivariate

__all__ = ["Bivariate", "CopulaName"]
