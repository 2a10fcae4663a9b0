"""Models of a real-valued quantity."""
