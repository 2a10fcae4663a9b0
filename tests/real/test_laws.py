"""The exported parts of an envelope refuse what would give wrong answers."""

import numpy as np
import pytest

import impprob as ip

LOW, HIGH = ip.Steps([0, 1], ip.Masses(2)), ip.Steps([2, 3], ip.Masses(2))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ip.Steps([3, 1, 2], ip.Masses(3)), r"values\[1\] is out of order"),
        (lambda: ip.Steps([1, 1], ip.Masses(2), np.array([1, 0])), "out of order"),
        (lambda: ip.Steps([1, np.nan], ip.Masses(2)), "NaN"),
        (lambda: ip.Steps([1, 2], ip.Masses(3)), "2 values, but 3 masses"),
        (lambda: ip.Steps([1, 2], [0.5, 0.5]), "Masses.read"),
        (lambda: ip.Steps([1, 2], ip.Masses(2), 7), "nudges must"),
        (lambda: ip.Masses(0), "size"),
        (lambda: ip.Masses(3, np.ones(2)), "3 numbers"),
        (lambda: ip.Masses(2, np.array([-1.0, 2])), "negative"),
        (lambda: ip.Masses(2, np.zeros(2)), "not all zero"),
        (lambda: ip.Masses.read([0.5, 0.6]), "sum to 1.1"),
        (lambda: ip.Envelope(HIGH, LOW), "swap"),
        (lambda: ip.Envelope(LOW, [2, 3]), "Law"),
        (lambda: ip.Envelope(LOW, HIGH, np.zeros(2)), "cut_points"),
    ],
)
def test_bad_parts(build, message):
    with pytest.raises(ip.ImpprobError, match=message):
        build()


def test_steps_keep_their_own_values():
    values = np.array([1.0, 2.0])
    law = ip.Steps(values, ip.Masses.read([0.25, 0.75]))
    values[0] = 5
    assert law.mass_below(np.array([1.0]), inclusive=True) == 0.25


@pytest.mark.parametrize("masses", [[0.1, 0.2, 0.7], [1 / 3] * 3])
def test_masses_in_float32(masses):
    assert ip.Masses.read(np.float32(masses)).probabilities == pytest.approx(masses, abs=1e-15)
