"""A load of any number of bytes for which no padding was asked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.moves import Move, bursts
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, instructions


def _accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    instructions()["data_move_pad"].check(chip, types, (*parameters.values(), 0, 0))


def _plan(
    chip: Chip, types: OperandTypes, count: int, burst_bytes: int, source_gap: int, target_gap: int
) -> Operation:
    """The rest of each burst's last block repeats the burst's first element."""
    if not count or not burst_bytes:
        return Operation()
    row_bytes = whole_blocks(burst_bytes)
    target = bursts("UB", count, row_bytes, row_bytes + target_gap * BLOCK_BYTES)
    source = bursts("GM", count, burst_bytes, burst_bytes + source_gap)
    if row_bytes == burst_bytes:
        return Move(types, target, source)
    first = np.arange(burst_bytes, row_bytes) % min(numpy_dtype(types[0][1]).itemsize, burst_bytes)
    load = Computation(
        [target, source], lambda rows: np.concatenate([rows, rows[..., first]], axis=-1), taint=None
    )
    load.route, load.moved_bytes, load.has_gaps = "GM->UB", source.size_bytes, not source.dense
    return load


declare(
    Instruction(
        "data_move_unpadded",
        "MTE2",
        ("dst", "src"),
        dict.fromkeys(("nburst", "burst_bytes", "src_gap", "dst_gap")),
        _accepts,
        _plan,
    )
)
