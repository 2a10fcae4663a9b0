import math
from fractions import Fraction

import numpy as np
import pytest

import impprob as ip
from impprob import LowerUpperExpectation as E
from impprob import LowerUpperProbability as P


def test_complement_keeps_fractions_and_swaps_errors():
    assert P(Fraction(1, 5), Fraction(1, 2)).complement().fractions == (
        Fraction(1, 2),
        Fraction(4, 5),
    )
    sampled = P(0.1, 0.5, method="sampled", standard_errors=(0.01, 0.02))
    assert sampled.complement().standard_errors == (0.02, 0.01)
    assert sampled.fractions is None
    assert sampled.imprecision == 0.4


def test_printing():
    assert repr(P(1e-20, 0.9999999)) == "[1e-20, 0.9999999]"
    assert f"{P(0.25, 0.5, method='outer'):.0%}" == "[25%, 50%] (outer)"
    assert "[0.25, 0.5]" in P(0.25, 0.5)._repr_html_()


def test_expectation_arithmetic():
    assert -E(1, math.inf) == E(-math.inf, -1)
    assert (E(1, 3) - 1) / 2 == E(0, 1)
    assert 0 * E(-math.inf, math.inf) == E(0, 0)
    assert E(1, 2) - E(0, 5) == E(-4, 2, method="outer")
    assert E(math.inf, math.inf).imprecision == 0


@pytest.mark.parametrize("result", [P(0, 1), E(0, 1), ip.ArrayBounds(np.zeros(2), np.ones(2))])
def test_results_have_no_truth_value(result):
    with pytest.raises(TypeError, match="no truth value"):
        bool(result)


@pytest.mark.parametrize("ends", [(0.6, 0.5), (-0.1, 0.5), (0.5, 1.1), (math.nan, 1)])
def test_impossible_probabilities(ends):
    with pytest.raises(ip.InvalidValueError):
        P(*ends)
