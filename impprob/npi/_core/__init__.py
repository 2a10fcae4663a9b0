"""A(n), orderings and future values, on which the other NPI models rest."""
