"""Ascend C library calls on rows, sequences and matrices. Here each is one instruction."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.matrix_products import multiply
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, contiguous, strided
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


def _whole_row(port: Port, result: Array, values: Any, taints: Sequence[Array]) -> Array:
    return np.asarray(per_element(taints[0]).max(axis=-1, keepdims=True))


def _exponentials(rows: Array) -> Array:
    return np.asarray(np.exp(rows - rows.max(axis=-1, keepdims=True)))


_OF_ROWS: dict[str, Callable[[Array], Array]] = {
    "softmax": lambda rows: (powers := _exponentials(rows)) / powers.sum(axis=-1, keepdims=True),
    "softmax_sum": lambda rows: _exponentials(rows).sum(axis=-1, keepdims=True),
    "softmax_max": lambda rows: rows.max(axis=-1, keepdims=True),
    "mean": lambda rows: rows.mean(axis=-1, keepdims=True),
}


def _plan_rows(
    chip: Chip, types: OperandTypes, function: str, rows: int, length: int, pitch: int
) -> Operation:
    """The sums and maxima of a softmax fill a block for each row."""
    target, source = dtypes_of(types)
    block = BLOCK_BYTES // target.itemsize
    width, step = {"softmax": (length, pitch), "mean": (1, 1)}.get(function, (block, block))
    patterns = [
        strided(target, (1, rows, width), (0, step * target.itemsize, target.itemsize)),
        strided(source, (1, rows, length), (0, pitch * source.itemsize, source.itemsize)),
    ]

    def compute(values: Array) -> Array:
        return _OF_ROWS[function](values.astype(np.float32)).astype(target)

    return Computation(patterns, compute, _whole_row)


def _plan_progression(chip: Chip, types: OperandTypes, count: int) -> Operation:
    dtype = dtypes_of(types)[0]
    steps = np.arange(count, dtype=np.float64 if is_float(dtype) else np.int64)
    return Computation(
        [contiguous(dtype, (1, count))],
        lambda first, difference: (first + steps * difference).astype(dtype),
        scalar_dtype=dtype,
    )


def _plan_indices(chip: Chip, types: OperandTypes, *addressing: Any) -> Operation:
    return instructions()["vci"].plan(chip, types, *addressing)


def _plan_fill(chip: Chip, types: OperandTypes, count: int) -> Operation:
    pattern = contiguous(dtypes_of(types)[0], (count,), 1)
    return Procedure(
        lambda machine, operands, scalars: machine.store(operands[0], pattern, scalars[0])
    )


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
_declare("indices", _plan_indices, _NUMBERS, "mask repeat_times blk_stride rep_stride")
_declare("fill_global", _plan_fill, None, "count", "MTE3")
_declare("sort", _plan_sort, None, "repeat_times")
_declare("matrix_product", _plan_product, None, "sizes strides", "M")
