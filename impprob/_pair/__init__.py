"""The joint model of two unrelated quantities."""
