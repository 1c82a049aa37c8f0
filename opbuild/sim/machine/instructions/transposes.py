"""Transposition of 16 by 16 elements, stored together or as two lists of 16 blocks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, indexed, strided
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import REPEATS, WIDE_STRIDE, dtypes_of
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Port, Steps
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    listed_as,
    require_intrinsic,
    require_space,
)

SIDE = 16
_KEPT_ARRANGEMENTS = 64


def _plan_matrix(
    chip: Chip, types: OperandTypes, repeats: int, target_stride: int, source_stride: int
) -> Operation:
    """Strides count whole matrices."""
    dtype = dtypes_of(types)[0]
    advance = [stride * SIDE * BLOCK_BYTES for stride in (target_stride, source_stride)]

    def build(count: int) -> Computation:
        shape = (count, SIDE, SIDE)
        patterns = [strided(dtype, shape, (step, BLOCK_BYTES, dtype.itemsize)) for step in advance]
        return Computation(patterns, lambda values: values.swapaxes(-1, -2), taint=None)

    return _repeated(build(repeats), build(1), repeats, advance)


def _repeated(
    whole: Computation, single: Computation, repeats: int, advance: Sequence[int]
) -> Computation:
    if repeats > 1:
        whole.by_repeat = lambda: Steps(
            [(single, [repeat * step for step in advance]) for repeat in range(repeats)]
        )
    return whole


def _turned(rows: Array) -> Array:
    """The last two axes are 16 blocks and their elements. 32-bit rows pair up into columns."""
    return rows.swapaxes(-1, -2).reshape(rows.shape)


class _BlockLists(Operation):
    def __init__(
        self, itemsize: int, repeats: int, strides: Sequence[int], high_halves: Sequence[bool]
    ) -> None:
        self._dtype = numpy_dtype(f"u{itemsize}")
        self._repeats = repeats
        self._advance = [stride * BLOCK_BYTES for stride in strides]
        # A lone repeat starts one stride on.
        self._lead = self._advance if repeats == 1 else [0, 0]
        elements = np.arange(min(SIDE, BLOCK_BYTES // itemsize)) * itemsize
        # Of 8-bit data, only half of each block takes part.
        self._rows = [elements + SIDE * (high and itemsize == 1) for high in high_halves]
        self._arranged: dict[tuple[tuple[int, ...], ...], Computation] = {}
        self.lanes_used = self.lanes_offered = repeats * SIDE * len(elements)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        lists = operands[:SIDE], operands[SIDE:]
        targets, sources = map(port.separations, lists)
        if not (targets and sources) or any(gap % BLOCK_BYTES for gap in targets + sources):
            self._apply_by_block(port, *lists)
            return
        if (targets, sources) not in self._arranged:
            if len(self._arranged) >= _KEPT_ARRANGEMENTS:
                self._arranged.clear()
            whole, single = (self._gather(targets, sources, n) for n in (self._repeats, 1))
            self._arranged[targets, sources] = _repeated(
                whole, single, self._repeats, self._advance
            )
        starts = [
            port.shifted(blocks[0], min(gaps) + lead)
            for blocks, gaps, lead in zip(lists, (targets, sources), self._lead, strict=True)
        ]
        self._arranged[targets, sources].apply(port, starts, ())

    def _gather(self, targets: Sequence[int], sources: Sequence[int], count: int) -> Computation:
        """Each list lies in one buffer, so the whole instruction is one indexed copy."""
        target, source = (
            np.arange(count)[:, None, None] * step + (np.array(gaps) - min(gaps))[:, None] + row
            for gaps, step, row in zip((targets, sources), self._advance, self._rows, strict=True)
        )
        patterns = [indexed(self._dtype, target), indexed(self._dtype, _turned(source))]
        return Computation(patterns, lambda values: values, taint=None)

    def _apply_by_block(
        self, port: Port, targets: Sequence[AnyOperand], sources: Sequence[AnyOperand]
    ) -> None:
        written, read = (indexed(self._dtype, row) for row in self._rows)
        for repeat in range(self._repeats):
            to, at = (a + repeat * b for a, b in zip(self._lead, self._advance, strict=True))
            loaded = [port.load(port.shifted(source, at), read) for source in sources]
            marks = [np.zeros_like(row) if taint is None else taint for row, taint in loaded]
            values, taint = (
                _turned(np.stack(np.broadcast_arrays(*rows), axis=-2))
                for rows in ([row for row, _ in loaded], marks)
            )
            for number, target in enumerate(targets):
                row_taint = taint[..., number, :] if taint.any() else None
                port.store(port.shifted(target, to), written, values[..., number, :], row_taint)


def _accepts_lists(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require(len(types) == 2 * SIDE, f"each list must have {SIDE} tensors")
    require_space(types)
    dtype = common_dtype(types)
    # The vendor's library builds the 32-bit form from the 16-bit one where the chip lacks it.
    if dtype not in ("float32", "int32", "uint32"):
        require_intrinsic(chip, "vnchwconv", dtype)


def _plan_lists(
    chip: Chip,
    types: OperandTypes,
    repeats: int,
    strides: Sequence[int],
    high_halves: Sequence[bool],
) -> Operation:
    itemsize = dtypes_of(types)[0].itemsize
    return _BlockLists(itemsize, repeats, strides, high_halves) if repeats else Operation()


declare(
    Instruction(
        "vtranspose",
        "V",
        ("dst", "src"),
        {
            "repeat_times": range(1, 4096),
            "dst_rep_stride": range(4096),
            "src_rep_stride": range(4096),
        },
        listed_as("vtranspose"),
        _plan_matrix,
    )
)
# Both parameter pairs have the destination first.
declare(
    Instruction(
        "vnchwconv",
        "V",
        tuple(f"{side}{number}" for side in ("dst", "src") for number in range(SIDE)),
        {"repeat_times": REPEATS, "repeat_strides": WIDE_STRIDE, "high_halves": None},
        _accepts_lists,
        _plan_lists,
    )
)
