"""The rank-sum and signed-rank tests, by counting paths or by moments."""
