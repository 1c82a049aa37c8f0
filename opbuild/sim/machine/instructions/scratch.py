"""Working space, which a library sequence needs room in and leaves as garbage."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, Pattern, contiguous, whole_blocks
from opbuild.sim.machine.memory.taint import UNWRITTEN
from opbuild.sim.machine.numbers.conversion import NumpyDType
from opbuild.sim.machine.operations.lanes import (
    NARROW_STRIDE,
    REPEATS,
    Mask,
    active_lanes,
    check_mask,
    dtypes_of,
    lane_pattern,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Port
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, require_space


class Garbage(Operation):
    """Leaves garbage with this mark in its operand."""

    pipe = "V"

    def __init__(self, pattern: Pattern, mark: int = UNWRITTEN) -> None:
        self.pattern = pattern
        self._values = np.zeros(1, pattern.dtype)
        self._marks = np.full(pattern.dtype.itemsize, mark, np.uint8).view(pattern.shadow_dtype)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        port.store(operands[0], self.pattern, self._values, self._marks)


class Scratch(Garbage):
    def __init__(self, dtype: NumpyDType, elements: int, alignment_bytes: int) -> None:
        super().__init__(contiguous(dtype, (elements,), alignment_bytes))


class _SeparateScratch(Scratch):
    """The destination and the source follow it as operands, and it must not share their bytes."""

    def __init__(self, dtype: NumpyDType, elements: int, others: Sequence[Pattern]) -> None:
        super().__init__(dtype, elements, BLOCK_BYTES)
        self._others = others

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        work, name = operands[0], operands[0][0].name
        for role, other, pattern in zip(("dst", "src"), operands[1:], self._others, strict=True):
            if port.distance(work, self.pattern, other, pattern) is not None:
                raise Fault("overlap", f"work_tensor overlaps {role}, in {name}")
        super().apply(port, operands, scalars)


def _accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_space(types)
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)[1:]))


def _plan(
    chip: Chip, types: OperandTypes, mask: Mask, repeats: int, strides: Sequence[int], copies: int
) -> Operation:
    """The room is `copies` times the elements that the source spans, in whole blocks."""
    if not repeats:
        return Operation()
    work, _, dtype = dtypes_of(types)
    lanes = active_lanes(mask, lanes_per_repeat([dtype]))
    target, source = (lane_pattern(dtype, lanes, repeats, 1, stride) for stride in strides)
    elements = copies * whole_blocks(source.extent_bytes) // dtype.itemsize
    return _SeparateScratch(work, elements, (target, source))


_PARAMETERS = {
    "mask": None,
    "repeat_times": REPEATS,
    "repeat_strides": NARROW_STRIDE,
    "copies": None,
}
declare(Instruction("work_tensor", "V", ("work", "dst", "src"), _PARAMETERS, _accepts, _plan))
declare(
    Instruction(
        "spoil",
        "V",
        ("work",),
        {"size_bytes": None},
        lambda chip, types, _: require_space(types),
        lambda chip, types, size_bytes: Scratch(BYTE, size_bytes, 1),
    )
)
