"""Instructions whose addresses are data: a tensor of byte offsets from an operand's start."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import (
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    BYTE,
    REPEAT_BYTES,
    Pattern,
    contiguous,
    indexed,
)
from opbuild.sim.machine.memory.taint import combined, per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.fractals import require_room
from opbuild.sim.machine.operations.lanes import (
    NARROW_STRIDE,
    REPEATS,
    WIDE_STRIDE,
    Mask,
    active_lanes,
    active_places,
    check_mask,
    dtypes_of,
    element_numbers,
    elements_at,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import Operation, Procedure
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
    require_space,
)

_OFFSET = np.dtype(np.int32)
_ALIGNED_START = contiguous(BYTE, (1,))


def _offsets(machine: Machine, operand: Operand, pattern: Pattern, unit_bytes: int) -> Array:
    offsets, taint = machine.load(operand, pattern)
    if taint is not None:
        machine.depends_on(machine.origins[int(per_element(taint).max())], "an address")
    odd = offsets[offsets % unit_bytes != 0]
    if odd.size:
        raise Fault("misaligned", f"the offset {odd[0]} is not a multiple of {unit_bytes}")
    return offsets.astype(np.int64)


def _from_lowest(operand: Operand, offsets: Array, writes: bool) -> tuple[Operand, Array]:
    buffer, start = operand
    buffer.admit(start, _ALIGNED_START, writes)
    lowest = int(offsets.min())
    return (buffer, start + lowest), offsets - lowest


def _fetch(
    machine: Machine, operand: Operand, dtype: NumpyDType, offsets: Array
) -> tuple[Array, Array | None]:
    (buffer, start), offsets = _from_lowest(operand, offsets, writes=False)
    numbers = offsets // dtype.itemsize
    span = contiguous(dtype, (int(numbers.max()) + 1,), dtype.itemsize)
    if machine.observer is None and (clean := buffer.peek(start, span)) is not None:
        return clean[numbers], None
    return machine.load((buffer, start), indexed(dtype, offsets, dtype.itemsize))


def _check_feedback(
    machine: Machine, operands: Sequence[Operand], places: Sequence[Array], repeat: Array
) -> None:
    """No repeat may read what an earlier one wrote. `places` has each side's byte offsets."""
    if operands[0][0].memory is not operands[1][0].memory or not repeat[-1]:
        return
    written, read = (
        buffer.start_bytes + start + offsets
        for (buffer, start), offsets in zip(operands, places, strict=False)
    )
    if written.max() < read.min() or read.max() < written.min():
        return
    addresses, first = np.unique(written, return_index=True)
    found = np.searchsorted(addresses, read).clip(max=len(addresses) - 1)
    if ((addresses[found] == read) & (repeat[first[found]] < repeat)).any():
        name = operands[0][0].name
        machine.report(
            "overlap", "error", name, f"a repeat reads an earlier one's result in {name}"
        )


def _check_collisions(machine: Machine, target: Operand, offsets: Array, values: Array) -> None:
    order = np.argsort(offsets, kind="stable")
    places, bits = offsets[order], values[order].view(f"u{values.itemsize}")
    if ((places[1:] == places[:-1]) & (bits[1:] != bits[:-1])).any():
        name = target[0].name
        message = f"different elements go to one offset of {name}, and any of them may stay there"
        machine.report("overlap", "warning", name, message)


def _width(dtype: NumpyDType) -> int:
    """Bytes take as many lanes as 16-bit elements."""
    return min(lanes_per_repeat([dtype]), REPEAT_BYTES // 2)


def _require_types(chip: Chip, intrinsic: str, types: OperandTypes) -> None:
    require_space(types)
    require_intrinsic(chip, intrinsic, common_dtype(types[:-1]))
    require(types[-1][1] in ("int32", "uint32"), f"offsets must be int32, not {types[-1][1]}")


def _declare_elements(name: str, scatters: bool) -> None:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        _require_types(chip, name, types)
        check_mask(parameters["mask"], _width(dtypes_of(types)[0]))

    def plan(
        chip: Chip, types: OperandTypes, mask: Mask, repeats: int, stride: int, base_bytes: int
    ) -> Operation:
        dtype = dtypes_of(types)[0]
        width = _width(dtype)
        repeat, lane = active_places(mask, repeats, width)
        if not lane.size:
            return Operation()
        require(not base_bytes % dtype.itemsize, "base_addr splits an element", "misaligned")
        numbers = element_numbers(dtype, repeat, lane, 1, stride)
        regular, fixed = elements_at(dtype, numbers), numbers * dtype.itemsize
        table = elements_at(_OFFSET, repeat * width + lane)

        def run(machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
            offsets = _offsets(machine, operands[2], table, dtype.itemsize) + base_bytes
            places = (offsets, fixed) if scatters else (fixed, offsets)
            _check_feedback(machine, operands, places, repeat)
            if scatters:
                target, offsets = _from_lowest(operands[0], offsets, writes=True)
                written = indexed(dtype, offsets, dtype.itemsize)
                values, taint = machine.load(operands[1], regular)
                _check_collisions(machine, target, offsets, values)
                machine.store(target, written, values, taint)
            else:
                machine.store(operands[0], regular, *_fetch(machine, operands[1], dtype, offsets))

        operation = Procedure(run)
        operation.lanes_used, operation.lanes_offered = lane.size, (int(repeat[-1]) + 1) * width
        return operation

    parameters = {
        "mask": None,
        "repeat_times": REPEATS,
        "rep_stride": NARROW_STRIDE,
        "base_addr": range(1 << 32),
    }
    declare(Instruction(name, "V", ("dst", "src", "offsets"), parameters, accepts, plan))


def _accepts_blocks(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    _require_types(chip, "vgatherb", types)


def _plan_blocks(
    chip: Chip, types: OperandTypes, repeats: int, block_stride: int, repeat_stride: int
) -> Operation:
    if not repeats:
        return Operation()
    dtype = dtypes_of(types)[0]
    within = np.arange(0, BLOCK_BYTES, dtype.itemsize)
    width = lanes_per_repeat([dtype])
    places = active_places(width, repeats, width)
    numbers = element_numbers(dtype, *places, block_stride, repeat_stride)
    target = elements_at(dtype, numbers.reshape(-1, len(within)))
    table = contiguous(_OFFSET, (repeats * BLOCKS_PER_REPEAT, 1))

    def run(machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        offsets = _offsets(machine, operands[2], table, BLOCK_BYTES) + within
        _check_feedback(machine, operands, (numbers * dtype.itemsize, offsets.ravel()), places[0])
        machine.store(operands[0], target, *_fetch(machine, operands[1], dtype, offsets))

    return Procedure(run)


def _accepts_weighted(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    _require_types(chip, "vbi", types)
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types[:1])))


def _plan_weighted(
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    block_stride: int,
    sums: int,
    terms: int,
    weight_per_block: int,
    sum_stride_elements: int,
) -> Operation:
    if not (sums and terms):
        return Operation()
    dtype = dtypes_of(types)[0]
    require_room(chip, "UB", sums * terms * BLOCK_BYTES)
    lanes = active_lanes(mask, lanes_per_repeat([dtype]))
    block, within = np.divmod(lanes, BLOCK_BYTES // dtype.itemsize)
    term = np.arange(sums * terms).reshape(sums, terms, 1)
    blocks = term * BLOCKS_PER_REPEAT + block
    table = elements_at(_OFFSET, blocks)
    weights = elements_at(dtype, blocks if weight_per_block else term)
    first_sum = element_numbers(dtype, np.asarray(0), lanes, block_stride, 0)
    target = elements_at(dtype, np.arange(sums)[:, None] * sum_stride_elements + first_sum)

    def run(machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        offsets = _offsets(machine, operands[3], table, BLOCK_BYTES) + within * dtype.itemsize
        loaded = _fetch(machine, operands[1], dtype, offsets), machine.load(operands[2], weights)
        products = loaded[0][0] * loaded[1][0]
        # Each partial sum is rounded.
        total = sum(products.swapaxes(0, 1)[1:], products[:, 0])
        taints = [np.broadcast_to(t, products.shape) for _, t in loaded if t is not None]
        machine.store(operands[0], target, total, combined(taints).max(1) if taints else None)

    return Procedure(run)


_declare_elements("vgather", scatters=False)
_declare_elements("vscatter", scatters=True)
# Each repeat fetches 8 whole blocks.
declare(
    Instruction(
        "vgatherb",
        "V",
        ("dst", "src", "offsets"),
        {"repeat_times": REPEATS, "dst_blk_stride": WIDE_STRIDE, "dst_rep_stride": range(4096)},
        _accepts_blocks,
        _plan_blocks,
    )
)
# Each vertical repeat is a weighted sum of its horizontal repeats, which fetch 8 blocks each.
# In repeat mode 0 those blocks share a weight, and in mode 1 each has its own.
declare(
    Instruction(
        "vbi",
        "V",
        ("dst", "src", "weights", "offsets"),
        {
            "mask": None,
            "dst_blk_stride": WIDE_STRIDE,
            "vertical_repeat_times": REPEATS,
            "horizontal_repeat_times": REPEATS,
            "repeat_mode": range(2),
            "vertical_repeat_offset": WIDE_STRIDE,
        },
        _accepts_weighted,
        _plan_weighted,
    )
)
