"""The tests whose statistic is a count, so that its repeat is beta-binomial."""
