"""NPI for a response that depends on covariates."""

from impprob.npi._regression._intervals import PredictionIntervals
from impprob.npi._regression._linear import Regression
from impprob.npi._regression._refit import RefitRegression

__all__ = ["PredictionIntervals", "RefitRegression", "Regression"]
