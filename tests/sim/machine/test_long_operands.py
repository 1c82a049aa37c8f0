"""Long operands take quicker ways, which must give the bits that short ones get."""

import numpy as np
import pytest

from opbuild.model.soc import ChipTable
from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS, blend
from opbuild.sim.machine.numbers.conversion import convert, numpy_dtype
from opbuild.sim.machine.numbers.functions import rounded_once
from opbuild.sim.machine.numbers.halves import narrowed
from opbuild.sim.machine.numbers.library_formulas import UNARY
from opbuild.sim.machine.numbers.saturation import Saturating, watching_overflow
from opbuild.sim.machine.numbers.ufuncs import quickened
from opbuild.sim.machine.operations.table import instructions

# A row is short, and two are long.
ROW = 1 << LONG_ELEMENTS.bit_length() - 1
EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, ROW)
ROUNDINGS = ["round", "floor", "ceil", "away-zero", "to-zero"]


@pytest.fixture(autouse=True)
def quiet():
    with watching_overflow():
        yield


def shuffled(values):
    return np.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)


def around_every_half():
    """Each float16, the tie above it, and the float32 on either side of both."""
    bits = EVERY_HALF.astype(np.float32).view(np.int32)
    steps = np.array([-1, 0, 1, 0xFFF, 0x1000, 0x1001], np.int32)
    subnormal_ties = (np.arange(ROW, dtype=np.float32) - ROW // 2 + 0.5) * 2**-24
    near = (bits + steps[:, None, None]).view(np.float32).reshape(-1, ROW)
    return np.vstack([near, subnormal_ties])


def mixed_floats():
    random = np.random.default_rng(0)
    any_bits = random.integers(1 << 32, size=(8, ROW), dtype=np.uint32).view(np.float32)
    usual = random.uniform(-12, 12, (16, ROW))
    quarter_turns = np.arange(ROW) * np.pi / 2
    edges = np.resize([0.0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -1e-40], ROW)
    return np.vstack([any_bits, usual, quarter_turns, edges], dtype=np.float32)


def assert_same_bits(found, expected):
    assert found.dtype == expected.dtype
    unsigned = f"u{found.itemsize}"
    np.testing.assert_array_equal(found.view(unsigned), expected.view(unsigned))


def row_by_row(compute, values):
    return np.stack([compute(row) for row in values])


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "subtract",
        "multiply",
        "divide",
        "maximum",
        "minimum",
        "less",
        "less_equal",
        "greater",
        "equal",
        "not_equal",
    ],
)
@pytest.mark.parametrize("has_nan", [False, True])
def test_float16_ufuncs(name, has_nan):
    ufunc = getattr(np, name)
    first = EVERY_HALF if has_nan else np.where(np.isnan(EVERY_HALF), 0, EVERY_HALF)
    quicker = quickened(ufunc, first.dtype)
    assert quicker is not ufunc
    for second in (shuffled(first), -first, np.float16(3), first[:, :1]):
        assert_same_bits(quicker(first, second), ufunc(first, second))


@pytest.mark.parametrize("ufunc", [np.sqrt, np.reciprocal])
def test_float16_ufuncs_of_one_operand(ufunc):
    assert_same_bits(quickened(ufunc, EVERY_HALF.dtype)(EVERY_HALF), ufunc(EVERY_HALF))


@pytest.mark.parametrize("ufunc", [np.maximum, np.minimum])
def test_float32_extremes_with_a_scalar(ufunc):
    values = mixed_floats()
    for scalar in (np.float32(0), np.float32(-0.0), np.float32(2), values[:, :1]):
        assert_same_bits(quickened(ufunc, values.dtype)(values, scalar), ufunc(values, scalar))


@pytest.mark.parametrize(
    ("compute", "operands"),
    [
        (quickened(np.add, EVERY_HALF.dtype), (60000, 60000)),
        (quickened(np.multiply, EVERY_HALF.dtype), (300, 300)),
        (quickened(np.reciprocal, EVERY_HALF.dtype), (0,)),
        (UNARY["Cosh"], (20,)),
    ],
)
def test_overflow_is_noticed_and_an_infinite_operand_is_none(compute, operands):
    out = np.zeros(4 * LONG_ELEMENTS, np.float16)
    Saturating(compute)(*(np.full_like(out, value) for value in operands), out=out)
    assert (out == 65504).all()
    infinite = [np.full_like(out, np.inf) for _ in operands]
    assert_same_bits(Saturating(compute)(*infinite), compute(*infinite))


def test_narrowing_rounds_as_numpy_does():
    values = around_every_half()
    assert_same_bits(narrowed(values), values.astype(np.float16))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("float16", "float32"),
        ("float16", "int8"),
        ("bfloat16", "int32"),
        ("int16", "float16"),
        ("uint8", "float16"),
    ],
)
def test_conversions_of_every_value(source, target, rounding):
    values = EVERY_HALF.view(numpy_dtype(source)).reshape(-1, ROW)
    expected = row_by_row(lambda row: convert(row, target, rounding), values)
    assert_same_bits(convert(values, target, rounding), expected)


@pytest.mark.parametrize("rounding", [*ROUNDINGS, "odd"])
def test_float32_to_float16(rounding):
    values = around_every_half()
    values = values[~np.isnan(values)]
    expected = convert(values.astype(np.float64), "float16", rounding)
    assert_same_bits(convert(values, "float16", rounding), expected)


@pytest.mark.parametrize("name", UNARY)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_library_functions(name, dtype):
    values = EVERY_HALF if dtype == "float16" else mixed_floats()
    assert_same_bits(UNARY[name](values), row_by_row(UNARY[name], values))


def test_a_result_may_replace_its_operand():
    values, sine = mixed_floats(), UNARY["Sin"]
    expected = sine(values)
    sine(values, out=values)
    assert_same_bits(values, expected)


def test_the_function_decides_where_the_bounds_of_an_estimate_differ():
    def loose(values):
        return values * 2, np.where(values < 5, values * 2, 0)

    values = np.arange(LONG_ELEMENTS, dtype=np.float32)
    result = rounded_once(np.negative, loose)(values)
    assert_same_bits(result, np.where(values < 5, values * 2, -values))


def test_blend_keeps_every_bit():
    first = mixed_floats()
    mask = np.random.default_rng(0).random(first.shape) < 0.5
    for second in (shuffled(first), np.float32(-0.0)):
        assert_same_bits(blend(mask, first, second), np.where(mask, first, second))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    ("name", "layout"),
    [("vcadd", ()), ("vcgmax", ()), ("vcgmin", ()), ("vcmax", ("value_index",))],
)
@pytest.mark.parametrize("choices", [[0.0, -0.0, -1, 1.001, -0.0], [2, -3, 0.1, 7, np.nan]])
def test_reductions(name, layout, dtype, choices):
    lanes = 256 // np.dtype(dtype).itemsize
    chip, types = ChipTable().find("ascend910b"), (("UB", dtype),) * 2
    compute = instructions()[name].plan(chip, types, lanes, 8, 1, 1, 8, *layout).compute
    values = np.random.default_rng(0).choice(np.array(choices, dtype), (32, 8, lanes))
    assert_same_bits(compute(values), row_by_row(compute, values))
