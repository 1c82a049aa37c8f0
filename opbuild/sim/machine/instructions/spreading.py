"""Fills and rearrangements with fixed addresses: indices, broadcast blocks, and channel order."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import (
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    REPEAT_BYTES,
    contiguous,
    strided,
)
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import (
    NARROW_STRIDE,
    REPEATS,
    WIDE_STRIDE,
    Mask,
    active_places,
    check_mask,
    dtypes_of,
    element_numbers,
    elements_at,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.table import (
    Accepts,
    Instruction,
    OperandTypes,
    declare,
    listed_as,
    require_listed,
    require_space,
)

_KEPT_CHANNELS = 4


def _accepts_vci(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_space(types)
    require_listed(chip, ("float16", "float32", "int16", "int32") * chip.abilities.vci, types[0][1])
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))


def _plan_indices(
    counts_idle_lanes: bool,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    block_stride: int,
    repeat_stride: int,
) -> Operation:
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    repeat, lane = active_places(mask, repeats, width)
    if not lane.size:
        return Operation()
    steps = repeat * width + lane
    message = "vci with lanes left out before its last one is not modelled"
    require(counts_idle_lanes or steps[-1] == len(steps) - 1, message, "unsupported")
    target = elements_at(dtype, element_numbers(dtype, repeat, lane, block_stride, repeat_stride))
    return Computation([target], lambda first: (first + steps).astype(dtype), scalar_dtype=dtype)


def _plan_blocks(
    chip: Chip, types: OperandTypes, repeats: int, block_stride: int, repeat_stride: int
) -> Operation:
    if not repeats:
        return Operation()
    dtype = dtypes_of(types)[0]
    shape = (repeats, BLOCKS_PER_REPEAT, BLOCK_BYTES // dtype.itemsize)
    steps = (repeat_stride * BLOCK_BYTES, block_stride * BLOCK_BYTES, dtype.itemsize)
    patterns = [strided(dtype, shape, steps), contiguous(dtype, (*shape[:2], 1))]
    return Computation(patterns, lambda values: values.repeat(shape[2], -1), taint=None)


def _plan_leading(chip: Chip, types: OperandTypes, repeats: int) -> Operation:
    if not repeats:
        return Operation()
    dtype, shape = dtypes_of(types)[0], (repeats, BLOCKS_PER_REPEAT, _KEPT_CHANNELS)
    source = strided(dtype, shape, (REPEAT_BYTES, BLOCK_BYTES, dtype.itemsize))
    return Computation([contiguous(dtype, shape), source], lambda values: values, taint=None)


def _accepts_channels(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    listed_as("v4dtrans")(chip, types, parameters)
    size = (parameters["m_len"] or 0) * dtypes_of(types)[0].itemsize
    require(not size % BLOCK_BYTES, f"m_len must be whole blocks, not {size} bytes")


def _plan_channels(
    chip: Chip, types: OperandTypes, channels_first: bool, pixels: int, channels: int
) -> Operation:
    dtype = dtypes_of(types)[0]
    rows, columns = (channels, pixels) if channels_first else (pixels, channels)
    patterns = [contiguous(dtype, (1, columns, rows)), contiguous(dtype, (1, rows, columns))]
    return Computation(patterns, lambda x: x.swapaxes(-1, -2), taint=None, overlap="disjoint")


def _declare_indices(name: str, accepts: Accepts, counts_idle_lanes: bool) -> None:
    parameters = {
        "mask": None,
        "repeat_times": REPEATS,
        "dst_blk_stride": WIDE_STRIDE,
        "dst_rep_stride": NARROW_STRIDE,
    }
    plan = partial(_plan_indices, counts_idle_lanes)
    declare(Instruction(name, "V", ("dst",), parameters, accepts, plan, scalars=("start_point",)))


_declare_indices("vci", _accepts_vci, counts_idle_lanes=False)
# CreateVecIndex of Ascend C.
_declare_indices("lane_numbers", listed_as("lane_numbers"), counts_idle_lanes=True)
# Each repeat takes 8 elements, and fills a block with each.
declare(
    Instruction(
        "vbrcb",
        "V",
        ("dst", "src"),
        {"repeat_times": REPEATS, "dst_blk_stride": WIDE_STRIDE, "dst_rep_stride": range(4096)},
        listed_as("vbrcb"),
        _plan_blocks,
    )
)
declare(
    Instruction(
        "v4dtrans",
        "V",
        ("dst", "src"),
        {"chw2hwc": None, "m_len": range(1, 4096), "channels": range(1, 4096)},
        _accepts_channels,
        _plan_channels,
    )
)
# Keeps the first four elements of each block.
declare(
    Instruction(
        "vmrgch",
        "V",
        ("dst", "src"),
        {"repeat_times": REPEATS},
        listed_as("vmergech"),
        _plan_leading,
    )
)
