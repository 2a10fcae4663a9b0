import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from impprob import FiniteModel, InvalidTypeError, InvalidValueError, LinearVacuous, npi, plot
from tests.finite.cases import KINDS, cases

CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def outline(model):
    return plot.simplex(model, ax=Figure().subplots()).lines[-1].get_xydata()


@pytest.mark.parametrize("kind", KINDS)
def test_the_outline_is_the_hull_of_the_vertices(kind):
    for rng, model, points in cases(kind, 4, sizes=[3]):
        directions = rng.normal(size=(2, 500))
        expected = (np.array(points, float) @ CORNERS @ directions).max(axis=0)
        assert (outline(model) @ directions).max(axis=0) == pytest.approx(expected, abs=2e-4)


def test_a_round_set_is_round():
    class Ball(FiniteModel):
        outcomes = (0, 1, 2)

        def lower_expectation(self, values):
            return values.mean() - 0.2 * np.linalg.norm(values - values.mean())

    radii = np.linalg.norm(outline(Ball()) - CORNERS.mean(axis=0), axis=1)
    assert radii == pytest.approx(0.2 / 2**0.5, abs=1e-4)


def test_models_share_one_triangle_and_labels_stay_text():
    counts = {r"$\bad$": 1, "_b": 2, "<c>": 3}
    ax = plot.simplex(npi.Multinomial(counts), ax=Figure().subplots(), label="_NPI")
    plot.simplex(LinearVacuous(dict.fromkeys(counts, 1 / 3), 0), ax=ax, label=r"$\bad$")
    ax.figure.savefig(io.BytesIO())
    assert (len(ax.texts), len(ax.get_legend().texts), ax.lines[-1].get_marker()) == (3, 2, "o")
    with pytest.raises(InvalidValueError, match="same outcomes"):
        plot.simplex(npi.Multinomial({"x": 1, "y": 1, "z": 1}), ax=ax)


def test_bad_input():
    with pytest.raises(InvalidValueError, match="2 outcomes"):
        plot.simplex(npi.Bernoulli(successes=1, trials=2))
    with pytest.raises(InvalidTypeError, match="FiniteModel"):
        plot.simplex(npi.RealValued([1]))
