import numpy as np
import pytest

from impprob.toolkit._decimals import as_printed, sums_to_one


def printed(numbers):
    return numbers.astype(str).astype(float)


def any_bits():
    numbers = np.random.default_rng(0).integers(0, 2**32, 40_000).astype(np.uint32).view(np.float32)
    return numbers[~np.isnan(numbers)]


def around(centres):
    centres = np.float32(centres)
    return np.concatenate([np.nextafter(centres, 0), centres, np.nextafter(centres, np.inf)])


@pytest.mark.parametrize(
    "numbers",
    [
        any_bits(),
        around(2.0 ** np.arange(-149, 127)),
        around(10.0 ** np.arange(-44, 38)),
        np.float32(np.arange(-5000, 5000) / 100),
        np.float32(2**21 + np.arange(4000) / 4),  # halfway between two decimals
        np.float32(2**25 + np.arange(4000) * 4),  # a decimal on the edge of what rounds to it
        np.float32([0, -0.0, np.inf, -np.inf, np.nan, np.finfo(np.float32).max]),
        np.float32([[0.1, 0.2], [0.3, 0.7]]).T,
        np.array([0.1, 2.7], ">f4"),
        np.float32([]),
        np.float16([0.1, 1 / 3, 65504, np.nan]),
    ],
    ids=lambda numbers: str(numbers.size),
)
def test_short_floats_are_what_numpy_prints(numbers):
    assert np.array_equal(as_printed(numbers), printed(numbers), equal_nan=True)


@pytest.mark.parametrize("size", [3, 7, 1000])
def test_float32_masses_divided_by_their_sum_sum_to_one(size):
    weights = np.random.default_rng(size).random((50, size), np.float32)
    assert sums_to_one(as_printed(weights / weights.sum(axis=1, keepdims=True))).all()


@pytest.mark.parametrize("masses", [[0.333333] * 3, [0.5, 0.50000012345], [0.5, 0.6], [1e300, 0]])
def test_other_masses_get_no_more_room(masses):
    assert not sums_to_one(np.array(masses))
