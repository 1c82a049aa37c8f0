import numpy as np
import pytest

from opbuild.sim.machine.numbers.conversion import convert, numpy_dtype

TIES = np.array([-2.5, -1.5, -0.4, 0.5, 1.5, 2.5, 2.6], np.float32)


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("round", [-2, -2, 0, 0, 2, 2, 3]),
        ("floor", [-3, -2, -1, 0, 1, 2, 2]),
        ("ceil", [-2, -1, 0, 1, 2, 3, 3]),
        ("away-zero", [-3, -2, 0, 1, 2, 3, 3]),
        ("to-zero", [-2, -1, 0, 0, 1, 2, 2]),
    ],
)
def test_float_to_integer(rounding, expected):
    assert convert(TIES, "int32", rounding).tolist() == expected


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("round", [2048, -2048, 2052, 2050]),
        ("floor", [2048, -2050, 2050, 2050]),
        ("ceil", [2050, -2048, 2052, 2050]),
        ("away-zero", [2050, -2050, 2052, 2050]),
        ("to-zero", [2048, -2048, 2050, 2050]),
        ("odd", [2050, -2050, 2050, 2050]),
    ],
)
@pytest.mark.parametrize("source", ["float32", "int32", "int64"])
def test_narrowing_to_float16(source, rounding, expected):
    values = np.array([2049, -2049, 2051, 2050], source)
    assert convert(values, "float16", rounding).tolist() == expected


def test_integers_saturate_and_nan_is_zero():
    values = np.array([3e9, -3e9, np.inf, np.nan], np.float32)
    assert convert(values, "int32").tolist() == [2**31 - 1, -(2**31), 2**31 - 1, 0]
    assert convert(np.array([300, -1], np.int32), "uint8").tolist() == [255, 0]


def test_floats_saturate_unless_told_not_to():
    values = np.array([1e6, -1e6, np.inf], np.float32)
    assert convert(values, "float16").tolist() == [65504, -65504, np.inf]
    assert np.isinf(convert(values, "float16", saturate=False)).all()


def test_bfloat16_rounds_in_the_direction_asked():
    result = convert(np.array([257.0], np.float32), "bfloat16", "ceil")
    assert result.dtype == numpy_dtype("bfloat16")
    assert float(result[0]) == 258


def test_bfloat16_saturates_at_the_largest_float16():
    values = np.array([65536, -1e30, np.inf], numpy_dtype("bfloat16"))
    assert convert(values, "float16").tolist() == [65504, -65504, np.inf]


def test_the_last_value_below_a_tie_rounds_inward():
    values = np.array([0.49999997, -0.49999997, 8388609], np.float32)
    assert convert(values, "int32", "away-zero").tolist() == [0, 0, 8388609]
