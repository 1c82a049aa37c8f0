"""Copies between memories, in bursts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.buffers import Operand, Space
from opbuild.sim.machine.memory.offsets import as_array
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, Pattern, strided, whole_blocks
from opbuild.sim.machine.memory.taint import UNWRITTEN, Tainted, as_bytes
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.operation import (
    AnyOperand,
    Atomic,
    CorePort,
    Operation,
    Pipe,
    Port,
    Steps,
)
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    declare,
    require_listed,
)

_PIPES: dict[tuple[Space, Space], Pipe] = {
    ("GM", "UB"): "MTE2",
    ("GM", "L1"): "MTE2",
    ("UB", "GM"): "MTE3",
    ("UB", "L1"): "MTE3",
    ("L1", "GM"): "MTE3",
    ("L1", "UB"): "MTE1",
    ("UB", "UB"): "V",
}


def _route(types: OperandTypes) -> tuple[Space, Space]:
    return types[1][0], types[0][0]


def bursts(space: Space, count: int, length_bytes: int, pitch_bytes: int) -> Pattern:
    alignment = 1 if space == "GM" else BLOCK_BYTES
    return strided(BYTE, (count, length_bytes), (pitch_bytes, 1), alignment)


def as_move(types: OperandTypes, computation: Computation, skipped_bytes: int = 0) -> Operation:
    """Counts the work as a move. The source starts `skipped_bytes` after its operand."""
    operation = Steps([(computation, (0, skipped_bytes))]) if skipped_bytes else computation
    operation.route = "->".join(_route(types))
    operation.moved_bytes = computation.target.size_bytes
    return operation


class Move(Computation):
    """Copies bytes, or combines them into global memory while the core is in an atomic mode."""

    def __init__(self, types: OperandTypes, target: Pattern, source: Pattern) -> None:
        super().__init__([target, source], lambda values: values, taint=None)
        self.route = "->".join(_route(types))
        self.moved_bytes = source.size_bytes
        self._leaves_core = types[0][0] == "GM"
        self.has_gaps = not (target if self._leaves_core else source).dense
        self._same_space = types[0][0] == types[1][0]

    def run(self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        core = machine.core
        if self._leaves_core and core.atomic is not None:
            Operation.run(self, machine, operands, scalars)
            return
        if not self._same_space and machine.observer is None:
            (target, target_offset), (source, source_offset) = operands
            values = source.peek(source_offset, self.sources[0])
            if values is not None and (out := target.claim(target_offset, self.target)) is not None:
                out[...] = values
                core.executed[self] += 1
                return
        super().run(machine, operands, scalars)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        if self._leaves_core and port.atomic is not None:
            self._combine(port, operands, port.atomic)
        elif self._same_space:
            super().apply(port, operands, scalars)
        else:
            port.copy(operands[0], self.target, operands[1], self.sources[0])

    def _combine(self, port: Port, operands: Sequence[AnyOperand], atomic: Atomic) -> None:
        size = atomic.dtype.itemsize
        if np.count_nonzero(as_array(operands[0][1]) % size) or self.target.shape[1] % size:
            raise Fault("misaligned", f"an atomic move must cover whole {atomic.dtype} elements")
        target, source = (
            strided(
                atomic.dtype,
                (pattern.shape[0], pattern.shape[1] // size),
                (pattern.strides_bytes[0], size),
                pattern.alignment_bytes,
            )
            for pattern in (self.target, self.sources[0])
        )
        port.store_atomically(operands[0], target, *port.load(operands[1], source), atomic)


def _accepts_move(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target = route = _route(types)
    if "L0C" in route:
        raise Fault("unsupported", f"a plain move from {source} to {target} is not modelled")
    require(route in _PIPES, f"there is no path from {source} to {target}")
    if route == ("L1", "GM") and not chip.abilities.l1_to_gm:
        raise Fault("unsupported-on-soc", f"{chip.name} has no path from {source} to {target}")


def _plan_move(
    chip: Chip, types: OperandTypes, count: int, burst: int, source_gap: int, target_gap: int
) -> Operation:
    target, source = (
        bursts(space, count, burst * BLOCK_BYTES, (burst + gap) * BLOCK_BYTES)
        for (space, _), gap in zip(types, (target_gap, source_gap), strict=True)
    )
    return Move(types, target, source)


class _PaddedLoad(Operation):
    """Fills each burst up to whole blocks: with the scalar if there is one, or with garbage."""

    def __init__(self, move: Move, filled: Pattern, dtype: str, left_bytes: int) -> None:
        self._source = move.sources[0]
        self._filled = filled
        self._dtype = numpy_dtype(dtype)
        self._payload = slice(left_bytes, left_bytes + self._source.shape[1])
        self.route, self.moved_bytes = move.route, move.moved_bytes
        self.has_gaps = move.has_gaps

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        values, taint = port.load(operands[1], self._source)
        filler, mark = (scalars[0], 0) if scalars else (0, UNWRITTEN)
        if isinstance(filler, Tainted):
            filler, mark = filler.value, port.origins.mark(filler.origin)
        element = as_bytes(np.asarray(filler).astype(self._dtype))
        row = np.tile(element, self._filled.shape[1] // self._dtype.itemsize)[..., None, :]
        shape = np.broadcast_shapes(row.shape, (*values.shape[:-1], 1))
        padded = np.broadcast_to(row, shape).copy()
        padded[..., self._payload] = values
        marks = None
        if mark or taint is not None:
            marks = np.full(self._filled.shape if taint is None else shape, mark, np.uint8)
            marks[..., self._payload] = 0 if taint is None else taint
        port.store(operands[0], self._filled, padded, marks)


def _accepts_padded(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    dtype = types[0][1]
    require_listed(chip, chip.intrinsics.get("data_move_pad", ()), _BY_WIDTH.get(dtype, dtype))
    source, target = _route(types)
    require({source, target} == {"GM", "UB"}, f"there is no path from {source} to {target}")
    for side in ("left_padding", "right_padding"):
        size = (parameters[side] or 0) * numpy_dtype(dtype).itemsize
        require(size <= BLOCK_BYTES, f"{side} must be at most {BLOCK_BYTES} bytes, not {size}")


# These move as bytes, whatever the chip's table lists.
_BY_WIDTH = {"bool": "int8", "int64": "int32", "uint64": "int32", "float64": "int32"}


def _plan_padded(
    chip: Chip,
    types: OperandTypes,
    count: int,
    burst_bytes: int,
    source_gap: int,
    target_gap: int,
    left: int,
    right: int,
) -> Operation:
    """Gaps count bytes in global memory and blocks in the unified buffer."""
    if not count or not burst_bytes:
        return Operation()
    itemsize = numpy_dtype(types[0][1]).itemsize
    loads = types[0][0] == "UB"
    padding_bytes = (left + right) * itemsize if loads else 0
    row_bytes = whole_blocks(burst_bytes + padding_bytes)
    local_gap, global_gap = (target_gap, source_gap) if loads else (source_gap, target_gap)
    local_pitch = row_bytes + local_gap * BLOCK_BYTES
    local = bursts("UB", count, burst_bytes, local_pitch)
    remote = bursts("GM", count, burst_bytes, burst_bytes + global_gap)
    if not loads:
        return Move(types, remote, local)
    filled = bursts("UB", count, row_bytes, local_pitch)
    return _PaddedLoad(Move(types, local, remote), filled, types[0][1], left * itemsize)


def _pipe(types: OperandTypes) -> Pipe:
    return _PIPES[_route(types)]


_GAP = range(65536)
declare(
    Instruction(
        "data_move",
        _pipe,
        ("dst", "src"),
        {"nburst": range(1, 4096), "burst": range(1, 65536), "src_gap": _GAP, "dst_gap": _GAP},
        _accepts_move,
        _plan_move,
    )
)
# Leave the scalar out to leave the padding undefined.
declare(
    Instruction(
        "data_move_pad",
        _pipe,
        ("dst", "src"),
        {
            "nburst": range(4096),
            "burst_bytes": range(1 << 21),
            "src_gap": range(1 << 32),
            "dst_gap": range(1 << 32),
            "left_padding": range(33),
            "right_padding": range(33),
        },
        _accepts_padded,
        _plan_padded,
        scalars=("padding_value",),
    )
)
