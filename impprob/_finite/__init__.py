"""Models with finitely many outcomes."""
