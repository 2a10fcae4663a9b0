"""From a data frame with text, categories and missing entries to a table of intervals."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from impprob import npi

SIZES = ["small", "medium", "large"]


def deliveries(n: int) -> pd.DataFrame:
    """Simulated parcels. About one distance in ten was not recorded."""
    rng = np.random.default_rng(0)
    depot, size = rng.choice(["north", "south"], n), rng.integers(0, 3, n)
    km = rng.uniform(1, 40, n).round(1)
    hours = (0.2 + km / 20 + (depot == "south") + size / 2) * rng.lognormal(0, 0.3, n)
    return pd.DataFrame(
        {
            "depot": depot,
            "size": pd.Categorical.from_codes(size, SIZES),
            "km": np.where(rng.random(n) < 0.1, np.nan, km),
            "hours": hours.round(2),
        }
    )


def as_table(points: pd.DataFrame, intervals: npi.PredictionIntervals) -> pd.DataFrame:
    return points.assign(**intervals.to_dict()).round(2)


def show(figures: Path) -> None:
    data = deliveries(200)
    x, y, positive = data.drop(columns="hours"), data["hours"], (0, math.inf)
    new = pd.DataFrame(
        {"depot": ["north", "south", "south"], "size": SIZES, "km": [2.0, 25.0, None]}
    )
    print(data.head(4), end="\n\n")

    linear = npi.Regression(x, y, support=positive, nan_policy="omit")
    print(f"Least squares on the {linear.n} complete rows, with dummies for depot and size")
    print(f"{linear.coefficients:.3f}")
    print(as_table(new[:2], linear.prediction_interval(new[:2], 0.9)), end="\n\n")

    # A model of our own gets the frame as it is, so it can fill in the missing distances.
    usual = x["km"][:100].median()
    fitted = npi.Regression(x[:100].fillna({"km": usual}), y[:100])

    def hours(rows: pd.DataFrame) -> np.ndarray:
        return fitted.predict(rows.fillna({"km": usual}))

    split = npi.SplitRegression(hours, x[100:], y[100:], support=positive)
    print("A model that imputes, fitted to 100 rows and given the other 100")
    print(as_table(new, split.prediction_interval(new, 0.9)))
