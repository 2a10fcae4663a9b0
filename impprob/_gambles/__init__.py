"""Gambles: real-valued functions of an outcome, whose expectation a model can bound."""
