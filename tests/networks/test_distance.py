import numpy as np
import pytest

from opbuild.testing.networks.distance import FARTHEST, relative_error


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        ([3, 4], [3, 4], 0),
        ([0, 0], [3, 4], 1),
        ([0, 0], [0, 0], 0),
        ([np.inf, np.nan, 1], [np.inf, np.nan, 2], 0.5),
        ([1e300], [2e300], 0.5),
        ([np.nan], [1], FARTHEST),
        ([1, 1], [[1, 1]], FARTHEST),
    ],
)
def test_the_error_is_relative_and_always_finite(actual, expected, error):
    assert relative_error(np.array(actual, float), np.array(expected, float)) == error
