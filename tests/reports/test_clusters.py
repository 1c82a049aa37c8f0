import numpy as np
import pytest

from opbuild.testing.clusters import describe_cluster, map_rows

INDEX = np.s_


@pytest.mark.parametrize(
    ("shape", "where", "text"),
    [
        ((4, 37), INDEX[:, -5:], "in the last 5 elements of each row"),
        ((4, 37), INDEX[:, 0], "in the first element of each row"),
        ((4, 37), INDEX[:, 8:16], "in elements 8 to 15 of each row"),
        ((5, 64), INDEX[3], "in row 3"),
        ((2, 5, 8), INDEX[:, -2:], "in the last 2 rows of each matrix"),
        ((100,), INDEX[-4:], "in the last 4 elements"),
        ((1, 100), INDEX[:, :16], "in the first 16 elements"),
        ((3, 5, 8), INDEX[1, :, 2:4], "in [1:2, :, 2:4]"),
        ((1000,), [n * (n + 1) // 2 for n in range(28)], "scattered in the first 379 elements"),
        ((1000,), [0, 37, 211, 360], ""),
        ((4, 4), INDEX[:], ""),
        ((4, 4), INDEX[1, 2], ""),
        ((), (), ""),
    ],
)
def test_regions_along_the_axes(shape, where, text):
    wrong = np.zeros(shape, bool)
    wrong[where] = True
    assert describe_cluster(wrong) == text


FLAT = np.arange(77 * 91)
COIN = np.random.default_rng(0).random(FLAT.size)


@pytest.mark.parametrize(
    ("wrong", "text"),
    [
        (FLAT.size - 100 <= FLAT, "in the last 100 elements of the flat tensor"),
        (FLAT % 128 >= 64, "in the last 64 elements of every 128"),
        (FLAT % 300 < 7, "in the first 7 elements of every 300"),
        ((FLAT % 128 >= 120) & (COIN < 0.2), "scattered in the last 8 elements of every 128"),
        (COIN < 0.003, "all over the tensor"),
        (COIN < 0.7, "all over the tensor"),
    ],
)
def test_regions_that_ignore_the_shape(wrong, text):
    assert describe_cluster(wrong.reshape(77, 91)) == text


@pytest.mark.parametrize("size", [71, 300, 5000])
def test_errors_at_random_places_get_no_pattern(size):
    random = np.random.default_rng(size)
    texts = {describe_cluster(random.random(size) < 0.72) for _ in range(300)}
    assert texts == {"all over the tensor"}


def test_a_small_map_has_a_cell_for_each_element():
    assert map_rows(np.array([[False, True, False], [False, False, True]])) == ["090", "009"]
    assert map_rows(np.array(True)) == ["9"]


def test_a_large_map_loses_no_error():
    wrong = np.zeros((3, 500, 1001), bool)
    wrong[0, 0, 0] = wrong[2, 100:] = True
    rows = map_rows(wrong)
    assert (len(rows), rows[0], rows[1], rows[-1]) == (24, "1" + "0" * 63, "0" * 64, "9" * 64)
