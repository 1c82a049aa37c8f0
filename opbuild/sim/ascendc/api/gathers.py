"""Calls that take their addresses, or their choice of elements, from a tensor."""

import ctypes
from functools import partial
from typing import Any

from opbuild.sim.ascendc.api.lanes import as_used, counter, mask_of, width_of
from opbuild.sim.ascendc.api.operands import require_normal_mode
from opbuild.sim.ascendc.api.rearrangement import FAMILY
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Value
from opbuild.sim.ascendc.bridge.table import Action, declare, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCKS_PER_REPEAT
from opbuild.sim.machine.operations.lanes import COUNTER, NARROW_STRIDE, REPEATS, Mask
from opbuild.sim.machine.operations.table import require_intrinsic, require_listed

struct("GatherRepeatParams", "uint8_t dstBlkStride = 1, uint16_t dstRepStride = 8")
struct(
    "GatherMaskParams",
    """uint8_t src0BlockStride = 1, uint16_t repeatTimes, uint16_t src0RepeatStride = 8,
    uint8_t src1RepeatStride = 8""",
)


def _by_offsets(
    name: str,
    session: Session,
    mask: Mask | None,
    dst: Local,
    src: Local,
    offsets: Local,
    base: int,
    stride: int,
    repeats: int = 1,
) -> Action:
    if mask is None:
        return nothing
    require(stride in NARROW_STRIDE, f"a repeat stride of {stride} is not modelled", "unsupported")
    tensors = (dst.as_bits(), src.as_bits(), offsets)
    return step(session, name, tensors, (mask, repeats, stride, base))


def _of_repeats(
    name: str, form: str, session: Session, dst: Local, mask: MaskRegister, **given: Any
) -> Action:
    # Bytes take as many lanes as 16-bit elements.
    widened = dst.viewed("uint16") if dst.itemsize == 1 else dst
    return _by_offsets(
        name, session, mask_of(as_used(session, form, mask), [widened]), dst, **given
    )


def _of_count(
    name: str, session: Session, dst: Local, count: int, counts: bool, **given: Any
) -> Action:
    require_normal_mode(session, counts)
    mask = counter(count, [dst])
    if not ascendc_abilities(session.machine.chip).register_instructions:
        most = len(REPEATS) * width_of([dst]) - 1
        message = f"count must be at most {most}, not {count}: its repeats are counted in 8 bits"
        require(count <= most, message)
    stride = BLOCKS_PER_REPEAT // 2 if dst.itemsize == 1 else BLOCKS_PER_REPEAT
    return _by_offsets(name, session, mask, dst, stride=stride, **given)


for _call, _stride in (("Gather", "uint16_t"), ("Scatter", "uint8_t")):
    _head = f"<T> {_call}(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint32_t base"
    _name = f"v{_call.lower()}"
    declare(
        f"{_head}, uint32_t count, Mode counts); LeaveLastStep(count, opbuild::kRepeatLanes<T>)",
        partial(_of_count, _name),
        FAMILY,
    )
    for _form, _mask in (("Lanes", "Lanes<uint64_t>"), ("Bits", "Bits")):
        _signature = f"{_head}, {_mask} mask, uint8_t repeats, {_stride} stride)"
        declare(_signature, partial(_of_repeats, _name, _form), FAMILY)


@planned(
    FAMILY,
    """<T> Gatherb(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint8_t repeats,
    GatherRepeatParams strides); LeaveAllLanes()""",
)
def _gather_blocks(
    session: Session, dst: Local, src: Local, offsets: Local, repeats: int, strides: Any
) -> Action:
    chip, block_stride = session.machine.chip, strides.dstBlkStride
    if ascendc_abilities(chip).register_instructions:
        require(block_stride, f"a dstBlkStride of 0 on {chip.name} is not modelled", "unsupported")
    else:
        require_listed(chip, ("uint16", "uint32"), dst.dtype)
    # Whole blocks move, whatever they hold.
    tensors = (dst.viewed("uint32"), src.viewed("uint32"), offsets)
    return step(session, "vgatherb", tensors, (repeats, block_stride or 1, strides.dstRepStride))


_GATHER_MASK = """bool counts, uint32_t count, GatherMaskParams strides, Out<uint64_t> found);
LeaveCountAsBits(count)"""


@planned(
    FAMILY,
    f"<T, U> GatherMask(Local<T> dst, Local<T> src, Local<U> pattern, {_GATHER_MASK}",
    f"<T> GatherMask(Local<T> dst, Local<T> src, uint8_t pattern, {_GATHER_MASK}",
)
def _gather_mask(
    session: Session,
    dst: Local,
    src: Local,
    pattern: Local | int,
    counts: bool,
    count: int,
    strides: Any,
    found: Value,
) -> Action:
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    bits = (pattern,) if isinstance(pattern, Local) else ()
    name = abilities.gather_mask_instruction
    require_intrinsic(chip, name, dst.dtype, f"GatherMask of {dst.dtype}")
    if abilities.register_instructions and counts and not bits and dst.itemsize == 4:
        # The reference promises the count, but the library's code for this case ignores it.
        message = f"a fixed pattern of 32-bit elements with a count on {chip.name} is not modelled"
        require(count == width_of([src]), message, "unsupported")
    parameters = (
        (COUNTER, count) if counts else width_of([src]),
        strides.repeatTimes,
        0 if bits else pattern,
        strides.src0BlockStride,
        strides.src0RepeatStride,
        strides.src1RepeatStride,
    )
    gather: Any = step(session, name, (dst, src, *bits), parameters)

    def act() -> None:
        (number,) = gather()
        ctypes.c_uint64.from_address(found.get()).value = session.count_from(number)

    return act
