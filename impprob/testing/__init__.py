"""The laws that every model must obey, for testing your own."""

from impprob.testing._checks import LawViolation, check_model, parametrize_with_laws

__all__ = ["LawViolation", "check_model", "parametrize_with_laws"]
