"""The vendor's distributions and thresholds, and what opbuild never lets them excuse."""

import numpy as np
import pytest

from opbuild.model.diagnostic import Location
from opbuild.testing.failure import CaseFailure
from opbuild.testing.vendor.data import drawn
from opbuild.testing.vendor.files import CaseNames
from opbuild.testing.vendor.precision import ErrorThreshold, RelativeStandard, check_output

AT = Location("cases.json")
LOOSE = RelativeStandard(0.99, 0.99, None)
USUAL = ErrorThreshold(0.01, 0.05)


def draw(distribution, value_range, dtype="float32"):
    return drawn(np.random.default_rng(0), (20_000,), dtype, distribution, value_range, AT)


@pytest.mark.parametrize(
    ("distribution", "value_range", "least", "mean", "greatest"),
    [
        ("uniform", (2, 4), 2, 3, 4),
        ("normal", (5, -1), 0, 5, 10),
        ("laplace", (5, 0.1), 3, 5, 7),
        ("beta", (1, 3), 0, 0.25, 1),
        ("triangular", (1, 1), 1, 1, 1),
        ("relu", (-1, 1), 0, 0.25, 1),
        ("sigmoid", (-3, 3), 0, 0.5, 1),
        ("tanh", (-9, 9), -1, 0, 1),
        ("softmax", (999, 1000), 0, 1 / 20_000, 1e-3),
    ],
)
def test_distribution(distribution, value_range, least, mean, greatest):
    values = draw(distribution, value_range)
    assert least <= values.min() <= values.max() <= greatest
    assert values.mean() == pytest.approx(mean, rel=0.03, abs=0 if mean else 0.03)


def test_integers_are_truncated_and_bools_ignore_the_range():
    assert set(draw("uniform", (0.1, 3), "int32")) == {0, 1, 2}
    assert set(draw("uniform", (0.1, 1), "bool")) == {False, True}


@pytest.mark.parametrize("arguments", [("unifrom", (0, 1)), ("uniform", (0, float("inf")))])
def test_data_that_cannot_be_drawn(arguments):
    with pytest.raises(CaseFailure):
        draw(*arguments)


@pytest.mark.parametrize(
    ("standard", "dtype", "actual", "expected", "count", "passes"),
    [
        (None, "int8", 0, 50, 100, False),
        (None, "int32", 1001, 1000, 1, False),
        (RelativeStandard(0, 0.03, None), "uint8", 49, 50, 100, True),
        (RelativeStandard(0, 0, None), "float16", 0.1, 0.1, 100, True),
        (LOOSE, "float32", np.nan, 1, 1, False),
        (LOOSE, "float32", np.inf, 1, 1, False),
        (RelativeStandard(0, 0.99, None), "float32", 1, np.inf, 1, False),
        (RelativeStandard(0, 0, 0.1), "float32", np.nan, np.nan, 100, True),
        (RelativeStandard(0.001, 1, 1), "int8", 0, 50, 1, False),
        (RelativeStandard(0.001, 1, 1), "int8", 51, 50, 100, True),
        (ErrorThreshold(1, 0), "int32", 0, 50, 100, False),
        (USUAL, "float32", np.nan, 1, 1, False),
        (USUAL, "float32", 0, 0.009, 100, True),
        (USUAL, "float32", 1.05, 1, 5, True),
        (USUAL, "float32", 1.05, 1, 6, False),
        (USUAL, "float32", 1.2, 1, 1, False),
    ],
)
def test_verdict_on_some_of_100_elements(standard, dtype, actual, expected, count, passes):
    got, wanted = np.ones(100, dtype), np.ones(100)
    got[:count], wanted[:count] = actual, expected
    assert (not list(check_output("y", got, wanted, dtype, standard, AT))) == passes


@pytest.mark.parametrize(
    "standard", [RelativeStandard(1, 0.01, None), RelativeStandard(0, 1, 2), ErrorThreshold(1, 0)]
)
def test_a_standard_that_zeros_would_meet_is_refused(standard):
    values = np.ones(4, "float32")
    [finding] = check_output("y", values, values, "float32", standard, AT)
    assert (finding.code, finding.severity) == ("bad-case", "error")


def test_every_case_gets_a_name_that_a_filter_can_hold():
    names = CaseNames(["a"])
    claimed = [names.claim(name) for name in ("a", "a__2", "a", "b,c")]
    assert claimed == ["a__1", "a__2", "a__3", "b_c"]
