"""Every distribution that scipy ships is a sound model, or is refused with the reason.

By default the slow families are tried on their probabilities alone, and only a few families are
converted to the newer interface. IMPPROB_THOROUGH=1, which takes many minutes, leaves nothing out.
"""

import os

import numpy as np
import pytest
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

import impprob as ip
from impprob.testing import check_model

THOROUGH = bool(os.environ.get("IMPPROB_THOROUGH"))
SLOW = {"kstwo", "levy_stable", "studentized_range"}  # scipy integrates or sums for each value
FAMILIES = {**dict(distcont + distdiscrete), "ksone": (10,)}
CASES = [
    pytest.param(name, shapes, id=name)
    for name, shapes in FAMILIES.items()
    if isinstance(name, str) and name != "vonmises" and (THOROUGH or name not in SLOW)
]
NEWER = {
    "Normal": {"mu": 1, "sigma": 2},
    "Uniform": {"a": 1, "b": 3},
    "Logistic": {},
    "Binomial": {"n": 5, "p": 0.3},
}
LEVELS = np.array([0.01, 0.3, 0.5, 0.9])

pytestmark = pytest.mark.filterwarnings(  # scipy's own, far out in a tail
    "ignore::scipy.integrate.IntegrationWarning", "ignore:Infinite values:RuntimeWarning"
)


@pytest.mark.parametrize(("name", "shapes"), CASES)
def test_a_classic_family(name, shapes):
    distribution = getattr(stats, name)(*shapes)
    model = ip.Precise(distribution)
    quantiles = model.quantile(LEVELS).lower
    assert (model.cdf(quantiles + 1e-6).lower >= LEVELS - 1e-9).all()
    assert (model.cdf(quantiles - 1e-6).lower <= LEVELS + 1e-9).all()
    assert model.cdf([-1e300, -1e30, 1e30, 1e300]).lower == pytest.approx([0, 0, 1, 1], abs=1e-9)
    mean = model.expectation()
    if mean.method == "outer":
        assert name in ("cauchy", "skewcauchy")  # which have no mean
    elif mean.method == "approximate" and np.isfinite(mean.lower):
        with np.errstate(over="ignore"):
            assert mean.lower == pytest.approx(distribution.expect(), abs=1e-5)
    check_model(model)


@pytest.mark.parametrize("name", sorted(SLOW))
def test_the_probabilities_of_a_slow_family(name):
    distribution = getattr(stats, name)(*FAMILIES[name])
    model, events = ip.Precise(distribution), [ip.between(0.3, 2)]
    assert model.probability(events[0]).lower == pytest.approx(np.ptp(distribution.cdf([0.3, 2])))
    check_model(model, events, law="conjugacy")


def test_the_one_family_that_is_refused():
    with pytest.raises(ip.InvalidValueError, match="circular"):
        ip.Precise(stats.vonmises(*FAMILIES["vonmises"]))


@pytest.mark.parametrize(("name", "shapes"), CASES if THOROUGH else CASES[::25])
def test_a_family_in_the_newer_interface(name, shapes):
    family = getattr(stats, name)
    parameters = dict(zip((family.shapes or "").replace(",", " ").split(), shapes, strict=True))
    try:
        distribution = stats.make_distribution(family)(**parameters)
    except (NotImplementedError, ValueError):
        pytest.skip("scipy cannot convert this family")
    check_model(ip.Precise(distribution), law=None if THOROUGH else "cdf_agrees")


@pytest.mark.parametrize("name", [name for name in NEWER if hasattr(stats, name)])
def test_a_newer_family(name):
    check_model(ip.Precise(getattr(stats, name)(**NEWER[name])))
