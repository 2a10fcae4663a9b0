"""Columns of true and false that need no reading."""

from typing import TypeGuard

import numpy as np

from impprob.toolkit import BoolArray


def is_flag_array(data: object) -> TypeGuard[BoolArray]:
    """Whether this is a plain row of booleans, in which nothing can be missing or masked."""
    return type(data) is np.ndarray and data.dtype == bool and data.ndim == 1
