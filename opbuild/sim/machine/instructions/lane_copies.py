"""The vector unit's copy as Ascend C offers it, with wider strides than other instructions."""

from collections.abc import Mapping, Sequence
from typing import Any

from opbuild.model.soc import Chip
from opbuild.sim.machine.operations.fractals import require_room
from opbuild.sim.machine.operations.lanes import (
    WIDE_STRIDE,
    Mask,
    check_mask,
    counted,
    dtypes_of,
    elementwise,
    lane_parameters,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, listed_as


def _accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    listed_as("vcopy")(chip, types, parameters)
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))


def _plan(
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    block_strides: Sequence[int],
    repeat_strides: Sequence[int],
) -> Operation:
    """Unlike for other instructions, a counter is the length of each repeat."""
    if (length := counted(mask)) is not None:
        require_room(chip, "UB", length * dtypes_of(types)[0].itemsize)
        mask = length
    return elementwise(
        types, mask, repeats, block_strides, repeat_strides, lambda values: values, taint=None
    )


declare(
    Instruction(
        "copy_lanes",
        "V",
        ("dst", "src"),
        lane_parameters(WIDE_STRIDE, range(4096)),
        _accepts,
        _plan,
    )
)
