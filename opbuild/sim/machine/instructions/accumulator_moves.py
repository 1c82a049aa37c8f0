"""Moves to and from L0C, which convert as they go.

On the way a value gets its addend, then its scale, and then a ReLU. A scale is the instruction's
scalar or its last operand.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.moves import as_move
from opbuild.sim.machine.memory.buffers import Operand, Space
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern, contiguous, indexed, strided
from opbuild.sim.machine.memory.taint import combined
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType, convert
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.fractals import (
    SIDE,
    alignment,
    require_room,
    require_spaces,
    whole,
)
from opbuild.sim.machine.operations.lanes import NARROW_STRIDE, WIDE_STRIDE, dtypes_of
from opbuild.sim.machine.operations.operation import CorePort, Operation
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
)


class _Converting(Computation):
    """Also combines its results into global memory, while the core is in an atomic mode."""

    def __init__(self, patterns: Sequence[Pattern], adds: bool, relu: bool) -> None:
        dtype = patterns[0].dtype

        def compute(values: Array, *rest: Array) -> Array:
            if adds:
                values = values + rest[0]
            for scale in rest[adds:]:
                values = values * scale.astype(np.float64)
            return convert(np.maximum(values, 0) if relu else values, dtype)

        super().__init__(patterns, compute, scalar_dtype=np.dtype(np.float32))

    def run(self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        atomic = machine.core.atomic
        if atomic is None or operands[0][0].memory.space != "GM":
            super().run(machine, operands, scalars)
            return
        message = f"{self.name}: the atomic mode is {atomic.dtype}, but dst is {self.target.dtype}"
        require(atomic.dtype == self.target.dtype, message)
        machine.core.executed[self] += 1
        machine.pipe = self.pipe
        loaded = [machine.load(*pair) for pair in zip(operands[1:], self.sources, strict=True)]
        loaded += [self._load_scalar(machine, scalar) for scalar in scalars]
        result = self.compute(*(values for values, _ in loaded))
        taints = [taint for _, taint in loaded if taint is not None]
        taint = np.broadcast_to(combined(taints), result.shape) if taints else None
        machine.store_atomically(operands[0], self.target, result, taint, atomic)


def _require_conversion(types: OperandTypes, scale: str, narrow: Sequence[str]) -> None:
    target, source = types[0][1], types[1][1]
    if scale:
        modelled = target == "float16" and source in ("int32", "float16")
        require(modelled, f"scaling {source} to {target} is not modelled", "unsupported")
    elif source != target:
        require(source != "int32", f"int32 to {target} needs a scale")
        floats = {source, target} - {"float32"}
        require(len(floats) == 1 and floats <= set(narrow), f"it cannot make {target} of {source}")


def _fractal_runs(space: Space, dtype: NumpyDType, count: int, fractals: int, gap: int) -> Pattern:
    row_bytes = SIDE * dtype.itemsize
    gap_bytes = gap * (SIDE * row_bytes if space == "L0C" else BLOCK_BYTES)
    steps = (fractals * SIDE * row_bytes + gap_bytes, row_bytes, dtype.itemsize)
    return strided(dtype, (count, fractals * SIDE, SIDE), steps, alignment(space, dtype))


def _accepts_move(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    target, source = types[0][0], types[1][0]
    route = f"from {source} to {target}"
    require({source, target} == {"L0C", "UB"}, f"a move {route} is not modelled", "unsupported")
    require(chip.abilities.l0c_to_ub, f"{chip.name} has no path {route}", "unsupported-on-soc")
    require_spaces(types[2:], deqscale=["UB"])
    _require_conversion(types, parameters["scale"], ["float16"])


def _plan_move(
    chip: Chip,
    types: OperandTypes,
    count: int,
    fractals: int,
    source_gap: int,
    target_gap: int,
    scale: str,
    relu: bool,
) -> Operation:
    target, source, *scales = dtypes_of(types)
    patterns = [
        _fractal_runs(types[0][0], target, count, fractals, target_gap),
        _fractal_runs(types[1][0], source, count, fractals, source_gap),
        *(contiguous(dtype, (1, 1, SIDE)) for dtype in scales),
    ]
    return as_move(types, _Converting(patterns, False, relu))


def _accepts_fixpipe(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["GM", "UB"] if chip.abilities.fixpipe_to_ub else ["GM"], src=["L0C"])
    narrow = ["float16", "bfloat16"] if chip.abilities.cube_float32_and_bfloat16 else ["float16"]
    _require_conversion(types, parameters["scale"], narrow)
    if parameters["addend"]:
        require_spaces(types[2:], addend=["L1"])
        common_dtype(types[1:3])


def _result_pattern(
    space: Space, dtype: NumpyDType, rows: int, columns: int, pitch_bytes: int, row_major: bool
) -> Pattern:
    """The shape is (column blocks, rows, 16), or (columns, rows, 1) if the last block is short."""
    size, row_bytes = dtype.itemsize, SIDE * dtype.itemsize
    steps = (row_bytes, pitch_bytes) if row_major else (pitch_bytes, row_bytes)
    if not columns % SIDE:
        shape = (columns // SIDE, rows, SIDE)
        return strided(dtype, shape, (*steps, size), alignment(space, dtype))
    block, lane = np.divmod(np.arange(columns)[:, None, None], SIDE)
    offsets = block * steps[0] + np.arange(rows)[:, None] * steps[1] + lane * size
    return indexed(dtype, offsets, alignment(space, dtype))


def _plan_fixpipe(
    chip: Chip,
    types: OperandTypes,
    rows: int,
    columns: int,
    source_rows: int,
    pitch_bytes: int,
    row_major: bool,
    addend: str,
    scale: str,
    relu: bool,
) -> Operation:
    dtypes = dtypes_of(types)
    require_room(chip, "L0C", rows * columns * dtypes[1].itemsize)

    def operand(number: int, rows: int, pitch_rows: int) -> Pattern:
        space, dtype = types[number][0], dtypes[number]
        pitch = pitch_rows * SIDE * dtype.itemsize
        return _result_pattern(space, dtype, rows, columns, pitch, False)

    patterns = [
        _result_pattern(types[0][0], dtypes[0], rows, columns, pitch_bytes, row_major),
        operand(1, rows, source_rows),
    ]
    if addend:
        patterns.append(
            operand(2, 1, 1) if addend == "columns" else operand(2, rows, whole(rows) * SIDE)
        )
    if scale in ("lanes", "columns"):
        patterns.append(operand(-1, 1, int(scale == "columns")))
    return as_move(types, _Converting(patterns, bool(addend), relu))


def _accepts_broadcast(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0C"], src=["UB"])
    require_intrinsic(chip, "broadcast_ub_to_cc", common_dtype(types))


def _plan_broadcast(
    chip: Chip, types: OperandTypes, count: int, vectors: int, source_gap: int, target_gap: int
) -> Operation:
    dtype = dtypes_of(types)[0]
    row_bytes = SIDE * dtype.itemsize
    steps = (vectors * row_bytes + source_gap * BLOCK_BYTES, row_bytes, dtype.itemsize)
    patterns = [
        _fractal_runs("L0C", dtype, count, vectors, target_gap),
        strided(dtype, (count, vectors, SIDE), steps),
    ]
    return as_move(types, Computation(patterns, lambda rows: rows.repeat(SIDE, -2), taint=None))


# Between L0C and UB. A burst counts fractals, and a gap fractals in L0C and blocks in UB.
# `scale` is "", "scalar", or "lanes" for an operand with one for each of a fractal's 16 columns.
declare(
    Instruction(
        "move_l0c",
        "V",
        ("dst", "src", "deqscale"),
        {
            "nburst": range(1, 4096),
            "burst": range(1, 65536),
            "src_gap": WIDE_STRIDE,
            "dst_gap": WIDE_STRIDE,
            "scale": None,
            "relu": None,
        },
        _accepts_move,
        _plan_move,
        scalars=("deqscale",),
    )
)
# Column blocks lie `src_rows` rows apart in L0C. `dst_pitch_bytes` separates the column blocks of
# the result, or its rows if it is `row_major`. `addend` is "", "columns" or "elements", and
# `scale` may also be "columns". Operands that are not needed are left out.
declare(
    Instruction(
        "fixpipe",
        "FIX",
        ("dst", "src", "addend", "deqscale"),
        {
            "rows": range(1, 65536),
            "columns": range(1, 65536),
            "src_rows": range(1 << 21),
            "dst_pitch_bytes": range(1 << 37),
            "row_major": None,
            "addend": None,
            "scale": None,
            "relu": None,
        },
        _accepts_fixpipe,
        _plan_fixpipe,
        scalars=("deqscale",),
    )
)
# Each vector of 16 elements becomes every row of one fractal.
declare(
    Instruction(
        "broadcast_ub_to_l0c",
        "V",
        ("dst", "src"),
        {
            "nburst": range(1, 256),
            "burst_len": range(1, 256),
            "src_gap": NARROW_STRIDE,
            "dst_gap": NARROW_STRIDE,
        },
        _accepts_broadcast,
        _plan_broadcast,
    )
)
