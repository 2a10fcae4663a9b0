"""Nonparametric Predictive Inference: models that assume little beyond exchangeability."""

from impprob.npi import plot
from impprob.npi._bootstrap import *  # noqa: F403
from impprob.npi._categorical import *  # noqa: F403
from impprob.npi._censored import *  # noqa: F403
from impprob.npi._diagnostic import *  # noqa: F403
from impprob.npi._future._count import FutureCount
from impprob.npi._future._joint import JointCounts
from impprob.npi._future._mean import FutureMean
from impprob.npi._future._values import FutureValues
from impprob.npi._groups import *  # noqa: F403
from impprob.npi._real_valued import RealValued
from impprob.npi._regression import *  # noqa: F403
from impprob.npi._reproducibility import *  # noqa: F403
from impprob.npi._systems import *  # noqa: F403
from impprob.npi._two_groups import TwoGroups

__all__ = [
    "FutureCount",
    "FutureMean",
    "FutureValues",
    "JointCounts",
    "RealValued",
    "TwoGroups",
    "plot",
]
