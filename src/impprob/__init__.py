"""Imprecise probability: models that answer with a lower and an upper value."""

from impprob._errors import (
    DependenceError,
    ImpprobError,
    InvalidTypeError,
    InvalidValueError,
    TooLargeError,
    UnsupportedError,
)

__all__ = [
    "DependenceError",
    "ImpprobError",
    "InvalidTypeError",
    "InvalidValueError",
    "TooLargeError",
    "UnsupportedError",
]
