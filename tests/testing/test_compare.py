import numpy as np
import pytest

from opbuild.testing.compare import describe_mismatch, wrong_elements

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "is_wrong"),
    [
        ("float16", [NAN, 1], [1, 1], True),
        ("float16", [INF, 1], [1, 1], True),
        ("float16", [1, 1], [INF, 1], True),
        ("float16", [-INF, 1], [INF, 1], True),
        ("float16", [65504, 1], [INF, 1], False),
        ("float16", [-65504, 1], [INF, 1], True),
        ("float16", [NAN, INF, 1], [NAN, INF, 1], False),
        ("float16", [NAN, INF, 2], [NAN, INF, 1], True),
        ("float16", [1.005], [1], False),
        ("float16", [1.01], [1], True),
        ("float32", [0], [0.009], True),
        ("float32", [1e-9, 1], [0, 1], False),
        ("float64", [1e300, 0], [1e300, 1e300], True),
        ("int32", [1001], [1000], True),
        ("int64", [2**62 + 1], [2**62], True),
        ("int8", [0], [50], True),
        ("float32", [], [], False),
    ],
)
def test_default_tolerance(dtype, actual, expected, is_wrong):
    wrong = wrong_elements(np.array(actual, dtype), np.array(expected, dtype), dtype, None)
    assert wrong.any() == is_wrong


def test_a_mismatch_names_the_first_and_the_worst_element():
    actual, expected = np.array([[1, 5], [3, 9]]), np.array([[1, 2], [3, 4]])
    assert describe_mismatch("y", actual, expected, actual != expected) == (
        "2 of 4 elements differ from golden; first, y[0, 1] is 5, not 2; worst, y[1, 1] is 9, not 4"
    )


def test_an_all_zero_wide_softmax_fails():
    logits = np.random.default_rng(0).uniform(-1, 1, 50_000)
    softmax = (np.exp(logits) / np.exp(logits).sum()).astype(np.float16)
    assert wrong_elements(np.zeros_like(softmax), softmax, "float16", None).all()


def test_a_subnormal_may_round_to_either_neighbour_but_not_to_zero():
    step = np.finfo(np.float16).smallest_subnormal
    expected = np.array([47, 47, 47, 1], np.float16) * step
    actual = np.array([46, 48, 49, 0], np.float16) * step
    assert wrong_elements(actual, expected, "float16", None).tolist() == [False, False, True, True]
    assert wrong_elements(actual, expected, "float16", 0).all()


def test_a_correct_float16_sum_passes():
    rows = np.random.default_rng(0).uniform(-1, 1, (200, 1024)).astype(np.float16)
    partial = rows
    while partial.shape[1] > 1:
        partial = partial[:, ::2] + partial[:, 1::2]
    exact = rows.sum(axis=1, dtype=np.float64).astype(np.float16)
    assert not np.array_equal(partial[:, 0], exact)
    assert not wrong_elements(partial[:, 0], exact, "float16", None).any()
