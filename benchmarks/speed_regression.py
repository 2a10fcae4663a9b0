"""Regression beside online-cp, and split regression beside crepes and MAPIE."""

from functools import partial

import numpy as np
import pandas as pd
import scipy
from crepes import WrapRegressor
from mapie.conformity_scores import AbsoluteConformityScore
from mapie.regression import SplitConformalRegressor
from matplotlib.figure import Figure
from online_cp import ConformalRidgeRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from benchmarks.harness import Race, Scaling
from impprob import npi
from impprob.npi.estimators import NPIRegressor

LEVEL = 0.9


def rows(n, covariates, points=1000):
    rng = np.random.default_rng(0)
    x, xs = rng.normal(size=(n, covariates)), rng.normal(size=(points, covariates))
    return x, x.sum(axis=1) + rng.standard_t(3, n), xs


def ours(x, y, xs, **options):
    return npi.Regression(x, y, **options).prediction_interval(xs, LEVEL)


def with_online_cp(x, y, xs):
    peer = ConformalRidgeRegressor(a=0, studentised=False)
    peer.learn_initial_training_set(np.column_stack([np.ones(len(x)), x]), y)
    return [peer.predict(row, epsilon=0.1) for row in np.column_stack([np.ones(len(xs)), xs])]


def with_crepes(x, y, xs):
    half, peer = len(y) // 2, WrapRegressor(LinearRegression())
    peer.fit(x[:half], y[:half])
    peer.calibrate(x[half:], y[half:])
    return peer.predict_int(xs, confidence=LEVEL)


def split(model, x, y, xs):
    return npi.SplitRegression(model, x, y).prediction_interval(xs, LEVEL)


def split_with_crepes(model, x, y, xs, *, signed):
    peer = WrapRegressor(model)
    peer.calibrate(x, y, cps=signed)
    return peer.predict_int(xs, confidence=LEVEL)


def split_with_mapie(model, x, y, xs):
    peer = SplitConformalRegressor(model, LEVEL, AbsoluteConformityScore(sym=False), prefit=True)
    return peer.conformalize(x, y).predict_interval(xs)[1][..., 0]


def split_races():
    """Each side calibrates and predicts with one fitted model, whose own time they all share."""
    forest = RandomForestRegressor(20, min_samples_leaf=5, random_state=0)
    for name, model, n in (
        ("linear model", LinearRegression(), 1000),
        ("linear model", LinearRegression(), 100_000),
        ("forest", forest, 1000),
    ):
        x, y, xs = rows(n + 1000, 5, n)
        data = model.fit(x[:1000], y[:1000]), x[1000:], y[1000:], xs
        found = split(*data)
        np.testing.assert_allclose(np.c_[found.lower, found.upper], split_with_mapie(*data))
        work, call = f"SplitRegression: {name}, {n:,} rows and intervals", partial(split, *data)
        yield Race(work, call, "MAPIE", partial(split_with_mapie, *data), 2)
        symmetric = partial(split_with_crepes, *data, signed=False)
        yield Race(work, call, "crepes (symmetric intervals)", symmetric, 1)
        if n <= 1000:
            yield Race(work, call, "crepes", partial(split_with_crepes, *data, signed=True), 1)


def races():
    for n, p, points, goal in (30, 1, 1, 1), (1000, 1, 1000, 25), (10_000, 10, 1000, 25):
        x, y, xs = data = rows(n, p, points)
        same = [(interval.lower, interval.upper) for interval in with_online_cp(x, y, xs[:3])]
        found = ours(x, y, xs[:3])
        np.testing.assert_allclose(np.column_stack([found.lower, found.upper]), same)
        work = f"Regression: fit to {n:,} × {p}, intervals at {points:,}"
        yield Race(
            work, lambda d=data: ours(*d), "online-cp", lambda d=data: with_online_cp(*d), goal
        )
        other = "crepes (split method, other intervals)"
        yield Race(work, lambda d=data: ours(*d), other, lambda d=data: with_crepes(*d))
    x, y, xs = data = rows(30, 1, 1)
    yield Race(
        "Regression: fit to 30 × 1, one interval with its exact lower and upper probability",
        partial(ours, x, y, xs.item()),
        "online-cp",
        partial(with_online_cp, *data),
    )
    yield from split_races()


def from_raw_data(covariates, change=lambda x, y, xs: (x, y, xs), **options):
    def prepare(n):
        data = change(*rows(n, covariates))
        return lambda: ours(*data, **options)

    return prepare


def on_fitted(call, build=npi.Regression):
    def prepare(n):
        x, y, xs = rows(n, 1)
        model = build(x[:, 0], y)
        return lambda: call(model, xs[:, 0])

    return prepare


def refitting(x, y):
    def line(x, y):
        slope, constant = scipy.linalg.lstsq(np.vander(x, 2), y)[0]
        return lambda points: constant + slope * points

    return npi.RefitRegression(line, x, y)


def splitting(x, y):
    return npi.SplitRegression(lambda points: points, x, y)


def with_levels(x, y, xs):
    def frame(values):
        site = pd.Categorical.from_codes(np.arange(len(values)) % 5, list("abcde"))
        return pd.DataFrame({"dose": values[:, 0], "site": site})

    return frame(x), y, frame(xs)


def wide_ridge(covariates):
    return partial(ours, *rows(100, covariates, 100), ridge=10)


def estimating(n):
    x, y, xs = rows(n, 3)
    return lambda: NPIRegressor(LinearRegression()).fit(x, y).predict_interval(xs, LEVEL)


def picture(model, xs):
    return npi.plot.regression(model, ax=Figure().subplots())


def scaling():
    large, medium = (100, 100_000, 1_000_000), (100, 10_000, 100_000)
    for what, prepare in {
        "1 covariate": from_raw_data(1),
        "10 covariates": from_raw_data(10),
        "studentised ridge": from_raw_data(3, ridge=1, studentised=True),
        "a frame with five levels": from_raw_data(1, with_levels),
        "heavy ties": from_raw_data(1, lambda *data: [np.rint(part) for part in data]),
        "points 1,000 times as spread": from_raw_data(1, lambda x, y, xs: (x, y, 1000 * xs)),
    }.items():
        yield Scaling(f"Regression: fit and 1,000 intervals, {what}", prepare, large, 1000)
    for what, call in {
        "Regression.at": lambda model, xs: model.at(0.5),
        "Regression.cut_points": lambda model, xs: model.cut_points(0.5),
        "Regression.in_range, 1,000 points": lambda model, xs: model.in_range(xs),
        "Regression.predict, 1,000 points": lambda model, xs: model.predict(xs),
        "Regression.prediction_range": lambda model, xs: model.prediction_range,
        "plot.regression": picture,
    }.items():
        yield Scaling(what, on_fitted(call), large)
    wide = "Regression: ridge on 100 rows and 100 intervals, by columns"
    yield Scaling(wide, wide_ridge, (500, 5000, 20_000), 1000)
    yield Scaling(
        "SplitRegression.at", on_fitted(lambda model, xs: model.at(0.5), splitting), large
    )
    yield Scaling("NPIRegressor: split fit and 1,000 intervals", estimating, large)
    for what, call, sizes in (
        ("prediction_interval", lambda model, xs: model.prediction_interval(0.5, LEVEL), medium),
        ("in_range", lambda model, xs: model.in_range(0.5), medium),
        ("predict, 1,000 points", lambda model, xs: model.predict(xs), medium),
        ("at", lambda model, xs: model.at(0.5), (10, 100, 1000)),
        ("cut_points", lambda model, xs: model.cut_points(0.5), (10, 100, 1000)),
    ):
        yield Scaling(f"RefitRegression.{what}", on_fitted(call, refitting), sizes)
