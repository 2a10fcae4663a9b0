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


def test_fishers_test_at_half_power_misses_by_the_definition():
    """The mean lower bound over all data sets, from scipy alone, beside the true frequency."""
    k = np.arange(N + 1)
    rejects = np.array(
        [[stats.fisher_exact([[a, N - a], [b, N - b]], "greater")[1] <= 0.05 for b in k] for a in k]
    )
    x, y = (stats.binom.pmf(k, N, stats.norm.sf(cut)) for cut in (-0.5, 0.5))
    power = x @ rejects @ y
    # Row s is the repeat's fewest successes after s were seen, and row s + 1 its most.
    laws = np.array([k == 0, *(stats.betabinom.pmf(k, N, s, N + 1 - s) for s in k[1:]), k == N])
    surely, possibly = laws[:-1] @ rejects @ laws[1:].T, laws[1:] @ rejects @ laws[:-1].T
    mean_lower = x @ np.where(rejects, surely, 1 - possibly) @ y
    assert mean_lower > power**2 + (1 - power) ** 2 + 0.08
    (case,) = (case for case in STUDIES if "Fisher" in case.name)
    assert measure(case.run, "continuous", 300, "").lower == pytest.approx(mean_lower, abs=0.03)
