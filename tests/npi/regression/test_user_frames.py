"""A user's own model gets the user's own frame."""

import copy
import pickle

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from impprob import InvalidValueError, npi

RNG = np.random.default_rng(0)
Y = RNG.normal(size=12)
PANDAS = pd.DataFrame(
    {
        "text": ["a", "b", None] * 4,
        "kind": pd.Categorical([3, 1] * 6, categories=[3, 2, 1], ordered=True),
        "count": np.arange(12, dtype=np.int16),
        "nullable": pd.array([1, None] * 6, dtype="Int64"),
        "short": np.float32([0.1, np.nan] * 6),
        "flag": [True, False] * 6,
        "day": pd.date_range("2020", periods=12),
    },
    index=range(24, 0, -2),
)
POLARS = pl.from_pandas(PANDAS.drop(columns="kind")).with_columns(
    kind=pl.Series(["z", "x"] * 6, dtype=pl.Enum(["z", "y", "x"])),
    free=pl.Series(["u", "v"] * 6, dtype=pl.Categorical),
)
ARROW = pa.Table.from_pandas(PANDAS.drop(columns="kind"), preserve_index=False)


def types(frame):
    return list(frame.schema.types if isinstance(frame, pa.Table) else frame.dtypes)


def entries(frame):
    rows = nw.from_native(frame).rows()
    return [[None if pd.isna(entry) else entry for entry in row] for row in rows]


def spy(seen):
    def fit(x, y):
        seen.append(x)
        return lambda points: np.full(len(points["v"] if type(x) is dict else points), y.mean())

    return fit


@pytest.mark.parametrize("frame", [PANDAS, POLARS, ARROW], ids=["pandas", "polars", "arrow"])
@pytest.mark.parametrize("form", ["frame", "dict", "list"])
@pytest.mark.parametrize("row", [1, 2])
def test_a_refit_gets_the_types_and_entries_of_the_frame(frame, form, row):
    seen, before, table = [], copy.deepcopy(frame), nw.from_native(frame)
    point = dict(zip(table.columns, entries(frame)[row], strict=True))
    x0 = {"frame": table[row : row + 1].to_native(), "dict": point, "list": list(point.values())}
    model = npi.RefitRegression(spy(seen), frame, Y)
    assert model.in_range(x0[form]).all()
    assert {type(x) for x in seen} == {type(frame)}
    assert types(seen[0]) == types(seen[-1]) == types(frame)
    assert entries(seen[-1]) == [*entries(frame), entries(frame)[row]]
    assert frame.equals(before)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("value", [2.5, 300, None])
def test_a_new_value_is_never_cut_to_the_columns_integers(table, value):
    seen = []
    npi.RefitRegression(spy(seen), table({"k": np.arange(12, dtype=np.int8)}), Y).in_range([value])
    assert entries(seen[-1])[-2:] == [[11], [value]]


@pytest.mark.parametrize(
    "x",
    [
        pd.DataFrame({"g": pd.Categorical([1, 2, 3] * 30)}),
        pl.DataFrame({"g": ["1", "2", "3"] * 30}, {"g": pl.Categorical}),
        {"g": ["a", "b", "c"] * 30},
    ],
)
def test_a_one_hot_pipeline_sees_its_categories(x):
    columns = make_column_transformer((OneHotEncoder(sparse_output=False), [0]))
    model = npi.RefitRegression(make_pipeline(columns, LinearRegression()), x, [0, 10, 0] * 30)
    assert model.predict(x)[:3] == pytest.approx([0, 10, 0])


def by_type(frame):
    return [name for name in frame if frame[name].dtype == "category"]


def test_a_pipeline_that_selects_categories_by_type():
    columns = make_column_transformer((OneHotEncoder(), by_type), remainder="passthrough")
    x = pd.DataFrame({"g": pd.Categorical([1, 2, 3] * 30)})
    y = [0, 10, 0] * 30 + RNG.normal(size=90) / 10
    model = npi.RefitRegression(make_pipeline(columns, LinearRegression()), x, y)
    found, expected = (m.prediction_interval(2, 0.9) for m in (model, npi.Regression(x, y)))
    assert (found.lower, found.upper) == pytest.approx((expected.lower, expected.upper))
    assert pickle.loads(pickle.dumps(model)) == model
    with pytest.raises(InvalidValueError, match="has 4, which is not among the categories"):
        model.predict(4)
    x["g"] = x["g"].cat.add_categories(4)
    assert npi.RefitRegression(spy([]), x, y).in_range(4)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, lambda c: np.c_[c["a"]]])
def test_missing_covariates_are_left_to_a_model_that_takes_them(table):
    x = table({"a": [1.0, np.nan, *range(10)]})
    imputing = make_pipeline(SimpleImputer(strategy="constant"), LinearRegression())
    expected = npi.Regression([1, 0, *range(10)], Y).cut_points(0)
    assert npi.RefitRegression(imputing, x, Y).cut_points([np.nan]) == pytest.approx(expected)
    assert npi.SplitRegression(imputing.fit(x, Y), x, Y).n == 12

    plain = LinearRegression().fit(table({"a": np.arange(12.0)}), Y)
    for build in npi.RefitRegression, npi.SplitRegression:
        with pytest.raises(InvalidValueError, match=r'\[1\] is missing.*nan_policy="omit"'):
            build(plain, x, Y)
        model = build(plain, x, Y, nan_policy="omit")
        assert model.n == 11
        with pytest.raises(InvalidValueError, match=r"xs.*\[0\] is missing"):
            model.predict([np.nan])


def test_a_function_gets_a_dict_with_its_text():
    seen = []
    npi.RefitRegression(spy(seen), {"t": ["a", None] * 6, "v": range(12)}, Y).predict(["b", 1])
    assert seen[0]["t"].tolist() == ["a", None] * 6
    assert seen[0]["v"].dtype == float


def test_a_later_change_to_the_frame_changes_nothing():
    x = pd.DataFrame({0: np.arange(12.0), 1: Y**2})
    model = npi.RefitRegression(LinearRegression(), x, Y)
    before = model.predict([3, 1])
    x.iloc[:, 0] = 0.0
    assert model.predict([3, 1]) == before


@pytest.mark.parametrize("frame", [PANDAS, POLARS], ids=["pandas", "polars"])
def test_a_fitted_model_gets_the_very_frame(frame):
    seen = []
    model = npi.SplitRegression(lambda x: seen.append(x) or np.zeros(len(x)), frame, Y)
    model.prediction_interval(frame, 0.8)
    assert seen[0] is seen[1] is frame
    model.predict(frame[list(frame.columns)[::-1]])
    assert types(seen[2]) == types(frame)
    assert entries(seen[2]) == entries(frame)


@pytest.mark.parametrize("mark", [None, np.nan])
@pytest.mark.parametrize("point", [None, np.nan])
def test_a_missing_text_is_marked_as_the_frame_marks_it(mark, point):
    x, encoded = pd.DataFrame({"t": ["a", mark] * 6}), make_pipeline(OneHotEncoder(), Ridge(1e-9))
    assert npi.RefitRegression(encoded, x, Y).predict([point]) == pytest.approx([Y[1::2].mean()])
