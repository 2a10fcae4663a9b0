from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from impprob import ImpprobError, InvalidValueError, npi

COLUMNS = {"age": [1.0, 3, 5, 7, 8, 2], "dose": [2.0, 1, 4, 3, 9, 5]}
X, Y = np.column_stack(list(COLUMNS.values())), [1, 4, 3, 6, 7, 2]
PLAIN = npi.Regression(X, Y)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_are_matched_by_name(table):
    model = npi.Regression(table(COLUMNS), Y)
    shuffled = {"note": ["a", "b"], "dose": [3, 4], "age": [5, 2]}
    expected = PLAIN.prediction_interval([[5, 3], [2, 4]], 0.5)
    assert model.names == ("age", "dose")
    for xs in pd.DataFrame(shuffled), pl.DataFrame(shuffled), shuffled, [[5, 3], [2, 4]]:
        assert model.prediction_interval(xs, 0.5) == expected
    for x0 in {"dose": 3, "age": 5}, pd.DataFrame(shuffled).iloc[0], [5, 3]:
        assert model.at(x0) == PLAIN.at([5, 3])
    for x0 in {"age": 5}, pd.Series({"age": 5, "height": 3}):
        with pytest.raises(InvalidValueError, match="column 'dose'"):
            model.at(x0)


def test_a_named_series_is_one_covariate():
    frame = pd.DataFrame(COLUMNS)
    model, plain = npi.Regression(frame["dose"], Y), npi.Regression(COLUMNS["dose"], Y)
    for xs in frame, frame["dose"], frame[["dose"]], X[:, 1:], iter(COLUMNS["dose"]):
        assert model.predict(xs) == pytest.approx(plain.predict(COLUMNS["dose"]))
    assert model.at(frame.iloc[2]) == plain.at(4)


@pytest.mark.parametrize("table", [pd.DataFrame, np.array])
def test_incomplete_rows_can_be_omitted(table):
    x = table(np.vstack([X, [np.nan, 1], [1, 1]]))
    model = npi.Regression(x, [*Y, 1, None], nan_policy="omit")
    assert model.at([5, 3]) == PLAIN.at([5, 3])


def line(x, y):
    return lambda points: y.mean() + (points["a"] if isinstance(points, dict) else points)


@pytest.mark.parametrize(
    "build",
    [npi.Regression, partial(npi.RefitRegression, line), partial(npi.SplitRegression, line(0, X))],
)
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, np.nan, 3], [1, 2, 3], r"x\[1\] is missing.*omit"),
        ({"a": [1, 2, None]}, [1, 2, 3], r"x\['a'\]\[2\] is missing"),
        ([1, 2, 3], [1, np.inf, 3], r"y\[1\] is inf"),
        ([[1, 2], [3, "4"]], [1, 2], r"x\[1, 1\] is text"),
        ([1, 2, 3], [1, 2], "x has 3, y has 2"),
        (pd.Series([1, 2, 3]), pd.Series([1, 2, 3], index=[0, 2, 1]), "differ at position 1"),
        (pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2], index=[1, 0]), "differ at position 0"),
        (pd.DataFrame(X, columns=["a", "a"]), Y, "two columns named 'a'"),
        ({"t": pd.date_range("2020", periods=6)}, Y, "dates"),
        (X, X, "single column"),
        (X[None].tolist(), Y, "shape"),
        (3, Y, "single value"),
        ({}, Y, "no columns"),
        ([], [], "too few rows"),
    ],
)
def test_bad_rows_are_refused(build, x, y, message):
    with pytest.raises(ImpprobError, match=message):
        build(x, y)


SECONDS = 1.7e9 + X[:, 0]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (
            {**COLUMNS, "sum": X.sum(axis=1) / 3},
            r"'sum'\] is collinear with x\['age'\], x\['dose'\];",
        ),
        ({"days": SECONDS / 86400, "dose": X[:, 1], "s": SECONDS}, r"collinear with x\['days'\];"),
        (np.column_stack([X, np.full(6, 0.1)]), r"x\[:, 2\] is constant"),
        (np.vander(X[:, 0], 6)[:, :5], "too few rows: 6 coefficient"),
    ],
)
def test_a_design_that_needs_ridge_says_why(x, message):
    with pytest.raises(InvalidValueError, match=message):
        npi.Regression(x, Y)
    assert npi.Regression(x, Y, ridge=1).in_range(x).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: npi.Regression(X, Y, ridge=-1), "ridge"),
        (lambda: npi.Regression([0, 0, 0], [1, 2, 3], intercept=False), "zero in every row"),
        (lambda: PLAIN.at(3), "2 covariate"),
        (lambda: PLAIN.at(X), "6 points"),
        (lambda: PLAIN.at({"a": 1, "b": 2}), "no names"),
        (lambda: PLAIN.at([1, 1e200]), "too far"),
        (lambda: PLAIN.in_range([[1, 2], [3, np.nan]]), r"xs\[1, 1\]"),
        (lambda: PLAIN.prediction_interval(X, 90), "level"),
        (lambda: PLAIN.prediction_interval(X, 0.9, "left"), "side"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(InvalidValueError, match=message):
        call()
