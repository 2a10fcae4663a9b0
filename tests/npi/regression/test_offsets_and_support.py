"""What holds for all three regressions: large offsets, the support, and tables of intervals."""

import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import GammaRegressor, PoissonRegressor

from impprob import InvalidValueError, at_least, below, npi
from impprob.testing import check_model


def centred_line(x, y):
    x0, y0 = x[0], np.median(y)
    slope, constant = np.polyfit(x - x0, y - y0, 1)
    return lambda points: y0 + (constant + slope * (points - x0))


def refit(x, y, **options):
    return npi.RefitRegression(centred_line, x, y, **options)


def split(x, y, **options):
    return npi.SplitRegression(lambda x: x, x, y, **options)


EACH = pytest.mark.parametrize("build", [npi.Regression, refit, split])


@pytest.mark.parametrize(("build", "runs"), [(npi.Regression, 600), (split, 600), (refit, 60)])
@pytest.mark.parametrize("spread", [20, 1e9])
def test_a_large_offset_changes_no_interval_by_more_than_its_last_places(build, runs, spread):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(runs):
        x = rng.uniform(0, spread, 40).round()
        y = (1.7e15 + x + rng.normal(0, 2, 40)) - 1.7e15
        far = build(1.7e15 + x[1:], 1.7e15 + y[1:]).prediction_interval(1.7e15 + x[:1], 0.5)[0]
        near = npi.Regression if build is refit else build
        near = near(x[1:], y[1:]).prediction_interval(x[:1], 0.5)[0]
        last_places = 1 if build is refit else 0.126
        assert far.lower - 1.7e15 == pytest.approx(near.lower, abs=last_places)
        assert far.upper - 1.7e15 == pytest.approx(near.upper, abs=last_places)
        covered += far.lower <= 1.7e15 + y[0] <= far.upper
    # Floats this large are 0.25 apart, so a closed interval also holds the ties at its ends.
    assert covered / runs == pytest.approx(0.54, abs=1.5 / math.sqrt(runs))


RNG = np.random.default_rng(3)
X = RNG.uniform(0, 4, 19)
Y = np.abs(X + RNG.normal(size=19))


@EACH
@pytest.mark.parametrize("x0", [0.0, 2.0, 4.5, -30.0])
def test_a_support_moves_the_cut_points_beyond_it_to_its_edge(build, x0):
    high = math.ceil(Y.max())
    free, bounded = build(X, Y).at(x0), build(X, Y, support=(0, high))
    prediction = bounded.at(x0)
    check_model(prediction)
    assert (prediction.left.min(), prediction.right.max()) == (0, high)
    assert prediction.probability(below(0)).upper == 0
    assert prediction.probability(at_least(0)).lower == 1
    assert f"support=(0, {high})" in repr(bounded)
    if free.method == "exact":
        assert prediction.left == pytest.approx(free.left.clip(0, high), abs=1e-4)
        assert bounded.cut_points(x0) == pytest.approx(free.left[1:].clip(0, high), abs=1e-4)
    for level, side in (0.8, "both"), (0.99, "both"), (0.9, "upper"):
        many = bounded.prediction_interval([x0], level, side)[0]
        one = prediction.prediction_interval(level, side)
        assert (many.lower, many.upper) == pytest.approx((one.lower, one.upper), abs=1e-3)


@EACH
def test_a_positive_response_gets_no_negative_limit(build):
    assert build(X, Y).prediction_interval([0], 0.9).lower < 0
    assert build(X, Y, support=(0, math.inf)).prediction_interval([0], 0.9).lower == 0


@EACH
def test_a_response_beyond_the_support_is_named(build):
    with pytest.raises(InvalidValueError, match=r"y\[2\] is -1, outside the support"):
        build([1, 2, 3, 4], [1, None, -1, 2], support=(0, 9), nan_policy="omit")


@pytest.mark.parametrize("estimator", [PoissonRegressor(tol=1e-8), GammaRegressor(tol=1e-8)])
def test_a_fit_for_positive_responses_works_once_it_has_the_support(estimator):
    with pytest.raises(InvalidValueError, match="support="):
        npi.RefitRegression(estimator, X, Y).prediction_interval(2, 0.5)
    model = npi.RefitRegression(estimator, X, Y, support=(0, math.inf))
    interval = model.prediction_interval(2, 0.5)
    assert 0 < interval.lower < model.predict(2) < interval.upper < 4


def test_intervals_as_a_table_and_as_text():
    intervals = npi.Regression([1, 3, 5, 7], [1, 4, 3, 6]).prediction_interval([4, 20], 0.6)
    columns = intervals.to_dict()
    assert json.loads(json.dumps(columns)) == columns
    for row, interval in zip(pl.DataFrame(columns).to_dicts(), intervals, strict=True):
        assert row == interval.to_dict()
    assert pd.DataFrame(columns)["method"].tolist() == ["exact", "outer"]
    assert f"{intervals:.2f}".splitlines() == [
        "lower [2.30 -inf]",
        "upper [4.70 inf]",
        "level 0.60",
        "outer at 1 of 2 points",
    ]
    assert "at 1 of 2 points" in intervals._repr_html_()
    with pytest.raises(InvalidValueError, match="a flag for each"):
        npi.PredictionIntervals([1, 2], [3, 4], 0.9, [False])
