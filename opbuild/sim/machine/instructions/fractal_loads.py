"""Brings matrices to the cube unit as fractals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.moves import as_move
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, strided
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.fractals import (
    FRACTAL_BYTES,
    SIDE,
    alignment,
    per_block,
    require_room,
    require_spaces,
    whole,
)
from opbuild.sim.machine.operations.lanes import REPEATS, WIDE_STRIDE, dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Pipe
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
)


def _pipe(types: OperandTypes) -> Pipe:
    return "MTE2" if types[-1][0] == "GM" or types[0][0] == "L1" else "MTE1"


def _accepts_load(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0A", "L0B", "L1"], src=["L1", "GM"])
    require(types[0][0] != types[1][0], "there is no path from L1 to L1")
    dtype, itemsize = common_dtype(types), dtypes_of(types)[0].itemsize
    widest = 4 if chip.abilities.cube_float32_and_bfloat16 else 2
    require(itemsize <= widest, f"{chip.name} does not have it for {dtype}", "unsupported-on-soc")
    if parameters["dst_gap"]:
        require(chip.abilities.load2d_dst_gap, f"{chip.name} has no dst_gap", "unsupported-on-soc")
    if parameters["transpose"]:
        require(types[1][0] == "L1", "only a load from L1 can transpose")
        require(itemsize == 2, f"transposing {dtype} is not modelled", "unsupported")


def _plan_load(
    chip: Chip,
    types: OperandTypes,
    first: int,
    repeats: int,
    source_stride: int,
    target_gap: int,
    transpose: bool,
    descending: bool,
) -> Operation:
    if not repeats:
        return Operation()
    dtype = dtypes_of(types)[0]
    patterns = [
        strided(
            dtype,
            (repeats, SIDE, per_block(dtype)),
            (step * FRACTAL_BYTES, BLOCK_BYTES, dtype.itemsize),
            alignment(space, dtype),
        )
        for (space, _), step in zip(types, (target_gap + 1, source_stride), strict=True)
    ]

    def arrange(fractals: Array) -> Array:
        ordered = fractals[..., ::-1, :, :] if descending else fractals
        return ordered.swapaxes(-1, -2) if transpose else ordered

    lowest = first - descending * (repeats - 1) * source_stride
    return as_move(types, Computation(patterns, arrange, taint=None), lowest * FRACTAL_BYTES)


def _accepts_rows(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L1"], src=["GM"])
    require_intrinsic(chip, "data_move_out2l1_nd2nz", common_dtype(types))


def _plan_rows(
    chip: Chip, types: OperandTypes, count: int, rows: int, columns: int, *strides: int
) -> Operation:
    """Cuts each row into blocks, and fills the last one up with zeros."""
    if not (count and rows and columns):
        return Operation()
    dtype = dtypes_of(types)[0]
    size, width = dtype.itemsize, per_block(dtype)
    require_room(chip, "L1", count * rows * whole(columns, width) * BLOCK_BYTES)
    source_matrix, source_row, target_block, target_row, target_matrix = strides
    shape = (count, rows, whole(columns, width), width)
    steps = (target_matrix * size, target_row * BLOCK_BYTES, target_block * BLOCK_BYTES, size)
    source = strided(
        dtype, (count, rows, columns), (source_matrix * size, source_row * size, size), 1
    )

    def arrange(values: Array) -> Array:
        padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -columns % width)])
        return padded.reshape(*values.shape[:-1], -1, width)

    return as_move(types, Computation([strided(dtype, shape, steps), source], arrange, taint=None))


def _accepts_fill(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0A", "L0B", "L1"])
    widths = (2, 4) if chip.abilities.cube_float32_and_bfloat16 else (2,)
    message = f"{chip.name} does not have it for {types[0][1]}"
    require(dtypes_of(types)[0].itemsize in widths, message, "unsupported-on-soc")


def _plan_fill(chip: Chip, types: OperandTypes, repeats: int, blocks: int, gap: int) -> Operation:
    if not (repeats and blocks):
        return Operation()
    dtype = dtypes_of(types)[0]
    shape = (repeats, blocks * per_block(dtype))
    steps = ((blocks + gap) * BLOCK_BYTES, dtype.itemsize)
    target = strided(dtype, shape, steps, alignment(types[0][0], dtype))
    return Computation([target], lambda value: value, scalar_dtype=dtype)


# The index, the stride and the gap count fractals.
declare(
    Instruction(
        "load2d",
        _pipe,
        ("dst", "src"),
        {
            "start_index": WIDE_STRIDE,
            "repeat_times": REPEATS,
            "src_stride": WIDE_STRIDE,
            "dst_gap": WIDE_STRIDE,
            "transpose": None,
            "descending": None,
        },
        _accepts_load,
        _plan_load,
    )
)
# `dst_c0_stride` and `dst_n_stride` count blocks, and the other strides elements.
declare(
    Instruction(
        "nd2nz",
        "MTE2",
        ("dst", "src"),
        {
            "nd_num": range(4096),
            "nd_n": range(16385),
            "nd_d": WIDE_STRIDE,
            "src_nd_stride": WIDE_STRIDE,
            "src_n_stride": WIDE_STRIDE,
            "dst_c0_stride": range(16385),
            "dst_n_stride": range(16385),
            "dst_nd_stride": WIDE_STRIDE,
        },
        _accepts_rows,
        _plan_rows,
    )
)
# The length and the gap count 32-byte blocks in every memory.
declare(
    Instruction(
        "fill_matrix",
        _pipe,
        ("dst",),
        {"repeat_times": range(32768), "blocks": range(1 << 19), "gap": range(1 << 19)},
        _accepts_fill,
        _plan_fill,
        scalars=("value",),
    )
)
