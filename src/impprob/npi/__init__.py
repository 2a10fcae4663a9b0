"""Nonparametric Predictive Inference."""
