"""Packs the chosen elements of a vector end to end, and gives their number.

`pattern` 1 and 2 choose the first or second of each two elements, 3 to 6 one of each four, and 7
all. With `pattern` 0, a third operand has a bit for each element. A mask counts only as a counter.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, Pattern, contiguous
from opbuild.sim.machine.memory.taint import Tainted, per_byte
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.lanes import (
    COUNTER,
    NARROW_STRIDE,
    WIDE_STRIDE,
    Mask,
    active_places,
    counted,
    dtypes_of,
    element_numbers,
    elements_at,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Port, Procedure
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
    require_space,
)

# Which element of how many.
_FIXED = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}


def _check_overlap(
    port: Port, operands: Sequence[AnyOperand], written: Pattern, read: Pattern
) -> None:
    """Packing in place is safe, and so is packing to a lower address."""
    distance = port.distance(operands[0], written, operands[1], read)
    if distance is not None and distance < 0:
        places = read.element_offsets() + distance
        if ((places >= 0) & (places < written.extent_bytes)).any():
            name = operands[0][0].name
            port.report("overlap", "error", name, f"the result starts inside its source, in {name}")


class _ByPlace(Operation):
    def __init__(self, dtype: NumpyDType, numbers: Array) -> None:
        self._source = elements_at(dtype, numbers)
        self._target = contiguous(dtype, numbers.shape)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> Any:
        values, taint = port.load(operands[1], self._source)
        _check_overlap(port, operands, self._target, self._source)
        port.store(operands[0], self._target, values, taint)
        return self._target.shape


class _ByBits(Operation):
    """From the first bit that is garbage, the places and the number are garbage too."""

    batchable = False

    def __init__(self, dtype: NumpyDType, numbers: Array, bit_numbers: Array) -> None:
        self._source = elements_at(dtype, numbers)
        used, self._byte_of = np.unique(bit_numbers // 8, return_inverse=True)
        self._bytes = elements_at(BYTE, used)
        self._bit = (1 << bit_numbers % 8).astype(BYTE)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> Any:
        values, taint = port.load(operands[1], self._source)
        bits, bit_taint = port.load(operands[2], self._bytes)
        chosen = np.flatnonzero(bits[self._byte_of] & self._bit)
        count: Any = len(chosen)
        if bit_taint is not None:
            marks = bit_taint[self._byte_of]
            marks[port.origins.garbage_bits[marks] & self._bit == 0] = 0
            doubt = per_byte(np.maximum.accumulate(marks), self._source.shadow_dtype)
            taint = doubt if taint is None else np.where(doubt, doubt, taint)
            if marks.any():
                count = Tainted(count, port.origins[int(marks.max())])
        if len(chosen):
            target = contiguous(self._source.dtype, chosen.shape)
            _check_overlap(port, operands, target, self._source)
            port.store(
                operands[0], target, values[chosen], None if taint is None else taint[chosen]
            )
        return (count,)


def _plan(
    counts_each_repeat: bool,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    pattern: int,
    block_stride: int,
    repeat_stride: int,
    bit_stride: int,
) -> Operation:
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    counter = counted(mask)
    if counts_each_repeat:
        width = width if counter is None else counter
        repeat, lane = active_places((COUNTER, width * repeats), 0, max(width, 1))
        bits_per_repeat = bit_stride * BLOCK_BYTES * 8
    else:
        repeat, lane = active_places(width if counter is None else mask, repeats, width)
        bits_per_repeat = width if bit_stride else 0
    numbers = element_numbers(dtype, repeat, lane, block_stride, repeat_stride)
    if pattern:
        place, period = _FIXED[pattern]
        numbers = numbers[lane % period == place]
    if not numbers.size:
        return Procedure(lambda *_: (0,))
    if pattern:
        return _ByPlace(dtype, numbers)
    return _ByBits(dtype, numbers, repeat * bits_per_repeat + lane)


def _declare(name: str, counts_each_repeat: bool, patterns: int, limit: range) -> None:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types)
        dtype = common_dtype(types[:2])
        require_intrinsic(chip, name, "float16" if dtype == "bfloat16" else dtype, dtype)
        if len(types) == 2:
            require(parameters["pattern"] != 0, f"pattern must be 1 to {patterns}, or a tensor")
        else:
            wanted = f"uint{8 * dtypes_of(types)[0].itemsize}"
            require(types[2][1] == wanted, f"the pattern must be {wanted}, not {types[2][1]}")

    parameters = {
        "mask": None,
        "repeat_times": limit,
        "pattern": range(patterns + 1),
        "src0_blk_stride": NARROW_STRIDE,
        "src0_rep_stride": limit,
        "src1_rep_stride": NARROW_STRIDE,
    }
    plan = partial(_plan, counts_each_repeat)
    declare(Instruction(name, "V", ("dst", "src0", "bits"), parameters, accepts, plan))


# A counter is the total. Repeats share their bits, or with any other stride go on through them.
_declare("vreduce", counts_each_repeat=False, patterns=6, limit=NARROW_STRIDE)
# A counter is the length of each repeat, and the stride of the bits counts blocks.
_declare("vreducev2", counts_each_repeat=True, patterns=7, limit=WIDE_STRIDE)
