"""Regression beside online-cp, which gives the same intervals, and the split method of crepes."""

import numpy as np
import scipy
from crepes import WrapRegressor
from matplotlib.figure import Figure
from online_cp import ConformalRidgeRegressor
from sklearn.linear_model import LinearRegression

from benchmarks.harness import Race, Scaling
from impprob import npi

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


def races():
    for n, p, points, goal in (30, 1, 1, None), (1000, 1, 1000, 25), (10_000, 10, 1000, 25):
        x, y, xs = data = rows(n, p, points)
        same = [(interval.lower, interval.upper) for interval in with_online_cp(x, y, xs[:3])]
        found = ours(x, y, xs[:3])
        np.testing.assert_allclose(np.column_stack([found.lower, found.upper]), same)
        work = f"Regression: fit to {n:,} × {p}, intervals at {points:,}"
        yield Race(
            work, lambda d=data: ours(*d), "online-cp", lambda d=data: with_online_cp(*d), goal
        )
        split = "crepes (split method, other intervals)"
        yield Race(work, lambda d=data: ours(*d), split, lambda d=data: with_crepes(*d))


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


def picture(model, xs):
    return npi.plot.regression(model, ax=Figure().subplots())


def scaling():
    large, medium = (100, 100_000, 1_000_000), (100, 10_000, 100_000)
    for what, prepare in {
        "1 covariate": from_raw_data(1),
        "10 covariates": from_raw_data(10),
        "studentised ridge": from_raw_data(3, ridge=1, studentised=True),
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
    for what, call, sizes in (
        ("prediction_interval", lambda model, xs: model.prediction_interval(0.5, LEVEL), medium),
        ("in_range", lambda model, xs: model.in_range(0.5), medium),
        ("predict, 1,000 points", lambda model, xs: model.predict(xs), medium),
        ("at", lambda model, xs: model.at(0.5), (10, 100, 1000)),
        ("cut_points", lambda model, xs: model.cut_points(0.5), (10, 100, 1000)),
    ):
        yield Scaling(f"RefitRegression.{what}", on_fitted(call, refitting), sizes)
