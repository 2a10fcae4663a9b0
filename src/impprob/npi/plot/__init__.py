"""Pictures that are particular to NPI. Each takes `ax=` and returns the Axes."""

from impprob.npi.plot._diagnostic import *  # noqa: F403
from impprob.npi.plot._intervals import intervals
from impprob.npi.plot._regression import *  # noqa: F403
from impprob.npi.plot._reproducibility import *  # noqa: F403
from impprob.npi.plot._survival import *  # noqa: F403

__all__ = ["intervals"]
