"""Regression: the line of Coolen's 2015 talk, then a curve and a robust loss by refitting."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy

from impprob import above, npi

Curve = Callable[[np.ndarray], np.ndarray]


def decay(x: np.ndarray, y: np.ndarray) -> Curve:
    a, b = scipy.optimize.least_squares(lambda p: p[0] * np.exp(-p[1] * x) - y, [10, 0.3]).x
    return lambda points: a * np.exp(-b * points)


def huber_line(x: np.ndarray, y: np.ndarray) -> Curve:
    a, b = scipy.optimize.least_squares(lambda p: p[0] + p[1] * x - y, [0, 1], loss="huber").x
    return lambda points: a + b * points


def show(figures: Path) -> None:
    line = npi.Regression([1, 3, 5, 7], [1, 4, 3, 6])
    print("Four points: (1, 1), (3, 4), (5, 3), (7, 6)")
    for x0 in 4, 6, 10:
        print(f"  x = {x0}: cut points {line.cut_points(x0).round(3)}")
        print(f"    interval {line.prediction_interval(x0, 0.6)}")
        print(f"    P(Y > 5) = {line.at(x0).probability(above(5))}")
    print(f"  range for prediction: {line.prediction_range}")
    print(f"  beyond it, at x = 15: P(Y > 5) = {line.at(15).probability(above(5))}")
    ax = npi.plot.regression(line)
    ax.figure.savefig(figures / "regression.png")

    rng = np.random.default_rng(1)
    x, noise = rng.uniform(0, 8, 39), rng.standard_t(3, 39) / 3
    curve = npi.RefitRegression(decay, x, 10 * np.exp(-0.3 * x) + noise)
    print(f"Exponential decay at x = 4: {curve.prediction_interval(4, 0.9)}")

    y = x + noise
    y[x.argmax()] -= 30
    print("A line with one wild response, at x = 7:")
    print(f"  squared loss {npi.Regression(x, y).prediction_interval(7, 0.8)}")
    print(f"  Huber loss   {npi.RefitRegression(huber_line, x, y).prediction_interval(7, 0.8)}")
