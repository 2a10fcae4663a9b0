"""Events, gambles, results, and the interface that every model has."""
