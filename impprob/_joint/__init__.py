"""Joint models of several quantities."""
