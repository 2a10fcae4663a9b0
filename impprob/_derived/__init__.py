"""Real-valued models made from other models."""
