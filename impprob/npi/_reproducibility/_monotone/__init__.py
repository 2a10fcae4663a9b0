"""A user's own test, whose statistic is called on the ends of intervals."""
