"""A quick version of the calibration study."""

from math import comb

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import POPULATIONS, STUDIES, N, all_of_eight, measure, outlive_a_fifth


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("case", [case for case in STUDIES if case.promised], ids=lambda c: c.name)
def test_frequencies_lie_between_the_mean_bounds(case, population):
    assert measure(case.run, population, 150, case.name).within


def test_a_fixed_event_on_many_future_values_misses_by_the_published_formula():
    """The study can fail, and this failure is the method's: the sum uses nothing of ours."""
    p = stats.norm.sf(-0.25)
    mean_lower = sum(stats.binom.pmf(k, N, p) * comb(k + 7, 8) for k in range(N + 1)) / comb(
        N + 8, 8
    )
    assert mean_lower > 3 * p**8
    found = measure(all_of_eight, "continuous", 2000, "published")
    assert not found.within
    assert found.lower == pytest.approx(mean_lower, abs=0.006)


def test_ties_turn_a_drawn_threshold_into_a_few_fixed_ones():
    beyond = 2 * stats.norm.sf([0.5, 1.5, 2.5])  # P(lifetime > t) for t = 0, 1, 2
    at = -np.diff(beyond, prepend=1)
    lowers = [comb(k + 3, 4) / comb(N + 4, 4) for k in range(N + 1)]
    mean_lower = at @ [stats.binom.pmf(range(N + 1), N, p) @ lowers for p in beyond]
    assert mean_lower > 1.15 * at @ beyond**4
    found = measure(outlive_a_fifth, "tied", 2000, "published")
    assert found.lower == pytest.approx(mean_lower, abs=0.008)
