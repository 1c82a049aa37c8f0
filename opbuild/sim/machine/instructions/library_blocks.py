"""Ascend C library calls on rows, sequences and matrices. Here each is one instruction."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.matrix_products import multiply
from opbuild.sim.machine.instructions.reductions import tree_sum
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import (
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    BYTE,
    REPEAT_BYTES,
    contiguous,
    strided,
)
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array, convert, is_float
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Pipe, Port, Procedure
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    declare,
    instructions,
    require_listed,
)

_FLOATS = ("float16", "float32")
_NUMBERS = (*_FLOATS, "int16", "int32")
_SORTED_PER_REPEAT = 32


def _declare(
    name: str,
    plan: Callable[..., Operation],
    dtypes: Sequence[str] | None,
    parameters: str,
    pipe: Pipe = "V",
) -> None:
    """`dtypes` are those that the last operand may have."""

    def accepts(chip: Chip, types: OperandTypes, _: Mapping[str, Any]) -> None:
        if dtypes is not None:
            require_listed(chip, dtypes, types[-1][1])

    declare(
        Instruction(name, pipe, ("dst", "src"), dict.fromkeys(parameters.split()), accepts, plan)
    )


def _total(rows: Array, length: int, saturates: bool = False) -> Array:
    return tree_sum(rows[..., :length], saturates)[..., None]


def _mean(rows: Array, length: int, saturates: bool = False) -> Array:
    return np.asarray(_total(rows, length, saturates) * rows.dtype.type(1 / length))


# Each takes rows and the length that counts. The flag says whether it works in float32. One that
# does not is also told whether the chip saturates.
_OF_ROWS: dict[str, tuple[Callable[..., Array], bool]] = {
    "sum": (_total, False),
    "mean": (_mean, False),
    "mean in float32": (_mean, True),
}


def _plan_rows(
    chip: Chip, types: OperandTypes, name: str, rows: int, length: int, pitch: int
) -> Operation:
    target, source = dtypes_of(types)
    function, widens = _OF_ROWS[name]
    patterns = [
        contiguous(target, (1, rows, 1), target.itemsize),
        strided(source, (1, rows, length), (0, pitch * source.itemsize, source.itemsize)),
    ]

    def compute(values: Array) -> Array:
        if not widens:
            return function(values, length, chip.abilities.saturates)
        return function(values.astype(np.float32, copy=False), length).astype(target, copy=False)

    def taint(port: Port, result: Array, values: Any, taints: Sequence[Array]) -> Array:
        return np.asarray(per_element(taints[0]).max(axis=-1, keepdims=True))

    return Computation(patterns, compute, taint)


def _plan_select(
    chip: Chip, types: OperandTypes, rows: int, length: int, mask_pitch: int, scalar_first: bool
) -> Operation:
    """The operands are the destination, the mask and the source. A zero chooses the first side."""
    dtype, flag, _ = dtypes_of(types)
    tensor = contiguous(dtype, (1, rows, length))
    mask = strided(flag, tensor.shape, (0, mask_pitch * flag.itemsize, flag.itemsize))

    def choose(flags: Array, source: Array, scalar: Array) -> Array:
        return np.where((flags != 0) == scalar_first, source, scalar)

    def taint(port: Port, result: Array, values: Any, taints: Sequence[Array]) -> Array:
        of_flags, *of_sides = map(per_element, taints)
        return np.asarray(np.maximum(of_flags, choose(values[0], *of_sides)))

    return Computation([tensor, mask, tensor], choose, taint, scalar_dtype=dtype)


def _extended(start: Array, increase: Array, times: int) -> Array:
    """`start`, followed by copies of which each adds to the one before."""
    parts = np.empty((*start.shape[:-1], times, start.shape[-1]), start.dtype)
    parts[...] = np.asarray(increase).astype(start.dtype)[..., None]
    parts[..., 0, :] = start
    return parts.cumsum(axis=-2, dtype=start.dtype).reshape(*start.shape[:-1], -1)


def _plan_progression(chip: Chip, types: OperandTypes, count: int) -> Operation:
    """Additions extend the first block to a repeat, and that to the rest, so errors add up."""
    dtype = dtypes_of(types)[0]
    block, repeat = BLOCK_BYTES // dtype.itemsize, REPEAT_BYTES // dtype.itemsize
    wide = np.float32 if is_float(dtype) else np.int64
    steps = np.arange(block, dtype=wide)

    def compute(first: Array, difference: Array) -> Array:
        difference = difference.astype(wide)
        values = (first + steps * difference).astype(dtype)
        values = _extended(values, difference * block, BLOCKS_PER_REPEAT)
        return _extended(values, difference * repeat, -(-count // repeat))[..., :count]

    return Computation([contiguous(dtype, (1, count))], compute, scalar_dtype=dtype)


def _plan_fill(chip: Chip, types: OperandTypes, count: int, staged_count: int) -> Operation:
    """The source holds one value many times, and is copied as often as it takes."""
    dtype = dtypes_of(types)[0]
    target, source = contiguous(dtype, (count,), 1), contiguous(dtype, (min(count, staged_count),))

    def run(machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        value = machine.load(operands[1], source)[0][0]
        if machine.core.atomic is None:
            machine.store(operands[0], target, value)
        else:
            machine.store_atomically(operands[0], target, value, None, machine.core.atomic)

    return Procedure(run)


def _plan_sort(chip: Chip, types: OperandTypes, repeats: int) -> Operation:
    """Sort32, over all repeats as one."""
    part = instructions()["vsort32"].prepare(chip, types, (1,))
    assert isinstance(part, Computation)
    shape = (1, repeats * _SORTED_PER_REPEAT)
    sources = [contiguous(dtype, shape) for dtype in dtypes_of(types[1:])]
    target = contiguous(BYTE, (*shape, part.target.shape[-1]))
    return Computation([target, *sources], part.compute, part.taint)


def _plan_product(
    chip: Chip, types: OperandTypes, sizes: Sequence[int], strides: Sequence[Sequence[int]]
) -> Operation:
    """The operands are C, A, B and perhaps a bias. Each has a stride for rows and for columns."""
    inputs = ["float16", "int8"] + [
        "float32",
        "bfloat16",
    ] * chip.abilities.cube_float32_and_bfloat16
    require_listed(chip, inputs, types[1][1])
    rows, depth, columns = sizes
    shapes = ((rows, columns), (rows, depth), (depth, columns), (1, columns))
    result, *sources = (
        strided(dtype, shape, tuple(step * dtype.itemsize for step in steps), 1)
        for dtype, shape, steps in zip(dtypes_of(types), shapes, strides, strict=False)
    )
    total = np.dtype(np.float32 if is_float(sources[0].dtype) else np.int32)

    def run(machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        loaded = [machine.load(*pair) for pair in zip(operands[1:], sources, strict=True)]
        left, right, *bias = (values for values, _ in loaded)
        product = convert(sum(bias, multiply(left, right, total)), result.dtype)
        taint = None
        # A row of A reaches a row of C, and a column of B or of the bias a column.
        for axis, (_, marks) in zip((1, 0, 0), loaded, strict=False):
            if marks is not None:
                reached = per_element(marks).max(axis=axis, keepdims=True)
                taint = reached if taint is None else np.maximum(taint, reached)
        if machine.core.atomic is None or types[0][0] != "GM":
            machine.store(operands[0], result, product, taint)
        else:
            machine.store_atomically(operands[0], result, product, taint, machine.core.atomic)

    return Procedure(run)


_declare("of_rows", _plan_rows, _FLOATS, "function rows length pitch")
_declare("progression", _plan_progression, _NUMBERS, "count")
_declare("select_by_elements", _plan_select, _FLOATS, "rows length mask_pitch scalar_first")
_declare("fill_global", _plan_fill, None, "count staged_count", "MTE3")
_declare("sort", _plan_sort, None, "repeat_times")
_declare("matrix_product", _plan_product, None, "sizes strides", "M")
