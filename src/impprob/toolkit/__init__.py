"""Parts for people who write models: input checks, value semantics, printing, long runs."""

from impprob.toolkit._arrays import (
    complete_rows,
    is_missing,
    real_array,
    real_column,
    real_columns,
    require_aligned,
)
from impprob.toolkit._display import html_table, number_text, text_table
from impprob.toolkit._labels import declared_categories, label_column
from impprob.toolkit._loading import on_first_use
from impprob.toolkit._methods import weakest
from impprob.toolkit._runner import fixed_seed, run_chunks, run_draws
from impprob.toolkit._scalars import (
    choice,
    in_whole_units,
    real_number,
    require_size,
    share,
    share_slack,
    subtraction_slack,
    switch,
    tail_shares,
    whole_number,
)
from impprob.toolkit._support import read_support, require_in_support
from impprob.toolkit._types import (
    BoolArray,
    Closed,
    Column,
    Data,
    FloatArray,
    IntArray,
    Matrix,
    Method,
    NanPolicy,
    Number,
    Seed,
    Side,
)
from impprob.toolkit._values import Value, array_key, read_only

__all__ = [
    "BoolArray",
    "Closed",
    "Column",
    "Data",
    "FloatArray",
    "IntArray",
    "Matrix",
    "Method",
    "NanPolicy",
    "Number",
    "Seed",
    "Side",
    "Value",
    "array_key",
    "choice",
    "complete_rows",
    "declared_categories",
    "fixed_seed",
    "html_table",
    "in_whole_units",
    "is_missing",
    "label_column",
    "number_text",
    "on_first_use",
    "read_only",
    "read_support",
    "real_array",
    "real_column",
    "real_columns",
    "real_number",
    "require_aligned",
    "require_in_support",
    "require_size",
    "run_chunks",
    "run_draws",
    "share",
    "share_slack",
    "subtraction_slack",
    "switch",
    "tail_shares",
    "text_table",
    "weakest",
    "whole_number",
]
