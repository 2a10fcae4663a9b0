"""Reading each kind of column, beside building the same model from float64."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import Race, Scaling
from impprob import npi

ROWS = (100, 10**5, 10**6)
LEVELS = [f"level {code}" for code in range(20)]


def floats(size):
    return np.random.default_rng(0).normal(size=size)


def codes(size):
    return np.random.default_rng(1).integers(0, len(LEVELS), size)


def ordered(size):
    return pd.Series(pd.Categorical.from_codes(codes(size), LEVELS, ordered=True))


def races():
    size = 10**6
    values, levels = floats(size), ordered(size)
    calls = {
        "float32": partial(npi.RealValued, values.astype(np.float32)),
        "a pandas categorical of numbers": partial(
            npi.RealValued, pd.Series(values.round(2), dtype="category")
        ),
        "an ordered pandas categorical of text": partial(npi.Groups, {"a": levels}),
        "a polars categorical of text": partial(
            npi.Multinomial.from_labels, pl.Series(LEVELS, dtype=pl.Categorical).gather(codes(size))
        ),
    }
    for kind, call in calls.items():
        yield Race(
            f"a model from 1,000,000 rows of {kind}",
            call,
            "RealValued from float64",
            partial(npi.RealValued, values),
            goal=1 / 3,
        )


def scaling():
    for kind, make in (("a list", list), ("pandas", pd.Series), ("polars", pl.Series)):
        yield Scaling(
            f"RealValued from {kind}",
            lambda size, make=make: partial(npi.RealValued, make(floats(size).tolist())),
            ROWS,
        )
    yield Scaling(
        "RealValued with counts=, about 10 to a row",
        lambda size: partial(npi.RealValued, floats(size), counts=codes(size)),
        ROWS,
    )
    yield Scaling(
        "Multinomial.from_labels with counts=",
        lambda size: partial(npi.Multinomial.from_labels, ordered(size), counts=codes(size)),
        ROWS,
    )
    yield Scaling(
        "Groups.from_labels on a declared order",
        lambda size: partial(npi.Groups.from_labels, ordered(size), floats(size) > 0),
        ROWS,
    )
