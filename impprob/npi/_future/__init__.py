"""Predictions about m future values."""
