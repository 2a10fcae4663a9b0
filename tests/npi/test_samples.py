import math
from decimal import Decimal

import numpy as np
import pytest

from impprob import InvalidTypeError, InvalidValueError, npi
from impprob.npi._samples import read_sample, require_one_scale

LINE = (-math.inf, math.inf)


def read(data, support=LINE, **options):
    return read_sample(data, "x", support, "raise", **options)


@pytest.mark.parametrize("trials", [0, 5000, 10**6])
def test_trials_become_zeros_and_ones(trials):
    model = npi.Bernoulli(successes=trials // 4, trials=trials)
    sample = read(model)
    assert (len(sample.values), sample.values.sum()) == (trials, trials // 4)
    assert (sample.support, sample.discrete, sample.sources) == ((0, 1), True, model.sources)


def test_a_model_brings_its_support():
    sample = read(npi.RealValued([3, 1, 2], (0, math.inf)), (-5, 5))
    assert (sample.values.tolist(), sample.support, sample.discrete) == ([1, 2, 3], (0, 5), False)
    scores = read(npi.Ordinal({0: 0, 5: 2, 10: 1}))
    assert (scores.values.tolist(), scores.support, scores.scale) == ([5, 5, 10], (0, 10), None)
    with pytest.raises(InvalidValueError, match="outside the support"):
        read(npi.RealValued([3, 1, 2]), (0, 2))


def test_text_categories_have_an_order_and_no_values():
    rating = npi.Ordinal({"poor": 1, "fair": 0, "good": 2})
    sample = read(rating, order_only=True)
    assert (sample.values.tolist(), sample.scale) == ([1, 3, 3], ("poor", "fair", "good"))
    with pytest.raises(InvalidTypeError, match="give each category a number"):
        read(rating)
    with pytest.raises(InvalidValueError, match="same categories"):
        require_one_scale({"x": sample.scale, "y": read(np.ones(2)).scale})


def test_other_models_are_refused():
    with pytest.raises(InvalidTypeError, match="Multinomial, which is not a sample"):
        read(npi.Multinomial({"a": 1, "b": 2}))


def test_a_model_reads_decimal_levels_as_numbers_as_a_column_does():
    model = npi.Ordinal({Decimal("0.5"): 3, Decimal("2.5"): 4})
    assert np.unique(npi.bootstrap(model, rng=0)).tolist() == [0.5, 2.5]
