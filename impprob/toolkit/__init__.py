"""Parts for people who write models: input checks, value semantics, long runs and type aliases."""

from impprob.toolkit._arrays import real_column
from impprob.toolkit._runner import run_draws
from impprob.toolkit._scalars import read_proportion, require_size
from impprob.toolkit._types import (
    BoolArray,
    Data,
    FloatArray,
    IntArray,
    Method,
    NanPolicy,
    Number,
    Seed,
)
from impprob.toolkit._values import array_key, read_only

__all__ = [
    "BoolArray",
    "Data",
    "FloatArray",
    "IntArray",
    "Method",
    "NanPolicy",
    "Number",
    "Seed",
    "array_key",
    "read_only",
    "read_proportion",
    "real_column",
    "require_size",
    "run_draws",
]
