from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

from impprob import ImpprobError, npi

X, Y = [1, 3, 5, 7], [1, 4, 3, 6]
LINE = npi.Regression(X, Y)
REFIT = npi.RefitRegression(lambda x, y: np.poly1d(np.polyfit(x, y, 1)), X, Y)


@pytest.mark.parametrize(("model", "edge"), [(LINE, 37 / 3), (REFIT, 13)])
def test_curves_band_and_range(model, edge):
    ax = npi.plot.regression(model, [4, 6, 20])
    curves = np.array([curve.get_ydata() for curve in ax.lines[:4]])
    assert curves[:, 1] == pytest.approx(LINE.cut_points(6))
    assert np.isnan(curves[:, 2]).all()
    band = ax.collections[0].get_paths()[0].vertices
    assert set(band[band[:, 0] == 4, 1]) == {2.3, 4.7}
    assert [patch.get_x() for patch in ax.patches] == pytest.approx([edge])
    assert "60% band" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_many_rows_get_bands_without_curves_and_names_stay_text():
    x, noise = np.random.default_rng(0).normal(size=(2, 99))
    ax = npi.plot.regression(npi.Regression({r"$\cost$": x}, x + noise))
    ax.figure.canvas.draw()
    assert (len(ax.lines), len(ax.collections)) == (1, 4)
    assert ax.get_xlabel() == r"\$\cost\$"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (LINE.at(4), {}, "must be a Regression"),
        (npi.Regression(np.vander(X, 2), Y, ridge=1), {}, "one covariate"),
        (npi.Regression(list("abab"), Y), {}, "one covariate that is a number"),
        (LINE, {"xs": [4]}, "two different values"),
        (LINE, {"levels": [95]}, "level"),
    ],
)
def test_bad_requests_are_refused(model, options, message):
    with pytest.raises(ImpprobError, match=message):
        npi.plot.regression(model, **options)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_named_columns_label_the_axes(table):
    frame = table({"dose": X, "$cost$": Y})
    for build in (
        npi.Regression,
        partial(npi.RefitRegression, LinearRegression()),
        partial(npi.SplitRegression, lambda x: np.asarray(x).ravel()),
    ):
        for x in frame["dose"], frame[["dose"]]:
            ax = npi.plot.regression(build(x, frame["$cost$"]), [2, 6], curves=False)
            assert (ax.get_xlabel(), ax.get_ylabel()) == ("dose", r"\$cost\$")
            plt.close(ax.figure)
