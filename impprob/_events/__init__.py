"""Events: sets of outcomes, and their algebra."""
