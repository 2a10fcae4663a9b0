from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import impprob as ip
from impprob.toolkit import read_proportion, real_column, require_size
from impprob.toolkit._arrays import real_columns
from impprob.toolkit._labels import label_column


@pytest.mark.parametrize(
    "data",
    [
        [3, 1.0, Fraction(2)],
        (Decimal(3), np.int8(1), 2),
        np.array([[3], [1], [2]], np.float32),
        np.ma.array([3, 1, 2]),
        pd.Series([3, 1, 2], index=[9, 8, 7], dtype="Int64"),
        pd.Series([3, 1, 2], dtype="category"),
        pd.DataFrame({"a": [3, 1, 2]}),
        pl.Series([3, 1, 2]),
        pl.DataFrame({"a": [3.0, 1, 2]}),
        {"a": 3, "b": 1, "c": 2}.values(),
    ],
)
def test_columns_of_every_make(data):
    assert real_column(data, "x").tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    "data",
    [
        [3, None, 2],
        [3, pd.NA, 2],
        np.array([3, np.nan, 2]),
        np.ma.array([3, 99, 2], mask=[0, 1, 0]),
        np.ma.masked_invalid([3, np.inf, 2]),
        pd.Series([3, None, 2], dtype="Int64"),
        pd.Series([3, None, 2], dtype="Float64"),
        pl.Series([3, None, 2]),
    ],
)
def test_missing_entries(data):
    with pytest.raises(ip.InvalidValueError, match=r'x\[1\] is missing.*nan_policy="omit"'):
        real_column(data, "x", nan_policy="raise")
    assert real_column(data, "x", nan_policy="omit").tolist() == [3, 2]


@pytest.mark.parametrize(
    "data",
    [
        [0, 2**53 + 1],
        [0.5, 2**53 + 1],
        [0, 10**400],
        np.array([0, 2**53 + 1]),
        pd.Series([None, 2**53 + 1], dtype="Int64"),
        pl.Series([None, 2**53 + 1]),
    ],
)
def test_integers_that_floats_merge(data):
    with pytest.raises(ip.InvalidValueError, match=r"x\[1\].*cannot tell"):
        real_column(data, "x", nan_policy="omit")


def test_huge_floats_are_fine():
    assert real_column([1e300, 2**60], "x").tolist() == [1e300, 2.0**60]


def test_paired_columns():
    x, y = real_columns({"x": [1, None, 3, 4], "y": [5, 6, None, 8]}, nan_policy="omit")
    assert (x.tolist(), y.tolist()) == ([1, 4], [5, 8])
    with pytest.raises(ip.InvalidValueError, match="differ at position 1"):
        real_columns({"x": pd.Series([1, 2], [0, 1]), "y": pd.Series([1, 2], [0, 2])})


@pytest.mark.parametrize(
    ("data", "labels", "codes"),
    [
        (np.array([7, 2, 7]), (2, 7), [1, 0, 1]),
        (np.array([-7, 2, -7]), (-7, 2), [0, 1, 0]),
        (np.array([True, False]), (False, True), [1, 0]),
        (np.array([1.5, np.nan]), (1.5,), [0, -1]),
        (["b", 1, "b"], ("b", 1), [0, 1, 0]),
        (pd.Series(["b", None, "a"]), ("a", "b"), [1, -1, 0]),
        (pd.Series([2, None], dtype="Int64"), (2,), [0, -1]),
        (pd.Categorical(["a", None], categories=["z", "a"]), ("z", "a"), [1, -1]),
        (pl.Series(["a", None], dtype=pl.Enum(["z", "a"])), ("z", "a"), [1, -1]),
        (pl.Series(["b", "a"], dtype=pl.Categorical), ("a", "b"), [1, 0]),
        (np.ma.array([1, 2], mask=[0, 1]), (1,), [0, -1]),
    ],
)
def test_labels(data, labels, codes):
    found = label_column(data, "kinds", nan_policy="omit")
    assert (repr(found[0]), found[1].tolist()) == (repr(labels), codes)


def test_shares():
    assert read_proportion(1 - 0.9999, "a") == Fraction(1, 10_000)
    assert read_proportion(1 / 3, "a") == Fraction(1, 3)
    assert read_proportion(1e-20, "a") > 0
    assert read_proportion(1 - 2**-53, "a") < 1


def test_a_size_that_prints_like_its_limit_is_said_to_be_over_it():
    with pytest.raises(ip.TooLargeError, match="needs just over 1e"):
        require_size(10**7 + 1, 10**7, "values", "ask for fewer")
