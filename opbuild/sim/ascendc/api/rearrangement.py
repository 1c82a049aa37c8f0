"""Blocks filled from elements, rising indices, and copies that change the order of elements."""

from collections.abc import Sequence
from math import prod
from typing import Any

from opbuild.sim.ascendc.api.lanes import SINGLE, counter, mask_of
from opbuild.sim.ascendc.api.operands import require_normal_mode, without_feedback
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES

FAMILY = "Rearrangement"
_BRCB_SCRATCH_BYTES = 8192

struct("BrcbRepeatParams", "uint16_t dstBlkStride = 1, uint16_t dstRepStride = 8")


def copy_view(
    session: Session, dst: Local, src: Local, shape: Sequence[int], strides: Sequence[int]
) -> Action:
    """Fills `dst`, end to end, from elements of `src` that lie `strides` apart."""
    packed = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
    views = ((tuple(shape),) * 2, (packed, tuple(strides)))
    return step(session, "h_data_move", (dst.as_bits(), src.as_bits()), views)


@planned(
    FAMILY,
    """<T> Brcb(Local<T> dst, Local<T> src, uint8_t repeats, BrcbRepeatParams strides);
    LeaveAllLanes()""",
)
def _fill_blocks(session: Session, dst: Local, src: Local, repeats: int, strides: Any) -> Action:
    require(strides.dstBlkStride, "the dstBlkStride of Brcb must not be 0")
    is_built = ascendc_abilities(session.machine.chip).builds_brcb
    if is_built and strides.dstBlkStride == 1 and session.free_bytes < _BRCB_SCRATCH_BYTES:
        message = (
            f"Brcb needs {_BRCB_SCRATCH_BYTES} bytes of the unified buffer left free, "
            f"and the buffers leave {session.free_bytes}"
        )
        session.machine.report("ub-overflow", "warning", "Brcb", message)
    parameters = (repeats, strides.dstBlkStride, strides.dstRepStride)
    return without_feedback(session, "vbrcb", (dst.as_bits(), src.as_bits()), parameters)


_INDICES = "<T> CreateVecIndex(Local<T> dst, T first"


@planned(FAMILY, f"{_INDICES}, uint32_t count, Mode counts); LeaveIndexed<T>(count)")
def _count_up(session: Session, dst: Local, first: Value, count: int, counts: bool) -> Action:
    # The scalar unit writes the first block.
    require_normal_mode(session, counts and count * dst.itemsize > BLOCK_BYTES)
    mask = counter(count, [dst])
    return (
        nothing
        if mask is None
        else step(session, "lane_numbers", (dst,), (mask, 1, 1, 8), (first,))
    )


@planned(
    FAMILY,
    f"{_INDICES}, Lanes<uint64_t> mask, uint8_t repeats, {SINGLE})",
    f"{_INDICES}, MutableBits mask, uint8_t repeats, {SINGLE})",
)
def _number_lanes(
    session: Session,
    dst: Local,
    first: Value,
    mask: MaskRegister,
    repeats: int,
    block_stride: int,
    repeat_stride: int,
) -> Action:
    require_normal_mode(session, bool(mask.is_counter))
    selected = mask_of(mask._replace(is_counter=0), [dst])
    if selected is None:
        return nothing
    parameters = (selected, repeats, block_stride, repeat_stride)
    return step(session, "lane_numbers", (dst,), parameters, (first,))
