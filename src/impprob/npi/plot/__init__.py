"""Pictures that are particular to NPI. Each takes `ax=` and returns the Axes."""

from impprob.npi.plot._intervals import intervals

__all__ = ["intervals"]
