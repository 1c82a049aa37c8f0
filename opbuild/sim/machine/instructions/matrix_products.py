"""Matrix multiplication on the cube unit.

Sums go to L0C as (N/16, M, 16), and the right matrix is (K/K0, N, K0), where K0 elements fill a
block and M and N are rounded up to 16. `mmad` takes its left matrix from L0A as (M/16, K/K0, 16,
K0). `matmul` and `conv2d` work straight from L1, where the left matrix is (K/K0, M, K0). An
optional last operand in L1 is a bias for each column.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern, contiguous, strided
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType, convert, is_float
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.fractals import (
    FRACTAL_BYTES,
    SIDE,
    WINDOW_PARAMETERS,
    Windows,
    alignment,
    per_block,
    pixels_or_padding,
    require_room,
    require_spaces,
    whole,
)
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    declare,
    require_listed,
    short_dtype,
)

# Takes the left operand as it was read, and any scalars. Gives (rows, K/K0, K0).
Arrange = Callable[..., Array]


def multiply(left: Array, right: Array, total: NumpyDType) -> Array:
    """(M, K) times (K, N). Floats add up in float32; integers are exact, and then wrap."""
    if is_float(total):
        return np.asarray(_widened(left, np.float32) @ _widened(right, np.float32))
    exact = _widened(left, np.float64) @ _widened(right, np.float64)
    return np.asarray(exact.astype(np.int64).astype(total))


def _widened(matrix: Array, dtype: type) -> Array:
    return matrix.astype(dtype, order="C")


def _matrix(blocks: Array, depth: int) -> Array:
    return blocks.reshape(*blocks.shape[:-2], -1)[..., :depth]


def _in_fractals(sums: Array) -> Array:
    return sums.reshape(*sums.shape[:-1], -1, SIDE).swapaxes(-2, -3)


def _by_rows(dtype: NumpyDType, rows: int, depth: int) -> Pattern:
    """Reads (K/K0, rows, K0) as (rows, K/K0, K0)."""
    shape = (rows, whole(depth, per_block(dtype)), per_block(dtype))
    return strided(dtype, shape, (BLOCK_BYTES, rows * BLOCK_BYTES, dtype.itemsize), FRACTAL_BYTES)


def _product(
    types: OperandTypes, left: Pattern, arrange: Arrange, sizes: Sequence[int], accumulate: bool
) -> Operation:
    rows, depth, columns = sizes
    total, left_dtype, right_dtype, *bias = dtypes_of(types)
    blocks = whole(columns)
    patterns = [
        contiguous(total, (blocks, rows, SIDE), alignment("L0C", total)),
        left,
        _by_rows(right_dtype, blocks * SIDE, depth),
        *(contiguous(dtype, (blocks, 1, SIDE)) for dtype in bias),
    ]

    def split(inputs: Sequence[Array]) -> tuple[Array, Array, list[Array]]:
        """The two matrices, each with K last, and what is added to their product."""
        old, (first, second, *rest) = inputs[:accumulate], inputs[accumulate:]
        first = arrange(first, *rest[len(bias) :])
        return _matrix(first, depth), _matrix(second, depth), [*old, *rest[: len(bias)]]

    def compute(*inputs: Array) -> Array:
        first, second, addends = split(inputs)
        sums = _in_fractals(multiply(first, second.swapaxes(-1, -2), total))
        return convert(sum(addends, sums), total)

    def taint(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        first, second, addends = split([per_element(marks) for marks in taints])
        marks = _in_fractals(np.maximum(first.max(-1)[..., None], second.max(-1)[..., None, :]))
        for addend in addends:
            marks = np.maximum(marks, addend)
        return marks

    return Computation(patterns, compute, taint, accumulates=accumulate, scalar_dtype=left_dtype)


def _require_dtypes(chip: Chip, types: OperandTypes) -> None:
    total, left, right, *bias = (dtype for _, dtype in types)
    offered = list(chip.intrinsics.get("mmad", ()))
    if chip.abilities.cube_float32_and_bfloat16:
        offered += ["f32f32f32", "f32bf16bf16"]
    signature = "".join(map(short_dtype, (total, left, right)))
    require_listed(chip, offered, signature, f"{left} times {right} into {total}")
    if bias:
        require(chip.abilities.mmad_bias, f"{chip.name} cannot add a bias", "unsupported-on-soc")
        require(bias[0] == total, f"the bias must be {total}, not {bias[0]}")


def _accepts_mmad(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0C"], a=["L0A"], b=["L0B"], bias=["L1"])
    _require_dtypes(chip, types)


def _plan_mmad(
    chip: Chip, types: OperandTypes, rows: int, depth: int, columns: int, accumulate: int
) -> Operation:
    if not (rows and depth and columns):
        return Operation()
    dtype = dtypes_of(types)[1]
    width = per_block(dtype)
    blocks = whole(depth, width)
    if rows == 1:
        # A lone row is read as a plain vector. Every row of the fractal gets its product.
        shape, strides = (1, SIDE, blocks, width), (0, 0, BLOCK_BYTES, dtype.itemsize)
    else:
        shape = (whole(rows), SIDE, blocks, width)
        strides = (blocks * FRACTAL_BYTES, BLOCK_BYTES, FRACTAL_BYTES, dtype.itemsize)
    return _product(
        types,
        strided(dtype, shape, strides, FRACTAL_BYTES),
        lambda left: left.reshape(*left.shape[:-4], -1, blocks, width),
        (whole(rows) * SIDE, depth, columns),
        bool(accumulate),
    )


def _accepts_from_l1(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0C"], a=["L1"], b=["L1"], bias=["L1"])
    _require_dtypes(chip, types)
    require(len(types) == 3 or not parameters["accumulate"], "a bias needs init_l1out")


def _plan_matmul(
    chip: Chip, types: OperandTypes, rows: int, depth: int, columns: int, accumulate: int
) -> Operation:
    rows = whole(rows) * SIDE
    left = _by_rows(dtypes_of(types)[1], rows, depth)
    return _product(types, left, lambda left: left, (rows, depth, columns), bool(accumulate))


def _plan_conv2d(
    chip: Chip, types: OperandTypes, planes: int, columns: int, accumulate: int, *geometry: Any
) -> Operation:
    windows, dtype = Windows(*geometry), dtypes_of(types)[1]
    rows, taps = whole(windows.total) * SIDE, windows.tap(planes, (0, 0))
    require_room(chip, "L0C", rows * columns * dtypes_of(types)[0].itemsize)
    require_room(chip, "L1", taps * columns * BLOCK_BYTES)
    pixels = windows.pixels(windows.first, np.arange(rows)[:, None], np.arange(taps))
    height, width = windows.image_size
    return _product(
        types,
        contiguous(dtype, (planes * height * width, per_block(dtype)), FRACTAL_BYTES),
        lambda image, padding: pixels_or_padding(image, pixels, padding),
        (rows, taps * per_block(dtype), columns),
        bool(accumulate),
    )


_OPERANDS = ("dst", "a", "b", "bias")
_SIZE = range(1, 4097)
_SWITCH = range(2)

declare(
    Instruction(
        "mmad",
        "M",
        _OPERANDS,
        {"m": range(4096), "k": range(4096), "n": range(4096), "accumulate": _SWITCH},
        _accepts_mmad,
        _plan_mmad,
    )
)
declare(
    Instruction(
        "matmul",
        "M",
        _OPERANDS,
        {"m": _SIZE, "k": range(1, 32769), "n": _SIZE, "accumulate": _SWITCH},
        _accepts_from_l1,
        _plan_matmul,
    )
)
# The image is (C1, H, W, C0), and the weights are (C1, filter height, filter width, Cout, C0).
declare(
    Instruction(
        "conv2d",
        "M",
        _OPERANDS,
        {"C1": range(1, 257), "Cout": range(SIDE, 4097), "accumulate": _SWITCH} | WINDOW_PARAMETERS,
        _accepts_from_l1,
        _plan_conv2d,
        scalars=("pad_value",),
    )
)
