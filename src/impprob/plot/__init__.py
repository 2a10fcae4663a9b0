"""Pictures of any model. Each takes `ax=` and returns the Axes; matplotlib loads on first use."""

from impprob.plot._bands import cdf, survival, two_groups, value_limits
from impprob.plot._probabilities import *  # noqa: F403
from impprob.plot._simplex import *  # noqa: F403
from impprob.plot._style import axes, padded_limits, plain_text

__all__ = ["axes", "cdf", "padded_limits", "plain_text", "survival", "two_groups", "value_limits"]
