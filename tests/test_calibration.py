"""A quick version of the calibration study."""

from math import comb

import pytest
from scipy import stats

from benchmarks.calibration import POPULATIONS, STUDIES, N, all_of_eight, measure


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
